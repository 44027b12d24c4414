"""Sort sparse columns at the cost of their stored values. A few stand-ins hold the zeros' place."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._utils._arrays import Bools, Ints, spans
from ..._utils._sorting import InfiniteValueError, sort_tags
from ._block import SortedBlock
from ._dense import BLOCK_CELLS, sort_dense
from ._ranked import RankedTarget
from ._zeros import Zeros

_MAX_DENSITY = 0.2
_MIN_ROWS = 100  # with fewer, the tie averages would need the zeros' own rows
# If the zeros hold less of y's sum of squares than this, subtraction would lose their digits.
_MIN_SHARE = 1e-2


def sort_sparse(
    matrix: Any, categorical: Bools, target: RankedTarget, *, densify: bool = False
) -> Iterator[tuple[Ints, SortedBlock]]:
    """Yield the columns of a CSC array in blocks of similar density, each with its indices."""
    infinite = np.flatnonzero(np.isinf(matrix.data))
    if len(infinite):
        raise InfiniteValueError(int(matrix.indptr.searchsorted(infinite[0], side="right") - 1))
    n_stand_ins = 2 if target.labels is None else len(target.class_counts)
    width = np.diff(matrix.indptr) + n_stand_ins
    dense = (width > _MAX_DENSITY * target.n_rows) | (densify or target.n_rows < _MIN_ROWS)
    dense |= _zeros_would_lose_digits(matrix, target)
    width = np.where(dense, target.n_rows, width)
    # Each column also costs about as much as a hundred stored values.
    bucket = np.where(dense, -1, np.log2(width + 100).astype(int))
    for value in np.unique(bucket):
        members = np.flatnonzero(bucket == value)
        widest = int(width[members].max())
        for span in spans(len(members), BLOCK_CELLS // (widest + 100)):
            indices = members[span]
            part = matrix[:, indices]
            if value >= 0:
                yield indices, _sort_stored(part, categorical[indices], target, widest)
                continue
            for within, block in sort_dense(part.toarray("F"), categorical[indices], target):
                yield indices[within], block


def _zeros_would_lose_digits(matrix: Any, target: RankedTarget) -> Bools:
    n_stored = np.diff(matrix.indptr)
    column, ranks = np.arange(len(n_stored)).repeat(n_stored), target.ranks[matrix.indices]
    loses = np.zeros(len(n_stored), dtype=bool)
    for y in [target.y, target.tamed][: 1 + target.has_wild_values]:
        if y is not None:
            total, squares = (
                terms.sum() - np.bincount(column, terms[ranks], len(n_stored))
                for terms in (y, y * y)
            )
            left = squares - total**2 / np.maximum(target.n_rows - n_stored, 1)
            loses |= left < _MIN_SHARE * y.var() * len(y)
    return loses


def _sort_stored(matrix: Any, categorical: Bools, target: RankedTarget, width: int) -> SortedBlock:
    by_rank = type(matrix)((matrix.data, target.ranks[matrix.indices], matrix.indptr), matrix.shape)
    by_rank.sort_indices()
    n_stored, places = np.diff(matrix.indptr), np.arange(width)
    stand_in = places - n_stored[:, None]
    is_stored = stand_in < 0
    x, ranks = np.zeros(is_stored.shape), np.zeros(is_stored.shape, dtype=np.intp)
    if target.labels is not None:
        ranks = (target.class_counts.cumsum() - 1).take(stand_in, mode="clip")
    x[is_stored], ranks[is_stored] = by_rank.data, by_rank.indices
    zeros = Zeros(target, ranks, is_stored, target.n_rows - n_stored)
    return SortedBlock.of(target, *sort_tags(x, places, places), categorical, zeros)
