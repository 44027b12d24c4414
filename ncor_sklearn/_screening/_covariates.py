"""Screening given some columns: y becomes what a fit on them leaves, in mean and in spread."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._input import Columns, Target
from .._rows import Rows
from .._utils._arrays import Floats, Ints, ratio, row_dots
from ._constants import MAX_SHARED, SPREAD_BOUND
from .nulls import NumericScores, Scores, VectorScores
from .order import Layout

_LEAST_SCALE = 0.25  # of the average; the second fit of the spread only trims the first
_MAX_COEFFICIENTS = 5000  # making their basis orthonormal takes cubic time


@dataclass(frozen=True)
class Adjustment:
    """Arrays have a row for each row of the table."""

    numbers: Target  # to be screened in place of y; y itself if it has three classes or more
    classes: Floats | None  # (n_rows, n_classes − 1), uncorrelated and with variance 1
    weights: Floats  # the variance of each row's residual, with mean 1
    basis: Floats  # of the fit, orthonormal under the weights, and multiplied by them
    is_two_valued: bool


def adjust_for(columns: Columns, target: Target, rows: Rows, covariates: Ints) -> Adjustment:
    """Fit y on the covariates, as numbers, as classes or as both."""
    from .._model import given_covariates

    is_two_valued = len(np.unique(target.values)) == 2
    numbers, classes, weights = target, None, np.ones(columns.n_rows)
    if target.n_classes > 2 or target.may_be_classes:
        fit = given_covariates(columns, target.as_classes(), rows, covariates)
        classes = _whitened(fit.residuals)
    if target.n_classes <= 2:
        numeric = target.as_classes() if is_two_valued else Target(target.name, target.values)
        fit = given_covariates(columns, numeric, rows, covariates)
        numbers = Target(target.name, fit.residuals)
    if is_two_valued or target.n_classes > 2:
        weights = ratio(fit.deviations**2, np.mean(fit.deviations**2))
    sizes = {index: term.basis.size for (index,), term in fit.model.terms.items()}
    if sum(sizes.values()) > _MAX_COEFFICIENTS:
        name = columns.names[covariates[max(sizes, key=sizes.__getitem__)]]
        raise ValueError(
            f"covariates need {sum(sizes.values()):,} coefficients, most of them for the values "
            f"of {name!r}, and can have {_MAX_COEFFICIENTS:,}. Pool its rare values, or if it "
            "names units such as customers, pass it to fit as groups."
        )
    roots = np.sqrt(weights)[:, None]
    basis = _orthonormal(fit.basis * roots)
    if not is_two_valued and target.n_classes <= 2:
        numbers = Target(target.name, _standardised(ratio(fit.residuals, fit.deviations), basis))
    return Adjustment(numbers, classes, weights, basis * roots, is_two_valued)


def _orthonormal(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    kept = values > 1e-10 * values[-1]
    return matrix @ (vectors[:, kept] / np.sqrt(values[kept]))


def _whitened(residuals: Floats) -> Floats:
    return _orthonormal(residuals - residuals.mean(axis=0)) * np.sqrt(len(residuals))


def _standardised(residuals: Floats, basis: Floats) -> Floats:
    """Leave nothing of the basis in the residuals, nor in their spread scores."""
    residuals = residuals - basis @ (basis.T @ residuals)
    scores = np.abs(residuals - np.median(residuals))
    scores = np.minimum(scores, SPREAD_BOUND * scores.mean())
    residuals = ratio(
        residuals, np.maximum(basis @ (basis.T @ scores), _LEAST_SCALE * scores.mean())
    )
    return residuals - basis @ (basis.T @ residuals)


@dataclass(frozen=True)
class Trends:
    """Each column's first cosine, and how much of it the covariates leave.

    The fit has taken a share R² of that trend out of the scores, and of their null variance. The
    trend that is left is scaled up by 1/√(1 − R²), as a regression on both would do.
    """

    layout: Layout
    cosine: Floats  # at each value, centred
    gain: Floats  # of each column

    @classmethod
    def of(cls, layout: Layout, basis: Floats, weights: Floats) -> "Trends":
        """``basis`` and ``weights`` are those of an ``Adjustment``, in the order of y."""
        block, columns, n_rows = layout.block, layout.block.columns, len(weights)
        n_cells = layout.most_cells
        of_cells = np.append(np.cos(np.pi * (np.arange(n_cells) + 0.5) / n_cells), 0)
        cosine = layout.cells.repeat(np.tile(of_cells, block.n_columns))
        if block.zeros is None:
            matrix = np.empty(block.shape)
            np.put_along_axis(
                matrix, block.tags, block.for_each_row(cosine).reshape(matrix.shape), 1
            )
        else:
            cosine = columns.subtract(cosine, cosine[block.zero_values])
            starts = block.borders
            matrix = sparse.csr_array(
                (block.for_each_row(cosine), block.ranks, starts), (block.n_columns, n_rows)
            )
        mean, squares, along = (
            matrix.sum(axis=1) / n_rows,
            (matrix * matrix) @ weights,
            matrix @ basis,
        )
        total = squares - 2 * mean * (matrix @ weights) + n_rows * mean**2
        left = np.maximum(squares - row_dots(along, along), (1 - MAX_SHARED) * total)
        gain = np.sqrt(np.maximum(ratio(total, left) * (1 - basis.shape[1] / n_rows), 1))
        # Categories have no trend, unless there are two.
        gain = np.where(block.categorical & (columns.lengths > 2), 1, gain)
        return cls(layout, columns.subtract(cosine, mean), gain)

    def restored(self, scores: Scores) -> Scores:
        if isinstance(scores, VectorScores):
            return VectorScores([self._restored(part) for part in scores.parts])
        assert isinstance(scores, NumericScores)
        return self._restored(scores)

    def _restored(self, scores: NumericScores) -> NumericScores:
        columns = self.layout.block.columns
        sizes = np.ones(columns.size) if scores.sizes is None else scores.sizes
        cosine = columns.subtract(
            self.cosine, ratio(columns.dot(sizes, self.cosine), columns.sum(sizes))
        )
        weighted = sizes * cosine
        slope = ratio(columns.dot(weighted, scores.means), columns.dot(weighted, cosine))
        shift = cosine * columns.repeat(slope * (self.gain - 1))
        return NumericScores(
            scores.means + shift,
            scores.mean_squares + shift * (2 * scores.means + shift),
            scores.sizes,
            scores.law,
        )
