"""Put the surface of a pair or a triple in the model, and guard its test against confounding."""

from itertools import combinations

import numpy as np

from .._utils._arrays import Floats, offsets
from ._additive import Model, Subset
from ._bins import Ties
from ._score import Score, score_test
from ._structure import structure
from ._terms import BY_VALUE

MAX_SEGMENTS = {2: 32, 3: 8}  # on each side of a surface, by order
MISFIT = np.log(0.01)
_ROWS_A_COEFFICIENT = 8
_CONFOUNDED_SHARE = 0.02
_DEPENDENT = 0.2
_FEW_ROWS = 1_000


def add_surface(model: Model, subset: Subset, width: int) -> None:
    """Fit a subset's surface, given the width of its test, until that test sees nothing."""
    fit_surface(model, subset, 2 * width)


def fit_surface(model: Model, subset: Subset, n_segments: int, refine: bool = True) -> None:
    """Put a subset's surface in the model, and make it finer until its own test sees nothing."""
    columns = [model.columns[index] for index in subset]

    def is_affordable(n_segments: int) -> bool:
        sides = [len(c.knots(n_segments) if c.ordered else c.grid.counts) for c in columns]
        room = model.n_rows / _ROWS_A_COEFFICIENT
        return n_segments <= MAX_SEGMENTS[len(subset)] and bool(np.prod(sides) <= room)

    while n_segments > 1 and not is_affordable(n_segments):
        n_segments //= 2
    while model.set_term(subset, n_segments) and refine and is_affordable(2 * n_segments):
        if score_test(model, subset).log_pvalue > MISFIT:
            return
        n_segments *= 2


def guarded_test(model: Model, subset: Subset, score: Score) -> Score:
    """Repeat a test, once everything that could pass for its interaction is in the model."""
    if len(subset) == 3:
        for pair in combinations(subset, 2):
            fit_surface(model, pair, 2)
        model.converge()
        score = score_test(model, subset)
    if score.surface.any() and _adjust_for(model, subset, score.surface.take(score.cells)):
        return score_test(model, subset)
    return score


def are_dependent(model: Model, one: int, other: int) -> bool:
    """Tell whether two columns are correlated enough to stand in for each other."""
    return model.columns[one].grid.correlation(model.columns[other].grid) > _DEPENDENT


def _adjust_for(model: Model, subset: Subset, surface: Floats) -> bool:
    """Add whatever could pass for this surface, however little it seems to explain of y.

    This is double selection (Belloni, Chernozhukov and Hansen, 2014). Returns whether the
    model has changed.
    """
    n_rows = model.n_rows
    weights = np.ones(n_rows) if model.weights is None else model.weights.mean(axis=0)
    surface = surface - surface @ weights / weights.sum()
    signal = surface[None] * weights * np.sqrt(n_rows / (surface**2 @ weights))
    variances = None if model.weights is None else weights[None]
    clustering = model.dependence.clustering(signal)
    # Uneven weights leave fewer rows that count, so each bin explains more by chance.
    unevenness = float(np.vdot(signal, signal) / weights.sum())
    varying = [index for index, column in enumerate(model.columns) if column.varies]
    explained, dfs, n_poolings = structure([model.columns[i] for i in varying], signal, variances)
    inflation = model.dependence.design_effects(varying, clustering).repeat(n_poolings)
    excess = explained - (dfs + 5 * np.sqrt(2 * dfs)) * inflation * unevenness
    firsts = offsets(n_poolings)
    most = np.maximum.reduceat(excess, firsts)
    wanted = []
    for place in np.flatnonzero(most > _CONFOUNDED_SHARE * n_rows).tolist():
        enough = firsts[place] + np.argmax(excess[firsts[place] :] > 0.8 * most[place])
        wanted.append((-most[place], varying[place], 2 * int(dfs[enough] + 1)))
    if model.dependence.units is not None:  # without units, `Model.grow` has fitted the labels
        labels = model.labels_among(varying)
        wanted += [(0.0, i, BY_VALUE) for i in labels if _confounds(model.columns[i].ties, surface)]
    # Dependent columns can hide each other's slopes, and few rows can hide any slope.
    pairs = combinations(subset, 2)
    if n_rows <= _FEW_ROWS or any(are_dependent(model, *pair) for pair in pairs):
        wanted += [(seen, i, 1) for i, seen in zip(subset, model.evidence(subset), strict=True)]
    changed = [model.set_term((index,), n_segments) for _, index, n_segments in sorted(wanted)]
    if any(changed):
        model.converge()
    return any(changed)


def _confounds(ties: Ties | None, surface: Floats) -> bool:
    """Tell whether a label's values predict the surface, but do not fix it."""
    assert ties is not None
    between = np.bincount(ties.codes, surface) ** 2 @ (1 / ties.counts) / (surface @ surface)
    within = (1 - between) / (1 - len(ties.counts) / len(surface))  # 1 by chance
    return bool(_CONFOUNDED_SHARE < within < 1 - _CONFOUNDED_SHARE)
