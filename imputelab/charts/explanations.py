"""Pictures of why one cell got its value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from imputelab.charts.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    finish,
    method_colour,
    method_label,
    text,
)
from imputers.explaining.explanation import Clusters, Explanation, Term
from imputers.explaining.wording import number, shorten
from imputers.table.codecs import Floats

MOST_BARS = 10
UNSEEN = 0.001  # a step that is less than this share of the largest has no bar to show


def _bars_down(figure: go.Figure, labels: Sequence[Any], title: str) -> go.Figure:
    """Lay out one bar a line. Lines are numbered, since two labels may be alike."""
    return finish(
        figure,
        height=90 + 28 * len(labels),
        showlegend=False,
        margin={"l": 10, "r": 70, "t": 22, "b": 10},
        xaxis_title=title,
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": [text(shorten(str(label), 34)) for label in labels],
            "autorange": "reversed",
            "showgrid": False,
            "zeroline": False,
        },
    )


def waterfall(why: Explanation) -> go.Figure:
    """The first term, then each further one as a step from it, down to the filled value."""
    first, *steps = why.terms
    largest = max(abs(term.amount) for term in steps)
    steps = [term for term in steps if abs(term.amount) >= UNSEEN * largest]
    if len(steps) > MOST_BARS:
        steps.sort(key=lambda term: -abs(term.amount))
        rest = steps[MOST_BARS - 1 :]
        steps[MOST_BARS - 1 :] = [Term(f"{len(rest)} smaller", sum(t.amount for t in rest))]
    amounts = np.array([term.amount for term in steps])
    ends = first.amount + np.cumsum(amounts)
    lines = np.arange(1, len(steps) + 1)
    figure = go.Figure(
        [
            go.Bar(
                y=lines,
                x=amounts,
                base=ends - amounts,
                orientation="h",
                marker_color=np.where(amounts >= 0, BLUE, ORANGE),
                text=[f"{'+' if a >= 0 else '−'}{number(abs(a), 3)}" for a in amounts],
                textposition="outside",
                cliponaxis=False,
                hoverinfo="text",
            ),
            go.Scatter(
                y=[0, len(steps) + 1],
                x=[first.amount, why.value],
                mode="markers+text",
                marker={"symbol": "diamond", "size": 14, "color": [GREY, GREEN]},
                text=[f" {number(first.amount)}", f" <b>{number(why.value, 6)}</b>"],
                textposition="middle right",
                cliponaxis=False,
                hoverinfo="skip",
            ),
        ]
    )
    reached = np.array([first.amount, *ends])
    margin = 0.5 * (np.ptp(reached) or 1.0)
    figure.update_xaxes(range=[reached.min() - margin, reached.max() + margin / 5])
    named = [str(term.label) for term in (first, *steps)]
    # The sentence above the chart spells the rule out.
    labels = [
        *("the rule" if why.rule and why.rule in name else name for name in named),
        "filled value",
    ]
    return _bars_down(figure, labels, text(why.column))


def votes(why: Explanation) -> go.Figure:
    leading = sorted((v for v in why.votes if v.amount), key=lambda v: -v.amount)[:MOST_BARS]
    bars = go.Bar(
        x=[vote.amount for vote in leading],
        orientation="h",
        marker_color=[GREEN if vote.label == why.value else GREY for vote in leading],
        texttemplate="%{x:.0%}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars).update_xaxes(tickformat=".0%", range=[0, 1])
    return _bars_down(figure, [vote.label for vote in leading], "Share of the vote")


def cluster_bars(clusters: Clusters, amounts: Sequence[float] | Any, title: str) -> go.Figure:
    """An amount for each cluster, such as its distance, with the chosen cluster marked."""
    places = range(len(clusters.offers))
    bars = go.Bar(
        x=list(amounts),
        orientation="h",
        marker_color=[GREEN if place == clusters.chosen else GREY for place in places],
        text=[
            f"{number(amounts[place], 3)}{' ◀ chosen' if place == clusters.chosen else ''}"
            for place in places
        ],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    labels = [f"cluster {place + 1} offers {number(clusters.offers[place])}" for place in places]
    return _bars_down(go.Figure(bars), labels, title)


def plausible_values(why: Explanation, draws: Floats, truth: float | None) -> go.Figure:
    figure = go.Figure(go.Histogram(x=draws, marker_color=BLUE, opacity=0.7, nbinsx=25))
    figure.add_vline(why.value, line_color=GREEN, line_width=3, annotation_text="filled")
    if truth is not None:
        figure.add_vline(
            truth, line_color=GREY, line_dash="dash", annotation={"text": "true", "yshift": -20}
        )
    return finish(figure, height=220, xaxis_title=text(why.column), yaxis_title="Draws")


def other_methods(values: dict[str, float], truth: float | None, column: str) -> go.Figure:
    """What each method put in one numerical cell."""
    dots = go.Scatter(
        x=list(values.values()),
        mode="markers+text",
        marker={"size": 13, "color": [method_colour(method) for method in values]},
        text=[f" {number(value, 6)}" for value in values.values()],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(dots)
    if truth is not None:
        figure.add_vline(
            truth,
            line_color=GREY,
            line_dash="dash",
            annotation_text=f"true: {number(truth, 6)}",
            annotation_position="top",
        )
    return _bars_down(figure, [method_label(method) for method in values], text(column))
