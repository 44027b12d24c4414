"""A table as columns, which are read one at a time or as a block of numbers."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils._arrays import Floats, Ints
from .._utils._caching import cached_property
from ._cells import split_text
from ._column import KINDS, Column, fits_float64
from ._containers import column_labels, is_frame, is_from, is_lazy
from ._frames import (
    SMALL_CELLS,
    copy_plain,
    joined_text,
    plain_numbers,
    series_of,
    single_block,
    take_rows,
)
from ._series import from_pandas_objects, from_series
from ._text import read_text

_CATEGORY = KINDS.index("category")
_SHORT_ROWS = 8192  # in fewer, the calls for a column cost more than its cells
_TEXT_BATCH = 32  # columns, so that their codes stay in the cache


class Columns:
    """A table that has passed the gate. It refers to the caller's data and never writes to it."""

    def __init__(self, table: Any) -> None:
        self.table = as_stored(table)  # of a part of a frame: None, or its numbers
        self.n_rows, self.n_columns = table.shape
        self.marked = np.zeros(self.n_columns, dtype=bool)  # named by `categorical_features`
        self.positions: Any = range(self.n_columns)  # of a part: those in the whole table
        self.labels: Sequence[Any] | None = None  # a frame's names for its columns
        self.inspects_text = True  # for numbers and dates that would be lost as categories
        self._coded: dict[int, Column] = {}  # by position, and shared with the parts
        self._numbers: tuple[NDArray[Any], NDArray[np.intp]] | None = None  # see `keep_numbers`
        # The data is one array, or else a list of series.
        self._array: Any = self.table
        self._series: Sequence[Any] = []
        self.is_sparse, self.is_lazy = bool(sparse.issparse(table)), is_lazy(table)
        self._is_pandas = is_from("pandas", "DataFrame", table)
        if is_frame(table):
            self.labels, self._array = column_labels(table), single_block(table)
            self._series = series_of(table) if self._array is None else []

    def part(self, start: int, stop: int) -> "Columns":
        """Return a run of the columns, without copying dense data."""
        return self if stop - start == self.n_columns else self._subset(slice(start, stop))

    def take(self, indices: Sequence[int] | NDArray[np.integer[Any]]) -> "Columns":
        """Return some of the columns, in memory. Those of a Dask array are computed once."""
        taken = self._subset(np.asarray(indices, dtype=np.intp))
        return taken.holding(taken.table.compute()) if self.is_lazy else taken

    def holding(self, array: Any) -> "Columns":
        """Return the same columns with their data in another array."""
        columns = copy(self)
        columns.is_sparse, columns.is_lazy = bool(sparse.issparse(array)), is_lazy(array)
        columns.table = columns._array = as_stored(array)
        columns._numbers = None
        return columns

    @property
    def first(self) -> int:
        """The position of a part in the whole table."""
        return int(self.positions[0])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The frame's column labels, or x0, x1, ... as in scikit-learn."""
        return tuple(map(self._name, range(self.n_columns)))

    @property
    def is_dense(self) -> bool:
        """Whether every cell is in memory, so that any row or column is cheap to fetch."""
        return not (self.is_sparse or self.is_lazy)

    @property
    def is_one_array(self) -> bool:
        """Whether the table is a NumPy array of numbers, all of one kind."""
        return _is_plain(self._array) and (not self.marked.any() or bool(self.marked.all()))

    def column(self, index: int) -> Column:
        """Read one column."""
        column = self._read(int(index))
        # A copy, so that the floats which it caches do not stay with the table.
        return column.as_category() if self.marked[index] else replace(column)

    def label(self, index: int, number: float) -> Any:
        """Return the category for which ``numbers()`` gave ``number``, or None for a gap."""
        if np.isnan(number):
            return None
        if self.is_sparse or (self._array is not None and self._array.dtype.kind == "f"):
            return self._array.dtype.type(number).item()
        column = self._read(int(index))
        if column.levels is not None:
            return column.levels[int(number)]
        return column.labels_of(column.exact[column.sortable() == number][:1])[0]

    def numbers(self, rows: Ints | None = None) -> tuple[Any, NDArray[np.intp]]:
        """Return the columns as numbers with their order and ties, and their index in KINDS.

        The numbers are an (n_rows, k) array, a view if possible, or a sparse array. Each is
        exact as a float64, and NaN is a gap. Infinity is left for the sort to find.
        ``rows`` picks some rows of a dense table, whose numbers compare only with each other.
        """
        if self._numbers is not None:
            return take_rows(self._numbers[0], rows), self._numbers[1]
        kinds = self.marked * _CATEGORY
        if self.is_sparse:
            return _sortable_sparse(self._array), kinds
        if _is_plain(self._array) and fits_float64(block := take_rows(self._array, rows)):
            return np.asarray(block), kinds
        # A chunk of a tall frame is one column, which need not be copied.
        alone = plain_numbers(self._series[0], rows) if len(self._series) == 1 else None
        if alone is not None and fits_float64(alone):
            return alone[:, None], kinds
        numbers = np.empty((self.n_columns, self.n_rows if rows is None else len(rows)))
        unread = self._copy_plain_series(numbers, rows)
        self._read_text_together(unread)
        for index in unread:
            column, row = self._read(index), numbers[index]
            if column.levels is None:
                row[:] = take_rows(replace(column).sortable(), rows)
            else:
                row[:] = take_rows(column.exact, rows)
                if column.missing is not None:
                    np.copyto(row, np.nan, where=take_rows(column.missing, rows))
            kinds[index] = kinds[index] or KINDS.index(column.kind)
        return numbers.T, kinds

    def keep_numbers(self) -> None:
        """Read a small table as numbers once, for all later calls on it and on its parts."""
        is_floats = _is_plain(self._array) and self._array.dtype.kind == "f"
        if self.n_rows * self.n_columns <= SMALL_CELLS and self.is_dense and not is_floats:
            self._numbers = self.numbers()

    def sample(self, rows: Ints) -> NDArray[Any]:
        """Return a few rows of a dense table, with zeros for columns that need reading whole."""
        if self._numbers is not None:
            return take_rows(self._numbers[0], rows)
        if _is_plain(self._array):
            return take_rows(self._array, rows)
        numbers = np.zeros((self.n_columns, len(rows)))
        self._copy_plain_series(numbers, rows)
        return numbers.T

    def __getstate__(self) -> dict[str, Any]:
        """Send another process only the codes of these columns."""
        coded = {at: self._coded[at] for at in self.positions if at in self._coded}
        return vars(self) | {"_coded": coded, "_numbers": None}

    def __copy__(self) -> "Columns":
        columns = object.__new__(Columns)
        vars(columns).update(vars(self))
        return columns

    def _subset(self, chosen: slice | NDArray[np.intp]) -> "Columns":
        def pick(items: Any) -> Any:
            return items[chosen] if isinstance(chosen, slice) else tuple(items[at] for at in chosen)

        subset = self.holding(None if self._array is None else self._array[:, chosen])
        vars(subset).pop("names", None)
        subset.positions, subset.marked = pick(self.positions), self.marked[chosen]
        if self._numbers is not None:
            subset._numbers = self._numbers[0][:, chosen], self._numbers[1][chosen]
        subset.labels = self.labels and pick(self.labels)
        subset._series = self._series and pick(self._series)
        subset.n_columns = len(subset.marked)
        return subset

    def _name(self, index: int) -> str:
        label = self.labels and self.labels[index]
        return label if isinstance(label, str) else f"x{self.positions[index]}"

    def _read(self, index: int) -> Column:
        """Read a column without its mark. Labels are coded only the first time."""
        position = self.positions[index]
        if position in self._coded:
            return self._coded[position]
        if self._array is None:
            series = self._series[index]
        elif self.is_sparse:
            series = self._array[:, [index]].toarray()[:, 0]
        else:
            series = self._array[:, index]
        holds_objects = self._is_pandas and isinstance(series, np.ndarray) and series.dtype == "O"
        column = (from_pandas_objects if holds_objects else from_series)(self._name(index), series)
        return column if column.levels is None else self._keep(index, column)

    def _keep(self, index: int, column: Column) -> Column:
        if column.from_text and self.inspects_text and not self.marked[index]:
            column = read_text(column)
        self._coded[self.positions[index]] = column
        return column

    def _read_text_together(self, indices: Sequence[int]) -> None:
        """Code short columns of text in batches, since a call costs as much as their rows do."""
        if not self._series or not 0 < self.n_rows < _SHORT_ROWS:
            return
        unread = [index for index in indices if self.positions[index] not in self._coded]
        for start in range(0, len(unread) - 1, _TEXT_BATCH):
            batch, text = joined_text(
                {at: self._series[at] for at in unread[start : start + _TEXT_BATCH]}
            )
            if len(batch) > 1 and (joined := from_series("", text)).levels is not None:
                columns = split_text(joined, list(map(self._name, batch)))
                for index, column in zip(batch, columns, strict=True):
                    if len(column.levels):  # type: ignore[arg-type]
                        self._keep(index, column)

    def _copy_plain_series(self, numbers: Floats, rows: Ints | None) -> Sequence[int]:
        """Copy the series that need no reading to rows of ``numbers``, and return the others."""
        if self._array is not None:
            return range(self.n_columns)
        return [
            at for at, each in enumerate(self._series) if not copy_plain(each, rows, numbers[at])
        ]


def _is_plain(array: Any) -> bool:
    """Tell whether this is a NumPy array of numbers with no mask."""
    return type(array) in (np.ndarray, np.memmap) and array.dtype.kind in "biuf"


def as_stored(table: Any) -> Any:
    """Return a sparse table by column, and any other as it is."""
    return sparse.csc_array(table) if sparse.issparse(table) else table


def _sortable_sparse(block: Any) -> Any:
    """Return a copy in float64 with each cell stored at most once, and no stored zero."""
    block = block.copy()
    block.sum_duplicates()
    block.eliminate_zeros()
    if not fits_float64(block.data):
        distinct, ranks = np.unique(np.append(block.data, block.dtype.type(0)), return_inverse=True)
        special = ~np.isfinite(block.data)
        block.data = np.where(special, block.data, ranks[:-1] - distinct.searchsorted(0))
    return block.astype(np.float64, copy=False)
