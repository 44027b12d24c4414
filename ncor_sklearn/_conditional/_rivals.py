"""Choose among columns that are so alike that any one of them would do."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import logsumexp

from .._model import Model
from .._utils._arrays import Floats
from ._terms import pair_of, partners_of

# A looser correlate is rarely mistaken for the true column, and each rival costs several refits.
RIVAL_CORRELATION, TWIN_CORRELATION = 0.5, 0.95
CLOSE_CONTEST = (
    0.6  # of a column's log p-value: a rival with less does not win a comparison of fits
)
_MAX_RIVALS = 4
_TIE = 0.5  # a log likelihood, to within which a fit converges


def closest_columns(
    model: Model, indices: Sequence[int], among: Sequence[int], least: float = RIVAL_CORRELATION
) -> list[list[int]]:
    """Return, for each column, the few that correlate most with it, closest first."""
    if not (len(indices) and len(among)):
        return [[] for _ in indices]
    sizes = np.abs(trends_of(model, indices) @ trends_of(model, among).T)
    orders = np.argsort(-sizes.round(9), axis=1, kind="stable")[:, :_MAX_RIVALS]
    return [
        [among[place] for place in order if row[place] > least]
        for row, order in zip(sizes, orders.tolist(), strict=True)
    ]


def trends_of(model: Model, indices: Sequence[int]) -> Floats:
    """Return a row for each column. Their products are about the rank correlations."""
    grids = [model.columns[index].grid for index in indices]
    trends = [grid.contrasts[:, :1].sum(axis=1).take(grid.codes) for grid in grids]
    return np.array(trends) / np.sqrt(model.n_rows)


def best_fitting(
    full: Model, reduced: Model, log_pvalues: Mapping[int, float]
) -> tuple[int, Model]:
    """Return the column that best takes the place of the first, and the model with it.

    A comparison of fits picks the true column more often than one of p-values does, since
    broken lines follow the tails and the steps that a test's waves blur.
    """
    own, *rivals = log_pvalues
    winner, best = own, full
    rivals = [index for index in rivals if log_pvalues[index] <= CLOSE_CONTEST * log_pvalues[own]]
    if rivals:
        highest = _fit_in_place(full, reduced, own, own)[0]
        for rival in rivals:
            support, model = _fit_in_place(full, reduced, own, rival)
            if support > highest + _TIE and (rival,) in model.terms:
                winner, best, highest = rival, model, support
    return winner, best


def _fit_in_place(full: Model, reduced: Model, own: int, index: int) -> tuple[float, Model]:
    """Return a column's log likelihood less Akaike's penalty, averaged over a line and curves."""
    model, fits = reduced.copy(), {}
    for partner in partners_of(full, own):
        model.set_term(pair_of(index, partner), full.terms[pair_of(own, partner)].n_segments)
    for n_segments in sorted({1, 4, full.terms[own,].n_segments}):
        if model.set_term((index,), n_segments):
            model.converge()
            n_coefficients = (reduced.residual_df - model.residual_df) * len(model.residuals)
            saved = (reduced.deviance - model.deviance) / full.dispersion
            fits[saved / 2 - n_coefficients] = model.copy()
    return (float(logsumexp(list(fits))), fits[max(fits)]) if fits else (-np.inf, reduced)
