"""Tests and searches for pairs and triples of columns in which the mean of y is not additive."""

from ._estimators import InteractionFeatures, InteractionSelector
from ._function import interaction_test
from ._record import Interaction

__all__ = ["Interaction", "InteractionFeatures", "InteractionSelector", "interaction_test"]
