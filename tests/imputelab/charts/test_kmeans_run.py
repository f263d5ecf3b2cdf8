from imputelab.charts.kmeans_run import kmeans_film
from imputers import make_imputer
from tests.tables import sample, with_gaps


def test_the_rows_on_which_the_methods_differ_are_ringed():
    table = with_gaps(sample("iris"), 0.2)
    methods = {name: make_imputer(name, random_state=0) for name in ("ci", "mci", "emci")}
    histories = {name: method.fit(table).history(table) for name, method in methods.items()}
    ends = zip(*(history.clusters[-1] for history in histories.values()), strict=True)
    differ = [len(set(clusters)) > 1 for clusters in ends]
    assert any(differ)
    film = kmeans_film(table, histories, "sepal_length", "petal_width")
    rings = [trace for trace in film.frames[-1].data if trace.name == "the methods differ"]
    assert [list(ring.marker.opacity) for ring in rings] == [differ] * 3
