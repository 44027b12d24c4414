"""Find the rows that repeat, by their hashes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Ints, spans
from ._chunks import map_chunks
from ._codes import GOLDEN, Hashes, equal_pairs, odd_factors
from ._columns import Columns
from ._target import Target

# A few columns nearly always part the rows. A pass over a Dask array, or over a small table,
# costs the same for more.
_FIRST_COLUMNS, _FIRST_LAZY_COLUMNS, _FIRST_CELLS = 4, 64, 2**12
_ROUND_COLUMNS = 8  # hashing these costs about as much as a round's search for equal hashes
_TALL_ROWS = 2**14  # in fewer, choosing columns costs more than it saves
_TELLING_COLUMNS, _SAMPLE_ROWS, SAMPLE_COLUMNS = 3, 64, 256
_TILE_CELLS = 2**16  # a tile stays in the cache
_HALF = np.uint64(32)


def repeated_rows(columns: Columns, target: Target) -> tuple[Ints, Ints]:
    """Return the rows that equal a later one, and for each the last row that it equals.

    Columns are hashed a few at a time, and a row drops out once no other has its hash.
    """
    rows, hashes = np.arange(columns.n_rows), hash_values(target.values) * GOLDEN
    parts, stop = _telling_columns(columns), 0
    while True:
        if not parts:
            start, stop = stop, _end_of_round(columns, stop, len(rows))
            parts = [columns.part(start, stop)]
        for part in parts:
            _add_hashes(hashes, part, rows)
        earlier, last = equal_pairs(hashes)
        if stop == columns.n_columns or not len(last):
            return rows[earlier], rows[last]
        if 3 * len(last) < len(rows):  # or else picking the rows costs more than it saves
            tied = _either(earlier, last, len(rows))
            rows, hashes = rows[tied], hashes[tied]
        parts = []
        del earlier, last  # before the next ones are made


def _end_of_round(columns: Columns, start: int, n_rows: int) -> int:
    """Return the column before which the round that begins at ``start`` ends."""
    if columns.is_lazy:
        stop = columns.n_columns if start else _FIRST_LAZY_COLUMNS
    else:
        stop = start + max(_ROUND_COLUMNS, 3 * start, _FIRST_CELLS // n_rows)
    return stop if stop + _ROUND_COLUMNS <= columns.n_columns else columns.n_columns


def row_patterns(columns: Columns, target: Target) -> Ints:
    """Number the distinct rows in ascending order of y, whatever order they come in."""
    y, hashes = target.values, np.zeros(columns.n_rows, dtype=np.uint64)
    y_hashes = hash_values(y) * GOLDEN
    rows = _either(*equal_pairs(y_hashes), len(y))
    for part in growing_parts(columns):
        if not len(rows):
            break
        so_far = hashes[rows]
        _add_hashes(so_far, part, rows)
        hashes[rows] = so_far
        rows = rows[_either(*equal_pairs(so_far + y_hashes[rows]), len(rows))]
    order = np.lexsort((hashes, y))
    y, hashes = y[order], hashes[order]
    patterns = np.empty_like(order)
    patterns[order] = np.append(0, np.cumsum((y[1:] != y[:-1]) | (hashes[1:] != hashes[:-1])))
    return patterns


def growing_parts(columns: Columns) -> Iterator[Columns]:
    """Yield ever wider runs of columns. The order of ``row_patterns`` depends on these cuts."""
    least = _FIRST_LAZY_COLUMNS if columns.is_lazy else _FIRST_COLUMNS
    start, width = 0, max(least, _FIRST_CELLS // columns.n_rows)
    while start < columns.n_columns:
        stop = min(start + width, columns.n_columns)
        yield columns.part(start, stop)
        start, width = stop, columns.n_columns if columns.is_lazy else 4 * width


def most_varied(columns: Columns) -> tuple[Ints, Ints]:
    """Order dense columns by their number of values in a sample of rows, and return those too."""
    rows = np.arange(0, columns.n_rows, columns.n_rows // _SAMPLE_ROWS + 1)
    sample = np.sort(columns.sample(rows), axis=0)
    n_values = (sample[1:] > sample[:-1]).sum(axis=0) + 1
    order = (-n_values).argsort()
    return order, n_values[order]


def _telling_columns(columns: Columns) -> list[Columns]:
    """Return a few columns of a tall table that should part most of its rows, if it has such."""
    if columns.n_rows < _TALL_ROWS or not columns.is_dense:
        return []
    order, n_values = most_varied(columns.part(0, min(columns.n_columns, SAMPLE_COLUMNS)))
    if n_values[:_TELLING_COLUMNS].prod() < (_SAMPLE_ROWS / 2) ** _TELLING_COLUMNS:
        return []
    return [columns.part(at, at + 1) for at in order[:_TELLING_COLUMNS].tolist()]


def _either(earlier: Ints, last: Ints, length: int) -> Ints:
    """Return the places that are in any pair, in ascending order."""
    is_tied = np.zeros(length, dtype=bool)
    is_tied[earlier] = is_tied[last] = True
    return is_tied.nonzero()[0]


def _add_hashes(hashes: Hashes, part: Columns, rows: Ints) -> None:
    for _, more in map_chunks(_hash_rows, part, rows, n_jobs=1):
        hashes += more


def _hash_rows(columns: Columns, rows: Ints) -> Hashes:
    """Return a hash of each of the rows, which adds up over blocks of columns."""
    salt = odd_factors(columns.positions)
    if columns.is_sparse:
        block, hashes = columns.numbers()[0], np.zeros(columns.n_rows, dtype=np.uint64)
        cells = hash_values(block.data) * salt.repeat(np.diff(block.indptr))
        np.add.at(hashes, block.indices, cells)
        return hashes[rows]
    block = columns.numbers(None if len(rows) == columns.n_rows else rows)[0]
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for some, run in _tiles(block):
        hashes[some] += np.einsum("ij,j", hash_values(block[some, run]), salt[run])
    return hashes


def _tiles(block: NDArray[Any]) -> Iterator[tuple[slice, slice]]:
    """Cut a block into tiles that are long in the direction in which it is stored."""
    n_rows, n_columns = block.shape
    is_by_column = block.strides[0] < block.strides[1]
    height = min(n_rows, _TILE_CELLS) if is_by_column else max(_TILE_CELLS // n_columns, 1)
    return product(spans(n_rows, height), spans(n_columns, _TILE_CELLS // height))


def hash_values(values: NDArray[Any]) -> Hashes:
    """Spread the bits of numbers. Zero stays zero, so sparse rows hash as dense ones."""
    floats = np.add(values, 0.0, dtype=np.float64)  # −0 becomes 0
    floats[np.isnan(floats)] = np.nan  # NaN has many spellings
    bits = floats.view(np.uint64)
    bits ^= bits >> _HALF
    return bits
