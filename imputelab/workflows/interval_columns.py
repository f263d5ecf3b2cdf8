"""Mosaic's intervals and probabilities as further columns of a filled file."""

import pandas as pd


def interval_columns(uncertainty: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    """Two bounds for each numerical column, or a probability, at the cells that are `written`."""
    columns = {}
    for name, cells in uncertainty.groupby("column", sort=False, observed=True):
        cells = cells[written[name].to_numpy()[cells["row"]]].set_index("row")
        parts = cells[["lower", "upper", "probability"]].round({"probability": 3})
        for part, values in parts.dropna(axis="columns", how="all").items():
            columns[f"{name}_{part}"] = values
    return pd.DataFrame(columns, index=pd.RangeIndex(len(written)))
