"""From a column's sums to its one p-value."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, ratio
from ..._utils._segments import Segments
from ..._utils._tails import QuadraticForm, combine
from .._constants import COSINE_WEIGHTS, COSINES, LEVELS_WEIGHT, WORTH_GUARDING
from ..order import CELL_COUNTS, Layout, all_scales, scale_runs
from ._analysis import squared_norms
from ._form import Moments, Parts, own_form, own_variances, pooled_form
from ._kernels import cosine_moments, neighbour_variances, own_anova_moments, pooled_anova_cubes
from ._sums import NullSums

_FINE = 2  # the scale of 27 cells, which resolve the cosines. Those cover what is coarser
_N_COSINES = len(COSINES)


def kernel_weights(sums: NullSums, layout: Layout, has_neighbours: Bools | bool = True) -> Floats:
    """Weigh each column's kernels: cosines, the cells from 27 on, levels and neighbours."""
    block, analysis = layout.block, sums.analysis
    ordered = ~block.categorical
    counts = Scales.of(analysis.cell_weights.shape[1]).fine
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


def log_pvalues(sums: NullSums, weights: Floats, columns: Ints) -> Floats:
    """Combine some columns' kernels under each kind of variance; the larger p-value stands."""
    excess, (pooled, own) = sums.neighbours.excess, neighbour_variances(sums.neighbours, sums.law)
    levels = Segments.of_lengths(sums.analysis.n_levels)
    moments = _pooled_moments(sums, levels, columns)
    forms = pooled_form(moments, sums.law.take(columns), sums.n_units[columns])
    result = combined(forms, excess[columns], pooled[columns], weights[columns])
    result *= sums.variance[columns] > 0
    small = (result < np.log(WORTH_GUARDING)).nonzero()[0]
    if len(columns := columns[small]):
        own_moments, law = _own_moments(sums, columns, levels), sums.law.take(columns)
        if sums.analysis.mean.shape[1] > 1 and law.is_one_law.all():
            moments = Moments._make(field[small] for field in moments)
            forms = pooled_form(moments, law, sums.n_units[columns], centre=own_moments.trace)
        else:
            forms = own_form(own_moments, law)
        guards = combined(forms, excess[columns], own[columns], weights[columns])
        result[small] = np.maximum(result[small], guards)
    return result


def neighbour_log_pvalues(sums: NullSums) -> Floats:
    """Test the numerator of nCor alone."""
    variance = np.maximum(*neighbour_variances(sums.neighbours, sums.law))
    return QuadraticForm(sums.neighbours.excess, variance).log_pvalue() * (sums.variance > 0)


def combined(forms: QuadraticForm, excess: Floats, variance: Floats, weights: Floats) -> Floats:
    """The last kernel is that of the neighbours, with its statistic and variance."""
    fields = np.empty((len(forms), *weights.shape))
    for field, others, last in zip(fields, forms, QuadraticForm(excess, variance), strict=True):
        field[:, :-1], field[:, -1] = others, last
    return combine(QuadraticForm._make(fields).log_pvalue(), weights)


def _pooled_moments(sums: NullSums, levels: Segments, chosen: Ints) -> Moments:
    analysis, scales = sums.analysis, Scales.of(sums.analysis.cell_weights.shape[1])
    weights = analysis.cell_weights[chosen, scales.start :]
    totals = analysis.cell_totals[chosen, :, scales.coarse]
    if (weights == weights[0]).all():  # as without ties
        weights = weights[:1]
    df, between = (
        each[chosen, -len(scales.fine) - 1 :] for each in (analysis.df, analysis.between)
    )
    cubes = np.zeros(df.shape)
    if len(scales.fine):
        runs = Segments.of_lengths(scales.lengths[None].repeat(len(weights), axis=0).ravel())
        cubes[:, :-1] = pooled_anova_cubes(weights.ravel(), runs).reshape(len(weights), -1)
    if levels.size > levels.count:
        cubes[:, -1] = pooled_anova_cubes(analysis.level_weights, levels)[chosen]
    weights = weights[:, : scales.n_coarse]
    moments = side_by_side(
        cosine_moments(weights, totals, weights), Moments(between, df, df, df, cubes)
    )
    moments.quadratic[:] *= ratio(1.0, sums.variance[chosen, None])
    return moments


def _own_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """All columns' cells and then all their levels are one flat array of parts."""
    analysis, scales, k = sums.analysis, Scales.of(sums.analysis.cell_weights.shape[1]), len(chosen)
    weights = analysis.cell_weights[chosen, scales.start :]
    totals, mean = analysis.cell_totals[chosen, :, scales.start :], analysis.mean[chosen, None]
    cells = all_scales(np.array([each[chosen] for each in sums.cells]))[..., scales.start :]
    cells[0] -= 2 * (mean @ totals)[:, 0] + weights * np.vecdot(mean, mean)
    at, n_levels = levels.entries(chosen), analysis.n_levels[chosen]
    of_cells = weights, ratio(squared_norms(totals), weights), *cells
    of_levels = analysis.level_weights, analysis.level_between, *sums.levels
    flat = np.concatenate([np.array(of_cells).reshape(4, -1), np.array(of_levels)[:, at]], axis=1)
    runs = Segments.of_lengths(np.concatenate([*[scales.lengths] * k, n_levels]))
    law, of_runs = sums.law, np.concatenate([chosen.repeat(len(scales.lengths)), chosen])
    shared = np.array(
        [sums.variance, sums.guard_share, sums.n_units, law.square_trace, law.is_one_law]
    )
    shared = shared[:, of_runs].repeat(runs.lengths, axis=1)
    flat[1:3] /= shared[0]
    parts = Parts(*flat, *shared[1:])
    variances, noise = own_variances(parts)

    coarse = slice(scales.n_coarse)
    own = (each[: weights.size].reshape(k, -1)[:, coarse] for each in (variances, noise))
    cosines = cosine_moments(weights[:, coarse], totals[..., coarse], *own)
    cosines.quadratic[:] /= sums.variance[chosen, None]
    found = np.array(own_anova_moments(parts.weights, parts.between, variances, noise, runs))
    fine = found[:, :-k].reshape(len(found), k, -1)[..., : len(scales.fine)]
    return side_by_side(cosines, Moments._make(np.concatenate([fine, found[:, -k:, None]], 2)))


class Scales(NamedTuple):
    """The cells that have kernels: those for the cosines, and all finer ones."""

    start: int  # among the cells of every scale
    n_coarse: int  # the cosines' cells and the gaps
    lengths: Ints
    fine: Ints  # the numbers of cells that are also tested for any pattern

    @staticmethod
    @cache
    def of(width: int) -> "Scales":
        runs = scale_runs(width)
        first, fine = min(_FINE, runs.count - 1), CELL_COUNTS[_FINE : runs.count]
        return Scales(runs.first[first], runs.lengths[first], runs.lengths[first:], fine)

    @property
    def coarse(self) -> slice:
        return slice(self.start, self.start + self.n_coarse)


def side_by_side(cosines: Moments, others: Moments) -> Moments:
    """Join the kernels of two kinds. A field with one row serves all columns."""
    k, width = others.quadratic.shape
    fields = np.empty((len(others), k, _N_COSINES + width))
    for field, first, second in zip(fields, cosines, others, strict=True):
        field[:, :_N_COSINES], field[:, _N_COSINES:] = first, second
    return Moments._make(fields)
