"""The rows that a tree was grown on, first guesses and all, to check its rules against."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import display
from imputelab.dashboard.widgets.text import note
from imputelab.files import frame_bytes
from imputers import TreeView
from imputers.explaining.wording import count


@dataclass(frozen=True)
class GrownOn:
    """As `TreeImputer.grown_on` gives them."""

    rows: pd.DataFrame
    guessed: pd.DataFrame

    def as_csv(self) -> bytes:
        """Each row with its number, and the names of its cells that are first guesses."""
        names, table = self.guessed.columns.astype(str), self.rows.reset_index(drop=True)
        guesses = ["; ".join(names[marks]) for marks in self.guessed.to_numpy()]
        table.insert(0, self._unused("row"), self.rows.index + 1)
        table[self._unused("first_guesses")] = guesses
        return frame_bytes(table, ".csv")

    def _unused(self, name: str) -> str:
        return self._unused(f"{name}_") if name in self.rows else name


def offer_table(grown: GrownOn) -> None:
    display.download("The table that the trees grew on", grown.as_csv, "grown_on.csv")


def list_rows(space: Workspace, grown: GrownOn, tree: TreeView, node: int) -> None:
    rows = tree.rows_in(node)
    guesses = int(grown.guessed.loc[rows].to_numpy().sum())
    with st.container(gap="xsmall"):
        shown = rows[display.page_of(space, "node_row", len(rows), grown.rows.shape[1])]
        if len(rows):
            # The columns that the rule tests come first.
            rule = tree.tested(node)
            order = list(dict.fromkeys([*rule, tree.column, *grown.rows]))
            st.dataframe(
                display.records(grown.rows.loc[shown, order], grown.guessed.loc[shown, order]),
                height=min(262, 38 + 28 * len(shown)),
                row_height=28,
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            offer_table(grown)
            marked = f", with {count(guesses, 'first guess', 'first guesses')} marked"
            note(f"This node has {count(len(rows), 'row')}{marked * bool(guesses)}.")
