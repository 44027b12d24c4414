"""Equations 11, 12 and 13 of Zhang (NeurIPS 2021). Each row of an array is one column of X."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from .._arrays import Floats, clamp, ratio, row_dots, row_sums

# Below this share of the mean square, a variance is rounding error.
_NO_VARIANCE = 1e-13


class Extra(NamedTuple):
    """What ties add to a sequence's sum, sum of squares and sum of lagged products."""

    total: Floats | float = 0.0
    squares: Floats | float = 0.0
    products: Floats | float = 0.0


_NO_TIES = Extra()


def ncor(y: Floats, n_rows: int, extra: Extra = _NO_TIES) -> Floats:
    """nCor: the correlation of y[k] with y[k+1], for y in the order of x."""
    return _lagged_correlation(y, 1, n_rows - 1, extra)


def ncor_abs_diff(differences: Floats, n_rows: int, extra: Extra = _NO_TIES) -> Floats:
    """Equations 11 and 12: the correlation of A = |y[k+1] − y[k]| with B = |y[k+3] − y[k+2]|."""
    return _lagged_correlation(differences[:, :-1], 2, n_rows - 3, extra)


def threshold(alpha: float, n_rows: int) -> float:
    """Equation 13: the value that either statistic must exceed."""
    return float(np.tanh(-ndtri(alpha) / (n_rows - 6) ** 0.5))


def paper_log_pvalues(statistic: Floats, n_rows: int) -> Floats:
    """Equation 13, solved for alpha."""
    below_one = 1 - 2.0**-53
    return log_ndtr(-np.arctanh(clamp(statistic, -below_one, below_one)) * (n_rows - 6) ** 0.5)


def _lagged_correlation(values: Floats, lag: int, n_pairs: int, extra: Extra) -> Floats:
    # A and B share all but their ends. Adding those on, and not taking them off a total,
    # keeps an outlier at one end from swamping the other sequence.
    shared, ends = values[:, lag:-lag], np.array([values[:, :lag], values[:, -lag:]])
    totals = row_sums(ends) + (row_sums(shared) + extra.total)
    squares = row_dots(ends, ends) + (row_dots(shared, shared) + extra.squares)
    products = row_dots(values[:, :-lag], values[:, lag:]) + extra.products
    return correlation(totals, squares, products, n_pairs)


def correlation(totals: Floats, squares: Floats, products: Floats, n_pairs: int) -> Floats:
    """Pearson's correlation from sums, given for A and B in two rows. It is 0 for a constant."""
    variances = squares - totals * totals / n_pairs
    sds = np.sqrt(variances * (variances > _NO_VARIANCE * squares))
    return clamp(ratio(products - totals[0] * totals[1] / n_pairs, sds[0] * sds[1]), -1, 1)
