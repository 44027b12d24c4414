"""The kernels of the form: cosines over the cells, any pattern over parts, and neighbours."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, quotient, ratio, row_sums, times
from ..._utils._segments import Segments
from .._constants import COSINES
from ._analysis import squared_norms
from ._form import Moments, Parts, Variances
from ._sums import Neighbours

_ROUNDING = 1e-13  # relative


def cosine_moments(
    weights: Floats, totals: Floats, variances: Floats, noise: Floats | None = None
) -> Moments:
    """A = ΦΦᵀ/ΣW for the first K centred cosines, which span the curves that bend K times.

    The arrays are those of one scale's cells and the gaps, and ``weights`` may be one row for all
    columns. With ``noise`` the variances are own.
    """
    k, basis = len(weights), _basis(weights.shape[1] - 1)
    scale = quotient(1.0, row_sums(weights))[:, None]
    variances = variances * scale
    total, mean = row_sums(variances)[:, None], times(weights, basis.cosines) * scale
    # M = Φᵀ·diag(V)·Φ is small, and has the traces of AV.
    cross = mean[:, :, None] * (times(variances, basis.cosines) - mean * (0.5 * total))[:, None]
    entries = times(variances, basis.products)
    matrices = entries.reshape(cross.shape)
    matrices -= cross + cross.mT
    trace = times(entries, basis.diagonal_entries)
    trace *= trace > _ROUNDING * total  # of a column with one cell
    square_trace = times(entries * entries, basis.all_entries)
    cube_trace = trace * (1.5 * square_trace - 0.5 * trace * trace)  # of two eigenvalues or fewer
    for index, width in enumerate(COSINES.tolist()):
        if width > 2:
            matrix = matrices[:, :width, :width]
            cubes = (matrix @ matrix * matrix).reshape(k, -1)
            cube_trace[:, index] = row_sums(cubes)
    square_trace *= np.sign(trace)

    # The diagonal of A is Σ (cosine − its mean)², so linear in the means and their squares.
    diagonal = times(np.concatenate([mean, mean * mean], axis=1), basis.centring)
    diagonal += basis.diagonal
    diagonal *= diagonal
    of_cells = (weights if noise is None else noise) * (scale * scale)
    correction = np.vecdot(diagonal.reshape(k, len(COSINES), -1), of_cells[:, None])
    if noise is None:
        # A row's sum of A³ is at most its A² on the diagonal, times the typical eigenvalue.
        correction *= quotient(square_trace, trace)
    quadratic = times(squared_norms(times(totals, basis.cosines)), basis.first) * scale
    return Moments(quadratic, trace, square_trace, cube_trace, correction)


def pooled_anova_cubes(weights: Floats, total: Floats) -> Floats:
    """Return the sum of A³ over the pairs of rows within each part."""
    inverse, rest = 1.0 / np.maximum(weights, 1.0), 1.0 - quotient(weights, total)
    return rest * rest * rest * (inverse - inverse * inverse)


def own_anova_moments(parts: Parts, variances: Variances, runs: Segments) -> Moments:
    """A = diag(1/W) − 1/ΣW, the analysis of variance, for each run of parts. None has W = 0."""
    weights = parts.weights
    share, v = weights / runs.repeat(runs.sum(weights)), variances.estimate / weights
    rest, squared = 1.0 - share, v * v
    weighted, less_two, diagonal = runs.dot(share, v), rest - share, rest / weights
    square = weighted * weighted
    return Moments(
        quadratic=runs.sum(parts.between),
        trace=runs.dot(rest, v),
        square_trace=runs.dot(less_two, squared) + square,
        cube_trace=runs.dot(less_two - share, squared * v)
        + weighted * (3.0 * runs.dot(share, squared) - square),
        correction=runs.dot(diagonal * diagonal, variances.noise),
    )


def own_neighbour_variance(neighbours: Neighbours) -> Floats:
    """A joins each unit to the next, which makes T the numerator of nCor."""
    # As in a t test, the products' scatter is taken about their own mean.
    per_pair = ratio(1.0, neighbours.n_pairs)
    of_mean = neighbours.excess * neighbours.excess * per_pair
    return np.maximum(neighbours.squares - of_mean, of_mean * per_pair)


class _Basis(NamedTuple):
    cosines: Floats  # (cells and gaps, K); 0 for the gaps, which have no place in the order
    products: Floats  # of each two
    first: Floats  # (K, widths): picks the cosines of each width
    all_entries: Floats  # the same for their products
    diagonal_entries: Floats  # and for their squares among those
    diagonal: Floats  # of A at each width, were the cosines not centred
    centring: Floats  # takes the K means and their squares to what centring adds to that


@cache
def _basis(n_cells: int) -> _Basis:
    frequencies = np.arange(1, COSINES[-1] + 1)
    cosines = np.zeros((n_cells + 1, len(frequencies)))
    cosines[:-1] = np.cos(np.pi * np.outer((np.arange(n_cells) + 0.5) / n_cells, frequencies))
    products = (cosines[:, :, None] * cosines[:, None]).reshape(n_cells + 1, -1)
    first = (frequencies[:, None] <= COSINES).astype(np.float64)
    all_entries = (first[:, None] * first).reshape(-1, len(COSINES))
    terms = first[:, :, None] * np.array([cosines**2, -2 * cosines, cosines**0]).mT[:, :, None]
    return _Basis(
        cosines,
        products,
        first,
        all_entries,
        all_entries * np.eye(len(first)).reshape(-1, 1),
        terms[0].sum(axis=0).reshape(-1),
        terms[1:].reshape(2 * len(first), -1),
    )
