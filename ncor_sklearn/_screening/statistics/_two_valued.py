"""The tie average of nCor_|Δ| for a y with two values, which has a closed form.

Call them 0 and 1. Then |Δ| is 1 where neighbours differ, and all follows from each value's share
of ones.
"""

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..order import SortedBlock
from ._moments import gini_of
from ._paper import LaggedSums


def two_valued_in_order(block: SortedBlock) -> tuple[LaggedSums, Floats]:
    """Return the sums of nCor_|Δ|, and each value's expected |Δ| to the next."""
    assert block.target.y is not None
    assert block.sizes is not None
    columns, size, tied = block.columns, block.sizes, block.tied
    share = block.y_means - block.target.y[0]
    edges = np.empty(len(share))
    edges[:-1] = _differ(share[:-1], share[1:])
    edges[columns.last] = 0.0
    before = np.concatenate([edges[-1:], edges[:-1]])
    gini = np.zeros(len(share))
    gini[tied] = of_tied = gini_of(block, tied)
    around = _around_differences(block, tied, share, of_tied, before[tied] * edges[tied])
    # The first difference that starts in each value, and the last that ends in it.
    first, last = edges.copy(), before.copy()
    first[tied] = last[tied] = of_tied
    # A lacks the last two differences and B the first two.
    end, start = columns.last, columns.first
    before_end, after_start = np.maximum(end - 1, start), np.minimum(start + 1, end)
    ends = np.array(
        [
            last[end] + _second(size[end], last[before_end], before[end], gini[end]),
            first[start] + _second(size[start], first[after_start], edges[start], gini[start]),
        ]
    )
    last[columns.last] = 0
    last[:-1] *= first[1:]
    last[tied] += around
    shared = columns.sum(edges) + block.tied_columns.dot(size[tied] - 1.0, of_tied) - ends
    return LaggedSums(shared, shared, columns.sum(last)), edges


def _second(size: Floats, beyond: Floats, edge: Floats, inside: Floats) -> Floats:
    """Pick the second difference from an end, by the size of the value at that end."""
    return np.where(size > 2, inside, np.where(size == 2, edge, beyond))


def _differ(share: Floats, other: Floats) -> Floats:
    """Return the chance that two independent rows differ."""
    return share + other * (1 - 2 * share)


def _around_differences(
    block: SortedBlock, tied: Ints, share: Floats, gini: Floats, both_edges: Floats
) -> Floats:
    """Sum A·B wherever the difference between the two lies inside a value."""
    assert block.sizes is not None
    is_first = np.zeros(len(share) + 1, dtype=bool)
    is_first[block.columns.edges] = True
    has_left, has_right = ~is_first[tied], ~is_first[tied + 1]
    left, right, size = share[tied - 1], share.take(tied + 1, mode="clip"), block.sizes[tied]
    # Two rows differ with the chance `gini`. The others then have one 1 and one 0 fewer.
    n_others, n_ones = np.maximum(size - 2, 1), size * share[tied] - 1
    others = n_ones / n_others
    of_more = _differ(others, left) * has_left + _differ(others, right) * has_right
    of_more += 2 * n_ones * (1 - others)
    # In a pair that differs, the row that meets one neighbour cannot meet the other.
    of_pairs = both_edges - gini * (left - 0.5) * (right - 0.5) * (has_left & has_right)
    return of_pairs * (size == 2) + gini * of_more * (size > 2)
