"""The scores of a block's rows, averaged at each value. A score is a number or a vector."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..._utils._arrays import Floats, Ints, ratio, row_dots, weighted
from ..._utils._caching import cached_property
from ..._utils._segments import Segments, with_next
from .._constants import MIN_CLASS_ROWS
from ..order import ClassShares, Layout, SortedBlock, Weights
from ._law import ScoreLaw

_UNSKEWED, _ALL = ScoreLaw(), slice(None)


class Scores(Protocol):
    """Arrays have an entry for each value, and m is a value's mean score."""

    @property
    def law(self) -> ScoreLaw: ...

    @property
    def sizes(self) -> Floats | None:
        """The number of rows with a score, or None if it is 1 throughout."""

    @property
    def mean_squares(self) -> Floats:
        """The mean of |s|²."""

    def variances(self, values: Ints | slice = ...) -> Floats:
        """Return the mean of |s − m|² at some values, or at all."""

    def totals(self, weights: Floats | None, segments: Segments) -> Floats:
        """Add up weight·m over runs of values, as (dimensions, runs)."""

    def level_between(self, weights: Weights, centre: Floats, layout: Layout) -> Floats:
        """Return |S|²/W for the layout's parts, about a centre of shape (k, dimensions)."""

    def squared_distances(self, centre: Floats, columns: Segments) -> Floats:
        """Return |m − centre|²."""

    def law_of_totals(self, sizes: Floats, centre: Floats, columns: Segments) -> ScoreLaw:
        """Return the law of size·(m − centre), for all columns or for each."""

    def neighbour_products(self, centre: Floats, columns: Segments) -> Floats:
        """Return (m − centre)·(the next value's m − centre), and 0 for a column's last."""


@dataclass
class NumericScores:
    means: Floats
    mean_squares: Floats
    sizes: Floats | None
    law: ScoreLaw = _UNSKEWED

    @classmethod
    def of(
        cls, block: SortedBlock, in_order: Floats, by_rank: Floats, law: ScoreLaw = _UNSKEWED
    ) -> "NumericScores":
        """Score the rows by a function of y, which ``SortedBlock.means`` takes in two orders."""
        return cls(
            block.means(in_order, by_rank), block.means(in_order, by_rank, 2), block.sizes, law
        )

    def variances(self, values: Ints | slice = _ALL) -> Floats:
        return self.mean_squares[values] - np.square(self.means[values])

    def totals(self, weights: Floats | None, segments: Segments) -> Floats:
        return segments.sum(weighted(self.means, weights))[None]

    def level_between(self, weights: Weights, centre: Floats, layout: Layout) -> Floats:
        totals = layout.parts.subtract(self.means[layout.part_values], centre[:, 0])
        totals = layout.with_rest(totals * weights.levels, 0.0)
        return ratio(totals * totals, weights.levels)

    def squared_distances(self, centre: Floats, columns: Segments) -> Floats:
        return np.square(columns.subtract(self.means, centre[:, 0]))

    def law_of_totals(self, sizes: Floats, centre: Floats, columns: Segments) -> ScoreLaw:
        return self.law

    def neighbour_products(self, centre: Floats, columns: Segments) -> Floats:
        return with_next(np.multiply, columns.subtract(self.means, centre[:, 0]), columns.last)


@dataclass
class VectorScores:
    """Uncorrelated numbers of equal variance: what covariates leave of the classes."""

    parts: list[NumericScores]

    @property
    def law(self) -> ScoreLaw:
        return ScoreLaw(1 / len(self.parts), 1 / len(self.parts) ** 2)

    @property
    def sizes(self) -> Floats | None:
        return self.parts[0].sizes

    @cached_property
    def mean_squares(self) -> Floats:
        return np.sum([part.mean_squares for part in self.parts], axis=0)

    def variances(self, values: Ints | slice = _ALL) -> Floats:
        return np.sum([part.variances(values) for part in self.parts], axis=0)

    def totals(self, weights: Floats | None, segments: Segments) -> Floats:
        return np.vstack([part.totals(weights, segments) for part in self.parts])

    def level_between(self, weights: Weights, centre: Floats, layout: Layout) -> Floats:
        pairs = zip(self.parts, centre.T[..., None], strict=True)
        return np.sum([part.level_between(weights, each, layout) for part, each in pairs], axis=0)

    def squared_distances(self, centre: Floats, columns: Segments) -> Floats:
        return np.sum(self._distances(centre, columns), axis=0)

    def law_of_totals(self, sizes: Floats, centre: Floats, columns: Segments) -> ScoreLaw:
        after = [columns.dot(sizes * sizes, each) for each in self._distances(centre, columns)]
        return self.law.under_copies(np.ones(len(after)), np.transpose(after))

    def _distances(self, centre: Floats, columns: Segments) -> list[Floats]:
        pairs = zip(self.parts, centre.T[..., None], strict=True)
        return [part.squared_distances(each, columns) for part, each in pairs]

    def neighbour_products(self, centre: Floats, columns: Segments) -> Floats:
        pairs = zip(self.parts, centre.T[..., None], strict=True)
        return np.sum([part.neighbour_products(each, columns) for part, each in pairs], axis=0)


@dataclass
class ClassScores:
    """A row's score is the indicator vector of its class, times the root of the class's weight."""

    shares: ClassShares
    counts: Ints  # of each class
    sizes: Floats | None

    @cached_property
    def weights(self) -> Floats:
        return class_weights(self.counts)

    @cached_property
    def law(self) -> ScoreLaw:
        # Centred, two scores have the product w[a]·(a = b) + h[a] + h[b].
        share, weight = self.counts / self.counts.sum(), self.weights
        pull = weight * share
        offset = pull @ share
        half = offset / 2 - pull
        same, trace = weight + 2 * half, pull.sum() - offset
        m1, m2, m3 = (share @ half**order for order in (1, 2, 3))
        square = 2 * m2 + 2 * m1**2 + share**2 @ (same**2 - (2 * half) ** 2)
        cube = 2 * m3 + 6 * m1 * m2 + share**2 @ (same**3 - (2 * half) ** 3)
        cube_trace = (1 - 3 * share) @ pull**3 + 3 * (share @ pull**2) * offset - offset**3
        return ScoreLaw(square / trace**2, cube_trace / trace**3, max(cube, 0) / trace**3, True)

    @cached_property
    def mean_squares(self) -> Floats:
        return self.shares.means(self.weights)

    @cached_property
    def _squared_means(self) -> Floats:
        return self.shares.matches(self.weights)

    def variances(self, values: Ints | slice = _ALL) -> Floats:
        return self.mean_squares[values] - self._squared_means[values]

    def totals(self, weights: Floats | None, segments: Segments) -> Floats:
        return (self.shares.table(weights, segments) * np.sqrt(self.weights)).T

    def level_between(self, weights: Weights, centre: Floats, layout: Layout) -> Floats:
        # No table of levels by classes is made, since both may be many.
        columns, values, rest = layout.block.columns, layout.part_values, layout.parts.last
        distances = self.squared_distances(centre, columns)[values]
        totals = self.totals(weights.units, columns).T - weights.levels[rest, None] * centre
        between = distances * weights.levels
        between[rest] = ratio(row_dots(totals, totals), weights.levels[rest])
        return between

    def squared_distances(self, centre: Floats, columns: Segments) -> Floats:
        return self._squared_means - 2 * self._along(centre, columns)

    def law_of_totals(self, sizes: Floats, centre: Floats, columns: Segments) -> ScoreLaw:
        squares, shares = sizes * sizes, self.counts / self.counts.sum()
        after = self.shares.table(squares, columns, power=2)
        after -= shares * (
            2 * self.shares.table(squares, columns) - np.outer(columns.sum(squares), shares)
        )
        return self.law.under_copies(self.weights * shares * (1 - shares), self.weights * after)

    def neighbour_products(self, centre: Floats, columns: Segments) -> Floats:
        products = self.shares.matches_with_next(self.weights)
        products -= with_next(np.add, self._along(centre, columns), columns.last)
        products[columns.last] = 0
        return products

    def _along(self, centre: Floats, columns: Segments) -> Floats:
        """Return m·centre − |centre|²/2."""
        table = centre * np.sqrt(self.weights) - row_dots(centre, centre)[:, None] / 2
        return self.shares.total(table.take(self.shares.keys(columns)))


def class_weights(counts: Ints) -> Floats:
    return counts.sum() / np.maximum(counts, MIN_CLASS_ROWS)
