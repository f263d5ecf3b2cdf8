"""A column's role by its dtype, for callers that have no schema."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import pandas as pd

from imputers.table import schema
from imputers.table.inference import schema_for
from imputers.table.kinds import FEWEST_IDENTIFIERS, MAX_CATEGORIES, kind_by_dtype

__all__ = ["FEWEST_IDENTIFIERS", "MAX_CATEGORIES", "Kind", "Role", "role_of", "roles_of"]

Kind = schema.Role


@dataclass(frozen=True)
class Role:
    kind: Kind
    reason: str = ""  # why a column is passed through


def role_of(column: pd.Series) -> Role:
    found = kind_by_dtype(column)
    return Role(found.role, found.reason)


def roles_of(frame: pd.DataFrame, ignore: Collection[Hashable] | None = None) -> list[Role]:
    return [Role(found.role, found.reason) for found in schema_for(frame, ignore=ignore).columns]
