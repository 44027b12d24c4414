"""Array types, and a few array idioms that the statistics share."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Value = TypeVar("Value")

# Arrays are quicker to use than Python's numbers.
_ZERO, _TINY, _INFINITY = np.array(0.0), np.array(1e-100), np.array(np.inf)
_MAX_UNTHREADED, _MAX_UNTHREADED_DOT = 2**18, 10_000  # multiplications, in OpenBLAS
_MIN_BLOCKING, _MAX_BLOCKING_ROWS = 2**16, 500


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, with 0 wherever the denominator is not positive."""
    return top / np.where(bottom > _ZERO, bottom, _INFINITY)


def quotient(top: Any, bottom: Any) -> Floats:
    """As ``ratio`` in half the time, if the numerator is exactly 0 wherever the denominator is."""
    return top / (bottom + _TINY)


def clamp(values: Any, low: Any, high: Any) -> Floats:
    """As ``np.clip``, with less overhead on small arrays."""
    return np.minimum(np.maximum(values, low), high)


def weighted(values: Floats, weights: Floats | None) -> Floats:
    """Multiply by the weights, where None stands for ones."""
    return values if weights is None else values * weights


def _blocks_threads(matrix: NDArray[Any]) -> bool:
    """``np.vecdot`` lets other threads run only if it has over 500 rows to do."""
    return _MIN_BLOCKING <= matrix.size <= _MAX_BLOCKING_ROWS * matrix.shape[-1]


def row_dots(first: Floats, second: Floats) -> Floats:
    """As ``np.vecdot`` of two matrices, but other threads can run meanwhile."""
    if not _blocks_threads(first):
        return np.vecdot(first, second)
    n_parts = _MAX_BLOCKING_ROWS // len(first) + 1
    shape, whole = (len(first), n_parts, -1), first.shape[1] // n_parts * n_parts
    parts = np.vecdot(first[:, :whole].reshape(shape), second[:, :whole].reshape(shape))
    return row_sums(parts) + np.vecdot(first[:, whole:], second[:, whole:])


def dot(first: Floats, second: Floats) -> float:
    """As ``first @ second`` for vectors. On long ones BLAS would leave threads spinning."""
    short = len(first) <= _MAX_UNTHREADED_DOT
    return float(first.dot(second) if short else np.einsum("i,i", first, second))


def row_sums(matrix: NDArray[Any]) -> Floats:
    """As ``sum(axis=-1)``. On short rows a dot product takes a fraction of the time."""
    width = matrix.shape[-1]
    if matrix.ndim == 2 and matrix.size <= 4096:  # too small for BLAS to start threads
        return matrix.dot(_ones(width))
    if width > 1024 or _blocks_threads(matrix):
        return np.einsum("...i->...", matrix)
    return np.vecdot(matrix, _ones(width))


def row_counts(matrix: Bools) -> Ints:
    """As ``np.count_nonzero`` of each row, but eight entries at a time."""
    return np.add.reduce(np.bitwise_count(np.packbits(matrix, axis=1)), 1, np.intp)


@lru_cache(maxsize=64)
def _ones(length: int) -> Floats:
    return np.ones(length)


def times(tall: Floats, small: Floats) -> Floats:
    """As ``tall @ small``, in tiles for which BLAS starts no threads. They would fight ours."""
    if tall.size * small.shape[1] <= _MAX_UNTHREADED:
        return tall.dot(small) if tall.ndim == 2 else tall @ small
    rows, step = tall.reshape(-1, len(small)), max(_MAX_UNTHREADED // small.size, 1)
    product = np.empty_like(rows, shape=(len(rows), small.shape[1]))
    whole = len(rows) // step * step
    tiles = product[:whole].reshape(-1, step, small.shape[1])
    np.matmul(rows[:whole].reshape(-1, step, len(small)), small, out=tiles)
    np.matmul(rows[whole:], small, out=product[whole:])
    return product.reshape(*tall.shape[:-1], -1)


def sums_by(index: Ints, values: NDArray[Any], length: int) -> Floats:
    """Add up the values that share an index."""
    return np.bincount(index, values, length).astype(np.float64, copy=False)


def offsets(lengths: NDArray[Any]) -> NDArray[Any]:
    """Return where each of several consecutive runs starts."""
    return lengths.cumsum() - lengths


def spans(length: int, most: int) -> list[slice]:
    """Cut a range into equal parts of about ``most`` or fewer, and at least one each."""
    if 0 < length <= most:
        return [slice(0, length)]
    n_parts = max(math.ceil(length / max(most, 1) - 0.1), 1)  # so that no sliver is left over
    step = math.ceil(length / n_parts) or 1
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def runs(starts: Ints, lengths: Ints) -> Ints:
    """Return the indices of several runs, one run after another."""
    places = (starts - offsets(lengths)).repeat(lengths)
    places += np.arange(len(places))
    return places


def origins(matrix: NDArray[Any]) -> Ints:
    """Return the flat place where each row of a matrix starts, as a column."""
    return np.arange(0, matrix.size, matrix.shape[1])[:, None]


def joined(parts: Sequence[Value]) -> Value:
    """Concatenate arrays, or like named tuples of them field by field. None stays None."""
    first: Any = parts[0]
    if len(parts) == 1 or first is None:
        return first
    if not isinstance(first, tuple):
        return np.concatenate(parts)  # type: ignore[arg-type, return-value]
    return first._make(map(joined, zip(*parts, strict=True)))  # type: ignore[attr-defined]


def scramble(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Hash 64-bit values with the finaliser of SplitMix64."""
    bits = values.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def mapped(function: Callable[..., Any], record: Value, *others: Value) -> Value:
    """Apply a function to the arrays of like tuples, field by field at any depth. None stays."""
    if isinstance(record, tuple):
        fields = zip(record, *others, strict=True)  # type: ignore[call-overload]
        make: Any = getattr(record, "_make", tuple)
        return make(mapped(function, *each) for each in fields)
    return record if record is None else function(record, *others)


def variance_of(values: Floats) -> float:
    """As ``np.var`` in a fifth of the time, for values whose mean is within their spread."""
    return dot(values, values) / len(values) - (float(values.sum()) / len(values)) ** 2


def round_bits(values: Any, n_bits: int) -> Floats:
    """Round to so many significant bits, so that numbers tie if only rounding error parts them."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2.0**n_bits), exponent - n_bits)


def unit_scale(largest: Any) -> Any:
    """Return the factor that brings a magnitude near 1. It is a power of two, and so exact."""
    return np.ldexp(1.0, -clamp(np.frexp(largest)[1], -1000, 1000))


def centre_rows(rows: Floats) -> Floats:
    """Centre each row on a scale near 1, with gaps at 0, where they add nothing to a moment."""
    low, high = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
    scale = unit_scale(np.fmax(-low, high))
    rows = rows * scale[:, None] - (low * scale)[:, None]
    gaps = np.isnan(rows)
    rows[gaps] = 0
    rows -= ratio(row_sums(rows), rows.shape[1] - np.count_nonzero(gaps, axis=1))[:, None]
    rows[gaps] = 0
    return rows
