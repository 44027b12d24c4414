"""What goes wrong without each tuned constant. Every measure here is better when smaller."""

import sys
from functools import partial

import error_rates as study
import numpy as np
import pytest
import real_faults
from power import shaped

from ncor_sklearn import (
    MeanOrSpreadSelector,
    ncor,
    ncor_abs_diff,
    ncor_abs_diff_scores,
    ncor_scores,
)
from ncor_sklearn._screening import _constants
from ncor_sklearn._screening.nulls import _combination, _spread

mean_test = partial(ncor, method="multiscale")
spread_test = partial(ncor_abs_diff, method="multiscale")
spread_tests = partial(ncor_abs_diff_scores, method="multiscale")


def log_p(test, x, y, **options):
    return np.log10(test(x, y, **options).pvalue + 1e-300)


def false_spread(n, x_law, mean, r2, n_tables=40):
    sample = partial(study.constant_noise, n=n, x_law=x_law, mean=mean, r2=r2)
    return lambda rng: study.pass_rates(rng, sample, "spread", n_tables, methods=["multiscale"])[0]


def misses(test, n, shape, size):
    def measure(rng):
        tables = (shaped(rng, n, shape, test, size) for _ in range(12))
        return np.mean(
            [log_p(mean_test if test == "mean" else spread_test, *each) for each in tables]
        )

    return measure


def noise_rate(n, column, target, alpha, n_columns):
    def measure(rng):
        sample, categorical = study.COLUMNS[column]
        found = study.pvalues(
            sample(rng, (n, n_columns)), study.TARGETS[target](rng, n), "multiscale", categorical
        )
        return np.mean(found[1] < alpha) / alpha

    return measure


def copies(rng):
    return real_faults.copied_rates(rng, "joined", "continuous", "normal", 1)[0]


def oversampled_and_rounded(rng):
    return real_faults.oversampled_rates(rng, "1,000 and 200", "2 decimals", 2)[0]


def fine_curve_under_even_copies(rng):
    x, y = shaped(rng, 1500, "sin 16πx", "mean", 0.3)
    rows = np.arange(1500).repeat(rng.choice([3, 4], 1500))
    return log_p(mean_test, x[rows], y[rows])


def curve_in_crowded_counts(rng):
    x = rng.geometric(0.18, 100_000)
    return log_p(mean_test, x, np.log(x) + rng.normal(size=len(x)))


def gaps_beside_one_copied_row(rng):
    return real_faults.copied_rates(rng, "one row, 60 times", "with gaps", "0/1", 4)[0]


def zeros_against_the_rest(rng):
    x = rng.random(600) * (rng.random(600) < 0.5)
    return log_p(mean_test, x, (x == 0) + rng.normal(size=600))


def verdicts_changed_by_one_tie(rng):
    X, y = rng.normal(size=(300, 600)), rng.normal(size=300)
    before = ncor_scores(X, y)[1] < 0.05
    X[0] = X[1]
    return np.mean((ncor_scores(X, y)[1] < 0.05) != before)


def curve_among_zeros(rng):
    x = rng.random(20_000) * (rng.random(20_000) < 0.005)
    return log_p(mean_test, x, np.sin(2 * np.pi * x) + rng.normal(size=20_000))


def levels_with_no_order(rng):
    x = rng.integers(30, size=900)
    return log_p(mean_test, x, x % 2 + rng.normal(size=900))


def published_power_lost(rng):
    sample = partial(shaped, n=300, shape="x²", test="spread", size=0.3)
    return np.subtract(*study.pass_rates(rng, sample, "spread", 60, 0.01, ["paper", "calibrated"]))


def beside_tiny_classes(rng):
    y = np.r_[rng.integers(2, size=400), np.arange(2, 42).repeat(2)]
    return log_p(mean_test, (y == 1) + rng.normal(size=480), y.astype(str))


def spread_under_heavy_tails(rng):
    x = rng.uniform(-1, 1, 1000)
    return log_p(spread_test, x, np.exp(x) * rng.standard_t(1.2, 1000))


def fan_beside_outliers(rng):
    x = rng.uniform(-1, 1, 1000)
    outliers = 60 * rng.normal(size=1000) * (rng.random(1000) < 0.015)
    return log_p(spread_test, x, 5 * x + np.exp(0.7 * x) * rng.normal(size=1000) + outliers)


def shifted_level(rng):
    x = np.arange(300) < 60
    return -log_p(spread_test, x, 4 * x + rng.normal(size=300), categorical_features=[0])


def small_levels_with_a_mean_effect(rng):
    x = np.arange(1500).repeat(np.r_[[2] * 1400, [60] * 100])
    y = 3 * rng.normal(size=1500)[x] + rng.normal(size=len(x))
    return -log_p(spread_test, x, y, categorical_features=[0])


def many_small_levels(rng):
    x = rng.integers(10_000, size=40_000)
    y = rng.normal(size=10_000)[x] + rng.exponential(size=40_000)
    return -log_p(spread_test, x, y, categorical_features=[0])


def spread_in_the_thin_tail(rng):
    x = rng.lognormal(size=600).round(1)
    return log_p(spread_test, x, x + (1 + 3 * (x > 4)) * rng.normal(size=600))


def joined_and_rounded(rng):
    x, rows = rng.normal(size=600).round(2), np.arange(600).repeat(5)
    return -log_p(spread_test, x[rows], (x + rng.normal(size=600))[rows])


def spread_beside_label_effects(rng):
    x = rng.integers(40, size=1200)
    y = x / 4 + 3 * rng.normal(size=40)[x] + np.exp(x / 30) * rng.normal(size=1200)
    return log_p(spread_test, x, y)


def counts_power_lost(rng):
    return -np.subtract(*real_faults.whole_number_power(rng, "counts", 0, 15)[0])


def weak_class_predictors_lost(rng):
    y = rng.integers(6, size=600)
    X = rng.normal(size=(6, 60))[y] * np.r_[1, 1, 1, [0.13] * 57] + rng.normal(size=(600, 60))
    as_text, as_codes = (
        MeanOrSpreadSelector().fit(X, each).support_ for each in (y.astype(str), y)
    )
    return 1 - as_codes[as_text].mean()


def near_copies_of_a_covariate(rng):
    z = rng.integers(2, size=800)
    X = np.c_[z, z[:, None] ^ (rng.random((800, 300)) < 0.002)]
    y = z + rng.lognormal(size=800)
    return np.mean(MeanOrSpreadSelector(covariates=[0]).fit(X, y).pvalues_[1:] < 0.01)


def share_of_noise_columns_through(module, name, size_of):
    """These constants only save time, so the measure is the work that noise columns cause."""

    def measure(rng):
        sizes, original = [], getattr(module, name)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                module, name, lambda *given: sizes.append(size_of(*given)) or original(*given)
            )
            spread_tests(rng.normal(size=(2000, 100)), rng.normal(size=2000))
        return sum(sizes) / 100

    return measure


# Name: (a value that switches it off, a measure, a limit that only the constant keeps).
CASES = {
    "MANY_VALUES": (10**9, copies, 0.1),
    "COMMON_SHARE": (0.999, zeros_against_the_rest, -10),
    "FEW_TIES": (0, verdicts_changed_by_one_tie, 0.02),
    "PLAIN_LABEL_Z": (1e9, oversampled_and_rounded, 0.08),
    "MAX_WEIGHTING_BIAS": (0, fine_curve_under_even_copies, -8),
    "LEAST_COPIES_SHARE": (0, curve_in_crowded_counts, -4),
    "UNSEEN_COPIES": (1e9, gaps_beside_one_copied_row, 0.075),
    "ROWS_FOR_CELLS": (
        np.array([0, 36, 108, 1e9, 1e9, 1e9]),
        misses("mean", 2000, "sin 16πx", 0.3),
        -6,
    ),
    "COSINE_WEIGHTS": (np.zeros(4), misses("mean", 400, "x", 0.3), -5),
    "LEVELS_WEIGHT": (0, levels_with_no_order, -10),
    "WORTH_GUARDING": (
        1,
        share_of_noise_columns_through(_combination, "own_moments", lambda _, some, __: len(some)),
        1,
    ),
    "CONFIRMING_SHARE": (1e-300, published_power_lost, 0.05),
    "MIN_CLASS_ROWS": (1, beside_tiny_classes, -20),
    "SPREAD_BOUND": (1e9, spread_under_heavy_tails, -5),
    "HEAVY_TAIL_GUARD": (0, noise_rate(300, "N/10 levels", "lognormal", 0.001, 4000), 2),
    "MISFIT_Z": (1e9, shifted_level, 2),
    "MOST_MISFIT_Z": (
        2,
        share_of_noise_columns_through(
            _spread, "_about_lines", lambda layout, *_: layout.block.n_columns
        ),
        0.08,
    ),
    "ONE_CELL_LEVEL": (1e-300, false_spread(3000, "lognormal", "x²", 0.03, 80), 0.08),
    "STRETCH_MISFIT": (0, misses("spread", 600, "x", 0.2), -5),
    "MOST_STRETCH_MISFIT": (9, false_spread(50, "uniform", "step", 0.9, 100), 0.075),
    "MIN_ROWS_FOR_FIT": (2, small_levels_with_a_mean_effect, 2),
    "SMALL_LEVEL_EFFECT": (0, many_small_levels, 2),
    "HUBER_BOUND": (1e9, fan_beside_outliers, -10),
    "MEDIANS_SHARE": (0.01, spread_in_the_thin_tail, -3),
    "MAX_LABEL_SHARE": (1, joined_and_rounded, 2),
    "MAX_REPEATS": (0, spread_beside_label_effects, -7),
    "MAX_DRIFT": (1e9, false_spread(300, "lognormal", "sin πx", 0.99, 20), 0.15),
    "NUMERIC_SHARE": (0.3, counts_power_lost, 0.05),
    "MIN_NUMERIC_EVIDENCE": (0, weak_class_predictors_lost, 0.05),
    "MAX_SHARED": (1 - 1e-9, near_copies_of_a_covariate, 0.02),
}


def test_the_zeros_leave_room_for_a_curve_among_the_rest():
    assert curve_among_zeros(np.random.default_rng(0)) < -4.6


def test_every_constant_has_a_case():
    assert {name for name in vars(_constants) if name.isupper()} == {*CASES, "COSINES"}


@pytest.mark.parametrize("name", CASES)
def test_the_limit_holds_only_with_the_constant(monkeypatch, name):
    without, measure, limit = CASES[name]
    with_it = measure(np.random.default_rng(0))
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("ncor_sklearn._screening") and hasattr(module, name):
            monkeypatch.setattr(module, name, without)
    without_it = measure(np.random.default_rng(0))
    assert with_it <= limit < without_it, (with_it, without_it)
