"""An exact argsort at the price of a sort.

``np.sort`` is vectorised and about three times as fast as ``np.argsort``. So each value gives up
its lowest bits to a tag that names its row, and the few values that then collide are put right.
"""

import numpy as np

from .._arrays import Bools, Floats, Ints, offsets, runs

_MAGNITUDE = 2**63 - 1


class InfiniteValueError(ValueError):
    """Carries the index of a column that holds infinity, for the caller to name."""


def sort_tags(x: Floats, tags: Ints, places: Ints) -> tuple[Ints, Bools | None]:
    """Sort each row of ``x`` by value and then by tag, with NaN last. ``x`` is overwritten.

    ``tags`` numbers the places in a row from 0, and ``places`` is its inverse. Returns the tags
    in sorted order and, if there are ties, whether each (flat) entry equals the one before it.
    """
    _prepare(x)
    tag_mask = (1 << (x.shape[1] - 1).bit_length()) - 1
    bits = x.view(np.int64)
    # From sign and magnitude to two's complement, which also makes −0.0 equal to 0.0.
    scratch = bits >> 63
    keys = bits & (_MAGNITUDE ^ tag_mask)
    keys ^= scratch
    keys -= scratch
    keys |= tags
    keys.sort()
    flat = keys.reshape(-1)
    np.bitwise_xor(flat[1:], flat[:-1], out=scratch.reshape(-1)[1:])
    same = np.zeros(flat.size + 1, dtype=bool)
    np.less_equal(scratch.reshape(-1).view(np.uint64), tag_mask, out=same[:-1])
    del scratch
    same[:: x.shape[1]] = False
    keys &= tag_mask
    if not same.any():
        return keys, None
    if np.bitwise_or.reduce(bits, axis=None) & tag_mask:  # else the tags displaced only zeros
        _resolve_collisions(x, flat, places, same)
    return keys, same if same.any() else None


def _prepare(x: Floats) -> None:
    """Refuse infinity, put it in the place of NaN, and remove offsets that would waste bits."""
    low, high = x.min(axis=1), x.max(axis=1)
    if not np.isfinite([low, high]).all():
        infinite = np.isinf(x).any(axis=1)
        if infinite.any():
            raise InfiniteValueError(int(infinite.argmax()))
        np.fmin(x, np.inf, out=x)
        low = x.min(axis=1)
        high = np.where(x == np.inf, -np.inf, x).max(axis=1) if (low > 0).any() else x.max(axis=1)
    # Subtraction is exact between numbers within a factor of two (Sterbenz's lemma).
    narrow = (low < high) & ((high / 2 <= low) | (high <= low / 2))
    if narrow.any():
        x -= np.where(narrow, low, 0.0)[:, None]


def _resolve_collisions(x: Floats, tags: Ints, places: Ints, same: Bools) -> None:
    """Reorder, in place, the runs of equal keys whose values differ."""
    width = x.shape[1]
    starts, lengths = tie_runs(same)
    if 2 * lengths.sum() > tags.size:
        colliding = None
        sources = places.take(tags).reshape(x.shape) + np.arange(0, x.size, width)[:, None]
        values = x.take(sources.reshape(-1))
        differs = same[1:-1] & (values[1:] != values[:-1])
    else:
        colliding = runs(starts, lengths)
        values = x.take(places[tags[colliding]] + colliding // width * width)
        differs = same[colliding[1:]] & (values[1:] != values[:-1])
    if not differs.any():
        return
    firsts = starts if colliding is None else offsets(lengths)
    mixed = np.unique(firsts.searchsorted(np.flatnonzero(differs), side="right") - 1)
    where = runs(starts[mixed], lengths[mixed])
    values = values[runs(firsts[mixed], lengths[mixed])]
    order = np.lexsort((values, where // width))
    tags[where], values = tags[where[order]], values[order]
    same[where[1:]] &= values[1:] == values[:-1]


def tie_runs(same: Bools) -> tuple[Ints, Ints]:
    """Return the flat start and the length of each run of two or more equal entries."""
    changes = np.flatnonzero(same[1:] != same[:-1])
    return changes[::2], changes[1::2] - changes[::2] + 1
