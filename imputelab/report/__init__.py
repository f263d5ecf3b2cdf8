"""A triage as one HTML page that opens offline."""

from imputelab.report.page import render_report

__all__ = ["render_report"]
