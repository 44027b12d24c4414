"""From a statistic and its null moments to a log p-value, and from several p-values to one."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, log_ndtr

from .._arrays import Floats, ratio, row_dots

_MAX_HALF_SKEW = 1.6


class Form(NamedTuple):
    """A statistic with mean 0 under the null, and its second and third cumulants there."""

    excess: Floats
    variance: Floats
    third: Floats | float = 0.0  # from the shape of the form, as in a chi-square
    lumps: Floats | float = 0.0  # from the skew of the scores: a few large rows that meet

    def log_pvalue(self) -> Floats:
        """Return the upper tail of the gamma law with these cumulants, or log 1 if none vary."""
        scale = ratio(1.0, np.sqrt(np.maximum(self.variance, 0)))
        cubed = scale * scale * scale
        lumpiness = self.lumps * cubed
        # Lumps move the statistic in jumps of about that size, so half a jump is given back.
        z = self.excess * scale - lumpiness / 2
        return _log_gamma_tail(z, self.third * cubed + lumpiness) * (scale > 0)


def weakest(*forms: Form) -> Floats:
    """Return the largest log p-value of several forms."""
    stacked = np.empty((len(Form._fields), len(forms), *forms[0].excess.shape))
    for index, form in enumerate(forms):
        for field, values in enumerate(form):
            stacked[field, index] = values
    return Form(*stacked).log_pvalue().max(axis=0)


def _log_gamma_tail(z: Floats, skew: Floats) -> Floats:
    """Return the log upper tail of a gamma law with mean 0 and variance 1.

    Barndorff-Nielsen's r* errs on the safe side, by under a tenth at the skew of a chi-square with
    one degree of freedom, never underflows, and takes a fifth of the time.
    """
    half_skew = np.maximum(skew / 2, 1e-3)
    step = z * half_skew  # from the mean, as a share of it
    possible = step > -1  # the law starts at −1, and a very skewed one lies almost wholly there
    step = np.where(possible & (np.abs(step) > 1e-5), step, 1e-5)
    shrink = np.sqrt(2 * (step - np.log1p(step))) / np.abs(step)
    root = step * shrink / half_skew
    log_tail = log_ndtr(np.log(shrink) / root - root)
    exact = (half_skew > _MAX_HALF_SKEW) & (log_tail > -600) & possible
    if exact.any():
        shape = half_skew[exact] ** -2.0
        log_tail[exact] = np.log(gammaincc(shape, shape * (1 + step[exact])))
    return log_tail * possible


def combine_independent(first: Floats, second: Floats, first_share: Floats) -> Floats:
    """Fisher's combination, weighted by the root of each test's share of the rows."""
    first_weight, second_weight = np.sqrt(first_share), np.sqrt(1 - first_share)
    heavy, light = np.maximum(first_weight, second_weight), np.minimum(first_weight, second_weight)
    total = -(first_weight * first + second_weight * second)
    # The tail of a weighted sum of two exponentials, in a form that is safe for equal weights.
    gap = np.maximum(heavy - light, 1e-9)
    decay = -np.expm1(-ratio(total * gap, heavy * light))
    return np.minimum(np.log1p(light / gap * decay) - total / heavy, 0)


def combine_dependent(log_pvalues: Floats, weights: Floats) -> Floats:
    """The Cauchy combination (Liu and Xie, 2020) along each row, whose weights add up to 1."""
    # Far out it is the harmonic mean, which scales with the p-values: shift there and back.
    log_pvalues = log_pvalues * (weights > 0)
    shift = np.minimum(log_pvalues.min(axis=1) + 30, 0)
    # One p-value near 1 must not veto the others.
    pvalues = np.exp(np.minimum(log_pvalues - shift[:, None], -0.05))
    combined = np.arctan2(1, row_dots(weights, 1 / np.tan(np.pi * pvalues))) / np.pi
    return np.log(combined) + shift
