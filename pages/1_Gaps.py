"""Gaps: hide cells, and see what is missing and whether it is random."""

from imputelab.dashboard.frame import page
from imputelab.dashboard.views import gaps

with page("Gaps") as space:
    gaps.choose_gaps(space)
    gaps.show_gaps(space)
