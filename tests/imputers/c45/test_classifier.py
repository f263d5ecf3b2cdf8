from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from imputers import C45Classifier, InputError
from tests.tables import related, sample

J48 = Path(__file__).parent / "j48"


@pytest.mark.parametrize(
    ("name", "target", "leaves", "nodes", "correct"),
    [
        ("iris", "species", 5, 9, 147),
        ("pima", "diabetes", 20, 39, 646),
        ("ecoli", "site", 22, 43, 314),
        ("yeast", "site", 185, 369, 1214),
        ("auto_mpg", "origin", 38, 53, 344),
    ],
)
def test_grows_the_trees_of_wekas_j48(name, target, leaves, nodes, correct):
    features = sample(name).dropna()
    labels = features.pop(target)
    tree = C45Classifier().fit(features, labels)
    assert tree.to_text() == (J48 / f"{name}.txt").read_text().strip()
    assert (tree.n_leaves_, tree.n_nodes_) == (leaves, nodes)
    assert (tree.predict(features) == labels).sum() == correct


def test_passes_scikit_learn_checks():
    check_estimator(C45Classifier(), on_skip=None)


def test_a_gap_or_a_new_category_takes_every_branch():
    tree = C45Classifier().fit(pd.DataFrame({"sky": [*"sssrr"]}), [*"oooii"])
    shares = tree.predict_proba(pd.DataFrame({"sky": ["s", "fog", None]}))
    np.testing.assert_allclose(shares, [[0, 1], [0.4, 0.6], [0.4, 0.6]])


def test_one_class_is_one_leaf():
    assert C45Classifier().fit(np.eye(5), ["a"] * 5).to_text() == ": a (5.0)"


def test_a_tree_with_more_nodes_than_rows():
    """Most branches of the inner tests are empty, so the table of nodes has to grow."""
    group = np.repeat(np.arange(40), 8)
    kind = (group * 2 + np.tile([0, 1], 160) + np.repeat(group[::8] % 2, 8)) % 60
    features = pd.DataFrame({"group": group, "kind": kind}).astype("category")
    labels = group * 2 + kind % 2
    tree = C45Classifier().fit(features, labels)
    assert tree.n_nodes_ > len(features)
    assert tree.score(features, labels) == 1


@given(rows=st.integers(1, 200), min_leaf=st.integers(1, 10), seed=st.integers(0, 99))
def test_the_leaves_share_out_the_rows_as_routing_does(rows, min_leaf, seed):
    features = related(rows, seed).round()
    labels = features.pop("town")
    fitted = C45Classifier(min_leaf).fit(features, labels)
    reached = fitted.tree_.segments(fitted._values(features), min_rows=0).nodes
    for leaf in set(reached):
        assert sorted(fitted.tree_.rows(leaf)) == np.flatnonzero(reached == leaf).tolist()


@pytest.mark.parametrize("settings", [{"min_leaf": 0}, {"min_leaf": 1.5}, {"confidence": 0.9}])
def test_refuses_impossible_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        C45Classifier(**settings).fit(np.eye(4), [0, 0, 1, 1])


def test_refuses_incomplete_rows():
    with pytest.raises(InputError, match="Fill or drop"):
        C45Classifier().fit(pd.DataFrame({"a": ["x", None]}), [0, 1])
