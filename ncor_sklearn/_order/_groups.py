"""Summaries of the groups of rows that share a value of x."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, Floats, Ints, Runs, offsets
from .._caching import cached_property


@dataclass(frozen=True)
class Ties:
    """The groups of two rows or more in a block, column after column."""

    size: Floats
    n_before: Ints  # untied rows before the group, in its column
    count: Ints  # groups in each column

    @property
    def n_columns(self) -> int:
        return len(self.count)

    @cached_property
    def column(self) -> Ints:
        return np.arange(self.n_columns).repeat(self.count)

    @cached_property
    def _firsts(self) -> tuple[Ints, Ints]:
        tied = np.flatnonzero(self.count)
        return tied, offsets(self.count)[tied]

    def total(self, values: NDArray[Any]) -> Floats:
        """Add up a value of each group, for each column."""
        tied, firsts = self._firsts
        sums = np.add.reduceat(values, firsts, dtype=np.float64)
        if len(tied) == self.n_columns:
            return sums
        totals = np.zeros(self.n_columns)
        totals[tied] = sums
        return totals

    def total_with_pools(self, values: NDArray[Any]) -> Floats:
        """The same, for values that go on with one for each column's untied rows."""
        return self.total(values[: -self.n_columns]) + values[-self.n_columns :]

    def positions(self, lengths: NDArray[Any]) -> NDArray[Any]:
        """Return where each group starts in its column, if the groups have these lengths."""
        tied, firsts = self._firsts
        before = offsets(lengths)
        return self.n_before + before - before[firsts].repeat(self.count[tied])

    @cached_property
    def touches_next(self) -> Bools:
        """For each group but the last, whether the next one follows it directly."""
        return (self.n_before[1:] == self.n_before[:-1]) & (self.column[1:] == self.column[:-1])


class Moments(NamedTuple):
    """Of a numeric y in each group. A row's distance is its sum of |y − y'| over the group."""

    mean: Floats
    squares: Floats  # about the mean
    low: Floats
    high: Floats
    gini: Floats  # the mean |y − y'| over all pairs
    distance_squares: Floats

    @classmethod
    def of(cls, y: Floats, groups: Runs) -> "Moments":
        """Summarise consecutive groups, in each of which y ascends."""
        first, n = groups.first, groups.size.astype(np.float64)
        low, high = y.take(first), y.take(first + groups.size - 1)
        # Rounding must not give a spread to a group of equal values.
        mean = np.where(low < high, groups.total(y) / n, low)
        residuals = groups.repeat(mean)
        np.subtract(y, residuals, out=residuals)
        # Half the distance of row i (from 1) is (i − n/2) r[i] − (r[1] + ... + r[i]). Running
        # sums are five times as fast in integers, so each group is scaled to fill them.
        unit = np.maximum((high - low) * n, 1e-280) * 2.0**-61
        work = np.square(residuals)
        squares = groups.total(work)
        residuals *= groups.repeat(1 / unit)
        running = work.view(np.int64)
        np.copyto(running, residuals, casting="unsafe")
        place = groups.repeat(first + n / 2 - 1)
        residuals *= np.subtract(_counting(len(y)), place, out=place)
        # A group's residuals sum to 0 but for rounding, which must not reach the next group.
        np.cumsum(running, out=running)
        running -= groups.repeat(np.append(0, running.take(first[1:] - 1)))
        np.copyto(place, running)
        residuals -= place
        gini = groups.total(residuals) * (2 * unit / (n * (n - 1)))
        distance_squares = groups.total(np.square(residuals, out=work)) * (2 * unit) ** 2
        return cls(mean, squares, low, high, gini, distance_squares)


_COUNTING = np.arange(2.0**12)


def _counting(length: int) -> Floats:
    """Return 0.0, 1.0, ... An outer sum writes them three times as fast as ``arange``."""
    starts = np.arange(0.0, length, len(_COUNTING))
    return (starts[:, None] + _COUNTING[: min(length, len(_COUNTING))]).reshape(-1)[:length]


class ScoreSums(NamedTuple):
    """Of the clipped y in each group."""

    first: Floats
    second: Floats
    fourth: Floats

    @classmethod
    def of(cls, scores: Floats, groups: Runs) -> "ScoreSums":
        """Summarise consecutive groups."""
        squares = np.square(scores)
        sums = groups.total(scores), groups.total(squares)
        return cls(*sums, groups.total(np.square(squares, out=squares)))


class ClassCounts(NamedTuple):
    """The rows of each class that occurs in each group, ordered by group and then by class."""

    n_labels: Ints  # in each group
    label: Ints
    rows: Floats

    @classmethod
    def of(cls, labels: Floats, first: Ints) -> "ClassCounts":
        """Count consecutive groups, in each of which the labels ascend."""
        opens = np.ones(len(labels) + 1, dtype=bool)
        opens[1:-1] = labels[1:] != labels[:-1]
        opens[first] = True
        edges = np.flatnonzero(opens)
        n_labels = np.diff(edges.searchsorted(first), append=len(edges) - 1)
        return cls(n_labels, labels[edges[:-1]].astype(np.intp), np.diff(edges).astype(np.float64))

    def of_group(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each entry its group's value."""
        return values.repeat(self.n_labels)

    def total(self, values: Floats) -> Floats:
        """Add up a value of each entry, for each group."""
        return np.add.reduceat(values, offsets(self.n_labels))
