"""What a comparison will run: a preset, a grid of the user's own, or an experiment file."""

from dataclasses import replace

import streamlit as st

from evaluation import MECHANISMS, MODELS, PATTERNS, PRESETS, Experiment, Grid
from evaluation.comparison.candidates import candidates_of, variants
from evaluation.comparison.defaults import default_methods
from imputelab.charts.style import method_label
from imputelab.dashboard.jobs.running import Task
from imputelab.dashboard.state.gap_settings import MOST_PERCENT
from imputelab.dashboard.state.loaded import Loaded
from imputelab.dashboard.state.workspace import Workspace
from imputelab.dashboard.widgets import controls, display
from imputelab.dashboard.widgets.text import note, refusal
from imputelab.files.entries import settings_from
from imputelab.workflows.compare import Compared, Design, compare_file
from imputers import METHODS, InputError, KMeansImputer

DESIGNS = {
    "current": "The gaps in use",
    **{name: preset.title for name, preset in PRESETS.items()},
    "own": "A grid of my own",
}
FROM_FILE = "file"


def choose_experiment(space: Workspace) -> Design:
    loaded = space.choices.get("experiment")
    designs = DESIGNS | ({FROM_FILE: "The loaded file"} if isinstance(loaded, Design) else {})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = controls.select(space, "design", "Experiment", [*designs], name=designs.__getitem__)
        if name == FROM_FILE and isinstance(loaded, Design):
            design = loaded
        else:
            repeats = controls.whole(space, "repeats", "Repeats", range(2, 101), 10, width=130)
            with st.popover("Methods and grid" if name == "own" else "Methods"):
                methods = _choose_methods(space, name)
                grid = _choose_grid(space, name)
            design = Design(space.table.schema, methods, grid, repeats, space.gap_settings.seed)
        with st.popover("Save or load"):
            _save_or_load(space, design)
    if cause := st.session_state.pop("experiment_refusal", None):
        refusal(cause)
    return design


def task_for(space: Workspace, design: Design) -> Task[Compared]:
    table, heavy = space.table, design.is_heavy(space.table.frame)
    return Task(
        "compare",
        design,
        lambda: compare_file(table.file, table.source.name, design, workers=None if heavy else 1),
        "Comparing",
        long=True,
        estimate=(lambda: design.expected_seconds(table.frame)) if heavy else None,
    )


def _choose_methods(space: Workspace, design: str) -> tuple[str, ...]:
    usual = default_methods(space.table.schema).names
    labels = PRESETS[design].methods if design in PRESETS else usual
    first = list(dict.fromkeys(label.partition("(")[0] for label in labels))
    key = f"{design if design in PRESETS else 'own'}.methods"
    names = controls.several(space, key, "Methods", [*METHODS], first, method_label, width=520)
    first_ks = sorted({c.k for c in candidates_of(labels) if "(" in c.label and c.k is not None})
    about = "Each k-means method runs at every k chosen."
    ks = controls.several(
        space, f"{key}.k", "Clusters (k)", range(1, 21), first_ks, help=about, placeholder="Default"
    )
    return tuple(
        label
        for name in names or ["mean"]
        for label in (
            variants(name, k=ks) if ks and issubclass(METHODS[name], KMeansImputer) else [name]
        )
    )


def _choose_grid(space: Workspace, design: str) -> Grid:
    if design in PRESETS:
        return PRESETS[design].grid
    now = space.gap_settings
    if design == "current":
        return now.grid
    percents = controls.several(
        space, "percents", "Ratios", range(1, MOST_PERCENT + 1), [5, 10, 20], "{}%".format
    )
    kinds = [
        controls.several(space, f"{axis}s", f"{axis.title()}s", options, [first], _axis_name)
        or [first]
        for axis, options, first in (
            ("pattern", PATTERNS, now.pattern),
            ("model", MODELS, now.model),
            ("mechanism", MECHANISMS, now.mechanism),
        )
    ]
    note("An empty box stands for the setting on the Gaps page.")
    return Grid([percent / 100 for percent in percents or [now.percent]], *kinds[:3])  # type: ignore[arg-type]


def _axis_name(value: str) -> str:
    return value.upper() if value in (*MECHANISMS, "ud") else value


def _save_or_load(space: Workspace, design: Design) -> None:
    file, name = space.table.file, space.table.source.name
    display.download(
        "Save this experiment", lambda: design.experiment(file, name).to_toml(), "experiment.toml"
    )
    note("The file repeats these scores here, or with: imputelab compare experiment.toml")
    st.file_uploader(
        "Load an experiment",
        "toml",
        key="experiment",
        max_upload_size=1,
        on_change=_load,
        args=(space,),
    )


def _load(space: Workspace) -> None:
    if (file := st.session_state["experiment"]) is None:
        return
    try:
        saved = Experiment.from_toml(file.getvalue().decode(errors="replace"))
        table = _table_of(saved, space.table)
        design = Design.of(saved, table.file)
    except InputError as cause:
        st.session_state["experiment_refusal"] = str(cause)
        return
    if table is not space.table:
        space.use(table)
    space.choices.update(experiment=design, design=FROM_FILE)


def _table_of(saved: Experiment, table: Loaded) -> Loaded:
    """The table in use, read as the experiment read it."""
    settings = settings_from(saved.reading)
    settings = replace(
        settings, categorical=settings.categorical or table.file.settings.categorical
    )
    if settings != table.file.settings:
        try:
            table = replace(table.source, settings=settings).read().overruled_like(table)
        except InputError:
            Design.of(saved, table.file)  # says that it is another table, which is the real cause
            raise
    return table
