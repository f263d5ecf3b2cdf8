"""Data: load a table, and check how it was read."""

from imputelab.dashboard.frame import page
from imputelab.dashboard.views.data import columns, findings, loading, reading, schema_editing
from imputelab.dashboard.widgets import controls

with page("Data") as space:
    loading.choose_table(space)
    if loading.is_ready(space):
        loading.describe(space)
        columns.offer_suspects(space)
        found = {"What was found": lambda: findings.show_findings(space)}
        controls.tabs(
            space,
            "data_tab",
            {
                **(found if space.table.findings else {}),
                "Preview": lambda: loading.preview(space),
                "Column roles": lambda: columns.edit_roles(space),
                "Schema": lambda: schema_editing.edit_schema(space),
                "Missing codes": lambda: columns.edit_codes(space),
                "File format": lambda: reading.edit_format(space),
            },
        )
