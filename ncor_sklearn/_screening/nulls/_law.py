"""What the null law of the quadratic form needs to know about the scores."""

from typing import Any, NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, clamp, dot, ratio, row_sums


class ScoreLaw(NamedTuple):
    """The shape of the scores, for a covariance Σ with trace 1: numbers, or one a column."""

    square_trace: Any = 1.0  # of Σ²
    cube_trace: Any = 1.0  # of Σ³
    product_cube: Any = 0.0  # E[(s·s')³] for two rows, which for a number is its squared skew
    is_one_law: Any = False  # the null gives every row the same law, not just the same mean

    @classmethod
    def of(cls, numbers: Floats, is_one_law: bool) -> "ScoreLaw":
        centred = numbers - np.add.reduce(numbers) / len(numbers)
        squares = centred * centred
        variance = float(np.add.reduce(squares)) / len(numbers)
        third = dot(squares, centred) / len(numbers)
        squared_skew = (third / variance) ** 2 / variance if variance > 0 else 0.0
        return cls(product_cube=squared_skew, is_one_law=is_one_law)

    def for_columns(self, n_columns: int) -> "ScoreLaw":
        fields = np.empty((len(self), n_columns))
        for field, value in zip(fields, self, strict=True):
            field[:] = value
        return ScoreLaw._make(fields)

    def where(self, columns: Bools, other: "ScoreLaw") -> "ScoreLaw":
        """Give some columns another law."""
        return ScoreLaw._make(
            np.where(columns, *fields) for fields in zip(other, self, strict=True)
        )

    def under_copies(self, before: Floats, after: Floats) -> "ScoreLaw":
        """Return the law if copies change the classes' variances, which are on the last axis.

        One much-copied class may then hold most of the variance, and the tail is far longer.
        """
        shares = ratio(after, row_sums(after)[..., None])
        growth = np.vecdot(shares, ratio(shares, before)) * row_sums(before)
        # The classes' covariances grow too. This is exact if one of equal classes holds it all.
        growth = 1 + ratio(growth - 1, 1 - self.square_trace)
        square_trace = clamp(self.square_trace * growth, self.square_trace, 1)
        cube_trace = self.cube_trace + (square_trace - self.square_trace) ** 1.5
        return self._replace(square_trace=square_trace, cube_trace=cube_trace)

    def take(self, columns: Ints) -> "ScoreLaw":
        """Return the law of some columns, shaped to serve all their kernels."""
        return ScoreLaw._make(np.array(self).take(columns, 1)[..., None])
