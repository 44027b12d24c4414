"""What is left of y, in mean and in spread, once some named columns have had their say."""

from dataclasses import dataclass

import numpy as np

from .._input import Columns, Target
from .._rows import Rows
from .._utils._arrays import Floats, Ints
from .._utils._caching import cached_property
from ._additive import Model
from ._bins import bin_columns
from ._design import Design
from ._links import choose_link

_LEAST_DEVIATION = 0.05  # of the average: a fit that nearly vanishes must not blow a row up


@dataclass(frozen=True)
class Adjusted:
    """The fit of y on the covariates."""

    model: Model

    @cached_property
    def residuals(self) -> Floats:
        """y less its fitted mean: (n_rows,), or (n_rows, n_classes) for three classes or more."""
        residuals = self.model.residuals
        return residuals[0] if len(residuals) == 1 else residuals.T

    @cached_property
    def deviations(self) -> Floats:
        """The fitted standard deviation of each row, in the units of `residuals`."""
        model = self.model
        if model.weights is not None:
            fitted = np.sqrt(model.weights.mean(axis=0))
        else:
            sizes = Target("", np.sqrt(model.row_variances[0] / model.dependence.n_alike))
            spread = Model(model.columns, sizes, model.rows, "log")
            _fit_all(spread)
            fitted = spread.fitted[0] if sizes.values.any() else np.ones(model.n_rows)
            fitted = fitted * (np.sqrt(np.mean((self.residuals / fitted) ** 2)) or 1.0)
        return np.maximum(fitted, _LEAST_DEVIATION * fitted.mean())

    @cached_property
    def basis(self) -> Floats:
        """The design, (n_rows, q), with the constant first."""
        bases = [term.basis for term in self.model.terms.values()]
        constant = np.ones((self.model.n_rows, 1))
        if not bases:
            return constant
        design = Design(bases)
        # Each term's functions add up to the constant, so its first is left out.
        return np.hstack([constant, np.delete(design.functions().T, design.starts, axis=1)])


def given_covariates(columns: Columns, target: Target, rows: Rows, indices: Ints) -> Adjusted:
    """Fit an additive model on these columns, each at least by a line. No other is read."""
    binned = bin_columns(columns.take(indices), target)
    model = Model(binned, target, rows, choose_link("auto", target))
    _fit_all(model)
    return Adjusted(model)


def _fit_all(model: Model) -> None:
    for index, column in enumerate(model.columns):
        if column.varies:
            model.add((index,))
    model.converge()
    model.grow()
