"""From a statistic and its null moments to a log p-value, and from several p-values to one."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from .._arrays import Floats, ratio

_TINY = 1e-280
CONTINUITY = 0.5


class Form(NamedTuple):
    """A statistic with mean 0 under the null, and its second and third cumulants there."""

    excess: Floats
    variance: Floats
    third: Floats | float = 0.0  # from the shape of the form, as in a chi-square
    lumps: Floats | float = 0.0  # from the skew of the scores: a few large rows that meet

    def log_pvalue(self) -> Floats:
        """Return the upper tail of the gamma law with these cumulants, or log 1 if none vary."""
        scale = ratio(1.0, np.sqrt(np.maximum(self.variance, 0)))
        lumpiness = self.lumps * scale**3
        # Lumps move the statistic in jumps of about that size, so half a jump is given back.
        z = self.excess * scale - CONTINUITY * lumpiness
        return _log_gamma_tail(z, self.third * scale**3 + lumpiness) * (scale > 0)


def _log_gamma_tail(z: Floats, skew: Floats) -> Floats:
    root_shape = 2 / np.maximum(skew, 1e-3)
    shape, x = root_shape**2, np.maximum(root_shape * (root_shape + z), 0)
    tail = gammaincc(shape, x)
    log_tail = np.log(np.maximum(tail, _TINY))
    far = tail < _TINY
    if far.any():
        shape, x = shape[far], x[far]
        log_tail[far] = shape * np.log(x) - x - gammaln(shape) - np.log(x - shape + 1)
    return log_tail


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
    shift = np.minimum((log_pvalues * (weights > 0)).min(axis=1) + 30, 0)
    # One p-value near 1 must not veto the others.
    pvalues = np.exp((log_pvalues * (weights > 0) - shift[:, None]).clip(max=np.log(0.95)))
    combined = np.arctan2(1, np.vecdot(weights, 1 / np.tan(np.pi * pvalues))) / np.pi
    return np.log(combined) + shift
