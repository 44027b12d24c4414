"""What copies of whole rows do to the variance of a sum of scores."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints, row_dots
from ._scores import class_weights


class Copies(NamedTuple):
    """For each dimension of the centred scores s, over rows that occur m times."""

    without: Floats  # Σ s²
    counted: Floats  # Σ m·s²

    @classmethod
    def of_numbers(cls, scores: Floats, counts: Floats) -> "Copies":
        """``scores`` has a row for each dimension."""
        centred = scores - scores.mean(axis=1, keepdims=True)
        return cls(row_dots(centred, centred), row_dots(centred * counts, centred))

    @classmethod
    def of_classes(cls, labels: Ints, class_counts: Ints, counts: Floats) -> "Copies":
        shares, weights = class_counts / len(labels), class_weights(class_counts)
        counted = np.bincount(labels, counts)
        counted = (1 - 2 * shares) * counted + shares * shares * counted.sum()
        return cls(weights * class_counts * (1 - shares), weights * counted)

    @property
    def design_effect(self) -> float:
        return float(self.counted.sum() / self.without.sum()) if self.without.any() else 1.0
