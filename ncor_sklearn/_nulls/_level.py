"""Keep changes in the mean out of the differences between untied rows.

Only a column that moves the mean needs this, so the others cost nothing here. A rough trend is
taken off y, and two kinds of row are then set aside, by rules that do not depend on the law of
the noise: those where y still climbs steadily, and those beside a wide gap in x, across which a
wiggly mean may have moved unseen.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, Floats, Ints, filled, neighbour_differences, pad, runs
from .._order import SortedBlock
from ._trend import Curve


class _Climb(NamedTuple):
    """Of ``window`` differences at ``lag`` in a row, at least ``margin`` more go one way."""

    lag: int
    window: int
    margin: int


# A climb of about 0.4 standard deviations a row disturbs adjacent differences. Wide
# neighbourhoods add up smaller disturbances, from about 0.1. Noise fires about 1 window in 1,000.
_ADJACENT_CLIMBS = (_Climb(1, 6, 6), _Climb(4, 12, 10))
_WIDE_CLIMB = _Climb(8, 32, 14)
STILL = 0.35
WIDE_MOVE = 0.45
MAX_MOVE = 1.6  # of the mean across a gap, in mean differences
_MIN_NCOR = 0.02
NO_SPREAD = 1e-12  # in standard deviations of y: less than this is rounding error


class Levelled(NamedTuple):
    """Arrays shaped like ``block.singles``. The masks mark rows to set aside, if there are any."""

    y: Floats
    differences: Floats  # a copy, for the caller to overwrite
    steep_adjacent: Bools | None = None  # for differences between adjacent rows
    steep_wide: Bools | None = None  # for neighbourhoods


def levelled(block: SortedBlock, ncor: Floats) -> Levelled:
    """Return the untied rows of a block, free of the mean's changes as far as can be."""
    chance = np.sqrt(block.n_values) / block.target.n_rows
    moving = np.flatnonzero((ncor > np.maximum(_MIN_NCOR, 2.5 * chance)) & (block.n_singles > 6))
    if not len(moving):
        return Levelled(block.singles, block.single_differences.copy())
    count = block.n_singles[moving]
    curve, x, is_single = _distinct_values(block, moving)
    y = curve.residuals()
    if is_single is not None:
        y = pad(y[is_single], count, block.singles.shape[1])
    has_next = filled(count - 1, y.shape[1])
    differences = neighbour_differences(y)
    differences *= has_next

    noise = _typical(differences, count - 1)
    if block.ties is not None:
        in_groups = block.ties.total(block.ties.size * block.moments.gini)[moving]
        noise = (noise * count + in_groups) / block.target.n_rows
    moves = neighbour_differences(x)
    moves *= curve.typical_slope(noise)[:, None]
    # Where y hardly moves at all, neither does its mean.
    restless = has_next & ~_is_still(differences, has_next, noise)
    adjacent = _widened((moves > MAX_MOVE * noise[:, None]) & restless, 0, 1)
    wide = _widened((moves > WIDE_MOVE * noise[:, None]) & restless, 1, 2)
    del curve, x, moves
    for climb in _ADJACENT_CLIMBS:
        _mark_climbs(adjacent, y, count, climb)
    _mark_climbs(wide, y, count, _WIDE_CLIMB)

    found = Levelled(y, differences, adjacent, adjacent | wide)
    if len(moving) == len(ncor):
        return found
    masks = np.zeros((2, *block.singles.shape), dtype=bool)
    whole = Levelled(block.singles.copy(), block.single_differences.copy(), *masks)
    for array, part in zip(whole, found, strict=True):
        array[moving] = part  # type: ignore[index]
    return whole


def _distinct_values(block: SortedBlock, moving: Ints) -> tuple[Curve, Floats, Bools | None]:
    """Return the mean y at each distinct x, the untied rows' x, and where those are in the first."""
    x = block.sorted_x(moving)
    missing = np.isnan(x[:, -1])
    if missing.any():
        np.fmin(x, np.fmax.reduce(x, axis=1, keepdims=True), out=x)
    x /= np.maximum(x[:, -1:], -x[:, :1]).clip(np.finfo(np.float64).tiny)
    n_values = block.n_values[moving]
    if block.ties is None or block.tied is None:
        return Curve(x, block.y[moving], n_values - missing), x, None
    untied = ~block.tied.reshape(block.y.shape)
    means, distinct = block.y.copy(), untied.copy()
    means.put(block.ties.start, block.moments.mean)
    distinct.put(block.ties.start, True)
    untied, distinct = untied[moving], distinct[moving]
    each_x, each_y, is_single = (
        pad(values[distinct], n_values, int(n_values.max()) + 1)
        for values in (x, means[moving], untied)
    )
    single_x = pad(x[untied], block.n_singles[moving], block.singles.shape[1])
    return Curve(each_x, each_y, n_values - missing), single_x, is_single


def _typical(differences: Floats, count: Ints) -> Floats:
    """Return a bounded mean, or the very differences to be set aside would set the scale."""
    typical, bounded = differences.sum(axis=1) / count, differences.copy()
    for _ in range(3):
        typical = 1.1 * np.minimum(bounded, 2 * typical[:, None], out=bounded).sum(axis=1) / count
    return typical


def _is_still(differences: Floats, present: Bools, noise: Floats) -> Bools:
    """Mark the runs of six differences that are all far smaller than usual."""
    small = (differences < STILL * noise[:, None]) & present
    starts = np.zeros(small.size, dtype=bool)
    starts[:-5] = _sliding_sum(small.reshape(-1).view(np.int8), 6) == 6
    return _widened(starts.reshape(small.shape), 0, 5)


def _widened(mask: Bools, before: int, after: int) -> Bools:
    wider = mask.copy()
    for step in range(1, before + 1):
        wider[:, :-step] |= mask[:, step:]
    for step in range(1, after + 1):
        wider[:, step:] |= mask[:, :-step]
    return wider


def _mark_climbs(mask: Bools, y: Floats, count: Ints, climb: _Climb) -> None:
    lag, window, margin = climb
    span, flat = lag + window, y.reshape(-1)
    if span > y.shape[1]:
        return
    steps = flat[lag:] - flat[:-lag]
    signs = (steps > NO_SPREAD).view(np.int8) - (steps < -NO_SPREAD).view(np.int8)
    starts = np.flatnonzero(np.abs(_sliding_sum(signs, window)) >= margin)
    column, place = np.divmod(starts, y.shape[1])
    starts = starts[place + span <= count[column]]
    # A window adds only the rows before the next one starts.
    mask.reshape(-1)[runs(starts, np.minimum(np.diff(starts, append=y.size), span))] = True


def _sliding_sum(values: NDArray[Any], window: int) -> NDArray[Any]:
    if window == 1:
        return values
    if window % 2:
        return _sliding_sum(values[:-1], window - 1) + values[window - 1 :]
    half = _sliding_sum(values, window // 2)
    return half[: -window // 2] + half[window // 2 :]
