"""The spread test is the mean test on bounded absolute residuals. This picks each column's fit.

It is the simplest that leaves no pattern in the residuals:

1. one median for all rows;
2. a median for each value, if the values are large;
3. a robust line in each stretch of the column;
4. the neighbouring value, wherever the mean cannot move much between the two.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, Ints, quotient, ratio, row_counts
from .._constants import (
    COMMON_SHARE,
    MAX_LABEL_SHARE,
    MAX_REPEATS,
    MEDIANS_SHARE,
    MIN_ROWS_FOR_FIT,
    MISFIT_Z,
    MOST_MISFIT_Z,
    ONE_CELL_LEVEL,
)
from ..order import Layout
from ._analysis import analyse
from ._deviations import Deviations, Fit, Spread, about_fit, about_one_median
from ._lines import Lines
from ._rough import between_neighbours
from ._scores import NumericScores
from ._stretches import Stretches
from ._sums import ColumnSums

_BARELY_CLIPPED = 0.95  # of the variance is left, and clipping is not worth its pass
# One median takes fewer passes. That pays for scoring the other columns apart, and so twice, if
# they have this many values fewer.
_MIN_UNMOVED_VALUES = 2**15
_NONE = np.empty(0, dtype=np.intp)


class _Hints(NamedTuple):
    """What the mean test says of each column."""

    moved: Bools  # one median leaves a pattern
    design_effect: Floats
    label_share: Floats


def spread_scores(
    layout: Layout, deviations: Deviations, mean: ColumnSums, edges: Floats
) -> Iterator[tuple[Ints | None, Spread]]:
    """Yield columns and their scores. None stands for all, and −1 for one that is scored again.

    ``mean`` are the sums of the mean test, and ``edges`` the differences of neighbouring values.
    """
    columns = layout.block.columns
    moved = _moves_the_mean(layout, deviations, mean)
    chosen, hints = moved.nonzero()[0], _Hints(moved, mean.null.design_effect, mean.label_share)
    if not len(chosen):
        yield None, about_one_median(layout, deviations)
    elif columns.size - 2 * int(columns.lengths.dot(moved)) < _MIN_UNMOVED_VALUES:
        yield None, _about_own_fits(layout, deviations, hints, edges)
    else:
        yield np.where(moved, -1, np.arange(columns.count)), about_one_median(layout, deviations)
        hints, edges = _Hints._make(each[chosen] for each in hints), edges[columns.entries(chosen)]
        yield chosen, _about_own_fits(layout.take(chosen), deviations, hints, edges)


def _moves_the_mean(layout: Layout, deviations: Deviations, mean: ColumnSums) -> Bools:
    """Tell whether one median leaves a pattern: in cells, in levels or between neighbours."""
    block, analysis, variance = layout.block, mean.by_rows, deviations.raw_variance
    if deviations.variance < _BARELY_CLIPPED * variance:  # a heavy tail would hide a shift
        signed = block.tamed.clip(-deviations.bound, deviations.bound)
        means = block.means(signed, signed if block.zeros is None else deviations.signed())
        scores = NumericScores(means, means, block.sizes)
        analysis, variance = analyse(scores, layout.by_rows, layout), deviations.variance
    # A shift moves the absolute residuals by its square, so on many rows a faint one is harmless.
    # A level may have few rows whatever the table has.
    limit = min(max(math.sqrt(block.target.n_rows / 50), MISFIT_Z), MOST_MISFIT_Z)
    z = np.array([limit] * (analysis.df.shape[1] - 1) + [MISFIT_Z])
    noise = variance * mean.null.design_effect
    agree = mean.null.neighbours.excess > limit * np.sqrt(mean.null.neighbours.n_pairs + 1)
    # Nor is an effect faint if a few rows hold it all.
    finest = slice(-layout.most_cells - 1, None)
    in_cells = quotient(
        np.square(analysis.cell_totals[:, 0, finest]), analysis.cell_weights[:, finest]
    )
    agree |= in_cells.max(axis=1) > 2 * np.log(layout.n_cells / ONE_CELL_LEVEL) * noise
    return analysis.exceeds(z, noise) | (agree & layout.ordered)


def _about_own_fits(layout: Layout, deviations: Deviations, hints: _Hints, edges: Floats) -> Spread:
    block, moved = layout.block, hints.moved
    columns, sizes = block.columns, block.sizes
    if sizes is None:
        return _about_lines(layout, deviations, edges, moved, moved)
    fewest = MIN_ROWS_FOR_FIT * np.where(layout.many_valued, 1.0, hints.design_effect)
    large = (sizes >= columns.repeat(fewest)).nonzero()[0]
    column, of_large = layout.column_of(large), sizes[large]
    # One huge value, such as the zeros, says nothing about the size of the others.
    largest = columns.max(sizes)
    large_share = ratio(
        np.bincount(column, of_large, block.n_columns) - largest, block.target.n_rows - largest
    )
    is_label = moved & (hints.label_share > MAX_LABEL_SHARE) & (large_share >= 0.5)
    if np.count_nonzero(is_label):
        large_share *= ~is_label | (_share_of_repeats(layout) < MAX_REPEATS)
    on_lines = moved & (large_share < MEDIANS_SHARE) & layout.ordered
    has_median = (moved & ~on_lines)[column]
    if not np.count_nonzero(on_lines):
        return about_fit(layout, deviations, Fit.of(block, moved, large[has_median]))
    # A line cannot serve the gaps, nor should one common value set it.
    is_apart = layout.is_level[large] & (of_large >= COMMON_SHARE * block.target.n_rows)
    is_apart |= large == np.where(layout.has_gaps, columns.last, -1)[column]
    has_median |= is_apart & on_lines[column]
    spare = large[(on_lines & (large_share >= 0.5))[column] & ~has_median]
    return _about_lines(layout, deviations, edges, moved, on_lines, large[has_median], spare)


def _share_of_repeats(layout: Layout) -> Floats:
    """Return the share of the units' rows that repeat another's x and y."""
    block = layout.block
    assert block.values is not None
    repeats = ~block.is_new.reshape(-1)
    repeats[1:] &= block.tamed[1:] == block.tamed[:-1]
    repeats &= block.values.repeat(~layout.is_level)
    of_units = row_counts(repeats.reshape(block.shape))
    return ratio(of_units, layout.by_rows.levels[layout.parts.last])


def _about_lines(
    layout: Layout,
    deviations: Deviations,
    edges: Floats,
    moved: Bools,
    on_lines: Bools,
    apart: Ints = _NONE,
    spare: Ints = _NONE,
) -> Spread:
    """The values ``apart`` have medians. So do the ``spare`` ones if their column's lines fail."""
    block, medians = layout.block, apart
    lines = Lines.of(Stretches.of(layout, on_lines, apart))
    misses = lines.misses()
    is_rough = lines.stretches.by_column(lines.n_rows * (misses - 0.5)) > 0
    is_rough |= lines.leave_a_pattern()
    if len(spare) and np.count_nonzero(is_rough):
        column, to_medians = layout.column_of(spare), np.zeros(block.n_columns, dtype=bool)
        to_medians[column] = is_rough[column]
        medians = np.sort(np.append(apart, spare[is_rough[column]]))
        misses |= to_medians.repeat(len(misses) // block.n_columns)
        is_rough &= ~to_medians
    about_lines = None
    if deviations.keep_rows and is_rough.any():
        fit = Fit.of(block, moved, medians, lines, lines.n_rows > 0)
        about_lines = about_fit(layout, deviations, fit).of_rows
    fit = Fit.of(block, moved, medians, lines, ~misses)
    del lines  # as large as the block, several times over
    spread = about_fit(layout, deviations, fit)
    if not np.count_nonzero(is_rough):
        return spread
    del fit
    stretches = Stretches.of(layout, is_rough, apart)
    spread = between_neighbours(spread, deviations, edges, stretches, is_rough)
    if about_lines is None or spread.of_rows is None:
        return spread
    of_rows = np.where(is_rough.repeat(block.width), about_lines, spread.of_rows)
    return replace(spread, of_rows_about_lines=of_rows)
