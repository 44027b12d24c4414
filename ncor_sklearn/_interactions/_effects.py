"""Effect sizes: a subset's joint nCor, and its COI."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input import Target
from .._model import Binned, Subset
from .._rows._tour import tour_positions
from .._screening.order import ClassShares, SortedBlock, rank_target, sort_dense
from .._screening.statistics import class_ncor, ncor_of
from .._utils._arrays import Floats, Ints, spans
from .._utils._sorting import distinct_values

_BLOCK_CELLS = 2**20


def ncor_and_coi(
    columns: Sequence[Binned], target: Target, subsets: Sequence[Subset], greedy: bool
) -> list[tuple[float, float]]:
    """Return each subset's joint nCor, and that less the largest sum over a split in two.

    Unless `greedy`, the rows are toured in strips, which is as short and many times faster.
    """
    parts = {part for subset in subsets for split in _splits(subset) for part in split}
    ncor = _joint_ncor(columns, target, sorted(parts.union(subsets)), greedy)
    return [
        (ncor[subset], ncor[subset] - max(ncor[one] + ncor[rest] for one, rest in _splits(subset)))
        for subset in subsets
    ]


def _splits(subset: Subset) -> list[tuple[Subset, Subset]]:
    rests = combinations(subset, len(subset) - 1)
    return [((index,), rest) for index, rest in zip(reversed(subset), rests, strict=True)]


def _joint_ncor(
    columns: Sequence[Binned], target: Target, subsets: Sequence[Subset], greedy: bool
) -> dict[Subset, float]:
    ranked = rank_target(target)
    if not ranked.varies:
        return dict.fromkeys(subsets, 0.0)

    @cache
    def precedence(index: int) -> tuple[bool, int, float]:
        # From the contents, so that the order of the columns in X does not matter.
        column = columns[index]
        explained = column.sums(target.standardized) ** 2 @ (1 / column.counts)
        return column.ordered, len(column.counts), round(float(explained), 6)

    @cache
    def ranks(column: Binned) -> Ints:
        if column.has_few_values:
            return column.fine
        if column.ties is not None:
            return column.ties.codes
        return distinct_values(column.read().sortable())[1]

    def positions(subset: Subset) -> NDArray[Any]:
        if len(subset) == 1:
            return ranks(columns[subset[0]])
        if greedy:
            return tour_positions([columns[index].read() for index in subset])
        return _strip_positions([columns[index] for index in sorted(subset, key=precedence)], ranks)

    ncor = np.empty(len(subsets))
    for span in spans(len(subsets), _BLOCK_CELLS // ranked.n_rows):
        table = np.array(list(map(positions, subsets[span]))).T
        unordered = [
            len(subset) == 1 and not columns[subset[0]].ordered for subset in subsets[span]
        ]
        for indices, block in sort_dense(table, np.array(unordered), ranked):
            ncor[span][indices] = _ncor(block)
    return dict(zip(subsets, ncor.tolist(), strict=True))


def _ncor(block: SortedBlock) -> Floats:
    """It is 0 for a constant, and for categories that never repeat."""
    n_values, target = block.columns.lengths, block.target
    found = class_ncor(block, ClassShares.of(block)) if target.y is None else ncor_of(block)
    return found * ((n_values > 1) & ~(block.categorical & (n_values == target.n_rows)))


def _strip_positions(columns: Sequence[Binned], ranks: Callable[[Binned], Ints]) -> Ints:
    """Cut all columns but the last into strips, and run up one strip and down the next."""
    n_rows = len(columns[0].fine)
    strip = np.zeros(n_rows, dtype=np.intp)
    n_strips = 1
    for place, column in enumerate(columns):
        counts, n_left = column.counts, len(columns) - place
        step, size = np.arange(len(counts)), len(counts)
        if column.ordered and n_left > 1:
            wanted = max((n_rows / n_strips / 3) ** (1 / n_left), 1)
            step = ((np.cumsum(counts) - counts / 2) * (wanted / n_rows)).astype(np.intp)
            step[-1] += column.has_gap
            step = np.unique(step, return_inverse=True)[1]
            size = step[-1] + 1
        if column.ordered and n_left == 1:
            along = ranks(column).astype(np.intp)
            size = int(along.max()) + 1
        else:
            along = step.take(column.fine)
        strip = strip * size + np.where(strip & 1, size - 1 - along, along)
        n_strips *= size
    return strip
