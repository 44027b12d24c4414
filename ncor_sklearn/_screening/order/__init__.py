"""A few columns at a time become y in each column's order, cut into values and cells."""

from ._block import SortedBlock
from ._classes import ClassShares
from ._dense import sort_dense
from ._layout import Layout, Weights
from ._ranked import RankedTarget, rank_target
from ._scales import CELL_COUNTS, all_scales, scale_runs, sum_scales
from ._sparse import sort_sparse

__all__ = [
    "CELL_COUNTS",
    "ClassShares",
    "Layout",
    "RankedTarget",
    "SortedBlock",
    "Weights",
    "all_scales",
    "rank_target",
    "scale_runs",
    "sort_dense",
    "sort_sparse",
    "sum_scales",
]
