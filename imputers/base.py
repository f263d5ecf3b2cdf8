"""The frame around every method: check, encode, let the method fill, decode, account."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from imputers import progress
from imputers.card import Card
from imputers.errors import InputError
from imputers.explaining.explanation import BOUNDING, ROUNDING, Explanation, Reasons, Term
from imputers.numerics.randomness import twins_of_last
from imputers.numerics.threads import one_thread
from imputers.results import Fill, Imputation
from imputers.table.codecs import NumberColumn
from imputers.table.encoding import Encoded, Encoding
from imputers.table.roles import IGNORED, as_floats, role_of

Class = TypeVar("Class", bound=type)


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: Class) -> Class:
    """Turn annotated attributes into the store-only constructor that scikit-learn asks for."""
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


@estimator
class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """A method supplies `card`, `_fit`, `_fill` and `_explain`, all on encoded tables."""

    card: ClassVar[Card]

    random_state: int | np.random.RandomState | None = None
    ignore: Collection[Hashable] | None = None
    match_precision: bool = True

    @abstractmethod
    def _fit(self, table: Encoded) -> None:
        """Learn from a table in which every column has an observed value. Use `seed_`."""

    @abstractmethod
    def _fill(self, table: Encoded) -> Fill:
        """Fill every unknown cell of these rows, each row on its own, leaving `table` as it is."""

    @abstractmethod
    def _explain(self, row: Encoded, index: int) -> Reasons:
        """Retrace the fill of column `index` in a one-row table."""

    @one_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        frame = _as_frame(X)
        if frame.empty:
            raise InputError("The table has no rows or no columns, so there is nothing to learn.")
        self._check_settings()
        self.n_features_in_ = frame.shape[1]
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = frame.columns.to_numpy(dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        self.encoding_ = Encoding.learn(frame, self.ignore, self.match_precision)
        if self.encoding_.columns:
            self._fit(self.encoding_.encode(frame))
        return self

    def transform(self, X: Any) -> Any:
        return self.impute(X).table

    def fit_impute(self, X: Any) -> Imputation:
        with progress.span(0.0, 0.6, "Learning"):
            self.fit(X)
        with progress.span(0.6, 1.0, "Filling"):
            return self.impute(X)

    @one_thread()
    def impute(self, X: Any) -> Imputation:
        """`transform`, with the cells filled, the cells left and every fallback taken."""
        frame = self._fitted_frame(X)
        missing = frame.isna().to_numpy()
        gaps = missing.copy()
        gaps[:, list(self.encoding_.passed)] = False
        rows = np.flatnonzero(gaps.any(axis=1))
        encoded = self.encoding_.encode(frame.iloc[rows])
        fill = self._fill(encoded) if len(rows) else Fill(encoded)
        table = self.encoding_.decode(frame, gaps, rows, fill.table)
        return Imputation(
            table=table if isinstance(X, pd.DataFrame) else table.to_numpy(copy=True),
            filled=pd.DataFrame(gaps, frame.index, frame.columns),
            left=pd.DataFrame(missing & ~gaps, frame.index, frame.columns),
            fallbacks={cause: int(cells) for cause, cells in fill.fallbacks.items() if cells},
            notes=self._notes(frame, missing),
        )

    @one_thread()
    def explain(self, X: Any, row: int, column: Hashable) -> Explanation:
        """Why the gap in `column`, at position `row` of `X`, gets its value."""
        frame = self._fitted_frame(X)
        if not 0 <= row < len(frame):
            raise InputError(f"There is no row {row}; positions run from 0 to {len(frame) - 1}.")
        index = self.encoding_.index_of(column)
        target = self.encoding_.columns[index]
        gaps = frame.iloc[: row + 1, target.position].isna().to_numpy()
        if not gaps[row]:
            raise InputError(f"Row {row} has a value in {column!r}; only a gap can be explained.")
        encoded = self.encoding_.encode(frame.iloc[[row]])
        if getattr(self, "draw", False):
            twins = twins_of_last(self.encoding_.encode(frame.iloc[np.flatnonzero(gaps)]))
            encoded = replace(encoded, twins_before=twins)
        reasons = self._explain(encoded, index)
        if isinstance(target, NumberColumn):
            reasons, value = _with_finish(reasons, target)
        else:
            value = max(reasons.votes, key=lambda vote: vote.amount).label
        return Explanation(**vars(reasons), column=column, value=value)

    def _check_settings(self) -> None:
        for setting in self.card.settings:
            value = getattr(self, setting.name)
            automatic = value is None and getattr(type(self), setting.name) is None
            if automatic or setting.kind is bool:
                continue
            wanted, words = (Integral, "whole number") if setting.kind is int else (Real, "number")
            if not (isinstance(value, wanted) and float(value) >= setting.low):
                raise InputError(
                    f"{self.card.label} needs a {words} of at least {setting.low:g} "
                    f"for {setting.name}, not {value!r}."
                )

    def _fitted_frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "encoding_")
        frame, names = _as_frame(X), self.encoding_.names
        by_position = not isinstance(X, pd.DataFrame) or names == tuple(range(len(names)))
        if by_position and frame.shape[1] != len(names):
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input."
            )
        if not by_position and not frame.columns.equals(pd.Index(names)):
            absent = [name for name in names if name not in frame.columns]
            new = [name for name in frame.columns if name not in names]
            cause = f"absent: {absent}; new: {new}" if absent or new else f"order: {list(names)}"
            raise InputError(f"The columns must be those seen at fit ({cause}).")
        return frame

    def _notes(self, frame: pd.DataFrame, missing: NDArray[np.bool_]) -> tuple[str, ...]:
        notes = []
        for position, reason in self.encoding_.passed.items():
            if gaps := missing[:, position].sum():
                column = frame.iloc[:, position]
                # That a column holds dates says more than that it was ignored.
                why = (reason == IGNORED and role_of(column).reason) or reason
                notes.append(
                    f"Column {column.name!r} is passed through ({why}); gaps left: {gaps:,}."
                )
        notes += [
            f"Column {column.name!r} has infinite values, kept but not used: {count:,}."
            for column in self.encoding_.numbers
            if (count := np.isinf(as_floats(frame.iloc[:, column.position])).sum())
        ]
        return tuple(notes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    return pd.DataFrame(check_array(X, dtype="numeric", ensure_all_finite=False))


def _with_finish(reasons: Reasons, column: NumberColumn) -> tuple[Reasons, float]:
    """Add the range and the rounding as terms, so that the sum is the value that was filled."""
    estimate = sum(term.amount for term in reasons.terms)
    bounded = min(max(estimate, column.low), column.high)
    value = float(column.decode((estimate - column.centre) / column.scale))
    finish = [
        Term(BOUNDING, bounded - estimate),
        Term(ROUNDING, value - bounded),
    ]
    terms = (*reasons.terms, *(term for term in finish if abs(term.amount) > 1e-12 * column.scale))
    return replace(reasons, terms=terms), value
