"""Cut each ordered column into cells of about equally many rows, never through a tie group."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, offsets
from ._blocks import SortedBlock


@dataclass(frozen=True)
class Cells:
    """Sums over cells have shape (k, n_cells). A column may leave some cells empty."""

    block: SortedBlock
    edges: Ints  # (k, n_cells): where each cell starts in the flattened singles
    of_group: Ints | None  # the flat cell of each tie group

    @classmethod
    def of(cls, block: SortedBlock, ladder: Ints, min_rows: Floats) -> "Cells":
        """Give a column the most cells in ``ladder`` for which it has ``min_rows``.

        The counts are odd, so that a column and its mirror image are cut alike.
        """
        ties, (n_columns, width) = block.ties, block.singles.shape
        length = block.n_singles.astype(np.float64)
        if ties is not None:
            # One huge group, such as the zeros, must not crowd the other rows into a few cells.
            others = block.target.n_rows - ties.size
            weight = np.minimum(ties.size, np.maximum(others // 4, 1))
            length += ties.total(weight)
        n_cells = ladder[np.maximum(min_rows.searchsorted(length, side="right") - 1, 0)]
        cuts = np.minimum(np.arange(n_cells.max()) / n_cells[:, None], 1) * length[:, None]
        cuts = np.rint(cuts).astype(np.intp)
        first = np.arange(0, n_columns * width, width)[:, None]
        if ties is None:
            return cls(block, first + cuts, None)

        # Positions run on through the columns, so that one search serves them all.
        singles_before = ties.start - ties.offsets
        weight_before = np.append(0, np.cumsum(weight))
        origin = offsets(length)
        start = singles_before + weight_before[:-1]
        cuts = cuts + origin[:, None]
        n_started = start.searchsorted(cuts)
        overhang = np.append(0, start + weight)[n_started] - cuts
        n_before = cuts - weight_before[n_started] + np.maximum(overhang, 0)
        edges = first + (n_before - offsets(block.n_singles)[:, None]).astype(np.intp)
        count = n_cells[ties.column]
        twice_middle = 2 * (start - origin[ties.column]) + weight
        from_centre = (twice_middle - length[ties.column]) * count / (2 * length[ties.column])
        cell = count // 2 + np.sign(from_centre) * np.ceil(np.abs(from_centre) - 0.5)
        return cls(block, edges, ties.column * edges.shape[1] + cell.astype(np.intp))

    def of_singles(self, values: Floats) -> Floats:
        """Add up a value of each untied row. It must be 0 in the places after a column's rows."""
        sums = np.add.reduceat(values.reshape(-1), self.edges.ravel())
        if self.of_group is not None:
            sums[:-1] *= self.edges.ravel()[1:] > self.edges.ravel()[:-1]  # reduceat's empty cell
        return sums.reshape(self.edges.shape)

    def count(self, left_out: Ints) -> Floats:
        """Count the places in each cell, but for some, which are given flat and ascending."""
        edges = np.append(self.edges, self.block.singles.size)
        kept = edges - left_out.searchsorted(edges)
        return (kept[1:] - kept[:-1]).reshape(self.edges.shape).astype(np.float64)

    def of_groups(self, values: Floats) -> Floats:
        """Add up a value of each tie group."""
        assert self.of_group is not None
        return np.bincount(self.of_group, values, self.edges.size).reshape(self.edges.shape)
