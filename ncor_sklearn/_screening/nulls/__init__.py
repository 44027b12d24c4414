"""P-values that hold: one quadratic form, on scores for the mean, the spread or the classes."""

from ._analysis import Analysis, analyse
from ._combination import NullTest, kernel_weights, log_pvalues, neighbour_log_pvalues
from ._copies import Copies
from ._deviations import Deviations, Spread
from ._differences import difference_log_pvalues
from ._law import ScoreLaw
from ._scores import ClassScores, NumericScores, Scores, VectorScores
from ._spread import spread_scores
from ._sums import ColumnSums, NullSums, sum_scores, variance_of_rows
from ._totals import totals_of

__all__ = [
    "Analysis",
    "ClassScores",
    "ColumnSums",
    "Copies",
    "Deviations",
    "NullSums",
    "NullTest",
    "NumericScores",
    "ScoreLaw",
    "Scores",
    "Spread",
    "VectorScores",
    "analyse",
    "difference_log_pvalues",
    "kernel_weights",
    "log_pvalues",
    "neighbour_log_pvalues",
    "spread_scores",
    "sum_scores",
    "totals_of",
    "variance_of_rows",
]
