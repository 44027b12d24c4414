"""Summaries of the groups of rows that share a value of x."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints, offsets


@dataclass(frozen=True)
class Ties:
    """The groups of two rows or more in a block, column after column."""

    start: Ints  # flat position in the block
    slots: Ints  # places taken in the block
    size: Floats  # rows: more than `slots` only for the zeros of a sparse column
    column: Ints
    n_columns: int

    @cached_property
    def count(self) -> Ints:
        """The number of groups in each column."""
        return np.bincount(self.column, minlength=self.n_columns)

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

    @cached_property
    def offsets(self) -> Ints:
        """Where each group starts once the untied rows are taken out."""
        return offsets(self.slots)

    @cached_property
    def touches_next(self) -> Ints:
        """The groups that the next one follows directly."""
        follows = self.start[1:] == (self.start + self.slots)[:-1]
        return np.flatnonzero(follows & (self.column[1:] == self.column[:-1]))


@dataclass
class Moments:
    """Of a numeric y in each group. A row's distance is its sum of |y − y'| over the group."""

    mean: Floats
    squares: Floats  # about the mean
    fourths: Floats
    low: Floats
    high: Floats
    gini: Floats  # the mean |y − y'| over all pairs
    distance_squares: Floats

    @classmethod
    def of(cls, y: Floats, ties: Ties) -> "Moments":
        """Summarise the tied rows, whose y ascends in each group."""
        first, slots = ties.offsets, ties.slots
        low, high = y[first], y[first + slots - 1]
        # Rounding must not give a spread to a group of equal values.
        mean = (np.add.reduceat(y, first) / slots).clip(low, high)
        residuals = mean.repeat(slots)
        np.subtract(y, residuals, out=residuals)
        work = np.square(residuals)
        squares = np.add.reduceat(work, first)
        fourths = np.add.reduceat(np.square(work, out=work), first)
        # Half the distance of row i (from 1) is (i − n/2) r[i] − (r[1] + ... + r[i]). Running
        # sums are several times faster in integers, and carry no rounding to the next group.
        unit = np.maximum(np.sqrt(squares * slots), 1e-280) * 2.0**-60
        running = np.divide(residuals, unit.repeat(slots), out=work).astype(np.int64)
        running[first[1:]] -= np.add.reduceat(running, first)[:-1]
        work *= np.arange(1.0, len(y) + 1) - (first + slots / 2).repeat(slots)
        work -= np.cumsum(running, out=running)
        gini = np.add.reduceat(work, first) * (2 * unit / (slots * (slots - 1.0)))
        distance_squares = np.add.reduceat(np.square(work, out=work), first) * (2 * unit) ** 2
        return cls(mean, squares, fourths, low, high, gini, distance_squares)

    def gini_variance(self, size: Floats) -> Floats:
        """Estimate the variance of each ``gini`` without bias. Under four rows, there is none."""
        pairs = size * (size - 1) / 2
        disjoint = (pairs * self.gini) ** 2 - self.distance_squares + size * self.squares
        n_disjoint = np.maximum(pairs * (size - 2) * (size - 3) / 2, 1)
        return (self.gini**2 - disjoint / n_disjoint) * (size > 3)


@dataclass
class ScoreSums:
    """Of the bounded scores in each group."""

    first: Floats
    second: Floats
    fourth: Floats

    @classmethod
    def of(cls, scores: Floats, first: Ints) -> "ScoreSums":
        """Sum from each index in ``first`` to the next. ``scores`` is overwritten."""
        sums = np.add.reduceat(scores, first)
        squares = np.add.reduceat(np.square(scores, out=scores), first)
        return cls(sums, squares, np.add.reduceat(np.square(scores, out=scores), first))


@dataclass(frozen=True)
class ClassCounts:
    """The rows of each class that occurs in each group, ordered by group and then by class."""

    group: Ints
    label: Ints
    count: Floats

    @classmethod
    def of(cls, labels: Floats, ties: Ties) -> "ClassCounts":
        """Count the tied rows, whose labels ascend in each group."""
        opens = np.ones(len(labels) + 1, dtype=bool)
        opens[1:-1] = labels[1:] != labels[:-1]
        opens[ties.offsets] = True
        edges = np.flatnonzero(opens)
        opens_group = np.zeros(len(labels), dtype=bool)
        opens_group[ties.offsets] = True
        group = np.cumsum(opens_group[edges[:-1]]) - 1
        return cls(group, labels[edges[:-1]].astype(np.intp), np.diff(edges).astype(np.float64))

    def total(self, values: Floats) -> Floats:
        """Add up a value of each entry, for each group."""
        return np.bincount(self.group, values)
