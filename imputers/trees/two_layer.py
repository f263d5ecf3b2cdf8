"""The two-layer framework: fill roughly first, so that the trees can grow on every row."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imputers.base import estimator
from imputers.explaining.explanation import Layer, Reasons
from imputers.explaining.phrases import spell
from imputers.table.codecs import NumberColumn
from imputers.table.encoding import Encoded
from imputers.trees.base import TreeImputer
from imputers.trees.segmenter import as_values


class TwoLayer(TreeImputer):
    """An early imputer, `whole_table`, and then a segmenter with a tree for each column."""

    def _candidates(self, table: Encoded) -> NDArray[np.intp]:
        return np.arange(len(table))

    def _routed(self, table: Encoded) -> Encoded:
        return self.whole_table_._fill(table).table

    def _explain(self, row: Encoded, index: int) -> Reasons:
        reasons, column = super()._explain(row, index), self.encoding_.columns[index]
        if reasons.fallback:
            return reasons
        early = as_values(self._routed(row))[:, index]
        if isinstance(column, NumberColumn):
            value = float(column.decode(early)[0])
            source, shown = self.whole_table.card.label, spell(column, value)
        else:
            value = shown = column.decode(early.astype(int))[0]
            source = "nearest rows"
        return replace(
            reasons,
            summary=f"A first guess ({source}) was {shown}. {reasons.summary}",
            layers=(Layer(f"Early layer ({source})", value),),
        )


@estimator
class OneTree(TwoLayer):
    """The same, with a segmenter that has one tree: the class column's."""

    target: Hashable | None = None

    def _shorthands(self) -> dict[str, Any]:
        return {**super()._shorthands(), "target": self.target}

    def _class_column(self) -> int:
        if (target := self.encoding_.schema.target) is not None:
            return self.encoding_.index_of(target)
        return len(self.encoding_.columns) - 1  # `Schema.class_column`, as categories come last
