"""The moments of all kernels side by side: the cosines, fine cells, levels and neighbours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Ints, quotient, ratio
from ..._utils._segments import FilledSegments, Segments
from .._constants import COSINES
from ..order import CELL_COUNTS, all_scales, scale_runs, sum_scales
from ._analysis import Analysis, squared_norms
from ._form import Moments, Parts, Variances, own_variances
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
    moments.quadratic[:, ANOVA] = analysis.between.take(chosen, 0)[:, cuts]
    df = analysis.df.take(chosen, 0)[:, cuts]
    moments.trace[:, ANOVA] = moments.square_trace[:, ANOVA] = moments.cube_trace[:, ANOVA] = df
    if len(scales.fine):
        moments.correction[:, ANOVA] = sum_scales(pooled_anova_cubes(weights, total))[:, cuts]
    if levels.size > levels.count:
        cubes = pooled_anova_cubes(analysis.level_weights, levels.repeat(analysis.weight))
        moments.correction[:, LEVELS] = levels.sum(cubes)[chosen]
    moments.quadratic[:] *= ratio(1.0, sums.variance[chosen, None])
    moments.quadratic[:, NEIGHBOURS] = sums.neighbours.excess[chosen]
    moments.square_trace[:, NEIGHBOURS] = 0.5 * sums.neighbours.n_pairs[chosen]
    return moments


def own_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """``levels`` are those of all columns. Of the neighbours there is only the statistic."""
    analysis, scales, k = sums.analysis, scales_of(sums.analysis), len(chosen)
    occupied = _Occupied.of(sums, chosen, levels)
    # Back among all cells, for the cosines. The levels come after them.
    variances = np.zeros((2, occupied.n_parts))
    variances[0, occupied.places], variances[1, occupied.places] = occupied.variances
    in_cells = variances[:, : k * sum(scales.lengths.tolist())].reshape(2, k, -1)
    weights = analysis.cell_weights[chosen, scales.coarse]
    totals = analysis.cell_totals[chosen, :, scales.coarse]
    cosines = cosine_moments(weights, totals, *in_cells[..., : weights.shape[1]])
    cosines.quadratic[:] /= sums.variance[chosen, None]

    moments = _starting_with(cosines, scales)
    anova = own_anova_moments(occupied.parts, occupied.variances, occupied.runs)
    for field, of_runs in zip(moments, anova, strict=True):
        field[:, FINE_CELLS] = of_runs[:-k].reshape(k, -1)[:, : len(scales.fine)]
        field[:, LEVELS] = of_runs[-k:]
    moments.quadratic[:, NEIGHBOURS] = sums.neighbours.excess[chosen]
    return moments


class _Occupied(NamedTuple):
    """The parts that have weight: first the cells of all columns, and then the levels of all."""

    parts: Parts
    variances: Variances
    runs: Segments  # one for each scale of a column, and one for its levels
    places: Ints  # among all parts
    n_parts: int

    @classmethod
    def of(cls, sums: NullSums, chosen: Ints, levels: Segments) -> "_Occupied":
        analysis, law, lengths = sums.analysis, sums.law, scales_of(sums.analysis).lengths
        of_cells = np.array(_cell_parts(sums, chosen)).reshape(len(Parts._fields), -1)
        of_levels = np.array(Parts(analysis.level_weights, analysis.level_between, *sums.levels))
        every = np.concatenate([of_cells, of_levels.take(levels.entries(chosen), 1)], axis=1)
        places = Parts._make(every).weights.nonzero()[0]
        parts = Parts._make(every.take(places, 1))
        columns = np.concatenate([chosen.repeat(len(lengths)), chosen])  # of each run
        lengths = np.concatenate([np.tile(lengths, len(chosen)), analysis.n_levels[chosen]])
        runs = FilledSegments(places.searchsorted(FilledSegments.of_lengths(lengths).edges))

        shared = [sums.variance, sums.guard_share, sums.n_units, law.square_trace, law.is_one_law]
        variance, *others = np.array(shared).take(columns, 1).repeat(runs.lengths, 1)
        parts = parts._replace(between=parts.between / variance, squares=parts.squares / variance)
        variances = own_variances(parts, *others)
        np.copyto(variances.estimate, parts.squares, where=runs.repeat(sums.are_totals[columns]))
        return cls(parts, variances, runs, places, every.shape[1])


def _cell_parts(sums: NullSums, chosen: Ints) -> Parts:
    """Return the cells that have kernels, with their squares about each column's mean."""
    analysis, cells = sums.analysis, scales_of(sums.analysis).cells
    weights, totals = analysis.cell_weights[chosen, cells], analysis.cell_totals[chosen, :, cells]
    scatter = all_scales(np.array([each.take(chosen, 0) for each in sums.cells]))
    (squares, variance_weights), mean = scatter[..., cells], analysis.mean[chosen, None]
    squares = squares - 2.0 * (mean @ totals)[:, 0] - weights * np.vecdot(mean, mean)
    return Parts(weights, quotient(squared_norms(totals), weights), squares, variance_weights)


def _starting_with(cosines: Moments, scales: Scales) -> Moments:
    """Add room for the other kernels. A field with one row serves all columns."""
    k, n_cosines = cosines.quadratic.shape
    moments = Moments._make(np.zeros((len(cosines), k, n_cosines + len(scales.fine) + 2)))
    for field, of_cosines in zip(moments, cosines, strict=True):
        field[:, :n_cosines] = of_cosines
    return moments
