"""From a column's sums to its one p-value."""

import math
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, quotient
from ..._utils._segments import FilledSegments
from ..._utils._tails import QuadraticForm, combine
from .._constants import COSINE_WEIGHTS, COSINES, LEVELS_WEIGHT, WORTH_GUARDING
from ..order import Layout
from ._form import Moments, class_form, own_form, pooled_form
from ._kernels import own_neighbour_variance
from ._moments import FINE_CELLS, LEVELS, NEIGHBOURS, own_moments, pooled_moments, scales_of
from ._sums import NullSums


class NullTest(NamedTuple):
    """Of k columns."""

    sums: NullSums
    kernel_weights: Floats


def kernel_weights(sums: NullSums, layout: Layout, has_neighbours: Bools | bool = True) -> Floats:
    """Weigh each column's kernels: cosines, the cells from 27 on, levels and neighbours."""
    block, analysis, ordered = layout.block, sums.analysis, layout.ordered
    counts = scales_of(analysis).fine
    weights = np.zeros((block.n_columns, len(COSINES) + len(counts) + 2))
    weights[ordered, : len(COSINES)] = COSINE_WEIGHTS
    weights[:, FINE_CELLS] = counts <= layout.finest_tested[:, None]
    if len(layout.levels):
        in_levels = analysis.weight - analysis.level_weights[layout.parts.last]
        share = quotient(np.maximum(in_levels, 0.0), analysis.weight)
        weights[:, LEVELS] = LEVELS_WEIGHT * np.sqrt(share) * (analysis.n_levels > 1)
    of_neighbours = np.sqrt(sums.neighbours.n_pairs / block.target.n_rows)
    weights[:, NEIGHBOURS] = of_neighbours * (ordered & has_neighbours)
    return weights


def log_pvalues(test: NullTest, columns: Ints) -> Floats:
    """Combine some columns' kernels under each kind of variance; the larger p-value stands."""
    sums, weights = test
    levels = FilledSegments.of_lengths(sums.analysis.n_levels)
    moments = pooled_moments(sums, columns, levels)
    forms = pooled_form(moments, sums.law.take(columns), sums.n_units[columns])
    result = combine(forms.log_pvalue(), weights.take(columns, 0))
    result *= np.sign(sums.variance[columns])
    result[sums.are_totals[columns]] = -np.inf  # their variances are their own
    small = (result < math.log(WORTH_GUARDING)).nonzero()[0]
    if len(columns := columns[small]):
        forms = _own_forms(sums, columns, own_moments(sums, columns, levels), moments, small)
        guards = combine(forms.log_pvalue(), weights.take(columns, 0))
        result[small] = np.maximum(result[small], guards)
    return result


def neighbour_log_pvalues(sums: NullSums) -> Floats:
    """Test the numerator of nCor alone."""
    pooled = sums.neighbours.n_pairs * sums.law.square_trace
    variance = np.maximum(pooled, own_neighbour_variance(sums.neighbours))
    return QuadraticForm(sums.neighbours.excess, variance).log_pvalue() * np.sign(sums.variance)


def _own_forms(
    sums: NullSums, columns: Ints, own: Moments, pooled: Moments, among_pooled: Ints
) -> QuadraticForm:
    law = sums.law.take(columns)
    forms = np.array(own_form(own, law))
    if sums.analysis.mean.shape[1] > 1 and law.is_one_law.all():
        pooled = Moments._make(field.take(among_pooled, 0) for field in pooled)
        of_classes = class_form(
            pooled, own, law, sums.n_units[columns], sums.design_effect[columns]
        )
        for field, of_class in zip(forms, of_classes, strict=True):
            np.copyto(field, of_class, where=~sums.are_totals[columns, None])
    statistic, variance, third, variance_df = forms
    variance[:, NEIGHBOURS] = own_neighbour_variance(sums.neighbours)[columns]
    third[:, NEIGHBOURS], variance_df[:, NEIGHBOURS] = 0.0, np.inf
    return QuadraticForm(statistic, variance, third, variance_df)
