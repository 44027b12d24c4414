"""Newton's step for several terms at once: weighted least squares, by conjugate gradients."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils._arrays import Floats, ratio
from ._design import Design
from ._terms import Term, solve_banded

_MIN_ITERATIONS, _MAX_ITERATIONS = 4, 200
_MAX_KEPT = 2**19  # numbers in the past directions, which bounds their time and memory

Operator = Callable[[Floats], Floats]


class Step(NamedTuple):
    """Newton's step."""

    coefficients: Floats
    predictor: Floats
    saved: float  # of the deviance, were that quadratic


class _Conjugates:
    """The directions of one step. Each is made conjugate to those before it, not just the last.

    That is the same in exact arithmetic. Among near copies, rounding errors would otherwise grow
    until they changed the findings.
    """

    def __init__(self, size: int) -> None:
        most = max(_MAX_KEPT // size, 1)
        self._directions: deque[Floats] = deque(maxlen=most)
        self._bends: deque[Floats] = deque(maxlen=most)  # A·d / dᵀAd for each direction d
        self._gradient = np.empty(0)

    def after(self, gradient: Floats, solved: Floats) -> Floats:
        """Return the next direction, from the gradient that the last one left."""
        direction = solved.ravel()
        if self._directions:
            bend = self._gradient - gradient.ravel()
            self._bends.append(ratio(bend, bend @ self._directions[-1]))
            direction = direction - (np.array(self._bends) @ direction) @ np.array(self._directions)
        self._gradient = gradient.ravel()
        self._directions.append(direction)
        return direction.reshape(solved.shape)


class Solver:
    """The steps of one fit.

    Unrelated columns need few iterations with each term solved as if it were alone. Once these
    have cost as much as a factor of the whole Gram matrix, that is made, and it guides the later
    steps until they are as slow.
    """

    def __init__(self, design: Design, terms: Sequence[Term]) -> None:
        self.design, self.terms = design, terms
        self.budget = design.iterations_worth_a_factor() if len(terms) > 1 else np.inf
        self.is_stuck = False  # the last step spent the budget, so the next makes a factor
        self._whole: Operator | None = None

    def step(
        self,
        residuals: Floats,
        weights: Floats | None,
        curvature: Operator,
        is_negligible: Callable[[float, float], bool],
    ) -> Step:
        """Solve for one step.

        `is_negligible` is given what the last iteration saved, and what all of them have.
        """
        design, budget = self.design, self.budget
        if is_direct := self.is_stuck or budget < _MIN_ITERATIONS:
            self._whole, budget = design.solver(weights), np.inf
        precondition = self._whole or self._blockwise(weights)
        is_exact = (is_direct or len(self.terms) == 1) and len(residuals) == 1
        self.is_stuck = False
        step, change = np.zeros((len(residuals), design.size)), np.zeros(residuals.shape)
        directions, saved = _Conjugates(step.size), 0.0
        for _ in range(int(min(budget, _MAX_ITERATIONS))):
            gradient = design.correlate(residuals)
            direction = directions.after(gradient, precondition(gradient))
            gain = float(np.vdot(direction, gradient))
            moved = design.predict(direction)
            bent = curvature(moved)
            bending = float(np.vdot(moved, bent))
            if not (gain > 0 and bending > 0):
                break
            length = gain / bending
            step += length * direction
            change += length * moved
            saved += length * gain
            if is_exact or is_negligible(length * gain, saved):
                break
            residuals = residuals - length * bent
        else:
            self.is_stuck = budget < _MAX_ITERATIONS
        return Step(step, change, saved)

    def _blockwise(self, weights: Floats | None) -> Operator:
        """Solve for each term as if it were alone: the block-Jacobi preconditioner."""
        if len(self.terms) == 1:
            return self.terms[0].solver(weights)
        factors = [term.factor(weights) for term in self.terms]
        n_sets = 1 if weights is None else len(weights)
        # All the factors as one band, so that an iteration makes one call.
        band = np.zeros((n_sets, self.design.size, max(map(len, factors))))
        for factor, part in zip(factors, self.design.split(band), strict=True):
            part[..., : len(factor)] = factor.T.reshape(n_sets, -1, len(factor))
        return partial(solve_banded, band.reshape(-1, band.shape[2]).T)
