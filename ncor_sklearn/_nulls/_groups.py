"""The test that the tie groups of a column differ: an analysis of variance without its diagonal.

Only products of two different rows count, so no single row can make a finding, and groups of
any size, from two rows up, have the same null mean.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Floats, Ints, ratio, sums_by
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
        scatter = np.where(self.size > 1, self.scatter, ratio(self.squared, self._rest))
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
    def _links(self) -> tuple[Ints, Floats]:
        """The small groups that have a small next one, and the weight of their product."""
        column = self.ties.column
        product = self.size[1 : len(column)] * self.size[: len(column) - 1]
        many = self.ties.count >= _MIN_LINKED_GROUPS
        linked = (column[1:] == column[:-1]) & many[column[1:]] & (product <= _MAX_LINKED_SIZE**2)
        first = np.flatnonzero(linked)
        return first, 2 / np.sqrt(product[first])

    def add_links(
        self, form: Form, z: Floats, squared_skew: Floats | float, level: Floats | None = None
    ) -> Form:
        """Add the products of the standardised deviations ``z`` of small neighbouring groups.

        In an ordered column they stand in for the paper's products across the edge of a group.
        """
        first, weight = self._links
        if not len(first):
            return form
        column = self.ties.column[first]

        def total(values: Floats) -> Floats:
            return sums_by(column, values, self.ties.n_columns)

        variance = weight**2 if level is None else weight**2 * level[first] * level[first + 1]
        inside = self.weight if level is None else self.weight * level
        triangles = 6 * (inside[first] + inside[first + 1]) + _LINK_SKEW * np.sqrt(variance)
        # Centring makes two groups' deviations slightly opposed.
        products = z[first] * z[first + 1] + np.sqrt(self.share[first] * self.share[first + 1])
        return Form(
            form.excess + total(weight * products),
            form.variance + total(variance),
            form.third + total(variance * triangles),
            form.lumps + squared_skew * total(np.square(weight**2) / 2),
        )
