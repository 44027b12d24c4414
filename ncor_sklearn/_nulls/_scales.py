"""The test at every neighbourhood width.

The first K cosines over a column's cells span the curves that change over about 1/K of its
rows, so their summed squares are nCor's products taken over neighbourhoods of that width.
"""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from .._arrays import Bools, Floats, Ints, ratio, row_sums
from .._order import Cells, SortedBlock
from ._tails import Form, combine_dependent, weakest

# Odd, with small factors for the transform. Cells have three rows or more, and number about 2√N.
_LADDER = np.array([3, 5, 9, 15, 21, 35, 75, 135, 275, 525, 1125])
_MIN_ROWS = np.array([0, 15, 27, 45, 100, 250, 900, 3000, 20_000, 100_000, 500_000])
_TERMS = np.array([1, 2, 3, 5, 9, 17, 35, 65, 129, 257, 513])
# Broad trends are the commonest, and the one cosine must keep up with a test for a line.
WEIGHTS = np.array([3.5, 1.3, 1, 1, 1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.5])
ADJACENT_WEIGHT = 1.0


def scale_cells(block: SortedBlock) -> Cells:
    """Cut the columns as finely as the widths need, and a table of class counts allows."""
    totals = block.target.class_counts
    min_rows = np.maximum(_MIN_ROWS, _LADDER * (1 if totals is None else len(totals)))
    min_rows[0] = 0
    return Cells.of(block, _LADDER, min_rows)


class CellScores(NamedTuple):
    """Sums over each cell of scores with mean 0, weighted by precision."""

    total: Floats  # (k, n_cells), or (k, n_classes, n_cells)
    precision: Floats  # the variance of `total` under the null
    squares: Floats  # the same variance, as the cell's own rows show it
    rows: Floats  # independent rows


class ScoreLaw(NamedTuple):
    """What the null needs to know of the scores."""

    squared_skew: Floats | float
    trace: float = 1.0  # for vector scores, scaled so that the trace of Σ² is 1: that of Σ
    cubic_trace: float = 1.0  # and that of Σ³
    unequal_spread: bool = False  # whether the null allows it
    inflation: float = 0.0  # how much a real effect raises the estimated variance


def over_all_widths(cells: CellScores, law: ScoreLaw, adjacent: Floats) -> Floats:
    """Merge the tests of every width with ``adjacent``, the test of neighbouring rows."""
    occupied = cells.precision > 0
    n_cells = np.count_nonzero(occupied, axis=1)
    n_widths = int(_TERMS.searchsorted((n_cells.max() - 1) // 2, side="right"))
    if not n_widths:
        return adjacent
    total = cells.total.reshape(len(occupied), -1, occupied.shape[1])
    usable = 2 * _TERMS[:n_widths] < n_cells[:, None]
    spectra = _spectra(total, cells, occupied, n_cells, int(_TERMS[n_widths - 1]))
    log_pvalues = _test_widths(spectra, cells, law, n_cells, _TERMS[:n_widths])
    weights = WEIGHTS[:n_widths] * usable
    # With few cells, the test of the groups is the one that covers the fine widths.
    adjacent_weight = ADJACENT_WEIGHT + np.maximum(WEIGHTS[:5].sum() - weights.sum(axis=1), 0)
    weights = np.column_stack([weights, adjacent_weight])
    weights /= weights.sum(axis=1, keepdims=True)
    combined = combine_dependent(np.column_stack([log_pvalues, adjacent]), weights)
    return np.where(usable[:, 0], combined, adjacent)


def _spectra(total: Floats, cells: CellScores, occupied: Bools, n_cells: Ints, top: int) -> Floats:
    """Transform, over each column's occupied cells, four kinds of series.

    They are the variance level, the root share, their product, and the standardised sums.
    """
    scale = ratio(1.0, np.sqrt(cells.precision))
    level = cells.squares * scale**2
    root_share = np.sqrt(ratio(cells.precision, row_sums(cells.precision)[:, None]))
    series = np.concatenate(
        [np.stack([level, root_share, level * root_share]), total.swapaxes(0, 1) * scale]
    )
    if occupied.all():
        return dct(series, norm="ortho", overwrite_x=True)[..., : 2 * top + 1]
    spectra = np.zeros((*series.shape[:2], 2 * top + 1))
    flat = series.reshape(len(series), -1)
    places = np.arange(occupied.size).reshape(occupied.shape)
    for count in np.unique(n_cells[n_cells > 2]):
        members = n_cells == count
        part = flat.take(places[members][occupied[members]], axis=1)
        part = dct(part.reshape(len(series), -1, count), norm="ortho", overwrite_x=True)
        spectra[:, members, :count] = part[..., : 2 * top + 1]
    return spectra


def _test_widths(
    spectra: Floats, cells: CellScores, law: ScoreLaw, n_cells: Ints, terms: Ints
) -> Floats:
    top = terms[-1] + 1
    level, share, level_share = spectra[0], spectra[1, :, :top], spectra[2, :, :top]
    count = np.maximum(n_cells, 1)[:, None]

    included = 1.0 * (np.arange(top)[:, None] <= terms)

    def up_to_each(values: Floats) -> Floats:
        return values @ included

    power = up_to_each(np.square(spectra[3:, :, :top]).sum(axis=0))
    # Centring removes one direction, which lies almost wholly among the first terms.
    removed = up_to_each(share**2)
    freedom = terms + 1 - removed
    # A squared cosine is a constant plus the cosine of twice the frequency.
    diagonal = level[:, :1] + level[:, : 2 * top : 2] * np.sqrt(0.5)
    diagonal[:, 0] = level[:, 0]
    mean_level = ratio(row_sums(cells.squares), row_sums(cells.precision))[:, None]
    expected = up_to_each(diagonal / np.sqrt(count) - 2 * share * level_share)
    expected += mean_level * removed
    excess = power - expected

    # The sum over rows of squared leverage: the diagonal, which the form leaves out.
    leverage = terms * (terms + 0.5) * row_sums(ratio(1.0, cells.rows))[:, None] / count**2
    leverage = np.minimum(leverage, terms / 2)
    variance = 2 * (terms + (1 - removed) ** 2 - leverage)
    third = (
        8 * law.cubic_trace * (terms + (1 - removed) ** 2 * (1 - removed) - 2 * leverage).clip(0)
    )
    lumps = 4 * np.reshape(law.squared_skew, (-1, 1)) * leverage * np.where(terms == 1, LUMP1, 1)
    if law.inflation:
        n_rows = np.maximum(row_sums(cells.rows)[:, None], 1)
        excess = excess / (1 - law.inflation * excess / n_rows).clip(0.25, 1)
    alike = Form(excess, variance, third, lumps)
    if not law.unequal_spread:
        return alike.log_pvalue()

    # Loud rows that lie together make the terms dependent, which leaves fewer degrees of freedom.
    lag = np.arange(1, level.shape[1])
    taper = np.maximum(1 - lag[:, None] / (2.0 * terms), 0)
    unevenness = 1 + ratio(level[:, 1:] ** 2 @ taper, level[:, :1] ** 2)
    effective = np.maximum(variance / 2 / unevenness, 1)
    own_variance = 2 * (expected * variance / 2 / freedom) ** 2 / effective
    own = Form(excess, own_variance, own_variance * np.sqrt(8 * own_variance / effective))
    return weakest(alike, own)


LUMP1 = 0.25
