"""The score test once more, asking whether different units agree on the effect."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._rows import unit_form
from .._utils._arrays import Floats, Ints
from ._additive import MAX_LEVERAGE, Model
from ._bins import Binned
from ._design import Design
from ._directions import Directions, orthonormal
from ._terms import binned_basis

_PLAINLY_NULL = np.log(0.2)  # a second filter could only raise such a p-value further
_MAX_FILTERED = 160  # coefficients, each of which is one more series to filter in every test


def unit_log_pvalues(model: Model, directions: Directions, test: int) -> Floats | float:
    """Return the least log p-value that the units allow each rung of a test."""
    partitions = model.units_of(directions.subsets[test])
    if not partitions:
        return -np.inf
    cells = directions.row_cells(test)
    terms = directions.terms[test]
    widths = [rung.n_terms * len(terms) for rung in directions.ladder]
    log_pvalues = []
    readings: Iterable[list[Floats]]
    for units in partitions:
        if units is model.dependence.units and model.rows.timeline is not None:
            readings = _filtered_scores(model, directions, test, cells, units)
        else:
            pairs = zip(model.residuals, terms, strict=True)
            readings = [[_sum_by(units, cells, residuals, one.T) for residuals, one in pairs]]
        # Terms that are about constant within units have taken this share of each unit's noise.
        taken = np.bincount(units) * (model.between_unit_df / model.n_rows)
        left = np.sqrt(1 - np.minimum(taken, MAX_LEVERAGE))[:, None]
        for by_response in readings:
            scores = np.stack(by_response, axis=-1).reshape(len(taken), -1)
            log_pvalues.append(unit_form(scores / left, widths, scores.sum(axis=0)).log_pvalue())
            if log_pvalues[-1].min() > _PLAINLY_NULL:
                break
    return np.max(log_pvalues, axis=0)


def _sum_by(units: Ints, cells: Ints, residuals: Floats, terms: Floats) -> Floats:
    """Return each unit's sum of its residuals times the terms of their cells."""
    return sparse.coo_array((residuals, (units, cells)), (units.max() + 1, len(terms))) @ terms


class _Filter(NamedTuple):
    """A time filter, and orthonormal columns that span the model's terms after it."""

    whiten: Callable[[Floats], Floats]
    span: Floats


def _filtered_scores(
    model: Model, directions: Directions, test: int, cells: Ints, blocks: Ints
) -> Iterator[list[Floats]]:
    """Yield the blocks' scores after the residuals' filter, and after the first term's.

    A fit to wandering levels is no fit to their steps, so the terms of the model, and a surface's
    margins, are projected out once more after the filter.
    """
    subset, n_rows, roots = directions.subsets[test], model.n_rows, model.memo(_roots)
    margins = [_own_effects(model.columns[index]) for index in subset if len(subset) > 1]
    for by_residuals in True, False:
        by_response = []
        for response, (terms, root) in enumerate(zip(directions.terms[test], roots, strict=True)):
            series = np.hstack([terms.T[cells], *margins]) * root[:, None]
            if by_residuals:
                whiten, span = model.memo(_residual_filters)[response]
            else:
                whiten, span = _filter(model, series[:, 0], root)
            series = whiten(np.column_stack([model.residuals[response] / root, series]))
            tested, own = np.hsplit(_less_fit(series, span), [1 + len(terms)])
            tested = _less_fit(tested, _span(own)) if margins else tested
            # The filter has favoured the rough terms, which would drown the smooth ones.
            even = orthonormal(tested[:, 1:].T[None] * np.sqrt(n_rows), np.ones((1, n_rows)))[0][0]
            by_response.append(_sum_by(blocks, np.arange(n_rows), tested[:, 0], even.T))
        yield by_response


def _own_effects(column: Binned) -> Floats:
    """Return a fine basis of a column. A curve that the levels hid shows plainly in the steps."""
    if not column.ordered:
        return column.directions().T
    n_segments = min(len(column.grid.counts), column.finest)
    return Design([binned_basis([column], n_segments)]).functions().T


def _roots(model: Model) -> Floats:
    """Return about each residual's deviation, raised so that no one row is the whole series."""
    if model.weights is None:
        return np.ones(model.residuals.shape)
    return np.sqrt(model.weights + model.weights.mean(axis=1, keepdims=True))


def _residual_filters(model: Model) -> list[_Filter]:
    """Fit each filter by one round of Cochrane and Orcutt's iteration.

    Terms that were fitted to wandering levels have made the residuals look less persistent.
    """
    filters = []
    for residuals, root in zip(model.residuals, model.memo(_roots), strict=True):
        both = np.column_stack([residuals / root, model.memo(_dense_design) * root[:, None]])
        filtered = model.rows.whitening(both[:, 0])(both)
        refitted = both[:, 1:] @ np.linalg.lstsq(filtered[:, 1:], filtered[:, 0], 1e-6)[0]
        filters.append(_filter(model, both[:, 0] - refitted, root))
    return filters


def _filter(model: Model, series: Floats, root: Floats) -> _Filter:
    whiten = model.rows.whitening(series)
    return _Filter(whiten, _span(whiten(model.memo(_dense_design) * root[:, None])))


def _less_fit(columns: Floats, span: Floats) -> Floats:
    return columns - span @ (span.T @ columns)


def _dense_design(model: Model) -> Floats:
    bases = [model.terms[subset].basis for subset in model.small_terms(_MAX_FILTERED)]
    return Design(bases).functions().T if bases else np.ones((model.n_rows, 1))


def _span(columns: Floats) -> Floats:
    lengths, axes = np.linalg.eigh(columns.T @ columns)
    kept = lengths > 1e-10 * max(lengths[-1], 1)
    return columns @ (axes[:, kept] / np.sqrt(lengths[kept]))
