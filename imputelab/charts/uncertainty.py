"""Whether Mosaic's promises hold, and what pooling adds to an interval."""

import pandas as pd
import plotly.graph_objects as go

from imputelab.charts.style import BLUE, GREY, ORANGE, finish, text
from imputers.explaining.wording import shorten

KINDS = {
    "numbers": ("intervals for numbers", BLUE, "circle"),
    "categories": ("probabilities of categories", ORANGE, "square"),
}
MOST_COLUMNS = 40


def coverage(table: pd.DataFrame) -> go.Figure:
    line = {"color": GREY, "dash": "dash"}
    figure = go.Figure(go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line=line, showlegend=False))
    for kind, rows in table.groupby("kind", sort=False):
        name, colour, symbol = KINDS[kind]
        figure.add_scatter(
            x=rows["promised"],
            y=rows["achieved"],
            name=name,
            mode="markers",
            marker={
                "color": colour,
                "symbol": symbol,
                "size": 3 + rows["cells"].clip(upper=100) ** 0.5,
            },
            customdata=rows["cells"],
            hovertemplate="promised %{x:.0%}, achieved %{y:.0%}, on %{customdata} cells",
        )
    axis = {"tickformat": ".0%", "range": [-0.04, 1.04]}
    return finish(figure, xaxis={**axis, "title": "Promised"}, yaxis={**axis, "title": "Achieved"})


def pooled_intervals(means: pd.DataFrame) -> go.Figure:
    """Columns have their own units, so each is drawn in half-widths of its pooled interval."""
    pooled = means[means["kind"] == "pooled"].set_index("column").iloc[:MOST_COLUMNS]
    unit = (pooled["upper"] - pooled["mean"]).where(lambda half: half > 0)
    figure = go.Figure()
    styles = (
        ("pooled", "pooled over the draws", BLUE, -0.15),
        ("single", "one fill", ORANGE, 0.15),
    )
    for kind, name, colour, shift in styles:
        rows = means[means["kind"] == kind].set_index("column").loc[pooled.index]
        figure.add_scatter(
            x=(rows["mean"] - pooled["mean"]) / unit,
            y=[line + shift for line in range(len(rows))],
            error_x={"array": (rows["upper"] - rows["mean"]) / unit, "thickness": 3, "width": 4},
            name=name,
            mode="markers",
            marker={"color": colour, "size": 9},
            customdata=rows[["mean", "lower", "upper"]],
            hovertemplate="%{customdata[0]:.5g} (%{customdata[1]:.5g} to %{customdata[2]:.5g})",
        )
    return finish(
        figure,
        height=110 + 42 * len(pooled),
        xaxis={"title": "The column's mean and its 95% interval", "showticklabels": False},
        yaxis={
            "tickvals": list(range(len(pooled))),
            "ticktext": [text(shorten(str(name), 24)) for name in pooled.index],
            "autorange": "reversed",
            "zeroline": False,
        },
    )
