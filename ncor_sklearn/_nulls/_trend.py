"""A rough, robust picture of the mean of y along each column."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, Ints, ratio

ROWS_PER_KNOT = 7
KNOTS = 1.5
NOISE = 1.4
PER = 2
_RESOLUTIONS = (3, 7, 15, 31, 63, 189, 567)


@dataclass(frozen=True)
class Curve:
    """The first ``count[i]`` places of row i hold ascending x, and y there."""

    x: Floats
    y: Floats
    count: Ints

    def residuals(self) -> Floats:
        """Take off the broken line through local medians, which outliers and steps barely bend."""
        count, (n_columns, width) = self.count[:, None], self.x.shape
        reach = ROWS_PER_KNOT // 2
        # An even number of knots, placed from both ends alike, so that a mirror image gets the same.
        n_knots = np.minimum(count / ROWS_PER_KNOT, KNOTS * np.sqrt(count)) // 2 * 2
        share = np.minimum(np.arange(max(n_knots.max(), 2)) / np.maximum(n_knots - 1, 1), 1)
        centres = np.rint(share * np.maximum(count - 1 - 2 * reach, 0))
        first = np.arange(0, self.x.size, width)[:, None]
        near = (first + centres.astype(np.intp))[..., None] + np.arange(2 * reach + 1)
        knot_x = self.x.take(near[..., reach], mode="clip")
        knot_y = np.sort(self.y.take(near, mode="clip"))[..., reach]
        slopes = ratio(np.diff(knot_y), np.diff(knot_x)) * (n_knots >= 2)
        # The outer pieces run on to the ends.
        edges = np.where(share < 1, centres.astype(np.intp) + reach, width)
        edges[:, 0] = 0
        lengths = np.diff(np.minimum(edges, width)[:, :-1], append=width).ravel()

        def spread_out(of_piece: Floats) -> Floats:
            return of_piece.ravel().repeat(lengths).reshape(n_columns, width)

        trend = self.x - spread_out(knot_x[:, :-1])
        trend *= spread_out(slopes)
        trend += spread_out(knot_y[:, :-1])
        return np.subtract(self.y, trend, out=trend)

    def typical_slope(self, noise: Floats) -> Floats:
        """Return the upper third's slope between cell means, at the resolution that is steepest.

        ``noise`` is the mean difference of y between rows at the same x.
        """
        x, count = self.x, self.count
        steepest = np.zeros(len(x))
        first = np.arange(0, x.size, x.shape[1])[:, None]
        for n_cells in _RESOLUTIONS:
            usable = count >= PER * n_cells
            if not usable.any():
                break
            edges = np.rint(np.arange(n_cells + 1) * (count[:, None] / n_cells)).astype(np.intp)
            sizes = np.maximum(np.diff(edges), 1)
            starts = (first + edges).ravel()
            starts = starts[starts < x.size]
            x_sums, y_sums = (
                np.resize(np.add.reduceat(values.reshape(-1), starts), edges.shape)[:, :-1]
                for values in (x, self.y)
            )
            by_chance = NOISE * noise * np.sqrt(ratio(n_cells, count))
            rise = np.maximum(np.abs(np.diff(y_sums / sizes)) - by_chance[:, None], 0)
            slopes = np.sort(ratio(rise, np.diff(x_sums / sizes)))
            steepest = np.maximum(steepest, slopes[:, 2 * (n_cells - 1) // 3] * usable)
        return steepest
