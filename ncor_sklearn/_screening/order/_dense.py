"""Sort dense columns, a cache-sized block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils._arrays import Bools, Floats, Ints, row_counts, spans
from ..._utils._segments import LONG_RUN
from ..._utils._sorting import InfiniteValueError, sort_tags
from ._block import SortedBlock
from ._ranked import RankedTarget

BLOCK_CELLS = 2**19  # enough to hide the calls that every block takes
_BLOCK_VALUES = 2**17  # of columns with ties, which hold many numbers for each value
_TILE_CELLS = 2**15
# Columns without ties take fewer passes, which pays for a block of their own from this size.
_MIN_UNTIED_CELLS = 2**15


def sort_dense(
    numbers: NDArray[Any], categorical: Bools, target: RankedTarget
) -> Iterator[tuple[Ints, SortedBlock]]:
    """Yield the columns of an (n_rows, k) array in sorted blocks, each with its indices."""
    n_rows, n_columns = numbers.shape
    # Freeing one large array, never touched, stops glibc from handing the working arrays back to
    # the system after every block. Fetching them again can double the time.
    np.empty(min(256 * numbers.size, 31 * 2**20), np.uint8)
    for span in spans(n_columns, BLOCK_CELLS // n_rows):
        try:
            x, tags, is_new = sort_tags(_as_rows(numbers.T[span]), target.ranks, target.rows)
        except InfiniteValueError as error:
            raise InfiniteValueError(span.start + error.args[0]) from None
        whole = SortedBlock.of(target, x, tags, is_new, categorical[span])
        blocks = [(span.start + part, whole.take(part)) for part in _alike(is_new) if len(part)]
        del x, tags, is_new, whole
        while blocks:
            yield blocks.pop()


def _alike(is_new: Bools) -> list[Ints]:
    """Return the columns with ties, those with large values first, and the columns without."""
    n_rows = is_new.shape[1]
    n_values = row_counts(is_new)
    untied = n_values == n_rows
    untied &= np.count_nonzero(untied) * n_rows >= _MIN_UNTIED_CELLS
    tied = (~untied).nonzero()[0]
    tied = tied[(LONG_RUN * n_values[tied] > n_rows).argsort(kind="stable")]
    most = len(tied) * _BLOCK_VALUES // max(int(n_values[tied].sum()), 1)
    return [*(tied[span] for span in spans(len(tied), most)), untied.nonzero()[0]]


def _as_rows(x: NDArray[Any]) -> Floats:
    """Return float64 in C order. Tiles keep a transposition in the cache."""
    if x.dtype == np.float64 and x.flags.c_contiguous and x.flags.aligned:
        return x
    copy = np.empty(x.shape)
    is_by_row = abs(x.strides[1]) > abs(x.strides[0]) and len(x) > 1
    step = max(256, _TILE_CELLS // len(x)) if is_by_row else x.shape[1]
    # Rows that lie a power of two apart would push each other out of the cache.
    clash = step < x.shape[1] and x.strides[1] % 512 == 0
    for first in range(0, x.shape[1], step):
        tile = x[:, first : first + step]
        copy[:, first : first + step] = tile.copy(order="F") if clash else tile
    return copy
