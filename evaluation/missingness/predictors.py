"""For each column with gaps, the group of rows in which it is missing most unusually often.

A group is a category of another column, or one side of a cut through it. Each is put to Fisher's
exact test, since gaps are often too few for an approximate one.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import hypergeom

from imputers.explaining.wording import quoted
from imputers.table.codecs import NumberColumn
from imputers.table.encoding import Encoded, Encoding

CUTS = (0.1, 0.3, 0.5, 0.7, 0.9)
MOST_LABELS = 12
# The exact test is slow, so it is kept for the groups that a normal approximation ranks first.
SHORTLIST = 8
FIELDS = ("gaps", "predictor", "where", "share_there", "share_elsewhere", "p_value")


@dataclass(frozen=True)
class Group:
    column: int
    rows: NDArray[np.bool_]
    inside: str
    outside: str


def absence_predictors(table: Encoded, encoding: Encoding) -> pd.DataFrame:
    """A row for each column with gaps; `p_value` is corrected for every test made on the table."""
    unknown = table.unknown()
    targets = np.flatnonzero(unknown.any(axis=0))
    names = [column.name for column in encoding.columns]
    found: dict[int, dict[str, object]] = {
        index: {"gaps": int(unknown[:, index].sum()), "p_value": np.nan}
        for index in sorted(targets.tolist(), key=lambda index: encoding.columns[index].position)
    }
    groups = [group for index in range(len(names)) for group in _groups(table, encoding, index)]
    if groups and len(targets):
        owner = np.array([group.column for group in groups])
        members = np.array([group.rows for group in groups], dtype=np.float32)
        absent, known = unknown[:, targets].T.astype(np.float32), (~unknown).astype(np.float32)
        # Targets × groups, each among the rows that have the group's column.
        rows, size, gaps, there = np.broadcast_arrays(
            *(
                counts.astype(np.float64)
                for counts in (
                    known.sum(axis=0)[owner],
                    members.sum(axis=1),
                    (absent @ known)[:, owner],
                    absent @ members.T,
                )
            )
        )
        expected = gaps * size / rows
        variance = expected * (1 - size / rows) * (1 - gaps / rows)
        testable = variance > 0
        surprise = np.abs(there - expected) / np.sqrt(np.where(testable, variance, np.inf))
        shortlist = np.argsort(-surprise, axis=1, kind="stable")[:, :SHORTLIST]
        k, n, a, b = (np.take_along_axis(x, shortlist, 1) for x in (there, rows, gaps, size))
        p_values = 2 * np.minimum(hypergeom.cdf(k, n, a, b), hypergeom.sf(k - 1, n, a, b))
        for target in np.flatnonzero(surprise.any(axis=1)):
            at = target, shortlist[target, p_values[target].argmin()]
            group = groups[at[1]]
            inside, outside = there[at] / size[at], (gaps[at] - there[at]) / (rows[at] - size[at])
            side = group.inside if inside > outside else group.outside
            found[targets[target]] |= {
                "predictor": names[group.column],
                "where": f"{quoted(names[group.column])} is {side}",
                "share_there": max(inside, outside),
                "share_elsewhere": min(inside, outside),
                "p_value": min(1.0, p_values[target].min() * testable.sum()),
            }
    index = pd.Index([names[index] for index in found], name="column", tupleize_cols=False)
    return pd.DataFrame(list(found.values()), index, list(FIELDS))


def _groups(table: Encoded, encoding: Encoding, index: int) -> list[Group]:
    column = encoding.columns[index]
    if isinstance(column, NumberColumn):
        values = table.numbers[:, index]
        known = np.sort(values[~np.isnan(values)])
        below_top = known[known < known[-1]]
        if not len(below_top):
            return []
        places = (np.array(CUTS) * (len(known) - 1)).astype(int)
        cuts = np.unique(np.minimum(known[places], below_top[-1]))
        spelled = [f"{value:.10g}" for value in column.decode(cuts)]
        return [
            Group(index, values > cut, f"above {text}", f"at most {text}")
            for cut, text in zip(cuts, spelled, strict=True)
        ]
    codes = table.codes[:, index - table.n_numbers]
    counts = np.bincount(codes[codes >= 0])
    labels = [quoted(label) for label in column.labels]
    if len(labels) == 2:
        return [Group(index, codes == 0, *labels)]
    return [
        Group(index, codes == code, labels[code], f"not {labels[code]}")
        for code in np.argsort(-counts, kind="stable")[:MOST_LABELS]
    ]
