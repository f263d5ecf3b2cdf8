"""A triage or an analysis as one HTML page that opens offline."""

from imputelab.report.analysis import render_analysis
from imputelab.report.triage import render_report

__all__ = ["render_analysis", "render_report"]
