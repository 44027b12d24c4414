"""A block of columns, sorted: its untied rows and its tie groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, Floats, Ints, neighbour_differences, pad, runs
from ._groups import ClassCounts, Moments, ScoreSums, Ties
from ._keys import sort_tags, tie_runs
from ._ranked import RankedTarget

_TILE_CELLS = 4096


@dataclass
class SortedBlock:
    """y in the order of each of k columns. Missing values of x are the last group."""

    target: RankedTarget
    y: Floats  # (k, width), ascending within each tie group
    x: NDArray[Any]  # (k, width), as given: unsorted, and not ours to change
    categorical: bool
    ties: Ties | None
    tied: Bools | None  # flat

    @classmethod
    def of(
        cls, target: RankedTarget, y: Floats, x: NDArray[Any], same: Bools | None, categorical: bool
    ) -> "SortedBlock":
        if same is None:
            return cls(target, y, x, categorical, None, None)
        start, slots = tie_runs(same)
        ties = Ties(start.copy(), slots, slots.astype(np.float64), start // y.shape[1], len(y))
        return cls(target, y, x, categorical, ties, same[1:] | same[:-1])

    def sorted_x(self, columns: Ints) -> Floats:
        """Return the values of a few columns, in order. Most never need them."""
        x = np.ascontiguousarray(self.x[columns], dtype=np.float64)
        x.sort()
        return x

    @cached_property
    def n_singles(self) -> Ints:
        """The number of untied rows in each column."""
        tied = 0 if self.ties is None else self.ties.total(self.ties.slots).astype(np.intp)
        return np.full(len(self.y), self.y.shape[1]) - tied

    @cached_property
    def n_values(self) -> Ints:
        """The number of distinct values in each column."""
        if self.ties is None:
            return self.n_singles
        return self.n_singles + self.ties.count

    @cached_property
    def singles(self) -> Floats:
        """y of each column's untied rows, in order. If there are ties, zeros follow them."""
        if self.tied is None:
            return self.y
        return pad(self.y.reshape(-1)[~self.tied], self.n_singles, int(self.n_singles.max()) + 1)

    @cached_property
    def padding(self) -> Ints:
        """The flat places of ``singles`` that hold no row."""
        width = self.singles.shape[1]
        first = np.arange(0, self.singles.size, width)
        return runs(first + self.n_singles, width - self.n_singles)

    @cached_property
    def single_differences(self) -> Floats:
        """|y[k+1] − y[k]| along ``singles``, and 0 where there is no next row."""
        differences = neighbour_differences(self.singles)
        differences[np.arange(len(self.y)), self.n_singles - 1] = 0
        return differences

    @cached_property
    def tied_y(self) -> Floats:
        return self.y.reshape(-1)[self.tied] if self.n_singles.any() else self.y.reshape(-1)

    @cached_property
    def moments(self) -> Moments:
        assert self.ties is not None
        return Moments.of(self.tied_y, self.ties)

    @cached_property
    def score_sums(self) -> ScoreSums:
        assert self.ties is not None
        return ScoreSums.of(self.target.bounded.scores(self.tied_y), self.ties.offsets)

    @cached_property
    def class_counts(self) -> ClassCounts:
        assert self.ties is not None
        return ClassCounts.of(self.tied_y, self.ties)


def sort_dense(numbers: NDArray[Any], target: RankedTarget, categorical: bool) -> SortedBlock:
    """Sort the columns of an (n_rows, k) array of any layout and real dtype."""
    ranks, same = sort_tags(_transposed(numbers), target.ranks, target.rows)
    return SortedBlock.of(target, target.y.take(ranks, mode="wrap"), numbers.T, same, categorical)


def _transposed(numbers: NDArray[Any]) -> Floats:
    """Copy columns into rows, in tiles that stay in the cache if the rows lie together."""
    n_rows, n_columns = numbers.shape
    x = np.empty((n_columns, n_rows))
    by_row = n_columns > 1 and abs(numbers.strides[0]) > abs(numbers.strides[1])
    step = max(256, _TILE_CELLS // n_columns) if by_row else n_rows
    for first in range(0, n_rows, step):
        x[:, first : first + step] = numbers[first : first + step].T
    return x
