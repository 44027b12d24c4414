"""The zeros of sparse columns, described by subtracting the stored rows from all rows."""

from dataclasses import dataclass

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, row_dots, row_sums
from ..._utils._caching import cached_property
from ._ranked import RankedTarget


@dataclass(frozen=True)
class Zeros:
    """Each matrix has a row for each column: its stored rows, then stand-ins for its zeros."""

    target: RankedTarget
    ranks: Ints  # ascending among the stored rows. The stand-ins have one rank of each class
    is_stored: Bools
    count: Ints  # of the zeros in each column

    def take(self, columns: Ints) -> "Zeros":
        return Zeros(self.target, self.ranks[columns], self.is_stored[columns], self.count[columns])

    @cached_property
    def gini(self) -> Floats:
        """The mean |y − y'| over the pairs of zeros."""
        target, n_stored = self.target, self.target.n_rows - self.count
        assert target.y is not None
        signs = np.arange(1.0, 2 * self.ranks.shape[1], 2) - n_stored[:, None].astype(np.float64)
        among_stored = 2 * row_dots(target.y[self.ranks] * self.is_stored, signs)
        from_stored = row_sums(target.distances[self.ranks] * self.is_stored)
        among_zeros = target.distances.sum() - 2 * from_stored + among_stored
        return among_zeros / (self.count * (self.count - 1.0))

    def median(self) -> Floats:
        """Return the median of the tamed y."""
        tamed = self.target.tamed
        assert tamed is not None
        zeros_before = self.ranks - np.arange(self.ranks.shape[1])
        middle = np.array([(self.count - 1) // 2, self.count // 2])
        stored_before = ((zeros_before <= middle[..., None]) & self.is_stored).sum(axis=2)
        return tamed[middle + stored_before].mean(axis=0)

    def deviation_sums(self, centre: Floats, bound: Floats) -> tuple[Floats, Floats]:
        """Return the sums of min(|y − centre|, bound), and of its square, for the tamed y."""
        tamed = self.target.tamed
        assert tamed is not None
        cuts = tamed.searchsorted([centre - bound, centre, centre + bound])
        n_rows, (sums, squares) = (
            np.diff(cuts, axis=0),
            np.diff(self.target.running_sums[:, cuts], axis=1),
        )
        below, above = sums - n_rows * centre
        n_bounded = len(tamed) - n_rows.sum(axis=0)
        inside = (squares - centre * (2 * sums - n_rows * centre)).sum(axis=0)
        stored = np.minimum(np.abs(tamed[self.ranks] - centre[:, None]), bound[:, None])
        stored *= self.is_stored
        return (
            above - below + n_bounded * bound - row_sums(stored),
            inside + n_bounded * bound**2 - row_dots(stored, stored),
        )

    def class_counts(self) -> Ints:
        """Return the number of zeros in each class, as (k, n_classes)."""
        totals, labels = self.target.class_counts, self.target.labels
        assert labels is not None
        size = len(self.count) * len(totals)
        keys = labels[self.ranks] + np.arange(0, size, len(totals))[:, None]
        return totals - np.bincount(keys[self.is_stored], minlength=size).reshape(-1, len(totals))
