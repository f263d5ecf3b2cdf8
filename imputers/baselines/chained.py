"""Predict each column from the others, in turn, until the fills settle.

The chain runs over the original columns. Over one-hot columns, a category's indicators would
predict each other, and the result would be the mode.
"""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from imputers import progress
from imputers.base import Imputer
from imputers.baselines.central import category_shares, fill_centres, votes_for
from imputers.explaining.explanation import Reasons, Term
from imputers.numerics.randomness import sample_rows
from imputers.results import Fill
from imputers.table.codecs import CategoryColumn, Floats
from imputers.table.encoding import Encoded

MOST_ROUNDS = 10
ONE_COLUMN = "no other column to predict from: column mean or mode"


class Chained(Imputer):
    most_rows: ClassVar[int]
    model_name: ClassVar[str]

    @abstractmethod
    def _model(self, target: Floats, categorical: bool) -> Any:
        """An unfitted scikit-learn model for one column."""

    @abstractmethod
    def _features(self, table: Encoded, index: int) -> Floats:
        """The columns other than `index`, as the model takes them."""

    @abstractmethod
    def _settled(self, changes: list[Floats]) -> bool:
        """Whether to stop, given each round's change in the numbers and in the categories."""

    def _fit(self, table: Encoded) -> None:
        self.shares_ = category_shares(table)
        self.models_: dict[int, Any] = {}
        self.rounds_ = 1
        if table.n_columns == 1:
            return
        table = table.take(sample_rows(table, self.most_rows, self.seed_))
        unknown, current = table.unknown(), fill_centres(table, 0.0, self.shares_)
        gaps = unknown.sum(axis=0)
        self.order_ = np.argsort(gaps, kind="stable").tolist()
        changes: list[Floats] = []
        while gaps.any() and len(changes) < MOST_ROUNDS and not self._settled(changes):
            before = current.copy()
            with progress.span(len(changes) / MOST_ROUNDS, (len(changes) + 1) / MOST_ROUNDS):
                for index in progress.each([index for index in self.order_ if gaps[index]]):
                    self._learn(current.take(~unknown[:, index]), index)
                    self._refill(current, unknown[:, index], index)
            changes.append(_change(before, current))
        self.rounds_ = max(len(changes), 3)
        # New rows may have gaps where these had none.
        for index in np.flatnonzero(gaps == 0).tolist():
            progress.report(1.0)
            self._learn(current, index)

    def _learn(self, table: Encoded, index: int) -> None:
        target = _column(table, index)
        model = self._model(target, categorical=index >= table.n_numbers)
        self.models_[index] = model.fit(self._features(table, index), target)

    def _refill(self, table: Encoded, rows: Any, index: int) -> None:
        features = self._features(table.take(rows), index)
        _column(table, index)[rows] = self.models_[index].predict(features)

    def _fill(self, table: Encoded) -> Fill:
        unknown, current = table.unknown(), fill_centres(table, 0.0, self.shares_)
        if not self.models_:
            return Fill(current, {ONE_COLUMN: unknown.sum()})
        chain = [index for index in self.order_ if unknown[:, index].any()]
        for rows in progress.blocks(len(table), 20_000):
            block, gaps = current.take(rows), unknown[rows]
            for index in chain * self.rounds_:
                if gaps[:, index].any():
                    self._refill(block, gaps[:, index], index)
        return Fill(current)

    def _explain(self, row: Encoded, index: int) -> Reasons:
        column, fill = self.encoding_.columns[index], self._fill(row)
        value, fallback = _column(fill.table, index)[0], next(iter(fill.fallbacks), None)
        summary = (
            "With no other column to go by, this is the column's mean or mode."
            if fallback
            else f"A {self.model_name} predicted this from the rest of the row, "
            "whose own gaps were filled in the same way."
        )
        if isinstance(column, CategoryColumn):
            votes = votes_for(column, 1.0 * (np.arange(len(column.labels)) == value))
            return Reasons(summary=summary, votes=votes, fallback=fallback)
        terms = (Term("prediction", float(column.to_units(value))),)
        return Reasons(summary=summary, terms=terms, fallback=fallback)


def _column(table: Encoded, index: int) -> Any:
    """A view, so that writing to it changes the table."""
    first = table.n_numbers
    return table.numbers[:, index] if index < first else table.codes[:, index - first]


def _change(before: Encoded, after: Encoded) -> Floats:
    moved = np.sum((after.numbers - before.numbers) ** 2) / max(after.numbers.size, 1)
    return np.array([moved, np.sum(after.codes != before.codes) / max(after.codes.size, 1)])
