"""The moments of all kernels side by side: the cosines, fine cells, levels and neighbours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints, quotient, ratio
from ..._utils._segments import FilledSegments, Segments
from .._constants import COSINES
from ..order import CELL_COUNTS, all_scales, scale_runs, sum_scales
from ._analysis import Analysis, squared_norms
from ._form import Moments, Parts, own_variances
from ._kernels import cosine_moments, own_anova_moments, pooled_anova_cubes
from ._sums import NullSums

# Where the kernels stand.
FINE_CELLS, LEVELS, NEIGHBOURS = slice(len(COSINES), -2), -2, -1
ANOVA = slice(len(COSINES), -1)

_FIRST_FINE = 2  # the scale of 27 cells, which resolve the cosines. Those cover what is coarser


class Scales(NamedTuple):
    """The scales that have kernels: that of the cosines, and all finer ones."""

    cells: slice  # among those of every scale
    coarse: slice  # the first of them: the cosines' cells and the gaps
    lengths: Ints
    fine: Ints  # the numbers of cells that are tested for any pattern


def scales_of(analysis: Analysis) -> Scales:
    return _scales(analysis.cell_weights.shape[1])


@cache
def _scales(width: int) -> Scales:
    runs = scale_runs(width)
    first, fine = min(_FIRST_FINE, runs.count - 1), CELL_COUNTS[_FIRST_FINE : runs.count]
    lengths = runs.lengths[first:]
    start, stop = runs.edges[first : first + 2].tolist()
    return Scales(slice(start, None), slice(start, stop), lengths, fine)


def pooled_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """``levels`` are those of all columns. The traces of an analysis of variance are its df."""
    analysis, scales = sums.analysis, scales_of(sums.analysis)
    weights, total = analysis.cell_weights.take(chosen, 0), analysis.weight[chosen, None]
    if not np.count_nonzero(weights != weights[0]):  # as without ties
        weights, total = weights[:1], total[:1]
    cuts = slice(-len(scales.fine) - 1, None)
    coarse, totals = weights[:, scales.coarse], analysis.cell_totals[chosen, :, scales.coarse]
    moments = _starting_with(cosine_moments(coarse, totals, coarse), scales)
    moments[0, :, ANOVA] = analysis.between.take(chosen, 0)[:, cuts]
    moments[1:4, :, ANOVA] = analysis.df.take(chosen, 0)[:, cuts]
    if len(scales.fine):
        moments[4, :, ANOVA] = sum_scales(pooled_anova_cubes(weights, total))[:, cuts]
    if levels.size > levels.count:
        cubes = pooled_anova_cubes(analysis.level_weights, levels.repeat(analysis.weight))
        moments[4, :, LEVELS] = levels.sum(cubes)[chosen]
    moments[0] *= ratio(1.0, sums.variance[chosen, None])
    moments[0, :, NEIGHBOURS] = sums.neighbours.excess[chosen]
    moments[2, :, NEIGHBOURS] = 0.5 * sums.neighbours.n_pairs[chosen]
    return Moments._make(moments)


def own_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """``levels`` are those of all columns. Of the neighbours there is only the statistic."""
    analysis, scales, k = sums.analysis, scales_of(sums.analysis), len(chosen)
    weights = analysis.cell_weights[chosen, scales.cells]
    totals, mean = analysis.cell_totals[chosen, :, scales.cells], analysis.mean[chosen, None]
    scatter = all_scales(np.array([each.take(chosen, 0) for each in sums.cells]))
    squares, variance_weights = scatter[..., scales.cells]
    squares = squares - 2.0 * (mean @ totals)[:, 0] - weights * np.vecdot(mean, mean)
    of_cells = Parts(weights, quotient(squared_norms(totals), weights), squares, variance_weights)
    of_levels = Parts(analysis.level_weights, analysis.level_between, *sums.levels)

    # One flat array holds the cells of all columns, and then the levels of all, unless empty.
    flat = [np.array(of_cells).reshape(4, -1), np.array(of_levels).take(levels.entries(chosen), 1)]
    stacked = np.concatenate(flat, axis=1)
    occupied = stacked[0].nonzero()[0]
    lengths = np.concatenate([scales.lengths[None].repeat(k, 0).ravel(), analysis.n_levels[chosen]])
    runs = FilledSegments(occupied.searchsorted(FilledSegments.of_lengths(lengths).edges))
    columns = np.concatenate([chosen.repeat(len(scales.lengths)), chosen])
    per_variance, law = ratio(1.0, sums.variance), sums.law
    shared = [per_variance, sums.guard_share, sums.n_units, law.square_trace, law.is_one_law]
    scale, *others = np.array(shared).take(columns, 1).repeat(runs.lengths, 1)
    stacked = stacked.take(occupied, 1)
    stacked[1:3] *= scale
    parts = Parts._make(stacked)
    variances = own_variances(parts, *others)
    if np.count_nonzero(sums.are_totals):
        np.copyto(variances.estimate, parts.squares, where=runs.repeat(sums.are_totals[columns]))

    n_cells, of_all = runs.edges.item(-k - 1), np.zeros((2, weights.size))
    for of_every_cell, of_occupied in zip(of_all, variances, strict=True):
        of_every_cell[occupied[:n_cells]] = of_occupied[:n_cells]
    coarse = slice(scales.lengths[0])
    estimate, noise = of_all.reshape(2, k, -1)[..., coarse]
    cosines = cosine_moments(weights[:, coarse], totals[..., coarse], estimate, noise)
    moments = _starting_with(cosines, scales)
    moments[0] *= per_variance[chosen, None]
    anova = np.array(own_anova_moments(parts, variances, runs))
    moments[..., FINE_CELLS] = anova[:, :-k].reshape(len(anova), k, -1)[..., : len(scales.fine)]
    moments[..., LEVELS] = anova[:, -k:]
    moments[0, :, NEIGHBOURS] = sums.neighbours.excess[chosen]
    return Moments._make(moments)


def _starting_with(cosines: Moments, scales: Scales) -> Floats:
    """Return (moments, k, kernels), with 0 for all but the cosines."""
    k, n_cosines = cosines.quadratic.shape
    moments = np.zeros((len(cosines), k, n_cosines + len(scales.fine) + 2))
    moments[0, :, :n_cosines] = cosines.quadratic
    moments[1:, :, :n_cosines] = np.array(cosines[1:])  # one row may serve all columns
    return moments
