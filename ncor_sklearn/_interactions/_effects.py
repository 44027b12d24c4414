"""Effect sizes: a subset's joint nCor, and its COI."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from .._input import Target, read_table
from .._model import Binned, Subset, structure
from .._rows import Rows
from .._rows._tour import tour_positions
from .._screening._engine import screen
from .._utils._arrays import Floats, Ints

_BLOCK_CELLS = 2**22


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
    n_rows = len(target.values)

    @cache
    def precedence(index: int) -> tuple[bool, int, float]:
        # From the contents, so that the order of the columns in X does not matter.
        column = columns[index]
        explained = structure([column], target.standardized[None]).explained[-1]
        return column.ordered, len(column.counts), round(explained, 6)

    @cache
    def ranks(column: Binned) -> Ints:
        return np.unique(column.values, return_inverse=True)[1]

    def positions(subset: Subset) -> Floats:
        if len(subset) == 1:
            return columns[subset[0]].read().sortable()
        if greedy:
            return tour_positions([columns[index].read() for index in subset])
        return _strip_positions([columns[index] for index in sorted(subset, key=precedence)], ranks)

    ncor: list[float] = []
    step = max(1, _BLOCK_CELLS // n_rows)
    for start in range(0, len(subsets), step):
        block = subsets[start : start + step]
        unordered = [len(subset) == 1 and not columns[subset[0]].ordered for subset in block]
        table = read_table(np.array(list(map(positions, block))).T, unordered)
        ncor += screen(table, target, Rows(n_rows), method="paper").found.ncor.tolist()
    return dict(zip(subsets, ncor, strict=True))


def _strip_positions(columns: Sequence[Binned], ranks: Callable[[Binned], Ints]) -> Floats:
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
        along: Ints = step.take(column.fine)
        if column.ordered and n_left == 1:
            along, size = ranks(column), n_rows + 1
        strip = strip * size + np.where(strip & 1, size - 1 - along, along)
        n_strips *= size
    return strip.astype(np.float64)
