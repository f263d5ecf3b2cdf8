"""The papers' experiments on the sample tables, for the page and the command."""

from evaluation.replication import TABLES, Replication, replicate
from imputelab.samples import SAMPLES


def replicate_samples(
    repeats: int, seed: int = 0, workers: int | None = None, scheduler: str | None = None
) -> Replication:
    tables = {name: SAMPLES[name].read().frame for name in TABLES}
    return replicate(tables, repeats, seed, workers, scheduler)


def tally(result: Replication) -> str:
    verdicts = result.claims["verdict"].tolist()
    return (
        f"Of {len(verdicts)} tests of a claim on a table, {verdicts.count('confirmed')} are "
        f"confirmed, {verdicts.count('unclear')} unclear and {verdicts.count('contradicted')} "
        "contradicted."
    )
