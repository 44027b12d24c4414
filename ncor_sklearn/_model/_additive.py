"""The additive model: a sum of terms on the scale of a link, which come and go."""

import copy
from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
from scipy.special import ndtri

from .._input import Target
from .._rows import Rows
from .._utils._arrays import Floats, Ints, Value, offsets
from .._utils._caching import cached_property
from .._utils._wild import tame
from ._bins import Binned
from ._dependence import Dependence
from ._design import MAX_DIRECT, Design
from ._labels import LABEL_SCORE, bounded
from ._links import Fit, family_of
from ._solver import Solver, Step
from ._structure import structure
from ._terms import BY_VALUE, Term, binned_basis

Subset = tuple[int, ...]

MAX_SHARE_OF_ROWS = 0.6  # spent on coefficients
MAX_LEVERAGE = 0.9
MAX_ROUNDS = 12
_MAX_NEWTON_STEPS, _MAX_HALVINGS = 25, 20
_NEGLIGIBLE_SHARE = 0.01  # of the deviance that a step has saved, or that a removed term had
_ROUNDING = 1e-13  # a variance, per row, below which residuals are rounding errors


def entry_level(n_columns: int) -> float:
    """Return the p-value at which a column's term enters.

    It is lenient, because a needless term costs little and a missing one can fake an interaction.
    """
    return 0.1 / max(n_columns, 10)


class Model:
    """A generalised additive model. It starts as the constant, and y is tamed and scaled."""

    def __init__(self, columns: Sequence[Binned], target: Target, rows: Rows, link: str) -> None:
        self.columns, self.rows, self.link = columns, rows, link
        self.family = family_of(target, link)
        self.dependence = Dependence(columns, rows)
        self.terms: dict[Subset, Term] = {}
        self.coefficients: dict[Subset, Floats] = {}
        self.kept_directions: dict[Subset, Any] = {}  # for the score test; copies share them
        self.n_rows, self.scale = rows.n_rows, self.family.scale
        self._design: Design | None = None  # the last, whose matrix the next may borrow
        self._df, self._has_tamed = 1.0, False
        self._set_fit(self.family.start())
        self.null_deviance = self.deviance
        self.entry = -float(ndtri(entry_level(len(columns)))) / np.sqrt(2)

    def _set_fit(self, fit: Fit) -> None:
        self.fit = fit
        self.fitted, self.residuals, self.weights = fit.mean, fit.residuals, fit.weights
        self.deviance = fit.deviance
        for name in _OF_THE_FIT:
            self.__dict__.pop(name, None)

    @property
    def residual_df(self) -> float:
        """The number of rows less the number of coefficients of one response."""
        return self.n_rows - self._df

    @cached_property
    def dispersion(self) -> float:
        """The variance of a residual over its weight, were that the same in all rows."""
        if not self.family.has_dispersion:
            return 1.0
        mean_weight = 1.0 if self.weights is None else self.weights.mean()
        variance = float(np.vdot(self.residuals, self.residuals)) / self.residual_df
        return max(variance / mean_weight, _ROUNDING * self.n_rows)

    @cached_property
    def leverage(self) -> Floats:
        """About how much each row pulls its own fitted value."""
        of_terms = (term.leverage for term in self.terms.values())
        return sum(of_terms, np.full(self.n_rows, 1 / self.n_rows))

    @cached_property
    def row_variances(self) -> Floats:
        """Each residual's own estimate of its variance, and of its covariance with its copies."""
        sizes = self.dependence.n_alike
        return self.residuals**2 * (sizes / (1 - np.minimum(sizes * self.leverage, MAX_LEVERAGE)))

    @cached_property
    def class_overlap(self) -> tuple[float, float]:
        """The mean square and cube of the eigenvalues of the responses' correlation matrix."""
        values = np.linalg.eigvalsh(self.family.class_correlations(self.fit))
        return float(np.mean(values**2)), float(np.mean(values**3))

    def units_of(self, subset: Subset) -> list[Ints]:
        """Return each partition of the rows under which a test of these columns must hold.

        Copies need none, since `row_variances` counts them.
        """
        labels = [self.columns[index].ties for index in self.labels_among(subset)]
        units = None if self.dependence.units is self.rows.copies else self.dependence.units
        partitions = [units, *(ties and ties.codes for ties in labels)]
        return [each for each in partitions if each is not None]

    @cached_property
    def between_unit_df(self) -> float:
        """About how many coefficients are spent on what the rows of a unit share."""
        shared = self.dependence.intraclass
        return 1 + sum(term.df * prod(map(shared, subset)) for subset, term in self.terms.items())

    def memo(self, function: Callable[["Model"], Value]) -> Value:
        """Return ``function(self)``, which is computed once for each state of the fit."""
        if function not in self._memos:
            self._memos[function] = function(self)
        return self._memos[function]

    @cached_property
    def _memos(self) -> dict[Any, Any]:
        return {}

    def labels_among(self, indices: Sequence[int]) -> list[int]:
        """Return the numbers whose equal values share their residuals, plainest first."""
        scores = self._label_scores
        new = [index for index in indices if index not in scores]
        scores |= self.dependence.label_scores(new, lambda: self._bounded_residuals)
        return sorted((i for i in indices if scores[i] > LABEL_SCORE), key=lambda i: -scores[i])

    @cached_property
    def _label_scores(self) -> dict[int, float]:
        return {}

    @cached_property
    def _bounded_residuals(self) -> Floats:
        return bounded(self.residuals)

    def add(self, subset: Subset) -> bool:
        """Fit the coarsest term: a line, levels, or their product."""
        return self.set_term(subset, 1)

    def set_term(self, subset: Subset, n_segments: int) -> bool:
        """Fit a term with this many segments a side, if it is finer than the last and fits in.

        The other terms stay as they are until `converge`.
        """
        columns = [self.columns[index] for index in subset]
        if n_segments != BY_VALUE:
            n_segments = min(n_segments, max(column.finest for column in columns))
        old = self.terms.get(subset)
        if old is not None and old.n_segments >= n_segments:
            return False
        room = MAX_SHARE_OF_ROWS * self.n_rows - self._df + (old.df if old else 0)
        term = Term(binned_basis(columns, n_segments), n_segments)
        if term.df > room:
            return 1 < n_segments < BY_VALUE and self.set_term(subset, n_segments // 2)
        coefficients = np.zeros((len(self.residuals), term.basis.size))
        if old is not None:
            values = old.basis.predict(self.coefficients[subset])
            if not self.family.is_linear:  # Newton starts from the old term's shape
                coefficients = term.solver()(term.basis.correlate(values))
                values -= term.basis.predict(coefficients)
            self._count(old, -1)
            self._set_fit(self.family.at(self.fit.predictor - values))
        self.terms[subset], self.coefficients[subset] = term, coefficients
        self._count(term, 1)
        self.converge([subset])
        return True

    def remove(self, subset: Subset) -> None:
        """Take a term out. The other terms stay as they are until `converge`."""
        term = self.terms.pop(subset)
        values = term.basis.predict(self.coefficients.pop(subset))
        values -= values.mean(axis=1, keepdims=True)
        self._count(term, -1)
        start = self.family.start()
        self._set_fit(self.family.at(self.fit.predictor - values) if self.terms else start)
        # Terms that separated the classes with its help are now far too sure of themselves.
        for _ in range(0 if self.family.is_linear else _MAX_HALVINGS):
            halfway = self.family.at((self.fit.predictor + start.predictor) / 2)
            if not halfway.deviance < self.deviance:
                break
            self._set_fit(halfway)
            self.coefficients = {key: part / 2 for key, part in self.coefficients.items()}

    def _count(self, term: Term, sign: int) -> None:
        self._df += sign * term.df
        self._set_fit(self.fit)

    def copy(self) -> "Model":
        """Return a model that can change while this one stays as it is."""
        other = copy.copy(self)
        other.terms, other.coefficients = dict(self.terms), dict(self.coefficients)
        return other

    def without(self, subset: Subset) -> "Model":
        """Return a copy that is refitted without one term."""
        other = self.copy()
        other.remove(subset)
        if len(subset) > 1:
            # The surface held part of its columns' own effects, which their terms now take back.
            for index in subset:
                other.converge([(index,)] if (index,) in other.terms else [])
            other.refine(subset)
        other.converge(floor=self.deviance)
        return other

    def converge(self, subsets: Sequence[Subset] | None = None, floor: float = np.inf) -> None:
        """Refit some terms together, by default all, by Newton's method with step halving.

        It stops once a step saves less deviance than any test would notice, which also keeps the
        coefficients finite if the classes are separated. If a `floor` to the deviance is known,
        small steps towards it are not worth taking.
        """
        subsets = list(self.terms) if subsets is None else subsets
        if not subsets:
            return
        terms = [self.terms[subset] for subset in subsets]
        design = self._design_of(subsets)
        solver = Solver(design, terms)
        for _ in range(_MAX_NEWTON_STEPS):
            step = self._newton_step(solver, floor)
            length = self._move(step)
            if not length:
                return
            for subset, part in zip(subsets, design.split(length * step.coefficients), strict=True):
                self.coefficients[subset] = self.coefficients[subset] + part
            if solver.is_stuck:
                continue
            if self.family.is_linear or step.saved < 2 * self._tolerance(self.deviance - floor):
                return

    def _design_of(self, subsets: Sequence[Subset]) -> Design:
        design = Design([self.terms[subset].basis for subset in subsets])
        if len(subsets) > 1:
            design = self._design = design if self._design is None else self._design.lend(design)
        return design

    def _move(self, step: Step) -> float:
        """Halve a step until the deviance falls, and take it. Return its length, or 0."""
        for n_halvings in range(_MAX_HALVINGS):
            trial = self.family.at(self.fit.predictor + 0.5**n_halvings * step.predictor)
            if self.family.is_linear or trial.deviance <= self.deviance:
                self._set_fit(trial)
                return 0.5**n_halvings
        return 0.0

    def _tolerance(self, above_floor: float) -> float:
        return max(max(1, self._df / 500) * self.dispersion, _NEGLIGIBLE_SHARE * above_floor)

    def _newton_step(self, solver: Solver, floor: float) -> Step:
        fit, family, weights = self.fit, self.family, self.fit.step_weights()

        def curvature(change: Floats) -> Floats:
            bent = change if weights is None else weights * change
            return bent if len(bent) == 1 else bent + family.cross_curvature(fit, change)

        def is_negligible(last: float, saved: float) -> bool:
            if family.is_linear:
                left = max(1 - saved / (fit.deviance or 1), _ROUNDING * self.n_rows)
                return last < max(left * self._tolerance(0), _NEGLIGIBLE_SHARE * (above - saved))
            return last < max(self._tolerance(above - saved) / 2, _NEGLIGIBLE_SHARE * saved)

        above = fit.deviance - floor
        return solver.step(fit.residuals, weights, curvature, is_negligible)

    def project(self, directions: Floats) -> Floats:
        """Take from (k, n_rows) directions their weighted fit on the terms, for each response."""
        projected = np.empty((len(self.residuals), *directions.shape))
        for response, steps in enumerate(self._projections):
            weights = np.ones(self.n_rows) if self.weights is None else self.weights[response]
            left = directions - (directions @ weights / weights.sum())[:, None]
            for design, solve in steps:
                left -= design.predict(solve(design.correlate(left * weights)))
            projected[response] = left
        return projected

    def small_terms(self, max_size: int) -> list[Subset]:
        """Return the smallest terms, up to a total number of coefficients."""
        subsets = sorted(self.terms, key=lambda subset: self.terms[subset].basis.size)
        sizes = np.cumsum([self.terms[subset].basis.size for subset in subsets])
        return subsets[: np.count_nonzero(sizes <= max_size)]

    @cached_property
    def _projections(self) -> list[list[tuple[Design, Callable[[Floats], Floats]]]]:
        together = self.small_terms(MAX_DIRECT)
        alone = [term for subset, term in self.terms.items() if subset not in together]
        parts: list[tuple[Design, Design | Term]] = [(Design([t.basis]), t) for t in alone]
        if together:
            design = self._design_of(together)
            parts.append((design, design))
        responses = [None] if self.weights is None else self.weights[:, None]
        return [[(design, part.solver(one)) for design, part in parts] for one in responses]

    def look_for_key(self, indices: Sequence[int]) -> None:
        """If one of these columns is the key of a join, count its equal values as one unit."""
        self.dependence.look_for_key(indices, self.family.response)
        self._set_fit(self.fit)

    def grow(self, indices: Iterable[int] | None = None) -> None:
        """Add or refine the term of every column that still explains the residuals."""
        indices = range(len(self.columns)) if indices is None else indices
        varying = [index for index in indices if self.columns[index].varies]
        self.look_for_key(varying)
        for _ in range(MAX_ROUNDS):
            evidence = self.evidence(varying)
            leaders = np.argsort(-evidence, kind="stable")[: np.sum(evidence > self.entry)]
            # One at a time, so that a column's stand-ins are not added with it.
            refined = self.refine(varying[leader] for leader in leaders)
            if not (refined or self._add_label(varying) or self._tame_residuals()):
                return
            self.converge()

    def _tame_residuals(self) -> bool:
        """Pull in, once, the values of y that are wild only given the columns."""
        if not self.family.is_linear or self._has_tamed:
            return False
        tamed = tame(self.residuals[0])[None]
        self._has_tamed = not np.array_equal(tamed, self.residuals)
        if self._has_tamed:
            self.family = copy.copy(self.family)
            self.family.response = self.fitted + tamed
            self.null_deviance = self.family.start().deviance
            self._set_fit(self.family.at(self.fitted + tamed.mean()))
        return self._has_tamed

    def _add_label(self, indices: Sequence[int]) -> bool:
        """Fit each value of a number that acts as a label, as an integer code does."""
        if self.rows.is_dependent or self.dependence.has_key:
            return False  # it might be the unit's own label, which would take all that units share
        labels = self.labels_among(indices)
        return bool(labels) and self.set_term((labels[0],), BY_VALUE)

    def refine(self, indices: Iterable[int]) -> bool:
        """Give each column in turn a line, and then knots, while the residuals show structure."""
        waiting, changed, n_quiet = list(indices), False, 0
        while waiting:
            # One term often explains away many columns, so after a quiet run more are looked at.
            batch = waiting[: n_quiet // 2 + 1]
            scores, dfs, n_poolings = self._structure(batch)
            ends = n_poolings.cumsum().tolist()
            for index, start, end in zip(batch, [0, *ends], ends, strict=False):
                term, best = self.terms.get((index,)), start + scores[start:end].argmax()
                # A line first. After that, segments need fewer pieces than steps do.
                n_segments = max(2 * term.n_segments, int(dfs[best] + 1) // 2, 4) if term else 1
                if scores[best] > self.entry and self.set_term((index,), n_segments):
                    changed, n_quiet = True, 0
                    break
                del waiting[0]
                n_quiet += 1
        return changed

    def evidence(self, indices: Sequence[int]) -> Floats:
        """Return a quick normal score, over √2, of what each column explains of the residuals."""
        if not indices:
            return np.empty(0)
        scores, _, n_poolings = self._structure(indices)
        return np.maximum.reduceat(scores, offsets(n_poolings))

    def _structure(self, indices: Sequence[int]) -> tuple[Floats, Floats, Ints]:
        """As `structure` of the residuals, with Fisher's normal score in place of chi-square."""
        columns = [self.columns[index] for index in indices]
        explained, dfs, n_poolings = structure(columns, self.residuals, self._evidence_variances)
        n_responses = len(self.residuals)
        n_free = max(n_responses - 1, 1)
        explained *= n_free / n_responses / self.dispersion
        explained /= self.dependence.design_effects(indices, self._clustering).repeat(n_poolings)
        return np.sqrt(explained) - np.sqrt(n_free * dfs), dfs, n_poolings

    @cached_property
    def _evidence_variances(self) -> Floats | None:
        """Halfway from the model's to the row's own, so that one rare event is no evidence."""
        if self.weights is None:
            return None
        return (self.weights + self.residuals**2 / self.dispersion) / 2

    @cached_property
    def _clustering(self) -> float:
        return self.dependence.clustering(self.residuals)


_OF_THE_FIT = [name for name, value in vars(Model).items() if isinstance(value, cached_property)]
