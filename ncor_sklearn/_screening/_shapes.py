"""One word for how a score changes along a column."""

from functools import cache

import numpy as np

from .._utils._arrays import Floats, quotient, ratio, times

# "level" stands for the name of a category's highest level.
SHAPES = ("", "rising", "falling", "U", "hump", "other", "level")
_NONE, _RISING, _FALLING, _U, _HUMP, _OTHER = range(6)

_Z = 2.0  # standard errors, for a cell to lie above or below another
_LEAST_TURN = 0.05  # of the range. On many rows every ripple is significant
_CURVED = 1.5  # times the trend, for a weak effect to be called a turn


def cell_shapes(rows: Floats, totals: Floats, noise: Floats) -> Floats:
    """Return an index into SHAPES, from each column's cell sums and the variance of a row."""
    rows, totals = rows.T.copy(), totals.T.copy()
    means = quotient(totals, rows)
    least = _LEAST_TURN * (np.maximum.reduce(means) - np.minimum.reduce(means))
    margin = np.where(rows, np.maximum(_Z * np.sqrt(quotient(noise, rows)), least), np.inf)
    # The second half is the column upside down, whose valleys are the first half's peaks.
    low, high = means - margin, means + margin
    lows, highs = np.concatenate([low, -high], axis=1), np.concatenate([high, -low], axis=1)
    walls = np.minimum(np.maximum.accumulate(lows), np.maximum.accumulate(lows[::-1])[::-1])
    valley, peak = np.logical_or.reduce(walls > highs).reshape(2, -1)

    # An effect too weak for that is named by the larger of its first two cosines.
    basis = _powers_of_cosines(len(rows))
    weight, of_cosines, of_squares = times(rows.T, basis).T.reshape(3, 2, -1)
    total, along, _ = times(totals.T, basis).T.reshape(3, 2, -1)
    mean = quotient(of_cosines, weight)
    spread = np.maximum(of_squares - mean * of_cosines - 1e-9 * weight, 0.0)
    trend, curve = along = ratio(along - mean * total, np.sqrt(spread * noise))
    of_trend, of_curve = np.abs(along)
    turn, line = np.where(curve > 0.0, _U, _HUMP), np.where(trend < 0.0, _RISING, _FALLING)
    shapes = np.where(of_curve > _CURVED * of_trend, turn, line)
    shapes[np.maximum(of_trend, of_curve) < _Z] = _OTHER
    shapes[valley], shapes[peak], shapes[valley & peak] = _U, _HUMP, _OTHER
    return shapes


@cache
def _powers_of_cosines(n_cells: int) -> Floats:
    """Return as columns the first two cosines to the powers 0, 1 and 2."""
    cosines = np.cos(np.pi * np.outer((np.arange(n_cells) + 0.5) / n_cells, [1, 2]))
    return np.hstack([cosines**power for power in range(3)])
