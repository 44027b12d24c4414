"""The statistics averaged over every order of the tied rows, with no randomness.

Each sum in equation 12 is replaced by its expectation. Inside a group that is exact. For the
difference across the edge of a group, the group is reduced to four points: its lowest row, its
highest, and two with the mean and the spread of the rest. That is exact up to four rows, and the
edges of larger groups are a small share of the differences.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, filled, neighbour_differences, pad, ratio, row_dots
from .._order import SortedBlock, Ties
from ._paper import Extra, correlation, ncor, ncor_abs_diff

_WINDOW = 4  # rows, in a product A·B


def both_statistics(block: SortedBlock) -> tuple[Floats, Floats]:
    """Return nCor and nCor_|Δ| for each column of a block."""
    n_rows = block.target.n_rows
    if block.ties is None:
        return ncor(block.singles, n_rows), ncor_abs_diff(block.single_differences, n_rows)
    if block.categorical:
        return _over_group_orders(block, block.ties)
    return _over_tie_orders(block, block.ties)


@dataclass(frozen=True)
class _Sketch:
    """Each group as four weighted points, in arrays of shape (4, n_groups)."""

    points: Floats
    weights: Floats
    # How the mean |y − y'| of the other rows moves when each point is left out, times its weight.
    leave_out: Floats

    @classmethod
    def of(cls, block: SortedBlock, ties: Ties) -> "_Sketch":
        size, moments = ties.size, block.moments
        per_inner = 1 / np.maximum(size - 2, 1)
        above, below = moments.high - moments.mean, moments.mean - moments.low
        middle = moments.mean + (below - above) * per_inner
        reach = (size - 1) * (size * moments.gini - 2 * (above + below)) * per_inner**2
        outer = 1 / size
        inner = 0.5 - outer
        scale = (size > 2) * 2 * per_inner / (size - 1)
        typical = moments.gini * (1 - outer)
        low, high = (typical - below) * scale, (typical - above) * scale
        rest = (low + high) / -2
        return cls(
            np.array([moments.low, middle - reach, middle + reach, moments.high]),
            np.array([outer, inner, inner, outer]),
            np.array([low, rest, rest, high]),
        )

    def distances_between_neighbours(self) -> tuple[Floats, Floats]:
        """Return the expected |y − y'| from each point to a row of the next group, and back."""
        distances = self.points[:, None, :-1] - self.points[:, 1:]
        np.abs(distances, out=distances)
        return (
            np.einsum("abg,bg->ag", distances, self.weights[:, 1:]),
            np.einsum("abg,ag->bg", distances, self.weights[:, :-1]),
        )

    def expected(self, distances: Floats) -> Floats:
        return np.einsum("ag,ag->g", distances, self.weights)

    def dependence(self, left: Floats, right: Floats, block: SortedBlock, ties: Ties) -> Floats:
        """Return what sharing a group adds to the expected sum of A·B, beyond E[A]·E[B]."""
        inside = -(ties.size - 3) * block.gini_variance
        one_edge = np.einsum("ag,ag->g", self.leave_out, left + right)
        both_edges = (left[3] - left[0]) * (right[3] - right[0]) * (ties.size == 2) / -4
        return inside + one_edge + both_edges


def _shortened(block: SortedBlock, ties: Ties) -> tuple[Ints, int]:
    """Return how many places each group takes in columns of one width, and that width.

    No window sees both ends of a longer group, so its inner places are all alike and can be
    counted instead. One such group in each column takes up the slack.
    """
    slots = np.minimum(ties.size, _WINDOW).astype(np.intp)
    lengths = block.n_singles + ties.total(slots).astype(np.intp)
    long = np.flatnonzero(slots == _WINDOW)
    taker = np.full(ties.n_columns, -1)
    taker[ties.column[long]] = long
    width = int(lengths.max())
    slots[taker[taker >= 0]] += width - lengths[taker >= 0]
    return slots, width


def _over_tie_orders(block: SortedBlock, ties: Ties) -> tuple[Floats, Floats]:
    n_rows, size, moments = block.target.n_rows, ties.size, block.moments
    mean, gini = moments.mean, moments.gini
    slots, width = _shortened(block, ties)
    y, start, tied = block.interleave(mean, slots, width)
    unplaced, last, origin = size - slots, start + slots - 1, ties.column * width
    has_left, has_right = start > origin, last < origin + (width - 1)
    # A and B each lack one end of the column.
    variance = moments.squares / size
    kept_squares = moments.squares - variance * (2.0 - has_left - has_right) / 2
    extra = Extra(
        ties.total(unplaced * mean),
        ties.total(unplaced * mean**2 + kept_squares),
        ties.total(unplaced * mean**2 - variance),
    )
    mean_statistic = ncor(y, n_rows, extra)

    sketch = _Sketch.of(block, ties)
    left = np.abs(sketch.points - y.take(start - 1, mode="clip"))
    right = np.abs(sketch.points - y.take(last + 1, mode="clip"))
    touches = ties.touches_next
    to_next, to_previous = sketch.distances_between_neighbours()
    right[:, :-1] = np.where(touches, to_next, right[:, :-1])
    left[:, 1:] = np.where(touches, to_previous, left[:, 1:])
    left *= has_left
    right *= has_right

    differences = neighbour_differences(y)
    del y
    squares = row_dots(differences, differences)
    squares += ties.total(2 * moments.squares + variance * (1.0 * has_left + has_right))
    flat = differences.reshape(-1)
    flat[tied] = gini.repeat(slots)
    flat[start - 1] = sketch.expected(left)
    flat[last] = sketch.expected(right)
    lost_squares = squares - row_dots(differences, differences) - ties.total(unplaced * gini**2)
    extra = Extra(
        ties.total(unplaced * gini),
        ties.total(unplaced * gini**2) + lost_squares * (n_rows - 3) / (n_rows - 1),
        ties.total(unplaced * gini**2 + sketch.dependence(left, right, block, ties)),
    )
    return mean_statistic, ncor_abs_diff(differences, n_rows, extra)


def _over_group_orders(block: SortedBlock, ties: Ties) -> tuple[Floats, Floats]:
    """Average over the order of the groups too: any group is as likely a neighbour as another."""
    n_rows, size, moments = block.target.n_rows, ties.size, block.moments
    n_groups, singles = block.n_values, block.singles
    mean, gini, variance = moments.mean, moments.gini, moments.squares / size

    def across_edges(total: Floats, squares: Floats) -> Floats:
        """The expected sum, over the edges, of the product of two groups' values."""
        return (total**2 - squares) / n_groups

    single_total, single_squares = singles.sum(axis=1), row_dots(singles, singles)
    means, mean_squares = single_total + ties.total(mean), single_squares + ties.total(mean**2)
    second_moments = mean_squares + ties.total(variance)
    between = across_edges(means, mean_squares)
    products = ties.total((size - 1) * mean**2 - variance) + between
    # Any group may be the one whose last row has no successor.
    totals = single_total + ties.total(size * mean) - means / n_groups
    squares = single_squares + ties.total(size * (mean**2 + variance)) - second_moments / n_groups
    mean_statistic = correlation(_twice(totals), _twice(squares), products, n_rows - 1)

    sketch = _Sketch.of(block, ties)
    outward, single_edges = _distances_to_any_other(block, ties, sketch)
    edge = sketch.expected(outward)
    edge_share = (n_groups - 1) / n_groups
    totals = ties.total((size - 1) * gini) + edge_share * (ties.total(edge) + single_edges.sum(1))
    squares = ties.total(2 * moments.squares) + 2 * (edge_share * second_moments - between)
    # Windows whose middle rows are in two groups, and then those where they are in one.
    products = across_edges(
        ties.total(gini) + edge_share * single_edges.sum(axis=1),
        ties.total(gini**2) + edge_share**2 * row_dots(single_edges, single_edges),
    )
    share = edge_share[ties.column]
    products += ties.total(
        np.where(size == 2, (share * edge) ** 2, (size - 3) * gini**2 + 2 * share * edge * gini)
        + sketch.dependence(share * outward, share * outward, block, ties)
    )
    kept = (n_rows - 3) / (n_rows - 1)
    return mean_statistic, correlation(
        _twice(totals * kept), _twice(squares * kept), products, n_rows - 3
    )


def _twice(values: Floats) -> Floats:
    return np.stack([values, values])


def _distances_to_any_other(
    block: SortedBlock, ties: Ties, sketch: _Sketch
) -> tuple[Floats, Floats]:
    """Return the expected |y − y'| to a row of a random other group: of each point, of singles."""
    n_points = 4 * ties.count
    width = int(n_points.max())
    is_single = block.present
    points = np.hstack([pad(sketch.points.T.ravel(), n_points, width), block.singles])
    weights = np.hstack([pad(sketch.weights.T.ravel(), n_points, width), is_single])
    order = np.argsort(points, axis=1) + np.arange(0, points.size, points.shape[1])[:, None]
    points, weights = points.take(order), weights.take(order)
    mass, moment = np.cumsum(weights, axis=1), np.cumsum(weights * points, axis=1)
    sums = np.empty_like(points)
    sums.put(order, points * (2 * mass - mass[:, -1:]) + moment[:, -1:] - 2 * moment)
    n_others = block.n_values - 1.0
    own = np.einsum("abg,bg->ag", np.abs(sketch.points[:, None] - sketch.points), sketch.weights)
    of_points = sums[:, :width][filled(n_points, width)].reshape(-1, 4).T
    outward = ratio(of_points - own, n_others[ties.column])
    return outward, ratio(sums[:, width:] * is_single, n_others[:, None])
