"""The terms that a score test tries: a column's own, or a surface's, less what the model can do."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpotrf

from .._utils._arrays import Floats, Ints
from ._additive import Model, Subset
from ._bins import Grid
from ._patterns import flat_places
from ._sandwich import gram

# Terms a side, and each width's share of alpha. Most columns act by a line.
_SURFACE_WIDTHS = {1: 0.4, 2: 0.3, 4: 0.2, 8: 0.1}
_COLUMN_WIDTHS = {1: 0.7, 2: 0.15, 4: 0.1, 8: 0.05}
MAX_RUNGS = 4
_MAX_DF = 256
_ROWS_A_DF = 10
_JITTER = 1e-9  # per row
_MAX_KEPT = 2**22  # numbers, which is 32 MB


class Rung(NamedTuple):
    """One of the nested tests."""

    width: int
    n_terms: int
    share: float  # of alpha


class Directions(NamedTuple):
    """A batch of tests, on cells of rows in which their terms are constant."""

    subsets: Sequence[Subset]
    cells: Ints | None  # of each row, or None if each row is a cell
    counts: Ints  # rows in each cell
    weights: Floats  # (n_responses, n_cells)
    bins: Ints  # (n_tests, n_sides, n_cells): where each cell lies along each column
    ladder: Sequence[Rung]
    terms: Floats  # (n_tests, n_responses, n_terms, n_cells), orthonormal under the weights
    is_new: Ints  # (n_tests, n_responses, n_terms): 0 where a term adds nothing, and is all zero

    def by_cell(self, signals: Floats) -> Floats:
        """Add up (n_signals, n_rows) within the cells."""
        return signals if self.cells is None else _by_cell(self.cells, signals)


def _by_cell(cells: Ints, signals: Floats) -> Floats:
    return np.array([np.bincount(cells, signal) for signal in signals])


def column_ladder(model: Model, index: int) -> tuple[Rung, ...]:
    """Return the tests of a column. Those that have the same can be made in one batch."""
    column = model.columns[index]
    ladder: list[Rung] = []
    for width, share in _COLUMN_WIDTHS.items():
        n_terms = min(width, column.n_directions) if column.ordered else column.n_directions
        if ladder and (n_terms == ladder[-1].n_terms or n_terms > model.n_rows / _ROWS_A_DF):
            break
        ladder.append(Rung(width, n_terms, share))
    return tuple(ladder)


def column_directions(model: Model, indices: Sequence[int], ladder: Sequence[Rung]) -> Directions:
    """Lay out columns' terms row by row, less their fit on all the terms of the model."""
    columns, n_rows, n_terms = [model.columns[i] for i in indices], model.n_rows, ladder[-1].n_terms
    terms = model.project(np.vstack([column.directions()[:n_terms] for column in columns]))
    terms = terms.reshape(-1, len(columns), n_terms, n_rows).swapaxes(0, 1)
    weights = np.ones((1, n_rows)) if model.weights is None else model.weights
    bins = np.array([[column.grid.codes] for column in columns], dtype=np.intp)
    subsets, counts = [(index,) for index in indices], np.ones(n_rows, dtype=np.intp)
    return Directions(subsets, None, counts, weights, bins, ladder, *orthonormal(terms, weights))


def surface_directions(model: Model, subset: Subset) -> Directions:
    """Lay out products of the columns' contrasts on a table of bins, less its margins."""
    if model.weights is not None:
        return _surface_directions(model, subset)
    # Without weights they are the same for every fit.
    kept = model.kept_directions
    directions: Directions = kept.get(subset) or _surface_directions(model, subset)
    if subset not in kept:
        size = sum(each.terms.size + model.n_rows for each in [directions, *kept.values()])
        if size <= _MAX_KEPT:
            kept[subset] = directions
    return directions


def _surface_directions(model: Model, subset: Subset) -> Directions:
    grids = [model.columns[index].grid for index in subset]
    grids = grids if len(grids) == 2 else [grid.coarser for grid in grids]
    shape = [len(grid.counts) for grid in grids]
    cells = flat_places([grid.codes for grid in grids], shape)
    counts = np.bincount(cells)
    filled = np.flatnonzero(counts)
    if len(filled) < len(counts):
        cells, counts = (np.cumsum(counts > 0) - 1).take(cells), counts[filled]
    bins = np.array(np.unravel_index(filled, shape))
    products, ladder = _products(grids, bins, len(cells))
    weights = counts[None].astype(np.float64)
    if model.weights is not None:
        weights = _by_cell(cells, model.weights)
    terms = orthonormal(_off_margins(products, weights, bins, shape)[None], weights)
    return Directions([subset], cells, counts, weights, bins[None], ladder, *terms)


def _products(grids: Sequence[Grid], bins: Ints, n_rows: int) -> tuple[Floats, list[Rung]]:
    """Return the products of the columns' contrasts in each cell, smoothest first."""
    sides: dict[int, list[int]] = {}
    for width in _SURFACE_WIDTHS:
        side = [grid.width(width) for grid in grids]
        if sides and (side in sides.values() or prod(side) > min(_MAX_DF, n_rows / _ROWS_A_DF)):
            break
        while prod(side) > _MAX_DF:  # of many categories, the most common
            widest = max(side)
            side = [length - (length == widest) for length in side]
        sides[width] = side
    picks = _nested_picks(tuple(map(tuple, sides.values())))
    products = np.ones((picks.shape[1], bins.shape[1]))
    for grid, at, pick in zip(grids, bins, picks, strict=True):
        products *= grid.contrasts.T.take(at, axis=1).take(pick, axis=0)
    ladder = [Rung(width, prod(side), _SURFACE_WIDTHS[width]) for width, side in sides.items()]
    return products, ladder


@lru_cache(maxsize=256)
def _nested_picks(sides: tuple[tuple[int, ...], ...]) -> Ints:
    """List each product's contrast on each side, with those of the narrower tests first."""
    picks = np.indices(sides[-1]).reshape(len(sides[-1]), -1)
    rung = sum((picks >= np.array(side)[:, None]).any(axis=0) for side in sides)
    return picks[:, np.argsort(rung, kind="stable")]


def _off_margins(terms: Floats, weights: Floats, bins: Ints, shape: list[int]) -> Floats:
    """Remove what fewer columns could do: any function of one of a pair, or of two of a triple.

    A misfit of the model can then enter the score only through its changes within a bin.
    """
    margins = []
    for face in combinations(range(len(shape)), len(shape) - 1):
        within = flat_places([bins[axis] for axis in face], [shape[axis] for axis in face])
        margins.append(np.arange(prod(shape[axis] for axis in face))[:, None] == within)
    # Their functions overlap in the constant, which a slight jitter takes care of.
    spans = np.concatenate(margins, dtype=np.float64)[None].repeat(len(weights), axis=0)
    _whiten(spans, weights, 1e-3 * _JITTER * weights.sum(axis=1))
    return terms - terms @ (spans * weights[:, None]).mT @ spans


def orthonormal(terms: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """Orthonormalise in order, so that each narrower test is the start of the wider one."""
    terms, jitter = np.array(terms, order="C"), _JITTER * weights.sum(axis=1)
    is_new = _whiten(terms, weights, jitter) ** 2 > 1e3 * jitter[:, None]
    terms[~is_new] = 0
    return terms, is_new.astype(np.intp)


def _whiten(terms: Floats, weights: Floats, jitter: Floats) -> Floats:
    """Divide a stack of terms, in place, by the Cholesky factors of their Gram matrices.

    Returns the factors' diagonals. `jitter` has one entry for each response.
    """
    grams, size = gram(terms, weights), terms.shape[-2]
    diagonals = np.einsum("...ii->...i", grams)
    diagonals += jitter[:, None]
    flat = terms.reshape(-1, *terms.shape[-2:])
    # Transposed, both are in Fortran's order, and so are overwritten without a copy.
    for matrix, some in zip(grams.reshape(-1, size, size), flat, strict=True):
        factor = dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)[0]
        dtrsm(1.0, factor, some.T, side=1, lower=1, trans_a=1, overwrite_b=1)
    return diagonals
