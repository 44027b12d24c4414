"""A rough, robust picture of the mean of y along each column."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, Floats, Ints, ratio

_KNOT_ROWS = np.arange(7)  # a knot is the median of this many neighbours
_KNOTS_PER_ROOT_ROW = 1.5
_MISFIT = 1.5  # times the scatter of the rows at a knot: less is noise
_RESOLUTIONS = np.array([3, 7, 15, 31, 63, 127])
# A step between cell means counts only beyond this many times what noise gives on average.
_BEYOND_NOISE = 1.4


class Misfits(NamedTuple):
    """How far each piece of a trend misses the middle of its rows, or 0 if noise explains it."""

    size: Floats
    lengths: Ints

    def exceeding(self, limit: Floats) -> Bools:
        """Mark the places in the pieces that miss by more than their column's limit."""
        return (self.size > limit[:, None]).ravel().repeat(self.lengths).reshape(len(limit), -1)


@dataclass(frozen=True)
class Curve:
    """The first ``count[i]`` places of row i hold ascending x, and y there."""

    x: Floats
    y: Floats
    count: Ints

    def residuals(self) -> tuple[Floats, Misfits]:
        """Take off the broken line through local medians, which outliers do not bend.

        Also returns how far each piece of the line misses a step or a sharp turn.
        """
        count, (n_columns, width) = self.count[:, None], self.x.shape
        size, middle = len(_KNOT_ROWS), len(_KNOT_ROWS) // 2
        # An even number of knots, placed from both ends alike, so a mirror image gets the same.
        n_knots = np.minimum(count / size, _KNOTS_PER_ROOT_ROW * np.sqrt(count)) // 2 * 2
        along = np.minimum(np.arange(max(n_knots.max(), 2)) / np.maximum(n_knots - 1, 1), 1)
        starts = np.rint(along * np.maximum(count - size, 0)).astype(np.intp)
        # The knots, and then the rows on either side of the middle of each piece.
        twice_middle = starts[:, 1:] + starts[:, :-1]
        near = np.hstack([starts, twice_middle >> 1, (twice_middle + 1) >> 1])
        near += np.arange(0, self.x.size, width)[:, None]
        medians = self.y.take(near[..., None] + _KNOT_ROWS, mode="clip")
        medians.sort()
        points = np.array([self.x.take(near + middle, mode="clip"), medians[..., middle]])
        n_pieces = twice_middle.shape[1]
        knots = points[..., : n_pieces + 1]
        run, rise = _steps(knots)
        slopes = ratio(rise * (n_knots > 0), run)
        half_run, half_rise = (
            points[..., n_pieces + 1 :].reshape(2, n_columns, 2, -1) - knots[..., None, :-1]
        )
        misfit = np.abs(half_rise - half_run * slopes[:, None]).max(axis=1)
        # In a loud stretch the medians are noisy too. The climb itself is no part of that.
        at_knots = near[:, : n_pieces + 1]
        scatter = medians[:, : n_pieces + 1, -2] - medians[:, : n_pieces + 1, 1]
        reach = self.x.take(at_knots + (size - 2), mode="clip") - self.x.take(
            at_knots + 1, mode="clip"
        )
        climb = np.abs(slopes)
        scatter = np.minimum(
            scatter[:, 1:] - climb * reach[:, 1:], scatter[:, :-1] - climb * reach[:, :-1]
        )
        misfit *= misfit > _MISFIT * scatter
        # The outer pieces run on to the ends.
        edges = np.where(along < 1, starts + middle, width)
        edges[:, 0] = 0
        lengths = _steps(edges).ravel()

        def along_pieces(values: Floats) -> Floats:
            return values.ravel().repeat(lengths).reshape(n_columns, width)

        trend = along_pieces(knots[0, :, :-1])
        np.subtract(self.x, trend, out=trend)
        trend *= along_pieces(slopes)
        trend += along_pieces(knots[1, :, :-1])
        return np.subtract(self.y, trend, out=trend), Misfits(misfit, lengths)

    def typical_slope(self, noise: Floats) -> Floats:
        """Return the upper third's slope between cell means, at the resolution that is steepest.

        ``noise`` is the mean difference of y between rows at the same x. This overwrites ``y``.
        """
        count = self.count[:, None, None]
        n_cells, along, upper_third = _cuts(
            max(int(_RESOLUTIONS.searchsorted(count.max() // 2 + 1)), 1)
        )
        edges = np.rint(along * count).astype(np.intp)
        sizes = _steps(edges)
        origin = np.arange(0, self.x.size, self.x.shape[1])[:, None, None]
        sums = self.y.cumsum(axis=1, out=self.y).take(edges + (origin - 1))
        sums[..., 0] = 0
        rise = np.abs(_steps(_steps(sums) / np.maximum(sizes, 1)))
        rise -= _BEYOND_NOISE * noise[:, None, None] * np.sqrt(n_cells / count)
        twice_middle = edges[..., 1:] + edges[..., :-1] + 2 * origin
        twice_x = self.x.take((twice_middle - 1) >> 1) + self.x.take(twice_middle >> 1, mode="clip")
        slopes = ratio(
            np.maximum(rise, 0), _steps(twice_x) * (sizes[..., 1:] * (count >= 2 * n_cells) > 0)
        )
        slopes.sort()
        return 2 * slopes.reshape(len(noise), -1).take(upper_third, axis=1).max(axis=1)


@cache
def _cuts(n_resolutions: int) -> tuple[Ints, Floats, Ints]:
    """Return the numbers of cells, their edges from 0 to 1, and the upper thirds' flat ranks."""
    n_cells = _RESOLUTIONS[:n_resolutions]
    most = n_cells[-1]
    along = np.minimum(np.arange(most + 1) / n_cells[:, None], 1)
    return (
        n_cells[:, None],
        along,
        np.arange(1, n_resolutions + 1) * (most - 1) - (n_cells + 1) // 3,
    )


def _steps(values: NDArray[Any]) -> NDArray[Any]:
    return values[..., 1:] - values[..., :-1]
