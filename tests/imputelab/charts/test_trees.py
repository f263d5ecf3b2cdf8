import pandas as pd
import pytest

from imputelab.charts import trees
from imputelab.charts.style import method_colour
from imputers import EDI, ESI, METHODS
from tests.tables import sample


@pytest.fixture(scope="module")
def tree():
    return EDI().fit(sample("yeast")).tree("site")


def test_a_large_tree_opens_at_a_depth_that_fits(tree):
    assert len(tree.leaves) > 150
    figure = trees.branching_tree(tree, 0, trees.comfortable_depth(tree), ordered=False)
    assert figure.layout.height < 600
    nodes = figure.data[-1]
    assert len(set(zip(nodes.x, nodes.y, strict=True))) == len(nodes.x)
    assert "1,484 rows" in nodes.hovertext[0]


def test_opening_branches_reaches_every_leaf(tree):
    seen, waiting = set(), [0]
    while waiting:
        shown = trees.branching_tree(tree, waiting.pop(), 6, ordered=False).data[-1].customdata
        seen.update(shown)
        waiting += [node for node in shown if not seen.issuperset(tree.nodes[node].children)]
    assert seen == set(range(len(tree.nodes)))


def test_each_method_has_a_colour_of_its_own():
    assert len({method_colour(name) for name in METHODS}) == len(METHODS)
    assert method_colour("ci(k=3)") == method_colour("ci")


def test_long_names_and_labels_wrap_and_are_never_cut():
    name = "How satisfied were you with the time that it took to be seen by a doctor"
    labels = ["Rather dissatisfied with the whole visit", "Rather satisfied with the whole visit"]
    frame = pd.DataFrame({name: range(20), "overall": [labels[n // 10] for n in range(20)]})
    view = ESI().fit(frame).tree("overall")
    for figure in (trees.branching_tree(view, 0, 1, False), trees.outline_tree(view, 1, False)):
        drawn = " ".join(text for trace in figure.data for text in trace.text or ())
        drawn = " ".join(drawn.replace("<br>", " ").split())
        assert all(whole in drawn for whole in (f"{name} ≤ 9", *labels))
