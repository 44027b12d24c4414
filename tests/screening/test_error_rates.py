"""A small seeded part of the study in examples/benchmarks/error_rates.py."""

from functools import partial

import error_rates as study
import numpy as np
import pytest
from power import level_power, shaped

from ncor_sklearn import FunctionalRelevanceSelector, HeteroscedasticityScreener


@pytest.mark.parametrize("column", study.COLUMNS)
@pytest.mark.parametrize("n_rows", [50, 200])
def test_noise_columns_pass_no_more_than_alpha(rng, column, n_rows):
    n_columns = 1500
    allowed = study.LIMITS + 3 * np.sqrt(study.LIMITS / study.ALPHAS / n_columns)
    for case, rates in study.noise_rates(rng, n_rows, column, study.TARGETS, n_columns).items():
        assert (rates <= allowed).all(), case


@pytest.mark.parametrize("column", ["continuous", "rounded", "mostly zero", "N/10 levels"])
def test_one_giant_value_among_many_rows_makes_no_findings(rng, column):
    sample, categorical = study.COLUMNS[column]
    X, y = sample(rng, (20_000, 150)), np.append(rng.normal(size=19_999), 1e4)
    for method in study.METHODS:
        assert (np.mean(study.pvalues(X, y, method, categorical) < 0.05, axis=1) < 0.11).all()


@pytest.mark.parametrize("categorical", [False, True])
def test_rare_classes_in_small_levels_make_no_findings(rng, categorical):
    X = rng.geometric(0.5, (2000, 1000))
    found = study.pvalues(X, study.long_tail_of_classes(rng, 2000), "multiscale", categorical)[0]
    assert ((found[:, None] <= study.ALPHAS).sum(axis=0) <= [65, 16, 5]).all()


@pytest.mark.parametrize("column", ["continuous", "rounded", "binary", "3 levels"])
def test_the_level_is_used_and_not_merely_respected(rng, column):
    for rates in study.noise_rates(rng, 300, column, ["normal"], 4000).values():
        assert (rates[:, 0] > 0.6).all()


@pytest.mark.parametrize(
    ("test", "sample"),
    [
        ("spread", partial(study.constant_noise, n=300, x_law=x_law, mean=mean, r2=r2))
        for x_law, mean, r2 in [
            ("normal", "x²", 0.99),
            ("lognormal", "x", 0.999),
            ("lognormal", "sin πx", 0.99),
            ("rounded lognormal", "sin πx", 0.9),
            ("normal", "step", 0.999),
        ]
    ]
    + [
        ("mean", partial(study.pure_spread, n=300, x_law="normal", spread="exp x")),
        ("mean", partial(study.pure_spread, n=300, x_law="uniform", spread="loud 2% at the end")),
        ("mean", partial(study.loud_group, n=300, share=0.03, loudness=5)),
        ("mean", partial(study.loud_group, n=50, share=0.08, loudness=50)),
    ],
)
def test_each_test_ignores_the_other_effect(rng, test, sample):
    assert (study.pass_rates(rng, sample, test, 200, methods=["multiscale"]) <= 0.085).all()


def test_quiet_single_rows_beside_loud_levels_do_not_agree(rng):
    x = np.r_[np.arange(12), np.arange(12, 20).repeat(3)]

    def sample(rng):
        return x, np.where(x > 17, 30, 1) * rng.normal(size=len(x))

    assert study.pass_rates(rng, sample, "mean", 300, methods=["multiscale"]) <= 0.075


@pytest.mark.parametrize("method", study.METHODS)
def test_false_discovery_rate(rng, method):
    shares, found = np.array([study.false_discovery_share(rng, method, 500) for _ in range(8)]).T
    assert shares.mean() <= 0.05 + 2 * shares.std() / np.sqrt(8)
    assert method == "calibrated" or found.mean() > 3


@pytest.mark.parametrize("selector", [FunctionalRelevanceSelector, HeteroscedasticityScreener])
def test_calibrated_is_the_published_test_less_its_artefacts(rng, selector):
    X = rng.normal(size=(400, 4000))
    for y, agreement in [(rng.normal(size=400), 0.98), (rng.lognormal(size=400) ** 2, 0.9)]:
        published = selector(method="paper").fit(X, y).get_support()
        calibrated = selector().fit(X, y).get_support()
        assert not (calibrated & ~published).any()
        assert np.mean(calibrated == published) >= agreement


@pytest.mark.parametrize("selector", [FunctionalRelevanceSelector, HeteroscedasticityScreener])
def test_a_few_ties_barely_change_the_verdicts(rng, selector):
    X, y = rng.normal(size=(2000, 1000)), rng.normal(size=2000)
    untied = selector().fit(X, y).get_support()
    X[:4] = X[4:8]
    assert np.mean(selector().fit(X, y).get_support() == untied) > 0.98


@pytest.mark.parametrize(("test", "size"), [("mean", 0.22), ("spread", 0.19)])
def test_calibrated_keeps_the_published_power(rng, test, size):
    sample = partial(shaped, n=2000, shape="x²", test=test, size=size)
    published, calibrated = study.pass_rates(
        rng, sample, test, 200, methods=["paper", "calibrated"]
    )
    assert 0.4 < published <= calibrated + 0.05


@pytest.mark.parametrize(
    ("shape", "n_for_mean", "n_for_spread"),
    [
        ("x", 430, 600),
        ("x²", 600, 900),
        ("sin 4πx", 1000, 1500),
        ("sin 16πx", 2000, 2800),
        ("narrow bump", 1000, 1300),
    ],
)
def test_multiscale_finds_weak_effects_in_few_rows(rng, shape, n_for_mean, n_for_spread):
    for test, n, size in [("mean", n_for_mean, 0.2), ("spread", n_for_spread, 0.15)]:
        sample = partial(shaped, n=n, shape=shape, test=test, size=size)
        assert study.pass_rates(rng, sample, test, 100, 0.01, ["multiscale"]) >= 0.8


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.25] * 4])
def test_levels_are_found_as_readily_as_by_the_classical_tests(rng, shares):
    welch, mean, brown_forsythe, spread = level_power(rng, shares, 200)
    assert mean > welch - 0.05 > 0.3
    assert spread > brown_forsythe - 0.05 > 0.3


def test_spread_is_still_found_under_a_steep_mean(rng):
    def sample(rng):
        x = rng.uniform(-1, 1, 500)
        return x, 20 * np.sin(np.pi * x) + np.exp(x) * rng.normal(size=500)

    assert (study.pass_rates(rng, sample, "spread", 50) > 0.85).all()


@pytest.mark.parametrize("method", study.METHODS)
def test_a_column_that_marks_a_rare_class_is_found(rng, method):
    y = rng.choice(list("abc"), 2000, p=[0.6, 0.385, 0.015])
    x = (y == "c") | (rng.random(2000) < 0.05)
    assert study.pvalues(x, y, method)[0] < 1e-6
