"""nCor for three classes or more: how much more often neighbours share a class than by chance."""

import numpy as np

from .._arrays import Floats, filled
from .._order import SortedBlock, Ties


def class_ncor(block: SortedBlock) -> Floats:
    """Return Cohen's kappa of each row's class with the next row's, averaged over tie orders."""
    n_rows, totals, ties = block.target.n_rows, block.target.class_counts, block.ties
    assert totals is not None
    if ties is None:
        matches = np.count_nonzero(block.singles[:, 1:] == block.singles[:, :-1], axis=1) * 1.0
    else:
        counts = block.class_counts
        inside = counts.total(counts.rows * (counts.rows - 1)) / ties.size
        across = _across_any_edges if block.categorical else _across_edges
        matches = ties.total(inside) + across(block, ties, len(totals))
    chance = np.square(totals / n_rows).sum()
    return (matches / (n_rows - 1) - chance) / (1 - chance)


def _across_edges(block: SortedBlock, ties: Ties, n_classes: int) -> Floats:
    counts, n_groups = block.class_counts, len(ties.size)
    # NaN matches nothing, so it stands for the groups and for what lies beyond a column.
    width = int(block.n_values.max()) + 1
    labels, start, _ = block.interleave(
        np.full(n_groups, np.nan), np.ones(n_groups, np.intp), width
    )
    labels[~filled(block.n_values, width)] = np.nan
    matches = np.count_nonzero(labels[:, 1:] == labels[:, :-1], axis=1)
    share = counts.rows / counts.of_group(ties.size)
    agreement = 1.0 * (counts.of_group(labels.take(start - 1)) == counts.label)
    agreement += counts.of_group(labels.take(start + 1)) == counts.label
    keys = counts.of_group(np.arange(n_groups) * n_classes) + counts.label
    found = keys.searchsorted(keys + n_classes).clip(max=len(keys) - 1)
    touches = counts.of_group(np.append(ties.touches_next, False))
    agreement += share[found] * ((keys[found] == keys + n_classes) & touches)
    return matches + ties.total(counts.total(share * agreement))


def _across_any_edges(block: SortedBlock, ties: Ties, n_classes: int) -> Floats:
    counts, n_columns = block.class_counts, ties.n_columns
    share = counts.rows / counts.of_group(ties.size)
    singles = block.flat_singles.astype(np.intp)
    keys = np.append(
        counts.of_group(ties.column) * n_classes + counts.label,
        np.arange(n_columns).repeat(block.n_singles) * n_classes + singles,
    )
    mass = np.bincount(keys, np.append(share, np.ones(len(singles))), n_columns * n_classes)
    with_itself = ties.total(counts.total(share**2)) + block.n_singles
    return (np.square(mass).reshape(n_columns, -1).sum(axis=1) - with_itself) / block.n_values
