"""The papers' figures, from the summaries of a comparison."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evaluation import METRICS
from imputelab.charts.style import (
    GREY,
    RED,
    finish,
    method_colour,
    method_label,
    method_symbol,
    text,
)


def _axis_title(metric: str) -> str:
    return f"{METRICS[metric].label} ({METRICS[metric].direction})"


def _error_bars(rows: pd.DataFrame, colour: str) -> dict[str, Any]:
    margin = (rows["upper"] - rows["mean"]).to_numpy()
    return {"array": margin, "color": colour, "thickness": 2, "width": 3}


def _one_line_each(figure: go.Figure, labels: list[str], title: str) -> go.Figure:
    return finish(
        figure,
        height=90 + 24 * max(len(labels), 5),
        showlegend=False,
        xaxis_title=title,
        margin={"t": 20, "r": 50},
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": labels,
            "range": [len(labels) - 0.4, -0.6],
            "zeroline": False,
        },
    )


def _labels(rows: pd.DataFrame) -> list[str]:
    return [text(method_label(method)) for method in rows["method"]]


def ranking(rows: pd.DataFrame, metric: str) -> go.Figure:
    """Each method's mean and 95% interval. Those `tied` for first place are named in bold."""
    figure = go.Figure()
    for line, method in enumerate(rows["method"]):
        row, colour = rows.iloc[[line]], method_colour(method)
        figure.add_scatter(
            x=row["mean"],
            y=[line],
            mode="markers",
            marker={"color": colour, "symbol": method_symbol(method), "size": 13},
            error_x=_error_bars(row, colour),
            hovertemplate=f"{text(method_label(method))}: %{{x:.4g}}<extra></extra>",
        )
    for value in rows.loc[rows["method"] == "mean", "mean"].dropna():
        figure.add_vline(value, line={"color": GREY, "dash": "dot"})
    marked = zip(_labels(rows), rows["tied"], rows["fallbacks"] + rows["failed"], strict=True)
    labels = [(f"<b>{name}</b>" if tied else name) + " †" * bool(odd) for name, tied, odd in marked]
    return _one_line_each(figure, labels, _axis_title(metric))


def intervals_by(rows: pd.DataFrame, by: str, metric: str, series: str = "method") -> go.Figure:
    """Means and 95% intervals at each level of `by`. Ordered levels are joined by lines."""
    figure, levels = go.Figure(), pd.Index(rows[by].dropna().unique())
    if _mean_is_far_behind(rows, metric):
        behind = rows["method"] == "mean"
        figure.add_annotation(
            text=f"The plain mean is far behind, at {rows['mean'][behind].mean():z.3g}",
            **{"xref": "paper", "yref": "paper", "x": 1, "y": 0, "showarrow": False},
        )
        rows = rows[~behind]
    groups = list(rows.groupby(series, sort=False))
    for place, (method, part) in enumerate(groups):
        colour = method_colour(method)
        if part[by].isna().all():  # a method without k
            style = {"color": colour, "dash": "dot"}
            figure.add_hline(part["mean"].mean(), line=style, annotation_text=method_label(method))
            continue
        figure.add_scatter(
            x=levels.get_indexer(part[by]) + 0.6 * ((place + 0.5) / len(groups) - 0.5),
            y=part["mean"],
            name=text(method_label(method)),
            mode="lines+markers" if by in ("ratio", "k") else "markers",
            marker={"symbol": method_symbol(method), "size": 6 if len(levels) > 12 else 10},
            line={"color": colour},
            error_y={**_error_bars(part, colour), "thickness": 1.2, "width": 0},
            hovertemplate="%{y:.4g}",
        )
    return _with_levels(figure, levels, by, _axis_title(metric))


def _mean_is_far_behind(rows: pd.DataFrame, metric: str) -> bool:
    """Drawn to scale, it would then squeeze the methods into less than half of the chart."""
    losses, is_mean = METRICS[metric].loss(rows["mean"]), rows["method"] == "mean"
    best, worst = losses[~is_mean].min(), losses[~is_mean].max()
    return rows["method"].nunique() > 2 and losses[is_mean].min() - worst > worst - best


def t_values(tests: pd.DataFrame) -> go.Figure:
    """The reference against each method over all masks. Solid bars are real differences."""
    limit = 4 * tests["critical"].max()
    shown = tests["t"].clip(-10 * limit, 10 * limit)
    figure = _bars(tests, shown, [f"{t:.1f}" for t in tests["t"]])
    figure.update_traces(marker_opacity=np.where(tests["significant"], 1.0, 0.35))
    critical = tests["critical"].max()
    line = {"color": RED, "dash": "dash"}
    figure.add_vline(
        critical,
        line=line,
        annotation_text=f"critical t = {critical:.2f}",
        annotation_position="top",
    )
    if (tests["t"] < 0).any():
        figure.add_vline(-critical, line=line)
    return _one_line_each(figure, _labels(tests), "t value of the paired test")


def t_values_by_combination(tests: pd.DataFrame) -> go.Figure:
    figure, levels = go.Figure(), pd.Index(tests["combination"].unique())
    for method, part in tests.groupby("method", sort=False):
        figure.add_scatter(
            x=levels.get_indexer(part["combination"]),
            y=part["t"],
            name=text(method_label(method)),
            mode="markers",
            marker={"color": method_colour(method), "symbol": method_symbol(method), "size": 8},
            hovertemplate="t = %{y:.2f}",
        )
    critical = tests["critical"].max()
    figure.add_hrect(-critical, critical, fillcolor=GREY, opacity=0.25, line_width=0)
    return _with_levels(figure, levels, "combination", "t value (grey: below the critical one)")


def wins(shares: pd.DataFrame) -> go.Figure:
    shares = shares.sort_values("share", ascending=False)
    figure = _bars(shares, shares["share"], [f"{share:.0%}" for share in shares["share"]])
    figure.update_xaxes(tickformat=".0%", range=[0, 1])
    return _one_line_each(figure, _labels(shares), "Share of the combinations won")


def times(timings: pd.DataFrame) -> go.Figure:
    timings = timings.sort_values("seconds")
    milliseconds = 1000 * timings["seconds"]
    figure = _bars(timings, milliseconds, [f"{value:,.1f}" for value in milliseconds])
    return _one_line_each(figure, _labels(timings), "Milliseconds for one fill")


def _bars(rows: pd.DataFrame, amounts: pd.Series, labels: list[str]) -> go.Figure:
    bars = go.Bar(
        x=amounts,
        orientation="h",
        marker_color=[method_colour(method) for method in rows["method"]],
        text=labels,
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    return go.Figure(bars)


def _with_levels(figure: go.Figure, levels: pd.Index, by: str, title: str) -> go.Figure:
    ticks = [level_name(level, by) for level in levels]
    crowded = by == "combination" and len(levels) > 4
    if crowded:
        # What all combinations share says nothing under each of them.
        parts = pd.DataFrame([tick.split(" · ") for tick in ticks])
        ticks = parts.loc[:, parts.nunique() > 1].agg(" ".join, axis=1).tolist()
    slanted = crowded and len(levels) > 8
    figure.update_xaxes(
        tickvals=list(range(len(levels))),
        ticktext=ticks,
        tickangle=-60 if slanted else 0,
        range=[-0.5, len(levels) - 0.5],
        zeroline=False,
        title={"k": "Clusters or neighbours (k)", "ratio": "Share of cells hidden"}.get(by),
    )
    return finish(figure, height=500 if slanted else 340, yaxis_title=title)


def level_name(level: Any, by: str) -> str:
    if by == "ratio":
        return f"{100 * level:g}%"
    return level.upper() if by == "mechanism" or level == "ud" else str(level)
