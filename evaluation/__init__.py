"""Hide cells, fill them, and measure which method did best."""

from evaluation.advice import triage
from evaluation.candidates import method_label, variants
from evaluation.comparison import compare
from evaluation.cost import estimate_seconds
from evaluation.digest import table_digest
from evaluation.experiment import Experiment
from evaluation.grids import PRESETS, Combination, Grid, Preset
from evaluation.injection import MECHANISMS, MODELS, Gaps, inject
from evaluation.metrics import METRICS, Metric
from evaluation.patterns import PATTERNS
from evaluation.pooling import multiple_imputations, pool
from evaluation.scoring import confusion, score, score_columns
from evaluation.statistics import intervals, paired_tests
from evaluation.summaries import MetricTable, metric_table, skipped, timings, win_shares
from evaluation.verdicts import Verdict, verdict

__all__ = [
    "MECHANISMS",
    "METRICS",
    "MODELS",
    "PATTERNS",
    "PRESETS",
    "Combination",
    "Experiment",
    "Gaps",
    "Grid",
    "Metric",
    "MetricTable",
    "Preset",
    "Verdict",
    "compare",
    "confusion",
    "estimate_seconds",
    "inject",
    "intervals",
    "method_label",
    "metric_table",
    "multiple_imputations",
    "paired_tests",
    "pool",
    "score",
    "score_columns",
    "skipped",
    "table_digest",
    "timings",
    "triage",
    "variants",
    "verdict",
    "win_shares",
]
