"""Equations 11, 12 and 13 of Zhang (NeurIPS 2021). Each row of an array is one column of X."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from .._arrays import Floats, clamp, ratio, row_dots, row_sums

# Below this share of the mean square, a variance is rounding error.
_NO_VARIANCE = 1e-13


class LaggedSums(NamedTuple):
    """The sums for Pearson's correlation of a sequence A with B, which is the same moved on."""

    totals: Floats  # (k, 2): of A and of B
    squares: Floats
    products: Floats

    @classmethod
    def of(cls, values: Floats, lag: int) -> "LaggedSums":
        shared = values[:, lag:-lag]
        ends = np.array([values[:, :lag], values[:, -lag:]]).swapaxes(0, 1)
        products = row_dots(values[:, :-lag], values[:, lag:])
        return cls.with_ends(ends, row_sums(shared), row_dots(shared, shared), products)

    @classmethod
    def with_ends(
        cls, ends: Floats, total: Floats, squares: Floats, products: Floats
    ) -> "LaggedSums":
        """Add to what A and B share the values that only one has, of shape (k, 2, lag).

        Taking those off a total would let an outlier at one end swamp the other sequence.
        """
        return cls(
            row_sums(ends) + total[:, None], np.vecdot(ends, ends) + squares[:, None], products
        )

    def correlation(self, n_pairs: int) -> Floats:
        """It is 0 for a constant."""
        totals = self.totals
        variances = self.squares - totals * totals / n_pairs
        sds = np.sqrt(variances * (variances > _NO_VARIANCE * self.squares))
        covariance = self.products - totals[:, 0] * totals[:, 1] / n_pairs
        return clamp(ratio(covariance, sds[:, 0] * sds[:, 1]), -1, 1)


def ncor(y: Floats) -> LaggedSums:
    """nCor is the correlation of y[k] with y[k+1], for y in the order of x."""
    return LaggedSums.of(y, 1)


def ncor_abs_diff(differences: Floats) -> LaggedSums:
    """Equations 11 and 12: the correlation of A = |y[k+1] − y[k]| with B = |y[k+3] − y[k+2]|."""
    return LaggedSums.of(differences[:, :-1], 2)


def threshold(alpha: float, n_rows: int) -> float:
    """Equation 13: the value that either statistic must exceed."""
    return float(np.tanh(-ndtri(alpha) / (n_rows - 6) ** 0.5))


def paper_log_pvalues(statistic: Floats, n_rows: int) -> Floats:
    """Equation 13, solved for alpha."""
    below_one = 1 - 2.0**-53
    return log_ndtr(-np.arctanh(clamp(statistic, -below_one, below_one)) * (n_rows - 6) ** 0.5)
