import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from imputers import DMI, EDI, EMI, ESI, IBLLS, LDI, LSI, C45Classifier, InputError
from imputers.trees import leaves
from imputers.trees.classes import Ranges
from tests.imputers.numerics.test_normal import textbook_step
from tests.tables import related, sample, with_gaps

NUMBERS = ["mpg", "displacement", "horsepower", "weight", "acceleration"]


@pytest.fixture(scope="module")
def cars():
    return with_gaps(sample("auto_mpg").astype(dict.fromkeys(NUMBERS, float)), 0.06)


def conditional_mean(row, mean, covariance):
    return textbook_step(row[None], mean, covariance)[0][0]


@pytest.mark.parametrize("method", [DMI, EDI, ESI, LDI, LSI])
def test_segments_find_opposite_slopes_that_emi_cannot(method):
    rng = np.random.default_rng(0)
    x, up = rng.uniform(0, 1, 600), rng.random(600) < 0.5
    y = np.where(up, 3 + x, 1 - x) + rng.normal(0, 0.02, 600)
    truth = pd.DataFrame({"x": x, "y": y, "z": up + rng.normal(0, 0.01, 600), "up": up})
    table = truth.assign(y=truth.y.mask(truth.index < 60))
    errors = [(m(random_state=0).fit_transform(table).y - y)[:60].std() for m in (method, EMI)]
    assert errors[0] < 0.3 * errors[1]


def test_dmi_regresses_on_the_complete_rows_that_it_names(cars):
    fitted, numbers = DMI(match_precision=False).fit(cars), cars[NUMBERS].to_numpy()
    scale = cars[NUMBERS].std(ddof=0).to_numpy()
    prior = fitted.whole_table_.normal_.covariance * np.outer(scale, scale)
    view, unions = fitted.tree("mpg"), 0
    assert_array_equal(view.rows_in(0), cars.dropna().index)
    for row in np.flatnonzero(cars.mpg.isna()):
        why = fitted.explain(cars, row, "mpg")
        donors = numbers[why.donors.rows]
        assert len(donors) == sum(view.nodes[node].rows for node in why.path.segments) >= 25
        scatter = len(donors) * np.cov(donors.T, ddof=0) + 3 * prior
        expected = conditional_mean(numbers[row], donors.mean(axis=0), scatter)[0]
        assert why.value == pytest.approx(np.clip(expected, cars.mpg.min(), cars.mpg.max()))
        unions += len(why.path.segments) > 1
    assert unions


def test_edi_runs_em_in_the_segment_from_the_early_values(cars):
    fitted, numbers = EDI(match_precision=False).fit(cars), cars[NUMBERS].to_numpy()
    scale = cars[NUMBERS].std(ddof=0).to_numpy()
    prior = fitted.whole_table_.normal_.covariance * np.outer(scale, scale)
    early = EMI(match_precision=False).fit_transform(cars)[NUMBERS].to_numpy()
    for row in np.flatnonzero(cars.mpg.isna())[:10]:
        why = fitted.explain(cars, row, "mpg")
        assert why.layers[0].value == pytest.approx(early[row, 0])
        assert row in why.donors.rows
        filled, spread, size = early[why.donors.rows], 0, len(why.donors.rows)
        for _ in range(30):
            covariance = (size * np.cov(filled.T, ddof=0) + spread + 3 * prior) / (size + 3)
            mean = filled.mean(axis=0)
            filled, spread = textbook_step(numbers[why.donors.rows], mean, covariance)
        expected = conditional_mean(numbers[row], mean, covariance)[0]
        assert why.value == pytest.approx(expected, abs=3 * leaves.TOLERANCE * scale[0])


@pytest.mark.parametrize("min_segment", [1, 25, 100])
def test_a_small_leaf_uses_its_nearest_large_enough_ancestor(cars, min_segment):
    fitted = EDI(min_segment=min_segment).fit(cars)
    view = fitted.tree("weight")
    for row in np.flatnonzero(cars.weight.isna()):
        path = fitted.explain(cars, row, "weight").path
        assert path.nodes == tuple(n for n in range(len(view.nodes)) if row in view.rows_in(n))
        large = [node for node in path.nodes if view.nodes[node].rows >= min_segment]
        assert path.segments == (large[-1],)


def test_a_category_is_its_leafs_label(cars):
    fitted = EDI().fit(cars)
    view, filled = fitted.tree("origin"), fitted.transform(cars)
    for row in np.flatnonzero(cars.origin.isna()):
        leaf = next(leaf for leaf in view.leaves if row in view.rows_in(leaf))
        assert filled.origin[row] == view.nodes[leaf].label


@pytest.mark.parametrize("column", ["mpg", "weight", "model_year"])
def test_every_condition_selects_its_nodes_rows(cars, column):
    for fitted, table in [(EDI().fit(cars), EMI().fit_transform(cars)), (DMI().fit(cars), cars)]:
        view = fitted.tree(column)
        for number, node in list(enumerate(view.nodes))[1:]:
            name, relation, value = node.condition.split(" ")
            cells = table[name][view.rows_in(node.parent)]
            if relation == "=":
                chosen = cells.astype(str) == value
            else:
                chosen = (cells <= float(value)) == (relation == "≤")
            assert_array_equal(cells.index[chosen], view.rows_in(number))
            assert sum(node.counts) == node.rows == chosen.sum()


def test_an_explanation_names_the_first_guesses_that_routed_the_row(cars):
    fitted, routed = EDI().fit(cars), 0
    view, (table, guessed) = fitted.tree("mpg"), fitted.grown_on(cars)
    assert_frame_equal(guessed, cars.isna(), check_index_type=False)
    for row in np.flatnonzero(cars.mpg.isna()):
        why = fitted.explain(cars, row, "mpg")
        tested = {view.nodes[node].branch.column for node in why.path.nodes[1:]}
        assert dict(why.path.guesses) == {n: table[n][row] for n in tested if guessed[n][row]}
        assert ("routed by" in why.summary) == bool(why.path.guesses)
        routed += bool(why.path.guesses)
    assert routed


def test_a_view_reads_in_units_and_labels():
    iris = sample("iris")
    view = ESI().fit(iris).tree("species")
    assert view.classes == ("setosa", "versicolor", "virginica")
    assert len(view.nodes) == C45Classifier().fit(iris.iloc[:, :4], iris.species).n_nodes_
    assert view.rule(0) == "all rows"
    assert view.rule(view.leaves[1]) == "0.6 < petal_width ≤ 1.7 and petal_length ≤ 4.9"
    assert view.nodes[view.leaves[1]].counts == (0, 47, 1)
    assert EDI().fit(iris).tree("petal_width").classes[0] == "0.1 to 0.2"


@given(st.lists(st.integers(0, 30), min_size=1, max_size=200))
def test_ranges_cover_the_observed_values(values):
    values = np.array(values, float)
    ranges = Ranges.learn(values)
    classes = ranges.classify(values)
    assert set(classes) == set(range(len(ranges)))
    assert len(ranges) <= round(len(set(values)) ** 0.5)
    assert np.all((ranges.lows[classes] <= values) & (values <= ranges.highs[classes]))


@pytest.mark.parametrize("method", [ESI, LSI])
def test_the_single_tree_is_the_class_columns(method):
    table = related()
    assert method().fit(table.iloc[:, ::-1]).tree_columns() == ("build",)
    assert method().fit(table.iloc[:, :3]).tree_columns() == ("age",)
    fitted = method(target="weight").fit(table)
    assert fitted.explain(table.assign(age=np.nan), 0, "age").path.tree == "weight"
    with pytest.raises(InputError, match="one tree only, for 'weight'"):
        fitted.tree("age")
    with pytest.raises(InputError, match="no column 'colour'"):
        method(target="colour").fit(table)


def test_ldis_early_layer_is_iblls(cars):
    row = cars.mpg.isna().argmax()
    why = LDI(random_state=0).fit(cars).explain(cars, row, "mpg")
    assert why.layers[0].value == IBLLS(random_state=0).fit_transform(cars).mpg[row]


def test_dmi_without_complete_rows_says_that_it_is_emi():
    table = related().mask(np.arange(120)[:, None] % 5 == np.arange(5))
    fitted = DMI().fit(table)
    result = fitted.impute(table)
    assert_frame_equal(result.table, EMI().fit_transform(table))
    assert result.fallbacks == {fitted.explain(table, 0, "height").fallback: 120}
    assert fitted.tree_columns() == ()
    with pytest.raises(InputError, match="too few complete rows"):
        fitted.tree("height")


def test_trees_on_a_sample_name_rows_of_the_whole_table(cars, monkeypatch):
    monkeypatch.setattr(DMI, "most_rows", 100)
    view = DMI(random_state=0).fit(cars).tree("origin")
    assert view.nodes[0].rows == 150  # half as many again, for the labels that are rare in 100
    for leaf in view.leaves:
        counts = cars.origin[view.rows_in(leaf)].value_counts()
        assert_allclose(counts.reindex(view.classes, fill_value=0), view.nodes[leaf].counts)
