"""Triage: from a file's own gaps to a verdict and the filled file."""

from functools import partial

from imputelab.dashboard import controls
from imputelab.dashboard.frame import page
from imputelab.dashboard.running import on_request
from imputelab.dashboard.text import note
from imputelab.dashboard.views import triage

with page("Triage") as space:
    task = triage.choose_task(space)
    triaged, current = on_request(space, task, "Find the best method")
    if triaged is None:
        note(
            "Further cells are hidden in the shape of the table's own gaps, and the methods race "
            "to fill them. Cells hidden on the Gaps page play no part."
        )
    else:
        triage.announce(triaged)
        recipe = triage.offer_downloads(space, triaged) if current else None
        views = {
            "How far to trust it": partial(triage.cautions, triaged.verdict),
            "Skill by column": partial(triage.column_skill, triaged.verdict),
            "Standings": partial(triage.standings, triaged.verdict.standings),
        }
        if triaged.verdict.downstream:
            views["Effect on a model"] = partial(triage.downstream, triaged.verdict.downstream)
        if recipe:
            views["Repeat it"] = partial(triage.repeat, recipe)
        controls.tabs(space, "triage_tab", views)
