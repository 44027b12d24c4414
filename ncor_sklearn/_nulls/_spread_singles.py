"""The spread along a column's untied rows, from their differences where the mean is level."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats, filled, ratio
from .._order import Cells, SortedBlock
from ._level import NO_SPREAD, levelled
from ._mean import MIN_SINGLES
from ._scales import CellScores
from ._tails import Form

# The covariance of two differences that share a row, over their variance, is 0.1 for uniform
# noise and at most 0.5. Below that floor, as for a fair coin, their sums are not near normal.
MIN_OVERLAP = 0.1

CLIP = 3.5  # mean differences, which cuts off 0.5% of normal ones
LAGS = 2  # a wide neighbourhood scores each row against this many on either side
FINITE = 30
SMOOTH = 1.2
DEFLATE = 1.0


@dataclass(frozen=True)
class SingleSpreads:
    """Of each column: the paper's test with its null put right, and what the other tests need."""

    block: SortedBlock
    y: Floats  # levelled
    steep: Bools | None
    count: Floats  # usable differences
    mean: Floats  # of the differences as they are
    variance: Floats
    unit: Floats  # the mean that the bound is a multiple of
    bounded_variance: Floats  # in that unit
    log_pvalues: Floats
    testable: Bools

    @classmethod
    def of(cls, block: SortedBlock, ncor: Floats) -> "SingleSpreads":
        y, scores, steep, steep_wide = levelled(block, ncor)
        unusable = _unusable(block, steep, 0, 1)
        left_out = np.flatnonzero(unusable)
        n_columns, width = unusable.shape
        count = width - np.bincount(left_out // width, minlength=n_columns).astype(np.float64)
        scores.reshape(-1)[left_out] = 0
        mean = ratio(scores.sum(axis=1), count)
        variance = ratio(np.vecdot(scores, scores), count) - mean**2
        unit, centre = _bound(scores, mean, count)
        scores -= centre[:, None]
        scores.reshape(-1)[left_out] = 0

        flat = unusable.reshape(-1)
        cut_short = np.flatnonzero(flat[2:] > flat[:-2]) // width
        n_pairs = count - np.bincount(cut_short, minlength=n_columns) - ~unusable[:, -2]
        spread = ratio(np.vecdot(scores, scores), count)
        testable = (n_pairs >= 4) & (spread > NO_SPREAD)
        form = _products_form(scores, spread * testable, count, n_pairs)
        log_pvalues = form.log_pvalue()
        return cls(block, y, steep_wide, count, mean, variance, unit, spread, log_pvalues, testable)

    def cell_scores(self, cells: Cells) -> tuple[CellScores, Floats]:
        """Return the sums of the rows' scores over cells, and the scores' squared skew."""
        block = self.block
        left_out = np.flatnonzero(_unusable(block, self.steep, LAGS, LAGS))
        y = (self.y * ratio(1.0, self.unit * self.testable)[:, None]).reshape(-1)
        scores, work = np.zeros(block.singles.shape), np.empty(y.size)
        flat = scores.reshape(-1)
        for lag in range(1, LAGS + 1):
            differences = np.subtract(y[lag:], y[:-lag], out=work[lag:])
            np.abs(differences, out=differences).clip(0, CLIP, out=differences)
            flat[lag:] += differences
            flat[:-lag] += differences
        flat[left_out] = 0
        rows = cells.count(left_out)
        count = rows.sum(axis=1)
        mean = ratio(scores.sum(axis=1), count)
        scores -= mean[:, None]
        flat[left_out] = 0
        squares = np.square(scores, out=work.reshape(scores.shape))
        second = cells.of_singles(squares)
        variance = ratio(second.sum(axis=1), count)
        squared_skew = ratio(ratio(np.vecdot(squares, scores), count) ** 2, variance**3)

        # A score is a sum of differences that all share its row, and each counts for two rows.
        single, n_near = self.bounded_variance, 2 * LAGS
        shared = np.maximum(
            variance - n_near * single, n_near * (n_near - 1) * MIN_OVERLAP * single
        )
        usable = self.testable & (count >= MIN_SINGLES) & (variance > NO_SPREAD)
        # Relative to the mean, so that they add to the tie groups' scores.
        precision = ratio(usable * mean**2, 4 * (shared + LAGS * single))[:, None]
        sums = CellScores(
            cells.of_singles(scores) * ratio(precision, mean[:, None]),
            rows * precision,
            second * ratio(precision, variance[:, None]),
            rows * (usable[:, None] / 2),
        )
        return sums, squared_skew


def _bound(differences: Floats, mean: Floats, count: Floats) -> tuple[Floats, Floats]:
    """Clip the differences in place, in units of their mean. Return the unit and the new mean."""
    unit = mean * (mean > NO_SPREAD)
    differences *= ratio(1.0, unit)[:, None]
    for tries_left in (2, 1, 0):
        centre = ratio(differences.clip(0, CLIP, out=differences).sum(axis=1), count)
        # Outliers had inflated the unit, so the bound was too loose.
        loose = (centre < 0.8) & (centre > 0)
        if not (tries_left and loose.any()):
            break
        shrink = np.where(loose, centre, 1)
        differences /= shrink[:, None]
        unit = unit * shrink
    return unit, centre


def _products_form(scores: Floats, variance: Floats, count: Floats, n_pairs: Floats) -> Form:
    """Return the numerator of equation 12, on centred scores, in units of their variance."""
    scale = ratio(1.0, variance)
    products = np.vecdot(scores[:, 2:], scores[:, :-2]) * scale
    # Adjacent differences share a row, so adjacent products are correlated. A real effect
    # correlates the differences at both lags, and is no part of that.
    effect = DEFLATE * ratio(products, n_pairs).clip(0, 0.5)
    overlap = ratio(np.vecdot(scores[:, 1:], scores[:, :-1]) * scale, count)
    overlap = ((overlap - effect) / (1 - effect)).clip(0, 0.5)
    squared_skew = ratio(np.vecdot(np.square(scores), scores), count) ** 2 * scale**3
    # A correlation is bounded, which takes skew from it when there are few pairs.
    skewed = n_pairs**2 / (n_pairs + FINITE)
    lumps = squared_skew * (1 + 6 * overlap**2)
    smooth = np.minimum(lumps, SMOOTH)
    return Form(
        products + ratio(n_pairs, count) * (1 + 2 * overlap),
        n_pairs * (1 + 2 * overlap**2) * (variance > 0),
        skewed * (18 * overlap**2 + smooth),
        skewed * (lumps - smooth),
    )


def _unusable(block: SortedBlock, steep: Bools | None, before: int, after: int) -> Bools:
    """Mark the rows that lack untied, level neighbours on either side."""
    unusable = np.zeros(block.singles.shape, dtype=bool) if steep is None else steep.copy()
    if steep is not None and before < after:
        unusable[:, :-1] |= steep[:, 1:]
    unusable[:, :before] = True
    if block.ties is None:
        unusable[:, -after:] = True
    else:
        unusable |= ~filled(np.maximum(block.n_singles - after, 0), unusable.shape[1])
    return unusable
