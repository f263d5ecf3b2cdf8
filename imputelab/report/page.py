"""Fill the report's template. Everything that the page needs is inside it."""

from functools import cache

import jinja2
import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from evaluation.missingness import Missingness
from imputelab.charts.gap_layout import layout_map, run_lengths
from imputelab.charts.timeline import Timeline, timeline_chart
from imputelab.charts.triage import columns_chart, downstream_chart, standings_chart
from imputelab.report import triage_tables
from imputelab.workflows.recipes import Recipe
from imputelab.workflows.triage import Triaged
from imputers import METHODS
from imputers.explaining.wording import percent, quoted
from imputers.table.ordering import Ordering

MOST_SERIES = 3


def render_report(triaged: Triaged, recipe: Recipe) -> str:
    """A file's triage as one HTML page.

    Parameters
    ----------
    triaged : Triaged
    recipe : Recipe
        How to repeat the fill.

    Examples
    --------
    >>> from imputelab.files import read_table
    >>> triaged = Triaged.of(read_table(b"a,b\\n1,2\\n3,\\n", name="tiny.csv"), "tiny.csv")
    >>> "Missing values in tiny.csv" in render_report(triaged, triaged.recipe("out.csv"))
    True
    """
    verdict = triaged.verdict
    triaged = triaged.filled() if verdict.schema.timed else triaged
    return _template().render(
        triaged=triaged,
        triage=verdict,
        card=METHODS[verdict.method].card,
        summary=verdict.diagnosis.summary,
        layout=verdict.diagnosis.layout,
        strips=_strips(verdict.diagnosis.summary),
        series=_series(triaged) if verdict.schema.timed else {},
        tables=triage_tables,
        recipe=recipe,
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
        "layout_map": lambda layout: _drawn(layout_map(layout), "layout"),
        "run_lengths": lambda layout: _drawn(run_lengths(layout), "runs"),
        "standings_chart": lambda table: _drawn(standings_chart(table), "standings"),
        "columns_chart": lambda table: _drawn(columns_chart(table), "columns"),
        "downstream_chart": lambda model: _drawn(downstream_chart(model), "downstream"),
    }
    return environment.get_template("report.html")


def _drawn(figure: go.Figure, name: str) -> Markup:
    figure.update_layout(template="plotly_white", font_family="system-ui, sans-serif")
    options = {"displayModeBar": False, "responsive": True}
    return Markup(
        figure.to_html(config=options, include_plotlyjs=False, full_html=False, div_id=name)
    )


def _series(triaged: Triaged) -> dict[str, Markup]:
    """The columns with the most gaps over time, each in the group where it has the most."""
    fill, frame = triaged.filled_file(), triaged.file.frame
    imputer, imputation = fill.imputer, fill.imputation
    schema, columns = triaged.verdict.schema, triaged.verdict.columns
    ordering, charts = Ordering.of(frame, schema), {}
    names = columns.index[columns["gaps"] > 0][:MOST_SERIES]
    intervals = imputer.uncertainty(frame) if imputer.card.intervals and len(names) else None
    for place, name in enumerate(names):
        filled = imputation.filled[name].to_numpy()[ordering.order]
        if filled.any():
            group = int(np.bincount(ordering.groups[ordering.order], filled).argmax())
            line = Timeline.of(imputation, schema, ordering, name, group, intervals=intervals)
            where = f" in {quoted(ordering.labels[group])}" if ordering.grouped else ""
            charts[quoted(name) + where] = _drawn(timeline_chart(line), f"series{place}")
    return charts


def _strips(summary: Missingness) -> dict[int, list[tuple[str, int, float]]]:
    """For each column with gaps or cells left: their kind, band of rows, and strength to draw."""
    kinds = {
        "by-design": summary.not_applicable,
        "left": summary.otherwise_left,
        "gap": summary.own,
    }
    telling = np.flatnonzero(summary.gaps + summary.left)
    strips: dict[int, list[tuple[str, int, float]]] = {
        int(column): [] for column in telling[np.argsort(-summary.gaps[telling], kind="stable")]
    }
    for kind, counts in kinds.items():
        shares = counts / np.diff(summary.band_edges)
        depths = np.round(0.25 + 0.75 * shares / shares.max(initial=1e-9), 2)
        for column, band in np.argwhere(shares).tolist():
            strips[column].append((kind, band, depths[column, band]))
    return strips
