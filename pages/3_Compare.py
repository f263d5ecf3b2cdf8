"""Compare: many methods on shared masks, with intervals and tests."""

from functools import partial

from imputelab.dashboard.frame import page
from imputelab.dashboard.jobs.running import on_request
from imputelab.dashboard.views.compare import experiment, standings
from imputelab.dashboard.widgets import controls
from imputelab.dashboard.widgets.text import note
from imputelab.workflows.compare import described

with page("Compare") as space:
    design = experiment.choose_experiment(space)
    result, _ = on_request(space, experiment.task_for(space, design), "Run the comparison")
    if result is None:
        note(f"{described(design)} All fill the same cells, and the mean is among them.")
        for sentence in design.notes:
            note(sentence)
    elif shown := standings.announce(space, result):
        views = {
            "Ranking": standings.ranking,
            "Table": standings.by_combination,
            "Intervals": standings.intervals,
            "t values": standings.t_values,
            "By kind of gap": standings.by_kind_of_gap,
            "By k": standings.by_k,
            "Wins": standings.wins,
            "Categories": standings.categories,
            "Time": standings.times,
            "All scores": standings.all_scores,
        }
        controls.tabs(space, "compare_tab", {n: partial(v, space, shown) for n, v in views.items()})
