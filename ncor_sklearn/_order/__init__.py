"""A block of columns becomes y in each column's order, with its tie groups summarised."""

from ._blocks import SortedBlock
from ._cells import Cells
from ._dense import sort_dense
from ._groups import Moments, Ties
from ._keys import InfiniteValueError
from ._ranked import RankedTarget, rank_target
from ._sparse import sort_sparse

__all__ = [
    "Cells",
    "InfiniteValueError",
    "Moments",
    "RankedTarget",
    "SortedBlock",
    "Ties",
    "rank_target",
    "sort_dense",
    "sort_sparse",
]
