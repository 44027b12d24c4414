"""The rows of a value as four weighted points, for the differences to other values.

They are its lowest row, its highest, and two with the mean and the spread of the rest. That is
exact up to four rows, and the edges of larger values are a small share of the differences.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, quotient, ratio
from ..._utils._segments import Segments
from ..order import SortedBlock
from ._moments import Moments


class Edges(NamedTuple):
    """One entry for each value."""

    before: Floats  # the expected |y − y'| to the row before its first
    after: Floats
    dependence: Floats  # what they add to the expected sum of A·B, beyond E[A]·E[B]


class Sketch(NamedTuple):
    """Distances from the points have three layers: the lowest, the highest, and the rest summed."""

    points: Floats  # (4, n_values): the lowest, the highest, and the two inner ones
    outer: Floats  # the weight of each of the first two
    inner: Floats
    # (2, n_values): how far the mean |y − y'| of the other rows moves when the lowest or the
    # highest is left out, times its weight. The inner points make up the opposite.
    leave_out: Floats
    is_pair: Bools

    @classmethod
    def of(cls, moments: Moments) -> "Sketch":
        size, mean, gini = np.maximum(moments.size, 2.0), moments.mean, moments.gini
        outer, n_others, n_inner = 1.0 / size, size - 1.0, size - 2.0
        per_inner = quotient(n_inner, n_inner * n_inner)  # 0 for a pair
        below, above = mean - moments.low, moments.high - mean
        middle = mean + (below - above) * per_inner
        reach = (size * gini - 2.0 * (below + above)) * (n_others * per_inner * per_inner)
        points = np.array([moments.low, moments.high, middle - reach, middle + reach])
        leave_out = gini * (1.0 - outer) - np.array([below, above])
        leave_out *= (per_inner + per_inner) / n_others
        return cls(points, outer, 0.5 - outer, leave_out, n_inner == 0.0)

    def to_neighbours(self, has_next: Bools) -> Edges:
        """Return the edges between each value and the next in the sketch, where it has one."""
        distances = self.points[:, None, :-1] - self.points[:, 1:]
        np.abs(distances, out=distances)
        distances[2] += distances[3]
        distances[:3, 2] += distances[:3, 3]
        joined = has_next[:-1].astype(np.float64)
        before, after = np.empty((2, 3, len(has_next)))
        before[:, 0] = after[:, -1] = 0.0
        self._average(distances[:3].swapaxes(0, 1), slice(1, None), joined, out=after[:, :-1])
        self._average(distances[:, :3], slice(None, -1), joined, out=before[:, 1:])
        return self._edges(before, after)

    def to_any_other(self, columns: Segments) -> Edges:
        """Return the edges if the values of each column come in a random order."""
        points = self.points.T.reshape(-1)
        weights = np.array([self.outer, self.outer, self.inner, self.inner]).T.reshape(-1)
        runs = Segments(4 * columns.edges)
        order = points.argsort()  # and then by column, in a fifth of the time of `lexsort`
        column = runs.index.astype(np.min_scalar_type(runs.count)).take(order)
        order = order.take(column.argsort(kind="stable"))
        points, weights = points.take(order), weights.take(order)
        # Σ w·|y − y'| over a column's points, from the sums of w and of w·y' up to each.
        mass, moment = (_below_less_above(runs, terms) for terms in (weights, weights * points))
        sums = np.empty(len(points))
        sums[order] = points * mass - moment
        own = np.abs(self.points[:, None] - self.points)
        own[2] += own[3]
        outward = sums.reshape(-1, 4).T - self._expected(own)
        outward[2] += outward[3]
        # It has a neighbour on one side unless it comes first: (G − 1)/G times the mean of G − 1.
        outward = outward[:3] * columns.repeat(ratio(1.0, columns.lengths))
        return self._edges(outward, outward)

    def _average(self, layers: Floats, values: slice, joined: Floats, out: Floats) -> None:
        """As ``_expected`` over the points of some values, and 0 where they are not ``joined``."""
        np.add(layers[0], layers[1], out=out)
        out *= self.outer[values] * joined
        out += layers[2] * (self.inner[values] * joined)

    def _expected(self, distances: Floats) -> Floats:
        return (distances[0] + distances[1]) * self.outer + distances[2] * self.inner

    def _edges(self, before: Floats, after: Floats) -> Edges:
        both = before + after
        inside = (both[:2] - 0.5 * both[2]) * self.leave_out
        across_pair = (before[1] - before[0]) * (after[1] - after[0]) * self.is_pair
        dependence = inside[0] + inside[1] - 0.25 * across_pair
        return Edges(self._expected(before), self._expected(after), dependence)


def products_inside(block: SortedBlock, moments: Moments, edges: Edges) -> Floats:
    """Sum A·B wherever the difference between the two lies inside a value."""
    size, gini = moments.size, moments.gini
    products = gini * (edges.before + edges.after + (size - 3.0) * gini) * (size > 2.0)
    products += edges.before * edges.after * (size == 2.0) + edges.dependence
    # Two differences inside one value are drawn without replacement.
    if len(large := (size > 3.0).nonzero()[0]):
        products[large] -= (size[large] - 3.0) * moments.gini_variance(block, large)
    return products


def _below_less_above(runs: Segments, terms: Floats) -> Floats:
    """Return, for each entry, the sum of its run up to it less the sum after it."""
    totals = runs.sum(terms)
    restarted = terms.copy()
    restarted[runs.first[1:]] -= totals[:-1]
    return runs.subtract(2 * np.cumsum(restarted), totals)
