from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from imputers import CI, EMCI, MCI, InputError
from tests.tables import related, sample, with_gaps

ALL = pytest.mark.parametrize("method", [CI, MCI, EMCI])


@pytest.fixture(scope="module")
def table():
    return with_gaps(sample("pima").iloc[:, :8].astype(float), 0.08)


def by_hand(method, row, run):
    """The paper's steps for one scaled row."""
    visits, current = [], row
    for centroids in run:
        visits.append(np.nansum((centroids - current) ** 2, axis=1).argmin())
        if method is not CI:
            current = np.where(np.isnan(row), centroids[visits[-1]], row)
    counts = Counter(visits)
    return max(reversed(visits), key=counts.get) if method is EMCI else visits[-1]


@ALL
def test_follows_the_papers_steps(method, table):
    fitted = method(random_state=1, match_precision=False).fit(table)
    history, scale = fitted.history(table), table.std(ddof=0).to_numpy()
    rows = table.to_numpy()[history.incomplete_rows]
    for steps in (3, len(history.centroids)):
        run = history.centroids[:steps]
        chosen = [by_hand(method, row / scale, run / scale) for row in rows]
        assert_array_equal(history.clusters[steps - 1], chosen)
        expected = np.where(np.isnan(rows), run[-1, chosen], rows)
        assert_allclose(history.filled[steps - 1], expected, atol=1e-6)
    assert_array_equal(fitted.transform(table).iloc[history.incomplete_rows], history.filled[-1])


def test_the_three_share_one_run_and_differ_in_their_fills(table):
    ci, mci, emci = (m(random_state=1).fit(table).history(table) for m in (CI, MCI, EMCI))
    assert_array_equal(ci.centroids, mci.centroids)
    assert_array_equal(ci.centroids, emci.centroids)
    assert (ci.clusters[-1] != mci.clusters[-1]).any()
    assert (mci.clusters[-1] != emci.clusters[-1]).any()


def test_the_run_is_scikit_learns_on_the_complete_rows(table):
    history, scale = CI(random_state=0).fit(table).history(table), table.std(ddof=0).to_numpy()
    assert_array_equal(history.complete_rows, table.dropna().index)
    theirs = KMeans(5, init=history.centroids[0] / scale, n_init=1, tol=0)
    theirs.fit(table.dropna().to_numpy() / scale)
    assert_allclose(history.centroids[-1] / scale, theirs.cluster_centers_, atol=1e-7)
    assert_array_equal(history.complete_clusters[-1], theirs.labels_)


@ALL
def test_a_worked_example(method):
    table = pd.DataFrame(
        {
            "x": [0, 1, 2, 10, 11, 12, 1, None, None],
            "y": [5, 6, 7, 50, 60, 70, None, 58, None],
            "c": [*"aabccc", None, None, "a"],
        }
    )
    fitted = method(k=2, random_state=0).fit(table)
    result = fitted.impute(table)
    assert result.table.iloc[6:].to_numpy().tolist() == [[1, 6, "a"], [11, 58, "c"], [5, 37, "a"]]
    assert result.fallbacks == {"no number in the row to go by: column mean or mode": 2}
    why = fitted.explain(table, 7, "x")
    assert why.donors.rows.tolist() == [3, 4, 5]
    assert why.clusters.offers[why.clusters.chosen] == 11
    assert why.clusters.distances.argmin() == why.clusters.chosen
    assert why.clusters.distances.min() == pytest.approx(2 / table.y.std(ddof=0))


def test_emci_shows_its_visits(table):
    fitted = EMCI(random_state=1).fit(table)
    clusters = fitted.explain(table, table.age.isna().argmax(), "age").clusters
    assert clusters.visits.sum() == len(fitted.history(table).centroids)
    assert clusters.visits[clusters.chosen] == clusters.visits.max()


@ALL
def test_k_above_the_rows_is_refused_unless_it_is_the_default(method):
    table = pd.DataFrame({"a": [1.0, 2.0, None], "b": [1.0, 2.0, 2.0]})
    with pytest.raises(InputError, match="k is 4, but the table has 3 rows"):
        method(k=4).fit(table)
    [(cause, cells)] = method().fit_impute(table).fallbacks.items()
    assert cause.startswith("fewer complete rows than k")
    assert cells == 1


def test_categories_alone_get_the_mode_and_have_no_run():
    table = with_gaps(related()[["build", "town"]])
    fitted = CI().fit(table)
    cells = table.isna().sum().sum()
    assert fitted.impute(table).fallbacks == {"no numerical column: column mode": cells}
    with pytest.raises(InputError, match="numerical column"):
        fitted.history(table)
