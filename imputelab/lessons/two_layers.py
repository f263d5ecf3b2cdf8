"""The two layers on the 15-row example of Rahman and Islam's paper (its Table 2)."""

from dataclasses import dataclass

import pandas as pd

from imputers import DMI, EDI, EMI, TreeView
from imputers.explaining.wording import number

CLASS = "Position"
STAFF = pd.DataFrame(
    {
        "Age": [27, 45, 42, 25, 50, 28, 38, 43, 44, 25, 42, 26, 42, 25, 43],
        "Education": [*"MPPMPMPPPMPMPMP"],
        "Salary": [85, 115, 145, 85, 146, 85, 120, 147, 146, 86, 142, 84, 143, 86, 143],
        CLASS: ["L", "AP", "P", "L", "P", "L", "AP", "P", "P", "L", "P", "L", "P", "L", "P"],
    }
).replace({"Education": {"M": "MS", "P": "PhD"}})
GAPS = {"Age": [3, 13], "Education": [0, 11], "Salary": [0, 9], CLASS: [0, 5]}
STEPS = ("The gaps", "One layer (DMI)", "The early layer", "Two layers (EDI)")


@dataclass(frozen=True)
class LayersLesson:
    table: pd.DataFrame
    hidden: pd.DataFrame
    tree: TreeView | None  # for the class column
    conclusion: str

    @property
    def beside_the_truth(self) -> pd.DataFrame:
        """The table as text, with each hidden cell's true value after its fill."""
        shown = self.table.map(number, na_action="ignore").fillna("?")
        return shown.mask(self.hidden, shown + " (was " + STAFF.astype(str) + ")")


def layers_lesson(step: str) -> LayersLesson:
    hidden = pd.DataFrame({name: STAFF.index.isin(rows) for name, rows in GAPS.items()})
    gappy = STAFF.mask(hidden)
    if step == STEPS[0]:
        complete = gappy.dropna()
        lost = sorted(set(STAFF[CLASS]) - set(complete[CLASS]))
        conclusion = (
            f"With {hidden.sum().sum()} cells missing, {len(complete)} of the {len(STAFF)} rows "
            f"are complete. Positions that no complete row has: {', '.join(lost) or 'none'}."
        )
        return LayersLesson(gappy, hidden, None, conclusion)
    # So small a table has no segment of the usual size.
    imputer = dict(zip(STEPS[1:], (DMI(min_segment=2), EMI(), EDI(min_segment=2)), strict=True))[
        step
    ]
    filled = imputer.set_params(random_state=0).fit_transform(gappy)
    labels, numbers = ["Education", CLASS], ["Age", "Salary"]
    right = ((filled == STAFF) & hidden)[labels].sum().sum()
    miss = (filled[numbers] - STAFF[numbers]).abs().sum().sum() / hidden[numbers].sum().sum()
    outcome = (
        f"gets {right} of {hidden[labels].sum().sum()} categories right, and misses the numbers "
        f"by {miss:.1f} on average."
    )
    if isinstance(imputer, EMI):
        conclusion = f"A rough first fill makes every row usable. It {outcome}"
        return LayersLesson(filled, hidden, None, conclusion)
    tree = imputer.tree(CLASS)
    known = ", ".join(sorted({tree.nodes[leaf].label for leaf in tree.leaves}))
    conclusion = (
        f"{imputer.card.label}'s tree grows on {tree.nodes[0].rows} rows and knows the positions "
        f"{known}. The method {outcome}"
    )
    return LayersLesson(filled, hidden, tree, conclusion)
