"""What one method put in, beside what was there."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from imputelab.charts.style import (
    FILLED,
    GREY,
    OBSERVED,
    ORANGE,
    finish,
    text,
)
from imputers.explaining.wording import shorten

MOST_POINTS = 2_000
# Tiles are light in both themes, so that one ink reads on all of them.
INK, STRONG_TILE = "#1A1A1A", "#5AA9E6"


def true_against_filled(
    cells: pd.DataFrame, column: str, colour: str, chosen_row: int | None
) -> go.Figure:
    """A point's `customdata` is its row. At most MOST_POINTS are drawn."""
    chosen = cells[cells["row"] == chosen_row]
    cells = cells.iloc[:: len(cells) // (MOST_POINTS + 1) + 1]
    ends = [cells[["true", "filled"]].min(axis=None), cells[["true", "filled"]].max(axis=None)]
    figure = go.Figure(
        [
            go.Scatter(
                x=ends,
                y=ends,
                mode="lines",
                name="a perfect fill",
                line={"color": GREY, "dash": "dash"},
                hoverinfo="skip",
            ),
            go.Scatter(
                x=chosen["true"],
                y=chosen["filled"],
                mode="markers",
                name="explained",
                marker={"symbol": "circle-open", "size": 22, "color": ORANGE, "line_width": 3},
                hoverinfo="skip",
            ),
            go.Scatter(
                x=cells["true"],
                y=cells["filled"],
                mode="markers",
                showlegend=False,
                marker={"size": 10, "color": colour, "opacity": 0.8},
                unselected={"marker_opacity": 0.8},
                customdata=cells["row"].tolist(),
                hovertemplate="true %{x}<br>filled %{y}<extra></extra>",
            ),
        ]
    )
    return finish(
        figure, xaxis_title=f"True {text(column)}", yaxis_title=f"Filled {text(column)}"
    ).update_layout(dragmode=False)


def distribution(counts: pd.DataFrame, column: str, with_truth: bool) -> go.Figure:
    """The fills stacked on the observed values, under the outline of the true ones."""
    binned = isinstance(counts.index, pd.IntervalIndex)
    places = counts.index.mid if binned else np.arange(len(counts))
    figure = go.Figure(
        [
            go.Bar(x=places, y=counts["observed"], name="before: observed", marker_color=OBSERVED),
            go.Bar(x=places, y=counts["filled"], name="after: with the fills", marker_color=FILLED),
        ]
    )
    if with_truth:
        figure.add_scatter(
            x=places,
            y=counts["true"],
            name="before any cell was hidden",
            mode="lines" if binned else "markers",
            line={"shape": "hvh", "color": GREY, "width": 3},
            marker={"symbol": "line-ew", "size": 30, "line": {"color": GREY, "width": 3}},
        )
    if not binned:
        figure.update_xaxes(tickvals=places, ticktext=_ticks(counts.index))
    return finish(
        figure, barmode="stack", bargap=0.05, xaxis_title=text(column), yaxis_title="Rows"
    )


def confusion_matrix(counts: pd.DataFrame) -> go.Figure:
    places = list(range(len(counts)))
    cells = go.Heatmap(
        z=counts.where(counts > 0).to_numpy(),
        zmin=0,
        zmax=counts.max(axis=None),
        text=counts.astype(str).where(counts > 0, "").to_numpy(),
        texttemplate="%{text}",
        textfont={"size": 14, "color": INK},
        colorscale=["#DCECFA", STRONG_TILE],
        hoverongaps=False,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="true %{y}<br>filled %{x}<br>%{z} cells<extra></extra>",
    )
    axis = {
        "tickvals": places,
        "ticktext": _ticks(counts.index),
        "showgrid": False,
        "zeroline": False,
    }
    return finish(
        go.Figure(cells),
        height=max(320, 110 + 20 * len(counts)),
        xaxis={**axis, "title": "Filled as", "side": "top"},
        yaxis={**axis, "title": "True category", "autorange": "reversed"},
    )


def correlation_maps(matrices: dict[str, pd.DataFrame]) -> go.Figure:
    """Correlation matrices of the same columns, side by side."""
    figure = make_subplots(cols=len(matrices), shared_yaxes=True, subplot_titles=list(matrices))
    for panel, matrix in enumerate(matrices.values(), start=1):
        figure.add_heatmap(
            z=matrix.to_numpy(),
            text=matrix.map("{:.2f}".format).where(matrix.notna(), "–").to_numpy(),
            texttemplate="%{text}",
            textfont={"size": 13, "color": INK},
            zmin=-1,
            zmax=1,
            colorscale=[ORANGE, "#F4F4F4", STRONG_TILE],
            showscale=False,
            xgap=2,
            ygap=2,
            hoverinfo="skip",
            row=1,
            col=panel,
        )
    axis = {
        "tickvals": list(range(len(matrix))),
        "ticktext": _ticks(matrix.index),
        "showgrid": False,
        "zeroline": False,
    }
    figure.update_xaxes(**axis).update_yaxes(**axis, autorange="reversed")
    return finish(figure, height=130 + 34 * len(matrix))


def _ticks(labels: pd.Index) -> list[str]:
    return [text(shorten(str(label), 24)) for label in labels]
