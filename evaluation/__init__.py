"""Hide cells, fill them, and measure which method did best."""

from evaluation.injection import MECHANISMS, MODELS, Gaps, inject
from evaluation.metrics import METRICS, Metric
from evaluation.patterns import PATTERNS
from evaluation.scoring import confusion, score, score_columns

__all__ = [
    "MECHANISMS",
    "METRICS",
    "MODELS",
    "PATTERNS",
    "Gaps",
    "Metric",
    "confusion",
    "inject",
    "score",
    "score_columns",
]
