"""The statistics averaged over every order of the tied rows, with no randomness.

Each sum in equation 12 is replaced by its expectation. The untied rows give the sums as if they
were a whole column, less the terms that a tie group parts, and each group adds its own.
"""

from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints, origins, row_dots, row_sums, shifted
from .._order import Neighbours, Piece, SortedBlock, Ties
from ._any_order import over_group_orders
from ._paper import LaggedSums, ncor, ncor_abs_diff
from ._sketch import Sketch

_FROM_END: Ints = np.arange(2)  # A lacks the last two differences, and B the first two


def both_statistics(block: SortedBlock) -> tuple[Floats, Floats]:
    """Return nCor and nCor_|Δ| for each column of a block."""
    if block.ties is None:
        mean = block.in_pieces(lambda piece: ncor(piece.y))
        spread = block.in_pieces(lambda piece: ncor_abs_diff(piece.differences()))
    elif block.categorical:
        mean, spread = over_group_orders(block, block.ties)
    else:
        mean, spread = _over_tie_orders(block, block.ties)
    return mean.correlation(block.target.n_rows - 1), spread.correlation(block.target.n_rows - 3)


class _Ends(NamedTuple):
    """Of shape (k, 2): the start and the end of each column."""

    group: Ints  # the flat place of the outermost tie group
    n_untied: Ints  # rows beyond it


def _over_tie_orders(block: SortedBlock, ties: Ties) -> tuple[LaggedSums, LaggedSums]:
    size, mean, gini = ties.size, block.moments.mean, block.moments.gini
    beside = block.neighbours()
    group = origins(size) + np.outer(np.maximum(ties.count - 1, 0), _FROM_END).astype(np.intp)
    n_untied = ties.n_before.take(group)
    n_untied[:, 1] = block.n_singles - n_untied[:, 1] * (ties.count > 0)
    ends = _Ends(group, n_untied)

    flat = block.singles.reshape(-1)
    left_y, right_y = flat.take(beside.left), flat.take(beside.right)
    next_mean = shifted(mean, -1) * beside.touches_next + right_y
    within = row_sums(block.moments.squares)
    variance = block.moments.squares / np.maximum(size, 1)
    at_end, of_means, variances = n_untied == 0, np.vecdot(size * mean, mean), row_sums(variance)
    # A and B each lack one end of the column.
    end_means, end_variance = mean.take(group) * at_end, row_sums(variance.take(group) * at_end)
    parted = np.vecdot(left_y, flat.take(ties.n_before + origins(block.singles)))
    across = np.vecdot(mean, left_y + next_mean) - parted
    untied = block.in_pieces(_sum_rows, ends)
    mean_sums = LaggedSums(
        (untied.ends + end_means)[..., None],
        untied.total + np.vecdot(size, mean) - row_sums(end_means),
        untied.squares + of_means - np.vecdot(end_means, end_means) + within - end_variance / 2,
        untied.products + across + of_means - np.vecdot(mean, mean) - variances,
    )

    sketch = Sketch.of(block, ties)
    has_left, has_right = beside.has_left, beside.has_right
    left, right = sketch.distances_to(left_y, has_left), sketch.distances_to(right_y, has_right)
    sketch.add_neighbours(left, right, beside.touches_next)
    left_edge, right_edge = sketch.expected(left), sketch.expected(right)
    dependence = sketch.dependence(left, right)
    del sketch, left, right

    # Each difference is counted with the row or the group before it.
    inside = (size - 1) * gini
    total = row_sums(right_edge) + row_sums(inside)
    squares = np.vecdot(right_edge, right_edge) + np.vecdot(inside, gini)
    left_step, right_step = (mean - left_y) * has_left, mean - next_mean
    right_step *= has_right | beside.touches_next
    # What the expected squares have beyond the squares of the expected differences.
    scatter = np.vecdot(left_step, left_step) - np.vecdot(left_edge * has_left, left_edge)
    scatter += np.vecdot(right_step, right_step) + 2 * (within + variances) - end_variance - squares

    # Each product is of the two differences on either side of a third.
    outward = shifted(gini, -1) * beside.touches_next
    untied = block.in_pieces(_sum_differences, ends, beside, left_edge, right_edge, outward)
    is_pair = size == 2
    outward += (left_edge + right_edge + (size - 3) * gini) * ~is_pair
    products = np.vecdot(gini, outward) + np.vecdot(left_edge * is_pair, right_edge) + dependence

    edges = np.array([left_edge.take(group), right_edge.take(group)])
    outer, inner = edges[[0, 1], :, [0, 1]].T, edges[[1, 0], :, [0, 1]].T
    first = gini.take(group)
    inwards = outer, first, np.where(is_pair.take(group), inner, first)
    step = _FROM_END + 1 - n_untied[..., None]
    in_groups = np.choose(step, [each[..., None] for each in inwards], mode="clip") * (step >= 0)
    of_ends = in_groups.reshape(-1, 4)
    kept = (block.target.n_rows - 3) / (block.target.n_rows - 1)
    return mean_sums, LaggedSums(
        untied.ends + in_groups,
        untied.total + total - row_sums(of_ends),
        untied.squares + squares - np.vecdot(of_ends, of_ends) + scatter * kept,
        untied.products + products,
    )


def _sum_rows(piece: Piece, ends: _Ends) -> LaggedSums:
    y, flat = piece.y, piece.y.reshape(-1)
    products = row_dots(y[:, 1:], y[:, :-1])
    places = origins(y) + (piece.n_singles - 1)[:, None] * _FROM_END
    places = np.where(ends.n_untied[piece.columns] > 0, places, -1)
    values, flat[places] = flat[places], 0
    sums = LaggedSums(values, row_sums(y), row_dots(y, y), products)
    flat[places] = values
    return sums


def _sum_differences(
    piece: Piece,
    ends: _Ends,
    beside: Neighbours,
    left_edge: Floats,
    right_edge: Floats,
    outward: Floats,
) -> LaggedSums:
    """Also add to ``outward`` the differences just beyond the untied rows beside each group."""
    columns, after = piece.columns, piece.differences()
    start = columns.start * after.shape[1]
    left, right = beside.left[columns] - start, beside.right[columns] - start
    before = shifted(after, 1)
    # Each row's difference to the next row and from the one before, whether that is tied or not.
    to_next, from_previous = after.reshape(-1), before.reshape(-1)
    to_next[left], from_previous[right] = left_edge[columns], right_edge[columns]
    after[:, -1] = before[:, -1] = 0
    outward[columns] += from_previous.take(left) + to_next.take(right)
    from_previous[left] = 0
    products = row_dots(before[:, :-1], after[:, 1:])

    last = (piece.n_singles - 2)[:, None] - _FROM_END
    places = np.array([0 * last + _FROM_END, last]).swapaxes(0, 1) + origins(after)[..., None]
    places = np.where(ends.n_untied[columns, :, None] > _FROM_END + 1, places, -1)
    values, to_next[places] = to_next[places], 0
    return LaggedSums(values, row_sums(after), row_dots(after, after), products)
