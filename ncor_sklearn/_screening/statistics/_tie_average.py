"""The two statistics averaged over every order of the tied rows, with no randomness.

Each sum in equation 12 is replaced by its expectation. A difference lies *inside* a value, where
its expectation is Gini's mean difference, or on the *edge* between two values. Categories are
averaged over their own order too.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, spans
from ..._utils._segments import Segments, with_next
from ..order import SortedBlock
from ._moments import Moments
from ._paper import LaggedSums, ncor, ncor_abs_diff
from ._sketch import Edges, Sketch
from ._two_valued import two_valued_in_order

_SKETCHES_AT_ONCE = 2**13  # each takes about 40 numbers, which should stay in the cache


class Differences(NamedTuple):
    ncor_abs_diff: Floats  # of each column
    edges: Floats  # of each value: the expected |y − y'| to the next, and 0 for a column's last
    gini: Floats | None = None  # and within it, if there are ties


def ncor_of(block: SortedBlock) -> Floats:
    """Return nCor for each column of a block."""
    columns, size, n_pairs = block.columns, block.sizes, block.target.n_rows - 1
    if size is None:
        return ncor(block.y.reshape(block.x.shape)).correlation(n_pairs)
    mean, second = block.y_means, block.y_mean_squares
    # The n − 1 steps inside a value each join two different rows of it.
    inside = columns.sum(size * mean * mean - second)
    ends = _Ends(np.array([[columns.first, columns.last]]), np.ones((1, 2, block.n_columns)))
    sums = ends.sums(columns, size, mean, second)
    between = columns.sum(with_next(np.multiply, mean, columns.last))
    if block.categorical.any():
        # Any category may be the one whose last row has no successor.
        kept = size - columns.repeat(1 / columns.lengths)
        in_any_order = np.array([[columns.dot(kept, mean)], [columns.dot(kept, second)]])
        sums = np.where(block.categorical, in_any_order, sums)
        between = np.where(block.categorical, _across_any_edges(columns, mean), between)
    return LaggedSums(sums[0], sums[1], inside + between).correlation(n_pairs)


def differences_of(block: SortedBlock) -> Differences:
    """Return nCor_|Δ| for each column of a block, and the differences behind it."""
    columns, n_pairs = block.columns, block.target.n_rows - 3
    if block.values is None:
        edges = with_next(np.subtract, block.y, columns.last)
        np.abs(edges, out=edges)
        sums = ncor_abs_diff(edges.reshape(block.x.shape)[:, :-1])
        return Differences(sums.correlation(n_pairs), edges)

    moments = Moments.of(block)
    edges, statistics = np.zeros(columns.size), np.empty(block.n_columns)
    categorical = block.categorical.nonzero()[0]
    if len(categorical) < block.n_columns:
        in_order = two_valued_in_order if block.target.is_two_valued else _in_order
        statistics = in_order(block, moments, edges).correlation(n_pairs)
    if len(categorical):
        statistics[categorical] = _in_any_order(block, moments, categorical).correlation(n_pairs)
    return Differences(statistics, edges, moments.gini)


def _in_order(block: SortedBlock, moments: Moments, edges: Floats) -> LaggedSums:
    """``edges`` is filled with the expected |Δ| to the next value."""
    columns, (size, mean, variance, gini) = block.columns, moments
    np.abs(with_next(np.subtract, mean, columns.last), out=edges)
    edge_squares = with_next(np.add, variance, columns.last)
    edge_squares += edges * edges
    is_tied = size > 1
    if block.categorical.any():
        is_tied &= columns.repeat(~block.categorical)
    products = _around_tied_values(block, moments, is_tied, edges)
    # The first difference that starts in each value, and the last that ends in it.
    tied = is_tied.nonzero()[0]
    first, last = edges.copy(), np.append(0.0, edges[:-1])
    first[tied] = last[tied] = gini[tied]
    last[columns.last] = 0
    last[:-1] *= first[1:]
    products += columns.sum(last)
    del first, last

    # A lacks the last two differences and B the first two. Index 0 is the start, 1 the end.
    outer, inward = np.array([columns.first, columns.last]), np.array([[1], [-1]])
    second = np.minimum(np.maximum(outer + inward, columns.first), columns.last)
    outer_edge, second_edge = np.minimum(outer, second), np.maximum(second - (inward < 0), 0)
    is_single, n_inside = size[outer] == 1, size - 1
    inside = _Ends(
        np.array([outer, second]),
        np.array([np.minimum(n_inside[outer], 2), is_single & (size[second] > 1)]),
    )
    across = _Ends(
        np.array([outer_edge, second_edge]),
        np.array([size[outer] <= 2, is_single & (size[second] == 1)], dtype=float),
    )
    inside_squares = 2 * variance * size / np.maximum(n_inside, 1)
    totals = inside.sums(columns, n_inside, gini, inside_squares)
    totals += across.sums(columns, np.ones(len(size)), edges, edge_squares)
    return LaggedSums(totals[0], totals[1], products)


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
                columns.dot(shared, each) + (each[self.places] * self.counts).sum(axis=0)
                for each in (terms, squares)
            ]
        )


def _around_tied_values(
    block: SortedBlock, moments: Moments, is_tied: Bools, edges: Floats
) -> Floats:
    """Put right the edges beside tied values, and sum the products around their differences."""
    is_near = is_tied.copy()
    is_near[1:] |= is_tied[:-1]
    is_near[:-1] |= is_tied[1:]
    near = is_near.nonzero()[0]
    is_near[block.columns.first] = False
    has_next = np.append(is_near[1:], False).take(near)
    products = np.empty(len(near))
    for span in spans(len(near), _SKETCHES_AT_ONCE):
        # One more value on either side is the neighbour of those in the span.
        wider = slice(max(span.start - 1, 0), span.stop + 1)
        own = slice(span.start - wider.start, span.stop - wider.start)
        values = near[wider]
        some = moments.take(values)
        found = Sketch.of(block, some, values).to_neighbours(has_next[wider])
        products[span] = _products_inside(block, some, values, found)[own]
        edges[near[span]] = np.where(has_next[span], found.after[own], edges[near[span]])
    return Segments(near.searchsorted(block.columns.edges)).sum(products)


def _products_inside(block: SortedBlock, moments: Moments, values: Ints, edges: Edges) -> Floats:
    """Sum A·B wherever the difference between the two lies inside a value."""
    size, gini = moments.size, moments.gini
    products = gini * (edges.before + edges.after + (size - 3) * gini) * (size > 2)
    products += edges.before * edges.after * (size == 2) + edges.dependence * (size > 1)
    # Two differences inside one value are drawn without replacement.
    large = (size > 3).nonzero()[0]
    if len(large):
        products[large] -= (size[large] - 3) * moments.take(large).gini_variance(
            block, values[large]
        )
    return products


def _in_any_order(block: SortedBlock, moments: Moments, chosen: Ints) -> LaggedSums:
    """Return the sums of some columns, if any value is as likely a neighbour as another."""
    values, n_rows = block.columns.entries(chosen), block.target.n_rows
    columns, moments = block.columns.take(chosen), moments.take(values)
    size, mean, variance, gini = moments
    edges = Sketch.of(block, moments, values).to_any_other(columns)
    totals = columns.sum((size - 1) * gini + edges.after)
    squares = columns.sum(mean * mean + variance) * (1 - 1 / columns.lengths)
    squares = 2 * (columns.dot(size, variance) + squares - _across_any_edges(columns, mean))
    products = _across_any_edges(columns, np.where(size > 1, gini, edges.after))
    products += columns.sum(_products_inside(block, moments, values, edges))
    kept = (n_rows - 3) / (n_rows - 1)
    return LaggedSums(np.array([totals] * 2) * kept, np.array([squares] * 2) * kept, products)


def _across_any_edges(columns: Segments, terms: Floats) -> Floats:
    """Return the expected sum of the products of neighbours' terms, over all orders of values."""
    return (columns.sum(terms) ** 2 - columns.dot(terms, terms)) / columns.lengths
