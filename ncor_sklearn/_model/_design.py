"""The design matrix of several terms, in the form that multiplies fastest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dpotrs

from .._utils._arrays import Floats, Ints, offsets, runs, spans
from .._utils._caching import cached_property
from ._patterns import find_patterns, group_terms
from ._sandwich import gram
from ._terms import JITTER, Basis

MAX_DIRECT = 800  # coefficients in one dense Gram matrix
_DENSE_CELLS, _DENSE_SIZE, _CHUNK_CELLS = 2**20, 160, 2**17

_Corner = tuple[Ints, int, Any]  # each row's first coefficient, a distance from it, and weights


class Design:
    """Several bases side by side, with the two products of a single `Basis`."""

    def __init__(self, bases: Sequence[Basis]) -> None:
        self.bases = bases
        self.n_rows = bases[0].n_rows
        sizes = np.array([basis.size for basis in bases])
        self.starts, self.size = offsets(sizes), int(sizes.sum())
        self.width = sum(len(basis.corners) for basis in bases)  # the entries in each row

    def _corners(self, places: Iterable[int], rows: Ints | slice) -> Iterator[_Corner]:
        """Yield the entries that some of the bases have in some rows."""
        for place in places:
            first, corners = self.bases[place].entries(rows)
            for offset, weight in corners:
                yield first, int(self.starts[place]) + offset, weight

    @cached_property
    def _sparse(self) -> tuple[list[Any], list[Any]]:
        """The sparse arrays that lead from the coefficients to the rows, and those that lead back.

        In a tall table the first gives the sum of a group of terms in each of its patterns. A row
        then needs one entry for the whole group.
        """
        by_row, size = list(range(len(self.bases))), self.size
        by_pattern, lookups = [], []
        for columns, places in group_terms([basis.columns for basis in self.bases]):
            width = sum(len(self.bases[place].corners) for place in places)
            if width > 1 and (patterns := find_patterns(columns)):
                by_pattern.append(_matrix([*self._corners(places, patterns.examples)], self.size))
                lookups.append((patterns.of_row, size, None))
                size += len(patterns.examples)
                by_row = [place for place in by_row if place not in places]
        matrices = [_matrix([*self._corners(by_row, slice(None)), *lookups], size)]
        if by_pattern:
            unchanged = sparse.eye_array(self.size, format="csr")  # for the terms that go by row
            matrices.insert(0, sparse.vstack([unchanged, *by_pattern]))
        return matrices, [matrix.T for matrix in reversed(matrices)]

    def functions(self, rows: slice = slice(None)) -> Floats:
        """Return the value of each basis function in some rows, as (size, n_rows)."""
        places = np.arange(len(range(self.n_rows)[rows]))
        block = np.zeros((self.size, len(places)))
        for first, offset, weight in self._corners(range(len(self.bases)), rows):
            flat = first * len(places) + places
            block[offset:].reshape(-1)[flat] = 1 if weight is None else weight
        return block

    @cached_property
    def _dense(self) -> Floats:
        return self.functions()

    def _is_dense_quicker(self, n_signals: int) -> bool:
        """A sparse entry costs as much as five dense ones, and more if there are many signals."""
        most = max(5 * self.width, _DENSE_SIZE if n_signals > 1 else 0)
        return self.size <= min(most, _DENSE_CELLS / self.n_rows)

    def predict(self, coefficients: Floats) -> Floats:
        if len(self.bases) == 1:
            return self.bases[0].predict(coefficients)
        if self._is_dense_quicker(len(coefficients)):
            return coefficients @ self._dense
        return np.ascontiguousarray(_through(self._sparse[0], coefficients))

    def correlate(self, signals: Floats) -> Floats:
        if len(self.bases) == 1:
            return self.bases[0].correlate(signals)
        if self._is_dense_quicker(len(signals)):
            return signals @ self._dense.T
        return _through(self._sparse[1], signals)

    def lend(self, other: "Design") -> "Design":
        """Return `other`, but on this design's matrix if it is over half of that."""
        starts = dict(zip(self.bases, self.starts.tolist(), strict=True))
        if 2 * other.width <= self.width or not all(basis in starts for basis in other.bases):
            return other
        return _Part(self, other.bases, np.array([starts[basis] for basis in other.bases]))

    def iterations_worth_a_factor(self) -> float:
        """Return how many conjugate gradients cost as much as `solver`, by rough nanoseconds."""
        if self.size > MAX_DIRECT:
            return np.inf
        direct = self.n_rows * self.size * (2 + self.size / 40) + self.size**3 / 30
        return direct / (self.n_rows * (2 * self.width + 8) + 50_000)

    def split(self, coefficients: Floats) -> list[Floats]:
        """Return each basis's part of the coefficients."""
        return [
            coefficients[:, start : start + basis.size]
            for basis, start in zip(self.bases, self.starts.tolist(), strict=True)
        ]

    def solver(self, weights: Floats | None) -> Callable[[Floats], Floats]:
        """As `Term.solver`, by the Cholesky factor of the whole Gram matrix."""
        grams = np.zeros((1 if weights is None else len(weights), self.size, self.size))
        is_whole = self._is_dense_quicker(2)
        step = self.n_rows if is_whole else max(_CHUNK_CELLS // self.size, 1024)
        for rows in spans(self.n_rows, step):
            block = self._dense if is_whole else self.functions(rows)
            for place, total in enumerate(grams):
                total += block @ block.T if weights is None else gram(block, weights[place, rows])
        factors = []
        for total in grams:
            total.flat[:: self.size + 1] += JITTER * (1 + total.diagonal())
            factors.append(dpotrf(total.T, lower=1, overwrite_a=1)[0])

        def solve(correlations: Floats) -> Floats:
            if len(factors) == 1:
                return dpotrs(factors[0], correlations.T, lower=1)[0].T
            pairs = zip(factors, correlations, strict=True)
            return np.array([dpotrs(factor, side, lower=1)[0] for factor, side in pairs])

        return solve


class _Part(Design):
    """Most of a design's bases. Building their own matrix would cost several products."""

    def __init__(self, whole: Design, bases: Sequence[Basis], starts: Ints) -> None:
        super().__init__(bases)
        self.whole, self.places = whole, runs(starts, np.array([basis.size for basis in bases]))

    def predict(self, coefficients: Floats) -> Floats:
        padded = np.zeros((len(coefficients), self.whole.size))
        padded[:, self.places] = coefficients
        return self.whole.predict(padded)

    def correlate(self, signals: Floats) -> Floats:
        return self.whole.correlate(signals).take(self.places, axis=1)

    def lend(self, other: Design) -> Design:
        return self.whole.lend(other)


def _matrix(corners: Sequence[_Corner], size: int) -> Any:
    """Return the sparse (n_rows, size) array with these entries in each row."""
    width, n_rows = len(corners), len(corners[0][0])
    dtype = np.int32 if width * n_rows < 2**31 else np.int64
    places, values = np.empty((n_rows, width), dtype), np.empty((n_rows, width))
    # A chunk at a time, so that the strided writes stay in the cache.
    for rows in spans(n_rows, max(_CHUNK_CELLS // width, 2048)):
        for slot, (first, offset, weight) in enumerate(corners):
            places[rows, slot] = first[rows] + offset
            values[rows, slot] = 1 if weight is None else weight[rows]
    ends = np.arange(0, places.size + 1, width, dtype=dtype)
    return sparse.csr_array((values.ravel(), places.ravel(), ends), shape=(n_rows, size))


def _through(matrices: Sequence[Any], vectors: Floats) -> Floats:
    """Multiply each row of `vectors` by the matrices in turn."""
    vectors = vectors.T
    for matrix in matrices:
        vectors = matrix @ vectors
    return vectors.T
