"""What every column needs to know about y, worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._arrays import Floats, Ints
from .._input import Target

_CLIP_SDS = 3.5


@dataclass(frozen=True)
class RankedTarget:
    """y in ascending order. Rows are known by their rank from here on."""

    ranks: Ints  # of each row
    rows: Ints  # of each rank
    y: Floats  # about its median, in standard deviations; class codes if there are classes
    class_counts: Ints | None  # only for three classes or more; two are numbers like any others

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @cached_property
    def bounded(self) -> "BoundedY":
        return BoundedY.of(self.y)

    # The rest serves sparse columns, whose zeros are summarised by subtraction.

    @cached_property
    def powers(self) -> tuple[float, ...]:
        """The sums of y, y², y³ and y⁴."""
        squares = self.y * self.y
        return self.y.sum(), squares.sum(), squares @ self.y, squares @ squares

    @cached_property
    def score_fourths(self) -> float:
        squares = np.square(self.bounded.scores(self.y))
        return float(squares @ squares)

    @cached_property
    def running_sums(self) -> Floats:
        """Before each rank, the sums of y, y², H, H·y and H², where H sums |y − y'| over y'."""
        y = self.y
        distance = (2 * np.arange(1, len(y) + 1) - len(y)) * y + y.sum() - 2 * np.cumsum(y)
        terms = np.column_stack([y, y * y, distance, distance * y, distance * distance])
        return np.vstack([np.zeros(5), np.cumsum(terms, axis=0)])


@dataclass(frozen=True)
class BoundedY:
    """The map from y to the scores of the mean tests, on which no row has much influence.

    The bounds are symmetric, so that a change in spread stays no change in the mean. They
    reach at most √N/2 rows, so that the test is about the mean itself as N grows.
    """

    low: float
    high: float
    mean: float
    sd: float
    skew: float
    step: float  # the typical distance between values, in sds: large for counts and outliers
    two_valued: bool  # then the spread cannot change unless the mean does

    @classmethod
    def of(cls, y: Floats) -> "BoundedY":
        reach = int(np.sqrt(len(y)) / 2)
        ends = np.concatenate([y[: reach + 1], y[-reach - 1 :]])
        bounded = y.clip(y[reach], y[-reach - 1]) if y[reach] < y[-reach - 1] else y.copy()
        for _ in range(2):
            centre = bounded.sum() / len(y)
            bounded -= centre
            sd = np.sqrt(bounded @ bounded / len(y))
            radius = max(_CLIP_SDS * sd, np.sort(np.abs(ends - centre))[-reach - 1])
            low, high = centre - radius, centre + radius
            y.clip(low, high, out=bounded)
        mean = bounded.sum() / len(y)
        bounded -= mean
        sd = np.sqrt(bounded @ bounded / len(y))
        bounded /= sd
        steps = bounded[1:] - bounded[:-1]
        step = steps @ steps / (bounded[-1] - bounded[0])
        two_valued = bool(np.count_nonzero(y[1:] != y[:-1]) == 1)
        del steps
        skew = np.square(bounded) @ bounded / len(y)
        return cls(low, high, mean, sd, skew, step, two_valued)

    def scores(self, y: Floats) -> Floats:
        """Return the scores, which have mean 0 and variance 1 over all rows."""
        scores = y.clip(self.low, self.high)
        scores -= self.mean
        scores *= 1 / self.sd
        return scores


def rank_target(target: Target) -> RankedTarget:
    """Sort y."""
    rows = np.argsort(target.values).astype(np.int32)
    ranks = np.empty_like(rows)
    ranks[rows] = np.arange(len(rows), dtype=np.int32)
    y = target.values[rows]
    if target.n_classes > 2:
        return RankedTarget(ranks, rows, y, np.bincount(y.astype(np.intp)))
    if y[0] < y[-1]:
        # A power of two is exact, and an outlier cannot drag the median away from the other rows.
        np.ldexp(y, -np.frexp(max(-y[0], y[-1]))[1], out=y)
        y -= y[(len(y) - 1) // 2] / 2 + y[len(y) // 2] / 2
        y /= np.sqrt(y @ y / len(y) - (y.sum() / len(y)) ** 2)
    return RankedTarget(ranks, rows, y, None)
