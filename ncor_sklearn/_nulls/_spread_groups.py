"""The spread inside a column's tie groups, which no mean effect can reach.

A group's Gini mean difference has the same expectation at every group size, for any noise.
"""

from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Floats, ratio
from .._order import Cells, Moments, SortedBlock, Ties
from ._groups import Groups
from ._level import NO_SPREAD
from ._scales import CellScores
from ._spread_singles import MIN_OVERLAP, SingleSpreads

# A real effect raises the estimated null variance four times as much as it would in a score
# test of the mean. This much of that is taken back.
_INFLATION = 1.25
_MIN_POOL = 16  # untied rows, for them to be compared with the groups
_PRIOR = 4  # triples
_MIN_KURTOSIS = 3.0  # the normal law's


@dataclass(frozen=True)
class GroupSpreads:
    """The test that the groups' spreads differ, and each group's score."""

    deviation: Floats  # relative to the column's mean difference
    precision: Floats
    level: Floats  # the variance that the group's own rows show, over the null's
    rows: Floats  # independent ones: a difference takes two
    squared_skew: Floats
    pool_contrast: Floats  # the untied rows against the groups, in standard errors
    log_pvalues: Floats
    testable: Bools

    @classmethod
    def of(cls, block: SortedBlock, ties: Ties, singles: SingleSpreads | None) -> "GroupSpreads":
        moments, size, total = block.moments, ties.size, ties.total_with_pools
        column, tied = np.append(ties.column, np.arange(ties.n_columns)), slice(len(size))
        pool = pool_mean = pool_variance = pool_error = np.zeros(ties.n_columns)
        if singles is not None:
            pool = singles.count * (singles.count >= _MIN_POOL)
            pool_mean, pool_variance = singles.raw_mean, singles.raw_variance
            pool_error = singles.raw_error
        weight, gini = np.append(size, pool), np.append(moments.gini, pool_mean)
        pair_squares = np.append(2 * moments.squares / (size - 1), pool_variance + pool_mean**2)
        n_used = total(weight)
        mean = ratio(total(weight * gini), n_used)
        single = ratio(total(weight * pair_squares), n_used) - mean**2
        varies = (mean > NO_SPREAD) & (single > NO_SPREAD * mean**2)
        shared = _shared_covariance(moments, ties, mean, single, pool)
        shared, rest = shared[column], np.maximum(single - 2 * shared, 0)[column]

        degree = np.append(size - 1, np.full(ties.n_columns, 2.0))
        precision = ratio(weight * varies[column], 4 * shared + 2 * rest / degree)
        share = ratio(precision, total(precision)[column])
        root = np.sqrt(precision)
        own = precision * np.append(block.gini_variance, pool_error)
        rows = np.where(weight > 3, weight / 2, weight > 0)
        groups = Groups(ties, rows, share, ((gini - total(share * gini)[column]) * root) ** 2, own)

        pools = slice(len(size), None)
        squared_skew = _squared_skew(moments, ties)
        quartic = _quartic(np.maximum(weight, 4), shared * precision, rest * precision)
        # The groups say nothing of heavy tails that have all fallen among the untied rows.
        quartic = np.append((groups.weight * quartic / 2)[tied], np.maximum(own[pools], 1))
        level = np.append(np.ones(len(size)), np.sqrt(quartic[pools]))
        form = groups.form(squared_skew, level=level, level_squared=quartic)
        inflated = (1 - _INFLATION * ratio(form.excess, n_used)).clip(0.25, 1)
        form = form._replace(excess=form.excess / inflated)
        tied_mass = ties.total(precision[tied])
        tied_mean = ratio(ties.total((precision * gini)[tied]), tied_mass)
        deviation = moments.gini - tied_mean[ties.column]
        if not block.categorical:
            form = groups.add_links(form, (gini - tied_mean[column]) * root, squared_skew)
        testable = varies & (form.variance > 1e-9)
        log_pvalues = form._replace(variance=form.variance * testable).log_pvalue()

        noise = ratio(np.maximum(own[pools], 1), precision[pools]) + ratio(1.0, tied_mass)
        contrast = ratio((pool_mean - tied_mean) * (pool > 0), np.sqrt(noise))
        level = (groups.weight * own)[tied] + deviation**2 * (precision / rows.clip(1))[tied]
        centre = mean[ties.column]
        relative = ratio(deviation, centre), precision[tied] * centre**2
        return cls(*relative, level, rows[tied], squared_skew, contrast, log_pvalues, testable)

    def cell_scores(self, cells: Cells) -> tuple[CellScores, Floats]:
        """Return the sums of the groups' scores over cells, and the scores' squared skew."""
        weighted = (self.precision * self.deviation, self.precision, self.precision * self.level)
        rows = self.rows * (self.precision > 0)
        return CellScores(*map(cells.of_groups, (*weighted, rows))), self.squared_skew


def _shared_covariance(
    moments: Moments, ties: Ties, mean: Floats, variance: Floats, pool: Floats
) -> Floats:
    """Estimate the covariance of two differences that share a row."""
    size, centre = ties.size, mean[ties.column]
    products = (moments.distance_squares / size - 2 * moments.squares) / (size - 1)
    centred = products * (size > 2) - (size - 2) * centre * (2 * moments.gini - centre)
    # A few triples say little, so they are mixed with the largest covariance there can be.
    prior = _PRIOR + pool / 4
    shared = (ties.total(centred) + prior * variance / 2) / (ties.total(size - 2) + prior)
    return np.maximum(shared, MIN_OVERLAP * variance)


def _quartic(size: Floats, shared: Floats, rest: Floats) -> Floats:
    """Return the null variance of the mean product of two disjoint differences in a group."""
    mixed = (64 * shared * rest + 16 * rest * rest / (size - 3)) / (size - 2)
    return (32 * shared * shared + mixed) / (size * (size - 1))


def _squared_skew(moments: Moments, ties: Ties) -> Floats:
    """Return that of a group's score, per independent row. It is about half of y's kurtosis."""
    size = ties.size
    # Heavy tails show in each group's two extreme rows. The rest add about 2.
    above, below = (moments.high - moments.mean) ** 2, (moments.mean - moments.low) ** 2
    variance = ratio(ties.total(moments.squares), ties.total(size - 1))
    # Scatter far beyond that is a second outlier on the same side.
    hidden = moments.squares - above - below - 4 * (size - 2) * variance.repeat(ties.count)
    hidden = np.maximum(hidden, 0)
    fourths = above * above + below * below + hidden * np.minimum(hidden, np.maximum(above, below))
    fourths = ties.total(fourths * (size / (size - 1)) ** 2)
    kurtosis = ratio(
        fourths + 2 * ties.total(size - 2) * variance**2, ties.total(size) * variance**2
    )
    # Outliers differ in size, and the largest two make a bigger jump than their moments show.
    return (np.maximum(kurtosis, _MIN_KURTOSIS) + np.maximum(kurtosis - 50, 0)) / 2
