"""Which values of a column are levels, and how its order is cut into cells.

A *level* is a value whose rows are evidence on their own: one of a few values, a category, the
gaps, or a very common value. The rows of any other value are one unit.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, quotient, row_sums
from ..._utils._caching import cached_property
from ..._utils._segments import FilledSegments, Segments
from .._constants import COMMON_SHARE, MANY_VALUES, ROWS_FOR_CELLS
from ._block import SortedBlock
from ._scales import CELL_COUNTS, all_scales, sum_scales


class Weights(NamedTuple):
    """A weight for each value, and what they add up to. None stands for ones."""

    values: Floats | None
    units: Floats | None  # the same, with 0 for the levels
    total: Floats  # of each column
    per_total: Floats
    cells: Floats  # (k, cells of every scale), or one row if all columns are cut alike
    per_cell: Floats
    levels: Floats  # in the order of `Layout.parts`
    df: Floats  # (k, cuts): the parts with weight, less one; 0 for a cut that does not apply


@dataclass
class Layout:
    """The levels and cells of a block's columns."""

    block: SortedBlock
    least_cells: int = 0  # so that some of a block's columns are laid out like all of them

    def take(self, columns: Ints) -> "Layout":
        block = self.block.take(columns)
        return self if block is self.block else Layout(block, self.most_cells)

    @cached_property
    def ordered(self) -> Bools:
        return ~self.block.categorical

    @cached_property
    def many_valued(self) -> Bools:
        """Whether each column is a number with so many values that each is a unit."""
        return (self.block.columns.lengths >= MANY_VALUES) & self.ordered

    @cached_property
    def has_gaps(self) -> Bools:
        """Whether each column's last value is its gaps. Among categories they are one more."""
        return self.block.has_gaps & self.ordered

    @cached_property
    def gaps(self) -> Ints:
        """The values that are those gaps."""
        return self.block.columns.last[self.has_gaps]

    @cached_property
    def is_level(self) -> Bools:
        """Whether each value is a level."""
        block, sizes = self.block, self.block.sizes
        assert sizes is not None
        fewest = np.where(self.many_valued, COMMON_SHARE * block.target.n_rows, 2.0)
        is_level = sizes >= block.columns.repeat(fewest)
        levels = is_level.nonzero()[0]
        if len(common := levels[self.many_valued[self.column_of(levels)]]):
            # With one y throughout, a common value may be one row copied many times.
            is_level[common] = self._y_varies(common) | (block.x_at(common) == 0.0)
        is_level[self.gaps] = sizes[self.gaps] > 1.0
        return is_level

    @cached_property
    def levels(self) -> Ints:
        """The values that are levels."""
        return np.empty(0, np.intp) if self.block.sizes is None else self.is_level.nonzero()[0]

    @cached_property
    def level_columns(self) -> Ints:
        return self.column_of(self.levels)

    @cached_property
    def parts(self) -> Segments:
        """Each column's levels, and after them the rest of its values as one."""
        n_levels = np.bincount(self.level_columns, None, self.block.n_columns)
        return FilledSegments.of_lengths(n_levels + 1)

    @cached_property
    def part_values(self) -> Ints:
        """The value that each of the ``parts`` is; any value for the rest."""
        values = np.zeros(self.parts.size, dtype=np.intp)
        values[np.arange(len(self.levels)) + self.level_columns] = self.levels
        return values

    def with_rest(self, of_parts: Floats, totals: Floats | float) -> Floats:
        """Fill in, for the rest of each column, what its levels leave of its total."""
        of_parts[self.parts.last] = 0
        of_parts[self.parts.last] = totals - self.parts.sum(of_parts)
        return of_parts

    @cached_property
    def by_rows(self) -> Weights:
        """The weights under which every row counts the same."""
        return self.weigh(self.block.sizes)

    def weigh(self, values: Floats | None, df: Floats | None = None) -> Weights:
        """Add up a weight for each value over the cells and the levels.

        Weights that are 0 at the same values have the same ``df``.
        """
        block, k = self.block, self.block.n_columns
        if values is None:
            lengths = self.cells.lengths.reshape(k, -1)
            cells = lengths[: k if np.count_nonzero(lengths != lengths[0]) else 1].astype(float)
            total = np.full(k, float(block.width))
        else:
            cells = self.cells.sum(values).reshape(k, -1)
            total = row_sums(cells)
        cells, units, levels = all_scales(cells), values, total
        if values is not None and len(self.levels):
            units, levels = self.without_levels(values), values[self.part_values]
            levels[self.parts.last] = block.columns.sum(units)
        if df is None:
            df = sum_scales(np.sign(cells)) * self.ordered[:, None]
            df[:, -1] = self.parts.sum(np.sign(levels))
            df = np.maximum(df - 1.0, 0.0)
        per_total, per_cell = quotient(1.0, total), quotient(1.0, cells)
        return Weights(values, units, total, per_total, cells, per_cell, levels, df)

    def without_levels(self, of_values: Floats) -> Floats:
        """Return the entries, with 0 for the levels."""
        others = of_values.copy()
        others[self.levels] = 0
        return others

    def column_of(self, values: Ints) -> Ints:
        return self.block.columns.last.searchsorted(values)

    @cached_property
    def n_cells(self) -> Ints:
        """The number of cells in each column."""
        block = self.block
        by_rows = CELL_COUNTS[ROWS_FOR_CELLS[1:].searchsorted(self._axis.length, side="right")]
        # Past 27, a cell needs two values, and a table of classes must not outgrow the rows.
        most = self._most_pairs
        if block.target.labels is not None:
            most = np.minimum(most, block.target.n_rows // len(block.target.class_counts))
        return np.minimum(by_rows, CELL_COUNTS[2:][CELL_COUNTS[3:].searchsorted(most, "right")])

    @cached_property
    def finest_tested(self) -> Ints:
        """The most cells among which each column is tested for any pattern."""
        return np.minimum(self.n_cells, self._most_pairs)

    @cached_property
    def _most_pairs(self) -> Ints:
        return (self.block.columns.lengths >> 1) * self.many_valued

    @cached_property
    def most_cells(self) -> int:
        return max(*self.n_cells.tolist(), self.least_cells)

    @cached_property
    def cells(self) -> Segments:
        """Runs of values that fill equal parts of the axis.

        Each column gets ``most_cells`` runs, and one more for its gaps. With a smaller count, a
        cell is the run in the middle of those that it covers.
        """
        columns, axis = self.block.columns, self._axis
        shares, nudges = _cuts(self.most_cells).take(CELL_COUNTS.searchsorted(self.n_cells), 1)
        cuts = shares * axis.length[:, None] + nudges + axis.start[:, None]
        edges = np.empty(cuts.size + 1, dtype=np.intp)
        edges[-1], inner = columns.size, edges[:-1].reshape(cuts.shape)
        # A value goes where its middle lies.
        inner[:] = cuts + 0.5 if axis.middles is None else axis.middles.searchsorted(cuts)
        np.minimum(inner, (columns.edges[1:] - self.has_gaps)[:, None], out=inner)
        np.maximum(inner, columns.first[:, None], out=inner)
        return Segments(edges)

    @cached_property
    def _axis(self) -> "_Axis":
        block, columns = self.block, self.block.columns
        if block.sizes is None:
            return _Axis(columns.first, columns.lengths - self.has_gaps, None)
        widths, sizes = block.sizes.astype(np.intp), block.sizes[self.levels]
        others = block.target.n_rows - sizes
        widths[self.levels] = np.minimum(sizes, others * (COMMON_SHARE / (1 - COMMON_SHARE)) + 1.0)
        widths[self.gaps] = 0
        ends = np.add.accumulate(widths)
        start = ends[columns.first] - widths[columns.first]
        return _Axis(start, ends[columns.last] - start, ends - 0.5 * widths)

    def _y_varies(self, values: Ints) -> Bools:
        block, target = self.block, self.block.target
        assert block.values is not None
        y = target.labels if target.y is None else target.y
        assert y is not None
        first, last = block.values.first[values], block.values.edges[1:][values] - 1
        return y[block.ranks[first]] < y[block.ranks[last]]


@cache
def _cuts(n_runs: int) -> Floats:
    """For each count of cells, return the share of the axis before each run, and a nudge.

    That sends a value whose middle lies on a cut towards the centre.
    """
    counts = CELL_COUNTS[n_runs >= CELL_COUNTS, None]
    stride = n_runs // counts
    shares = (np.arange(n_runs + 1) + stride // 2) // stride / counts
    return np.array([shares, np.copysign(1e-4, shares - 0.5)])


class _Axis(NamedTuple):
    """The values of all columns on one line, each as wide as its rows."""

    start: Ints  # of each column
    length: Ints
    middles: Floats | None  # of each value; None if all are one row wide
