"""What is missing from a table, and whether it is missing at random."""

from evaluation.missingness.diagnosis import Diagnosis, diagnose
from evaluation.missingness.little import LittleTest, little_test
from evaluation.missingness.summary import Missingness, summarise

__all__ = ["Diagnosis", "LittleTest", "Missingness", "diagnose", "little_test", "summarise"]
