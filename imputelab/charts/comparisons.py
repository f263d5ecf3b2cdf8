"""The papers' figures, from the summaries of a comparison."""

from dataclasses import dataclass
from typing import Any, Self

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
    method_symbols,
    text,
)
from imputers.explaining.wording import listed


def _axis_title(metric: str) -> str:
    return f"{METRICS[metric].label} ({METRICS[metric].direction})"


def _error_bars(rows: pd.DataFrame, colour: str) -> dict[str, Any]:
    margin = (rows["upper"] - rows["mean"]).to_numpy()
    return {"array": margin, "color": colour, "thickness": 2, "width": 3}


def _one_line_each(figure: go.Figure, labels: list[str], title: str) -> go.Figure:
    return finish(
        figure,
        height=85 + 22 * max(len(labels), 5),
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
    figure, scale, symbols = go.Figure(), _Scale.of(rows, metric), method_symbols(rows["method"])
    for line, method in enumerate(rows["method"]):
        row, colour = rows.iloc[[line]], method_colour(method)
        name, value = text(method_label(method)), row["mean"].item()
        point = go.Scatter(
            x=[value],
            y=[line],
            mode="markers",
            marker={"color": colour, "symbol": symbols[method], "size": 13},
            error_x=_error_bars(row, colour),
            hovertemplate=f"{name}: {value:z.4g}<extra></extra>",
        )
        if scale.leaves_out(value):
            towards, before = ("right", "left") if value > scale.high else ("left", "right")
            point.update(x=[scale.edge(value)], error_x=None, marker_symbol=f"arrow-{towards}")
            point.update(mode="markers+text", textposition=f"middle {before}")
            point.update(text=[f"   far behind, at {value:z.3g}   "], cliponaxis=False)
        figure.add_trace(point)
    for value in rows.loc[rows["method"] == "mean", "mean"].dropna():
        figure.add_vline(value, line={"color": GREY, "dash": "dot"})
    marked = zip(_labels(rows), rows["tied"], rows["fallbacks"] + rows["failed"], strict=True)
    labels = [(f"<b>{name}</b>" if tied else name) + " †" * bool(odd) for name, tied, odd in marked]
    figure.update_xaxes(range=scale.range)
    return _one_line_each(figure, labels, _axis_title(metric))


def intervals_by(rows: pd.DataFrame, by: str, metric: str, series: str = "method") -> go.Figure:
    """Means and 95% intervals at each level of `by`. Ordered levels are joined by lines."""
    figure, levels = go.Figure(), pd.Index(rows[by].dropna().unique())
    scale, groups = _Scale.of(rows, metric, by), list(rows.groupby(series, sort=False))
    symbols, behind = method_symbols(rows[series]), []
    for place, (method, part) in enumerate(groups):
        colour, name = method_colour(method), text(method_label(method))
        far = part["mean"].map(scale.leaves_out)
        if far.any():
            behind.append(f"{name} ({part['mean'][far].mean():z.3g})")
        if part[by].isna().all():  # a method without k
            if not far.any():
                style = {"color": colour, "dash": "dot"}
                figure.add_hline(part["mean"].mean(), line=style, annotation_text=name)
            continue
        arrows = np.where(part["mean"] > scale.high, "arrow-up", "arrow-down")
        figure.add_scatter(
            x=levels.get_indexer(part[by]) + 0.6 * ((place + 0.5) / len(groups) - 0.5),
            y=part["mean"].mask(far, part["mean"].map(scale.edge)),
            name=name,
            mode="lines+markers" if by in ("ratio", "k") and not far.all() else "markers",
            marker={
                "symbol": np.where(far, arrows, symbols[method]) if far.any() else symbols[method],
                "size": 6 if len(levels) > 12 else 10,
            },
            line={"color": colour},
            error_y={
                **_error_bars(part[["mean", "upper"]].mask(far, axis=0), colour),
                "thickness": 1.2,
                "width": 0,
            },
            customdata=part["mean"],
            hovertemplate="%{customdata:.4g}",
        )
    figure = _with_levels(figure, levels, by, _axis_title(metric)).update_yaxes(range=scale.range)
    if behind:
        title, far_ones = figure.layout.xaxis.title.text, f"Far behind: {listed(behind, 3)}"
        figure.update_xaxes(title=f"{title}<br>{far_ones}" if title else far_ones)
    return figure


@dataclass(frozen=True)
class _Scale:
    """The stretch of an axis in which the leaders' intervals take at least a third."""

    low: float
    high: float

    @classmethod
    def of(cls, rows: pd.DataFrame, metric: str, by: str | None = None) -> Self:
        rows = rows.dropna(subset="mean")
        ends = rows[["lower", "upper"]].apply(lambda end: end.fillna(rows["mean"]))
        losses = METRICS[metric].loss(rows["mean"]).groupby(rows[by] if by else [0] * len(rows))
        leading = losses.rank(method="first") <= np.maximum(2, losses.transform("size") / 2)
        low, high = ends["lower"][leading].min(), ends["upper"][leading].max()
        reach = 2 * (high - low) if high > low else np.inf
        near = ends[~(rows["mean"] < low - reach) & ~(rows["mean"] > high + reach)]
        return cls(max(low - reach, near["lower"].min()), min(high + reach, near["upper"].max()))

    def leaves_out(self, value: float) -> bool:
        return value < self.low or value > self.high

    def edge(self, value: float) -> float:
        """Where a value that is left out is marked."""
        margin = 0.1 * (self.high - self.low)
        return self.high + margin if value > self.high else self.low - margin

    @property
    def range(self) -> list[float] | None:
        margin = 0.13 * (self.high - self.low)
        return [self.low - margin, self.high + margin] if margin > 0 else None


def t_values(tests: pd.DataFrame) -> go.Figure:
    """The reference against each method over all masks. Solid bars are real differences."""
    limit = 4 * tests["critical"].max()
    shown = tests["t"].clip(-10 * limit, 10 * limit)
    figure = _bars(tests, shown, [f"{t:z.1f}" for t in tests["t"]])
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
    symbols = method_symbols(tests["method"])
    for method, part in tests.groupby("method", sort=False):
        figure.add_scatter(
            x=levels.get_indexer(part["combination"]),
            y=part["t"],
            name=text(method_label(method)),
            mode="markers",
            marker={"color": method_colour(method), "symbol": symbols[method], "size": 8},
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
