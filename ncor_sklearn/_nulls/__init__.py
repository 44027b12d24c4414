"""P-values that hold. Each test is a quadratic form in row scores, with its own null moments."""

from ._classes import class_log_pvalues
from ._mean import mean_log_pvalues
from ._spread import spread_log_pvalues

__all__ = ["class_log_pvalues", "mean_log_pvalues", "spread_log_pvalues"]
