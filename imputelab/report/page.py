"""Fill the report's template. Everything that the page needs is inside it."""

from collections.abc import Iterable
from functools import cache

import jinja2
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from evaluation.advice import Triage
from evaluation.missingness import Missingness, diagnose, summarise
from imputelab.charts.triage import columns_chart, downstream_chart, standings_chart
from imputers import METHODS
from imputers.explaining.wording import number, percent


def render_report(
    name: str,
    frame: pd.DataFrame,
    triage: Triage,
    *,
    notes: Iterable[str] = (),
    python: str,
    command: str,
) -> str:
    """`notes` say how the file was read; `python` and `command` repeat the result."""
    summary = summarise(frame)
    return _template().render(
        name=name,
        triage=triage,
        cards={method: cls.card for method, cls in METHODS.items()},
        summary=summary,
        strips=_strips(summary),
        diagnosis=diagnose(frame, triage.ignore, triage.seed),
        notes=list(notes),
        python=python,
        command=command,
        plotly=Markup(get_plotlyjs()),
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("imputelab.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "share": lambda share: percent(share) if np.isfinite(share) else "–",
        "points": lambda share: f"{share:z.0%}".replace("-", "−") if np.isfinite(share) else "–",
        "figure": lambda value: number(value, 3) if np.isfinite(value) else "–",
        "standings_chart": lambda table: _drawn(standings_chart(table), "standings"),
        "columns_chart": lambda table: _drawn(columns_chart(table), "columns"),
        "downstream_chart": lambda study: _drawn(downstream_chart(study), "downstream"),
    }
    return environment.get_template("report.html")


def _drawn(figure: go.Figure, name: str) -> Markup:
    figure.update_layout(template="plotly_white", font_family="system-ui, sans-serif")
    options = {"displayModeBar": False, "responsive": True}
    return Markup(
        figure.to_html(config=options, include_plotlyjs=False, full_html=False, div_id=name)
    )


def _strips(summary: Missingness) -> dict[int, list[tuple[int, float]]]:
    """For each column with gaps, the bands of rows that hold one, and how strongly to draw them."""
    shares = summary.own / np.diff(summary.band_edges)
    depths = np.round(0.25 + 0.75 * shares / shares.max(initial=1e-9), 2)
    return {
        int(column): [(int(band), depths[column, band]) for band in np.flatnonzero(shares[column])]
        for column in np.flatnonzero(summary.gaps)
    }
