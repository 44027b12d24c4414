"""The tie average of nCor_|Δ| for ordered columns.

Away from ties a difference is the plain one, so only the values *near* them take more steps.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, joined, spans
from ..._utils._segments import FilledSegments, Segments, with_next
from ..order import SortedBlock
from ._ends import Ends
from ._moments import Moments
from ._paper import LaggedSums
from ._sketch import Sketch, products_inside

_SKETCHES_AT_ONCE = 2**14  # each takes about 40 numbers, which should stay in the cache
_INWARD = np.array([[1], [-1]])


class _Sketched(NamedTuple):
    """One entry for each near value."""

    size: Floats
    variance: Floats
    gini: Floats
    after: Floats  # the expected |Δ| to the next value, if that is near too
    products: Floats  # of A·B around the differences inside it


def in_order(block: SortedBlock) -> tuple[LaggedSums, Floats]:
    """Return the sums of nCor_|Δ|, and each value's expected |Δ| to the next."""
    columns, (near, has_next) = block.columns, _near_values(block)
    edges = with_next(np.subtract, block.y_means, columns.last)
    np.abs(edges, out=edges)
    of_means, edges[near] = edges.take(near), 0.0
    far_sums = np.array([columns.sum(edges), columns.dot(edges, edges)])

    sketched = _sketched(block, near, has_next)
    edges[near] = after = np.where(has_next, sketched.after, of_means)
    squares = of_means * of_means + with_next(np.add, sketched.variance, ~has_next)
    runs = FilledSegments(near.searchsorted(columns.edges))
    totals, squares = far_sums[:, None] + _near_sums(runs, sketched, after, squares)

    # The first difference that starts in each value, and the last that ends in it.
    first, last = edges.copy(), np.concatenate([edges[-1:], edges[:-1]])
    tied = (sketched.size > 1.0).nonzero()[0]
    first[near[tied]] = last[near[tied]] = sketched.gini[tied]
    last[columns.last] = 0.0
    last[:-1] *= first[1:]
    return LaggedSums(totals, squares, columns.sum(last) + runs.sum(sketched.products)), edges


def _end_values(columns: Segments) -> tuple[Ints, Ints]:
    """Return the outer values and those next to them. Row 0 is the start, and row 1 the end."""
    outer = np.array([columns.first, columns.last])
    return outer, np.minimum(np.maximum(outer + _INWARD, columns.first), columns.last)


def _near_values(block: SortedBlock) -> tuple[Ints, Bools]:
    """Return the values at or beside a tie or an end, and whether each one's next is among them."""
    assert block.values is not None
    is_tied = block.values.lengths > 1
    if np.count_nonzero(block.categorical):
        is_tied &= block.columns.repeat(~block.categorical)
    is_tied[np.concatenate(_end_values(block.columns))] = True
    is_near = np.append(is_tied, False)
    is_near[1:-1] |= is_tied[:-1]
    is_near[:-2] |= is_tied[1:]
    near = is_near.nonzero()[0]
    is_near[block.columns.first] = False
    return near, is_near[1:].take(near)


def _sketched(block: SortedBlock, near: Ints, has_next: Bools) -> _Sketched:
    parts = []
    for span in spans(len(near), _SKETCHES_AT_ONCE):
        # One more value on either side is the neighbour of those in the span.
        wider = slice(max(span.start - 1, 0), span.stop + 1)
        own = slice(span.start - wider.start, span.stop - wider.start)
        moments = Moments.of(block, near[wider])
        edges = Sketch.of(moments).to_neighbours(has_next[wider])
        products = products_inside(block, moments, edges)
        fields = moments.size, moments.variance, moments.gini, edges.after, products
        parts.append(_Sketched._make(field[own] for field in fields))
    return joined(parts)


def _near_sums(columns: Segments, sketched: _Sketched, edges: Floats, squares: Floats) -> Floats:
    """Sum the differences and their squares. A lacks the last two, and B the first two."""
    size, (outer, second) = sketched.size, _end_values(columns)
    outer_edge, second_edge = np.minimum(outer, second), np.maximum(second - (_INWARD < 0), 0)
    is_single, n_inside = size[outer] == 1.0, size - 1.0
    inside = Ends(
        np.array([outer, second]),
        np.array([np.minimum(n_inside[outer], 2.0), is_single & (size[second] > 1.0)]),
    )
    across = Ends(
        np.array([outer_edge, second_edge]),
        np.array([size[outer] <= 2.0, is_single & (size[second] == 1.0)], dtype=float),
    )
    inside_squares = 2.0 * sketched.variance * size / np.maximum(n_inside, 1.0)
    sums = inside.sums(columns, n_inside, sketched.gini, inside_squares)
    return sums + across.sums(columns, np.ones(len(size)), edges, squares)
