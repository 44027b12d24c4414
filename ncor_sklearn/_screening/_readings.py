"""One answer for each column, from the tests of y as numbers, as classes, or as both."""

from typing import Any, NamedTuple

import numpy as np

from .._input import Target
from .._utils._arrays import Bools, Floats, Ints, ratio, round_bits
from ._constants import MIN_NUMERIC_EVIDENCE, NUMERIC_SHARE
from ._evidence import Evidence
from ._problem import Problem

VERDICTS = np.array(["none", "mean", "spread", "both"], dtype=object)  # at mean + 2·spread

_NO_CURVE = np.log(0.001)  # below it, neighbouring values do share y
_SURE = 0.01  # the chance that any noise column has a say in how y is read


class Tested(NamedTuple):
    """One entry for each column. The tests that were not run are None."""

    kinds: Ints  # indices into KINDS
    n_values: Ints
    testable: Bools
    is_published: Bools  # the column is the paper's case, and its threshold applies
    mean: Evidence | None
    spread: Evidence | None
    classes: Evidence | None
    mean_shape: Any  # text
    spread_shape: Any


class Findings(NamedTuple):
    """One entry for each column. The statistics of spread are NaN for three classes or more."""

    ncor: Floats
    ncor_abs_diff: Floats
    mean_log_pvalues: Floats
    spread_log_pvalues: Floats
    variance_explained: Floats
    spread_explained: Floats  # the same, of the absolute residuals
    spread_ratio: Floats
    mean_shape: Any  # text, whether or not the test is significant
    spread_shape: Any
    n_values: Ints  # distinct values, a gap being one
    testable: Bools
    acts_as_label: Bools  # equal values share y, but neighbouring values do not
    has_spread_test: Bools  # False where y is read as classes
    # The paper's threshold applies, and the effect is plainly no noise:
    has_plain_mean: Bools
    has_plain_spread: Bools

    def strength(self, tests: tuple[str, ...]) -> Floats:
        """The share of variance that each column explains, in y or in its absolute residuals."""
        spread = self.spread_explained * (self.has_spread_test | ("mean" not in tests))
        return np.maximum(self.variance_explained * ("mean" in tests), spread * ("spread" in tests))

    def strongest_first(
        self, tests: tuple[str, ...], significant: Bools, log_pvalues: Floats
    ) -> Ints:
        """Order the columns: the significant first, then by effect size, then by p-value."""
        return np.lexsort((log_pvalues, -self.strength(tests), ~significant, ~self.testable))


def conclude(tested: Tested, target: Target, problem: Problem) -> tuple[Findings, str]:
    """Also return a phrase for how y was read."""
    testable, k = tested.testable, len(tested.testable)
    mean = tested.mean or tested.classes or Evidence.none(k)
    spread, mean_shape = tested.spread or Evidence.none(k), tested.mean_shape
    spread_log_pvalues = spread.log_pvalues
    as_classes = np.full(k, problem.target.y is None or problem.is_two_valued)
    read_as = f"{target.n_classes} classes" if target.n_classes else "numbers"
    if problem.is_two_valued and problem.method != "paper":
        # Its spread changes only with its mean. The published threshold still applies.
        is_guarded = tested.is_published & (problem.method == "calibrated")
        spread_log_pvalues = np.maximum(
            mean.log_pvalues, np.where(is_guarded, spread.log_pvalues, -np.inf)
        )
    if tested.mean is not None and tested.classes is not None:
        n_classes = len(np.unique(target.values))
        as_classes, all_as_classes = _are_classes(mean, tested.classes, testable, n_classes)
        mean = _either_reading(mean, tested.classes, as_classes, all_as_classes)
        spread_log_pvalues = spread_log_pvalues * ~as_classes
        read_as = f"{n_classes} classes" if all_as_classes else f"numbers or {n_classes} classes"
        mean_shape = np.full(k, "other", dtype=object) if all_as_classes else mean_shape

    no_spread = np.nan if problem.target.y is None else 0.0
    statistics = [mean.statistic * testable + 2.0, spread.statistic * testable + 2.0]
    others = mean.log_pvalues, spread_log_pvalues, mean.effect.explained, spread.effect.explained
    # Sums differ in their last bits with a column's place in a block. Equal columns must tie.
    rounded = round_bits(np.array([*statistics, spread.effect.ratio**testable, *others]), 38)
    ncor, ncor_abs_diff = rounded[:2] - 2.0
    of_mean, of_spread, variance_explained, spread_explained = rounded[3:] * testable + 0.0
    return Findings(
        ncor=ncor,
        ncor_abs_diff=ncor_abs_diff + no_spread,
        mean_log_pvalues=of_mean,
        spread_log_pvalues=of_spread,
        variance_explained=variance_explained,
        spread_explained=spread_explained,
        spread_ratio=rounded[2] + no_spread,
        mean_shape=mean_shape,
        spread_shape=tested.spread_shape,
        n_values=tested.n_values,
        testable=testable,
        acts_as_label=mean.acts_as_label & testable & (mean.log_pvalues > _NO_CURVE),
        has_spread_test=~as_classes,
        has_plain_mean=tested.is_published & mean.effect.is_plain & (tested.mean is not None),
        has_plain_spread=tested.is_published & spread.effect.is_plain,
    ), read_as


def _either_reading(
    numeric: Evidence, classes: Evidence, as_classes: Bools, all_as_classes: bool
) -> Evidence:
    """Share alpha between the two readings, unless y is known to be classes."""
    by_numbers = numeric.log_pvalues - np.log(NUMERIC_SHARE)
    by_classes = classes.log_pvalues - np.log(1 - NUMERIC_SHARE)
    log_pvalues = np.where(
        as_classes, classes.log_pvalues, np.minimum(np.minimum(by_numbers, by_classes), 0)
    )
    if all_as_classes:
        return classes._replace(statistic=numeric.statistic, log_pvalues=log_pvalues)
    explained = np.maximum(
        numeric.effect.explained, classes.effect.explained * (by_classes < by_numbers)
    )
    return numeric._replace(
        log_pvalues=log_pvalues, effect=numeric.effect._replace(explained=explained)
    )


def _are_classes(
    numeric: Evidence, classes: Evidence, testable: Bools, n_classes: int
) -> tuple[Bools, bool]:
    """Tell whether the other columns show y to be classes, and whether all columns do.

    If y is a number, a column's mean square contingency is about R²/(1 − R²). Under an arbitrary
    numbering it is far more. A column has no say in its own test, which keeps its p-value valid.
    """
    smaller = np.minimum(numeric.log_pvalues, classes.log_pvalues)
    has_say = testable & (smaller < np.log(_SURE / len(smaller)))
    contingency = classes.effect.explained * (n_classes - 1)
    odds = ratio(numeric.effect.explained, 1 + 1e-9 - numeric.effect.explained)
    votes = (MIN_NUMERIC_EVIDENCE * contingency - np.minimum(odds, contingency)) * has_say
    return votes.sum() - votes > 1e-12, bool(votes.sum() > 1e-12)
