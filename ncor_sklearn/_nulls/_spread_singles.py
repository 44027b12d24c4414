"""The spread along a column's untied rows, from their differences where the mean is level."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._arrays import (
    Bools,
    Floats,
    Ints,
    clamp,
    filled,
    neighbour_differences,
    ratio,
    row_dots,
    row_sums,
)
from .._order import Cells, SortedBlock
from ._level import NO_SPREAD, Levelled, levelled
from ._mean import MIN_SINGLES
from ._scales import CellScores
from ._tails import Form

# The covariance of two differences that share a row, over their variance, is 0.1 for uniform
# noise and at most 0.5. Below that floor, as for a fair coin, their sums are not near normal.
MIN_OVERLAP = 0.1

_BOUND = 3.5  # mean differences, which cuts off 0.5% of normal ones
_HALF_SKEW_PAIRS = 30  # a correlation is bounded, so over this many pairs it has half the skew
_SMOOTH_SKEW = 1.5  # squared: normal noise gives about this, and what is beyond comes in lumps


@dataclass(frozen=True)
class SingleSpreads:
    """Of each column: the paper's test with its null put right, and what the other tests need."""

    block: SortedBlock
    level: Levelled
    scores: Floats  # the bounded differences, centred
    count: Floats  # usable differences
    centre: Floats
    variance: Floats
    squared_skew: Floats
    raw_mean: Floats  # of the differences without bounds, on the scale of y
    raw_variance: Floats
    raw_error: Floats  # the variance of that mean
    log_pvalues: Floats
    testable: Bools

    @classmethod
    def of(cls, block: SortedBlock, ncor: Floats, wide: bool) -> "SingleSpreads":
        level = levelled(block, ncor, wide)
        scores, steep = level.differences, level.steep_adjacent
        count: Floats = block.n_singles.astype(np.float64) - 1
        n_pairs = count - 2
        if steep is not None:
            steep[:, :-1] |= steep[:, 1:].copy()
        unusable = _Unusable.of(block, steep, 0, 1)
        if unusable.steep is not None:
            lost_differences, lost_pairs = unusable.losses()
            count -= lost_differences
            n_pairs -= lost_pairs
        inverse = ratio(1.0, count)
        unusable.clear(scores)
        raw = np.zeros((3, len(count)))
        if block.ties is not None:
            mean = row_sums(scores) * inverse
            variance = row_dots(scores, scores) * inverse - mean**2
            covariance = row_dots(scores[:, 1:], scores[:, :-1]) * inverse - mean**2
            error = (variance + 2 * np.maximum(covariance, MIN_OVERLAP * variance)) * inverse
            raw[:] = mean * level.unit, variance * level.unit**2, error * level.unit**2
        scores.clip(0, _bound(block), out=scores)
        centre = row_sums(scores) * inverse
        scores -= centre[:, None]
        unusable.clear(scores)

        variance = row_dots(scores, scores) * inverse
        testable = (n_pairs >= 4) & (variance > NO_SPREAD * centre**2) & (centre > NO_SPREAD)
        scale = ratio(testable, variance)
        squared_skew = (row_dots(np.square(scores), scores) * inverse) ** 2 * scale**3
        form = _products_form(
            scores, scale, squared_skew, inverse, n_pairs * testable, block.target.law.skew
        )
        moments = centre, variance, squared_skew, raw[0], raw[1], raw[2]
        return cls(block, level, scores, count, *moments, form.log_pvalue(), testable)

    def cell_scores(self, cells: Cells) -> tuple[CellScores, Floats]:
        """Score each row against the two on either side. Return their sums and squared skew."""
        block, adjacent = self.block, self.scores.reshape(-1)
        scores = neighbour_differences(self.level.y, 2)
        scores.clip(0, _bound(block), out=scores)
        # Row i has the differences (i−2, i), (i−1, i), (i, i+1) and (i, i+2).
        flat, work = scores.reshape(-1), self.level.y.reshape(-1)
        np.add(flat[2:], flat[:-2], out=work[2:])
        work[2:] += adjacent[1:-1]
        np.add(work[2:], adjacent[2:], out=flat[2:])
        unusable = _Unusable.of(block, self.level.steep_wide, 2, 2)
        unusable.clear(scores)
        rows = cells.n_singles(2)
        if unusable.steep is not None:
            rows -= np.bincount(cells.of_places(unusable.steep), minlength=rows.size).reshape(
                rows.shape
            )
        first = cells.of_singles(scores)
        second = cells.of_singles(np.square(scores, out=scores))
        count = row_sums(rows)
        mean = ratio(row_sums(first), count)[:, None]
        second -= mean * first
        first -= mean * rows
        second -= mean * first
        variance = ratio(row_sums(second), count)

        # A score is a sum of four differences that share its row, and each counts for two rows.
        shared = np.maximum(variance - 4 * self.variance, 12 * MIN_OVERLAP * self.variance)
        usable = self.testable & (count >= MIN_SINGLES) & (variance > NO_SPREAD * self.centre**2)
        # Relative to the mean, so that they add to the tie groups' scores.
        whole = mean + 2 * self.centre[:, None]
        weight = whole * ratio(usable, 4 * (shared + 2 * self.variance))[:, None]
        precision = weight * whole
        sums = CellScores(
            first * weight,
            rows * precision,
            second * ratio(precision, variance[:, None]),
            rows * (usable[:, None] / 2),
        )
        return sums, self.squared_skew


def _bound(block: SortedBlock) -> float:
    """Return the largest difference that counts. With more rows, one can have more say."""
    looser = min(max(block.target.n_rows / 300, 1) ** 0.25, 1.7)
    return _BOUND * looser * block.target.law.gini


def _products_form(
    scores: Floats,
    scale: Floats,
    squared_skew: Floats,
    per_score: Floats,
    n_pairs: Floats,
    y_skew: float,
) -> Form:
    """Return the numerator of equation 12. ``scale`` is one over the scores' variance."""
    products = row_dots(scores[:, 2:], scores[:, :-2]) * scale
    # Adjacent differences share a row, so adjacent products are correlated. A real effect
    # correlates the differences at both lags and skews them, and is no part of the null.
    effect = clamp(ratio(products, n_pairs), 0, 0.5)
    overlap = row_dots(scores[:, 1:], scores[:, :-1]) * scale * per_score
    overlap = clamp((overlap - effect) / (1 - effect), 0, 0.5)
    # The cumulants below follow those of long simulated series, for seven laws of noise.
    squared, lopsided = overlap * overlap, 0.07 * min(y_skew**2, 2.5)
    skewed = n_pairs * n_pairs / (n_pairs + _HALF_SKEW_PAIRS)
    lumps = squared_skew * (1 + 3 * squared) * (1 - effect) ** 1.5
    smooth = np.minimum(lumps, _SMOOTH_SKEW)
    return Form(
        products + n_pairs * per_score * (1 + 2 * overlap),
        n_pairs * (1 + 2 * squared + lopsided),
        skewed * (10 * squared + smooth),
        skewed * (lumps - smooth),
    )


class _Unusable(NamedTuple):
    """The rows that lack untied, level neighbours on either side."""

    block: SortedBlock
    before: int
    after: int
    steep: Ints | None  # flat and ascending, apart from those at the ends

    @classmethod
    def of(cls, block: SortedBlock, steep: Bools | None, before: int, after: int) -> "_Unusable":
        if steep is None:
            return cls(block, before, after, None)
        places = np.flatnonzero(steep)
        column, place = np.divmod(places, steep.shape[1])
        inside = (place >= before) & (place < block.n_singles[column] - after)
        return cls(block, before, after, places[inside])

    def losses(self) -> tuple[Ints, Ints]:
        """Count, in each column, the steep differences and the products that they are in."""
        assert self.steep is not None
        n_columns, width = self.block.singles.shape
        column, place = np.divmod(self.steep, width)
        is_steep = np.zeros(n_columns * width, dtype=bool)
        is_steep[self.steep] = True
        as_first = place + 3 < self.block.n_singles[column]
        as_second = (place >= 2) & ~is_steep[self.steep - 2]
        lost_pairs = np.bincount(column, 1 * as_first + as_second, n_columns).astype(np.intp)
        return np.bincount(column, minlength=n_columns), lost_pairs

    def clear(self, scores: Floats) -> None:
        """Set their scores to 0."""
        scores[:, : self.before] = 0
        if self.block.ties is None:
            scores[:, -self.after :] = 0
        else:
            kept = np.maximum(self.block.n_singles - self.after, 0)
            np.copyto(scores, 0, where=~filled(kept, scores.shape[1]))
        if self.steep is not None:
            scores.reshape(-1)[self.steep] = 0
