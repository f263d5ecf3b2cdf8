"""The gaps by time and group, and the lengths of their runs."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from evaluation.missingness.layout import GapLayout
from evaluation.missingness.runs import Reach
from imputelab.charts import style
from imputers.explaining.wording import shorten

REACHES = {
    "Inside a series": ([Reach.INSIDE], style.BLUE),
    "At a start or an end": ([Reach.START, Reach.END], style.ORANGE),
    "A whole group": ([Reach.WHOLE], style.PURPLE),
}


def layout_map(layout: GapLayout, column: str | None = None) -> go.Figure:
    """Groups by time, for one column or all. Without one of the two, columns take its place."""
    counts = np.stack([layout.gaps, layout.cells])  # 2 × columns × groups × bands
    across: pd.Index | np.ndarray | None = layout.times
    lines, x_axis = layout.groups, {}
    if not layout.groups:
        lines, counts = layout.columns, counts.sum(axis=2)
    elif layout.times is None:
        across, counts = np.arange(len(layout.columns)), counts.sum(axis=3).swapaxes(1, 2)
        x_axis = {"tickvals": across, "ticktext": _labels(layout.columns)}
    elif column is None:
        counts = counts.sum(axis=1)
    else:
        counts = counts[:, layout.columns.index(column)]
    gaps, cells = counts
    heatmap = go.Heatmap(
        x=across,
        z=np.where(cells > 0, gaps / cells.clip(1), np.nan),
        customdata=gaps,
        zmin=0,
        zmax=1,
        # A single gap among many cells must still show.
        colorscale=[
            [0, style.translucent(style.GREY, 0.12)],
            [1e-6, style.translucent(style.BLUE, 0.2)],
            [1, style.BLUE],
        ],
        colorbar={
            "title": "Missing",
            "tickformat": ".0%",
            "thickness": 12,
            "dtick": 0.5,
            "len": 180,
            "lenmode": "pixels",
            "y": 1,
            "yanchor": "top",
        },
        ygap=1,
        hoverongaps=False,
        hovertemplate="%{y}, %{x}<br>Gaps: %{customdata:,} (%{z:.0%})<extra></extra>",
    )
    y_axis = {"tickvals": list(range(len(lines))), "ticktext": _labels(lines), "zeroline": False}
    return style.finish(
        go.Figure(heatmap),
        height=max(230, 70 + 17 * len(lines)),
        xaxis=x_axis | {"showgrid": False, "zeroline": False, "side": "top"},
        yaxis=y_axis | {"autorange": "reversed", "showgrid": False},
    )


def run_lengths(layout: GapLayout, column: str | None = None) -> go.Figure:
    """How many gaps lie in runs of each length. The bins double, since a few runs are very long."""
    runs = layout.runs if column is None else layout.runs[layout.runs["column"] == column]
    bins = np.log2(runs["length"].to_numpy()).astype(int)
    n_bins = bins.max(initial=0) + 1
    labels = ["1", *(f"{2**b:,}–{2 ** (b + 1) - 1:,}" for b in range(1, n_bins))]
    figure = go.Figure()
    for name, (reaches, colour) in REACHES.items():
        if (own := runs["runs"] * runs["reach"].isin(reaches)).any():
            figure.add_bar(
                x=labels,
                y=np.bincount(bins, own * runs["length"], n_bins),
                customdata=np.bincount(bins, own, n_bins),
                name=name,
                marker_color=colour,
                showlegend=True,
                hovertemplate="Gaps: %{y:,}<br>Runs: %{customdata:,}<extra></extra>",
            )
    x_axis = {"title": "Length of the run, in rows", "type": "category"}
    return style.finish(figure, height=300, barmode="stack", xaxis=x_axis, yaxis_title="Gaps")


def _labels(names: tuple[str, ...]) -> list[str]:
    return [style.text(shorten(name, 24)) for name in names]
