"""Cut each ordered column into cells of about equally many rows, never through a tie group."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, clamp, offsets, sums_by
from .._caching import cached_property
from ._blocks import SortedBlock


@dataclass(frozen=True)
class Cells:
    """Sums over cells have shape (k, n_cells). A column may leave some cells empty."""

    block: SortedBlock
    edges: Ints  # untied rows before each cell and in all, (k, n_cells + 1), or one row for all
    of_group: Ints | None  # the flat cell of each tie group

    @classmethod
    def of(cls, block: SortedBlock, ladder: Ints, min_rows: Floats) -> "Cells":
        """Give a column the most cells in ``ladder`` for which it has ``min_rows``.

        The counts are odd, so that a column and its mirror image are cut alike.
        """
        ties, n_rows = block.ties, block.target.n_rows
        if ties is None:
            count = ladder[min_rows.searchsorted(n_rows, side="right") - 1]
            return cls(
                block, (np.arange(count + 1) * (2 * n_rows) + count)[None] // (2 * count), None
            )

        # One huge group, such as the zeros, must not crowd the other rows into a few cells.
        weight = np.minimum(ties.size, np.floor((n_rows + 4 - ties.size) / 4))
        length = block.n_singles + ties.total(weight)
        n_cells = ladder[min_rows.searchsorted(length, side="right") - 1]
        most = int(n_cells.max())
        start = ties.positions(weight)
        per_row, count = (n_cells / length).repeat(ties.count), n_cells.repeat(ties.count)
        # A group goes where its middle lies, and from an edge towards the centre.
        middle = (start + weight / 2) * per_row
        cell = (middle + np.copysign(1e-9, count / 2 - middle)).astype(np.intp)
        of_group = ties.column * most + cell

        # The untied rows before a cut are those before the first group of a later cell at most,
        # and at least those before the last group of an earlier one.
        def before_each(values: Floats | None) -> Ints:
            per_cell = np.bincount(of_group, values, len(length) * most).astype(np.intp)
            return per_cell.reshape(-1, most).cumsum(axis=1)

        edges = np.zeros((len(length), most + 1), dtype=np.intp)
        if block.n_singles.any():
            cuts = np.rint(np.arange(1, most + 1) * (length / n_cells)[:, None]).astype(np.intp)
            earlier, firsts = before_each(None), offsets(ties.count)[:, None]
            n_before = np.append(ties.n_before, 0)
            all_singles = block.n_singles[:, None]
            low = n_before.take(firsts + earlier - 1) * (earlier > 0)
            high = np.where(
                earlier < ties.count[:, None], n_before.take(firsts + earlier), all_singles
            )
            edges[:, 1:] = clamp(cuts - before_each(weight), low, high)
        return cls(block, edges, of_group)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.block.singles), self.edges.shape[1] - 1

    @cached_property
    def _occupied(self) -> tuple[Ints | None, Ints]:
        """The flat cells that hold untied rows, or None for all, and where those rows start."""
        singles = self.block.singles
        starts = (
            self.edges[:, :-1] + np.arange(0, singles.size, singles.shape[1])[:, None]
        ).ravel()
        if self.of_group is None:
            return None, starts
        occupied = np.flatnonzero(self.edges[:, 1:] > self.edges[:, :-1])
        return occupied, starts[occupied]

    def of_singles(self, values: Floats) -> Floats:
        """Add up a value of each untied row. It must be 0 in the places after a column's rows."""
        occupied, starts = self._occupied
        sums = np.add.reduceat(values.reshape(-1), starts)
        if occupied is None:
            return sums.reshape(self.shape)
        matrix = np.zeros(self.shape)
        matrix.reshape(-1)[occupied] = sums
        return matrix

    def of_places(self, places: Ints) -> Ints:
        """Return the flat cell of some untied rows, given by flat place."""
        occupied, starts = self._occupied
        index = starts.searchsorted(places, side="right") - 1
        return index if occupied is None else occupied[index]

    def n_singles(self, margin: int = 0) -> Floats:
        """Count the untied rows in each cell, but for ``margin`` at each end of the column."""
        edges = clamp(self.edges, margin, self.edges[:, -1:] - margin) if margin else self.edges
        return np.subtract(edges[:, 1:], edges[:, :-1], out=np.empty(self.shape))

    def of_groups(self, values: Floats) -> Floats:
        """Add up a value of each tie group."""
        assert self.of_group is not None
        return sums_by(self.of_group, values, self.shape[0] * self.shape[1]).reshape(self.shape)
