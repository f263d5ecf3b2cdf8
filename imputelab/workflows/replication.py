"""The papers' experiments on the sample tables, for the page and the command."""

from evaluation import PRESETS, estimate_seconds
from evaluation.parallel.processes import default_workers
from evaluation.replication import TABLES, Replication, replicate
from evaluation.replication.study import STUDIES
from imputelab.samples import SAMPLES


def replicate_samples(
    repeats: int, seed: int = 0, workers: int | None = None, scheduler: str | None = None
) -> Replication:
    tables = {name: SAMPLES[name].read().frame for name in TABLES}
    return replicate(tables, repeats, seed, workers, scheduler)


def expected_seconds(repeats: int) -> float:
    seconds = 0.0
    for name, study in STUDIES.items():
        frame, preset = SAMPLES[name].read().frame.dropna(), PRESETS[study.paper]
        masks = repeats * len(preset.grid.combinations)
        seconds += estimate_seconds(frame, preset.methods, masks) / default_workers(frame.size)
    return seconds


def tally(result: Replication) -> str:
    verdicts = result.claims["verdict"].tolist()
    return (
        f"Of {len(verdicts)} tests of a claim on a table, {verdicts.count('confirmed')} are "
        f"confirmed, {verdicts.count('unclear')} unclear and {verdicts.count('contradicted')} "
        "contradicted."
    )
