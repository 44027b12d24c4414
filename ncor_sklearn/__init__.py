"""Model-free feature screening for scikit-learn: mean, spread and interactions."""

from . import datasets
from ._functions import NCorResult, ncor, ncor_abs_diff, ncor_abs_diff_scores, ncor_scores
from ._maximal import maximal_correlation
from ._selectors import (
    FunctionalRelevanceSelector,
    HeteroscedasticityScreener,
    MeanOrSpreadSelector,
)
from ._table import Table

__version__ = "0.1.0"

__all__ = [
    "FunctionalRelevanceSelector",
    "HeteroscedasticityScreener",
    "MeanOrSpreadSelector",
    "NCorResult",
    "Table",
    "datasets",
    "maximal_correlation",
    "ncor",
    "ncor_abs_diff",
    "ncor_abs_diff_scores",
    "ncor_scores",
]
