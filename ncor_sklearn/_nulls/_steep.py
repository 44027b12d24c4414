"""Find the rows where the mean climbs so fast that differences measure it, and not the noise.

The rules count only the signs of differences, so they fire equally rarely under any noise.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, runs
from .._order import SortedBlock


class Rule(NamedTuple):
    """Of ``window`` differences at ``lag`` in a row, at least ``margin`` more go one way."""

    lag: int
    window: int
    margin: int


# A climb of about half a standard deviation a row disturbs adjacent differences.
ADJACENT = (Rule(1, 6, 6), Rule(4, 12, 10))
# Wide neighbourhoods add up far smaller disturbances.
WIDE = (Rule(8, 32, 14),)


def steep_rows(block: SortedBlock, rules: tuple[Rule, ...]) -> Bools:
    """Return a mask, shaped like ``block.singles``, of the rows in any window that fires."""
    y = block.singles.reshape(-1)
    width = block.singles.shape[1]
    steep = np.zeros(y.size, dtype=bool)
    for lag, window, margin in rules:
        span = lag + window
        if span > width:
            continue
        signs = (y[lag:] > y[:-lag]).view(np.int8) - (y[lag:] < y[:-lag]).view(np.int8)
        starts = np.flatnonzero(np.abs(_sliding_sum(signs, window)) >= margin)
        column, place = np.divmod(starts, width)
        starts = starts[place + span <= block.n_singles[column]]
        # A window that starts inside the one before adds only the rows beyond it.
        steep[runs(starts, np.minimum(np.diff(starts, append=y.size), span))] = True
    return steep.reshape(-1, width)


def _sliding_sum(values: NDArray[Any], window: int) -> NDArray[Any]:
    if window == 1:
        return values
    if window % 2:
        return _sliding_sum(values[:-1], window - 1) + values[window - 1 :]
    half = _sliding_sum(values, window // 2)
    return half[: -window // 2] + half[window // 2 :]
