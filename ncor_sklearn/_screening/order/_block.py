"""A block of columns, sorted.

Arrays are flat, one column after another, with an entry for each *row* or for each distinct
*value*. The rows of one value ascend in y, and a column's gaps are its last value.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._utils._arrays import Bools, Floats, Ints, origins
from ..._utils._caching import cached_property
from ..._utils._segments import LONG_RUN, EqualSegments, FilledSegments, Segments
from ._ranked import RankedTarget
from ._zeros import Zeros


@dataclass
class SortedBlock:
    """k columns, each as a row of two matrices."""

    target: RankedTarget
    x: Floats  # flat and unsorted, with infinity for a gap. It may hold other columns too
    origins: Ints  # (k,): where each column starts in it
    tags: Ints  # in the order of x: each row's rank in y, or if sparse its place in the column
    is_new: Bools  # in that order: the row starts a value
    categorical: Bools  # (k,)
    zeros: Zeros | None = None  # of sparse columns, whose matrices hold the stored rows

    @classmethod
    def of(
        cls,
        target: RankedTarget,
        x: Floats,
        tags: Ints,
        is_new: Bools,
        categorical: Bools,
        zeros: Zeros | None = None,
    ) -> "SortedBlock":
        """``x`` has a row for each column."""
        return cls(target, x.reshape(-1), origins(x)[:, 0], tags, is_new, categorical, zeros)

    def take(self, columns: Ints) -> "SortedBlock":
        """Return a block of some of the columns, in the order given."""
        if columns.tolist() == list(range(self.n_columns)):
            return self
        return SortedBlock(
            self.target,
            self.x,
            self.origins[columns],
            self.tags.take(columns, 0),
            self.is_new.take(columns, 0),
            self.categorical[columns],
            self.zeros and self.zeros.take(columns),
        )

    def __post_init__(self) -> None:
        self.shape = self.n_columns, self.width = self.tags.shape

    @cached_property
    def borders(self) -> Ints:
        """The first row of each column, and the end."""
        return np.arange(0, self.tags.size + 1, self.width)

    @cached_property
    def values(self) -> Segments | None:
        """The rows of each value, or None if no column has ties."""
        if np.count_nonzero(self.is_new) == self.is_new.size:
            return None
        edges = np.append(self.is_new, True).nonzero()[0]
        # The leading columns may have long runs, whatever the others have.
        firsts = edges.searchsorted(self.borders)
        short = (firsts[1:] - firsts[:-1] > self.width // LONG_RUN).nonzero()[0]
        return Segments(edges, firsts.item(short[0] if len(short) else -1))

    @cached_property
    def columns(self) -> Segments:
        """The values of each column."""
        if self.values is None:
            return EqualSegments(*self.shape)
        return FilledSegments(self.values.edges.searchsorted(self.borders))

    @cached_property
    def sizes(self) -> Floats | None:
        """The number of rows at each value, or None if all have one."""
        if self.values is None:
            return None
        sizes = self.values.lengths.astype(np.float64)
        if self.zeros is not None:
            sizes[self.zero_values] = self.zeros.count
        return sizes

    @cached_property
    def tied(self) -> Ints:
        """The values that have several rows."""
        assert self.values is not None
        return (self.values.lengths > 1).nonzero()[0]

    @cached_property
    def tied_columns(self) -> Segments:
        """The ``tied`` values of each column."""
        return Segments(self.tied.searchsorted(self.columns.edges))

    @cached_property
    def has_gaps(self) -> Bools:
        """Whether each column's last value is its gaps."""
        return self._x_of(self.tags[:, -1], self.origins) == np.inf

    @cached_property
    def zero_values(self) -> Ints:
        """The value that is each sparse column's zero."""
        assert self.values is not None
        is_negative = self.x.reshape(-1, self.width)[self.origins // self.width] < 0
        return self.values.edges.searchsorted(is_negative.sum(axis=1) + self.borders[:-1])

    @cached_property
    def ranks(self) -> Ints:
        """Each row's rank in y."""
        if self.zeros is None:
            return self.tags.reshape(-1)
        return np.take_along_axis(self.zeros.ranks, self.tags, axis=1).reshape(-1)

    def in_order(self, by_rank: NDArray[Any]) -> NDArray[Any]:
        """Give each row its entry of an array that is in the order of y."""
        return by_rank.take(self.ranks, mode="wrap")

    @cached_property
    def y(self) -> Floats:
        assert self.target.y is not None
        return self.in_order(self.target.y)

    @cached_property
    def tamed(self) -> Floats:
        """y, with wild values pulled in."""
        tamed = self.target.tamed
        assert tamed is not None
        return self.y.clip(tamed[0], tamed[-1]) if self.target.has_wild_values else self.y

    @cached_property
    def y_means(self) -> Floats:
        assert self.target.y is not None
        return self.means(self.y, self.target.y)

    @property
    def y_mean_squares(self) -> Floats:
        # Without ties they are as many as the rows, and quicker made again than worth keeping.
        return np.square(self.y) if self.values is None else self._y_mean_squares

    @cached_property
    def _y_mean_squares(self) -> Floats:
        y = self.target.y
        assert y is not None
        if self.target.is_two_valued:  # then y² is a line in y
            return (y[0] + y[-1]) * self.y_means - y[0] * y[-1]
        return self.means(self.y, y, 2)

    @cached_property
    def y_by_place(self) -> Floats:
        """The sum of y times the row's place in its column, at each value."""
        assert self.values is not None
        terms = self.y.reshape(self.shape) * np.arange(self.width, dtype=np.float64)
        return self.values.sum(terms.reshape(-1))

    @cached_property
    def tamed_means(self) -> Floats:
        assert self.target.tamed is not None
        wild = self.target.has_wild_values
        return self.means(self.tamed, self.target.tamed) if wild else self.y_means

    @property
    def tamed_mean_squares(self) -> Floats:
        assert self.target.tamed is not None
        wild = self.target.has_wild_values
        return self.means(self.tamed, self.target.tamed, 2) if wild else self.y_mean_squares

    def tamed_variances(self, values: Ints) -> Floats:
        return self.tamed_mean_squares.take(values) - np.square(self.tamed_means.take(values))

    def x_at(self, values: Ints, origins: Ints | None = None) -> Floats:
        """Return x at some values. It is quicker with the ``origins`` of their columns."""
        rows = values if self.values is None else self.values.first.take(values)
        if origins is None:
            origins = self.origins.take(rows // self.width)
        return self._x_of(self.tags.take(rows), origins)

    def _x_of(self, tags: Ints, origins: Ints) -> Floats:
        return self.x.take(origins + (self.target.rows.take(tags) if self.zeros is None else tags))

    def means(self, in_order: Floats, by_rank: Floats, power: int = 1) -> Floats:
        """Average a function of y, or its square, at each value.

        ``in_order`` is ``by_rank`` in this block's order. The zeros of a sparse column get what
        the stored rows leave of the total.
        """
        terms = in_order if power == 1 else np.square(in_order)
        if self.values is None or self.sizes is None:
            return terms
        sums = self.values.sum(terms)
        if self.zeros is not None:
            sums[self.zero_values] = 0
            sums[self.zero_values] = np.sum(by_rank**power) - self.columns.sum(sums)
        sums /= self.sizes
        return sums

    def in_row_order(self, values: NDArray[Any]) -> NDArray[Any]:
        """Put an entry for each row of a dense block back in the table's order, as a matrix."""
        matrix = np.empty(self.shape, values.dtype)
        starts = self.borders[:-1, None]
        matrix.reshape(-1)[(self.target.rows.take(self.tags) + starts).reshape(-1)] = values
        return matrix

    def for_each_row(self, of_values: NDArray[Any]) -> NDArray[Any]:
        """Give each row its value's entry."""
        return of_values if self.values is None else self.values.repeat(of_values)
