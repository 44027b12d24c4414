"""nCor for three classes or more: how much more often neighbours share a class than by chance."""

import numpy as np

from .._arrays import Floats, filled
from .._order import SortedBlock, Ties


def class_ncor(block: SortedBlock) -> Floats:
    """Return Cohen's kappa of each row's class with the next row's, averaged over tie orders."""
    n_rows, totals, ties = block.target.n_rows, block.target.class_counts, block.ties
    assert totals is not None
    if ties is None:
        matches = np.count_nonzero(block.y[:, 1:] == block.y[:, :-1], axis=1).astype(np.float64)
    else:
        counts = block.class_counts
        inside = counts.total(counts.count * (counts.count - 1)) / ties.size
        across = _across_any_edges if block.categorical else _across_edges
        matches = ties.total(inside) + across(block, ties, len(totals))
    chance = np.square(totals / n_rows).sum()
    return (matches / (n_rows - 1) - chance) / (1 - chance)


def _across_edges(block: SortedBlock, ties: Ties, n_classes: int) -> Floats:
    counts, width = block.class_counts, block.y.shape[1]
    assert block.tied is not None
    # NaN matches nothing, so this counts pairs of untied rows alone.
    labels = np.where(block.tied.reshape(block.y.shape), np.nan, block.y)
    matches = np.count_nonzero(labels[:, 1:] == labels[:, :-1], axis=1)
    share = counts.count / ties.size[counts.group]
    agreement = np.zeros(len(share))
    for edge, step in ((ties.start, -1), (ties.start + ties.slots, 0)):
        neighbour = np.where(edge % width > 0, labels.take(edge + step, mode="clip"), np.nan)
        agreement += neighbour[counts.group] == counts.label
    touches = np.zeros(len(ties.size), dtype=bool)
    touches[ties.touches_next] = True
    keys = counts.group * n_classes + counts.label
    found = keys.searchsorted(keys + n_classes).clip(max=len(keys) - 1)
    agreement += share[found] * ((keys[found] == keys + n_classes) & touches[counts.group])
    return matches + ties.total(counts.total(share * agreement))


def _across_any_edges(block: SortedBlock, ties: Ties, n_classes: int) -> Floats:
    counts, n_columns = block.class_counts, len(block.y)
    share = counts.count / ties.size[counts.group]
    singles = block.singles[filled(block.n_singles, block.singles.shape[1])].astype(np.intp)
    keys = np.append(
        ties.column[counts.group] * n_classes + counts.label,
        np.arange(n_columns).repeat(block.n_singles) * n_classes + singles,
    )
    mass = np.bincount(keys, np.append(share, np.ones(len(singles))), n_columns * n_classes)
    with_itself = ties.total(counts.total(share**2)) + block.n_singles
    return (np.square(mass).reshape(n_columns, -1).sum(axis=1) - with_itself) / block.n_values
