"""The null that the mean of y is the same at every x, though the spread may not be.

Each form is judged twice, and the larger p-value stands: against rows that are all alike, which
allows for skew, and against the variance that its own terms show, which allows for unequal spread.
"""

import numpy as np

from .._arrays import Floats, ratio, row_dots, row_sums
from .._order import Cells, SortedBlock, Ties
from ._groups import Groups
from ._scales import CellScores, ScoreLaw, over_all_widths
from ._tails import Form, combine_independent, weakest

MIN_SINGLES = 7
# Continuity corrections, in standard errors: for each unit of excess kurtosis per row, and for
# the chance that all rows of the dominant group fall on one side.
_JUMP, _COINS = 1.8, 9.0
_NO_VARIANCE = 1e-24  # what centring leaves of equal scores


def mean_log_pvalues(block: SortedBlock, cells: Cells | None) -> Floats:
    """Test each column of a block: adjacent rows, and with ``cells`` every width."""
    law, ties = block.target.law, block.ties
    scores = block.target.scores(block.singles)
    squares = np.square(scores)
    cell_scores = None if cells is None else _cell_scores(block, cells, scores, squares)
    if ties is None:
        log_pvalues = _test_neighbours(block, scores, squares, 1.0, law.skew)
    else:
        log_pvalues = _test_groups(block, ties, scores, squares)
        share = single_share(block)
        if share.any():
            # The groups' test has already compared the untied rows, as a whole, with the rest.
            count = np.maximum(block.n_singles, 1)
            scores = scores - (row_sums(scores) / count)[:, None]
            np.copyto(scores, 0, where=~block.present)
            np.square(scores, out=squares)
            variance, third = row_sums(squares) / count, row_dots(squares, scores) / count
            neighbours = _test_neighbours(block, scores, squares, variance, third)
            log_pvalues = combine_independent(neighbours, log_pvalues, share)
    if cell_scores is None:
        return log_pvalues
    null = ScoreLaw(law.skew**2, unequal_spread=not law.two_valued, jump=_jump(block))
    return over_all_widths(cell_scores, null, log_pvalues)


def single_share(block: SortedBlock) -> Floats:
    """Return the weight of the untied rows' test, against that of the groups' test."""
    tested = (block.n_singles >= MIN_SINGLES) & (not block.categorical)
    return tested * block.n_singles / block.target.n_rows


def _jump(block: SortedBlock) -> float:
    """A few loud rows, all clipped to one size, move a form in jumps, as tossed coins would."""
    return _JUMP * max(block.target.law.kurtosis - 3, 0) / block.target.n_rows


def _test_neighbours(
    block: SortedBlock,
    scores: Floats,
    squares: Floats,
    variance: Floats | float,
    third: Floats | float,
) -> Floats:
    """Test the sum of products of neighbours, among the untied rows."""
    count = np.maximum(block.n_singles, 1.0)
    excess = row_dots(scores[:, 1:], scores[:, :-1]) + variance
    pairs = (count - 1) * (variance > _NO_VARIANCE)
    alike = Form(excess, pairs * variance**2, 0.0, count * third**2)
    if block.target.law.two_valued:
        return alike.log_pvalue()
    # As in a t test, the products' scatter is taken about their own mean.
    of_mean = excess * excess / count
    scatter = np.maximum(row_dots(squares[:, 1:], squares[:, :-1]) - of_mean, 1e-6 * of_mean)
    return weakest(alike, Form(excess - _jump(block) * np.sqrt(scatter), scatter))


def _test_groups(block: SortedBlock, ties: Ties, scores: Floats, squares: Floats) -> Floats:
    law, sums = block.target.law, block.score_sums
    size = block.sizes_with_pools
    first = np.append(sums.first, row_sums(scores))
    second = np.append(sums.second, row_sums(squares))
    fourth = np.append(sums.fourth, row_dots(squares, squares))
    z = ratio(first, np.sqrt(size))
    share = size / block.target.n_rows
    own = ratio(second - z**2, size - 1)
    groups = Groups(ties, size, share, z**2, own)
    alike = groups.form(law.skew**2, law.step)
    level = ratio(second, size)
    level_squared = ratio(second**2 - fourth, size * (size - 1))
    unbiased, generous = groups.variance(level, level_squared), groups.variance(level, level**2)
    skew = ratio(groups.third(level), np.maximum(generous, 0) ** 1.5)
    # If one small group dominates, its rows say little about their own variance.
    variance = np.maximum(unbiased + (generous - unbiased) * np.minimum(skew**2 / 4, 1), 0)
    # A group of four loud rows, clipped to one size, agrees in sign one time in eight.
    dominance = np.square(groups.weight * np.square((1 - share) * level))
    coins = 4 * groups.total(dominance * np.exp2(-np.minimum(size, 60)))
    jump = (_jump(block) + _COINS * ratio(coins, generous**2)) * np.sqrt(variance)
    unequal = Form(alike.excess - jump, variance, skew * variance**1.5)
    if not block.categorical:
        alike = groups.add_links(alike, z, law.skew**2)
        unequal = groups.add_links(unequal, z, 0.0, level)
    if law.two_valued:
        return alike.log_pvalue()
    return weakest(alike, unequal)


def _cell_scores(block: SortedBlock, cells: Cells, scores: Floats, squares: Floats) -> CellScores:
    total, second = cells.of_singles(scores), cells.of_singles(squares)
    rows = cells.n_singles()
    if block.ties is not None:
        total += cells.of_groups(block.score_sums.first)
        second += cells.of_groups(block.score_sums.second)
        rows += cells.of_groups(block.ties.size)
    return CellScores(total, rows, second, rows)
