"""How much each value's mean score counts, when rows with equal values may be copies.

In a many-valued column, the rows of a value are taken to share a random effect with intraclass
correlation ρ. The mean of n of them then has variance σ²(1 + (n − 1)ρ)/n (Kish, 1965), and its
weight is the inverse: n for independent rows, and 1 for copies.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints, clamp, quotient, ratio
from ..._utils._segments import Segments
from ..order import Layout, Weights
from ._scores import Scores

_NO_VARIANCE = 1e-12  # of the mean square


class Clustering(NamedTuple):
    """How the rows of a unit agree. Arrays have an entry for each column, unless they say so."""

    correlation: Floats  # ρ
    precision: Floats  # one over the standard error of ρ
    typical_others: Floats  # the other rows in a typical row's unit
    inflation: Floats  # of each value: 1 + eρ, where e is n − 1, or for a level the typical one
    tied: Ints  # the units with several rows
    columns: Segments  # those of each column
    within: Floats  # of each of them: the variance of its rows' scores

    @classmethod
    def of(cls, scores: Scores, by_rows: Weights, layout: Layout) -> "Clustering | None":
        """Return None if no unit has several rows."""
        every, units = layout.block.columns, by_rows.units
        if units is None or not len(tied := (units > 1.0).nonzero()[0]):
            return None
        n_rows = by_rows.levels[layout.parts.last]
        per_row = quotient(1.0, n_rows)
        totals, squares = scores.totals(units, every).T, every.dot(units, scores.mean_squares)
        variance = ratio(squares - np.vecdot(totals, totals) * per_row, n_rows - 1.0)

        columns, sizes = Segments(tied.searchsorted(every.edges)), units.take(tied)
        n_others, within = sizes - 1.0, scores.variances(tied)
        n_repeats = columns.sum(n_others)
        unexplained = ratio(columns.dot(sizes, within), n_repeats * variance)
        is_known = (n_repeats > 0.0) & (variance * n_rows > _NO_VARIANCE * squares)
        correlation = clamp(1.0 - unexplained, 0.0, 1.0) * is_known
        # The rows of a level come in copies as often as the others do.
        typical_others = columns.dot(sizes, n_others) * per_row
        inflation = np.ones(every.size)
        inflation[tied] = 1.0 + n_others * columns.repeat(correlation)
        inflation[layout.levels] = (1.0 + typical_others * correlation)[layout.level_columns]
        precision = np.sqrt(ratio(0.5 * n_rows * n_repeats, n_rows - n_repeats))
        return cls(correlation, precision, typical_others, inflation, tied, columns, within)


def weigh_values(
    by_rows: Weights, layout: Layout, clustering: Clustering | None, design_effect: Floats | None
) -> Weights:
    """``design_effect`` further divides the weights of each column."""
    if clustering is None and design_effect is None:
        return by_rows
    weights = 1.0 if by_rows.values is None else by_rows.values
    if clustering is not None:
        weights = weights / clustering.inflation
    if design_effect is not None:
        weights = weights / layout.block.columns.repeat(design_effect)
    return layout.weigh(np.asarray(weights), by_rows.df)
