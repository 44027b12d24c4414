"""The test that the tie groups of a column differ: an analysis of variance without its diagonal.

Only products of two different rows count, so no single row can make a finding, and groups of
any size, from two rows up, have the same null mean.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, ratio
from ._tails import Form

YATES = 0.65


@dataclass(frozen=True)
class Groups:
    """The groups of a block, and after them each column's untied rows, pooled into one more."""

    column: Ints
    n_columns: int
    size: Floats  # independent rows; 0 for an empty pool
    share: Floats  # of the column's precision
    # The squared standardised deviation of the group, less what its own scatter accounts for.
    excess: Floats

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.column, values, self.n_columns)

    @property
    def weight(self) -> Floats:
        """The share of a group's products that pair two different rows."""
        return 1 - 1 / np.maximum(self.size, 1)

    def variance(self, level: Floats | float = 1.0, level_squared: Floats | float = 1.0) -> Floats:
        """Return the form's variance, if rows in each group have the variance ``level``."""
        inside = self.total(self.weight * (1 - self.share) ** 2 * level_squared)
        shared = self.weight * self.share * level
        return 2 * (inside + self.total(shared) ** 2 - self.total(shared**2))

    def third(self, level: Floats | float = 1.0) -> Floats:
        """Return the third cumulant that the form would have for symmetric scores."""
        triples = self.weight * np.maximum(2 * self.weight - 1, 0)
        inside = self.total(triples * (1 - self.share) ** 3 * level**3)
        shared = self.weight * self.share * level
        rest = self.total(shared)[self.column] - shared
        two_groups = self.total(self.weight * (1 - self.share) * level * shared * rest)
        p1, p2, p3 = (self.total(shared**power) for power in (1, 2, 3))
        return 8 * (inside + 3 * two_groups - (p1**3 - 3 * p1 * p2 + 2 * p3))

    def form(self, squared_skew: Floats | float, step: float = 0.0) -> Form:
        """Return the form under the null that all rows are alike.

        ``step`` is the distance between the values that the scores can take.
        """
        excess, variance = self.total(self.weight * self.excess), self.variance()
        inverse = ratio(1.0, self.size)
        cubes = self.total(self.weight * (1 - self.share) ** 3 * inverse)
        # Two balanced groups are symmetric whatever the scores.
        cubes -= self.total(
            self.share**3 * inverse * ((1 - self.share) / np.maximum(self.share, 1e-12)).clip(max=1)
        )
        if step:
            freedom = np.maximum(self.total(1.0 * (self.size > 1)) - 1, 1)
            jump = step * np.sqrt(
                self.total(inverse * (self.size > 1)) * np.maximum(excess + freedom, 0)
            )
            excess = excess - YATES * jump / freedom**2
        return Form(excess, variance, self.third(), 4 * squared_skew * np.maximum(cubes, 0))

    def links(self, n_ties: int) -> tuple[Ints, Floats]:
        """Return the small groups of an ordered column that have a small next one, and weights.

        Their products stand in for the paper's products across the edge of a group.
        """
        size, column = self.size[:n_ties], self.column[:n_ties]
        many = np.bincount(column, minlength=self.n_columns) >= 8
        product = size[1:] * size[:-1]
        first = np.flatnonzero((column[1:] == column[:-1]) & many[column[1:]] & (product <= 64))
        return first, 2 / np.sqrt(product[first])

    def add_links(
        self,
        form: Form,
        z: Floats,
        squared_skew: Floats | float,
        level: Floats | None = None,
    ) -> Form:
        """Add the products of the standardised deviations ``z`` of small neighbouring groups."""
        first, weight = self.links(len(z) - self.n_columns)
        if not len(first):
            return form

        def total(values: Floats) -> Floats:
            return np.bincount(self.column[first], values, self.n_columns)

        variance = weight**2 if level is None else weight**2 * level[first] * level[first + 1]
        inside = self.weight if level is None else self.weight * level
        return Form(
            form.excess + total(weight * z[first] * z[first + 1]),
            form.variance + total(variance),
            form.third + 6 * total(variance * (inside[first] + inside[first + 1])),
            form.lumps + squared_skew * total(weight**4 / 2),
        )
