"""The one score test: do the residuals hold more terms, of one column, a pair or a triple?

docs/model.md has the formulas. Arrays run over tests, responses, terms and cells, in that order.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from math import sqrt
from typing import NamedTuple

import numpy as np

from .._utils._arrays import Floats, Ints, clamp, ratio, round_bits, spans
from .._utils._caching import cached_property
from .._utils._tails import QuadraticForm
from ._additive import MAX_LEVERAGE, Model, Subset
from ._directions import (
    BATCH_CELLS,
    MAX_RUNGS,
    Directions,
    column_directions,
    column_ladder,
    of_tests,
    surface_directions,
)
from ._sandwich import from_margins, lesser_sandwich, variance_df
from ._units import unit_log_pvalues

TIE_BITS = 28  # that survive a fit, of a p-value or a deviance
_BEYOND_DOUBT = -60.0  # a log p-value
_MOST_DOUBT = np.log(1000)  # more would let a few outliers scramble the order of strong findings
# Wald's statistic is far too large if a few skewed rows agree, so it counts half. Even that
# would put two rare events beyond doubt, so it may raise the score statistic only so many times.
_WALD_SHARE, _MOST_RELIEF = 0.5, 4.0


class Scores(NamedTuple):
    """The outcome of several tests."""

    log_pvalue: Floats
    width: Floats  # of the test that gave the p-value
    statistic: Floats  # its chi-square, with the sandwich variance
    df: Floats
    gain: Floats  # about the deviance that the terms would save, beyond chance


class Score(NamedTuple):
    """The outcome of one test: the fields of `Scores`, and the effect that it saw."""

    log_pvalue: float
    width: int
    statistic: float
    df: float
    gain: float
    surface: Floats  # in each cell, on the response that shows it most
    cells: Ints  # of each row


def score_test(model: Model, subset: Subset) -> Score:
    """Test for more terms of one column, or for an interaction of all the columns in `subset`."""
    return score_tests(model, [subset])[0]


def score_tests(model: Model, subsets: Sequence[Subset]) -> list[Score]:
    """As `score_test` of each subset. Together they share most of their calls."""
    alone = (subset for subset in subsets if len(subset) == 1)
    columns = (column_directions(model, each, column_ladder(model, each[0])) for each in alone)
    surfaces = surface_directions(model, [subset for subset in subsets if len(subset) > 1])
    found: dict[Subset, Score] = {}
    waiting: list[_Batch] = []

    def finish() -> None:
        outcomes = np.transpose(_run(model, waiting)).tolist()
        for (batch, test), outcome in zip(_owners(waiting), outcomes, strict=True):
            found[batch.directions.subsets[test]] = batch.score(test, *outcome)
        waiting.clear()

    for directions in chain(columns, surfaces):
        waiting.append(_Batch(model, directions))
        if sum(batch.directions.terms.size for batch in waiting) >= BATCH_CELLS:
            finish()
    if waiting:
        finish()
    return [found[subset] for subset in subsets]


def column_tests(model: Model, indices: Sequence[int] | Ints) -> Scores:
    """As `score_test` of each column, in batches."""
    listed = np.asarray(indices).tolist()
    alike = defaultdict(list)
    for place, index in enumerate(listed):
        alike[column_ladder(model, index)].append(place)
    fields = np.empty((len(Scores._fields), len(listed)))
    for ladder, places in alike.items():
        for batch in spans(len(places), BATCH_CELLS // model.residuals.size // ladder[-1].n_terms):
            directions = column_directions(model, [listed[at] for at in places[batch]], ladder)
            fields[:, places[batch]] = _run(model, [_Batch(model, directions)])
    return Scores(*fields)


class _Batch:
    """The scores of a batch of directions, and the variance of each cell over the model's."""

    def __init__(self, model: Model, directions: Directions) -> None:
        self.model, self.directions = model, directions
        sums = directions.by_cell(model.residuals) / sqrt(model.dispersion)
        self.scores = (directions.terms @ sums[..., None])[..., 0]
        self._margins: dict[int, Floats] = {}

    @cached_property
    def squares(self) -> Floats:
        return self.directions.by_cell(self.model.row_variances) / self.model.dispersion

    def rungs(self) -> Floats:
        """Return each rung's width, share of alpha, df and statistic with the model's variance.

        The result is (4, n_tests, MAX_RUNGS). The rungs that a ladder lacks are all zero.
        """
        ladder = np.array(self.directions.ladder).T
        last = ladder[1].astype(np.intp) - 1
        rungs = np.zeros((4, len(self.scores), MAX_RUNGS))
        rungs[:2, :, : len(last)] = ladder[::2, None]
        by_term = np.array([self.directions.is_new, self.scores**2]).sum(axis=2)
        rungs[2:, :, : len(last)] = by_term.cumsum(axis=2).take(last, axis=2)
        return rungs

    def robust(self, tests: list[int], rung: int) -> tuple[Floats, Floats | float]:
        """Return the statistics with the sandwich variance, and that variance's own df."""
        directions, n_terms = self.directions, self.directions.ladder[rung].n_terms
        terms = of_tests(directions.terms[:, :, :n_terms], tests)
        scores = of_tests(self.scores[:, :, :n_terms], tests)
        if directions.cells is None:
            smoothed = np.concatenate([self._smoothed(test) for test in tests])
        else:
            smoothed = of_tests(self._smoothed(0), tests)
        statistics = lesser_sandwich(terms, of_tests(self.squares, tests), smoothed, scores)
        if directions.cells is None:
            # Wald's statistic is at most the plain one, so elsewhere it would change nothing.
            is_capped = statistics < _WALD_SHARE * np.sum(scores**2, axis=(1, 2))
            for place in np.flatnonzero(is_capped).tolist():
                wald = _WALD_SHARE * self._wald(tests[place], n_terms)
                statistics[place] *= np.clip(ratio(wald, statistics[place]), 1, _MOST_RELIEF)
        if not self.model.family.has_dispersion:
            return statistics, np.inf
        effects = (scores[:, :, None] @ terms)[:, 0, 0] ** 2
        weights, counts = (
            of_tests(each, tests) for each in (directions.weights, directions.counts)
        )
        return statistics, variance_df(effects * weights[:, 0], effects * smoothed[:, 0], counts)

    def _smoothed(self, place: int) -> Floats:
        """Return `from_margins` along some bins: one column's, or those that surfaces share."""
        if place not in self._margins:
            weights, bins = self.directions.weights, self.directions.bins[place]
            self._margins[place] = from_margins(self.squares, weights, bins)
        return self._margins[place]

    def _wald(self, test: int, n_terms: int) -> float:
        """Return a column's statistic with the variance of what its terms leave (HC3).

        A large effect in c rows is also their residuals, so the score statistic stays below c.
        """
        model, directions, sizes = self.model, self.directions, self.model.dependence.n_alike
        terms, scores = directions.terms[test, :, :n_terms], self.scores[test, :, :n_terms]
        weights = directions.weights[0]
        effects = weights * (scores[:, None] @ terms)[:, 0]
        leverage = sizes * (model.leverage + weights * np.sum(terms**2, axis=1))
        left = model.residuals / np.sqrt(model.dispersion) - effects
        squares = sizes * (left / (1 - np.minimum(leverage, MAX_LEVERAGE))) ** 2
        smoothed = from_margins(squares, weights, directions.bins[test])
        return float(lesser_sandwich(terms, squares, smoothed, scores))

    def score(self, test: int, log_pvalue: float, width: float, *rest: float) -> Score:
        """Join the outcome of a test to the effect that it saw."""
        directions, (statistic, df, gain) = self.directions, rest
        surface = np.zeros(directions.counts.shape[1])
        if log_pvalue < 0:
            n_terms = next(rung.n_terms for rung in directions.ladder if rung.width == width)
            scores = self.scores[test, :, :n_terms]
            strongest = np.vecdot(scores, scores).argmax()
            surface = scores[strongest] @ directions.terms[test, strongest, :n_terms]
        cells = directions.row_cells(test)
        return Score(log_pvalue, int(width), statistic, df, gain, surface, cells)


def _owners(batches: Sequence[_Batch]) -> list[tuple[_Batch, int]]:
    """List each test, as its batch and its place in that."""
    return [(batch, test) for batch in batches for test in range(len(batch.scores))]


def _run(model: Model, batches: Sequence[_Batch]) -> Scores:
    """Test each width, and join them by a weighted Bonferroni rule."""
    owners = _owners(batches)
    widths, shares, dfs, plain = np.concatenate([batch.rungs() for batch in batches], axis=1)
    with np.errstate(divide="ignore"):
        costs = np.log(shares.sum(axis=1, keepdims=True) / shares)
    floors = _log_tail(model, plain, dfs) + costs
    by_units = np.full(floors.shape, -np.inf)
    for place in np.flatnonzero(floors.min(axis=1) < 0).tolist():
        batch, test = owners[place]
        n_rungs = len(batch.directions.ladder)
        by_units[place, :n_rungs] = unit_log_pvalues(model, batch.directions, test)
    floors = np.maximum(floors, np.where(shares > 0, by_units, 0) + costs)

    tests = np.arange(len(floors))
    in_turn = floors.argsort(axis=1, kind="stable")
    best, chosen, statistics = np.zeros(len(tests)), in_turn[:, 0].copy(), plain.copy()
    for rungs in in_turn.T:
        # What follows can only raise a p-value, and one beyond doubt needs no bettering.
        some = np.flatnonzero((floors[tests, rungs] < best) & (best >= _BEYOND_DOUBT))
        if not len(some):
            break
        at = some, rungs[some]
        statistics[at], few = _robust([owners[place] for place in some.tolist()], at[1].tolist())
        log_pvalues = _doubted_log_tail(model, statistics[at], dfs[at], few)
        log_pvalues = np.maximum(log_pvalues, by_units[at]) + costs[at]
        chosen[some] = np.where(log_pvalues < best[some], at[1], chosen[some])
        best[some] = np.minimum(best[some], log_pvalues)
    # The classes' residuals add up to zero, so one of them is not free.
    free = max(len(model.residuals) - 1, 1) / len(model.residuals)
    gains = np.maximum((plain - dfs)[tests, in_turn[:, 0]], 0) * (free * model.dispersion)
    # A column and its square have one test. Neither may lead by its rounding errors.
    best, picked = round_bits(best, TIE_BITS), (tests, chosen)
    return Scores(best, widths[picked], statistics[picked] * free, dfs[picked] * free, gains)


def _robust(owners: Sequence[tuple[_Batch, int]], rungs: Sequence[int]) -> Floats:
    """As `_Batch.robust`, for tests that differ in their batch and their rung."""
    alike = defaultdict(list)
    for place, ((batch, _), rung) in enumerate(zip(owners, rungs, strict=True)):
        alike[batch, rung].append(place)
    found = np.empty((2, len(owners)))
    for (batch, rung), places in alike.items():
        found[0, places], found[1, places] = batch.robust([owners[at][1] for at in places], rung)
    return found


def _doubted_log_tail(model: Model, statistics: Floats, dfs: Floats, few: Floats) -> Floats:
    """As `_log_tail`, but raised where the variance has only `few` degrees of freedom."""
    log_pvalues = _log_tail(model, statistics, dfs)
    if (doubtful := few < model.residual_df).any():
        few = np.minimum(few, model.residual_df)
        doubted = _f_tail((few + dfs) * statistics / (few + statistics), dfs, few + dfs)
        log_pvalues += clamp(doubted - log_pvalues, 0, _MOST_DOUBT) * doubtful
    return log_pvalues


def _log_tail(model: Model, statistics: Floats, dfs: Floats) -> Floats:
    if model.family.has_dispersion:
        return _f_tail(statistics, dfs, model.residual_df)
    # The classes' scores are correlated, which widens the law of their sum.
    second, third = model.class_overlap
    return QuadraticForm(statistics - dfs, 2 * second * dfs, 8 * third * dfs).log_pvalue()


def _f_tail(statistics: Floats, dfs: Floats, residual_df: float | Floats) -> Floats:
    """Return the F test's log p-values, for score statistics whose variance has `residual_df`."""
    left = np.maximum(residual_df - dfs, 1e-3)
    scaled = statistics * left / np.maximum(residual_df - statistics, 1e-12 * residual_df)
    form = QuadraticForm(scaled - dfs, 2 * dfs * (left >= 1), 8 * dfs, np.maximum(left, 1))
    return form.log_pvalue()
