"""Find the interactions: scan, test the leaders, fit those that pass, and look again."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import combinations, islice, product
from math import comb

import numpy as np

from .._model import (
    Model,
    Subset,
    add_surface,
    guarded_test,
    leading_subsets,
    score_test,
    score_tests,
)
from .._model._pairs import MAX_SEGMENTS, MISFIT, are_dependent, fit_surface
from .._model._score import TIE_BITS
from .._utils._arrays import Ints, round_bits
from .._utils._corrections import adjust

RUNNERS_UP = 10  # testing stops after this many leaders in a row have failed
_TEST_ALL_UP_TO = 50  # subsets, which is cheaper than to risk the scan's blind spots
_LEADERS_A_ROUND = 500
_NEAR_COPY = 0.85  # a correlation
_MAX_NEAR_COPIES = 4


def count_subsets(n_columns: int, max_order: int) -> int:
    """Count the pairs, or the pairs and triples."""
    return sum(comb(n_columns, order) for order in range(2, max_order + 1))


def surface_gain(full: Model, reduced: Model) -> float:
    """Return the deviance that a surface saves, less what its coefficients would by chance."""
    n_added = (reduced.residual_df - full.residual_df) * max(len(full.residuals) - 1, 1)
    return max(reduced.deviance - full.deviance - max(n_added, 0) * full.dispersion, 0)


class Search:
    """Forward selection of interactions, with a backward check of each given the others."""

    def __init__(self, model: Model, alpha: float, correction: str | None, n_tests: int) -> None:
        self.model = model
        self.alpha, self.correction, self.n_tests = alpha, correction, n_tests
        self.accepted: dict[Subset, float] = {}
        self.gains: dict[Subset, float] = {}  # the deviance that each tested subset would save

    def run(self, candidates: Ints, max_order: int) -> dict[Subset, float]:
        """Return the log p-values of the accepted subsets and of the last round's leaders."""
        failed: dict[Subset, float] = {}
        # Pairs are settled first, because a triple's surface holds those of its pairs.
        for order in range(2, min(max_order, len(candidates)) + 1):
            leaders = self._add_all(candidates, order)
            failed |= leaders | self._drop_stand_ins(order)
        return failed | self.accepted

    def _log_pvalues(self, model: Model, subsets: Sequence[Subset]) -> dict[Subset, float]:
        scores = dict(zip(subsets, score_tests(model, subsets), strict=True))
        self.gains |= {subset: score.gain for subset, score in scores.items()}
        return {subset: score.log_pvalue for subset, score in scores.items()}

    def _passes(self, log_pvalue: float, n_stronger: int) -> bool:
        log_pvalues = np.append(np.full(n_stronger, -np.inf), log_pvalue)
        return bool(adjust(log_pvalues, self.correction, self.n_tests)[-1] <= np.log(self.alpha))

    def _add_all(self, candidates: Ints, order: int) -> dict[Subset, float]:
        """Accept subsets until a round finds none, and return that round's failures."""
        test_all = comb(len(candidates), order) <= _TEST_ALL_UP_TO
        while True:
            if test_all:
                subsets = list(combinations(candidates.tolist(), order))
            else:
                count = _LEADERS_A_ROUND + len(self.accepted)
                subsets = leading_subsets(self.model, candidates, order, count)
            waiting = (subset for subset in subsets if subset not in self.accepted)
            # Anything that is accepted brings a new round, so the long look comes last.
            leaders: dict[Subset, float] = {}
            for patience in [len(subsets)] if test_all else [2, RUNNERS_UP - 2]:
                self._test(waiting, patience, leaders)
                if self._accept(leaders):
                    break
            else:
                return leaders

    def _test(self, subsets: Iterator[Subset], patience: int, tested: dict[Subset, float]) -> None:
        """Test subsets until so many in a row have failed."""
        n_failed = 0
        while batch := list(islice(subsets, patience - n_failed)):
            for subset, log_pvalue in self._log_pvalues(self.model, batch).items():
                n_stronger = len(self.accepted) + len(tested)
                tested[subset] = log_pvalue
                n_failed = 0 if self._passes(log_pvalue, n_stronger) else n_failed + 1

    def _accept(self, leaders: dict[Subset, float]) -> bool:
        """Retest those that pass, strongest first, each with the ones before it in the model."""
        log_pvalues = np.array([*self.accepted.values(), *leaders.values()])
        passing = adjust(log_pvalues, self.correction, self.n_tests) <= np.log(self.alpha)
        n_before, n_passing = len(self.accepted), int(passing[len(self.accepted) :].sum())
        n_stronger = n_before + n_passing - 1
        waiting = sorted(sorted(leaders), key=leaders.__getitem__)[:n_passing]
        while waiting:
            subset = waiting[0]
            score = score_test(self.model, subset)
            if self._passes(score.log_pvalue, n_stronger):
                close = [rival for rival in waiting if leaders[rival] <= leaders[subset] / 2]
                subset = _best_fitting(self.model, subset, close)
                score = score if subset == waiting[0] else score_test(self.model, subset)
                score = guarded_test(self.model, subset, score)
            waiting.remove(subset)
            leaders[subset] = score.log_pvalue
            if self._passes(score.log_pvalue, n_stronger):
                self.accepted[subset] = leaders.pop(subset)
                add_surface(self.model, subset, score.width)
        if len(self.accepted) > n_before:
            self.model.converge()
            self.model.grow()
        return len(self.accepted) > n_before

    def _drop_stand_ins(self, order: int) -> dict[Subset, float]:
        """Retest each finding given all the others. Drop and return those that then fail."""
        doubtful = [subset for subset in self.accepted if len(subset) == order]
        dropped: dict[Subset, float] = {}
        if len(doubtful) < 2:
            for subset in doubtful:
                self.gains[subset] = surface_gain(self.model, self._without(subset))
            return dropped
        self._sharpen(doubtful)
        while doubtful:
            for subset in doubtful:
                reduced = self._without(subset)
                self.accepted |= self._log_pvalues(reduced, [subset])
                if reduced is not self.model:
                    self.gains[subset] = surface_gain(self.model, reduced)
            n_others = len(self.accepted) - 1
            doubtful = [s for s in doubtful if not self._passes(self.accepted[s], n_others)]
            if doubtful:
                weakest = max(doubtful, key=self.accepted.__getitem__)
                doubtful.remove(weakest)
                dropped[weakest] = self.accepted.pop(weakest)
                self.model = self._without(weakest)
        return dropped

    def _sharpen(self, subsets: Sequence[Subset]) -> None:
        """Refine each surface whose misfit could pass for another, now that the noise is less."""
        depends = cache(partial(are_dependent, self.model))
        refined = False
        for subset in subsets:
            others = {index for other in subsets if other != subset for index in other}
            term = self.model.terms.get(subset)
            pairs = (sorted(pair) for pair in product(subset, others))
            if term is None or not any(depends(*pair) for pair in pairs):
                continue
            if score_test(self.model, subset).log_pvalue <= MISFIT:
                fit_surface(self.model, subset, 2 * term.n_segments)
                refined = True
        if refined:
            self.model.converge()

    def _without(self, subset: Subset) -> Model:
        return self.model.without(subset) if subset in self.model.terms else self.model


def _best_fitting(model: Model, subset: Subset, rivals: Sequence[Subset]) -> Subset:
    """Choose among a subset and its near copies, which tests on bins cannot tell apart."""

    def is_near_copy(rival: Subset) -> bool:
        grids = [model.columns[index].grid for index in set(subset) ^ set(rival)]
        return len(grids) == 2 and grids[0].correlation(grids[1]) > _NEAR_COPY

    def variance_with(rival: Subset) -> float:
        trial = model.copy()
        fit_surface(trial, rival, MAX_SEGMENTS[len(rival)] // 4, refine=False)
        return float(round_bits(trial.deviance / trial.residual_df, TIE_BITS))

    copies = list(islice(filter(is_near_copy, rivals), _MAX_NEAR_COPIES))
    return min([subset, *copies], key=variance_with) if copies else subset
