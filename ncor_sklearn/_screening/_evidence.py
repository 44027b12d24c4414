"""From the sums of each kind of score to p-values and effect sizes.

That takes hundreds of small steps, so the sums of many blocks wait and take them together.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Bools, Floats, Ints, joined, mapped, ratio
from . import nulls
from ._effects import Effect, EffectSums, measure_effect

SCORES = ("mean", "spread", "classes")

_MOST_WAITING = 2**18  # cells of columns
_MANY_COLUMNS = 200


class Evidence(NamedTuple):
    """Of one test on each column."""

    statistic: Floats
    log_pvalues: Floats
    effect: Effect
    acts_as_label: Bools

    @classmethod
    def none(cls, n_columns: int) -> "Evidence":
        return cls(*np.zeros((2, n_columns)), Effect.none(n_columns), np.zeros(n_columns, bool))  # type: ignore[call-arg]


class Test(NamedTuple):
    """What is left to do for the p-values of some columns."""

    multiscale: nulls.NullTest
    totals: nulls.NullTest | None  # where they count, the p-value is at least theirs
    least: Floats  # the published log p-value where it applies, else −∞
    penalty: Floats  # added to the log p-value of all kernels, which counts if it is then smaller


class Scored(NamedTuple):
    """Some columns whose rows have been summed, for one kind of score."""

    statistic: Floats
    effect_sums: EffectSums
    log_pvalues: Floats  # by a test that needs no more steps; +∞ for none
    acts_as_label: Bools
    explained: Floats | None = None  # by the test over groups or time, which overrules the rows
    test: Test | None = None


class Ledger:
    """The evidence of a table's columns, for each of the ``SCORES``."""

    def __init__(self, n_columns: int) -> None:
        self._width = n_columns + 1
        self._evidence = Evidence.none(len(SCORES) * self._width)
        self._entered: set[str] = set()
        self._waiting: dict[Hashable, list[tuple[Ints, Scored]]] = defaultdict(list)
        self._load = 0

    def add(self, kind: str, columns: Ints, scored: Scored) -> None:
        """Enter some columns. Those numbered −1 are left out."""
        analysis = scored.effect_sums.analysis
        weights = analysis.cell_weights
        # Columns that are all cut alike take a short cut, unless others are among them.
        is_even = self._width > _MANY_COLUMNS and (weights[:, 1] == weights[0, 1]).all()
        places = columns + (SCORES.index(kind) * self._width + 1)
        alike = analysis.cell_totals.shape[1:], is_even, scored.explained is None
        self._waiting[alike].append((places, scored))
        self._entered.add(kind)
        self._load += analysis.cell_totals.size + len(analysis.level_weights)
        if self._load > _MOST_WAITING:
            self._settle()

    def close(self) -> list[Evidence | None]:
        """Return the evidence of each of the ``SCORES``, or None if there is none."""
        self._settle()
        n = self._width
        return [
            mapped(itemgetter(slice(index * n + 1, (index + 1) * n)), self._evidence)
            if kind in self._entered
            else None
            for index, kind in enumerate(SCORES)
        ]

    def _settle(self) -> None:
        for entries in self._waiting.values():
            entries.sort(key=lambda entry: entry[1].test is None)
            places, waiting = zip(*entries, strict=True)
            put = partial(_put, np.concatenate(places))
            mapped(put, self._evidence, _weigh(waiting))
        self._waiting.clear()
        self._load = 0


def _put(places: Ints, target: NDArray[Any], values: NDArray[Any]) -> None:
    target.put(places, values)


def _weigh(waiting: Sequence[Scored]) -> Evidence:
    """Those with a test come first."""
    scored = joined([each._replace(test=None) for each in waiting])
    log_pvalues = scored.log_pvalues.copy()
    if tests := [each.test for each in waiting if each.test is not None]:
        _finish(tests, log_pvalues)
    np.minimum(log_pvalues, 0, out=log_pvalues)
    effect = measure_effect(scored.effect_sums, log_pvalues)
    if scored.explained is not None:
        credit = np.sqrt(np.minimum(ratio(scored.explained, effect.explained), 1))
        effect = effect._replace(explained=scored.explained, ratio=effect.ratio**credit)
    return Evidence(scored.statistic, log_pvalues, effect, scored.acts_as_label)


def _finish(tests: list[Test], log_pvalues: Floats) -> None:
    """Bring the leading ``log_pvalues`` up to date. The totals are tested with all the others."""
    totals = [each.totals for each in tests if each.totals is not None]
    whole = joined([each.multiscale for each in tests] + totals)
    least = joined([each.least for each in tests])
    penalty = joined([each.penalty for each in tests])
    tested, is_wanted = log_pvalues[: len(least)], whole.sums.are_totals.copy()
    is_wanted[: len(least)] = (tested > least) & (penalty < np.inf)
    found = np.zeros(len(is_wanted))
    if len(wanted := is_wanted.nonzero()[0]):
        found[wanted] = nulls.log_pvalues(whole, wanted)
    np.minimum(tested, found[: len(least)] + penalty, out=tested)
    np.maximum(tested, least, out=tested)
    if totals:
        needs_totals = joined([(each.totals or each.multiscale).sums.are_totals for each in tests])
        tested[needs_totals] = np.maximum(tested[needs_totals], found[whole.sums.are_totals])
