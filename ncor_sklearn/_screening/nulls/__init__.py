"""P-values that hold: one quadratic form, on scores for the mean, the spread or the classes."""

from ._analysis import Analysis, analyse
from ._combination import kernel_weights, log_pvalues, neighbour_log_pvalues
from ._deviations import Deviations, Spread
from ._differences import difference_log_pvalues
from ._scores import ClassScores, NumericScores, ScoreLaw, Scores, VectorScores, class_weights
from ._spread import spread_scores
from ._sums import ColumnSums, NullSums, sum_scores, variance_of_rows

__all__ = [
    "Analysis",
    "ClassScores",
    "ColumnSums",
    "Deviations",
    "NullSums",
    "NumericScores",
    "ScoreLaw",
    "Scores",
    "Spread",
    "VectorScores",
    "analyse",
    "class_weights",
    "difference_log_pvalues",
    "kernel_weights",
    "log_pvalues",
    "neighbour_log_pvalues",
    "spread_scores",
    "sum_scores",
    "variance_of_rows",
]
