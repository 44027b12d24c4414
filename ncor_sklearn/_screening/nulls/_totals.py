"""The test of the units' totals, for a column whose rows are copied more often for some y.

Oversampling does that, and so does a join in which large customers have more orders. A value's
weight then depends on y, so weighted means differ between crowded and sparse values with no effect
at all. A plain total has mean 0 everywhere, and its own square shows its variance.
"""

import numpy as np

from ..._rows import MIN_UNITS
from ..._utils._arrays import Bools, Floats, ratio, row_dots, row_sums
from ..._utils._segments import with_next
from .._constants import MAX_WEIGHTING_BIAS, UNSEEN_COPIES
from ..order import Layout, all_scales
from ._combination import FINE_KERNELS, combined
from ._copies import Copies
from ._form import Variances, own_form
from ._law import ScoreLaw
from ._moments import moments_with, scales_of
from ._scores import Scores
from ._sums import ColumnSums, mean_of_units


def least_log_pvalues(
    scores: Scores, sums: ColumnSums, kernel_weights: Floats, layout: Layout, copies: Copies | None
) -> Floats:
    """Return the log p-value of the totals for the columns that need it, and −∞ for the others."""
    least = np.full(layout.block.n_columns, -np.inf)
    needed = sums.may_be_copies
    if needed.any():
        needed = needed & _weighting_is_biased(scores, sums, layout)
    if copies is not None:
        # A level may hold all the much-copied rows, and then the units do not show them.
        unseen = copies.design_effect > UNSEEN_COPIES * sums.null.design_effect
        needed = needed | (unseen & layout.many_valued & (layout.parts.lengths > 1))
    if needed.any():
        least[needed] = _log_pvalues(scores, sums, kernel_weights, layout, copies)[needed]
    return least


def _weighting_is_biased(scores: Scores, sums: ColumnSums, layout: Layout) -> Bools:
    """Tell whether the weights move the mean of the units by more than a test can ignore."""
    plain, weighted = (mean_of_units(scores, each, layout) for each in sums.weightings)
    weight = sums.null.analysis.level_weights[layout.parts.last]
    bias = row_dots(plain - weighted, plain - weighted) * weight
    return bias > MAX_WEIGHTING_BIAS**2 * sums.null.variance * sums.null.law.square_trace


def _variances(
    scores: Scores, sums: ColumnSums, layout: Layout, copies: Copies | None
) -> tuple[Floats, ScoreLaw]:
    """Return the variance of each value's total, and the law of the totals."""
    columns, mean, by_rows = layout.block.columns, sums.by_rows.mean, sums.weightings[0]
    assert by_rows.values is not None
    assert by_rows.units is not None
    distances = scores.squared_distances(mean, columns)
    mean_squares, variances = scores.variances() + distances, distances * np.square(by_rows.units)
    squares = columns.dot(by_rows.units, mean_squares)
    effect = np.maximum(ratio(columns.sum(variances), squares), 1)
    # A part that has none of the loud rows, by chance, shows too small a variance.
    pooled = sums.row_variance * by_rows.levels[layout.parts.last]
    variances *= columns.repeat(np.maximum(ratio(pooled, squares), 1))
    levels, column = layout.levels, layout.level_columns
    of_a_row = np.maximum(mean_squares[levels], sums.row_variance[column])
    # The rows of a level come in copies as the units' do.
    sizes, of_level = by_rows.values[levels], effect[column]
    # A value may be common only because a few much-copied rows met there. Then it is one unit.
    as_one = sizes * distances[levels] * (sizes < MIN_UNITS * of_level)
    variances[levels] = sizes * np.maximum(of_a_row * of_level, as_one)
    law = scores.law_of_totals(by_rows.units, mean, columns).for_columns(columns.count)
    if copies is None:
        return variances, law
    unseen = (copies.design_effect > UNSEEN_COPIES * effect) & (layout.parts.lengths > 1)
    variances *= columns.repeat(np.where(unseen, copies.design_effect / effect, 1))
    return variances, law.where(unseen, scores.law.under_copies(*copies))


def _log_pvalues(
    scores: Scores, sums: ColumnSums, kernel_weights: Floats, layout: Layout, copies: Copies | None
) -> Floats:
    """Test by every kernel but the fine cells, whose borders depend on the copies."""
    columns, analysis, by_rows = layout.block.columns, sums.by_rows, sums.weightings[0]
    variances, law = _variances(scores, sums, layout, copies)
    of_cells = layout.cells.sum(variances).reshape(columns.count, -1)
    of_levels = layout.with_rest(variances[layout.part_values], row_sums(of_cells))
    scales = scales_of(analysis)
    variances = np.append(all_scales(of_cells)[:, scales.cells], of_levels)
    weights = analysis.cell_weights[:, scales.cells]
    moments = moments_with(
        Variances(variances, np.zeros(len(variances))),
        np.append(weights, analysis.level_weights),
        np.append(np.zeros(weights.size), analysis.level_between),
        analysis.cell_totals[..., scales.cells],
        analysis.n_levels,
        scales,
    )
    products = scores.neighbour_products(mean_of_units(scores, by_rows, layout), columns)
    assert by_rows.units is not None
    products *= with_next(np.multiply, by_rows.units, columns.last)
    form, kernel_weights = own_form(moments, law.take(slice(None))), kernel_weights.copy()
    kernel_weights[:, FINE_KERNELS] = 0
    return combined(form, columns.sum(products), columns.dot(products, products), kernel_weights)
