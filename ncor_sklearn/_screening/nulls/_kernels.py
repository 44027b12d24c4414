"""The kernels of the form: cosines over the cells, any pattern over parts, and neighbours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, ratio, row_sums, times
from ..._utils._segments import Segments
from .._constants import COSINES
from ._analysis import squared_norms
from ._form import Moments
from ._scores import ScoreLaw
from ._sums import Neighbours

_ROUNDING = 1e-13  # relative


def cosine_moments(
    weights: Floats, totals: Floats, variances: Floats, noise: Floats | None = None
) -> Moments:
    """A = ΦΦᵀ/ΣW for the first K centred cosines, which span the curves that bend K times.

    The arrays are those of the finest cells and the gaps. With ``noise`` the variances are own.
    """
    basis = _basis(weights.shape[1] - 1)
    scale = ratio(1.0, row_sums(weights))[:, None]
    variances = variances * scale
    mean = times(weights, basis.cosines) * scale
    # M = Φᵀ·diag(V)·Φ is small, and has the traces of AV.
    half = times(variances, basis.cosines) - mean * (row_sums(variances) / 2)[:, None]
    cross = mean[:, :, None] * half[:, None]
    matrices = times(variances, basis.products).reshape(cross.shape) - cross - cross.swapaxes(1, 2)
    trace = matrices.diagonal(0, 1, 2) @ basis.first
    trace *= trace > _ROUNDING * row_sums(variances)[:, None]  # of a column with one cell
    square_trace = times(np.square(matrices).reshape(len(trace), -1), basis.first_squares)
    cube_trace = trace * square_trace
    for index, count in enumerate(COSINES[1:].tolist(), 1):
        matrix = matrices[:, :count, :count]
        cube_trace[:, index] = np.einsum("kij,kij->k", matrix, matrix @ matrix)
    square_trace *= trace > 0

    means = mean[:, None, :] * basis.first.T
    diagonal = (
        basis.squares - 2 * times(means, basis.cosines.T) + np.vecdot(means, means)[..., None]
    )
    np.square(diagonal, out=diagonal)
    correction = np.vecdot(diagonal, (weights if noise is None else noise)[:, None]) * scale**2
    if noise is None:
        # A row's sum of A³ is at most its A² on the diagonal, times the typical eigenvalue.
        correction *= ratio(square_trace, trace)
    quadratic = squared_norms(times(totals, basis.cosines)) @ basis.first * scale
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
    squared, weighted = v * v, runs.dot(share, v)
    return Moments(
        quadratic=runs.sum(between),
        trace=runs.dot(rest, v),
        square_trace=runs.dot(rest - share, squared) + weighted**2,
        cube_trace=runs.dot(1 - 3 * share, squared * v)
        + weighted * (3 * runs.dot(share, squared) - weighted**2),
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
    squares: Floats  # (widths, cells and gaps): their summed squares


@cache
def _basis(n_cells: int) -> _Basis:
    frequencies = np.arange(1, COSINES[-1] + 1)
    cosines = np.zeros((n_cells + 1, len(frequencies)))
    cosines[:-1] = np.cos(np.pi * np.outer((np.arange(n_cells) + 0.5) / n_cells, frequencies))
    products = (cosines[:, :, None] * cosines[:, None]).reshape(n_cells + 1, -1)
    first = (frequencies[:, None] <= COSINES).astype(np.float64)
    first_squares = (first[:, None] * first).reshape(-1, len(COSINES))
    return _Basis(cosines, products, first, first_squares, (np.square(cosines) @ first).T.copy())
