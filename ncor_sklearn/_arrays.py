"""Array types, and a few array idioms that the statistics share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, with 0 wherever the denominator is not positive."""
    positive = bottom > 0
    return top * positive / np.where(positive, bottom, 1.0)


def offsets(lengths: Ints) -> Ints:
    """Return where each of several consecutive runs starts."""
    return np.cumsum(lengths) - lengths


def runs(starts: Ints, lengths: Ints) -> Ints:
    """Return the indices of several runs, one run after another."""
    return np.arange(lengths.sum()) + (starts - offsets(lengths)).repeat(lengths)


def pad(values: NDArray[Any], lengths: Ints, width: int) -> NDArray[Any]:
    """Lay consecutive runs out as the rows of a matrix, with zeros after each."""
    matrix = np.zeros((len(lengths), width), dtype=values.dtype)
    matrix[filled(lengths, width)] = values
    return matrix


def filled(lengths: Ints, width: int) -> Bools:
    """Return the mask of the first ``lengths[i]`` places in each row i."""
    pattern = np.tile([True, False], len(lengths))
    return pattern.repeat(np.column_stack([lengths, width - lengths]).ravel()).reshape(-1, width)


def neighbour_differences(y: Floats) -> Floats:
    """Return |y[k+1] − y[k]| along each row, and a final 0."""
    differences = np.empty_like(y)
    flat = y.reshape(-1)
    np.subtract(flat[1:], flat[:-1], out=differences.reshape(-1)[:-1])
    differences[:, -1] = 0
    return np.abs(differences, out=differences)
