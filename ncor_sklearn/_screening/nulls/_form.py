"""The one quadratic form behind every test, T = SᵀAS − tr(AV), and its null law.

S holds the summed scores of a column's parts, V their variances, and the kernel A says which
patterns count. Each test is judged twice. With *pooled* variances all units are alike. With each
part's *own* variance the spread may change along x. Scores are scaled to pooled variance 1, and
arrays have a row for each column and a column for each kernel.
"""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, ratio
from ..._utils._tails import QuadraticForm
from ._law import ScoreLaw

_ROUNDING, _TINY = 1e-6, 1e-20  # relative


class Moments(NamedTuple):
    """SᵀAS, and what its null law is made from."""

    quadratic: Floats
    trace: Floats  # of AV
    square_trace: Floats  # of (AV)²
    cube_trace: Floats
    # Pooled: the sum of A³ over pairs of rows. Own: half the sampling variance of `trace`.
    correction: Floats


def pooled_form(moments: Moments, law: ScoreLaw, n_units: Floats) -> QuadraticForm:
    """The cumulants of a quadratic form in independent scores with one law."""
    # The pooled variance comes from the same units, so a form that uses most of them varies less.
    trace, square_trace = moments.trace, moments.square_trace
    used = ratio(trace * trace, square_trace * (n_units - 1.0)[:, None])
    left = np.maximum(1.0 - used, 0.0)
    variance = 2.0 * law.square_trace * square_trace
    skew = 4.0 * law.product_cube * moments.correction
    third = 8.0 * law.cube_trace * moments.cube_trace + skew
    # Large scores that meet move the form in steps, of which half a step is given back.
    statistic = moments.quadratic - trace - ratio(skew, variance + variance)
    return QuadraticForm(statistic, variance * left, third * left * left)


def own_form(moments: Moments, law: ScoreLaw) -> QuadraticForm:
    """The same with estimated variances. For two parts it is Welch's test.

    The squared traces are freed of their sampling noise as by Huynh and Feldt (1976), or many
    small parts would make the test timid.
    """
    trace, square_trace, noise = moments.trace, moments.square_trace, moments.correction
    raw, twice_noise = trace * trace, noise + noise
    squared = np.maximum(raw - twice_noise, 0.0)
    df = np.maximum(ratio(squared, square_trace - twice_noise), 1.0) / law.square_trace
    # 1 for a chi-square, and more where a few parts dominate.
    skew = ratio(trace * moments.cube_trace, square_trace * square_trace)
    skew *= law.cube_trace / (law.square_trace * law.square_trace)
    variance = (raw + raw) / df * (squared > _ROUNDING * raw)
    third = 4.0 * variance * trace / df * skew
    variance_df = squared / (noise * skew * skew + _TINY * squared + _TINY**10)
    return QuadraticForm(moments.quadratic - trace, variance, third, variance_df)


def class_form(
    pooled: Moments, own: Moments, law: ScoreLaw, n_units: Floats, design_effect: Floats
) -> QuadraticForm:
    """The pooled form, centred at the own variances. That leaves only products of two rows.

    The pooled cumulants do not allow for a row's own square, which is huge for a rare class. A
    row and its copy are such a square too, so with copies the cumulants move to the own ones.
    """
    copied = 1 - 1 / design_effect[:, None]
    form = pooled_form(pooled, law, n_units)
    return QuadraticForm(
        form.statistic + pooled.trace - own.trace,
        form.variance
        + copied * 2 * law.square_trace * np.maximum(own.square_trace - pooled.square_trace, 0),
        form.third
        + copied * 8 * law.cube_trace * np.maximum(own.cube_trace - pooled.cube_trace, 0),
    )


class Parts(NamedTuple):
    """Cells or levels."""

    weights: Floats  # W
    between: Floats  # |S|²/W
    squares: Floats  # Q
    variance_weights: Floats  # H


class Variances(NamedTuple):
    """Of each part's S."""

    estimate: Floats  # V
    noise: Floats  # R, half the sampling variance of V


def own_variances(
    parts: Parts,
    guard_share: Floats,
    n_units: Floats,
    square_trace: Floats,
    is_one_law: Floats,
) -> Variances:
    """Estimate the variance of each part, none empty. The other arrays are those of its column."""
    weights, between, squares, variance_weights = parts
    n_rows = np.maximum(weights * weights / variance_weights, 1.0)
    # Under one law the own variance only guards the far tail, with a share of the raw squares.
    guard = weights * (1.0 + guard_share * (squares / n_rows - 1.0))
    if np.count_nonzero(is_one_law) == len(guard):
        return Variances(guard, np.zeros(len(guard)))
    n_others = n_rows - 1.0
    within = (squares - between) / np.maximum(n_others, 1.0)
    # A few equal rows are no proof of a small variance, and one row is only its own square. Nor
    # are a few loud rows that agree in sign, as n of them do with probability 2^(1 − n).
    by_signs = np.exp2(np.maximum(-n_others, -63.0)) * np.minimum(squares / n_units, 1.0)
    own = np.maximum(within, between * np.maximum(by_signs, 1.0 / (n_rows * n_rows * n_rows)))
    own *= weights * (1.0 - is_one_law)
    return Variances(own + guard * is_one_law, own * own / (n_others / square_trace + 2.0))
