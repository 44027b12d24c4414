"""A tie group as four weighted points, for the differences across its edges.

They are its lowest row, its highest, and two with the mean and the spread of the rest. That is
exact up to four rows, and the edges of larger groups are a small share of the differences.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats
from .._order import SortedBlock, Ties


@dataclass(frozen=True)
class Sketch:
    """Distances from the points have three layers: the lowest, the highest, and the rest added."""

    block: SortedBlock
    size: Floats
    points: Floats  # (4, k, n_groups): the lowest, the highest, and the two inner ones
    outer: Floats  # the weight of each of the first two
    inner: Floats

    @classmethod
    def of(cls, block: SortedBlock, ties: Ties) -> "Sketch":
        size, moments = ties.size, block.moments
        per_inner = 1 / np.maximum(size - 2, 1)
        middle = moments.mean + (2 * moments.mean - moments.low - moments.high) * per_inner
        reach = size * moments.gini - 2 * (moments.high - moments.low)
        reach *= (size - 1) * np.square(per_inner, out=per_inner)
        points = np.empty((4, *size.shape))
        points[0], points[1] = moments.low, moments.high
        np.subtract(middle, reach, out=points[2])
        np.add(middle, reach, out=points[3])
        outer = 1 / np.maximum(size, 2)
        return cls(block, size, points, outer, 0.5 - outer)

    def distances_to(self, y: Floats, wanted: Bools) -> Floats:
        """Return |y − y'| from each group's points to one value, or 0 where it is not wanted."""
        distances = self.points - y
        np.abs(distances, out=distances)
        distances[2] += distances[3]
        distances[:3] *= wanted.astype(np.float64)
        return distances[:3]

    def add_neighbours(self, left: Floats, right: Floats, touches_next: Bools) -> None:
        """Add the expected |y − y'| to a row of the group before and after, where they touch."""
        points = self.points.reshape(4, -1)
        distances = points[:, None, :-1] - points[:, 1:]
        np.abs(distances, out=distances)
        distances[2] += distances[3]
        distances[:3, 2] += distances[:3, 3]
        distances = distances[:3, :3]
        touches = touches_next.reshape(-1)[:-1].astype(np.float64)
        outer, inner = self.outer.reshape(-1), self.inner.reshape(-1)
        for sums, other, layers in (
            (right.reshape(3, -1)[:, :-1], slice(1, None), distances.swapaxes(0, 1)),
            (left.reshape(3, -1)[:, 1:], slice(-1), distances),
        ):
            work = layers[0] + layers[1]
            sums += np.multiply(work, outer[other] * touches, out=work)
            sums += np.multiply(layers[2], inner[other] * touches, out=work)

    def expected(self, distances: Floats) -> Floats:
        """Average the layers over a group's rows."""
        return (distances[0] + distances[1]) * self.outer + distances[2] * self.inner

    def dependence(self, left: Floats, right: Floats) -> Floats:
        """Return what sharing a group adds to each column's expected A·B, beyond E[A]·E[B]."""
        size, moments = self.size, self.block.moments
        inside = np.vecdot(3 - size, self.block.gini_variance)
        # A row at the edge is left out of the mean |y − y'| of the others, which moves that.
        both = left + right
        both[2] /= 2
        both[:2] -= both[2]
        typical = moments.gini * (1 - self.outer)
        both[0] *= typical + moments.low - moments.mean
        both[1] *= typical + moments.mean - moments.high
        scale = np.minimum(size - 2, 1) / np.maximum((size - 2) * (size - 1), 2)
        one_edge = 2 * np.vecdot(both[:2], scale).sum(axis=0)
        both_edges = np.vecdot((left[1] - left[0]) * (size == 2), right[1] - right[0]) / -4
        return inside + one_edge + both_edges
