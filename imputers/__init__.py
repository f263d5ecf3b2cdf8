"""Methods that fill missing values, as scikit-learn transformers."""

from imputers.base import Imputer
from imputers.baselines.central import Mean, Median
from imputers.baselines.forest import Forest
from imputers.baselines.iterative import Iterative
from imputers.baselines.knn import KNN
from imputers.errors import InputError
from imputers.explanation import Explanation
from imputers.registry import METHODS, make_imputer
from imputers.results import Imputation

__all__ = [
    "KNN",
    "METHODS",
    "Explanation",
    "Forest",
    "Imputation",
    "Imputer",
    "InputError",
    "Iterative",
    "Mean",
    "Median",
    "make_imputer",
]
