"""From a column's sums to its one p-value."""

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, ratio
from ..._utils._segments import Segments
from ..._utils._tails import QuadraticForm, combine
from .._constants import COSINE_WEIGHTS, COSINES, LEVELS_WEIGHT, WORTH_GUARDING
from ..order import Layout
from ._form import Moments, class_form, own_form, pooled_form
from ._kernels import neighbour_variances
from ._moments import own_moments, pooled_moments, scales_of
from ._sums import NullSums

FINE_KERNELS = slice(len(COSINES), -2)


def kernel_weights(sums: NullSums, layout: Layout, has_neighbours: Bools | bool = True) -> Floats:
    """Weigh each column's kernels: cosines, the cells from 27 on, levels and neighbours."""
    block, analysis = layout.block, sums.analysis
    ordered = ~block.categorical
    counts = scales_of(analysis).fine
    most = np.minimum(layout.n_cells, block.columns.lengths // 2) * layout.many_valued
    weights = np.zeros((block.n_columns, len(COSINES) + len(counts) + 2))
    weights[ordered, : len(COSINES)] = COSINE_WEIGHTS
    weights[:, FINE_KERNELS] = counts <= most[:, None]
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
    moments = pooled_moments(sums, columns, levels)
    forms = pooled_form(moments, sums.law.take(columns), sums.n_units[columns])
    result = combined(forms, excess[columns], pooled[columns], weights[columns])
    result *= sums.variance[columns] > 0
    small = (result < np.log(WORTH_GUARDING)).nonzero()[0]
    if len(columns := columns[small]):
        by_parts, law = own_moments(sums, columns, levels), sums.law.take(columns)
        if sums.analysis.mean.shape[1] > 1 and law.is_one_law.all():
            moments = Moments._make(field[small] for field in moments)
            forms = class_form(
                moments, by_parts, law, sums.n_units[columns], sums.design_effect[columns]
            )
        else:
            forms = own_form(by_parts, law)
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
