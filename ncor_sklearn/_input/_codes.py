"""Number the distinct cells of a column, without sorting its rows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Ints, scramble

Hashes = NDArray[np.uint64]

_MIN_SLOT_BITS = 18  # room costs nothing while the hash table stays in the cache
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, for Fibonacci hashing


def last_equal(hashes: Hashes) -> NDArray[np.intp]:
    """Return, for each place, the last place that holds the same hash."""
    last = _last_in_slot(hashes)
    evicted = (hashes.take(last) != hashes).nonzero()[0]
    if len(evicted):  # they lost their slot to another hash, and try again with other bits
        last[evicted] = evicted.take(last_equal(hashes.take(evicted) * GOLDEN))
    return last


def _last_in_slot(hashes: Hashes) -> NDArray[np.intp]:
    """As ``last_equal`` for the leading bits, which index a table with room to spare."""
    bits = max(len(hashes).bit_length() + 1, _MIN_SLOT_BITS)
    slots = (hashes >> np.uint64(64 - bits)).view(np.intp)
    table = np.empty(1 << bits, dtype=np.int32)
    table[slots] = np.arange(len(hashes), dtype=np.int32)  # the last write to a slot stays
    slots[:] = table.take(slots)
    return slots


def equal_pairs(hashes: Hashes) -> tuple[Ints, Ints]:
    """Return the places whose hash comes again, and for each the last place that holds it."""
    last = last_equal(hashes)
    earlier = (last != np.arange(len(last))).nonzero()[0]
    return earlier, last.take(earlier)


def factorize_hashes(hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each row's index among the distinct hashes, and the last row that has each."""
    last, code_at = last_equal(hashes), np.arange(len(hashes))
    rows = (last == code_at).nonzero()[0]
    code_at[rows] = np.arange(len(rows))
    return code_at.take(last), rows


@lru_cache(maxsize=32)
def odd_factors(places: range | tuple[int, ...]) -> Hashes:
    """Return a random odd number for each place, to multiply its cell by in a hash of many."""
    return scramble(np.asarray(places, dtype=np.int64)) | np.uint64(1)


def hash_text(text: NDArray[np.str_]) -> Hashes:
    """Hash NumPy's fixed-width strings."""
    characters = np.ascontiguousarray(text).view(np.uint32).reshape(len(text), text.itemsize // 4)
    return np.einsum("ij,j->i", characters, odd_factors(range(characters.shape[1])))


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
