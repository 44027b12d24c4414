"""A block of columns, sorted: its untied rows, and summaries of its tie groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import (
    Bools,
    Floats,
    Ints,
    Runs,
    filled,
    neighbour_differences,
    offsets,
    pad,
    run_mask,
    runs,
    selector,
)
from .._caching import cached_property
from ._groups import ClassCounts, Moments, ScoreSums, Ties
from ._keys import TieRuns
from ._ranked import RankedTarget


@dataclass
class SortedBlock:
    """y in the order of each of k columns. Missing values of x are the last group."""

    target: RankedTarget
    x: NDArray[Any]  # (k, any width), unsorted, and not ours to change
    categorical: bool
    singles: Floats  # y of the untied rows, in order; if there are ties, zeros follow them
    n_singles: Ints
    ties: Ties | None = None
    summaries: dict[type, Any] = field(default_factory=dict)  # of the tie groups

    @classmethod
    def of(
        cls,
        target: RankedTarget,
        x: NDArray[Any],
        categorical: bool,
        y: Floats,
        tied: TieRuns | None,
        with_scores: bool,
    ) -> "SortedBlock":
        """Summarise ``y``, which is in each column's order and ascends within ties."""
        n_columns, width = y.shape
        if tied is None:
            return cls(target, x, categorical, y, np.full(n_columns, width))
        borders = tied.start.searchsorted(np.arange(0, y.size + 1, width))
        first = np.append(0, tied.size.cumsum())
        count, n_singles = borders[1:] - borders[:-1], width - np.diff(first[borders])
        first, flat = first[:-1], y.reshape(-1)
        n_before = tied.start - first - offsets(n_singles).repeat(count)
        if n_singles.any():
            singles = pad(flat[selector(~tied.mask, len(first))], n_singles, n_singles.max() + 1)
            flat = flat[selector(tied.mask, len(first))]
        else:
            singles = np.zeros((n_columns, 1))
        summaries: list[Any] = []
        if target.class_counts is not None:
            summaries.append(ClassCounts.of(flat, first))
        else:
            groups = Runs(first, tied.size)
            summaries.append(Moments.of(flat, groups))
            if with_scores:
                summaries.append(ScoreSums.of(target.scores(flat), groups))
        ties = Ties(tied.size.astype(np.float64), n_before, count)
        return cls(
            target, x, categorical, singles, n_singles, ties, {type(s): s for s in summaries}
        )

    @classmethod
    def joined(cls, blocks: Sequence["SortedBlock"], x: NDArray[Any]) -> "SortedBlock":
        """Put blocks that all have ties side by side. ``x`` holds all their columns."""
        if len(blocks) == 1:
            return blocks[0]
        n_singles = np.concatenate([block.n_singles for block in blocks])
        singles = np.concatenate([block.flat_singles for block in blocks])
        all_ties = [(t.size, t.n_before, t.count) for block in blocks if (t := block.ties)]
        summaries = {
            kind: kind(*map(np.concatenate, zip(*(b.summaries[kind] for b in blocks), strict=True)))
            for kind in blocks[0].summaries
        }
        return cls(
            blocks[0].target,
            x,
            blocks[0].categorical,
            pad(singles, n_singles, n_singles.max() + 1),
            n_singles,
            Ties(*map(np.concatenate, zip(*all_ties, strict=True))),
            summaries,
        )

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

    @property
    def sizes_with_pools(self) -> Floats:
        """The size of each tie group, and then each column's number of untied rows."""
        assert self.ties is not None
        return np.concatenate([self.ties.size, self.n_singles], dtype=np.float64)

    @cached_property
    def present(self) -> Bools:
        """The places of ``singles`` that hold a row."""
        return filled(self.n_singles, self.singles.shape[1])

    @property
    def flat_singles(self) -> Floats:
        return self.singles[self.present]

    @cached_property
    def single_differences(self) -> Floats:
        """|y[k+1] − y[k]| along ``singles``, and 0 where there is no next row."""
        differences = neighbour_differences(self.singles)
        if self.ties is not None:
            differences[np.arange(len(differences)), self.n_singles - 1] = 0
        return differences

    @cached_property
    def gini_variance(self) -> Floats:
        """An unbiased estimate of the variance of each group's ``gini``; 0 under four rows."""
        assert self.ties is not None
        size, moments = self.ties.size, self.moments
        pairs = size * (size - 1) / 2
        disjoint = (pairs * moments.gini) ** 2 - moments.distance_squares + size * moments.squares
        n_disjoint = np.maximum(pairs * (size - 2) * (size - 3) / 2, 1)
        return (moments.gini**2 - disjoint / n_disjoint) * (size > 3)

    def interleave(
        self, of_group: Floats, slots: Ints, width: int
    ) -> tuple[Floats, Ints, Bools | Ints]:
        """Lay out the untied rows and, ``slots`` times each, a value of each group, in order.

        Returns a (k, width) matrix, padded with zeros, the flat start of each group in it, and
        a flat index of the groups' places.
        """
        assert self.ties is not None
        matrix = np.zeros((len(self.singles), width))
        start = self.ties.column * width + self.ties.positions(slots)
        tied = run_mask(start, slots, matrix.size)
        lengths = self.n_singles + self.ties.total(slots).astype(np.intp)
        untied = selector(filled(lengths, width).reshape(-1) & ~tied, len(slots))
        places = selector(tied, len(slots))
        matrix.reshape(-1)[places] = of_group.repeat(slots)
        matrix.reshape(-1)[untied] = self.flat_singles
        return matrix, start, places

    def distinct_means(self, columns: Ints) -> tuple[Floats, Bools]:
        """Return the mean y at each distinct value of some columns, and which values are untied."""
        assert self.ties is not None
        count = self.ties.count[columns]
        groups = runs(offsets(self.ties.count)[columns], count)
        ties = Ties(self.ties.size[groups], self.ties.n_before[groups], count)
        singles, n_singles = self.singles[columns], self.n_singles[columns]
        part = SortedBlock(self.target, self.x, self.categorical, singles, n_singles, ties)
        width, ones = int(part.n_values.max()) + 1, np.ones(len(groups), np.intp)
        means, start, _ = part.interleave(self.moments.mean[groups], ones, width)
        untied = filled(part.n_values, width)
        untied.put(start, False)
        return means, untied
