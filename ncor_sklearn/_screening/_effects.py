"""Effect sizes that people can read, and that are comparable between kinds of column."""

from typing import NamedTuple

import numpy as np

from .._utils._arrays import Bools, Floats, clamp, quotient, ratio
from .._utils._segments import EqualSegments, Segments
from ._shapes import SHAPES, cell_shapes
from .nulls import Analysis, NumericScores, Scores
from .order import SortedBlock

# In standard errors. A finer cut must explain this much more to be believed, and an effect twice
# as clear is plainly no noise.
_CLEAR = 3.0
_SHAPED_BELOW = np.log(0.25)  # noise has no shape worth the time
_LEAST_SPREAD = 1e-3  # of the typical one, for a part with no spread at all


class Effect(NamedTuple):
    """Of each column, on one kind of score."""

    explained: Floats  # the share of the scores' variance
    is_plain: Bools  # plainly no noise
    shape: Floats  # an index into SHAPES
    highest: Floats  # of a category: the number that stands for its highest level
    ratio: Floats  # of the highest mean score to the lowest

    @classmethod
    def none(cls, n_columns: int) -> "Effect":
        explained, shape, highest = np.zeros((3, n_columns))
        return cls(explained, np.zeros(n_columns, dtype=bool), shape, highest, np.ones(n_columns))


class EffectSums(NamedTuple):
    """What an ``Effect`` is made from. Every row has the same weight."""

    analysis: Analysis
    variance: Floats  # of a row's score
    design_effect: Floats
    ncor: Floats  # competes with the cuts, wherever it is above 0
    highest: Floats  # NaN unless the column is of categories
    ratio: Floats  # NaN where it is to come from the cells

    @classmethod
    def of(
        cls,
        block: SortedBlock,
        scores: Scores,
        analysis: Analysis,
        variance: Floats,
        design_effect: Floats,
        ncor: Floats | None = None,
    ) -> "EffectSums":
        """Without ``ncor`` the scores are those of spread."""
        zeros = np.zeros(block.n_columns)
        highest, ratios = zeros + np.nan, zeros + (np.nan if ncor is None else 1.0)
        chosen = block.categorical.nonzero()[0]
        if len(chosen) and isinstance(scores, NumericScores) and scores.sizes is not None:
            values = block.columns.entries(chosen)
            levels, mean = block.columns.take(chosen), analysis.mean[chosen, 0]
            rows = scores.sizes[values]
            totals = levels.subtract(scores.means[values], mean) * rows
            shrunk = totals / (rows + 1)  # so that one odd row does not win
            best = (shrunk == levels.repeat(levels.max(shrunk))).nonzero()[0]
            highest[chosen] = block.x_at(values[best[best.searchsorted(levels.first)]])
            if ncor is None:
                noise = (variance * design_effect)[chosen]
                ratios[chosen] = _spread_ratio(rows * (rows > 1), totals, levels, mean, noise)
        return cls(
            analysis, variance, design_effect, zeros if ncor is None else ncor, highest, ratios
        )


def measure_effect(sums: EffectSums, log_pvalues: Floats) -> Effect:
    analysis, noise = sums.analysis, sums.variance * sums.design_effect
    is_plain = analysis.exceeds(2 * _CLEAR, noise)
    shape, ratios = np.zeros(len(noise)) + SHAPES.index("other"), sums.ratio.copy()
    if analysis.mean.shape[1] == 1:  # not classes
        # Nine cells, or three, and the gaps.
        coarse = slice(4, 14) if analysis.cell_weights.shape[1] > 4 else slice(0, 4)
        rows, totals = analysis.cell_weights[:, coarse], analysis.cell_totals[:, 0, coarse]
        is_shaped = log_pvalues < _SHAPED_BELOW
        shape[is_shaped] = SHAPES.index("level")
        if len(some := (np.isnan(sums.highest) & is_shaped).nonzero()[0]):
            shape[some] = cell_shapes(rows[some, :-1], totals[some, :-1], noise[some])
        if len(some := np.isnan(ratios).nonzero()[0]):
            cells, mean = EqualSegments(len(some), rows.shape[1]), analysis.mean[some, 0]
            ratios[some] = _spread_ratio(
                rows[some].ravel(), totals[some].ravel(), cells, mean, noise[some]
            )
    return Effect(_explained(sums), is_plain, shape, sums.highest, ratios)


def _explained(sums: EffectSums) -> Floats:
    """Return the adjusted R² of the cut that explains most beyond doubt."""
    analysis, ncor = sums.analysis, sums.ncor
    n_rows, design_effect = analysis.weight, sums.design_effect
    # Each row of the matrices is a cut.
    df, n_free = analysis.df.T * design_effect, n_rows - 1.0
    explained = analysis.between.T * ratio(n_free, n_rows * sums.variance)
    adjusted = ratio(explained - df, n_free - df) * np.sign(df)
    doubt = np.sqrt(df * (2.0 * design_effect)) * ratio(_CLEAR, n_rows)
    assured = np.where(adjusted > 0.0, adjusted - doubt * (1.0 - adjusted), -np.inf)
    best = assured.argmax(0), np.arange(len(ncor))
    of_ncor = ncor - ratio(_CLEAR * (1.0 - ncor), np.sqrt(n_rows))
    return clamp(np.where(of_ncor > np.maximum(assured[best], 0.0), ncor, adjusted[best]), 0.0, 1.0)


def _spread_ratio(
    rows: Floats, totals: Floats, parts: Segments, mean: Floats, noise: Floats
) -> Floats:
    """Shrink the parts' log means as far as noise explains them, so that no effect gives 1."""
    logs = np.log(np.maximum(1.0 + ratio(totals, rows * parts.repeat(mean)), _LEAST_SPREAD))
    noise, inverse = ratio(noise, mean * mean), ratio(1.0, parts.sum(rows))
    logs = parts.subtract(logs, parts.dot(rows, logs) * inverse)
    excess = parts.dot(rows * logs, logs) - noise * (parts.sum(np.sign(rows)) - 1.0)
    signal = rows * parts.repeat(np.maximum(excess, 0.0) * inverse)
    logs *= quotient(signal, signal + parts.repeat(noise))
    return np.exp(parts.max(logs) + parts.max(-logs))
