"""Spread scores for a column whose mean no line can follow: the differences of neighbours."""

from dataclasses import replace

import numpy as np

from ..._utils._arrays import Bools, Floats, ratio
from ..._utils._segments import either_side, with_next
from .._constants import MAX_DRIFT
from ._deviations import Deviations, Spread
from ._stretches import Stretches


def between_neighbours(
    others: Spread, deviations: Deviations, edges: Floats, stretches: Stretches, is_rough: Bools
) -> Spread:
    """Score the values of the rough columns' ``stretches`` by their edges to those beside them.

    The other columns keep their scores, whose arrays are taken over.
    """
    block, scores, columns = others.layout.block, others.scores, stretches.columns
    differences = edges.take(stretches.chosen)
    np.minimum(differences, 1, out=differences)  # the range of y, but for its wild values
    kept = _are_flat(stretches, differences)
    differences *= kept
    n_kept = columns.sum(kept)
    bound = deviations.bound_for(ratio(columns.sum(differences), n_kept))
    np.minimum(differences, columns.repeat(bound), out=differences)
    count, means = either_side(kept), either_side(differences)
    del kept, differences
    means /= np.maximum(count, 1)
    assert scores.sizes is not None
    scores.sizes[block.columns.repeat(is_rough)] = 0
    scores.sizes[stretches.chosen], scores.means[stretches.chosen] = count / 2, means
    scores.mean_squares[stretches.chosen] = np.square(means, out=means)
    of_rows = others.of_rows
    if of_rows is not None:
        own = block.for_each_row(np.where(scores.sizes > 0, scores.means, np.nan))
        of_rows = np.where(is_rough.repeat(block.width), own, of_rows)
    # Two differences that share a row correlate by a half at most.
    overlap = ratio(columns.sum(count == 2), n_kept)
    effect = is_rough * (1 + overlap) / (1 - overlap / 4)
    return replace(others, of_rows=of_rows, overlap_effect=effect)


def _are_flat(stretches: Stretches, differences: Floats) -> Floats:
    """Return 1 where the mean can hardly move between a value and the next, and else 0."""
    values, columns, x = stretches.values, stretches.columns, stretches.x()
    y_squares = stretches.centred(stretches.layout.block.tamed_means.take(stretches.chosen))[1]
    # The ratio of the standard deviations is the slope of a line, and is steep for a step too.
    slopes = np.sqrt(ratio(y_squares, stretches.centred(x)[1]))
    adjacent = stretches.are_adjacent(columns)
    distances = with_next(np.subtract, x, ~adjacent)
    del x
    kept = adjacent.astype(np.float64)
    typical = ratio(values.sum(either_side(differences * kept)), values.sum(either_side(kept)))
    drift = values.repeat(ratio(slopes, typical))
    np.maximum(drift[:-1], drift[1:], out=drift[:-1])
    kept *= np.multiply(drift, distances, out=drift) <= MAX_DRIFT
    del drift
    # Where rows are sparse the mean may turn unseen, so the whole column's slope counts too.
    slope = ratio(stretches.by_column(slopes), stretches.by_column(np.sign(slopes)))
    distances *= columns.repeat(slope)
    for _ in range(2):
        typical = ratio(columns.dot(differences, kept), columns.sum(kept))
        kept *= distances <= columns.repeat(MAX_DRIFT * typical)
    return kept
