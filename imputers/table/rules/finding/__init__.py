"""Finding a table's rules."""

from dataclasses import replace

import numpy as np
import pandas as pd

from imputers.table.rules.columns import CENSORED, Censored
from imputers.table.schema import Schema


def find_rules(frame: pd.DataFrame, schema: Schema) -> Schema:
    """The schema with the rules that the table's known cells bear out."""
    found = [Censored(column=m.column) for m in schema.marks if np.isin(m.states, CENSORED).any()]
    return replace(schema, findings=(*schema.findings, *found))
