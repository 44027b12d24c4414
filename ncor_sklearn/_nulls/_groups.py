"""The test that the tie groups of a column differ: an analysis of variance without its diagonal.

Only products of two different rows count, so no single row can make a finding, and groups of
any size, from two rows up, have the same null mean.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, ratio
from .._caching import cached_property
from .._order import Ties
from ._tails import Form

# Of the full continuity correction, which would be too cautious. Without any, a 0/1 target on
# 50 rows passes up to 1.8 times too often.
_CONTINUITY = 0.65
# A product of two deviations has no skew but long tails. This much skew stands in for them.
_LINK_SKEW = 1.5
_MIN_LINKED_GROUPS = 8
_MAX_LINKED_SIZE = 8


@dataclass(frozen=True)
class Groups:
    """The tie groups of a block, and after them each column's untied rows, pooled as one more."""

    ties: Ties
    size: Floats  # independent rows; 0 for an empty pool
    share: Floats  # of the column's precision
    squared: Floats  # the squared standardised deviation from the column's mean
    scatter: Floats  # the variance of that deviation, as the group's own rows show it

    def total(self, values: Floats) -> Floats:
        """Add up a value of each group and pool, for each column."""
        return self.ties.total_with_pools(values)

    @cached_property
    def weight(self) -> Floats:
        """The share of a group's products that pair two different rows."""
        return 1 - 1 / np.maximum(self.size, 1)

    @cached_property
    def _rest(self) -> Floats:
        return 1 - self.share

    @cached_property
    def excess(self) -> Floats:
        """The weighted squared deviations, less what the scatter of all groups accounts for."""
        weight, share = self.weight, self.share
        scatter = self.scatter * (self.size > 1) + ratio(
            self.squared * (self.size <= 1), self._rest
        )
        own = self.total(weight * (self.squared - (1 - 2 * share) * scatter))
        return own - self.total(weight * share) * self.total(share * scatter)

    def variance(self, level: Floats | float = 1.0, level_squared: Floats | float = 1.0) -> Floats:
        """Return the form's variance, if the rows of each group have the variance ``level``."""
        inside = self.total(self.weight * self._rest**2 * level_squared)
        shared = self.weight * self.share * level
        return 2 * (inside + self.total(shared) ** 2 - self.total(shared**2))

    def third(self, level: Floats | float = 1.0) -> Floats:
        """Return the third cumulant that the form would have for symmetric scores."""
        own, shared = self._rest * level, self.weight * self.share * level
        inside = self.total(self.weight * np.maximum(2 * self.weight - 1, 0) * own * own * own)
        squares = shared * shared
        p1, p2, p3 = self.total(shared), self.total(squares), self.total(squares * shared)
        own *= self.weight
        two_groups = p1 * self.total(own * shared) - self.total(own * squares)
        return 8 * (inside + 3 * two_groups - (p1**3 - 3 * p1 * p2 + 2 * p3))

    def form(
        self,
        squared_skew: Floats | float,
        step: float = 0.0,
        level: Floats | float = 1.0,
        level_squared: Floats | float = 1.0,
    ) -> Form:
        """Return the form under the null that all rows are alike.

        ``step`` is the distance between the values that the scores can take.
        """
        excess, rest, share = self.excess, self._rest, self.share
        inverse = (self.size > 1) / np.maximum(self.size, 1)
        # Two balanced groups are symmetric whatever the scores, and then this is 0.
        cubes = self.weight * rest * rest * rest - share * share * np.minimum(share, rest)
        lumps = (
            4 * squared_skew * np.maximum(self.total(cubes * inverse * (level * level * level)), 0)
        )
        if step:
            freedom = np.maximum(self.total(np.sign(inverse)) - 1, 1)
            jump = step * np.sqrt(self.total(inverse) * np.maximum(excess + freedom, 0))
            excess = excess - _CONTINUITY * jump / freedom**2
        return Form(excess, self.variance(level, level_squared), self.third(level), lumps)

    @cached_property
    def _link_weights(self) -> Floats | None:
        """The weight of each small group's product with the next, if that is small too; or 0."""
        ties = self.ties
        size = self.size[: len(ties.size) + 1]
        product = size[1:] * size[:-1]
        linked = (product <= _MAX_LINKED_SIZE**2) & (ties.count >= _MIN_LINKED_GROUPS).repeat(
            ties.count
        )
        linked[ties.count.cumsum() - 1] = False
        return 2 * linked / np.sqrt(np.maximum(product, 1)) if linked.any() else None

    def add_links(
        self, form: Form, z: Floats, squared_skew: Floats | float, level: Floats | None = None
    ) -> Form:
        """Add the products of the standardised deviations ``z`` of small neighbouring groups.

        In an ordered column they stand in for the paper's products across the edge of a group.
        """
        weight, total = self._link_weights, self.ties.total
        if weight is None:
            return form
        this, following = slice(len(weight)), slice(1, len(weight) + 1)
        # Centring makes two groups' deviations slightly opposed.
        products = z[this] * z[following] + np.sqrt(self.share[this] * self.share[following])
        sd, inside, lumps = weight, self.weight, form.lumps
        if level is None:
            lumps = lumps + squared_skew * total(np.square(np.square(weight))) / 2
        else:
            sd, inside = weight * np.sqrt(level[this] * level[following]), inside * level
        variance = sd * sd
        third = total(variance * (6 * (inside[this] + inside[following]) + _LINK_SKEW * sd))
        excess = form.excess + total(weight * products)
        return Form(excess, form.variance + total(variance), form.third + third, lumps)
