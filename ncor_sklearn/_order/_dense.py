"""Sort dense columns, a cache-sized piece at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from ._blocks import PIECE_CELLS, SortedBlock, spans
from ._keys import InfiniteValueError, sort_tags
from ._layout import GROUP_COST, Flat
from ._ranked import RankedTarget

BLOCK_CELLS = 2**20  # of columns with ties: enough to hide the calls that test their groups
_TILE_CELLS = 2**15


def sort_dense(
    numbers: NDArray[Any], target: RankedTarget, categorical: bool, with_scores: bool
) -> Iterator[tuple[Ints, SortedBlock]]:
    """Yield the columns of an (n_rows, k) array in sorted blocks, each with its indices.

    A block lasts only until the next is asked for.
    """
    x, (n_rows, n_columns) = numbers.T, numbers.shape
    by_row = abs(numbers.strides[0]) > abs(numbers.strides[1])
    # Tall columns of a C-ordered table share their cache lines, so take several if memory allows.
    fewest = min(8, 2 * PIECE_CELLS // n_rows) if by_row else 1
    pieces = spans(n_columns, max(fewest, PIECE_CELLS // n_rows))
    piece_cells = pieces[0].stop * n_rows
    # Freeing one large array, never touched, stops glibc from handing the working arrays back to
    # the system after every block. Fetching them again can double the time.
    np.empty(min(64 * numbers.size, 31 * 2**20), np.uint8)
    # Each piece is sorted here, and leaves behind only its untied rows.
    store = np.empty(piece_cells * min(len(pieces), max(round(BLOCK_CELLS / piece_cells), 1)))
    waiting: list[Flat] = []
    first = used = n_groups = 0
    for piece in pieces:
        y = _copied(x[piece], store[used:], by_row)
        try:
            ranks, tied = sort_tags(y, target.ranks, target.rows)
        except InfiniteValueError as error:
            raise InfiniteValueError(piece.start + error.args[0]) from None
        target.y.take(ranks, mode="wrap", out=y)
        del ranks
        untied = tied is None and not waiting
        waiting.append(Flat.of(target, y, tied, with_scores))
        used += len(waiting[-1].singles)
        n_groups += 0 if tied is None else len(tied.size)
        del tied
        full = used + piece_cells > len(store) or used + GROUP_COST * n_groups > 0.8 * BLOCK_CELLS
        if untied or full or piece.stop == n_columns:
            blocks = Flat.joined(waiting, store[:used]).blocks(target, x, first, categorical)
            waiting, first, used, n_groups = [], piece.stop, 0, 0
            yield from blocks


def _copied(x: NDArray[Any], store: Floats, in_tiles: bool) -> Floats:
    """Copy to C order. Tiles keep a transposition in the cache."""
    copy = store[: x.size].reshape(x.shape)
    step = max(256, _TILE_CELLS // len(x)) if in_tiles and len(x) > 1 else x.shape[1]
    # Rows that lie a power of two apart would push each other out of the cache.
    clash = step < x.shape[1] and x.strides[1] % 512 == 0
    for first in range(0, x.shape[1], step):
        tile = x[:, first : first + step]
        copy[:, first : first + step] = tile.copy(order="F") if clash else tile
    return copy
