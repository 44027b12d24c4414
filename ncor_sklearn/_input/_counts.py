"""Count how often the values of some rows occur in their dense columns. Gaps are one value."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Floats, Ints

# Counts by value, which may hold zeros, and where in them the value of each chosen row is.
_Tally = tuple[NDArray[Any], Ints]

_MAX_BINS_PER_ROW = 4  # with more, clearing the bins costs as much as a sort


class Condensed(NamedTuple):
    """A table as its distinct rows."""

    rows: Ints
    counts: Ints


def count_values(
    block: NDArray[Any], rows: Ints, condensed: Condensed | None
) -> tuple[Floats, Ints]:
    """Return, for each column, the counts of its values at ``rows`` and its number of values."""
    columns = block.T
    counts, n_values = np.empty((len(columns), len(rows))), np.empty(len(columns), dtype=np.intp)
    if condensed is None:
        tallies = _tallies(columns, rows)
    else:
        tallies = (_condensed_tally(values, rows, condensed) for values in columns)
    for at, (totals, places) in enumerate(tallies):
        counts[at], n_values[at] = totals.take(places), np.count_nonzero(totals)
    return counts, n_values


def _tallies(columns: NDArray[Any], rows: Ints) -> Iterator[_Tally]:
    """Count small whole numbers in bins, and sort any others."""
    columns = np.ascontiguousarray(columns)  # so that a table stored by row is fetched once
    with np.errstate(invalid="ignore"):
        whole = columns.astype(np.uint16)
    is_small = whole.max(axis=1) < _MAX_BINS_PER_ROW * columns.shape[1]
    is_binned = is_small & (whole == columns).all(axis=1)
    for values, bins, binned in zip(columns, whole, is_binned.tolist(), strict=True):
        yield (np.bincount(bins), bins.take(rows)) if binned else _sorted_tally(values, rows)


def _sorted_tally(values: NDArray[Any], rows: Ints) -> _Tally:
    ascending = values.astype(np.float64)  # which sorts faster than small integers do
    ascending.sort()
    stop = min(int(ascending.searchsorted(np.nan)) + 1, len(values))
    is_edge = np.zeros(len(values) + 1, dtype=bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(ascending[1:stop], ascending[: stop - 1], out=is_edge[1:stop])
    edges = is_edge.nonzero()[0]
    return edges[1:] - edges[:-1], ascending[edges[:-1]].searchsorted(values[rows])


def _condensed_tally(values: NDArray[Any], rows: Ints, condensed: Condensed) -> _Tally:
    distinct, codes = np.unique(values[condensed.rows], return_inverse=True)
    return np.bincount(codes, condensed.counts), distinct.searchsorted(values[rows])
