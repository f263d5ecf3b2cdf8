"""Data: load a table, and check how it was read."""

from imputelab.dashboard.frame import page
from imputelab.dashboard.views.data import columns, loading, reading
from imputelab.dashboard.widgets import controls

with page("Data") as space:
    loading.choose_table(space)
    if loading.is_ready(space):
        loading.describe(space)
        columns.offer_suspects(space)
        controls.tabs(
            space,
            "data_tab",
            {
                "Preview": lambda: loading.preview(space),
                "Column roles": lambda: columns.edit_roles(space),
                "Missing codes": lambda: columns.edit_codes(space),
                "File format": lambda: reading.edit_format(space),
            },
        )
