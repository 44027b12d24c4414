"""Rank every pair or triple by matrix products. The ranks only choose what is tested."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils._arrays import Floats, Ints, offsets, runs, spans
from .._utils._caching import cached_property
from ._additive import Model, Subset
from ._bins import Grid

_TILE_CONTRASTS = 1024
_STRIPE = 128  # contrasts; in stripes, a symmetric product skips most of its lower half
_CHUNK_CELLS = 2**18  # a chunk of a narrow table stays in the cache
_MIN_CHUNK_ROWS = 1024
_MAX_SIGNALS = 16  # contrasts of many classes, each of which costs a whole scan
_WIDTHS = {2: (1, 2, 4), 3: (1, 2)}  # by order

Singles = NDArray[np.float32]


def leading_subsets(
    model: Model, candidates: Ints, order: int, count: int, partners: Ints | None = None
) -> list[Subset]:
    """Return the `count` subsets of the candidates that look least additive, best first.

    With `partners`, which are other columns, they are the pairs of a candidate and a partner.
    """
    signals = _signals(model)
    scores, subsets = np.empty(0), np.empty((0, order), dtype=np.intp)
    for pivot, left, right in _tiles(model, candidates, order, partners):
        by_signal = [_score_tile(pivot, left, right, signal) for signal in signals]
        tile_scores: Any = sum(each * np.abs(each) for each in by_signal)
        # Only what beats the weakest so far can make the list.
        is_wanted = tile_scores >= (scores.min() if len(scores) == count else -np.inf)
        rows, columns = np.nonzero(np.triu(is_wanted, 1) if right is left else is_wanted)
        best = _largest(tile_scores[rows, columns], count)
        rows, columns = rows[best], columns[best]
        members = [left.indices[rows], right.indices[columns]]
        members = [np.repeat(pivot.indices, len(best)), *members] if pivot else members
        scores = np.append(scores, tile_scores[rows, columns])
        subsets = np.vstack([subsets, np.sort(np.column_stack(members))])
        best = _largest(scores, count)
        scores, subsets = scores[best], subsets[best]
    return list(zip(*subsets[np.argsort(-scores, kind="stable")].T.tolist(), strict=True))


def _signals(model: Model) -> Singles:
    """Return the residuals with variance 1. Of many classes, a few contrasts stand for all."""
    signals = model.residuals
    if len(signals) > 1:
        strongest = np.linalg.eigh(signals @ signals.T)[1][:, :0:-1]
        signals = strongest[:, :_MAX_SIGNALS].T @ signals
    sizes = np.sqrt(np.maximum(np.mean(signals**2, axis=1, keepdims=True), 1e-30))
    return (signals / sizes).astype(np.float32)


class _Tile:
    """A run of columns, whose contrasts are looked up a chunk of rows at a time."""

    def __init__(self, indices: Ints, grids: Sequence[Grid], widths: Sequence[int]) -> None:
        self.indices, self.grids = indices, grids
        self.lengths = np.array([[grid.width(width) for grid in grids] for width in widths])
        self.starts = offsets(self.lengths[-1])
        self.size = int(self.lengths[-1].sum())
        self._tables = [
            np.ascontiguousarray(grid.contrasts[:, :length].T, dtype=np.float32)
            for grid, length in zip(grids, self.lengths[-1], strict=True)
        ]

    def contrasts(self, rows: slice) -> Singles:
        block = np.empty((self.size, len(self.grids[0].codes[rows])), dtype=np.float32)
        for grid, table, start in zip(self.grids, self._tables, self.starts, strict=True):
            table.take(grid.codes[rows], axis=1, out=block[start : start + len(table)], mode="clip")
        return block

    @cached_property
    def summing(self) -> list[Any]:
        """For each width, the matrix that adds up each column's contrasts."""
        matrices = []
        for lengths in self.lengths:
            taken, ends = runs(self.starts, lengths), np.append(0, lengths.cumsum())
            ones = np.ones(len(taken), dtype=np.float32)
            matrices.append(sparse.csr_array((ones, taken, ends), (len(lengths), self.size)))
        return matrices


def _tiles(
    model: Model, candidates: Ints, order: int, partners: Ints | None
) -> Iterator[tuple[_Tile | None, _Tile, _Tile]]:
    """Yield blocks of pairs. The triples are the pairs after each first column, the pivot."""

    def cut(indices: Ints) -> list[_Tile]:
        grids = [model.columns[index].grid for index in indices]
        grids = grids if order == 2 else [grid.coarser for grid in grids]
        tile_of = np.cumsum([grid.width(_WIDTHS[order][-1]) for grid in grids]) // _TILE_CONTRASTS
        bounds = [0, *(1 + np.flatnonzero(np.diff(tile_of))), len(grids)]
        return [_Tile(indices[a:b], grids[a:b], _WIDTHS[order]) for a, b in pairwise(bounds)]

    if partners is not None:
        yield from ((None, *pair) for pair in product(cut(candidates), cut(partners)))
        return
    for first in [0] if order == 2 else range(1, len(candidates) - 1):
        pivot = None if order == 2 else cut(candidates[first - 1 : first])[0]
        for left, right in combinations_with_replacement(cut(candidates[first:]), 2):
            yield pivot, left, right


def _score_tile(pivot: _Tile | None, left: _Tile, right: _Tile, residuals: Singles) -> Singles:
    """Return about a normal score for each pair: the best over the widths.

    Of a tile with itself, only the scores above the diagonal mean anything.
    """
    n_rows = len(residuals)
    sums = np.zeros((pivot.size if pivot else 1, left.size, right.size), dtype=np.float32)
    leading = _Leading(len(left.indices), len(right.indices))
    step = max(_MIN_CHUNK_ROWS, _CHUNK_CELLS // left.size)
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        one = left.contrasts(rows)
        other = one if right is left else right.contrasts(rows)
        signals = residuals[None, rows] * (pivot.contrasts(rows) if pivot else 1)
        for total, signal in zip(sums, signals, strict=True):
            for stripe in spans(left.size, _STRIPE if right is left else left.size):
                rest = slice(stripe.start if right is left else 0, None)
                total[stripe, rest] += (one[stripe] * signal) @ other[rest].T
        leading.add(one[left.starts], None if right is left else other[right.starts], signals[0])

    scores = leading.scores(sums[0][left.starts].take(right.starts, axis=1), n_rows)
    variances = np.maximum(leading.variances, n_rows)
    squares = np.square(sums, out=sums)
    for rung in range(len(left.lengths)):
        depth = int(pivot.lengths[rung, 0]) if pivot else 1
        within = squares[:depth].sum(axis=0) if pivot else squares[0]
        totals = (right.summing[rung] @ (left.summing[rung] @ within).T).T
        dfs = np.outer(*(tile.lengths[rung].astype(np.float32) for tile in (left, right))) * depth
        np.maximum(scores, _normal_score(totals / variances, dfs), out=scores)
    return scores


class _Leading:
    """Moments of the product ab of two columns' first contrasts.

    If they correlate at rho, most of ab is the additive rho (a² + b²) / (1 + rho²). It is taken
    out, or it would hide an interaction between them.
    """

    def __init__(self, n_left: int, n_right: int) -> None:
        self.products, self.variances, self.cubes = np.zeros((3, n_left, n_right), np.float32)
        self.left = np.zeros((2, n_left, 1), np.float32)
        self.right = np.zeros((2, 1, n_right), np.float32)
        self.total = 0.0

    def add(self, a: Singles, b: Singles | None, signal: Singles) -> None:
        """Add a chunk of rows. `b` is None if it is `a`."""
        square_a = a * a
        loud_a = square_a * signal
        cubes_a = loud_a * signal * a
        if b is None:
            b, square_b, loud_b, cubes = a, square_a, loud_a, cubes_a @ a.T
            self.cubes += cubes + cubes.T
        else:
            square_b = b * b
            loud_b = square_b * signal
            self.cubes += cubes_a @ b.T + a @ (loud_b * signal * b).T
        self.variances += loud_a @ loud_b.T
        self.products += a @ b.T
        self.left[:, :, 0] += square_a @ signal, np.vecdot(loud_a, loud_a)
        self.right[:, 0] += square_b @ signal, np.vecdot(loud_b, loud_b)
        self.total += float(signal @ signal)

    def scores(self, sums: Singles, n_rows: int) -> Singles:
        rho = self.products / n_rows
        share = rho / (1 + rho**2)
        squares, fourths = self.left + self.right
        variances = (1 + 2 * share**2) * self.variances - 2 * share * self.cubes
        variances += share**2 * fourths - (rho - 2 * share) ** 2 * self.total
        floor = n_rows * np.maximum((1 - rho**2) ** 2 / 2, 1e-3)
        return _normal_score((sums - share * squares) ** 2 / np.maximum(variances, floor), 1)


def _normal_score(chi2: Singles, df: Singles | int) -> Singles:
    """The signed root of the likelihood ratio, which is right in the far tail for any df."""
    ratio = np.maximum(chi2 / df, 1e-9)
    excess = ratio - 1
    return np.copysign(np.sqrt(np.abs(df * (excess - np.log(ratio)))), excess)


def _largest(scores: Floats, count: int) -> Ints:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.sort(np.argpartition(-scores, count)[:count])
