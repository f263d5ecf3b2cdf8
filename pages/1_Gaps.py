"""Gaps: hide cells, and see what is missing and whether it is random."""

from imputelab.dashboard.frame import page
from imputelab.dashboard.views.gaps import overview

with page("Gaps") as space:
    overview.choose_gaps(space)
    overview.show_gaps(space)
