"""Sort dense columns, a cache-sized piece at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from ._blocks import SortedBlock
from ._keys import InfiniteValueError, sort_tags
from ._ranked import RankedTarget

BLOCK_CELLS = 2**18  # enough to hide the overhead of the calls that test a block
PIECE_CELLS = 2**16  # of tied columns, whose summaries take many passes
_GROUP_CELLS = 3  # a tie group takes as much memory as this many untied rows
_TILE_CELLS = 2**15


def sort_dense(
    numbers: NDArray[Any], target: RankedTarget, categorical: bool, with_scores: bool
) -> Iterator[tuple[Ints, SortedBlock]]:
    """Yield the columns of an (n_rows, k) array in sorted blocks, each with its indices.

    Heavily tied columns shrink to their groups' summaries. They are sorted in smaller pieces,
    which stay in the cache, and many pieces are tested as one block.
    """
    n_rows, n_columns = numbers.shape
    by_row = abs(numbers.strides[0]) > abs(numbers.strides[1])
    # Tall columns of a C-ordered table share their cache lines, so take several if memory allows.
    fewest = max(1, min(8, 2 * BLOCK_CELLS // n_rows)) if by_row else 1
    # Freeing one large array, never touched, stops glibc from handing the working arrays back to
    # the system after every block. Fetching them again can double the time.
    np.empty(min(64 * min(numbers.size, max(BLOCK_CELLS, fewest * n_rows)), 31 * 2**20), np.uint8)
    waiting: list[SortedBlock] = []
    first = start = widest = n_groups = 0
    while start < n_columns:
        most = max(fewest, (PIECE_CELLS if waiting else BLOCK_CELLS) // n_rows)
        n_pieces = math.ceil((n_columns - start) / most - 0.1)  # so that no sliver is left over
        stop = start + math.ceil((n_columns - start) / max(n_pieces, 1))
        x = numbers[:, start:stop].T
        try:
            ranks, tied = sort_tags(_copied(x, by_row), target.ranks, target.rows)
        except InfiniteValueError as error:
            raise InfiniteValueError(start + error.args[0]) from None
        y = target.y.take(ranks, mode="wrap")
        del ranks
        block = SortedBlock.of(target, x, categorical, y, tied, with_scores)
        del y, tied
        widest = max(widest, block.singles.shape[1])
        n_groups += 0 if block.ties is None else len(block.ties.size)
        full = (
            block.ties is None
            or (stop - first) * widest + _GROUP_CELLS * n_groups > BLOCK_CELLS // 2
        )
        if waiting and full:
            yield np.arange(first, start), SortedBlock.joined(waiting, numbers[:, first:start].T)
            waiting = []
        if full:
            yield np.arange(start, stop), block
            first, widest, n_groups = stop, 0, 0
        else:
            waiting.append(block)
        del block
        start = stop
    if waiting:
        yield np.arange(first, n_columns), SortedBlock.joined(waiting, numbers[:, first:].T)


def _copied(x: NDArray[Any], in_tiles: bool) -> Floats:
    """Copy to C order. Tiles keep a transposition in the cache."""
    copy = np.empty(x.shape)
    step = max(256, _TILE_CELLS // len(x)) if in_tiles and len(x) > 1 else x.shape[1]
    for first in range(0, x.shape[1], step):
        copy[:, first : first + step] = x[:, first : first + step]
    return copy
