import re

import numpy as np
import pandas as pd
import pytest

from imputelab.dashboard.views.trees.drawing import skills_sentence, usable_rows_sentence
from tests.imputelab.dashboard.visiting import Visit


def following(rule, table):
    """The rows that a rule selects, read as a student would read it."""
    chosen = pd.Series(True, table.index)
    for part in rule.split(" and ") if rule != "all rows" else []:
        low, name, relation, value = re.fullmatch(r"(?:(\S+) < )?(\S+) (.) (.+)", part).groups()
        if relation == "=":
            chosen &= table[name].astype(str) == value
        else:
            chosen &= (table[name] <= float(value)) == (relation == "≤")
        if low:
            chosen &= table[name] > float(low)
    return table[chosen]


@pytest.mark.parametrize(
    ("sample", "method", "column"),
    [
        ("yeast", "edi", "mcg"),
        ("auto_mpg", "ldi", "weight"),
        ("auto_mpg", "dmi", "mpg"),
        ("penguins", "esi", "species"),
    ],
)
def test_every_rule_can_be_recounted_from_the_download(sample, method, column):
    visit = Visit(sample).tab("Trees", "Rules", method=method, tree=column)
    recount(visit, column)


def test_rules_can_be_recounted_with_angles_and_computed_cells():
    rng = np.random.default_rng(0)
    wind, (a, b) = rng.normal(0, 40, 300).round(), rng.uniform(1, 9, (2, 300)).round(1)
    table = pd.DataFrame({"wind": wind % 360, "a": a, "b": b, "area": (a * b).round(1)})
    visit = Visit().upload(table.assign(heat=(wind / 20 + a + b * b / 9).round(1)))
    visit.space.use_schema(visit.space.table.schema.with_column("wind", kind="angle", period=360))
    recount(visit.tab("Trees", "Rules", hide=True, tree="heat"), "heat")


def recount(visit, column):
    rules, table = visit.table("rules.csv"), visit.table("trees grew on")
    assert rules["Rows"].is_monotonic_decreasing
    assert rules["Rows"].sum() == len(table)
    for rule, rows, label, in_class in rules.itertuples(index=False):
        cells = following(rule, table)[column]
        assert len(cells) == rows, rule
        if cells.dtype.kind in "if":
            ends = [float(end) for end in label.lstrip("'").split(" to ")]
            assert cells.between(ends[0], ends[-1]).sum() == in_class
        else:
            assert (cells == label).sum() == in_class


def test_a_chosen_leaf_lists_its_rows():
    visit = Visit("iris").open("Trees", method="esi")
    tree = visit.space.finished["fill"].result.imputer.tree("species")
    leaf = tree.leaves[0]
    visit.set(**{f"root.species.{len(tree.nodes)}": leaf})
    table = following(tree.rule(leaf), visit.table("trees grew on"))
    assert visit.app.dataframe[0].value.index.tolist() == table["row"].tolist()
    guesses = table["first_guesses"].dropna().str.split("; ").str.len().sum()
    assert f"This node has {len(table)} rows, with {guesses} first guesses marked" in visit.text


def test_the_sentences_on_two_layers_hold_at_their_edges():
    sentences = [usable_rows_sentence(complete, 150) for complete in range(151)]
    skills = [*np.linspace(-0.02, 0.02, 41), -3, 1, np.nan]
    sentences += [skills_sentence(skill, 0.5) for skill in skills]
    assert not [s for s in sentences if re.search(r"the [01] comp|-\d| 0%|nan|only the 150", s)]
