"""Hide cells, fill them, and measure which method did best."""

from evaluation.advice import triage
from evaluation.comparison.candidates import method_label, variants
from evaluation.comparison.comparing import compare
from evaluation.comparison.cost import estimate_seconds
from evaluation.comparison.digest import table_digest
from evaluation.comparison.experiment import Experiment
from evaluation.comparison.grids import PRESETS, Combination, Grid, Preset
from evaluation.gaps.injection import MECHANISMS, MODELS, Gaps, inject
from evaluation.gaps.patterns import PATTERNS
from evaluation.inference.analysis import Analysis, analyse
from evaluation.inference.draws import multiple_imputations
from evaluation.inference.pooling import pool
from evaluation.scoring.metrics import METRICS, Metric
from evaluation.scoring.scorer import confusion, score, score_columns
from evaluation.stats.paired import intervals, paired_tests
from evaluation.stats.summaries import MetricTable, metric_table, skipped, timings, win_shares
from evaluation.stats.verdicts import Verdict, verdict

__all__ = [
    "MECHANISMS",
    "METRICS",
    "MODELS",
    "PATTERNS",
    "PRESETS",
    "Analysis",
    "Combination",
    "Experiment",
    "Gaps",
    "Grid",
    "Metric",
    "MetricTable",
    "Preset",
    "Verdict",
    "analyse",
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
