"""The k-means run as a film, with the three methods side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from imputelab.charts.style import CATEGORY_COLOURS, GREY, RED, finish, method_label, text
from imputers import ClusterHistory
from imputers.table.cells import Mask

MOST_POINTS = 500
LEGEND = (
    ("complete row", "circle", GREY),
    ("filled row (large: just moved)", "diamond-open", GREY),
    ("centroid", "x", GREY),
    ("the three methods end differently", "circle-open", RED),
)


def kmeans_film(
    table: pd.DataFrame, histories: Mapping[str, ClusterHistory], across: str, up: str
) -> go.Figure:
    """Each frame is a step. At most MOST_POINTS rows of each kind are drawn."""
    figure = make_subplots(
        cols=len(histories),
        shared_yaxes=True,
        horizontal_spacing=0.02,
        subplot_titles=[method_label(method) for method in histories],
    )
    steps = range(len(next(iter(histories.values())).centroids))
    scenes = [
        [
            _scene(table, history, step, across, up, disputed(histories))
            for history in histories.values()
        ]
        for step in steps
    ]
    for panel, traces in enumerate(scenes[0], start=1):
        figure.add_traces(traces, rows=1, cols=panel)
    figure.update_traces(showlegend=False)
    for name, symbol, colour in LEGEND:
        marker = {"symbol": symbol, "color": colour, "size": 11, "line_width": 2 * ("-" in symbol)}
        figure.add_scatter(x=[None], y=[None], name=name, mode="markers", marker=marker)
    figure.frames = [
        go.Frame(name=str(step), data=[trace for traces in scene for trace in traces])
        for step, scene in enumerate(scenes)
    ]
    figure.update_xaxes(title=text(across), range=_span(table[across]))
    figure.update_yaxes(range=_span(table[up])).update_yaxes(title=text(up), col=1)
    return finish(
        figure,
        height=365,
        margin={"t": 112, "r": 30, "b": 0},
        legend={"y": 1.13, "font_size": 13},
        dragmode=False,
        updatemenus=[_play_button()],
        sliders=[_step_slider(steps)],
    )


def disputed(histories: Mapping[str, ClusterHistory]) -> Mask:
    """The incomplete rows that the methods leave in different clusters."""
    clusters = np.array([history.clusters[-1] for history in histories.values()])
    return np.asarray((clusters != clusters[0]).any(axis=0))


def _scene(
    table: pd.DataFrame, history: ClusterHistory, step: int, across: str, up: str, differ: Mask
) -> list[go.Scatter]:
    axes = [history.columns.index(across), history.columns.index(up)]
    complete, incomplete = _thinned(history.complete_rows), _thinned(history.incomplete_rows)
    clusters = history.clusters[step]
    moved = clusters != history.clusters[max(step - 1, 0)]
    return [
        _points(
            "complete rows",
            table[[across, up]].iloc[history.complete_rows[complete]].to_numpy(float),
            history.complete_clusters[step][complete],
            size=5,
            opacity=0.4,
        ),
        _points(
            "filled rows",
            history.filled[step][incomplete][:, axes],
            clusters[incomplete],
            symbol="diamond-open",
            size=np.where(moved[incomplete], 17, 8),
            line_width=2,
        ),
        go.Scatter(
            name="the methods differ",
            # Rows that are not ringed keep their place, so that no ring flies from row to row.
            x=history.filled[step][incomplete][:, axes[0]],
            y=history.filled[step][incomplete][:, axes[1]],
            mode="markers",
            marker={
                "symbol": "circle-open",
                "size": 20 if differ.sum() < 20 else 12,
                "opacity": differ[incomplete].astype(float),
                "color": RED,
                "line_width": 2 if differ.sum() < 20 else 1,
            },
            hoverinfo="skip",
        ),
        _points(
            "centroids",
            history.centroids[step][:, axes],
            np.arange(history.centroids.shape[1]),
            symbol="x",
            size=18,
            line={"color": GREY, "width": 2},
        ),
    ]


def _points(name: str, places: Any, clusters: Any, **marker: Any) -> go.Scatter:
    # Numbers on a scale: Plotly checks a list of colour names one by one, which takes seconds.
    last = len(CATEGORY_COLOURS) - 1
    colours = {
        "color": clusters % (last + 1),
        "colorscale": CATEGORY_COLOURS,
        "cmin": 0,
        "cmax": last,
    }
    return go.Scatter(
        name=name,
        x=places[:, 0],
        y=places[:, 1],
        mode="markers",
        marker={**colours, **marker},
        hoverinfo="x+y",
    )


def _thinned(rows: Any) -> slice:
    return slice(None, None, len(rows) // MOST_POINTS + 1)


def _span(column: pd.Series) -> list[float]:
    values = column[np.isfinite(column)]
    margin = 0.05 * (values.max() - values.min()) or 1.0
    return [values.min() - margin, values.max() + margin]


def _timing(milliseconds: int) -> dict[str, Any]:
    return {
        "frame": {"duration": milliseconds, "redraw": False},
        "transition": {"duration": milliseconds // 2},
        "mode": "immediate",
        "fromcurrent": True,
    }


def _play_button() -> dict[str, Any]:
    return {
        "type": "buttons",
        "direction": "left",
        "showactive": False,
        "x": 0,
        "y": 1.36,
        "yanchor": "bottom",
        "xanchor": "left",
        "buttons": [
            {"label": "Play", "method": "animate", "args": [None, _timing(900)]},
            {"label": "Pause", "method": "animate", "args": [[None], _timing(0)]},
        ],
    }


def _step_slider(steps: range) -> dict[str, Any]:
    return {
        "x": 0.2,
        "len": 0.8,
        "y": 1.31,
        "yanchor": "bottom",
        "pad": {"t": 0},
        "currentvalue": {"visible": False},
        "steps": [
            {"label": f"Step {step + 1}", "method": "animate", "args": [[str(step)], _timing(300)]}
            for step in steps
        ],
    }
