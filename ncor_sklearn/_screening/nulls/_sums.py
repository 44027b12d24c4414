"""One pass over a block's values leaves all that the tests need."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Bools, Floats, clamp, ratio, row_sums, weighted
from ..._utils._segments import Segments, with_next
from .._constants import HEAVY_TAIL_GUARD, LEAST_COPIES_SHARE, PLAIN_LABEL_Z
from ..order import Layout, Weights
from ._analysis import Analysis, analyse
from ._law import ScoreLaw
from ._scores import Scores
from ._weights import Clustering, weigh_values

_NO_VARIANCE = 1e-12  # below this share of the mean square, a variance is rounding error


class Neighbours(NamedTuple):
    """Of each column's products of neighbouring units, for scores with pooled variance 1."""

    n_pairs: Floats
    excess: Floats  # their sum, less what centring makes it
    squares: Floats


class Scatter(NamedTuple):
    """Of cells or levels: what their own variances are made from."""

    squares: Floats  # Σ w·|score|² over the rows; for levels about the column's mean
    variance_weights: Floats  # the variance of the part's total, over that of a row


class NullSums(NamedTuple):
    """Of k columns: all that their p-values are made from."""

    analysis: Analysis
    law: ScoreLaw
    variance: Floats  # pooled over the units
    n_units: Floats  # the rows of a level count as units of their own
    cells: Scatter  # (k, the finest cells and the gaps)
    levels: Scatter  # flat
    neighbours: Neighbours
    guard_share: Floats  # θ: how much of the raw squares guards the far tail under one law
    design_effect: Floats  # of a typical row
    are_totals: Bools  # then the squares are the parts' variances


class ColumnSums(NamedTuple):
    """Of k columns."""

    null: NullSums
    label_share: Floats  # λ: how much more equal values agree than neighbouring ones
    acts_as_label: Bools  # λ is plain, and the larger part of ρ
    may_be_copies: Bools  # λ is plain, and no small part of ρ
    # For effect sizes, in which every row counts the same:
    by_rows: Analysis
    row_variance: Floats
    weightings: tuple[Weights, Weights]  # by rows, and for the test


def sum_scores(
    scores: Scores, layout: Layout, design_effect: Floats | None, are_residuals: bool
) -> ColumnSums:
    """``design_effect`` divides the weights of each column's rows."""
    columns, k = layout.block.columns, layout.block.n_columns
    of_rows = layout.by_rows if scores.sizes is layout.block.sizes else layout.weigh(scores.sizes)
    clustering = Clustering.of(scores, of_rows, layout)
    weights = weigh_values(of_rows, layout, clustering, design_effect)
    analysis = by_rows = analyse(scores, weights, layout)
    squares = layout.cells.sum(weighted(scores.mean_squares, weights.values)).reshape(k, -1)
    raw_squares = row_sums(squares)
    centred_squares = raw_squares - weights.total * np.vecdot(analysis.mean, analysis.mean)
    n_units, of_units = weights.total, centred_squares
    if clustering is not None and weights.values is not None:
        of_tied = weights.values.take(clustering.tied)
        n_units = n_units - clustering.columns.sum(of_tied - np.minimum(of_tied, 1.0))
        of_units = of_units - clustering.columns.dot(of_tied, clustering.within)
    # A few dozen units show a skewed score's variance badly, so that of the rows is a floor.
    row_variance = centred_squares * weights.per_total
    variance = np.maximum(ratio(of_units, n_units - 1), row_variance)
    variance *= centred_squares > _NO_VARIANCE * raw_squares
    if weights is not of_rows:
        by_rows = analyse(scores, of_rows, layout)
        row_variance = variance_of_rows(scores, by_rows, columns)

    cells = Scatter(squares, analysis.cell_weights[:, -squares.shape[1] :])
    levels = Scatter(_level_squares(scores, layout, analysis, centred_squares), weights.levels)
    scatter = (levels.squares - analysis.level_between)[layout.parts.last]
    # Units that all have one score must not agree by their rounding errors.
    scale = ratio(scatter > _NO_VARIANCE * raw_squares, variance)
    neighbours, pair_weight = _neighbours(scores, weights, layout, analysis.mean, scale, scatter)
    label_share, (acts_as_label, may_be_copies) = np.zeros(k), np.zeros((2, k), dtype=bool)
    typical_effect = np.ones(k) if design_effect is None else design_effect
    if clustering is not None:
        correlation, agreement = clustering.correlation, ratio(neighbours.excess, pair_weight)
        label_share = clamp(correlation - agreement, 0, correlation)
        is_plain = label_share * clustering.precision > PLAIN_LABEL_Z * scores.law.square_trace**0.5
        acts_as_label = is_plain & (label_share > agreement)
        may_be_copies = is_plain & (label_share > LEAST_COPIES_SHARE * correlation)
        typical_effect = typical_effect * (1 + clustering.typical_others * label_share)
        of_cells, of_levels = _variance_weights(weights, clustering, label_share, layout)
        cells, levels = Scatter(squares, of_cells), Scatter(levels.squares, of_levels)
    # A third is enough for independent scores (Delyon, 2009), and copies need all.
    guard_share = (1 + 2 * label_share) / 3
    if analysis.mean.shape[1] > 1:  # `class_form` takes all of them off the statistic
        guard_share = np.ones(k)
    elif are_residuals:
        between = by_rows.between[:, 0] * of_rows.per_total * layout.ordered
        squared_cv = ratio(row_variance - between, np.square(by_rows.mean[:, 0]) + between)
        guard_share = clamp(HEAVY_TAIL_GUARD * squared_cv, guard_share, 1)
    law = scores.law.for_columns(k)
    null = NullSums(
        analysis,
        law,
        variance,
        n_units,
        cells,
        levels,
        neighbours,
        guard_share,
        typical_effect,
        np.zeros(k, dtype=bool),
    )
    row_variance = row_variance * (variance > 0)
    return ColumnSums(
        null,
        label_share,
        acts_as_label,
        may_be_copies,
        by_rows,
        row_variance,
        (of_rows, weights),
    )


def variance_of_rows(scores: Scores, by_rows: Analysis, columns: Segments) -> Floats:
    squares, sizes = scores.mean_squares, scores.sizes
    total = columns.sum(squares) if sizes is None else columns.dot(sizes, squares)
    return np.maximum(ratio(total, by_rows.weight) - np.vecdot(by_rows.mean, by_rows.mean), 0)


def mean_of_units(scores: Scores, weights: Weights, layout: Layout) -> Floats:
    totals = scores.totals(weights.units, layout.block.columns)
    return ratio(totals, weights.levels[layout.parts.last]).T


def _neighbours(
    scores: Scores,
    weights: Weights,
    layout: Layout,
    mean: Floats,
    scale: Floats,
    scatter: Floats,
) -> tuple[Neighbours, Floats]:
    """Also return the pairs' total weight.

    ``scale`` is 1/σ², and ``scatter`` the units' Σ w·|s − their mean|².
    """
    columns = layout.block.columns
    if len(layout.levels):  # or the units would agree whenever a level differs from them
        mean = mean_of_units(scores, weights, layout)
    products = scores.neighbour_products(mean, columns)
    pair_weight = count = (columns.lengths - 1).astype(np.float64)
    if weights.units is not None:
        pairs = with_next(np.multiply, weights.units, columns.last)
        products *= np.sqrt(pairs, out=pairs)
        pair_weight, count = columns.sum(pairs), columns.sum(np.minimum(pairs, 1, out=pairs))
    # Centring lowers each product by the variance of the mean.
    of_mean = ratio(scatter, np.square(weights.levels[layout.parts.last]))
    excess = (columns.sum(products) + pair_weight * of_mean) * scale
    squares = columns.dot(products, products) * scale * scale
    return Neighbours(count, excess, squares), pair_weight


def _level_squares(scores: Scores, layout: Layout, analysis: Analysis, total: Floats) -> Floats:
    if not len(layout.levels):
        return total
    within = scores.variances(layout.part_values)
    return layout.with_rest(analysis.level_weights * within + analysis.level_between, total)


def _variance_weights(
    weights: Weights, clustering: Clustering, label_share: Floats, layout: Layout
) -> tuple[Floats, Floats]:
    """Return Σ w·(1 + eλ)/(1 + eρ) for the finest cells and for the levels.

    It runs from Σ w/(1 + eρ) at λ = 0 to Σ w at λ = ρ, in a line.
    """
    assert weights.values is not None
    terms, share = weights.values / clustering.inflation, ratio(label_share, clustering.correlation)
    cells = layout.cells.sum(terms).reshape(len(share), -1)
    levels = layout.with_rest(terms[layout.part_values], row_sums(cells))
    cells += share[:, None] * (weights.cells[:, -cells.shape[1] :] - cells)
    levels += layout.parts.repeat(share) * (weights.levels - levels)
    return cells, levels
