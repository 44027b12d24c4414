"""From a quadratic form and its cumulants to a log p-value, and from several p-values to one."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ._arrays import Floats, clamp, row_sums

# Numerical limits, at which the chi-square law is the normal one and the F law the chi-square.
_MAX_DF, _MAX_VARIANCE_DF = 1e6, 1e12
_MIN_Z = 1e-2  # r* is 0/0 at the mean
# The Cauchy combination would let one p-value near 1 veto all the others.
_MAX_COMBINED_LOG_PVALUE = -0.05


class QuadraticForm(NamedTuple):
    """A statistic with mean 0 under the null, and its second and third cumulants there."""

    statistic: Floats
    variance: Floats
    third: Floats | float = 0.0
    variance_df: Floats | float = np.inf  # degrees of freedom, if the variance is an estimate

    def log_pvalue(self) -> Floats:
        """Return the log of the upper tail, or log 1 where the form cannot vary.

        The form is matched to scale·(χ²(df) − df) by its three cumulants (Pearson, 1959), or to
        the F law if its variance is estimated. The tail is Barndorff-Nielsen's r*, which never
        underflows and takes a fifth of the exact tail's time.
        """
        varies = self.variance > 0
        variance = np.where(varies, self.variance, 1.0)
        scale = np.maximum(self.third / (4 * variance), np.sqrt(variance / (2 * _MAX_DF)))
        # Under one degree of freedom r* fails. The same scale with one is on the safe side.
        df = np.maximum(variance / (2 * scale * scale), 1)
        step = self.statistic / (df * scale)  # F − 1
        possible = varies & (step > -1)
        nearest = _MIN_Z / np.sqrt(df)
        step = np.where(possible & (np.abs(step) > nearest), step, nearest)
        total_df = df + clamp(self.variance_df, 1, _MAX_VARIANCE_DF)
        share = df / total_df
        deviance = total_df * np.log1p(share * step) - df * np.log1p(step)
        root = np.copysign(np.sqrt(deviance), step)
        wald = step * np.sqrt(df * (1 - share) / 2) / (1 + share * step)
        return log_ndtr(np.log(root / wald) / root - root) * possible


def combine(log_pvalues: Floats, weights: Floats) -> Floats:
    """Merge dependent tests along the last axis by the Cauchy combination (Liu and Xie, 2020).

    Only the ratios of the weights matter. With no weight at all the result is log 1.
    """
    used = weights > 0
    log_pvalues = log_pvalues * used
    # Far out it is the harmonic mean, which scales with the p-values: shift there and back.
    shift = np.minimum(log_pvalues.min(axis=-1) + 30, 0)
    pvalues = np.exp(np.minimum(log_pvalues - shift[..., None], _MAX_COMBINED_LOG_PVALUE))
    total = row_sums(weights / np.tan(np.pi * pvalues))
    weight = row_sums(weights)
    return np.log(np.where(weight > 0, np.arctan2(weight, total) / np.pi, 1)) + shift
