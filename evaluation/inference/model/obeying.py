"""The schema's rules around the draws: what they decide beforehand, and what they mend after."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evaluation.inference.model.variables import Variable
from imputers import Schema
from imputers.table.cells import Cells, Mask
from imputers.table.codecs import CategoryColumn, Floats
from imputers.table.rules import Censored
from imputers.table.rules.obeying.rule_set import RuleSet


class Obeyer:
    """The rules as learnt from the whole `frame`, for its `rows`, whose states are `cells`."""

    def __init__(
        self, frame: pd.DataFrame, schema: Schema, rows: NDArray[np.intp], cells: Cells
    ) -> None:
        # Values beyond a limit are drawn with the model in view, and not by the rules.
        schema = replace(
            schema,
            columns=tuple(replace(column, fills_limits=False) for column in schema.columns),
            findings=tuple(found for found in schema.findings if not isinstance(found, Censored)),
        )
        self.rules = RuleSet.learn(frame, schema, rescale=False)
        self.part, self.cells = frame.iloc[rows], cells
        self.incomplete = np.flatnonzero(cells.gaps.any(axis=1))
        self.gappy, self.gappy_cells = self.part.iloc[self.incomplete], cells.take(self.incomplete)
        self.active = bool(self.rules.indices and len(self.incomplete))
        if self.active:
            self.prepared = self.rules.prepare(self.gappy, self.gappy_cells)
            self.has_keys = self.rules.unanswered(self.gappy, self.gappy_cells).any()

    def decided(self) -> tuple[pd.DataFrame, Mask]:
        """The rows, with the gaps filled that rules decide; and which those are."""
        computed = np.zeros(self.cells.states.shape, dtype=np.bool_)
        if not self.active:
            return self.part, computed
        computed[self.incomplete] = self.rules.computed(self.gappy, self.gappy_cells)
        encoding = self.rules.encoding

        def values(index: int, rows: NDArray[np.intp]) -> Floats:
            column, own = encoding.columns[index], self.prepared.column(index)[rows]
            if isinstance(column, CategoryColumn):
                return own
            angle = encoding.schema[column.name].kind == "angle"
            return (column.finished if angle else column.nearest)(column.to_units(own))

        return encoding.write(self.part, computed, self.incomplete, values), computed

    def obeying(
        self, variables: Sequence[Variable], drawn: Mapping[int, Floats]
    ) -> dict[int, Floats]:
        """Each variable's drawn values, moved to obey the rules; NaN where they do not apply."""
        if not self.active:
            return dict(drawn)
        rules, filled, columns = self.rules, self.prepared.copy(), self.rules.encoding.columns
        tied = {columns[index].name: index for index in rules.indices}
        for place, variable in enumerate(variables):
            if (index := tied.get(variable.name)) is not None:
                column, values = (
                    columns[index],
                    variable.completed(drawn.get(place))[self.incomplete],
                )
                there = ~np.isnan(values)
                filled.column(index)[there] = (
                    column.encode(pd.Series(variable.decode(values[there])))
                    if isinstance(column, CategoryColumn)
                    else column.from_units(values[there])
                )
        for index in rules.indices:  # a column that is no variable, such as the group, stays blank
            filled.column(index)[~filled.known(index)] = 0
        if self.has_keys:
            rules = rules.agreeing(self.gappy, self.gappy_cells, filled, draw=True)
        outcome, result = rules.obey(self.gappy, self.gappy_cells, filled), {}
        for place, values in drawn.items():
            variable = variables[place]
            rows = np.flatnonzero(variable.gaps[self.incomplete])
            if (index := tied.get(variable.name)) is not None and variable.limits is None:
                column, new = columns[index], outcome.values(index, rows)
                if isinstance(column, CategoryColumn):
                    new = variable.encode(pd.Series(column.decode(new.astype(np.intp))))
                # A rule may name a category that these rows, and so the model, do not have.
                foreign = ~np.isin(new, variable.levels) if variable.labels else np.isnan(new)
                values = np.where(foreign, values, new)
            applies = outcome.cells.gaps[rows, self.cells.names.index(variable.name)]
            result[place] = np.where(applies, values, np.nan)
        return result
