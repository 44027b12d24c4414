"""From a column's sums to its one p-value."""

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, ratio
from ..._utils._segments import Segments
from ..._utils._tails import QuadraticForm, combine
from .._constants import COSINE_WEIGHTS, COSINES, LEVELS_WEIGHT, WORTH_GUARDING
from ..order import CELL_COUNTS, Layout, all_scales, scale_runs
from ._analysis import squared_norms
from ._form import Moments, Parts, own_form, own_variances, pooled_form
from ._kernels import cosine_moments, neighbour_variances, own_anova_moments, pooled_anova_cubes
from ._sums import ColumnSums

_FIRST_ANOVA = 2  # 27 cells; the cosines cover what is coarser
_N_COSINES = len(COSINES)


def kernel_weights(sums: ColumnSums, layout: Layout, has_neighbours: Bools | bool = True) -> Floats:
    """Weigh each column's kernels: cosines, the cells from 27 on, levels and neighbours."""
    block, analysis = layout.block, sums.analysis
    ordered = ~block.categorical
    counts = CELL_COUNTS[_FIRST_ANOVA : analysis.df.shape[1] - 1]
    most = np.minimum(layout.n_cells, block.columns.lengths // 2) * layout.many_valued
    weights = np.zeros((block.n_columns, _N_COSINES + len(counts) + 2))
    weights[ordered, :_N_COSINES] = COSINE_WEIGHTS
    weights[:, _N_COSINES:-2] = counts <= most[:, None]
    if len(layout.levels):
        in_levels = 1 - ratio(analysis.level_weights[layout.parts.last], analysis.weight)
        weights[:, -2] = LEVELS_WEIGHT * np.sqrt(np.maximum(in_levels, 0)) * (analysis.n_levels > 1)
    weights[:, -1] = np.sqrt(sums.neighbours.n_pairs / block.target.n_rows)
    weights[:, -1] *= ordered & has_neighbours
    return weights


def log_pvalues(sums: ColumnSums, weights: Floats, columns: Ints) -> Floats:
    """Combine some columns' kernels under each kind of variance; the larger p-value stands."""
    excess, (pooled, own) = sums.neighbours.excess, neighbour_variances(sums.neighbours, sums.law)
    levels = Segments.of_lengths(sums.analysis.n_levels)
    moments = _pooled_moments(sums, levels, columns)
    forms = pooled_form(moments, sums.law.take(columns), sums.n_units[columns])
    result = _combined(forms, excess[columns], pooled[columns], weights[columns])
    result *= sums.variance[columns] > 0
    small = (result < np.log(WORTH_GUARDING)).nonzero()[0]
    if len(columns := columns[small]):
        forms = own_form(_own_moments(sums, columns, levels), sums.law.take(columns))
        guards = _combined(forms, excess[columns], own[columns], weights[columns])
        result[small] = np.maximum(result[small], guards)
    return result


def neighbour_log_pvalues(sums: ColumnSums) -> Floats:
    """Test the numerator of nCor alone."""
    variance = np.maximum(*neighbour_variances(sums.neighbours, sums.law))
    return QuadraticForm(sums.neighbours.excess, variance).log_pvalue() * (sums.variance > 0)


def _combined(forms: QuadraticForm, excess: Floats, variance: Floats, weights: Floats) -> Floats:
    """The last kernel is that of the neighbours, with its statistic and variance."""
    fields = np.empty((len(forms), *weights.shape))
    for field, others, last in zip(fields, forms, QuadraticForm(excess, variance), strict=True):
        field[:, :-1], field[:, -1] = others, last
    return combine(QuadraticForm._make(fields).log_pvalue(), weights)


def _pooled_moments(sums: ColumnSums, levels: Segments, chosen: Ints) -> Moments:
    analysis, finest = sums.analysis, slice(-sums.cells.squares.shape[1], None)
    weights, totals = analysis.cell_weights[chosen], analysis.cell_totals[chosen, :, finest]
    if (weights == weights[0]).all():  # as without ties
        weights = weights[:1]
    first = min(_FIRST_ANOVA, analysis.df.shape[1] - 1)
    df = analysis.df[chosen, first:]
    cubes = np.zeros(df.shape)
    if df.shape[1] > 1:
        fine, runs = _fine_scales(weights)
        cubes[:, :-1] = pooled_anova_cubes(weights[:, fine].reshape(-1), runs).reshape(
            len(weights), -1
        )
    if levels.size > levels.count:
        cubes[:, -1] = pooled_anova_cubes(analysis.level_weights, levels)[chosen]
    moments = _side_by_side(
        cosine_moments(weights[:, finest], totals, weights[:, finest]),
        Moments(analysis.between[chosen, first:], df, df, df, cubes),
    )
    moments.quadratic[:] *= ratio(1.0, sums.variance[chosen, None])
    return moments


def _own_moments(sums: ColumnSums, chosen: Ints, levels: Segments) -> Moments:
    """The cells of every scale and the levels are one flat array of parts."""
    analysis, k, finest = sums.analysis, len(chosen), slice(-sums.cells.squares.shape[1], None)
    weights, totals = analysis.cell_weights[chosen], analysis.cell_totals[chosen]
    mean, at = analysis.mean[chosen, :, None], levels.entries(chosen)
    squares, variance_weights = all_scales(np.array([each[chosen] for each in sums.cells]))
    squares -= (mean * (totals + totals + weights[:, None] * mean)).sum(axis=1)
    scales = scale_runs(weights.shape[1])
    runs = Segments.of_lengths(np.append(np.tile(scales.lengths, k), analysis.n_levels[chosen]))
    lengths = np.append(np.full(k, scales.size), analysis.n_levels[chosen])
    shared = [sums.variance, sums.guard_share, sums.n_units, sums.law.square_trace]
    shared = np.array([*shared, sums.law.is_one_law])[:, np.append(chosen, chosen)]
    variance, *shared = shared.repeat(lengths, axis=1)
    parts = Parts(
        np.append(weights, analysis.level_weights[at]),
        np.append(ratio(squared_norms(totals), weights), analysis.level_between[at]) / variance,
        np.append(squares, sums.levels.squares[at]) / variance,
        np.append(variance_weights, sums.levels.variance_weights[at]),
        *shared,
    )
    variances, noise = own_variances(parts)
    of_cells = [each[: weights.size].reshape(k, -1)[:, finest] for each in (variances, noise)]
    cosines = cosine_moments(weights[:, finest], totals[..., finest], *of_cells)
    cosines.quadratic[:] /= sums.variance[chosen, None]
    found = np.array(own_anova_moments(parts.weights, parts.between, variances, noise, runs))
    of_scales = found[:, :-k].reshape(len(found), k, -1)[..., _FIRST_ANOVA:]
    return _side_by_side(cosines, Moments._make(np.append(of_scales, found[:, -k:, None], axis=2)))


def _fine_scales(cells: Floats) -> tuple[slice, Segments]:
    """Return the entries of the scales from 27 cells on, and a run for each column and scale."""
    scales = scale_runs(cells.shape[1])
    lengths = scales.lengths[None, _FIRST_ANOVA:].repeat(len(cells), axis=0)
    return slice(scales.first[_FIRST_ANOVA], None), Segments.of_lengths(lengths.reshape(-1))


def _side_by_side(cosines: Moments, others: Moments) -> Moments:
    """Join the kernels of two kinds. A field with one row serves all columns."""
    k, width = others.quadratic.shape
    fields = np.empty((len(others), k, _N_COSINES + width))
    for field, first, second in zip(fields, cosines, others, strict=True):
        field[:, :_N_COSINES], field[:, _N_COSINES:] = first, second
    return Moments._make(fields)
