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
from ..order import Layout
from ._combination import NullTest
from ._copies import Copies
from ._law import ScoreLaw
from ._moments import FINE_CELLS
from ._scores import Scores
from ._sums import ColumnSums, Neighbours, NullSums, Scatter, mean_of_units

_COUNTLESS = 1e30  # pairs, so that the products' scatter is taken about 0


def totals_of(
    scores: Scores, sums: ColumnSums, kernel_weights: Floats, layout: Layout, copies: Copies | None
) -> NullTest | None:
    """It counts for the columns that ``are_totals`` marks. Return None if there is none."""
    needed = sums.may_be_copies
    if np.count_nonzero(needed):
        needed = needed & _weighting_is_biased(scores, sums, layout)
    if copies is not None:
        # A level may hold all the much-copied rows, and then the units do not show them.
        unseen = copies.design_effect > UNSEEN_COPIES * sums.null.design_effect
        needed = needed | (unseen & layout.many_valued & (layout.parts.lengths > 1))
    if not np.count_nonzero(needed := needed & (sums.null.variance > 0)):
        return None
    kernel_weights = kernel_weights.copy()
    kernel_weights[:, FINE_CELLS] = 0  # their borders depend on the copies
    return NullTest(_null_sums(scores, sums, layout, copies, needed), kernel_weights)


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


def _null_sums(
    scores: Scores, sums: ColumnSums, layout: Layout, copies: Copies | None, needed: Bools
) -> NullSums:
    columns, analysis, by_rows = layout.block.columns, sums.by_rows, sums.weightings[0]
    variances, law = _variances(scores, sums, layout, copies)
    of_cells = layout.cells.sum(variances).reshape(columns.count, -1)
    of_levels = layout.with_rest(variances[layout.part_values], row_sums(of_cells))
    products = scores.neighbour_products(mean_of_units(scores, by_rows, layout), columns)
    assert by_rows.units is not None
    products *= with_next(np.multiply, by_rows.units, columns.last)
    ones = np.ones(columns.count)
    return NullSums(
        analysis=analysis._replace(mean=np.zeros(analysis.mean.shape)),  # the squares are centred
        law=law._replace(is_one_law=ones),
        variance=ones,
        n_units=analysis.weight,
        cells=Scatter(of_cells, analysis.cell_weights[:, -of_cells.shape[1] :]),
        levels=Scatter(of_levels, analysis.level_weights),
        neighbours=Neighbours(
            ones * _COUNTLESS, columns.sum(products), columns.dot(products, products)
        ),
        guard_share=ones,
        design_effect=ones,
        are_totals=needed,
    )
