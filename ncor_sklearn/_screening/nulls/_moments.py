"""The moments of all kernels side by side: the cosines, the fine cells, and the levels."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints, ratio
from ..._utils._segments import Segments
from .._constants import COSINES
from ..order import CELL_COUNTS, all_scales, scale_runs
from ._analysis import Analysis, squared_norms
from ._form import Moments, Parts, Variances, own_variances
from ._kernels import cosine_moments, own_anova_moments, pooled_anova_cubes
from ._sums import NullSums

_FIRST_FINE = 2  # the scale of 27 cells, which resolve the cosines. Those cover what is coarser


class Scales(NamedTuple):
    """The scales that have kernels: that of the cosines, and all finer ones."""

    cells: slice  # among those of every scale
    coarse: slice  # among these, the cosines' cells and the gaps
    lengths: Ints
    fine: Ints  # the numbers of cells that are tested for any pattern


def scales_of(analysis: Analysis) -> Scales:
    return _scales(analysis.cell_weights.shape[1])


@cache
def _scales(width: int) -> Scales:
    runs = scale_runs(width)
    first, fine = min(_FIRST_FINE, runs.count - 1), CELL_COUNTS[_FIRST_FINE : runs.count]
    lengths = runs.lengths[first:]
    return Scales(slice(runs.first[first], None), slice(lengths[0]), lengths, fine)


def pooled_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """``levels`` are those of all columns. The traces of an analysis of variance are its df."""
    analysis, scales = sums.analysis, scales_of(sums.analysis)
    weights = analysis.cell_weights[chosen, scales.cells]
    if (weights == weights[0]).all():  # as without ties
        weights = weights[:1]
    cuts = slice(-len(scales.fine) - 1, None)
    df = analysis.df[chosen, cuts]
    cubes = np.zeros(df.shape)
    if len(scales.fine):
        runs = Segments.of_lengths(scales.lengths[None].repeat(len(weights), axis=0).ravel())
        cubes[:, :-1] = pooled_anova_cubes(weights.ravel(), runs).reshape(len(weights), -1)
    if levels.size > levels.count:
        cubes[:, -1] = pooled_anova_cubes(analysis.level_weights, levels)[chosen]
    weights = weights[:, scales.coarse]
    totals = analysis.cell_totals[..., scales.cells][chosen, :, scales.coarse]
    anova = Moments(analysis.between[chosen, cuts], df, df, df, cubes)
    moments = _side_by_side(cosine_moments(weights, totals, weights), anova)
    moments.quadratic[:] *= ratio(1.0, sums.variance[chosen, None])
    return moments


def own_moments(sums: NullSums, chosen: Ints, levels: Segments) -> Moments:
    """``levels`` are those of all columns."""
    analysis, cells, at = sums.analysis, scales_of(sums.analysis).cells, levels.entries(chosen)
    weights, totals = analysis.cell_weights[chosen, cells], analysis.cell_totals[chosen, :, cells]
    squares, variance_weights = all_scales(np.array([each[chosen] for each in sums.cells]))[
        ..., cells
    ]
    mean = analysis.mean[chosen, None]
    squares -= 2 * (mean @ totals)[:, 0] + weights * np.vecdot(mean, mean)
    totals = totals / np.sqrt(sums.variance[chosen, None, None])
    squares /= sums.variance[chosen, None]
    of_cells = Parts(weights, ratio(squared_norms(totals), weights), squares, variance_weights)
    scale = levels.repeat(ratio(1.0, sums.variance))
    between, squares = analysis.level_between * scale, sums.levels.squares * scale
    of_levels = Parts(analysis.level_weights, between, squares, sums.levels.variance_weights)
    # One flat array holds the cells of all columns, and then the levels of all.
    parts = Parts._make(
        np.concatenate([np.reshape(of_cells, (4, -1)), np.array(of_levels)[:, at]], axis=1)
    )
    n_levels = analysis.n_levels[chosen]
    column = np.concatenate([chosen.repeat(weights.shape[1]), chosen.repeat(n_levels)])
    law = sums.law
    shared = [sums.guard_share, sums.n_units, law.square_trace, law.is_one_law]
    variances = own_variances(parts, *np.array(shared).take(column, axis=1))
    return moments_with(
        variances, parts.weights, parts.between, totals, n_levels, scales_of(analysis)
    )


def moments_with(
    variances: Variances,
    weights: Floats,
    between: Floats,
    totals: Floats,
    n_levels: Ints,
    scales: Scales,
) -> Moments:
    """The parts are flat: first the cells that have ``totals``, then the levels."""
    k, _, width = totals.shape
    of_cells = (
        each[: k * width].reshape(k, -1)[:, scales.coarse] for each in (weights, *variances)
    )
    cosines = cosine_moments(next(of_cells), totals[..., scales.coarse], *of_cells)
    runs = Segments.of_lengths(np.concatenate([*[scales.lengths] * k, n_levels]))
    anova = np.array(own_anova_moments(weights, between, *variances, runs))
    fine = anova[:, :-k].reshape(len(anova), k, -1)[..., : len(scales.fine)]
    return _side_by_side(cosines, Moments._make(np.concatenate([fine, anova[:, -k:, None]], 2)))


def _side_by_side(cosines: Moments, others: Moments) -> Moments:
    """A field with one row serves all columns."""
    k, width = others.quadratic.shape
    fields = np.empty((len(others), k, len(COSINES) + width))
    for field, first, second in zip(fields, cosines, others, strict=True):
        field[:, :-width], field[:, -width:] = first, second
    return Moments._make(fields)
