"""A robust line in each stretch of a column."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..._utils._arrays import Bools, Floats, ratio, weighted
from ..._utils._segments import Segments, with_next
from .._constants import HUBER_BOUND, MISFIT_Z, MOST_STRETCH_MISFIT, STRETCH_MISFIT
from ._stretches import Stretches

_HUBER_STEPS = 2
_CHECK_BOUND = 3  # times that of the fit
_MEAN_DEVIATION = np.sqrt(2 / np.pi)  # of a standard normal


@dataclass(frozen=True)
class Lines:
    """Arrays have an entry for each value of the stretches, unless they say otherwise."""

    stretches: Stretches
    n_rows: Floats  # of each stretch
    fitted: Floats
    of_rows: Floats  # each row's residual
    residuals: Floats  # their clipped mean, scaled to the variance of one row

    @classmethod
    def of(cls, stretches: Stretches) -> "Lines":
        rows, ties = stretches.rows, stretches.ties
        n_rows = rows.lengths.astype(np.float64)
        centred, squares = stretches.centred(stretches.x())
        per_row, per_square = ratio(1.0, n_rows), ratio(1.0, squares)
        x = centred if ties is None else ties.repeat(centred)
        slopes, levels = np.zeros((2, rows.count))

        def least_squares(response: Floats) -> Floats:
            """Add its line to the fit, and return that at the rows."""
            slope, level = rows.dot(x, response) * per_square, rows.sum(response) * per_row
            np.add(slopes, slope, out=slopes)
            np.add(levels, level, out=levels)
            return _line(rows, x, slope, level)

        # An outlier would tilt its whole line. So the residuals are clipped and fitted again,
        # which leads to Huber's (1964) estimate. The root makes their scale robust.
        residuals = stretches.y()
        step = least_squares(residuals)
        for _ in range(_HUBER_STEPS):
            residuals -= step
            roots = rows.sum(np.sqrt(np.abs(residuals, out=step), out=step)) * per_row
            bound = HUBER_BOUND * roots * roots
            del step
            step = least_squares(_clipped(rows, residuals, bound))
        # The checks of the fit need residuals that are nearly normal, so only outliers are clipped.
        left = _clipped(rows, residuals, _CHECK_BOUND * bound)
        left -= step
        residuals -= step
        del step
        left = left if ties is None else ties.sum(left)
        # Under skew their mean is not the lines' level, and would pass for a pattern.
        offsets = ratio(stretches.columns.sum(left), stretches.by_column(n_rows))
        left -= weighted(stretches.columns.repeat(offsets), stretches.sizes)
        if stretches.sizes is not None:
            left /= np.sqrt(stretches.sizes)
        fitted = _line(stretches.values, centred, slopes, levels)
        return cls(stretches, n_rows, fitted, residuals, left)

    def gain(self, fits: Bools) -> Floats:
        """Make up for the two parameters that each line took. It is 0 unless the line ``fits``."""
        return self.stretches.values.repeat(np.sqrt(ratio(self.n_rows * fits, self.n_rows - 2)))

    def shifts(self, fits: Bools) -> Floats:
        """Return the median of each column's residuals, about the lines that fit.

        About the median, a small error of the fit leaves the mean absolute residual as it is.
        """
        residuals = self.of_rows[fits.repeat(self.stretches.rows.lengths)]
        ends = self.stretches.by_column(self.n_rows * fits).cumsum().astype(np.intp).tolist()
        return np.array([_median(residuals[start:end]) for start, end in pairwise([0, *ends])])

    def misses(self) -> Bools:
        """Tell for each stretch whether its residuals are larger than its noise can explain.

        The noise shows in the differences of neighbours (von Neumann, 1941), and within ties.
        """
        stretches, values, z = self.stretches, self.stretches.values, self.residuals
        pairs, count = stretches.are_adjacent(values), np.maximum(values.lengths, 1.0)
        differences = with_next(np.subtract, z, ~pairs)
        noise = ratio(values.sum(np.abs(differences, out=differences)), values.sum(pairs))
        margin = STRETCH_MISFIT / np.sqrt(count)
        noise *= (1 + np.minimum(margin, MOST_STRETCH_MISFIT) - 1 / count) / np.sqrt(2)
        if (is_tied := self.n_rows >= 2 * count).any() and stretches.sizes is not None:
            variances = stretches.layout.block.tamed_variances(stretches.chosen)
            within = np.maximum(values.dot(stretches.sizes, variances), 0)
            within = _MEAN_DEVIATION * np.sqrt(ratio(within, self.n_rows - count))
            within *= 1 + 2 * margin
            # Copies show no noise within.
            noise = np.where(is_tied & (within > 1e-6), np.minimum(noise, within), noise)
        return values.sum(np.abs(z)) > count * noise

    def leave_a_pattern(self) -> Bools:
        """Tell whether each column's residuals agree within cells, or between neighbours."""
        stretches, columns, z = self.stretches, self.stretches.columns, self.residuals
        cells = Segments(stretches.chosen.searchsorted(stretches.layout.cells.edges))
        squares = cells.dot(z, z)
        chi_square = stretches.by_column(ratio(np.square(cells.sum(z)), squares))
        n_parameters = 2 * stretches.by_column(np.sign(self.n_rows))
        df = np.maximum(stretches.by_column(np.sign(squares)) - n_parameters, 1)
        products = with_next(np.multiply, z, ~stretches.are_adjacent(columns))
        mean_square = ratio(stretches.by_column(squares), columns.lengths)
        excess = columns.sum(products) + n_parameters * mean_square
        agree = excess > MISFIT_Z * np.sqrt(columns.dot(products, products))
        return agree | (chi_square > df + 2 * MISFIT_Z * np.sqrt(df))


def _line(runs: Segments, x: Floats, slopes: Floats, levels: Floats) -> Floats:
    line = runs.repeat(slopes)
    line *= x
    line += runs.repeat(levels)
    return line


def _clipped(runs: Segments, values: Floats, bounds: Floats) -> Floats:
    clipped = runs.repeat(bounds)
    np.minimum(values, clipped, out=clipped)
    return np.maximum(clipped, runs.repeat(-bounds), out=clipped)


def _median(values: Floats) -> float:
    """As ``np.median`` in place, in a fraction of its time. It is 0 for no values."""
    if not len(values):
        return 0.0
    middle = len(values) // 2
    values.partition(middle)
    return (values.item(middle) + values[: (len(values) + 1) // 2].max()) / 2
