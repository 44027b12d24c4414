"""The cells of every scale side by side: 3 and the gaps, then 9 and the gaps, and so on."""

from functools import cache

import numpy as np

from ..._utils._arrays import Floats, times
from ..._utils._segments import Segments
from .._constants import ROWS_FOR_CELLS

CELL_COUNTS = 3 ** np.arange(1, len(ROWS_FOR_CELLS) + 1)  # odd, so a mirror image is cut alike

_MOST_BY_MATRIX = 81  # cells; the matrix grows with their square


def all_scales(finest: Floats) -> Floats:
    """From sums over the finest cells and the gaps, on the last axis, to those of every scale."""
    n_cells = finest.shape[-1] - 1
    if n_cells <= _MOST_BY_MATRIX:
        coarser = times(finest, _merging(n_cells)) if n_cells > 3 else finest[..., :0]
    else:
        coarser = all_scales(np.add.reduceat(finest, np.arange(0, n_cells + 1, 3), axis=-1))
    return np.concatenate([coarser, finest], axis=-1)


def sum_scales(cells: Floats) -> Floats:
    """Add up the entries of each scale. A last column of zeros is left for the levels."""
    return times(cells, _summing(cells.shape[-1]))


@cache
def scale_runs(width: int) -> Segments:
    """Return the entries of each scale, if there are so many in all."""
    return Segments.of_lengths((CELL_COUNTS + 1)[(CELL_COUNTS + 1).cumsum() <= width])


@cache
def _merging(n_cells: int) -> Floats:
    counts, cells = CELL_COUNTS[n_cells > CELL_COUNTS], np.arange(n_cells + 1)
    return np.hstack([np.eye(count + 1)[cells * count // n_cells] for count in counts])


@cache
def _summing(width: int) -> Floats:
    runs = scale_runs(width)
    return np.eye(runs.count + 1)[runs.index]
