"""The stretches of a column, in each of which its mean is taken to be a line."""

from dataclasses import dataclass

import numpy as np

from ..._utils._arrays import (
    Bools,
    Floats,
    Ints,
    clamp,
    origins,
    quotient,
    row_sums,
    unit_scale,
    weighted,
)
from ..._utils._caching import cached_property
from ..._utils._segments import Segments
from .._constants import MIN_ROWS_FOR_FIT
from ..order import Layout

_POWERS_OF_THREE = 3 ** np.arange(8)
_TINY = 1e-280  # a sum of squares below it has lost its digits


@dataclass(frozen=True)
class Stretches:
    """The values of a block that lie on lines, and their rows.

    Each column has as many stretches, though they may be empty.
    """

    layout: Layout
    chosen: Ints  # among the block's values
    sizes: Floats | None  # of those; None if all are 1
    values: Segments  # of each stretch
    rows: Segments  # of each stretch
    columns: Segments  # the values of each column

    @classmethod
    def of(cls, layout: Layout, on_lines: Bools, excluded: Ints) -> "Stretches":
        """Take the values of some columns, but for their gaps and the ``excluded``."""
        block, n_cells = layout.block, layout.most_cells
        # A third as many as cells, so that the cells can show what the lines miss.
        most = np.minimum(block.columns.lengths // (2 * MIN_ROWS_FOR_FIT), layout.n_cells // 3)
        counts = _POWERS_OF_THREE[_POWERS_OF_THREE[1:].searchsorted(most * on_lines, "right"), None]
        first_cells = np.minimum(np.arange(counts.max() + 1), counts) * (n_cells // counts)
        starts = layout.cells.first.reshape(-1, n_cells + 1)
        edges = np.append(starts.take(first_cells + origins(starts)), block.columns.size)
        is_used = ((first_cells < n_cells) & on_lines[:, None]).reshape(-1)  # the last is the gaps
        n_rows = lengths = edges[1:] - edges[:-1]
        if block.values is not None:
            n_rows = block.values.edges[edges[1:]] - block.values.edges[edges[:-1]]
            holders = edges[1:-1].searchsorted(excluded, "right")
            np.subtract.at(n_rows, holders, block.values.lengths[excluded])
        is_used &= n_rows >= MIN_ROWS_FOR_FIT
        is_chosen = is_used.repeat(lengths)
        is_chosen[excluded] = False
        chosen = is_chosen.nonzero()[0]
        values = Segments(chosen.searchsorted(edges))
        columns = Segments(values.edges[:: first_cells.shape[1]])
        if block.values is None:
            return cls(layout, chosen, None, values, values, columns)
        sizes = block.values.lengths.take(chosen).astype(np.float64)
        return cls(layout, chosen, sizes, values, Segments.of_lengths(n_rows * is_used), columns)

    @cached_property
    def ties(self) -> Segments | None:
        """The rows of each value."""
        return None if self.sizes is None else Segments.of_lengths(self.sizes.astype(np.intp))

    def x(self) -> Floats:
        """Return x at the values, with no offset to cost digits and no square that overflows."""
        block = self.layout.block
        ends = np.array([block.columns.first, block.columns.last - self.layout.has_gaps])
        low, high = block.x_at(ends)
        x = block.x_at(self.chosen, self.columns.repeat(block.origins))
        x -= self.columns.repeat(clamp(0.0, low, high))
        x *= self.columns.repeat(unit_scale(np.maximum(-low, high)))
        return x

    def y(self) -> Floats:
        """Return the tamed y of the rows."""
        block, rows = self.layout.block, self.chosen
        if block.values is not None and self.ties is not None:
            rows = self.ties.repeat(block.values.first.take(rows) - self.ties.first)
            rows += np.arange(len(rows))
        return block.tamed.take(rows)

    @cached_property
    def _is_followed(self) -> Bools:
        follows = np.zeros(len(self.chosen) + 1, dtype=bool)
        np.equal(self.chosen[1:] - self.chosen[:-1], 1, out=follows[1:-1])
        return follows

    def are_adjacent(self, runs: Segments) -> Bools:
        """Tell whether the block's next value follows each value, within some runs of them."""
        follows = self._is_followed.copy()
        follows[runs.first] = False
        return follows[1:]

    def centred(self, of_values: Floats) -> tuple[Floats, Floats]:
        """Take off each stretch's mean over its rows. Also return its sum of squares."""
        mean = quotient(self.values.sum(weighted(of_values, self.sizes)), self.rows.lengths)
        centred = self.values.subtract(of_values, mean)
        squares = self.values.dot(weighted(centred, self.sizes), centred)
        return centred, squares * (squares > _TINY)

    def by_column(self, of_stretches: Floats) -> Floats:
        return row_sums(of_stretches.reshape(self.columns.count, -1))
