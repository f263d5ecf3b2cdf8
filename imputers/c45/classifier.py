"""C4.5 as a scikit-learn classifier."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from imputers.c45.grow import TEST
from imputers.c45.tree import Grower, Tree
from imputers.errors import InputError
from imputers.table.codecs import CategoryColumn, Floats
from imputers.table.frames import as_floats


class C45Classifier(ClassifierMixin, BaseEstimator):
    """Gain ratio, a branch for each category, and pessimistic pruning.

    A frame's columns are categorical unless their dtype is a number's; an array is all numerical.
    Training rows must be complete. In a frame given to `predict`, a gap or a new category takes
    every branch, and the leaves reached vote with their rows.

    Parameters
    ----------
    min_leaf : int, default 2
        A split needs two branches of at least this many rows.
    confidence : float, default 0.25
        Of the bound on a leaf's errors that pruning goes by. The lower, the smaller the tree.

    Attributes
    ----------
    classes_ : ndarray
    n_nodes_, n_leaves_ : int

    Examples
    --------
    >>> weather = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain", "rain"]})
    >>> print(C45Classifier().fit(weather, ["out", "out", "out", "in", "in"]).to_text())
    sky = rain: in (2.0)
    sky = sun: out (3.0)
    """

    names_: tuple[Hashable, ...]
    categories_: dict[int, CategoryColumn]
    classes_: NDArray[Any]
    labels_: NDArray[np.intp]
    tree_: Tree

    def __init__(self, min_leaf: int = 2, confidence: float = 0.25) -> None:
        self.min_leaf = min_leaf
        self.confidence = confidence

    def fit(self, X: Any, y: Any) -> Self:
        if not isinstance(self.min_leaf, Integral) or self.min_leaf < 1:
            raise InputError(f"min_leaf must be a whole number from 1, not {self.min_leaf!r}.")
        if not 0 < self.confidence <= 0.5:
            raise InputError(f"confidence must be above 0 and up to 0.5, not {self.confidence!r}.")
        frame = _as_frame(X)
        validate_data(self, X, y, skip_check_array=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        self.names_ = tuple(frame.columns)
        self.categories_ = {
            position: CategoryColumn.learn(column, position)
            for position, (_, column) in enumerate(frame.items())
            if types.is_bool_dtype(column) or not types.is_numeric_dtype(column)
        }
        values = self._values(frame)
        unlabelled = ~np.isfinite(y) if y.dtype.kind == "f" else pd.isna(y)
        if not values.size or not np.isfinite(values).all() or unlabelled.any():
            raise InputError("C4.5 needs rows with no NaN or inf. Fill or drop the others first.")
        check_classification_targets(y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        n_levels = np.zeros(frame.shape[1], np.intp)
        n_levels[list(self.categories_)] = [len(c.labels) for c in self.categories_.values()]
        self.tree_ = Grower(values, n_levels).tree(
            np.arange(len(n_levels)),
            self.labels_,
            len(self.classes_),
            self.min_leaf,
            self.confidence,
        )
        self.n_nodes_ = len(self.tree_)
        self.n_leaves_ = int(np.sum(self.tree_.nodes[:, TEST] < 0))
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "tree_")
        frame = _as_frame(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        segments = self.tree_.segments(self._values(frame), min_rows=1)
        return self.tree_.votes(segments, self.labels_, len(self.classes_))

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def to_text(self) -> str:
        """The tree as J48 prints it. A leaf shows its class, its rows and its errors."""
        check_is_fitted(self, "tree_")
        tree, lines, waiting = self.tree_, [], [0]
        while waiting:
            node = waiting.pop()
            waiting += reversed(tree.children(node))
            path = tree.path(node)
            line = "|   " * (len(path) - 2) + self._condition(*path[-2:]) if node else ""
            if not tree.children(node):
                voters = tree.rows(node if len(tree.rows(node)) else path[-2])
                best = np.bincount(self.labels_[voters]).argmax()
                errors = np.sum(self.labels_[tree.rows(node)] != best)
                tally = f"{len(tree.rows(node)):.1f}" + (f"/{errors:.1f}" if errors else "")
                line += f": {self.classes_[best]} ({tally})"
            lines.append(line)
        return "\n".join(filter(None, lines))

    def _condition(self, parent: int, node: int) -> str:
        column, branch = self.tree_.nodes[parent, TEST], self.tree_.children(parent).index(node)
        if column in self.categories_:
            return f"{self.names_[column]} = {self.categories_[column].labels[branch]}"
        threshold = np.format_float_positional(self.tree_.thresholds[parent], 6, trim="-")
        return f"{self.names_[column]} {'>' if branch else '<='} {threshold}"

    def _values(self, frame: pd.DataFrame) -> Floats:
        values = np.empty(frame.shape)
        for position, (_, column) in enumerate(frame.items()):
            if position in self.categories_:
                codes = self.categories_[position].encode(column)
                values[:, position] = np.where(codes < 0, np.nan, codes)
            else:
                values[:, position] = as_floats(column)
        return values


def _as_frame(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(check_array(X, dtype=np.float64))
