"""What every column needs to know about y, worked out once."""

from dataclasses import dataclass

import numpy as np

from ..._input import Target
from ..._utils._arrays import Floats, Ints, unit_scale
from ..._utils._caching import cached_property
from ..._utils._sorting import argsort
from ..._utils._wild import tame_range

_LARGEST = 1e60  # keeps the paper's sums of squares finite


@dataclass(frozen=True)
class RankedTarget:
    """y in ascending order. Rows are known by their rank from here on."""

    ranks: Ints  # of each row
    rows: Ints  # of each rank
    y: Floats | None  # about its median, in units of its range; None for three classes or more
    tamed: Floats | None  # the same with wild values pulled in; `y` itself if there are none
    labels: Ints | None  # class codes, if y is or may be three classes or more

    @cached_property
    def n_rows(self) -> int:
        return len(self.rows)

    @cached_property
    def varies(self) -> bool:
        return self.y is None or bool(self.y[0] < self.y[-1])

    @property
    def has_wild_values(self) -> bool:
        return self.tamed is not self.y

    @cached_property
    def is_two_valued(self) -> bool:
        """Then the spread of y changes only where its mean does."""
        y = self.y
        return y is not None and self.varies and y[y.searchsorted(y[0], side="right")] == y[-1]

    @cached_property
    def class_counts(self) -> Ints:
        assert self.labels is not None
        return np.bincount(self.labels)

    @cached_property
    def distances(self) -> Floats:
        """Each row's sum of |y − y'| over all rows."""
        y = self.y
        assert y is not None
        return (2 * np.arange(1, len(y) + 1) - len(y)) * y + y.sum() - 2 * np.cumsum(y)

    @cached_property
    def running_sums(self) -> Floats:
        """The sums of the tamed y and of its square before each rank, in two rows."""
        assert self.tamed is not None
        return np.pad(np.cumsum([self.tamed, np.square(self.tamed)], axis=1), ((0, 0), (1, 0)))


def rank_target(target: Target) -> RankedTarget:
    """Sort y, and put it on a scale that no offset, unit or outlier disturbs."""
    values, n = target.values, len(target.values)
    order: Ints
    if target.n_classes:  # short integers are sorted by counting
        order = values.astype(np.min_scalar_type(target.n_classes)).argsort(kind="stable")
    else:
        order = argsort(values)
    y, rows, ranks = values.take(order), order.astype(np.int32), np.empty(n, np.int32)
    ranks[order] = np.arange(n, dtype=np.int32)
    del order
    labels = None
    if target.n_classes > 2 or target.may_be_classes:
        labels = np.append(False, y[1:] != y[:-1]).cumsum()
    if target.n_classes > 2:
        return RankedTarget(ranks, rows, None, None, labels)
    y *= unit_scale(max(-y[0], y[-1]))
    y -= y.item((n - 1) // 2) / 2 + y.item(n // 2) / 2
    low, high = tame_range(y)
    has_wild_values = y[0] < low or y[-1] > high
    unit = high - low or 1.0
    if has_wild_values:
        y.clip(-_LARGEST * unit, _LARGEST * unit, out=y)
    y /= unit
    tamed = y.clip(low / unit, high / unit) if has_wild_values else y
    return RankedTarget(ranks, rows, y, tamed, labels)
