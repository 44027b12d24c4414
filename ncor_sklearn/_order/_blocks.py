"""A block of columns, sorted: its untied rows, and summaries of its tie groups.

Each is a matrix with a row for each column. If there are ties, at least one zero ends every row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import (
    Bools,
    Floats,
    Ints,
    Value,
    filled,
    joined,
    neighbour_differences,
    origins,
    shifted,
)
from .._caching import cached_property
from ._groups import ClassCounts, Moments, ScoreSums
from ._ranked import RankedTarget

PIECE_CELLS = 2**18  # as many as stay in the cache through a dozen passes


class Neighbours(NamedTuple):
    """What lies beside each group."""

    has_left: Bools  # an untied row lies just before
    has_right: Bools
    left: Ints  # its flat place, or else the column's last, which holds 0
    right: Ints
    touches_next: Bools  # the next group follows directly


@dataclass(frozen=True)
class Ties:
    """The groups of two rows or more. Empty groups after a column's last row fill the matrices."""

    size: Floats
    n_before: Ints  # untied rows before the group
    count: Ints  # groups in each column

    @cached_property
    def present(self) -> Bools:
        return self.size > 0

    @cached_property
    def per_row(self) -> Floats:
        """1 / size. An empty group counts as a pair, as in the next."""
        return 1 / np.maximum(self.size, 2)

    @cached_property
    def per_other(self) -> Floats:
        """1 / (size − 1)."""
        return self.per_row / (1 - self.per_row)

    @cached_property
    def stretch(self) -> tuple[Ints, Floats]:
        """The weight of the groups before each, and its middle, in rows from the column's start.

        A weight is a size, but one huge group, such as the zeros, must not crowd out all else.
        """
        size = self.size.astype(np.intp)
        n_rows = size[0].sum() + self.n_before[0, -1]
        weight = np.minimum(size, (n_rows + 4 - size) >> 2, out=size)
        before = weight.cumsum(axis=1)
        before -= weight
        weight += (before + self.n_before) << 1
        return before, weight / 2


@dataclass
class Piece:
    """The untied rows of a few consecutive columns of a block."""

    columns: slice
    y: Floats
    n_singles: Ints
    padded: bool

    @cached_property
    def differences(self) -> Floats:
        """|y[k+1] − y[k]|, and 0 where there is no next row."""
        differences = neighbour_differences(self.y)
        if self.padded:
            differences[np.arange(len(differences)), self.n_singles - 1] = 0
        return differences

    def clear_ends(self, values: Floats, n_last: int = 0) -> None:
        """Set to 0 the values of each column's last rows, and all after them."""
        if not self.padded:
            values[:, values.shape[1] - n_last :] = 0
            return
        kept = np.maximum(self.n_singles - n_last, 0)
        first = kept.min()
        np.copyto(values[:, first:], 0, where=~filled(kept - first, values.shape[1] - first))


@dataclass
class SortedBlock:
    """y in the order of each of k columns. Missing values of x are the last group."""

    target: RankedTarget
    x: NDArray[Any]  # a row for each column of the table, unsorted, and not ours to change
    columns: Ints  # the rows of x that are in this block
    categorical: bool
    singles: Floats  # y of the untied rows, in order
    n_singles: Ints
    ties: Ties | None = None
    summaries: dict[type, Any] = field(default_factory=dict)  # of the tie groups

    @classmethod
    def without_rows(cls, target: RankedTarget, n_columns: int) -> "SortedBlock":
        """Stand for ordered columns without ties, whose rows have been summed already."""
        empty, n_singles = np.empty((n_columns, 0)), np.full(n_columns, target.n_rows)
        return cls(target, empty, np.arange(n_columns), False, empty, n_singles)

    @property
    def moments(self) -> Moments:
        return self.summaries[Moments]

    @property
    def score_sums(self) -> ScoreSums:
        return self.summaries[ScoreSums]

    @property
    def class_counts(self) -> ClassCounts:
        return self.summaries[ClassCounts]

    @cached_property
    def n_values(self) -> Ints:
        """The number of distinct values in each column."""
        return self.n_singles if self.ties is None else self.n_singles + self.ties.count

    @cached_property
    def testable(self) -> Bools:
        """Whether each column varies and, if it is of categories, ever repeats."""
        testable = (self.n_values > 1) & self.target.varies
        return testable & (self.n_values < self.target.n_rows) if self.categorical else testable

    @cached_property
    def present(self) -> Bools:
        """The places of ``singles`` that hold a row."""
        return filled(self.n_singles, self.singles.shape[1])

    @cached_property
    def gini_variance(self) -> Floats:
        """An unbiased estimate of the variance of each group's ``gini``; 0 under four rows."""
        assert self.ties is not None
        size, moments = self.ties.size, self.moments
        pairs, squared = size * (size - 1), np.square(moments.gini)
        disjoint = pairs * pairs * squared + 4 * (size * moments.squares - moments.distance_squares)
        disjoint /= np.maximum(pairs * (size - 2) * (size - 3), 1)
        squared -= disjoint
        squared *= size > 3
        return squared

    def neighbours(self) -> Neighbours:
        """Find what lies beside each tie group."""
        assert self.ties is not None
        n_before, present = self.ties.n_before, self.ties.present
        has_right = shifted(n_before, -1) > n_before
        has_right[:, -1] = False
        has_left = shifted(has_right, 1)
        has_left[:, 0] = n_before[:, 0] > 0
        has_left &= present
        width = self.singles.shape[1]
        nowhere, steps = origins(self.singles) + (width - 1), n_before - width
        touches_next = shifted(present, -1) & ~has_right
        touches_next[:, -1] = False
        left, right = steps * has_left + nowhere, (steps + 1) * has_right + nowhere
        return Neighbours(has_left, has_right, left, right, touches_next)

    def in_pieces(self, summarise: Callable[..., Value], *arguments: Any) -> Value:
        """Join the results of ``summarise(piece, *arguments)``, whose passes stay in the cache."""
        n_columns, width = self.singles.shape
        if n_columns == 1 or self.singles.size <= 2 * PIECE_CELLS:
            return summarise(self._whole, *arguments)
        parts = spans(n_columns, PIECE_CELLS // width)
        pieces = (
            Piece(span, self.singles[span], self.n_singles[span], self.ties is not None)
            for span in parts
        )
        return joined([summarise(piece, *arguments) for piece in pieces])

    @cached_property
    def _whole(self) -> Piece:
        return Piece(slice(0, None), self.singles, self.n_singles, self.ties is not None)

    def forget_differences(self) -> None:
        """Call this before ``singles`` is changed."""
        self.__dict__.pop("_whole", None)

    def distinct_means(self, members: Ints) -> tuple[Floats, Bools]:
        """Return the mean y at each distinct value of some columns, and which values are untied."""
        assert self.ties is not None
        n_values, present = self.n_values[members], self.ties.present[members]
        means = np.zeros((len(members), n_values.max() + 1))
        places = self.ties.n_before[members] + np.arange(present.shape[1]) + origins(means)
        places = places[present]
        untied = filled(n_values, means.shape[1])
        untied.reshape(-1)[places] = False
        means.reshape(-1)[places] = self.moments.mean[members][present]
        n_singles = self.n_singles[members]
        means[untied] = self.singles[members][filled(n_singles, self.singles.shape[1])]
        return means, untied


def spans(length: int, most: int) -> list[slice]:
    """Cut a range into equal parts of about ``most`` or fewer, and at least one each."""
    if 0 < length <= most:
        return [slice(0, length)]
    n_parts = max(math.ceil(length / max(most, 1) - 0.1), 1)  # so that no sliver is left over
    step = math.ceil(length / n_parts) or 1
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
