"""Find the interactions: scan, test the leaders, fit those that pass, and look again."""

from itertools import combinations
from math import comb

import numpy as np

from .._arrays import Ints
from .._corrections import adjust
from ._model import Model, Subset
from ._scan import leading_subsets
from ._score import Score, score_test

RUNNERS_UP = 10  # testing stops after this many leaders in a row have failed
_TEST_ALL_UP_TO = 50  # subsets, which is cheaper than to risk the scan's blind spots
_LEADERS_A_ROUND = 500
_MAX_SEGMENTS = {2: 32, 3: 8}  # on each side of a surface, by order
_ROWS_A_COEFFICIENT = 8
_MISFIT = np.log(0.01)


def count_subsets(n_columns: int, max_order: int) -> int:
    """Count the pairs, or the pairs and triples."""
    return sum(comb(n_columns, order) for order in range(2, max_order + 1))


def guarded_test(model: Model, subset: Subset) -> Score:
    """Test a subset, once everything that could pass for its interaction is in the model."""
    if len(subset) == 3:
        for pair in combinations(subset, 2):
            _fit_surface(model, pair, 2)
        model.converge()
    score = score_test(model, subset)
    if score.surface.any() and model.adjust_for(subset, score.surface.take(score.cells)):
        return score_test(model, subset)
    return score


class Search:
    """Forward selection of interactions, with a backward check of each given the others."""

    def __init__(self, model: Model, alpha: float, correction: str | None, n_tests: int) -> None:
        self.model = model
        self.alpha, self.correction, self.n_tests = alpha, correction, n_tests
        self.accepted: dict[Subset, float] = {}

    def run(self, candidates: Ints, max_order: int) -> dict[Subset, float]:
        """Return the log p-values of the accepted subsets and of the last round's leaders."""
        failed: dict[Subset, float] = {}
        # Pairs are settled first, because a triple's surface holds those of its pairs.
        for order in range(2, min(max_order, len(candidates)) + 1):
            n_accepted = -1
            while n_accepted < len(self.accepted):
                n_accepted = len(self.accepted)
                leaders = self._test_leaders(candidates, order)
                self._accept(leaders)
            failed |= leaders | self._drop_stand_ins(order)
        return failed | self.accepted

    def _passes(self, log_pvalue: float, n_stronger: int) -> bool:
        log_pvalues = np.append(np.full(n_stronger, -np.inf), log_pvalue)
        return bool(adjust(log_pvalues, self.correction, self.n_tests)[-1] <= np.log(self.alpha))

    def _test_leaders(self, candidates: Ints, order: int) -> dict[Subset, float]:
        test_all = comb(len(candidates), order) <= _TEST_ALL_UP_TO
        if test_all:
            leaders = list(combinations(candidates.tolist(), order))
        else:
            count = _LEADERS_A_ROUND + len(self.accepted)
            leaders = leading_subsets(self.model, candidates, order, count)
        tested: dict[Subset, float] = {}
        n_failed = 0
        for subset in leaders:
            if subset in self.accepted:
                continue
            tested[subset] = score_test(self.model, subset).log_pvalue
            n_stronger = len(self.accepted) + len(tested) - 1
            n_failed = 0 if self._passes(tested[subset], n_stronger) else n_failed + 1
            if n_failed == RUNNERS_UP and not test_all:
                break
        return tested

    def _accept(self, leaders: dict[Subset, float]) -> None:
        """Retest those that pass, strongest first, each with the ones before it in the model."""
        log_pvalues = np.array([*self.accepted.values(), *leaders.values()])
        passing = adjust(log_pvalues, self.correction, self.n_tests) <= np.log(self.alpha)
        n_before, n_passing = len(self.accepted), int(passing[len(self.accepted) :].sum())
        for subset in sorted(leaders, key=leaders.__getitem__)[:n_passing]:
            score = guarded_test(self.model, subset)
            leaders[subset] = score.log_pvalue
            if self._passes(score.log_pvalue, n_before + n_passing - 1):
                self.accepted[subset] = leaders.pop(subset)
                _fit_surface(self.model, subset, 2 * score.width)
        if len(self.accepted) > n_before:
            self.model.converge()
            self.model.grow()

    def _drop_stand_ins(self, order: int) -> dict[Subset, float]:
        """Retest each finding given all the others. Drop and return those that then fail."""
        doubtful = [subset for subset in self.accepted if len(subset) == order]
        dropped: dict[Subset, float] = {}
        if len(doubtful) < 2:
            return dropped
        while doubtful:
            for subset in doubtful:
                self.accepted[subset] = score_test(self._without(subset), subset).log_pvalue
            n_others = len(self.accepted) - 1
            doubtful = [s for s in doubtful if not self._passes(self.accepted[s], n_others)]
            if doubtful:
                weakest = max(doubtful, key=self.accepted.__getitem__)
                doubtful.remove(weakest)
                dropped[weakest] = self.accepted.pop(weakest)
                self.model = self._without(weakest)
        return dropped

    def _without(self, subset: Subset) -> Model:
        return self.model.without(subset) if subset in self.model.terms else self.model


def _fit_surface(model: Model, subset: Subset, n_segments: int) -> None:
    """Put a subset's surface in the model, and make it finer until its own test sees nothing."""
    columns = [model.columns[index] for index in subset]

    def is_affordable(n_segments: int) -> bool:
        sides = [len(c.knots(n_segments) if c.ordered else c.grid.counts) for c in columns]
        room = len(model.residuals) / _ROWS_A_COEFFICIENT
        return n_segments <= _MAX_SEGMENTS[len(subset)] and bool(np.prod(sides) <= room)

    while n_segments > 1 and not is_affordable(n_segments):
        n_segments //= 2
    while model.set_term(subset, n_segments) and is_affordable(2 * n_segments):
        if score_test(model, subset).log_pvalue > _MISFIT:
            return
        n_segments *= 2
