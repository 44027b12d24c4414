"""Number the distinct cells of a column, without sorting its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Ints, scramble

Hashes = NDArray[np.uint64]

_MAX_SLOT_BITS = 16  # a larger hash table would leave the cache
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, for Fibonacci hashing


def equal_pairs(hashes: Hashes) -> tuple[Ints, Ints]:
    """Return the places whose hash comes again, and for each the last place that holds it."""
    earlier, last = _pairs_by_slot(hashes)
    is_equal = hashes.take(earlier) == hashes.take(last)
    if is_equal.all():
        return earlier, last
    # Hashes that lost their slot to another try again with other bits.
    evicted = earlier[~is_equal]
    more_earlier, more_last = equal_pairs(hashes.take(evicted) * GOLDEN)
    earlier = np.concatenate([earlier[is_equal], evicted[more_earlier]])
    return earlier, np.concatenate([last[is_equal], evicted[more_last]])


def _pairs_by_slot(hashes: Hashes) -> tuple[Ints, Ints]:
    """As ``equal_pairs`` for the leading bits, which index a table with room to spare."""
    size = len(hashes).bit_length()
    bits = max(size + 1, min(size + 5, _MAX_SLOT_BITS))
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    places, table = np.arange(len(hashes), dtype=np.int32), np.empty(1 << bits, dtype=np.int32)
    table[slots] = places  # the last write to a slot stays
    owners = table.take(slots)
    del slots, table
    earlier = (owners != places).nonzero()[0]
    return earlier, owners.take(earlier).astype(np.intp)


def factorize_hashes(hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each row's index among the distinct hashes, and a row that has each of them."""
    bits = min(len(hashes).bit_length(), _MAX_SLOT_BITS)
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    table = np.full(1 << bits, -1)
    table[slots] = np.arange(len(hashes))
    used = (table >= 0).nonzero()[0]
    rows = table[used]
    table[used] = np.arange(len(used))
    codes = table.take(slots)
    # Hashes that lost their slot to another are sorted instead.
    evicted = (hashes[rows].take(codes) != hashes).nonzero()[0]
    if len(evicted):
        distinct, ranks = np.unique(hashes[evicted], return_inverse=True)
        codes[evicted] = ranks + len(rows)
        rows = np.append(rows, np.empty(len(distinct), dtype=np.intp))
        rows[codes[evicted]] = evicted
    return codes, rows


def hash_text(text: NDArray[np.str_]) -> Hashes:
    """Hash NumPy's fixed-width strings."""
    characters = np.ascontiguousarray(text).view(np.uint32).reshape(len(text), text.itemsize // 4)
    factors = scramble(np.arange(characters.shape[1], dtype=np.uint64)) | np.uint64(1)
    return np.einsum("ij,j->i", characters, factors)


def factorize_objects(cells: list[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """Return each cell's index among the distinct cells, and those."""
    code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells)), list(code_of)


def renumbered(codes: NDArray[Any], kept: list[int] | NDArray[Any], n_codes: int) -> NDArray[Any]:
    """Turn the code ``kept[i]`` into i and any other into −1, in the smallest dtype."""
    # The last entry serves the code −1.
    table = np.empty(n_codes + 1, dtype=np.min_scalar_type(-len(kept) - 1))
    table.fill(-1)
    table[kept] = np.arange(len(kept))
    return table.take(codes)
