"""The two statistics averaged over every order of the tied rows, with no randomness.

Each sum in equation 12 is replaced by its expectation. A difference lies *inside* a value, where
its expectation is Gini's mean difference, or on the *edge* between two values. Categories are
averaged over their own order too.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, spans
from ..._utils._segments import FilledSegments, Segments, with_next
from ..order import SortedBlock
from ._moments import Moments
from ._paper import LaggedSums, ncor, ncor_abs_diff
from ._sketch import Edges, Sketch
from ._two_valued import two_valued_in_order

_SKETCHES_AT_ONCE = 2**14  # each takes about 40 numbers, which should stay in the cache
_INWARD = np.array([[1], [-1]])


class Differences(NamedTuple):
    ncor_abs_diff: Floats  # of each column
    edges: Floats  # of each value: the expected |y − y'| to the next, or to any other category


def ncor_of(block: SortedBlock) -> Floats:
    """Return nCor for each column of a block."""
    columns, size, n_pairs = block.columns, block.sizes, block.target.n_rows - 1
    if size is None:
        return ncor(block.y.reshape(block.shape)).correlation(n_pairs)
    mean, second = block.y_means, block.y_mean_squares
    # The n − 1 steps inside a value each join two different rows of it.
    tied = block.tied
    inside = block.ties.sum(size.take(tied) * np.square(mean.take(tied)) - second.take(tied))
    outer = np.array([columns.first, columns.last])
    sums = _Ends(outer[None], np.ones((1, *outer.shape))).sums(columns, size, mean, second)
    between = columns.sum(with_next(np.multiply, mean, columns.last))
    if len(chosen := block.categorical.nonzero()[0]):
        values, levels = columns.entries(chosen), columns.take(chosen)
        # Any category may be the one whose last row has no successor.
        kept = levels.subtract(size[values], 1.0 / levels.lengths)
        sums[..., chosen] = [[levels.dot(kept, mean[values])], [levels.dot(kept, second[values])]]
        between[chosen] = _across_any_edges(levels, mean[values])
    return LaggedSums(sums[0], sums[1], inside + between).correlation(n_pairs)


def differences_of(block: SortedBlock) -> Differences:
    """Return nCor_|Δ| for each column of a block, and the differences behind it."""
    columns, n_pairs = block.columns, block.target.n_rows - 3
    if block.values is None:
        edges = with_next(np.subtract, block.y, columns.last)
        np.abs(edges, out=edges)
        sums = ncor_abs_diff(edges.reshape(block.shape)[:, :-1])
        return Differences(sums.correlation(n_pairs), edges)

    categorical = block.categorical.nonzero()[0]
    if len(categorical) < block.n_columns:
        sums, edges = (two_valued_in_order if block.target.is_two_valued else _in_order)(block)
        statistics = sums.correlation(n_pairs)
    else:
        edges, statistics = np.zeros(columns.size), np.empty(block.n_columns)
    if len(categorical):
        sums, edges[columns.entries(categorical)] = _in_any_order(block, categorical)
        statistics[categorical] = sums.correlation(n_pairs)
    return Differences(statistics, edges)


def _in_order(block: SortedBlock) -> tuple[LaggedSums, Floats]:
    """Also return each value's expected |Δ| to the next.

    Away from ties that is the plain difference, so only the values near them take more steps.
    """
    columns = block.columns
    # A lacks the last two differences and B the first two. Index 0 is the start, 1 the end.
    outer = np.array([columns.first, columns.last])
    second = np.minimum(np.maximum(outer + _INWARD, columns.first), columns.last)
    near, has_next = _near_ties(block, np.concatenate([outer, second]))
    edges = with_next(np.subtract, block.y_means, columns.last)
    np.abs(edges, out=edges)
    near_edges = edges.take(near)
    edges[near] = 0.0
    totals = np.array([columns.sum(edges), columns.dot(edges, edges)])[:, None]

    size, variance, gini, after, products = _sketched(block, near, has_next)
    edge_squares = near_edges * near_edges + with_next(np.add, variance, ~has_next)
    edges[near] = near_edges = np.where(has_next, after, near_edges)
    # The first difference that starts in each value, and the last that ends in it.
    first, last = edges.copy(), np.concatenate([edges[-1:], edges[:-1]])
    tied = (size > 1.0).nonzero()[0]
    first[near[tied]] = last[near[tied]] = gini[tied]
    last[columns.last] = 0.0
    last[:-1] *= first[1:]
    nears = FilledSegments(near.searchsorted(columns.edges))
    products = columns.sum(last) + nears.sum(products)
    del first, last

    outer, second = near.searchsorted(outer), near.searchsorted(second)
    outer_edge, second_edge = np.minimum(outer, second), np.maximum(second - (_INWARD < 0), 0)
    is_single, n_inside = size[outer] == 1.0, size - 1.0
    inside = _Ends(
        np.array([outer, second]),
        np.array([np.minimum(n_inside[outer], 2.0), is_single & (size[second] > 1.0)]),
    )
    across = _Ends(
        np.array([outer_edge, second_edge]),
        np.array([size[outer] <= 2.0, is_single & (size[second] == 1.0)], dtype=float),
    )
    inside_squares = 2.0 * variance * size / np.maximum(n_inside, 1.0)
    totals = totals + inside.sums(nears, n_inside, gini, inside_squares)
    totals += across.sums(nears, np.ones(len(size)), near_edges, edge_squares)
    return LaggedSums(totals[0], totals[1], products), edges


class _Ends(NamedTuple):
    """The terms that only A or only B has, as (n_terms, 2, k)."""

    places: Ints
    counts: Floats

    def sums(self, columns: Segments, counts: Floats, terms: Floats, squares: Floats) -> Floats:
        """Return the totals and the squares of A and of B, if each term occurs ``counts`` times."""
        shared = counts.copy()
        np.subtract.at(shared, self.places.reshape(-1), self.counts.reshape(-1))
        return np.array(
            [
                columns.dot(shared, each) + np.add.reduce(each[self.places] * self.counts)
                for each in (terms, squares)
            ]
        )


def _near_ties(block: SortedBlock, ends: Ints) -> tuple[Ints, Bools]:
    """Return the tied values of ordered columns, their neighbours, and the ``ends`` with theirs.

    Also tell whether the next value of its column is among them.
    """
    assert block.values is not None
    is_tied = block.values.lengths > 1
    if np.count_nonzero(block.categorical):
        is_tied &= block.columns.repeat(~block.categorical)
    is_tied[ends] = True
    is_near = np.zeros(len(is_tied) + 1, dtype=bool)
    np.logical_or(is_tied[1:], is_tied[:-1], out=is_near[:-2])
    is_near[1:-1] |= is_tied[:-1]
    is_near[ends] = True
    near = is_near.nonzero()[0]
    is_near[block.columns.first] = False
    return near, is_near[1:].take(near)


def _sketched(block: SortedBlock, near: Ints, has_next: Bools) -> Floats:
    """Return as rows the size, variance, gini, edge to the next, and products inside of each."""
    found = np.empty((5, len(near)))
    for span in spans(len(near), _SKETCHES_AT_ONCE):
        # One more value on either side is the neighbour of those in the span.
        wider = slice(max(span.start - 1, 0), span.stop + 1)
        own = slice(span.start - wider.start, span.stop - wider.start)
        moments = Moments.of(block, near[wider])
        edges = Sketch.of(moments).to_neighbours(has_next[wider])
        products = _products_inside(block, moments, edges)
        fields = moments.size, moments.variance, moments.gini, edges.after, products
        for row, field in zip(found, fields, strict=True):
            row[span] = field[own]
    return found


def _products_inside(block: SortedBlock, moments: Moments, edges: Edges) -> Floats:
    """Sum A·B wherever the difference between the two lies inside a value."""
    size, gini = moments.size, moments.gini
    of_more = gini * (edges.before + edges.after + (size - 3.0) * gini)  # 0 for one row
    products = of_more + (edges.before * edges.after - of_more) * (size == 2.0) + edges.dependence
    # Two differences inside one value are drawn without replacement.
    if len(large := (size > 3.0).nonzero()[0]):
        products[large] -= (size[large] - 3.0) * moments.gini_variance(block, large)
    return products


def _in_any_order(block: SortedBlock, chosen: Ints) -> tuple[LaggedSums, Floats]:
    """The same for some columns in which any value is as likely a neighbour as another."""
    n_rows, columns = block.target.n_rows, block.columns.take(chosen)
    moments = Moments.of(block, block.columns.entries(chosen))
    size, mean, variance, gini = moments[:4]
    edges = Sketch.of(moments).to_any_other(columns)
    totals = columns.sum((size - 1) * gini + edges.after)
    squares = columns.sum(mean * mean + variance) * (1 - 1 / columns.lengths)
    squares = 2 * (columns.dot(size, variance) + squares - _across_any_edges(columns, mean))
    products = _across_any_edges(columns, np.where(size > 1, gini, edges.after))
    products += columns.sum(_products_inside(block, moments, edges))
    kept = (n_rows - 3) / (n_rows - 1)
    totals, squares = np.array([[totals] * 2, [squares] * 2]) * kept
    return LaggedSums(totals, squares, products), edges.after


def _across_any_edges(columns: Segments, terms: Floats) -> Floats:
    """Return the expected sum of the products of neighbours' terms, over all orders of values."""
    return (columns.sum(terms) ** 2 - columns.dot(terms, terms)) / columns.lengths
