"""P-values that hold. Each test is a quadratic form in row scores, with its own null moments."""

from ._classes import class_log_pvalues
from ._mean import mean_log_pvalues
from ._scales import scale_cells
from ._spread import spread_log_pvalues

__all__ = ["class_log_pvalues", "mean_log_pvalues", "scale_cells", "spread_log_pvalues"]
