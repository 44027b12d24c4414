"""The null that the mean of y is the same at every x, though the spread may not be.

Each form is judged twice, and the larger p-value stands: against rows that are all alike, which
allows for skew, and against the variance that its own terms show, which allows for unequal spread.
"""

import numpy as np

from .._arrays import Floats, ratio
from .._order import SortedBlock, Ties
from ._groups import Groups
from ._scales import CellScores, ScoreLaw, over_all_widths, scale_cells
from ._tails import Form, combine_independent

MIN_SINGLES = 7
_NO_VARIANCE = 1e-24  # what centring leaves of equal scores


def mean_log_pvalues(block: SortedBlock, multiscale: bool) -> Floats:
    """Test each column of a block."""
    law, ties = block.target.bounded, block.ties
    scores = law.scores(block.singles)
    scores.reshape(-1)[block.padding] = 0
    squares = np.square(scores)
    cells = _cell_scores(block, scores, squares) if multiscale and not block.categorical else None
    if ties is None:
        log_pvalues = _test_neighbours(block, scores, squares)
    else:
        log_pvalues = _test_groups(block, ties, scores, squares)
        tested = (block.n_singles >= MIN_SINGLES) & (not block.categorical)
        if tested.any():
            # The groups' test has already compared the untied rows, as a whole, with the rest.
            scores -= ratio(scores.sum(axis=1), block.n_singles)[:, None]
            scores.reshape(-1)[block.padding] = 0
            neighbours = _test_neighbours(block, scores, np.square(scores, out=squares))
            log_pvalues = combine_independent(neighbours, log_pvalues, tested * single_share(block))
    if cells is None:
        return log_pvalues
    null = ScoreLaw(law.skew**2, unequal_spread=not law.two_valued)
    return over_all_widths(cells, null, log_pvalues)


def single_share(block: SortedBlock) -> Floats:
    """Return the weight of the untied rows' test, against that of the groups' test."""
    n_rows = block.target.n_rows
    return block.n_singles / n_rows


def _test_neighbours(block: SortedBlock, scores: Floats, squares: Floats) -> Floats:
    """Test the sum of products of neighbours, among the untied rows."""
    count = np.maximum(block.n_singles, 1)
    variance, third = squares.sum(axis=1) / count, np.vecdot(squares, scores) / count
    excess = np.vecdot(scores[:, 1:], scores[:, :-1]) + variance
    pairs = (count - 1) * (variance > _NO_VARIANCE)
    alike = Form(excess, pairs * variance**2, 0.0, count * third**2).log_pvalue()
    if block.target.bounded.two_valued:
        return alike
    # As in a t test, the products' scatter is taken about their own mean.
    own_variance = np.vecdot(squares[:, 1:], squares[:, :-1]) - excess**2 / count
    own_variance = np.maximum(own_variance, excess**2 * 1e-6 / count)
    return np.maximum(alike, Form(excess, own_variance).log_pvalue())


def _test_groups(block: SortedBlock, ties: Ties, scores: Floats, squares: Floats) -> Floats:
    law, sums = block.target.bounded, block.score_sums
    size = np.append(ties.size, block.n_singles)
    first = np.append(sums.first, scores.sum(axis=1))
    second = np.append(sums.second, squares.sum(axis=1))
    fourth = np.append(sums.fourth, np.vecdot(squares, squares))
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
    unequal = Form(alike.excess, variance, skew * variance**1.5)
    if not block.categorical:
        alike = groups.add_links(alike, z, law.skew**2)
        unequal = groups.add_links(unequal, z, 0.0, level)
    if law.two_valued:
        return alike.log_pvalue()
    return np.maximum(alike.log_pvalue(), unequal.log_pvalue())


def _cell_scores(block: SortedBlock, scores: Floats, squares: Floats) -> CellScores:
    cells = scale_cells(block)
    total, second = cells.of_singles(scores), cells.of_singles(squares)
    rows = cells.count(block.padding)
    if block.ties is not None:
        total += cells.of_groups(block.score_sums.first)
        second += cells.of_groups(block.score_sums.second)
        rows += cells.of_groups(block.ties.size)
    return CellScores(total, rows, second, rows)
