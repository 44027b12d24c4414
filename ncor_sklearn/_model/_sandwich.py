"""The score test's variance, which lets the noise differ from cell to cell."""

import numpy as np
from scipy.linalg.lapack import dstev, dsytrd, dsytrd_lwork

from .._utils._arrays import Floats, Ints, ratio

_N_NODES = 24  # of the quadrature, which on real tables is then right to a quarter of a percent
_EVEN_ENOUGH = 3.0  # times fewer rows carry the variance than if the noise were even


def lesser_sandwich(terms: Floats, squares: Floats, smoothed: Floats, scores: Floats) -> Floats:
    """Add up, over the responses, the smaller statistic under two estimates of the variance."""
    covariances = np.array([gram(terms, squares), gram(terms, smoothed)])
    return floored_form(covariances, np.array([scores, scores])).min(axis=0).sum(axis=-1)


def gram(terms: Floats, weights: Floats) -> Floats:
    """Return the weighted products of the terms. BLAS does half the work if the sides are one."""
    scaled = terms * np.sqrt(weights)[..., None, :]
    return scaled @ scaled.mT


def floored_form(covariances: Floats, scores: Floats) -> Floats:
    """Return sᵀV⁻¹s, with the eigenvalues of V raised to 1, which is the model's variance.

    Quiet cells, such as those without any of a rare class, would otherwise seem certain.
    """
    size = scores.shape[-1]
    if size == 1:
        return scores[..., 0] ** 2 / np.maximum(covariances[..., 0, 0], 1)
    if size > _N_NODES:
        forms = map(_by_quadrature, covariances.reshape(-1, size, size), scores.reshape(-1, size))
        return np.array(list(forms)).reshape(scores.shape[:-1])
    variances, axes = np.linalg.eigh(covariances)
    return np.vecdot((scores[..., None, :] @ axes)[..., 0, :] ** 2, 1 / np.maximum(variances, 1))


def _by_quadrature(covariance: Floats, scores: Floats) -> float:
    """As `floored_form`, by Gauss's rule over the eigenvalues, in a fifth of the time.

    Made tridiagonal with s as its first axis, V is Lanczos's matrix. The eigenvalues of its
    leading block are the rule's nodes, and their vectors' first entries squared are the weights.
    """
    size = len(scores) + 1
    bordered = np.zeros((size, size), order="F")
    bordered[1:, 0], bordered[1:, 1:] = scores, covariance.T
    room = int(dsytrd_lwork(size)[0])
    _, diagonal, beside, *_ = dsytrd(bordered, lower=1, lwork=room, overwrite_a=1)
    nodes, axes, _ = dstev(diagonal[1 : _N_NODES + 1], beside[1:_N_NODES])
    return float(beside[0] ** 2 * (axes[0] ** 2 @ (1 / np.maximum(nodes, 1))))


def from_margins(squares: Floats, weights: Floats, bins: Ints) -> Floats:
    """Estimate each cell's sum of squares from a product of one factor from each column.

    If the noise is skewed, a noisy cell that happens to lack its large values has a low mean and
    a low variance at once. Its row and its column still show how noisy it is.

    Squares and weights are (..., n_cells), and bins (n_sides, n_cells).
    """
    smoothed, n_sets = weights.copy(), weights.size // weights.shape[-1]
    for side in bins:
        # Each test and response gets bins of its own, so that one call adds up all of them.
        apart = side if n_sets == 1 else (side * n_sets + np.arange(n_sets)[:, None]).ravel()
        factors = ratio(np.bincount(apart, squares.ravel()), np.bincount(apart, weights.ravel()))
        smoothed *= factors.take(apart).reshape(smoothed.shape)
    smoothed *= ratio(squares.sum(axis=-1), smoothed.sum(axis=-1))[..., None]
    return smoothed


def variance_df(even: Floats, uneven: Floats, counts: Ints) -> Floats:
    """Return Satterthwaite's degrees of freedom, if a few noisy rows carry the variance.

    The arguments are each cell's part of it, were the noise even and as it is. The result is
    vast unless the noise is far more uneven than the effect itself would make it.
    """
    parts = np.array([even, uneven])
    low, high = ratio(np.vecdot(parts**2, 1 / np.maximum(counts, 1)), parts.sum(axis=2) ** 2)
    return 1 / (2 * np.maximum(high - _EVEN_ENOUGH * low, 1e-300))
