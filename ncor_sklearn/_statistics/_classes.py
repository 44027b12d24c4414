"""nCor for three classes or more: how much more often neighbours share a class than by chance."""

import numpy as np

from .._arrays import Floats, origins, row_sums
from .._order import SortedBlock, Ties


def class_ncor(block: SortedBlock) -> Floats:
    """Return Cohen's kappa of each row's class with the next row's, averaged over tie orders."""
    n_rows, totals, ties = block.target.n_rows, block.target.class_counts, block.ties
    assert totals is not None
    if ties is None:
        matches = untied_matches(block)
    else:
        counts = block.class_counts
        share = counts.rows / counts.of_group(ties.size)
        across = _across_any_edges if block.categorical else _across_edges
        matches = row_sums(counts.total(share * (counts.rows - 1)))
        matches += across(block, ties, share, len(totals))
    chance = np.square(totals / n_rows).sum()
    return (matches / (n_rows - 1) - chance) / (1 - chance)


def untied_matches(block: SortedBlock) -> Floats:
    """Count the untied rows that have the class of the untied row before."""
    matches = block.singles[:, 1:] == block.singles[:, :-1]
    if block.ties is not None:
        matches &= block.present[:, 1:]
    return matches.sum(axis=1, dtype=np.uint32).astype(np.float64)


def _across_edges(block: SortedBlock, ties: Ties, share: Floats, n_classes: int) -> Floats:
    counts, beside = block.class_counts, ties.neighbours(block.singles)
    # No class is −1, so that stands for a missing neighbour.
    left = block.singles.take(beside.left) - ~beside.has_left
    right = block.singles.take(beside.right) - ~beside.has_right
    beyond = block.singles.take(ties.n_before + origins(block.singles))
    parted = (left == beyond) & (ties.n_before < block.n_singles[:, None])
    agreement = 1.0 * (counts.of_group(left) == counts.label)
    agreement += counts.of_group(right) == counts.label
    keys = counts.of_group(np.arange(ties.size.size) * n_classes) + counts.label
    found = keys.searchsorted(keys + n_classes).clip(max=len(keys) - 1)
    touches = counts.of_group(beside.touches_next)
    agreement += share[found] * ((keys[found] == keys + n_classes) & touches)
    return untied_matches(block) + row_sums(counts.total(share * agreement) - parted)


def _across_any_edges(block: SortedBlock, ties: Ties, share: Floats, n_classes: int) -> Floats:
    counts, first = block.class_counts, np.arange(len(ties.size)) * n_classes
    singles = block.singles[block.present].astype(np.intp)
    keys = np.append(
        first.repeat(counts.n_labels.sum(axis=1)) + counts.label,
        first.repeat(block.n_singles) + singles,
    )
    mass = np.bincount(keys, np.append(share, np.ones(len(singles))), len(first) * n_classes)
    with_itself = row_sums(counts.total(share**2)) + block.n_singles
    return (np.square(mass).reshape(len(first), -1).sum(axis=1) - with_itself) / block.n_values
