"""How much each value's mean score counts, when rows with equal values may be copies.

In a many-valued column, the rows of a value are taken to share a random effect with intraclass
correlation ρ. The mean of n of them then has variance σ²(1 + (n − 1)ρ)/n (Kish, 1965), and its
weight is the inverse: n for independent rows, and 1 for copies.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, clamp, ratio
from ..order import Layout, Weights
from ._scores import Scores

_NO_VARIANCE = 1e-12  # of the mean square


class Clustering(NamedTuple):
    """How the rows of a unit agree. Arrays have an entry for each column, unless they say so."""

    correlation: Floats  # ρ
    precision: Floats  # one over the standard error of ρ
    typical_others: Floats  # the other rows in a typical row's unit
    inflation: Floats  # of each value: 1 + eρ, where e is n − 1, or for a level the typical one
    within: Floats  # of each value: the variance of its rows' scores

    @classmethod
    def of(cls, scores: Scores, by_rows: Weights, layout: Layout) -> "Clustering | None":
        """Return None if no unit has several rows."""
        columns, sizes = layout.block.columns, by_rows.units
        if sizes is None or sizes.max() <= 1:
            return None
        n_others, within = np.maximum(sizes, 1), scores.variances()
        n_others -= 1
        n_rows, n_repeats = by_rows.levels[layout.parts.last], columns.sum(n_others)
        totals, squares = scores.totals(sizes, columns), columns.dot(sizes, scores.mean_squares)
        per_row = ratio(1.0, n_rows)
        variance = ratio(squares - np.vecdot(totals.T, totals.T) * per_row, n_rows - 1)
        unexplained = ratio(columns.dot(sizes, within), n_repeats * variance)
        is_known = (n_repeats > 0) & (variance * n_rows > _NO_VARIANCE * squares)
        correlation = clamp(1 - unexplained, 0, 1) * is_known
        # The rows of a level come in copies as often as the others do.
        typical_others = columns.dot(sizes, n_others) * per_row
        n_others[layout.levels] = typical_others[layout.level_columns]
        inflation = np.multiply(n_others, columns.repeat(correlation), out=n_others)
        inflation += 1
        precision = np.sqrt(ratio(n_rows * n_repeats, 2 * (n_rows - n_repeats)))
        return cls(correlation, precision, typical_others, inflation, within)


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
    return layout.weigh(np.asarray(weights))
