"""The moments of y at each value that the tie averages need."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..order import SortedBlock

# Above this size a value's extremes and the variance of its `gini` are approximated. They weigh
# about 1/size in nCor_|Δ|, and the exact variance takes a dozen passes over the rows.
_LARGE = 48


class Moments(NamedTuple):
    """One entry for each value."""

    size: Floats
    mean: Floats
    variance: Floats  # with divisor `size`
    gini: Floats  # the mean |y − y'| over the pairs of rows; 0 for one row

    @classmethod
    def of(cls, block: SortedBlock) -> "Moments":
        values, size, by_rank = block.values, block.sizes, block.target.y
        assert values is not None
        assert size is not None
        assert by_rank is not None
        mean = block.y_means
        if block.target.is_two_valued:
            variance = (mean - by_rank[0]) * (by_rank[-1] - mean)
            return cls(size, mean, variance, 2 * variance * size / np.maximum(size - 1, 1))
        variance = np.maximum(block.y_mean_squares - mean * mean, 0)
        # y ascends within a value, so Σ|y − y'| is a weighted sum of it.
        y, width = block.y, block.x.shape[1]
        weighted = values.sum((y.reshape(-1, width) * np.arange(width, dtype=float)).reshape(-1))
        start = values.first - block.columns.repeat(block.starts)
        gini = 4 * (weighted / size - mean * (start + (size - 1) / 2)) / np.maximum(size - 1, 1)
        if block.zeros is not None:
            gini[block.zero_values] = block.zeros.gini()
        # Rounding must not give a spread to equal values of y.
        varies = y.take(values.first) < y.take(values.last)
        if block.zeros is not None:
            varies[block.zero_values] = True
        return cls(size, mean, variance * varies, gini * varies)

    def take(self, values: Ints) -> "Moments":
        return Moments._make(field.take(values) for field in self)

    def extremes(self, block: SortedBlock, values: Ints) -> tuple[Floats, Floats]:
        """Return the lowest and the highest y. These moments are those of ``values``."""
        assert block.values is not None
        low, high = block.y[block.values.first[values]], block.y[block.values.last[values]]
        large = (self.size > _LARGE).nonzero()[0]
        low[large] = self.mean[large] - self.gini[large]
        high[large] = self.mean[large] + self.gini[large]
        return low, high

    def gini_variance(self, block: SortedBlock, values: Ints) -> Floats:
        """Estimate the variance of ``gini``, for values of four rows or more.

        It is gini² less the mean of |y₁ − y₂|·|y₃ − y₄| over four different rows.
        """
        assert block.values is not None
        size, squared = self.size, np.square(self.gini)
        # The factor is 1 for two values of y, and from 0.63 to 0.70 for the usual smooth laws.
        result = 4 * (self.variance - (1 if block.target.is_two_valued else 2 / 3) * squared) / size
        small = (size <= _LARGE).nonzero()[0]
        if not len(small):
            return result
        rows = block.values.take(values[small])
        size, squared = size[small], squared[small]
        y = rows.subtract(block.y.take(block.values.entries(values[small])), self.mean[small])
        # Half of row i's summed distance to the others is (i − n/2)·y[i] − (y[1] + ... + y[i]).
        half = rows.subtract(np.arange(1.0, len(y) + 1), rows.first + size / 2)
        half *= y
        half -= np.cumsum(y)
        pairs = size * (size - 1)
        disjoint = (
            pairs**2 * squared + 4 * size**2 * self.variance[small] - 16 * rows.dot(half, half)
        )
        result[small] = squared - disjoint / (pairs * (size - 2) * (size - 3))
        return result
