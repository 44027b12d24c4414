"""Run a function on consecutive chunks of columns: here, on threads, or where Dask keeps them."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from ._tables import Columns, as_stored

Result = TypeVar("Result")

# Large enough to hide the cost of a task, small enough to answer Ctrl-C at once.
_CHUNK_CELLS = 2**21
# Chunks that are never copied may grow to this, as long as several threads have one each.
_VIEW_CHUNK_CELLS, _MIN_CHUNKS = 2**23, 8
# A task on a cluster costs milliseconds, and every chunk needs all rows in one place.
_LAZY_CHUNK_CELLS = 2**23


def map_chunks(
    function: Callable[[Columns, Any], Result],
    columns: Columns,
    shared: Any,
    *,
    n_jobs: int | None = None,
    copies: bool = True,
) -> Iterator[tuple[int, Result]]:
    """Yield each chunk's number of columns and ``function(chunk, shared)``, in order.

    ``copies`` tells whether the function may copy its chunk whole.
    """
    if columns.is_lazy:
        return _on_dask(function, columns, shared)
    n_cells = columns.n_rows * columns.n_columns
    # joblib looks for results every 10 ms, which is about what half a chunk takes.
    if n_cells <= _CHUNK_CELLS // 2:
        return iter([(columns.n_columns, function(columns, shared))])
    # The cuts do not depend on n_jobs, so neither do the last bits of the results.
    most = _CHUNK_CELLS if copies else min(n_cells // _MIN_CHUNKS + 1, _VIEW_CHUNK_CELLS)
    spans = _spans(columns, max(most, _CHUNK_CELLS))
    chunks = (columns.part(*span) for span in spans)
    if effective_n_jobs(n_jobs) == 1 or len(spans) == 1:
        return ((chunk.n_columns, function(chunk, shared)) for chunk in chunks)
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    results = parallel(delayed(function)(chunk, shared) for chunk in chunks)
    return zip((stop - start for start, stop in spans), results, strict=True)


def _spans(columns: Columns, cells: int) -> list[tuple[int, int]]:
    """Cut the columns into runs of about equal work, if possible an even number of them."""
    n_columns = columns.n_columns
    if columns.is_sparse:
        # A column's tests cost about as much as a few dozen stored values.
        work = columns.table.indptr + 32 * np.arange(n_columns + 1)
        cells //= 8
    else:
        work = np.arange(n_columns + 1) * columns.n_rows
    if work[-1] <= cells // 2:
        return [(0, n_columns)]
    n_chunks = 2 * math.ceil(work[-1] / (2 * cells))
    edges = np.unique(work.searchsorted(np.linspace(0, work[-1], n_chunks + 1))).tolist()
    return list(pairwise(edges))


def _on_dask(
    function: Callable[[Columns, Any], Result], columns: Columns, shared: Any
) -> Iterator[tuple[int, Result]]:
    import dask

    spans = _spans(columns, _LAZY_CHUNK_CELLS)
    widths = tuple(stop - start for start, stop in spans)
    pieces = columns.table.rechunk((-1, widths), method="tasks").to_delayed().ravel()
    once = dask.delayed(shared, traverse=False)
    tasks = [
        dask.delayed(_on_worker)(function, piece, columns.marked[a:b], columns.first + a, once)
        for piece, (a, b) in zip(pieces, spans, strict=True)
    ]
    # On a cluster this starts them all and returns, so results can be counted as they come.
    return zip(widths, (task.compute() for task in dask.persist(*tasks)), strict=True)


def _on_worker(
    function: Callable[[Columns, Any], Result], piece: Any, marked: Any, first: int, shared: Any
) -> Result:
    return function(Columns(as_stored(piece), marked, first), shared)
