"""The terms that a score test tries: a column's own, or a surface's, less what the model can do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import combinations
from math import prod
from operator import imul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpotrf

from .._utils._arrays import Floats, Ints, spans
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
BATCH_CELLS = 2**18  # numbers in the terms of a batch

Sides = tuple[tuple[int, ...], ...]


class Rung(NamedTuple):
    """One of the nested tests."""

    width: int
    n_terms: int
    share: float  # of alpha


class Directions(NamedTuple):
    """A batch of tests, on cells of rows in which their terms are constant.

    Arrays run over the tests first. That axis has length 1 if all tests have the same.
    """

    subsets: Sequence[Subset]
    cells: Sequence[Ints] | None  # of each row in each test, or None if each row is a cell
    ladder: Sequence[Rung]
    counts: Ints  # (n_tests, n_cells): the rows in each cell, which may be none
    weights: Floats  # (n_tests, n_responses, n_cells)
    bins: Ints  # (n_tests, n_sides, n_cells): where each cell lies along each column
    terms: Floats  # (n_tests, n_responses, n_terms, n_cells), orthonormal under the weights
    is_new: Ints  # (n_tests, n_responses, n_terms): 0 where a term adds nothing, and is all zero

    def by_cell(self, signals: Floats) -> Floats:
        """Add up (n_signals, n_rows) within each test's cells."""
        if self.cells is None:
            return signals[None]
        return _by_cell(self.cells, signals, self.counts.shape[1])

    def row_cells(self, test: int) -> Ints:
        """Return each row's cell in one test."""
        return np.arange(self.counts.shape[1]) if self.cells is None else self.cells[test]

    def only(self, tests: list[int]) -> "Directions":
        """Return a batch of some of the tests, in ascending order."""
        subsets = [self.subsets[test] for test in tests]
        cells = self.cells and [self.cells[test] for test in tests]
        arrays = self.counts, self.weights, self.bins, self.terms, self.is_new
        return Directions(subsets, cells, self.ladder, *(of_tests(each, tests) for each in arrays))


def of_tests(array: NDArray[Any], tests: list[int]) -> NDArray[Any]:
    """Pick ascending tests from an array of a batch, without a copy if they are consecutive."""
    if len(array) == 1:
        return array
    is_run = tests[-1] - tests[0] == len(tests) - 1
    return array[tests[0] : tests[-1] + 1] if is_run else array[tests]


def _by_cell(cells: Sequence[Ints], signals: Floats, n_cells: int) -> Floats:
    return np.array([[np.bincount(each, signal, n_cells) for signal in signals] for each in cells])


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
    weights = np.ones((1, 1, n_rows)) if model.weights is None else model.weights[None]
    bins = np.array([[column.grid.codes] for column in columns], dtype=np.intp)
    subsets, counts = [(index,) for index in indices], np.ones((1, n_rows), dtype=np.intp)
    return Directions(subsets, None, ladder, counts, weights, bins, *orthonormal(terms, weights))


def surface_directions(model: Model, subsets: Iterable[Subset]) -> Iterator[Directions]:
    """Yield the surfaces' tests, in batches that have the same number of terms on each side."""
    kept = model.kept_directions  # without weights they are the same for every fit
    known, alike = defaultdict(list), defaultdict(list)
    for subset in dict.fromkeys(subsets):
        if subset in kept:
            batch = kept[subset].subsets
            known[batch[0]].append(batch.index(subset))
        else:
            alike[_sides(_grids(model, subset), model.n_rows)].append(subset)
    for first, tests in known.items():
        yield kept[first].only(sorted(tests))
    for sides, listed in alike.items():
        n_cells = prod(_shape([_grids(model, subset) for subset in listed]))
        size = len(model.residuals) * prod(sides[-1]) * n_cells + model.n_rows
        for part in spans(len(listed), BATCH_CELLS // size):
            directions = _surface_directions(model, listed[part], sides)
            new = dict.fromkeys(listed[part], directions)
            sizes = (each.terms[0].size + model.n_rows for each in (kept | new).values())
            if model.weights is None and sum(sizes) <= _MAX_KEPT:
                kept |= new
            yield directions


def _grids(model: Model, subset: Subset) -> list[Grid]:
    """Return the sides of a surface's table."""
    grids = [model.columns[index].grid for index in subset]
    return grids if len(grids) == 2 else [grid.coarser for grid in grids]


def _shape(tables: Sequence[Sequence[Grid]]) -> list[int]:
    """Return the shape of a table of bins that is large enough for each of these."""
    return [max(len(grid.counts) for grid in grids) for grids in zip(*tables, strict=True)]


def _sides(grids: Sequence[Grid], n_rows: int) -> Sides:
    """Return the number of contrasts from each side, for each width that is tested."""
    sides: list[tuple[int, ...]] = []
    for width in _SURFACE_WIDTHS:
        side = tuple([grid.width(width) for grid in grids])
        if sides and (side in sides or prod(side) > min(_MAX_DF, n_rows / _ROWS_A_DF)):
            break
        while prod(side) > _MAX_DF:  # of many categories, the most common
            widest = max(side)
            side = tuple([length - (length == widest) for length in side])
        sides.append(side)
    return tuple(sides)


def _surface_directions(model: Model, subsets: Sequence[Subset], sides: Sides) -> Directions:
    """Lay out products of the columns' contrasts on a table of bins, less its margins.

    The tests share the table, and only the cells that all of them leave empty are dropped.
    """
    tables = [_grids(model, subset) for subset in subsets]
    shape = _shape(tables)
    cells = [flat_places([grid.codes for grid in grids], shape) for grids in tables]
    counts = np.array([np.bincount(each, minlength=prod(shape)) for each in cells])
    totals = counts.sum(axis=0)
    filled = totals.nonzero()[0]
    if len(filled) < len(totals):
        renumbered = (totals > 0).cumsum() - 1
        cells, counts = [renumbered.take(each) for each in cells], counts.take(filled, axis=1)
    weights = counts[:, None].astype(np.float64)
    if model.weights is not None:
        weights = _by_cell(cells, model.weights, len(filled))
    bins = np.array(np.unravel_index(filled, shape))
    products = _products(tables, sides, bins)[:, None]
    terms = orthonormal(_off_margins(products, weights, bins, shape), weights)
    widths = zip(_SURFACE_WIDTHS.items(), sides, strict=False)
    ladder = [Rung(width, prod(side), share) for (width, share), side in widths]
    return Directions(subsets, cells, ladder, counts, weights, bins[None], *terms)


def _products(tables: Sequence[Sequence[Grid]], sides: Sides, bins: Ints) -> Floats:
    """Return the products of each test's contrasts in each cell, smoothest first."""
    factors, by_side = [], zip(*tables, strict=True)
    for grids, length, at, pick in zip(by_side, sides[-1], bins, _nested_picks(sides), strict=True):
        contrasts = np.zeros((len(grids), length, max(len(grid.counts) for grid in grids)))
        for padded, grid in zip(contrasts, grids, strict=True):
            padded[:, : len(grid.counts)] = grid.contrasts.T[:length]
        factors.append(contrasts.take(at, axis=2).take(pick, axis=1))
    return reduce(imul, factors)


@lru_cache(maxsize=256)
def _nested_picks(sides: Sides) -> Ints:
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
    span = np.empty((*weights.shape[:2], sum(map(len, margins)), weights.shape[2]))
    span[:] = np.concatenate(margins)
    _whiten(span, weights, 1e-3 * _JITTER * weights.sum(axis=-1))
    return terms - terms @ (span * weights[:, :, None]).mT @ span


def orthonormal(terms: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """Orthonormalise in order, so that each narrower test is the start of the wider one."""
    terms, jitter = np.array(terms, order="C"), _JITTER * weights.sum(axis=-1)
    is_new = _whiten(terms, weights, jitter) ** 2 > 1e3 * jitter[..., None]
    terms[~is_new] = 0
    return terms, is_new.astype(np.intp)


def _whiten(terms: Floats, weights: Floats, jitter: Floats) -> Floats:
    """Divide a stack of terms, in place, by the Cholesky factors of their Gram matrices.

    Returns the factors' diagonals. `jitter` has one entry for each row of the weights.
    """
    grams, size = gram(terms, weights), terms.shape[-2]
    diagonals = np.einsum("...ii->...i", grams)
    diagonals += jitter[..., None]
    flat = terms.reshape(-1, *terms.shape[-2:])
    # Transposed, both are in Fortran's order, and so are overwritten without a copy.
    for matrix, some in zip(grams.reshape(-1, size, size), flat, strict=True):
        factor = dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)[0]
        dtrsm(1.0, factor, some.T, side=1, lower=1, trans_a=1, overwrite_b=1)
    return diagonals
