"""Do the papers hold? Their experiments, run again, and a verdict on each of their claims."""

from evaluation.replication.study import TABLES, Replication, replicate

__all__ = ["TABLES", "Replication", "replicate"]
