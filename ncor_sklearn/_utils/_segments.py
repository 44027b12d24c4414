"""Consecutive runs of a flat array: the values of a column, or the rows that share a value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._arrays import Bools, Floats, Ints, row_dots, row_sums, sums_by
from ._caching import cached_property

# `reduceat` and `repeat` pay for each run, so shorter runs go faster by the index of each entry.
LONG_RUN = 7


class Segments:
    """Runs that cover an array from its start to its end. Some may be empty.

    A caller who knows that only the first runs are long, and none of those empty, can say how many.
    """

    def __init__(self, edges: Ints, n_long: int | None = None) -> None:
        self.edges, self.first = edges, edges[:-1]
        self.lengths: Ints = edges[1:] - self.first
        self.count, self.size = len(edges) - 1, edges.item(-1)
        self._occupied = None  # the runs that are not empty, if some are
        if n_long is None:
            n_occupied = int(np.count_nonzero(self.lengths))
            n_long = self.count * (self.size >= LONG_RUN * n_occupied)
            if n_long > n_occupied:
                self._occupied = self.lengths.nonzero()[0]
        self._n_long, self._long_size = n_long, edges.item(n_long)

    @classmethod
    def of_lengths(cls, lengths: Ints) -> "Segments":
        edges = np.zeros(len(lengths) + 1, dtype=np.intp)
        np.add.accumulate(lengths, out=edges[1:])
        return cls(edges)

    @cached_property
    def last(self) -> Ints:
        return self.edges[1:] - 1

    @cached_property
    def index(self) -> Ints:
        """The run of each entry."""
        return np.arange(self.count).repeat(self.lengths) if self._n_long else self._short_index

    @cached_property
    def _short_index(self) -> Ints:
        size = self.size - self._long_size
        starts = np.bincount(self.first[self._n_long :] - self._long_size, None, size + 1)
        starts[0] += self._n_long - 1
        return np.add.accumulate(starts, out=starts)[:size]

    def sum(self, values: NDArray[Any]) -> Floats:
        """Add up each run."""
        n_long, split = self._n_long, self._long_size
        if n_long < self.count:
            sums = sums_by(self._short_index, values[split:], self.count)
            if n_long:
                np.add.reduceat(values[:split], self.first[:n_long], 0, float, sums[:n_long])
            return sums
        if self._occupied is None:
            return np.add.reduceat(values, self.first, 0, float)
        sums = np.zeros(self.count)
        sums[self._occupied] = np.add.reduceat(values, self.first[self._occupied], 0, float)
        return sums

    def dot(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        """Add up the products in each run."""
        return self.sum(first * second)

    def max(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the largest entry of each run. None may be empty."""
        return np.maximum.reduceat(values, self.first)

    def repeat(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each entry its run's value."""
        n_long, split = self._n_long, self._long_size
        if n_long == self.count:
            return values.repeat(self.lengths)
        if not n_long:
            return values.take(self._short_index)
        repeated = np.empty(self.size, values.dtype)
        repeated[:split] = values[:n_long].repeat(self.lengths[:n_long])
        values.take(self._short_index, out=repeated[split:], mode="wrap")
        return repeated

    def subtract(self, values: Floats, of_runs: Floats) -> Floats:
        """Take its run's value off each entry."""
        repeated = self.repeat(of_runs)
        return np.subtract(values, repeated, out=repeated)

    def take(self, runs: Ints) -> "Segments":
        """Return some of the runs, one after another."""
        return Segments.of_lengths(self.lengths[runs])

    def entries(self, runs: Ints) -> Ints:
        """Return the places of the entries of some runs."""
        return _arrays.runs(self.first[runs], self.lengths[runs])


class FilledSegments(Segments):
    """Runs of which none is empty, and too few to need an index: one for each column, say."""

    def __init__(self, edges: Ints) -> None:
        super().__init__(edges, len(edges) - 1)

    def sum(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self.first, 0, float)

    def dot(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        return np.add.reduceat(first * second, self.first, 0, float)

    def repeat(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.repeat(self.lengths)


class EqualSegments(FilledSegments):
    """Runs of one length, which are the rows of a matrix."""

    def __init__(self, count: int, length: int) -> None:
        super().__init__(np.arange(0, count * length + 1, length))
        self._shape = count, length

    def sum(self, values: NDArray[Any]) -> Floats:
        return row_sums(values.reshape(self._shape).astype(np.float64, copy=False))

    def dot(self, first: NDArray[Any], second: NDArray[Any]) -> Floats:
        return row_dots(first.reshape(self._shape), second.reshape(self._shape))

    def subtract(self, values: Floats, of_runs: Floats) -> Floats:
        return (values.reshape(self._shape) - of_runs[:, None]).reshape(-1)


def with_next(operation: np.ufunc, values: Floats, last: Ints | Bools) -> Floats:
    """Return operation(next entry, entry), and 0 for the ``last`` entries, which end a run."""
    result = np.empty(len(values))
    operation(values[1:], values[:-1], out=result[:-1])
    result[last] = 0
    return result


def either_side(of_edges: Floats) -> Floats:
    """Add up, for each entry, what ``with_next`` gave to it and to the one before."""
    result = of_edges.copy()
    result[1:] += of_edges[:-1]
    return result
