"""An exact argsort at the price of a sort.

``np.sort`` is vectorised and about three times as fast as ``np.argsort``. So each value gives up
its lowest bits to a tag that names its row, and the few values that then collide are put right.
Whole and rounded numbers have bits to spare even in 32, which sort twice as fast.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Bools, Floats, Ints, clamp, origins, runs

_MAGNITUDE = 2**63 - 1
_MIN_ROUNDED_CELLS = 2**14  # from here on, rounded numbers pay for a sort of their own
_MIN_ROWS_FOR_TAGS = 2**12  # with fewer, their calls take longer than an argsort
_FIRST_ROWS = 16  # enough to tell most other columns from them
_SCALES = 10.0 ** np.arange(5)[:, None, None]  # for up to four decimals
_LARGEST = 2.0**29  # after scaling, so that with its range a row fits in int32
_FEW_REPEATS = 0.15  # of the rows; up to this, fetching them alone is faster than fetching all


class InfiniteValueError(ValueError):
    """Carries the index of a column that holds infinity, for the caller to name."""


def sort_tags(x: Floats, tags: Ints, places: Ints) -> tuple[Floats, Ints, Bools]:
    """Sort each row of ``x`` by value and then by tag, with gaps last.

    ``tags`` numbers the places in a row from 0, and ``places`` is its inverse. Returns ``x`` with
    infinity for its gaps, the tags in sorted order, and whether each starts a new value.
    """
    low, high = np.minimum.reduce(x, 1), np.fmax.reduce(x, 1)
    if has_gaps := bool(np.count_nonzero(low != low)):
        low, x = np.fmin.reduce(x, 1), np.fmin(x, np.inf)
    if np.count_nonzero(is_infinite := (low == -np.inf) | (high == np.inf)):
        raise InfiniteValueError(int(is_infinite.argmax()))
    rounded, codes = _rounded_numbers(x, low, high, has_gaps)
    if not len(rounded):
        return x, *_sort_floats(x, low, high, tags, places)
    codes *= _tag_mask(x) + 1
    codes, is_new = _sort_keys(codes, tags)
    if len(rounded) == len(x):
        return x, codes.astype(np.intp), is_new
    found, are_new = np.empty(x.shape, np.intp), np.empty(x.shape, bool)
    found[rounded], are_new[rounded] = codes, is_new
    others = np.delete(np.arange(len(x)), rounded)
    found[others], are_new[others] = _sort_floats(
        x.take(others, 0), low[others], high[others], tags, places
    )
    return x, found, are_new


def argsort(values: NDArray[Any]) -> Ints:
    """As ``np.argsort`` of finite numbers and NaN, in half the time if they are many floats."""
    if len(values) < _MIN_ROWS_FOR_TAGS or values.dtype != np.float64:
        return values.argsort()
    places = np.arange(len(values), dtype=np.int32)
    return sort_tags(values[None], places, places)[1][0]


def distinct_values(values: NDArray[Any]) -> tuple[NDArray[Any], Ints, Ints]:
    """As ``np.unique`` with its inverse and counts, in a fraction of the time. NaN comes last."""
    n_rows, high = len(values), float(values.max())
    # Whole numbers in a short range are counted, not sorted.
    if high.is_integer() and -n_rows < (low := values.min()) and high < 4 * n_rows:
        steps = values.astype(np.intp)
        if (steps == values).all():
            steps -= int(low)
            counts = np.bincount(steps)
            used = counts.nonzero()[0]
            codes = steps if len(used) == len(counts) else ((counts > 0).cumsum() - 1).take(steps)
            return (used + int(low)).astype(values.dtype), codes, counts[used]
    order = argsort(values)
    ascending, is_new = values.take(order), np.ones(n_rows + 1, dtype=bool)
    np.not_equal(ascending[1:], ascending[:-1], out=is_new[1:-1])
    if np.isnan(high):
        is_new[ascending.searchsorted(np.nan) + 1 : -1] = False
    edges, codes = is_new.nonzero()[0], np.empty(n_rows, dtype=np.intp)
    codes[order] = is_new[:-1].cumsum() - 1
    return ascending.take(edges[:-1]), codes, edges[1:] - edges[:-1]


def _values_at(x: Floats, tags: Ints, places: Ints, where: Ints | None = None) -> Floats:
    """Return x at some places of the flat sorted order, or at all."""
    if where is None:
        return x.take(places.take(tags) + origins(x)).reshape(-1)
    flat = where // x.shape[1]
    flat *= x.shape[1]
    flat += places.take(tags.take(where))
    return x.take(flat)


def _rounded_numbers(x: Floats, low: Floats, high: Floats, has_gaps: bool) -> tuple[Ints, Ints]:
    """Return the rows that hold few digits, and those as int32 from 0, with gaps last."""
    none = np.empty(0, np.intp)
    if x.size < _MIN_ROUNDED_CELLS:
        return none, none
    # The first rows tell how many decimals to try.
    first = clamp(x[:, :_FIRST_ROWS], -_LARGEST, _LARGEST)
    fits = np.logical_and.reduce(np.rint(first * _SCALES) / _SCALES == first, 2)
    scales = _SCALES.take(fits.argmax(0))
    n_steps = 2**31 // (_tag_mask(x) + 1) - 2
    is_small = (high < low + n_steps / scales) & (np.abs(low) < _LARGEST / scales)
    rows = (is_small & np.logical_or.reduce(fits)).nonzero()[0]
    if len(rows) * x.shape[1] < _MIN_ROUNDED_CELLS:
        return none, none
    values, scales = x if len(rows) == len(x) else x.take(rows, 0), scales[rows, None]
    if has_gaps:
        values = np.minimum(values, (np.rint(high[rows, None] * scales) + 1.0) / scales)
    if np.count_nonzero(scales > 1.0):
        restored = values * scales
        codes = np.rint(restored, out=restored).astype(np.int32)
        restored /= scales
    else:
        codes = restored = values.astype(np.int32)
    is_exact = np.logical_and.reduce(restored == values, 1)
    codes -= np.rint(low[rows, None] * scales).astype(np.int32)
    if np.count_nonzero(is_exact) == len(rows):
        return rows, codes
    return rows[is_exact], codes[is_exact]


def _sort_keys(keys: NDArray[Any], tags: Ints) -> tuple[Ints, Bools]:
    """Sort, in place, integers whose lowest bits are free for the tags."""
    keys |= tags.astype(keys.dtype, copy=False) if len(keys) > 1 else tags
    keys.sort()
    flat, is_new, mask = keys.reshape(-1), np.empty(keys.shape, bool), _tag_mask(keys)
    np.greater(flat[1:], flat[:-1] | mask, out=is_new.reshape(-1)[1:])
    is_new[:, 0] = True
    keys &= mask
    return keys, is_new


def _tag_mask(matrix: NDArray[Any]) -> int:
    return (1 << (matrix.shape[1] - 1).bit_length()) - 1


def _sort_floats(
    x: Floats, low: Floats, high: Floats, tags: Ints, places: Ints
) -> tuple[Ints, Bools]:
    # An offset wastes bits. Subtraction is exact within a factor of two (Sterbenz's lemma).
    is_narrow = (high / 1.5 < low) | (high < low / 1.5)
    offsets = np.where(is_narrow, low, 0.0)[:, None]
    bits = (x - offsets if np.count_nonzero(offsets) else x).view(np.int64)
    # Whole numbers and float32 leave the lowest bits unused.
    may_collide = any(
        np.bitwise_or.reduce(some, None) & _tag_mask(x) for some in (bits[:, :_FIRST_ROWS], bits)
    )
    keys = bits & (_MAGNITUDE ^ _tag_mask(x))
    if np.count_nonzero(low < 0.0):  # from sign and magnitude to two's complement
        signs = bits >> 63
        keys ^= signs
        keys -= signs
        del signs
    del bits
    found, is_new = _sort_keys(keys, tags)
    if may_collide and len(collisions := _collisions(x, found, places, is_new.reshape(-1))):
        _part_collisions(x, found.reshape(-1), places, is_new.reshape(-1), collisions)
    return found, is_new


def _collisions(x: Floats, tags: Ints, places: Ints, is_new: Bools) -> Ints:
    """Return the places that have the key of the one before, but not its value."""
    if len(is_new) - np.count_nonzero(is_new) > _FEW_REPEATS * len(is_new):
        values = _values_at(x, tags, places)
        return ((values[1:] != values[:-1]) > is_new[1:]).nonzero()[0] + 1
    repeats = (~is_new).nonzero()[0]
    if not len(repeats):
        return repeats
    return repeats[_values_at(x, tags, places, repeats) != _values_at(x, tags, places, repeats - 1)]


def _part_collisions(x: Floats, tags: Ints, places: Ints, is_new: Bools, collisions: Ints) -> None:
    """Reorder, in place, the runs of equal keys whose values differ."""
    starts = np.append(is_new, True).nonzero()[0]
    ends = starts.searchsorted(collisions, side="right")
    ends = ends[np.append(True, ends[1:] > ends[:-1])]
    where = runs(starts[ends - 1], starts[ends] - starts[ends - 1])
    values = _values_at(x, tags, places, where)
    order = np.lexsort((values, where // x.shape[1]))
    tags[where], values = tags[where[order]], values[order]
    is_new[where[1:]] |= values[1:] != values[:-1]
