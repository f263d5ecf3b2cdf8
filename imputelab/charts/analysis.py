"""A pooled result beside the simpler ones, and the checks on it."""

from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from evaluation.inference.checks.diagnostics import DrawCheck
from evaluation.inference.checks.sensitivity import Sensitivity
from evaluation.inference.compatible.run import COMPLETE, POOLED, SINGLE
from imputelab.charts.style import (
    BLUE,
    FILLED,
    GREEN,
    GREY,
    OBSERVED,
    ORANGE,
    RED,
    finish,
    text,
    translucent,
)
from imputers.explaining.wording import number, shorten

LOOKS = {POOLED: (BLUE, "circle"), COMPLETE: (GREEN, "square"), SINGLE: (ORANGE, "diamond")}
MOST_TERMS, PANELS_ACROSS, MOST_INTERVALS, MOST_CATEGORIES = 24, 4, 50, 20
_INTERVAL = "%{customdata[0]:.4g} (%{customdata[1]:.4g} to %{customdata[2]:.4g})"


def estimates_chart(comparison: pd.DataFrame) -> go.Figure:
    """A panel for each term, in its own units. The intercept is shown only if it stands alone."""
    terms = comparison["term"].unique().tolist()
    terms = terms[1 : MOST_TERMS + 1] or terms
    down = ceil(len(terms) / PANELS_ACROSS)
    across, height = ceil(len(terms) / down), 50 + 125 * down
    titles = [
        text(shorten(term if len(comparison["term"].unique()) > 1 else "Mean", 110 // across))
        for term in terms
    ]
    figure = make_subplots(
        down,
        across,
        subplot_titles=titles,
        horizontal_spacing=0.05,
        vertical_spacing=64 / (height - 95),
    )
    for place, term in enumerate(terms):
        panel = {"row": place // across + 1, "col": place % across + 1}
        rows = comparison[comparison["term"] == term]
        for line, row in enumerate(rows.itertuples()):
            colour, symbol = LOOKS[row.approach]
            trace = go.Scatter(
                x=[row.estimate],
                y=[-line],
                error_x={"array": [row.upper - row.estimate], "thickness": 3, "width": 0},
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 11},
                name=row.approach,
                legendgroup=row.approach,
                showlegend=not place and len(rows) > 1,
                customdata=[[row.estimate, row.lower, row.upper]],
                hovertemplate=_INTERVAL,
            )
            figure.add_trace(trace, **panel)
        low, high = rows["lower"].min(), rows["upper"].max()
        if -(high - low) < high and low < high - low:  # zero, where it is near enough to matter
            low, high = min(low, 0), max(high, 0)
        figure.update_xaxes(range=[low - (high - low) / 12, high + (high - low) / 12], **panel)
        figure.update_yaxes(range=[0.4 - len(rows), 0.6], **panel)
    figure.update_xaxes(
        zeroline=True, zerolinecolor=GREY, zerolinewidth=2, showline=True, linecolor=GREY, nticks=5
    )
    figure.update_yaxes(visible=False).update_annotations(font_size=15)
    return finish(
        figure, height, margin_t=60, legend={"y": 1, "yref": "container", "yanchor": "top"}
    )


def sensitivity_chart(found: Sensitivity) -> go.Figure:
    curve, figure = found.curve, go.Figure()
    figure.add_scatter(
        x=[*curve["shift"], *curve["shift"][::-1]],
        y=[*curve["upper"], *curve["lower"][::-1]],
        fill="toself",
        fillcolor=translucent(BLUE, 0.2),
        mode="none",
        name="95% interval",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=curve["shift"],
        y=curve["estimate"],
        mode="lines+markers",
        line={"color": BLUE, "width": 3},
        name="Pooled estimate",
        customdata=curve[["estimate", "lower", "upper"]],
        hovertemplate=f"at %{{x:.3g}}: {_INTERVAL}<extra></extra>",
    )
    low, high = curve["lower"].min(), curve["upper"].max()
    if 2 * low - high < found.null < 2 * high - low:
        figure.add_scatter(
            x=curve["shift"].iloc[[0, -1]],
            y=[found.null] * 2,
            mode="lines",
            line_color=GREY,
            showlegend=False,
            hoverinfo="skip",
        )
    if found.tipping_point is not None:
        figure.add_scatter(
            x=[found.tipping_point],
            y=[found.null],
            mode="markers",
            marker={"color": RED, "symbol": "diamond", "size": 14},
            name=f"Tipping point: {number(found.tipping_point, 3)}",
            hoverinfo="name",
        )
    axis = {
        "title": text(shorten(found.axis, 90)),
        "type": "log" if found.factor else "linear",
        "minorloglabels": "complete",
        "zeroline": False,
    }
    return finish(
        figure, 290, xaxis=axis, yaxis={"title": text(shorten(found.term, 26)), "zeroline": False}
    )


def draws_chart(check: DrawCheck) -> go.Figure:
    """On the left the two distributions; on the right, values against the chance of a gap."""
    figure, points = make_subplots(1, 2, horizontal_spacing=0.1), check.points
    name = text(shorten(str(check.column), 30))
    for kind, colour in (("known", OBSERVED), ("drawn", FILLED)):
        own = points[points["kind"] == kind]
        if own.empty:
            continue
        looks = {"name": kind.capitalize(), "legendgroup": kind, "marker_color": colour}
        if check.labels:
            labels = list(check.labels[:MOST_CATEGORIES])
            shares = own["value"].value_counts(normalize=True).reindex(labels, fill_value=0)
            figure.add_bar(x=list(range(len(labels))), y=shares, **looks, row=1, col=1)
            values = (own["value"] == check.category).astype(float)
        else:
            values, edges = own["value"], _bins(points["value"])
            shares = np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(own)
            middles = (edges[1:] + edges[:-1]) / 2
            figure.add_bar(
                x=middles, y=shares, width=np.diff(edges), opacity=0.6, **looks, row=1, col=1
            )
            dots = {"mode": "markers", "marker_size": 4, "opacity": 0.25, "hoverinfo": "skip"}
            figure.add_scatter(
                x=own["chance"][:600],
                y=values[:600],
                showlegend=False,
                **dots,
                **looks,
                row=1,
                col=2,
            )
        bands = own["chance"].rank(method="first") * min(6, len(own) // 15 + 1) // (len(own) + 1)
        line = {"mode": "lines+markers", "line": {"color": colour, "width": 4}, "marker_size": 9}
        figure.add_scatter(
            x=own["chance"].groupby(bands).mean(),
            y=values.groupby(bands).mean(),
            showlegend=False,
            **line,
            **looks,
            row=1,
            col=2,
        )
    figure.update_xaxes(title=name, col=1).update_yaxes(title="Share", tickformat=".0%", col=1)
    figure.update_xaxes(title="The row's chance of a gap", tickformat=".1~%", col=2).update_yaxes(
        title=name, col=2
    )
    if check.labels:
        ticks = [text(shorten(label, 16)) for label in check.labels[:MOST_CATEGORIES]]
        figure.update_xaxes(tickvals=list(range(len(ticks))), ticktext=ticks, col=1)
        figure.update_yaxes(
            title=f"Share of {text(shorten(str(check.category), 16))}", tickformat=".0%", col=2
        )
    return finish(figure, 290, barmode="group" if check.labels else "overlay")


def intervals_chart(
    intervals: pd.DataFrame, truth: float, titles: dict[str, str] | None = None
) -> go.Figure:
    """A panel of repeats for each approach; those that miss the truth stand out."""
    approaches = intervals["approach"].unique().tolist()
    headings = [(titles or {}).get(approach, approach) for approach in approaches]
    figure = make_subplots(
        1, len(approaches), subplot_titles=headings, shared_yaxes=True, horizontal_spacing=0.02
    )
    named = set()
    shown = f"The first {MOST_INTERVALS}" if intervals["repeat"].max() >= MOST_INTERVALS else "95%"
    for place, approach in enumerate(approaches, start=1):
        own = intervals[intervals["approach"] == approach].iloc[:MOST_INTERVALS]
        holds = (own["lower"] <= truth) & (truth <= own["upper"])
        for name, colour, rows in (
            ("Holds the truth", GREY, own[holds]),
            ("Misses it", RED, own[~holds]),
        ):
            if len(rows):
                figure.add_scatter(
                    x=rows["repeat"],
                    y=rows["estimate"],
                    error_y={"array": rows["upper"] - rows["estimate"], "width": 0, "thickness": 2},
                    mode="markers",
                    marker={"color": colour, "size": 4},
                    name=name,
                    legendgroup=name,
                    showlegend=name not in named,
                    customdata=rows[["estimate", "lower", "upper"]],
                    hovertemplate=_INTERVAL,
                    row=1,
                    col=place,
                )
                named.add(name)
    figure.add_hline(truth, line={"color": BLUE, "width": 2}).update_annotations(font_size=15)
    figure.update_xaxes(visible=False).update_yaxes(
        title=f"{shown} intervals; the line is the truth", title_font_size=13, col=1
    )
    return finish(figure, 320, margin_t=50, legend={"y": -0.02, "yanchor": "top"})


def _bins(values: pd.Series) -> np.ndarray:
    """Some twenty over all but the extremes; whole numbers get bins of whole widths."""
    low, high = values.quantile([0.002, 0.998])
    if (values % 1 == 0).all():
        width = max(1, ceil((high - low) / 24))
        return np.arange(np.floor(low) - 0.5, high + width, width)
    return np.linspace(low, high if high > low else low + 1, 25)
