"""The kernels of the form: cosines over the cells, any pattern over parts, and neighbours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, ratio, row_sums, times
from ..._utils._segments import Segments
from .._constants import COSINES
from ._analysis import squared_norms
from ._form import Moments
from ._law import ScoreLaw
from ._sums import Neighbours

_ROUNDING = 1e-13  # relative


def cosine_moments(
    weights: Floats, totals: Floats, variances: Floats, noise: Floats | None = None
) -> Moments:
    """A = ΦΦᵀ/ΣW for the first K centred cosines, which span the curves that bend K times.

    The arrays are those of one scale's cells and the gaps, and ``weights`` may be one row for all
    columns. With ``noise`` the variances are own.
    """
    basis = _basis(weights.shape[1] - 1)
    scale = ratio(1.0, row_sums(weights))[:, None]
    variances = variances * scale
    total = row_sums(variances)
    # M = Φᵀ·diag(V)·Φ is small, and has the traces of AV. Its last axis is that of the columns.
    mean = (times(weights, basis.cosines) * scale).T.copy()
    cross = mean[:, None] * (times(variances, basis.cosines).T - mean * (total / 2))
    matrices = cross + cross.swapaxes(0, 1)
    np.subtract(times(variances, basis.products).T.reshape(cross.shape), matrices, out=matrices)
    trace = times(matrices.diagonal(), basis.first)
    trace *= trace > _ROUNDING * total[:, None]  # of a column with one cell
    square_trace = times(np.square(matrices).reshape(-1, len(trace)).T, basis.first_squares)
    cube_trace = trace * (1.5 * square_trace - trace * trace / 2)  # of two eigenvalues or fewer
    for index in (COSINES > 2).nonzero()[0].tolist():
        matrix = matrices[: COSINES[index], : COSINES[index]]
        square = np.einsum("ijk,jlk->ilk", matrix, matrix)
        cube_trace[:, index] = np.einsum("ijk,ijk->k", matrix, square)
    square_trace *= trace > 0

    # The diagonal of A is Σ (cosine − its mean)², so linear in 1, the means and their squares.
    powers = np.concatenate([np.ones((1, len(weights))), mean, mean * mean]).T
    diagonal = times(powers, basis.diagonal).reshape(len(weights), len(COSINES), -1)
    np.square(diagonal, out=diagonal)
    correction = np.vecdot(diagonal, (weights if noise is None else noise)[:, None]) * scale**2
    if noise is None:
        # A row's sum of A³ is at most its A² on the diagonal, times the typical eigenvalue.
        correction *= ratio(square_trace, trace)
    quadratic = times(squared_norms(times(totals, basis.cosines)), basis.first) * scale
    return Moments(quadratic, trace, square_trace, cube_trace, correction)


def pooled_anova_cubes(weights: Floats, runs: Segments) -> Floats:
    """Return the sum of A³ over the pairs of rows within a part, for each run of parts."""
    inverse, rest = ratio(1.0, weights), 1 - _shares(weights, runs)
    return runs.dot(rest * rest * rest, np.maximum(inverse - inverse * inverse, 0))


def own_anova_moments(
    weights: Floats, between: Floats, variances: Floats, noise: Floats, runs: Segments
) -> Moments:
    """A = diag(1/W) − 1/ΣW, the analysis of variance, for each run of parts."""
    inverse, share = ratio(1.0, weights), _shares(weights, runs)
    rest, v = 1 - share, variances * inverse
    squared, weighted, less_two = v * v, runs.dot(share, v), rest - share
    square = weighted * weighted
    return Moments(
        quadratic=runs.sum(between),
        trace=runs.dot(rest, v),
        square_trace=runs.dot(less_two, squared) + square,
        cube_trace=runs.dot(less_two - share, squared * v)
        + weighted * (3 * runs.dot(share, squared) - square),
        correction=runs.dot(np.square(rest * inverse), noise),
    )


def neighbour_variances(neighbours: Neighbours, law: ScoreLaw) -> tuple[Floats, Floats]:
    """A joins each unit to the next, which makes T the numerator of nCor. Pooled, then own."""
    # As in a t test, the products' scatter is taken about their own mean.
    per_pair = ratio(1.0, neighbours.n_pairs)
    of_mean = np.square(neighbours.excess) * per_pair
    own = np.maximum(neighbours.squares - of_mean, of_mean * per_pair)
    return neighbours.n_pairs * law.square_trace, own


def _shares(weights: Floats, runs: Segments) -> Floats:
    return weights * runs.repeat(ratio(1.0, runs.sum(weights)))


class _Basis(NamedTuple):
    cosines: Floats  # (cells and gaps, K); 0 for the gaps, which have no place in the order
    products: Floats  # of each two
    first: Floats  # (K, widths): picks the cosines of each width
    first_squares: Floats  # the same for their products
    diagonal: Floats  # takes 1, the K means and their squares to the diagonal at each width


@cache
def _basis(n_cells: int) -> _Basis:
    frequencies = np.arange(1, COSINES[-1] + 1)
    cosines = np.zeros((n_cells + 1, len(frequencies)))
    cosines[:-1] = np.cos(np.pi * np.outer((np.arange(n_cells) + 0.5) / n_cells, frequencies))
    products = (cosines[:, :, None] * cosines[:, None]).reshape(n_cells + 1, -1)
    first = (frequencies[:, None] <= COSINES).astype(np.float64)
    first_squares = (first[:, None] * first).reshape(-1, len(COSINES))
    terms = first[:, :, None] * np.array([cosines**2, -2 * cosines, cosines**0]).mT[:, :, None]
    diagonal = np.concatenate([terms[0].sum(axis=0, keepdims=True), *terms[1:]])
    return _Basis(cosines, products, first, first_squares, diagonal.reshape(len(diagonal), -1))
