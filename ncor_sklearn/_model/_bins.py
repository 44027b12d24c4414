"""Cut a column into bins once, so that every later pass over its rows is a `bincount`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import isnan, log2, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgeqrf, dorgqr

from .._input import MANY_VALUES, Column, Columns, Target, standardize
from .._rows._tour import sum_by_code
from .._utils._arrays import Bools, Floats, Ints, scramble, sums_by
from .._utils._caching import cached_property
from .._utils._sorting import distinct_values
from .._utils._wild import MAX_WILD, tame

MAX_CONTRASTS = 8  # of a numeric column: four waves across its range
MAX_LEVELS = 64  # of a category in a test; the rarest share the last
_MAX_FINE_BINS = 512
_BINS_IN_A_TRIPLE = 6


@dataclass(frozen=True)
class Grid:
    """A column as one side of a table of cells."""

    codes: NDArray[Any]  # each row's bin
    contrasts: Floats  # (n_bins, k), orthonormal over the rows, smoothest first
    counts: Ints
    ordered: bool
    has_gap: bool  # then the last bin holds the gaps

    def width(self, wanted: int) -> int:
        """How many contrasts a test of this width takes. Categories have no smooth ones."""
        return min(wanted, self.contrasts.shape[1]) if self.ordered else self.contrasts.shape[1]

    def correlation(self, other: "Grid") -> float:
        """Return about the size of the rank correlation with another column."""
        one, two = (grid.contrasts[:, 0].take(grid.codes) for grid in (self, other))
        return abs(float(one @ two)) / len(one)

    @cached_property
    def coarser(self) -> "Grid":
        """The same with few enough bins for a table of three columns."""
        n_bins = int(np.clip(len(self.codes) ** (1 / 3) / 1.5, 2, _BINS_IN_A_TRIPLE))
        counts = self.counts[: len(self.counts) - self.has_gap]
        if len(counts) <= (n_bins + 1 if self.ordered else 2 * _BINS_IN_A_TRIPLE):
            return self
        if self.ordered:
            middles = (np.cumsum(counts) - counts / 2) / counts.sum()
            merged = np.unique((middles * n_bins).astype(np.intp), return_inverse=True)[1]
        else:
            merged = np.arange(len(counts)).clip(max=2 * _BINS_IN_A_TRIPLE - 1)
        merged = np.append(merged, merged[-1] + 1)
        return _grid(merged[self.codes], self.ordered, self.has_gap)


class Ties(NamedTuple):
    """The equal values of a number that has many, in ascending order. Gaps come last."""

    codes: NDArray[Any]
    counts: Ints


class Binned:
    """A column in fine bins, which fit its own effect, and coarse ones, which test pairs."""

    def __init__(self, columns: Columns, index: int, y_marks: Any) -> None:
        self._source = columns, index
        column = self.read()
        self.ordered = not column.categorical
        self.has_gap = self.has_few_values = False  # few enough that each has its own fine bin
        self.ties: Ties | None = None
        if self.ordered:
            self._cut_numbers(column.sortable())
        else:
            self._order_levels(column.values, y_marks())

    def read(self) -> Column:
        """Read the column again: keeping every column would copy X."""
        columns, index = self._source
        return columns.column(index)

    @cached_property
    def values(self) -> Floats:
        return np.ascontiguousarray(self.read().sortable())

    @property
    def varies(self) -> bool:
        """False for a constant, and for a category in which no value repeats."""
        return len(self.grid.counts) > 1

    @cached_property
    def all_ties(self) -> Ties | None:
        """The rows that no term of the column can tell apart, however few its values."""
        are_bins = self.has_few_values or not self.ordered
        return Ties(self.fine, self.counts) if are_bins else self.ties

    @property
    def finest(self) -> int:
        """The most line segments that the column's effect can take."""
        return max(len(self.edges) - 1, 1) if self.ordered else 1

    def knots(self, n_segments: int) -> Ints:
        """Pick the edges at which a broken line of this many segments bends."""
        return spaced(len(self.edges) - 1, n_segments)

    @property
    def n_directions(self) -> int:
        """The number of effects that `directions` gives."""
        return max(self.grid.contrasts.shape[1], 1)

    def directions(self) -> Floats:
        """Return the column's effects to test, as (k, n_rows): a line and waves, or levels."""
        contrasts = self.grid.contrasts.T
        if not self.varies:
            return np.zeros((1, len(self.fine)))
        if not self.ordered or len(self.edges) <= MAX_WILD:
            return contrasts.take(self.grid.codes, axis=1)
        # The first wave is close to the line, so the second goes before it.
        order = [0, 1, 0, *range(2, len(contrasts))][: len(contrasts)]
        directions = contrasts[order].take(self.grid.codes, axis=1)
        directions[0] = self._line
        return directions

    @cached_property
    def _line(self) -> Floats:
        values = self.read().sortable()
        present = ~np.isnan(values)
        line = np.zeros(len(values))
        line[present] = standardize(tame(values[present]))
        return line

    def sums(self, signal: Floats) -> Floats:
        """Add up a signal within the fine bins."""
        return sums_by(self.fine, signal, 0)

    def _cut_numbers(self, values: Floats) -> None:
        distinct, codes, counts = distinct_values(np.ascontiguousarray(values))
        self.has_gap = isnan(distinct[-1])
        n_rows, n_values = len(values), len(counts) - self.has_gap
        if n_values == n_rows:
            fine, coarse = _untied_cuts(n_rows)
        else:
            fine, coarse = _cuts(counts, self.has_gap, n_rows)
            if n_values >= MANY_VALUES and counts[:n_values].max() > 1:
                self.ties = Ties(codes.astype(np.min_scalar_type(n_values)), counts)
        self.has_few_values = fine.lengths is None
        self.edges = distinct[fine.firsts[: len(fine.firsts) - self.has_gap]]
        self.fine, self.counts = fine.codes(codes, np.uint16), fine.counts
        self.grid = _grid(coarse.codes(codes, np.uint8), True, self.has_gap, coarse.counts)

    def _order_levels(self, values: Floats, y_marks: Any) -> None:
        """Number the levels from the most common. A hash of y, not the name, breaks ties."""
        codes = np.fmax(values + 1.0, 0).astype(np.intp)  # gaps first
        counts = np.bincount(codes)
        order = np.lexsort((sum_by_code(codes, y_marks), -counts))
        # Levels of one row say nothing apart, so they share a bin.
        self.level_of_code = np.argsort(order).clip(max=np.count_nonzero(counts > 1))
        self.level_of_code[counts == 0] = -1
        self.fine = self.level_of_code[codes].astype(np.int32)
        self.counts = np.bincount(self.fine)
        self.has_few_values = len(self.counts) == np.count_nonzero(counts)
        n_levels = min(MAX_LEVELS, max(len(codes) // 8, 2))
        self.grid = _grid(self.fine.clip(max=n_levels - 1).astype(np.uint8), False, False)


class BinnedTable(Sequence[Binned]):
    """The columns of a table, each binned when it is first asked for."""

    def __init__(self, columns: Columns, target: Target) -> None:
        self._columns, self._target = columns, target
        self._binned: dict[int, Binned] = {}

    def __len__(self) -> int:
        return int(self._columns.n_columns)

    def __getitem__(self, index: Any) -> Any:
        if index not in self._binned:
            index = range(len(self))[index]
            self._binned[index] = Binned(self._columns, index, lambda: self._y_marks)
        return self._binned[index]

    @cached_property
    def _y_marks(self) -> NDArray[np.uint64]:
        # Of ranks, so that the units of y do not matter; nor do the names of classes.
        _, ranks, counts = np.unique(self._target.values, return_inverse=True, return_counts=True)
        return scramble(counts[ranks] if self._target.n_classes or len(counts) == 2 else ranks)


def bin_columns(columns: Columns, target: Target) -> Sequence[Binned]:
    """Return the columns in bins. y only breaks ties between levels that are equally common."""
    return BinnedTable(columns, target)


class _Cuts(NamedTuple):
    """Bins, as runs of a number's distinct values."""

    firsts: Ints  # the value at which each begins
    counts: Ints  # of rows
    lengths: Ints | None  # the values in each, or None if each value has its own

    @classmethod
    def at(cls, is_first: Bools, sizes: Ints) -> "_Cuts":
        bounds = np.concatenate([is_first, [True]]).nonzero()[0]
        firsts = bounds[:-1]
        return cls(firsts, np.add.reduceat(sizes, firsts), bounds[1:] - firsts)

    def codes(self, value_codes: Ints, dtype: Any) -> NDArray[Any]:
        if self.lengths is None:
            return value_codes.astype(dtype)
        return np.arange(len(self.lengths), dtype=dtype).repeat(self.lengths).take(value_codes)


def _cuts(counts: Ints, has_gap: bool, n_rows: int) -> tuple[_Cuts, _Cuts]:
    """Return the fine and the coarse bins of values with these counts. Gaps are a bin apart."""
    n_fine = min(2 ** int(log2(2.5 * sqrt(n_rows))), _MAX_FINE_BINS, max(n_rows // 4, 2))
    n_coarse = int(min(max(sqrt(n_rows) / 1.5, 2), 16 if n_rows < 20_000 else 24))
    n_values = len(counts) - has_gap
    sizes, n_present = counts[:n_values], n_rows - has_gap * int(counts[-1])
    fine = coarse = _Cuts(np.arange(len(counts)), counts, None)
    if n_values > n_fine + 1:
        is_first = np.zeros(len(counts), dtype=bool)
        is_first[_chebyshev(n_values, n_fine)] = is_first[n_values:] = True
        # Each very common value gets a bin of its own.
        is_common = sizes >= max(2 / n_fine * n_present, 2)
        is_first[:n_values] |= is_common
        is_first[: n_values - 1] |= is_common[1:]
        is_first[1:n_values] |= is_common[:-1]
        fine = _Cuts.at(is_first, counts)
    if n_values > n_coarse + 2:
        bins = ((sizes.cumsum() - sizes / 2) * (n_coarse / n_present)).astype(np.intp)
        is_first, is_common = np.ones(len(counts), dtype=bool), sizes >= n_present / n_coarse
        is_first[1:n_values] = (bins[1:] > bins[:-1]) | is_common[1:] | is_common[:-1]
        coarse = _Cuts.at(is_first, counts)
    return fine, coarse


@lru_cache(maxsize=2)
def _untied_cuts(n_rows: int) -> tuple[_Cuts, _Cuts]:
    return _cuts(np.ones(n_rows, dtype=np.intp), False, n_rows)


@lru_cache(maxsize=256)
def _chebyshev(n_values: int, n_steps: int) -> Ints:
    """Crowd the cuts at the ends: a skewed column's effect bends most among its extreme values."""
    shares = (1 - np.cos(np.arange(n_steps + 1) * (np.pi / n_steps))) / 2
    return np.rint(shares * (n_values - 1)).astype(np.intp)


@lru_cache(maxsize=256)
def spaced(last: int, n_steps: int) -> Ints:
    """Return whole numbers from 0 to `last`, in about even steps."""
    return np.unique(np.rint(np.linspace(0, max(last, 0), n_steps + 1)).astype(np.intp))


def _grid(codes: NDArray[Any], ordered: bool, has_gap: bool, counts: Ints | None = None) -> Grid:
    counts = np.bincount(codes) if counts is None else counts
    return Grid(codes, _contrasts(counts.tobytes(), ordered, has_gap), counts, ordered, has_gap)


@lru_cache(maxsize=32)  # untied columns all have the same counts
def _contrasts(packed_counts: bytes, ordered: bool, has_gap: bool) -> Floats:
    counts = np.frombuffer(packed_counts, dtype=np.intp)
    n_bins, n_present = len(counts), len(counts) - has_gap
    if ordered and n_bins > 1:
        present = counts[:n_present]
        shares = present / present.sum()
        # Halfway between the bins' mid-ranks and even steps, which keeps rare values apart.
        middles = shares.cumsum() - shares / 2 + np.arange(0.5, n_present) / n_present
        waves = np.arange(min(n_present, MAX_CONTRASTS + 1))  # the first is the constant
        shapes = np.cos(middles[:, None] * (waves * (np.pi / 2)))
        if has_gap:
            shapes = np.vstack([shapes, shares @ shapes])
            shapes = np.insert(shapes, min(2, len(waves)), np.arange(n_bins) == n_present, axis=1)
    else:
        shapes = np.eye(n_bins, k=1)
        shapes[:, 0] = 1
    root = np.sqrt(counts / counts.sum())[:, None]
    return dorgqr(*dgeqrf(root * shapes)[:2])[0][:, 1:] / root
