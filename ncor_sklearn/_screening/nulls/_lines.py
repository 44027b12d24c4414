"""A robust line in each stretch of a column. Nothing else uses more of x than its order."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, clamp, origins, ratio, row_sums, weighted
from ..._utils._segments import Segments, either_side
from .._constants import (
    HUBER_BOUND,
    MAX_DRIFT,
    MIN_ROWS_FOR_FIT,
    MISFIT_Z,
    MOST_STRETCH_MISFIT,
    STRETCH_MISFIT,
)
from ..order import Layout

_POWERS_OF_THREE = 3 ** np.arange(8)
_HUBER_STEPS = 2
_CHECK_BOUND = 3  # times that of the fit
_TINY = 1e-280  # a sum of squares below it has lost its digits
_MEAN_DEVIATION = np.sqrt(2 / np.pi)  # of a standard normal


@dataclass(frozen=True)
class Stretches:
    """The values of a block that lie on lines, and their rows.

    Each column has as many stretches, though they may be empty.
    """

    layout: Layout
    chosen: Ints  # among the block's values
    sizes: Floats | None  # of those; None if all are 1
    ties: Segments | None  # the rows of each
    values: Segments  # of each stretch
    rows: Segments  # of each stretch
    columns: Segments  # the values of each column

    @classmethod
    def of(cls, layout: Layout, on_lines: Bools, excluded: Ints) -> "Stretches":
        """Take the values of some columns, but for their gaps and the ``excluded``."""
        block, n_cells = layout.block, layout.most_cells
        # A third as many as cells, so that the cells can show what the lines miss.
        most = np.minimum(block.columns.lengths // (2 * MIN_ROWS_FOR_FIT), layout.n_cells // 3)
        counts = _POWERS_OF_THREE[_POWERS_OF_THREE[1:].searchsorted(most * on_lines, "right"), None]
        first_cells = np.minimum(np.arange(counts.max() + 1), counts) * (n_cells // counts)
        starts = layout.cells.first.reshape(-1, n_cells + 1)
        every = Segments(np.append(starts.take(first_cells + origins(starts)), block.columns.size))
        is_used = ((first_cells < n_cells) & on_lines[:, None]).reshape(-1)  # the last is the gaps
        n_rows = every.lengths
        if block.values is not None:
            n_rows = np.diff(block.values.edges[every.edges])
            holders = every.edges.searchsorted(excluded, "right") - 1
            np.subtract.at(n_rows, holders, block.values.lengths[excluded])
        is_used &= n_rows >= MIN_ROWS_FOR_FIT
        is_chosen = is_used.repeat(every.lengths)
        is_chosen[excluded] = False
        chosen = is_chosen.nonzero()[0]
        values = Segments(chosen.searchsorted(every.edges))
        columns = Segments(values.edges[:: first_cells.shape[1]])
        if block.values is None:
            return cls(layout, chosen, None, None, values, values, columns)
        ties = Segments.of_lengths(block.values.lengths.take(chosen))
        rows = Segments(ties.edges[values.edges])
        return cls(layout, chosen, ties.lengths.astype(np.float64), ties, values, rows, columns)

    def x(self) -> Floats:
        """Return x at the values, over a power of two so that no square overflows."""
        block = self.layout.block
        ends = np.array([block.columns.first, block.columns.last - self.layout.has_gaps])
        exponent = np.frexp(np.abs(block.x_at(ends)).max(axis=0))[1]
        x = block.x_at(self.chosen)
        x *= self.columns.repeat(np.ldexp(1.0, -clamp(exponent, -1000, 1000)))
        return x

    def y(self) -> Floats:
        """Return the tamed y of the rows."""
        block = self.layout.block
        if self.ties is None or block.values is None:
            return block.tamed.take(self.chosen)
        shifts = block.values.first.take(self.chosen) - self.ties.first
        return block.tamed.take(self.ties.repeat(shifts) + np.arange(self.ties.size))

    def are_adjacent(self, runs: Segments) -> Bools:
        """Tell whether the block's next value follows each value, within some runs of them."""
        follows = np.zeros(len(self.chosen) + 1, dtype=bool)
        np.equal(self.chosen[1:] - self.chosen[:-1], 1, out=follows[1:-1])
        follows[runs.first] = False
        return follows[1:]

    def centred(self, of_values: Floats) -> tuple[Floats, Floats]:
        """Take off each stretch's mean over its rows. Also return its sum of squares."""
        mean = ratio(self.values.sum(weighted(of_values, self.sizes)), self.rows.lengths)
        centred = self.values.subtract(of_values, mean)
        return centred, self.values.dot(weighted(centred, self.sizes), centred)

    def by_column(self, of_stretches: Floats) -> Floats:
        return row_sums(of_stretches.reshape(self.columns.count, -1))


@dataclass(frozen=True)
class Lines:
    """Arrays have an entry for each value of the stretches, unless they say otherwise."""

    stretches: Stretches
    n_rows: Floats  # of each stretch
    per_square: Floats  # of each stretch: one over the sum of squares of x about its mean
    fitted: Floats
    of_rows: Floats  # each row's residual
    residuals: Floats  # their clipped mean, scaled to the variance of one row

    @classmethod
    def of(cls, stretches: Stretches) -> "Lines":
        rows, ties = stretches.rows, stretches.ties
        n_rows = rows.lengths.astype(np.float64)
        centred, squares = stretches.centred(stretches.x())
        per_row, per_square = ratio(1.0, n_rows), ratio(1.0, squares * (squares > _TINY))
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
        return cls(stretches, n_rows, per_square, fitted, residuals, left)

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
        differences = _with_adjacent(np.subtract, z, pairs)
        noise = ratio(values.sum(np.abs(differences, out=differences)), values.sum(pairs))
        margin = STRETCH_MISFIT / np.sqrt(count)
        noise *= (1 + np.minimum(margin, MOST_STRETCH_MISFIT) - 1 / count) / np.sqrt(2)
        if (is_tied := self.n_rows >= 2 * count).any() and stretches.sizes is not None:
            variances = stretches.layout.block.tamed_variances.take(stretches.chosen)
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
        products = _with_adjacent(np.multiply, z, stretches.are_adjacent(columns))
        mean_square = ratio(stretches.by_column(squares), columns.lengths)
        excess = columns.sum(products) + n_parameters * mean_square
        agree = excess > MISFIT_Z * np.sqrt(columns.dot(products, products))
        return agree | (chi_square > df + 2 * MISFIT_Z * np.sqrt(df))

    def flat_edges(self, differences: Floats) -> Ints:
        """Return the block's values from which the mean can hardly move to the next.

        ``differences`` are the expected distances in y to the next, for all values of the block.
        """
        stretches, values, columns = self.stretches, self.stretches.values, self.stretches.columns
        differences = differences.take(stretches.chosen)
        squares = stretches.centred(stretches.layout.block.tamed_means.take(stretches.chosen))[1]
        # The ratio of the standard deviations is the slope of a line, and is steep for a step too.
        slopes = np.sqrt(squares * self.per_square)
        adjacent = stretches.are_adjacent(columns)
        distances, kept = _with_adjacent(np.subtract, stretches.x(), adjacent), adjacent * 1.0
        typical = ratio(values.sum(either_side(differences * kept)), values.sum(either_side(kept)))
        drift = values.repeat(ratio(slopes, typical))
        np.maximum(drift[:-1], drift[1:], out=drift[:-1])
        kept *= distances * drift <= MAX_DRIFT
        # Where rows are sparse the mean may turn unseen, so the whole column's slope counts too.
        slope = ratio(stretches.by_column(slopes), stretches.by_column(np.sign(slopes)))
        distances *= columns.repeat(slope)
        for _ in range(2):
            typical = ratio(columns.dot(differences, kept), columns.sum(kept))
            kept *= distances <= columns.repeat(MAX_DRIFT * typical)
        return stretches.chosen.compress(kept > 0)


def _line(runs: Segments, x: Floats, slopes: Floats, levels: Floats) -> Floats:
    line = runs.repeat(slopes)
    line *= x
    line += runs.repeat(levels)
    return line


def _clipped(runs: Segments, values: Floats, bounds: Floats) -> Floats:
    clipped = runs.repeat(bounds)
    np.minimum(values, clipped, out=clipped)
    return np.maximum(clipped, runs.repeat(-bounds), out=clipped)


def _with_adjacent(operation: np.ufunc, values: Floats, are_adjacent: Bools) -> Floats:
    """Return operation(next entry, entry) where the two are adjacent, and else 0."""
    result = np.empty(len(values))
    operation(values[1:], values[:-1], out=result[:-1])
    result[~are_adjacent] = 0
    return result


def _median(values: Floats) -> float:
    """As ``np.median`` in place, in a fraction of its time. It is 0 for no values."""
    if not len(values):
        return 0.0
    middle = len(values) // 2
    values.partition(middle)
    return (values.item(middle) + values[: (len(values) + 1) // 2].max()) / 2
