"""Triage: from a file's own gaps to a verdict and the filled file."""

from functools import partial

from imputelab.dashboard.frame import page
from imputelab.dashboard.jobs.running import on_request
from imputelab.dashboard.views.triage import advice
from imputelab.dashboard.widgets import controls
from imputelab.dashboard.widgets.text import note

with page("Triage") as space:
    task = advice.choose_task(space)
    triaged, current = on_request(space, task, "Find the best method")
    if triaged is None:
        note(
            "Further cells are hidden in the shape of the table's own gaps, and the methods race "
            "to fill them. Cells hidden on the Gaps page play no part."
        )
    else:
        advice.announce(triaged)
        recipe = advice.offer_downloads(space, triaged) if current else None
        views = {
            "How far to trust it": partial(advice.cautions, triaged.verdict),
            "Skill by column": partial(advice.column_skill, triaged.verdict),
            "Standings": partial(advice.standings, triaged.verdict.standings),
        }
        if triaged.verdict.downstream:
            views["Effect on a model"] = partial(advice.downstream, triaged.verdict.downstream)
        if recipe:
            views["Repeat it"] = partial(advice.repeat, recipe)
        controls.tabs(space, "triage_tab", views)
