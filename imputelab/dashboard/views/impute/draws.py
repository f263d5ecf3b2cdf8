"""Multiple imputation: several plausible tables, and the means pooled over them."""

import io
import zipfile
from pathlib import Path

import pandas as pd
import streamlit as st

from evaluation import estimate_seconds
from evaluation.inference.draws import multiple_imputations
from evaluation.inference.pooling import pooled_means
from evaluation.scoring.trial import Trial
from imputelab.charts import uncertainty as charts
from imputelab.dashboard.jobs.running import Task, on_request
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import finding, note
from imputelab.files import TableFile, filled_bytes
from imputelab.workflows.recipes import filled_name
from imputers import InputError, progress

MOST_DRAWN_CELLS = 50_000_000


def draws(space: Workspace, trial: Trial) -> None:
    table, gaps, seed = space.table, space.gaps, space.gap_settings.seed
    ignore, label = table.named("passed"), trial.imputer.card.label
    with st.container(horizontal=True, vertical_alignment="bottom"):
        times = controls.whole(space, "draws", "Draws", range(2, 51), 10, width=130)
        note(
            "One fill passes its guesses off as data. Mosaic can draw several plausible tables "
            "instead, and Rubin's rules pool what is estimated from them."
        )

    def draw() -> tuple[str, pd.DataFrame, bytes]:
        if times * table.frame.size > MOST_DRAWN_CELLS:
            raise InputError(
                f"The draws would hold more than {MOST_DRAWN_CELLS:,} cells. Take fewer, or use "
                "imputelab impute --draws."
            )
        with progress.span(0.0, 0.9):
            drawn = multiple_imputations(gaps.table, times, seed, ignore=ignore)
        numbers = [n for n in table.named("numerical") if trial.imputation.filled[n].any()]
        means = (
            pooled_means([d[numbers] for d in drawn], trial.imputation.table[numbers])
            if numbers
            else pd.DataFrame()
        )
        with progress.span(0.9, 1.0):
            return label, means, _archive(table.file, drawn, gaps.mask)

    def estimate() -> float:
        return estimate_seconds(gaps.table, ["mosaic(draw=True)"], times, ignore=ignore)

    key = space.finished["fill"].key, times
    task = Task(
        "draws", key, draw, "Drawing", long=True, estimate=None if table.small else estimate
    )
    result, current = on_request(space, task, "Draw and pool")
    if result is None:
        return
    label, means, archive = result
    if not means.empty:
        _pooled(means, label)
    if current:
        contents = "the draws, hidden cells replaced too" if gaps.ratio else "the draws"
        display.download(f"Download {contents}", lambda: archive, "draws.zip")


def _pooled(means: pd.DataFrame, label: str) -> None:
    widths = (means["upper"] - means["lower"]).groupby([means["kind"], means["column"]]).first()
    narrower = 1 - (widths["single"] / widths["pooled"]).mean()
    finding(
        f"The intervals from {label}'s one fill are {abs(narrower):.0%} "
        f"{'narrower' if narrower > 0 else 'wider'} on average than the pooled ones."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        display.chart(charts.pooled_intervals(means), "pooled_means")
        if means["column"].nunique() > charts.MOST_COLUMNS:
            note(f"The first {charts.MOST_COLUMNS} columns are drawn; the table has all.")
    with right:
        display.figures(means, "pooled_means", height=260)


def _archive(file: TableFile, drawn: list[pd.DataFrame], hidden: pd.DataFrame) -> bytes:
    buffer, name = io.BytesIO(), Path(filled_name(file))
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, table in enumerate(progress.each(drawn), start=1):
            archive.writestr(
                f"{name.stem}_{place}{name.suffix}", filled_bytes(file, table, cells=hidden)
            )
    return buffer.getvalue()
