"""Model-free feature screening for scikit-learn: mean, spread and interactions."""

from . import datasets
from ._association import association_table
from ._functions import NCorResult, ncor, ncor_abs_diff, ncor_abs_diff_scores, ncor_scores
from ._interactions import Interaction, InteractionFeatures, InteractionSelector, interaction_test
from ._maximal import MaximalCorrelationResult, maximal_correlation
from ._plot._association import AssociationDisplay
from ._plot._interaction import InteractionDisplay
from ._plot._screening import ScreeningDisplay
from ._selectors import (
    FunctionalRelevanceSelector,
    HeteroscedasticityScreener,
    MeanOrSpreadSelector,
)
from ._table import Table

__version__ = "0.1.0"

__all__ = [
    "AssociationDisplay",
    "FunctionalRelevanceSelector",
    "HeteroscedasticityScreener",
    "Interaction",
    "InteractionDisplay",
    "InteractionFeatures",
    "InteractionSelector",
    "MaximalCorrelationResult",
    "MeanOrSpreadSelector",
    "NCorResult",
    "ScreeningDisplay",
    "Table",
    "association_table",
    "datasets",
    "interaction_test",
    "maximal_correlation",
    "ncor",
    "ncor_abs_diff",
    "ncor_abs_diff_scores",
    "ncor_scores",
]
