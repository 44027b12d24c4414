"""Bounded absolute residuals, about each kind of fit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, ratio, row_sums, variance_of, weighted
from ..._utils._caching import cached_property
from ..._utils._segments import Segments
from .._constants import MANY_VALUES, SMALL_LEVEL_EFFECT, SPREAD_BOUND
from ..order import Layout, RankedTarget, SortedBlock
from ._law import ScoreLaw
from ._lines import Lines
from ._scores import NumericScores

# A sample's own median is nearer to it than the true one, by this many rows' worth if normal.
_ROWS_FOR_MEDIAN = np.pi / 4
_ROUNDING = 1e-10  # of the range of y
_NO_BOUND = np.array([2.0])  # y has the range 1


@dataclass(frozen=True)
class Deviations:
    """y less its median, which is the fit that all columns share."""

    target: RankedTarget
    keep_rows: bool  # whether a `Spread` is to hold each row's score

    @cached_property
    def multiple(self) -> float:
        """The bound over the mean score. Rows at the median, often zeros, do not count."""
        assert self.target.tamed is not None
        return SPREAD_BOUND * self.target.n_rows / np.count_nonzero(self.target.tamed)

    @cached_property
    def bound(self) -> float:
        assert self.target.tamed is not None
        return self.multiple * float(np.abs(self.target.tamed).sum()) / self.target.n_rows

    def bound_for(self, typical: Floats) -> Floats:
        """Return the bound for scores with some means. Rounding error is no spread."""
        return self.multiple * typical * (typical > _ROUNDING)

    def signed(self) -> Floats:
        """Return the bounded deviations, by rank."""
        assert self.target.tamed is not None
        return self.target.tamed.clip(-self.bound, self.bound)

    @cached_property
    def law(self) -> ScoreLaw:
        return ScoreLaw.of(np.abs(self.signed()), is_one_law=True)

    @cached_property
    def variance(self) -> float:
        return variance_of(self.signed())

    @cached_property
    def raw_variance(self) -> float:
        """Without the bound."""
        assert self.target.tamed is not None
        return variance_of(self.target.tamed)


@dataclass(frozen=True)
class Spread:
    """Of a block's columns."""

    layout: Layout
    scores: NumericScores
    residuals: Floats  # their mean at each value
    bound: Floats  # of each column
    of_rows: Floats | None  # each row's score, NaN for none; if asked for and not shared
    # Above 0 for a column scored by differences: the design effect of their overlap.
    overlap_effect: Floats | None = None
    # Neighbours in a column are often rows of one unit, which differ less. So over units the
    # differences count only if these, the rows' scores about the lines, agree.
    of_rows_about_lines: Floats | None = None
    medians_effect: Floats | None = None  # the design effect of many small levels' medians


def about_one_median(layout: Layout, deviations: Deviations) -> Spread:
    block, absolute = layout.block, np.abs(layout.block.tamed)
    np.minimum(absolute, deviations.bound, out=absolute)
    by_rank = absolute if block.zeros is None else np.abs(deviations.signed())
    scores = NumericScores.of(block, absolute, by_rank, deviations.law)
    return Spread(
        layout, scores, block.tamed_means, np.full(block.n_columns, deviations.bound), None
    )


class Fit(NamedTuple):
    """Arrays have an entry for each value."""

    centres: Floats
    sizes: Floats  # the rows with a score
    gain: Floats | None  # the factor for their residuals: 0 for no score, and None for ones
    medians: Ints  # the values that have their own

    @classmethod
    def of(
        cls,
        block: SortedBlock,
        moved: Bools,
        medians: Ints,
        lines: Lines | None = None,
        fits: Bools | None = None,
    ) -> "Fit":
        """In the ``moved`` columns some values have a median, and some lie on a line that ``fits``.

        Their other values get no score. The other columns keep the one median.
        """
        columns = block.columns
        gain = columns.repeat(1.0 - moved)
        if lines is None or fits is None:
            centres = np.zeros(columns.size)
        else:
            shifts, chosen = lines.shifts(fits), lines.stretches.chosen
            centres = columns.repeat(shifts)
            centres[chosen] = lines.stretches.columns.subtract(lines.fitted, -shifts)
            gain[chosen] = lines.gain(fits)
        gain[medians] = 1
        sizes = weighted(np.sign(gain), block.sizes)
        if block.values is not None:
            twice = block.values.edges[medians] + block.values.edges[medians + 1]
            centres[medians] = (block.tamed[(twice - 1) >> 1] + block.tamed[twice >> 1]) / 2
            sizes[medians] -= _ROWS_FOR_MEDIAN
        if block.zeros is not None:
            at = block.zero_values
            centres[at], gain[at] = block.zeros.median() * np.isin(at, medians), 0  # the stand-ins
        return cls(centres, sizes, None if lines is None and gain.all() else gain, medians)


def about_fit(layout: Layout, deviations: Deviations, fit: Fit) -> Spread:
    """The fit's arrays are taken over."""
    block, columns, (centres, sizes, gain, medians) = layout.block, layout.block.columns, fit
    absolute = block.tamed - block.for_each_row(centres)
    np.abs(absolute, out=absolute)
    if gain is not None:
        absolute *= block.for_each_row(gain)
    matrix, zeros = absolute.reshape(block.shape), block.zeros
    total = row_sums(matrix)
    if zeros is not None:
        at = block.zero_values
        total += zeros.deviation_sums(centres[at], _NO_BOUND)[0] * (sizes[at] > 0)
    bound = deviations.bound_for(ratio(total, columns.sum(sizes)))
    np.minimum(matrix, bound[:, None], out=matrix)
    means, mean_squares = absolute, np.square(absolute)
    of_rows = absolute if deviations.keep_rows else None
    if block.values is not None:
        means, mean_squares = block.values.sum(means), block.values.sum(mean_squares)
        if zeros is not None:
            means[at], mean_squares[at] = zeros.deviation_sums(centres[at], bound)
        inverse = np.sign(sizes) / np.maximum(sizes, 1)  # a value with a score has a row or more
        means *= inverse
        mean_squares *= inverse
        if of_rows is not None:
            of_rows = absolute * block.for_each_row(weighted(inverse, block.sizes))
    if of_rows is not None:
        of_rows = np.where(block.for_each_row(sizes > 0), of_rows, np.nan)
    scores = NumericScores(means, mean_squares, sizes, deviations.law)
    residuals = np.subtract(block.tamed_means, centres, out=centres)
    effect = _medians_effect(layout, medians)
    return Spread(layout, scores, residuals, bound, of_rows, medians_effect=effect)


def _medians_effect(layout: Layout, medians: Ints) -> Floats | None:
    """A level's median makes its scores agree by about 1/n, which many levels would detect."""
    block = layout.block
    if block.sizes is None or len(medians) < MANY_VALUES or not block.categorical.any():
        return None
    columns = Segments(medians.searchsorted(block.columns.edges))
    are_many = (columns.lengths >= MANY_VALUES) & block.categorical
    if not are_many.any():
        return None
    mean_inverse = ratio(columns.sum(1 / block.sizes[medians]), columns.lengths)
    return 1 + SMALL_LEVEL_EFFECT * mean_inverse * are_many
