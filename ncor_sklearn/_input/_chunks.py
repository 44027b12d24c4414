"""Run a function on consecutive chunks of columns: here, on threads, or where Dask keeps them."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from ._tables import Columns

Result = TypeVar("Result")

# Large enough to hide the cost of a task, small enough to answer Ctrl-C at once.
CHUNK_CELLS = 2**21


def map_chunks(
    function: Callable[..., Result],
    columns: Columns,
    start: int,
    stop: int,
    *,
    cells: int = CHUNK_CELLS,
) -> Iterator[Result]:
    """Yield ``function(columns, start, stop, offset)`` for each chunk, in order."""
    width = max(1, cells // columns.n_rows)
    for first in range(start, stop, width):
        yield function(columns, first, min(first + width, stop), 0)
