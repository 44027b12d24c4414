"""Sort sparse columns at the cost of their stored values.

The zeros of a column are one tie group. A few places stand in for it, and its summaries are
those of all rows less those of the stored rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from .._arrays import Bools, Ints, filled, pad
from ._blocks import SortedBlock, sort_dense
from ._groups import ClassCounts, Moments, ScoreSums
from ._keys import InfiniteValueError, sort_tags
from ._ranked import RankedTarget

_STAND_INS = 6  # enough that no window of four rows sees both ends of the group
_MAX_DENSITY = 0.25
# If the zeros hold less of y's sum of squares than this, subtraction would lose their digits.
_MIN_SHARE = 1e-2


def sort_sparse(
    matrix: Any, target: RankedTarget, categorical: bool, block_cells: int
) -> Iterator[tuple[Ints, SortedBlock]]:
    """Yield the columns of a CSC array in blocks of similar density, each with its indices."""
    n_rows = target.n_rows
    stored = np.diff(matrix.indptr)
    infinite = np.flatnonzero(np.isinf(matrix.data))
    if len(infinite):
        raise InfiniteValueError(int(matrix.indptr.searchsorted(infinite[0], side="right") - 1))
    dense = stored + _STAND_INS > _MAX_DENSITY * n_rows
    if target.class_counts is None:
        column = np.arange(len(stored)).repeat(stored)
        y = target.y[target.ranks[matrix.indices]]
        rest = target.powers[0] - np.bincount(column, y, len(stored))
        squares = target.powers[1] - np.bincount(column, y * y, len(stored))
        dense |= squares - rest**2 / np.maximum(n_rows - stored, 1) < _MIN_SHARE * n_rows
    width = np.where(dense, n_rows, stored + _STAND_INS)
    bucket = np.where(dense, -1, np.log2(width).astype(int))
    for value in np.unique(bucket):
        members = np.flatnonzero(bucket == value)
        step = max(1, block_cells // int(width[members].max()))
        for first in range(0, len(members), step):
            indices = members[first : first + step]
            part = matrix[:, indices]
            if value < 0:
                yield indices, sort_dense(part.toarray(order="F"), target, categorical)
            else:
                yield indices, _sort_stored(part, target, categorical)


@dataclass(frozen=True)
class _Stored:
    """The ranks of each column's stored rows, ascending, as a padded matrix."""

    ranks: Ints
    present: Bools
    count: Ints


def _sort_stored(matrix: Any, target: RankedTarget, categorical: bool) -> SortedBlock:
    by_rank = type(matrix)((matrix.data, target.ranks[matrix.indices], matrix.indptr), matrix.shape)
    by_rank.sort_indices()
    count = np.diff(matrix.indptr).astype(np.intp)
    width = int(count.max()) + _STAND_INS
    stored = _Stored(pad(by_rank.indices, count, width), filled(count, width), count)
    places = np.arange(width)
    x = pad(by_rank.data, count, width)
    order, same = sort_tags(x.copy(), places, places)
    y = target.y[np.take_along_axis(stored.ranks, order, axis=1)]
    block = SortedBlock.of(target, y, x, same, categorical)
    assert block.ties is not None
    zeros = np.flatnonzero(order.take(block.ties.start) >= count[block.ties.column])
    block.ties.size[zeros] = target.n_rows - count
    if target.class_counts is not None:
        block.class_counts = _with_zero_classes(block, zeros, stored)
        return block
    _overwrite(block.moments, zeros, _zero_moments(target, stored))
    scores = target.bounded.scores(target.y[stored.ranks]) * stored.present
    sums = ScoreSums.of(scores.reshape(-1), np.arange(0, scores.size, width))
    rest = ScoreSums(-sums.first, target.n_rows - sums.second, target.score_fourths - sums.fourth)
    _overwrite(block.score_sums, zeros, rest)
    return block


def _overwrite(summary: Any, groups: Ints, values: Any) -> None:
    for field in fields(summary):
        getattr(summary, field.name)[groups] = getattr(values, field.name)


def _zero_moments(target: RankedTarget, stored: _Stored) -> Moments:
    n_rows, ranks, count = target.n_rows, stored.ranks, stored.count
    size = (n_rows - count).astype(np.float64)
    y = target.y[ranks] * stored.present
    y2 = y * y
    s1, s2, s3, s4 = (
        total - part.sum(axis=1)
        for total, part in zip(target.powers, (y, y2, y2 * y, y2 * y2), strict=True)
    )
    mean = s1 / size
    squares = s2 - mean * s1
    fourths = s4 - mean * (4 * s3 - mean * (6 * s2 - 3 * mean * s1))
    # The extremes are at the first rank from either end that is not stored.
    places = np.arange(ranks.shape[1])
    low = target.y[((ranks == places) & stored.present).sum(axis=1)]
    on_top = (ranks == (n_rows - count)[:, None] + places) & stored.present
    high = target.y[n_rows - 1 - on_top.sum(axis=1)]

    # A zero row's distance is its distance to all rows, H, less that to the stored rows. Between
    # two stored ranks the latter is a line in y, so sums over such a stretch are running sums.
    slope = 2.0 * places - count[:, None]
    intercept = y.sum(axis=1, keepdims=True) - 2 * (np.cumsum(y, axis=1) - y)
    stop = np.where(stored.present, ranks, n_rows)
    first = np.minimum(np.roll(stop, 1, axis=1) + 1, n_rows)
    first[:, 0] = 0
    sum_y, sum_yy, sum_h, sum_hy, sum_hh = np.moveaxis(
        target.running_sums.take(stop, axis=0) - target.running_sums.take(first, axis=0), -1, 0
    )
    line = slope * sum_y + intercept * (stop - first)
    line_squares = slope * (slope * sum_yy + intercept * sum_y) + intercept * line
    distance_squares = sum_hh - 2 * (slope * sum_hy + intercept * sum_h) + line_squares
    gini = (sum_h - line).sum(axis=1) / (size * (size - 1))
    return Moments(mean, squares, fourths, low, high, gini, distance_squares.sum(axis=1))


def _with_zero_classes(block: SortedBlock, zeros: Ints, stored: _Stored) -> ClassCounts:
    totals = block.target.class_counts
    assert totals is not None
    column = np.arange(len(zeros)).repeat(stored.count)
    labels = block.target.y[stored.ranks[stored.present]].astype(np.intp)
    in_stored = np.bincount(column * len(totals) + labels, minlength=len(zeros) * len(totals))
    rest = np.tile(totals, len(zeros)) - in_stored
    counts = block.class_counts
    others = ~np.isin(counts.group, zeros)
    group = np.append(counts.group[others], zeros.repeat(len(totals)))
    label = np.append(counts.label[others], np.tile(np.arange(len(totals)), len(zeros)))
    order = np.argsort(group, kind="stable")
    return ClassCounts(group[order], label[order], np.append(counts.count[others], rest)[order])
