"""The weighted analysis of variance of a block's columns, over their cells and their levels."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, row_sums
from ..order import Layout, Weights, all_scales, sum_scales
from ._scores import Scores


class Analysis(NamedTuple):
    """Of k columns, each cut in several ways: into 3, 9, ... cells, and last into its levels."""

    weight: Floats  # (k,): W = Σ w
    mean: Floats  # (k, dimensions)
    between: Floats  # (k, cuts): Σ |S|²/W over the parts, where S = Σ w·(score − mean)
    df: Floats  # (k, cuts); 0 for a cut that does not apply
    cell_weights: Floats  # (k, cells of every scale)
    cell_totals: Floats  # (k, dimensions, cells of every scale)
    n_levels: Ints  # (k,), with all other values as one more
    level_weights: Floats  # flat
    level_between: Floats

    def exceeds(self, z: Floats | float, variance: Floats) -> Bools:
        """Tell whether the chi-square of any cut is z standard errors above its mean."""
        limit = (self.df + z * np.sqrt(self.df + self.df)) * variance[:, None]
        return row_sums(np.maximum(self.between - limit, 0.0) * self.df) > 0.0


def analyse(scores: Scores, weights: Weights, layout: Layout) -> Analysis:
    """Sum the scores over the parts of each column."""
    k, parts = layout.block.n_columns, layout.parts
    totals = scores.totals(weights.values, layout.cells).reshape(-1, k, layout.most_cells + 1)
    mean = (row_sums(totals) * weights.per_total).T
    totals = all_scales(totals.swapaxes(0, 1))
    totals -= weights.cells[:, None] * mean[..., None]
    between = sum_scales(squared_norms(totals) * weights.per_cell)
    if len(layout.levels):
        level_between = scores.level_between(weights, mean, layout)
        between[:, -1] = parts.sum(level_between)
    else:
        level_between = np.zeros(k)
    cells = weights.cells if len(weights.cells) == k else weights.cells.repeat(k, axis=0)
    return Analysis(
        weights.total,
        mean,
        between,
        weights.df,
        cells,
        totals,
        parts.lengths,
        weights.levels,
        level_between,
    )


def squared_norms(totals: Floats) -> Floats:
    """Return |S|², for totals with the dimensions on the second axis."""
    return np.square(totals[:, 0]) if totals.shape[1] == 1 else np.square(totals).sum(axis=1)
