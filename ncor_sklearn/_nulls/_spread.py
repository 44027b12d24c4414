"""The null that y is a function of x plus noise of one law, whatever the function and the law.

A row's score is its mean |y − y'| over its neighbours: the rest of its tie group, or the untied
rows beside it. Two numbers give the null variance of any sum of such scores: the variance of one
difference, and the covariance of two differences that share a row.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats, filled, ratio
from .._order import Cells, SortedBlock, Ties
from . import _steep
from ._groups import Groups
from ._mean import MIN_SINGLES, single_share
from ._scales import CellScores, ScoreLaw, over_all_widths, scale_cells
from ._tails import Form, combine_independent

CLIP = 3.5  # mean differences
LAGS = 3
# The covariance, as a share of the variance, is 0.1 for uniform noise and at most 0.5. Below
# the floor, as for a fair coin, the sums would not be near normal.
_MIN_OVERLAP = 0.1
# A real effect raises the estimated null variance four times as much as it would in a score
# test of the mean. This much of that is taken back.
INFLATION = 2.0
_NO_SPREAD = 1e-12  # in standard deviations of y: less than this is rounding error
MIN_POOL = 16
SKEW_FLOOR = 3.0


def spread_log_pvalues(block: SortedBlock, multiscale: bool) -> Floats:
    """Test each column of a block."""
    ties = block.ties
    singles = None
    if not block.categorical and block.n_singles.max() >= MIN_SINGLES:
        singles = _Singles.of(block)
    groups = None if ties is None else _TieGroups.of(block, ties, singles)
    if groups is None:
        log_pvalues = np.zeros(len(block.y)) if singles is None else singles.adjacent
    elif singles is None:
        log_pvalues = groups.log_pvalues
    else:
        share = np.where(groups.testable, single_share(block), 1) * singles.testable
        log_pvalues = combine_independent(singles.adjacent, groups.log_pvalues, share)
    if block.categorical or not multiscale:
        return log_pvalues

    cells = scale_cells(block)
    parts = [part.cell_scores(cells) for part in (singles, groups) if part is not None]
    scores = CellScores(*(sum(values) for values in zip(*(p[0] for p in parts), strict=True)))
    weighted_skew = sum(part.precision.sum(axis=1) * skew for part, skew in parts)
    squared_skew = ratio(weighted_skew, scores.precision.sum(axis=1))
    return over_all_widths(scores, ScoreLaw(squared_skew, inflation=INFLATION / 2), log_pvalues)


@dataclass(frozen=True)
class _Singles:
    """The differences between untied rows, where the mean is not steep."""

    block: SortedBlock
    steep: Bools
    count: Floats
    mean: Floats  # of the differences as they are
    variance: Floats
    unit: Floats  # their mean once outliers are bounded
    bounded_variance: Floats  # in that unit
    adjacent: Floats  # the log p-value of the paper's sum of products
    testable: Bools

    @classmethod
    def of(cls, block: SortedBlock) -> "_Singles":
        steep = _steep.steep_rows(block, _steep.ADJACENT)
        unusable = _unusable(block, steep, 0, 1)
        left_out = np.flatnonzero(unusable)
        width = steep.shape[1]
        count = width - np.bincount(left_out // width, minlength=len(steep)).astype(np.float64)
        scores = block.single_differences.copy()
        scores.reshape(-1)[left_out] = 0
        mean = unit = ratio(scores.sum(axis=1), count)
        variance = ratio(np.vecdot(scores, scores), count) - mean**2
        scores *= ratio(1.0, unit * (unit > _NO_SPREAD))[:, None]
        for _ in range(3):
            centre = ratio(scores.clip(0, CLIP, out=scores).sum(axis=1), count)
            # Outliers had inflated the unit, so the bound was too loose.
            loose = (centre < 0.8) & (centre > 0)
            if not loose.any():
                break
            shrink = np.where(loose, centre, 1)
            scores /= shrink[:, None]
            unit, centre = unit * shrink, centre / shrink
        scores -= centre[:, None]
        scores.reshape(-1)[left_out] = 0

        spread = ratio(np.vecdot(scores, scores), count)
        overlap = ratio(np.vecdot(scores[:, 1:], scores[:, :-1]), count * spread).clip(0, 0.5)
        third = ratio(np.vecdot(np.square(scores), scores), count)
        flat = unusable.reshape(-1)
        broken = np.flatnonzero(flat[2:] > flat[:-2]) // width
        n_pairs = count - np.bincount(broken, minlength=len(steep)) - ~unusable[:, -2]
        testable = (n_pairs >= 4) & (spread > _NO_SPREAD)
        # Adjacent differences share a row, and so adjacent products are correlated.
        form = Form(
            np.vecdot(scores[:, 2:], scores[:, :-2])
            + ratio(n_pairs, count) * spread * (1 + 2 * overlap),
            testable * n_pairs * spread**2 * (1 + 2 * overlap**2),
            n_pairs * 18 * overlap**2 * spread**3,
            n_pairs * third**2 * (1 + 6 * overlap**2),
        )
        return cls(block, steep, count, mean, variance, unit, spread, form.log_pvalue(), testable)

    def cell_scores(self, cells: Cells) -> tuple[CellScores, Floats]:
        """Return the sums of the rows' scores over cells, and the scores' squared skew."""
        block = self.block
        steep = self.steep | _steep.steep_rows(block, _steep.WIDE)
        left_out = np.flatnonzero(_unusable(block, steep, LAGS, LAGS))
        y = (block.singles * ratio(1.0, self.unit * self.testable)[:, None]).reshape(-1)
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
        n_near, single = 2 * LAGS, self.bounded_variance
        shared = np.maximum(
            (variance - n_near * single) / (n_near * (n_near - 1)), _MIN_OVERLAP * single
        )
        long_run = 4 * (n_near * (n_near - 1) * shared + LAGS * single)
        usable = self.testable & (count >= MIN_SINGLES) & (variance > _NO_SPREAD)
        # Relative to the mean, so that they add to the tie groups' scores.
        precision = ratio(usable * mean**2, long_run)[:, None]
        return CellScores(
            cells.of_singles(scores) * ratio(precision, mean[:, None]),
            rows * precision,
            second * ratio(precision, variance[:, None]),
            rows * usable[:, None] / 2,
        ), ratio(ratio(np.vecdot(squares, scores), count) ** 2, variance**3)


def _unusable(block: SortedBlock, steep: Bools, before: int, after: int) -> Bools:
    """Mark the rows that lack untied, level neighbours on either side."""
    unusable = steep.copy()
    if before < after:
        unusable[:, :-1] |= steep[:, 1:]
    unusable[:, :before] = True
    if block.ties is None:
        unusable[:, -after:] = True
    else:
        unusable |= ~filled(np.maximum(block.n_singles - after, 0), steep.shape[1])
    return unusable


@dataclass(frozen=True)
class _TieGroups:
    """The groups' mean differences, which no mean effect can reach."""

    ties: Ties
    deviation: Floats  # relative to the column's mean difference
    precision: Floats
    level: Floats  # the variance that the group's own rows show, over the null's
    rows: Floats
    squared_skew: Floats
    log_pvalues: Floats
    testable: Bools

    @classmethod
    def of(cls, block: SortedBlock, ties: Ties, singles: _Singles | None) -> "_TieGroups":
        moments, size, n_columns = block.moments, ties.size, ties.n_columns
        column = np.append(ties.column, np.arange(n_columns))

        def total(values: Floats) -> Floats:
            return np.bincount(column, values, n_columns)

        pool = pool_mean = pool_variance = np.zeros(n_columns)
        if singles is not None:
            pool = singles.count * (singles.count >= MIN_POOL)
            pool_mean, pool_variance = singles.mean, singles.variance
        weight, gini = np.append(size, pool), np.append(moments.gini, pool_mean)
        mean = ratio(total(weight * gini), total(weight))
        centre = mean[column]
        pair_squares = np.append(2 * moments.squares / (size - 1), pool_variance + pool_mean**2)
        single = ratio(total(weight * pair_squares), total(weight)) - mean**2

        # The mean product of two differences that share a row, where a group has such a pair.
        triples = np.maximum(size - 2, 0)
        products = (moments.distance_squares / size - 2 * moments.squares) / (size - 1)
        own_centre = centre[: len(size)]
        centred = products - triples * own_centre * (2 * moments.gini - own_centre)
        n_triples = ties.total(triples)
        # A few triples say little, so they are mixed with the largest possible covariance.
        prior = 2 + pool / 4
        shared = (
            ties.total(centred * (size > 2)) + prior * single * np.where(pool > 0, 0.5, 0.5)
        ) / (n_triples + prior)
        shared = shared.clip(_MIN_OVERLAP * single, None)
        rest = np.maximum(single - 2 * shared, 0)
        degree = np.append(size - 1, np.full(n_columns, 2.0))
        varies = (mean > _NO_SPREAD) & (single > _NO_SPREAD * mean**2)
        precision = ratio(weight * varies[column], 4 * shared[column] + 2 * rest[column] / degree)
        share = ratio(precision, total(precision)[column])
        z = (gini - total(share * gini)[column]) * np.sqrt(precision)
        own = precision * np.append(moments.gini_variance(size), ratio(1.6 * pool_variance, pool))
        rows = np.where(weight > 3, weight / 2, 1.0 * (weight > 0))
        groups = Groups(column, n_columns, rows, share, z**2 - (1 - share) * own)

        # The skew of the scores is about the root of y's kurtosis, if that is large.
        dof = ties.total(size - 1)
        fourths = ties.total(moments.fourths * (size / (size - 1)) ** 2)
        kurtosis = ratio(fourths * dof**2, ties.total(size) * ties.total(moments.squares) ** 2)
        squared_skew = np.maximum(kurtosis, SKEW_FLOOR) / 2
        form = groups.form(squared_skew)
        if not block.categorical:
            form = groups.add_links(form, z, squared_skew)
        inflated = (1 - INFLATION * ratio(form.excess, total(weight))).clip(0.25, 1)
        testable = varies & (form.variance > 1e-9)
        form = form._replace(excess=form.excess / inflated, variance=form.variance * testable)

        tied = slice(len(size))
        tied_mean = ratio(ties.total((precision * gini)[tied]), ties.total(precision[tied]))
        relative = precision[tied] * mean[ties.column] ** 2
        deviation = ratio(moments.gini - tied_mean[ties.column], mean[ties.column])
        level = groups.weight[tied] * own[tied] + deviation**2 * relative / rows[tied]
        return cls(
            ties, deviation, relative, level, rows[tied], squared_skew, form.log_pvalue(), testable
        )

    def cell_scores(self, cells: Cells) -> tuple[CellScores, Floats]:
        """Return the sums of the groups' scores over cells, and the scores' squared skew."""
        weighted = (self.precision * self.deviation, self.precision, self.precision * self.level)
        rows = self.rows * (self.precision > 0)
        return CellScores(*map(cells.of_groups, (*weighted, rows))), self.squared_skew
