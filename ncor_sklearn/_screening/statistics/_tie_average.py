"""The two statistics averaged over every order of the tied rows, with no randomness.

Each sum in equation 12 is replaced by its expectation. A difference lies *inside* a value, where
its expectation is Gini's mean difference, or on the *edge* between two values. Categories are
averaged over their own order too.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..._utils._segments import Segments, with_next
from ..order import SortedBlock
from ._ends import Ends
from ._moments import Moments
from ._near_ties import in_order
from ._paper import LaggedSums, ncor, ncor_abs_diff
from ._sketch import Sketch, products_inside
from ._two_valued import two_valued_in_order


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
    inside = block.tied_columns.sum(
        size.take(tied) * np.square(mean.take(tied)) - second.take(tied)
    )
    outer = np.array([columns.first, columns.last])
    sums = Ends(outer[None], np.ones((1, *outer.shape))).sums(columns, size, mean, second)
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
        sums, edges = (two_valued_in_order if block.target.is_two_valued else in_order)(block)
        statistics = sums.correlation(n_pairs)
    else:
        edges, statistics = np.zeros(columns.size), np.empty(block.n_columns)
    if len(categorical):
        sums, edges[columns.entries(categorical)] = _in_any_order(block, categorical)
        statistics[categorical] = sums.correlation(n_pairs)
    return Differences(statistics, edges)


def _in_any_order(block: SortedBlock, chosen: Ints) -> tuple[LaggedSums, Floats]:
    """As ``in_order``, for some columns in which any value is as likely a neighbour as another."""
    n_rows, columns = block.target.n_rows, block.columns.take(chosen)
    moments = Moments.of(block, block.columns.entries(chosen))
    size, mean, variance, gini = moments.size, moments.mean, moments.variance, moments.gini
    edges = Sketch.of(moments).to_any_other(columns)
    totals = columns.sum((size - 1) * gini + edges.after)
    squares = columns.sum(mean * mean + variance) * (1 - 1 / columns.lengths)
    squares = 2 * (columns.dot(size, variance) + squares - _across_any_edges(columns, mean))
    products = _across_any_edges(columns, np.where(size > 1, gini, edges.after))
    products += columns.sum(products_inside(block, moments, edges))
    kept = (n_rows - 3) / (n_rows - 1)
    totals, squares = np.array([[totals] * 2, [squares] * 2]) * kept
    return LaggedSums(totals, squares, products), edges.after


def _across_any_edges(columns: Segments, terms: Floats) -> Floats:
    """Return the expected sum of the products of neighbours' terms, over all orders of values."""
    return (columns.sum(terms) ** 2 - columns.dot(terms, terms)) / columns.lengths
