"""The moments of y at each value that the tie averages need."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..._utils._segments import Segments
from ..order import SortedBlock

# Above this size a value's extremes and the variance of its `gini` are approximated. They weigh
# about 1/size in nCor_|Δ|, and the exact variance takes a dozen passes over the rows.
_LARGE = 48


def gini_of(block: SortedBlock, values: Ints) -> Floats:
    """Return the mean |y − y'| over the pairs of rows of some values, which ascend."""
    assert block.values is not None
    assert block.sizes is not None
    assert block.target.y is not None
    size, mean = block.sizes.take(values), block.y_means.take(values)
    n_others = size - 1.0
    if block.target.is_two_valued:
        low, high = block.target.y[0], block.target.y[-1]
        return 2.0 * (mean - low) * (high - mean) * size / np.maximum(n_others, 1.0)
    # y ascends within a value, so Σ|y − y'| is a weighted sum of it.
    first = block.values.first.take(values)
    middle = (first - first // block.width * block.width) + 0.5 * n_others
    gini = 4.0 * (block.y_by_place.take(values) / size - mean * middle) / np.maximum(n_others, 1.0)
    if block.zeros is not None:
        is_zero = np.isin(values, block.zero_values)
        gini[is_zero] = block.zeros.gini[block.zero_values.searchsorted(values[is_zero])]
    return gini


class Moments(NamedTuple):
    """One entry for each of some values."""

    size: Floats
    mean: Floats
    variance: Floats  # with divisor `size`
    gini: Floats  # the mean |y − y'| over the pairs of rows; 0 for one row
    low: Floats  # the lowest y
    high: Floats
    first: Ints  # row

    @classmethod
    def of(cls, block: SortedBlock, values: Ints) -> "Moments":
        assert block.values is not None
        assert block.sizes is not None
        size, mean = block.sizes.take(values), block.y_means.take(values)
        first = block.values.first.take(values)
        low, high = block.y.take(first), block.y.take(block.values.edges[1:].take(values) - 1)
        variance = np.maximum(block.y_mean_squares.take(values) - mean * mean, 0.0)
        varies = np.sign(high - low)  # rounding must not give a spread to equal values of y
        gini = gini_of(block, values)
        if block.zeros is not None:
            varies = np.maximum(varies, np.isin(values, block.zero_values))
        variance *= varies
        gini *= varies
        large = (size > _LARGE).nonzero()[0]
        low[large], high[large] = mean[large] - gini[large], mean[large] + gini[large]
        return cls(size, mean, variance, gini, low, high, first)

    def gini_variance(self, block: SortedBlock, chosen: Ints) -> Floats:
        """Estimate the variance of ``gini`` for some of the entries, which have four rows or more.

        It is gini² less the mean of |y₁ − y₂|·|y₃ − y₄| over four different rows.
        """
        size, variance = self.size.take(chosen), self.variance.take(chosen)
        squared = np.square(self.gini.take(chosen))
        # The factor is 1 for two values of y, and from 0.63 to 0.70 for the usual smooth laws.
        result = 4.0 * (variance - (1.0 if block.target.is_two_valued else 2 / 3) * squared) / size
        small = (size <= _LARGE).nonzero()[0]
        if not len(small):
            return result
        chosen, size, squared = chosen[small], size[small], squared[small]
        rows = Segments.of_lengths(size.astype(np.intp))
        places = np.arange(rows.size)
        y = block.y.take(rows.repeat(self.first[chosen] - rows.first) + places)
        y -= rows.repeat(self.mean[chosen])
        # Half of row i's summed distance to the others is (i − n/2)·y[i] − (y[1] + ... + y[i]).
        half = places - rows.repeat(rows.first + (0.5 * size - 1.0))
        half *= y
        half -= np.add.accumulate(y)
        pairs = size * (size - 1.0)
        disjoint = pairs * pairs * squared + 4.0 * size * size * variance[small]
        disjoint -= 16.0 * rows.dot(half, half)
        result[small] = squared - disjoint / (pairs * (size - 2.0) * (size - 3.0))
        return result
