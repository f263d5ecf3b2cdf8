"""Triage: from a file's own gaps to a verdict and the filled file."""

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
        advice.announce(triaged.verdict)
        recipe = advice.offer_downloads(space, triaged) if current else None
        controls.tabs(space, "triage_tab", advice.views_of(space, triaged, recipe))
        advice.give_account(triaged)
