"""Effect sizes: a subset's joint nCor, and its COI."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input import Target
from .._model import Binned, Subset
from .._rows._tour import distinct_values, tour_positions
from .._screening.order import rank_target
from .._screening.statistics._paper import LaggedSums
from .._utils._arrays import Floats, Ints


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
    if ranked.y is None:
        classes = np.split(ranked.rows, ranked.class_counts.cumsum()[:-1].astype(np.intp))
        statistic = partial(_class_ncor, classes=classes)
    else:
        y = ranked.y.take(ranked.ranks)
        statistic = partial(_ncor, y=y, squares=y * y)

    @cache
    def precedence(index: int) -> tuple[bool, int, float]:
        # From the contents, so that the order of the columns in X does not matter.
        column = columns[index]
        explained = column.sums(target.standardized) ** 2 @ (1 / column.counts)
        return column.ordered, len(column.counts), round(float(explained), 6)

    @cache
    def ranks(column: Binned) -> tuple[Ints, Ints]:
        if column.has_few_values:
            return column.fine.astype(np.intp), column.counts
        if column.ties is not None:
            return column.ties.codes.astype(np.intp), column.ties.counts
        return distinct_values(column.read().sortable())[1:]

    def tour(subset: Subset) -> NDArray[Any]:
        if greedy:
            return tour_positions([columns[index].read() for index in subset])
        return _strip_positions([columns[index] for index in sorted(subset, key=precedence)], ranks)

    def ncor_of(subset: Subset) -> float:
        column, is_joint = columns[subset[0]], len(subset) > 1
        codes, counts = distinct_values(tour(subset))[1:] if is_joint else ranks(column)
        ordered = is_joint or column.ordered
        is_testable = ranked.varies and len(counts) > 1 and (ordered or len(counts) < len(codes))
        return statistic(codes, counts, ordered) if is_testable else 0.0

    return {subset: ncor_of(subset) for subset in subsets}


def _ncor(codes: Ints, counts: Ints, ordered: bool, y: Floats, squares: Floats) -> float:
    """Return the correlation of y with the next row's y, averaged over the orders of tied rows.

    It is the screeners' statistic, from each value's moments alone and so without a sort.
    """
    means, seconds = np.bincount(codes, y) / counts, np.bincount(codes, squares) / counts
    # The n − 1 steps inside a value each join two different rows of it.
    products = np.sum(counts * means**2 - seconds) + _between_values(means, ordered)
    # One sequence lacks the last row and the other the first. Any category may hold them.
    kept = np.array([counts, counts]) - (0.0 if ordered else 1 / len(counts))
    kept[[0, 1], [-1, 0]] -= ordered
    sums = LaggedSums((kept @ means)[:, None], (kept @ seconds)[:, None], np.array([products]))
    return float(sums.correlation(len(codes) - 1)[0])


def _class_ncor(codes: Ints, counts: Ints, ordered: bool, classes: Sequence[Ints]) -> float:
    """As `_ncor` for three classes or more: Cohen's kappa of each row's class with the next's."""
    n_rows, matches = len(codes), -float(len(counts))
    for rows in classes:
        shares = np.bincount(codes.take(rows), minlength=len(counts)) / counts
        matches += float(shares**2 @ counts) + _between_values(shares, ordered)
    chance = sum((len(rows) / n_rows) ** 2 for rows in classes)
    return (matches / (n_rows - 1) - chance) / (1 - chance)


def _between_values(means: Floats, ordered: bool) -> float:
    """Add up the products of neighbouring values' means. Any two categories may be neighbours."""
    if ordered:
        return float(means[1:] @ means[:-1])
    return float(means.sum() ** 2 - means @ means) / len(means)


def _strip_positions(
    columns: Sequence[Binned], ranks: Callable[[Binned], tuple[Ints, Ints]]
) -> Ints:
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
            along, size = ranks(column)[0], len(ranks(column)[1])
        else:
            along = step.take(column.fine)
        strip = strip * size + np.where(strip & 1, size - 1 - along, along)
        n_strips *= size
    return strip
