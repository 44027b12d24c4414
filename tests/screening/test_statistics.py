from itertools import permutations, product

import numpy as np
import pytest
from oracles import METHODS, assert_same, literal, random_order, results
from scipy import stats

from ncor_sklearn import (
    FunctionalRelevanceSelector,
    HeteroscedasticityScreener,
    MeanOrSpreadSelector,
    ncor,
    ncor_abs_diff,
)


@pytest.mark.parametrize("n", [7, 8, 64, 65, 1000])
@pytest.mark.parametrize("method", METHODS)
def test_tie_free_columns_equal_the_formulas(rng, n, method):
    X = rng.normal(size=(n, 12))
    y = X[:, 0] ** 2 + X[:, 1] * rng.standard_t(3, n)
    expected = np.array([literal(y[x.argsort()]) for x in X.T]).T
    assert_same(results(X, y, method)[:2], expected, 1e-9)


@pytest.mark.parametrize(
    "ascending",
    [
        1 + np.arange(500) * 2.0**-52,
        np.append(-1, 1 + np.arange(499) * 2.0**-52),
        np.append(-1 - np.arange(499)[::-1] * 2.0**-52, 1),
        np.arange(-250, 250) * 5e-324,
        np.linspace(-1, 1, 500) * 1.7e308,
        2**62 + np.arange(500),
        np.append(-(2**63), 2**63 - 500 + np.arange(499)),
        np.uint64(2**63) + np.arange(500, dtype=np.uint64),
        np.array([10**30 + step for step in range(500)], dtype=object),
        1 + np.arange(500, dtype=np.longdouble) * np.finfo(np.longdouble).eps,
        np.datetime64("2024-01-01", "ns") + np.arange(500),
    ],
    ids=lambda values: str(values.dtype),
)
def test_the_last_bits_decide_the_order(rng, ascending):
    y, shuffle = rng.normal(size=500).cumsum(), rng.permutation(500)
    assert_same(results(ascending[shuffle, None], y[shuffle])[:2, 0], literal(y), 1e-9)


def test_values_one_bit_apart_are_not_tied_with_their_ties(rng):
    codes = rng.integers(0, 6, 3000)
    x = np.array([-0.1 - 0.2, -0.3, 0.0, 0.3, 0.1 + 0.2, 7.1])[codes]
    x[x == 0] *= rng.choice([-1, 1], (x == 0).sum())
    y = codes % 2 + rng.normal(size=3000)
    assert_same(results(x[:, None], y), results(codes[:, None], y))


@pytest.mark.parametrize("place", [0, 1, -2, -1])
@pytest.mark.parametrize("beside_ties", [False, True])
def test_an_outlier_at_the_end_of_the_order_keeps_the_digits(rng, place, beside_ties):
    x, y = np.arange(300), rng.normal(size=300)
    y[place] = 1e9
    X = np.column_stack([x, x // 2 if beside_ties else x])
    assert_same(results(X, y)[:2, 0], literal(y), 1e-8)


@pytest.mark.parametrize("n_beyond", [1, 2])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("outlier", [1e9, 1e14])
def test_an_outlier_between_the_end_and_a_tie_keeps_the_digits(rng, n_beyond, direction, outlier):
    x, y = np.arange(2000), rng.normal(size=2000)
    x[n_beyond + 1], y[n_beyond - 1] = n_beyond, outlier
    swapped = y.copy()
    swapped[[n_beyond, n_beyond + 1]] = y[[n_beyond + 1, n_beyond]]
    expected = np.mean([literal(y), literal(swapped)], axis=0)
    assert_same(results(direction * x[:, None], y)[:2, 0], expected, 1e-3)


@pytest.mark.parametrize("selector", [FunctionalRelevanceSelector, HeteroscedasticityScreener])
@pytest.mark.parametrize("alpha", [0.3, 0.05, 0.001])
def test_the_paper_method_is_equation_13(rng, selector, alpha):
    X, y = rng.normal(size=(60, 3000)), rng.normal(size=60)
    fitted = selector(alpha, method="paper").fit(X, y)
    assert fitted.threshold_ == pytest.approx(np.tanh(stats.norm.isf(alpha) / np.sqrt(54)))
    np.testing.assert_array_equal(fitted.get_support(), fitted.scores_ > fitted.threshold_)
    assert_same(fitted.pvalues_, stats.norm.sf(np.arctanh(fitted.scores_) * np.sqrt(54)))


def test_large_samples_reach_r_squared_and_equation_8(rng):
    x = rng.uniform(-1, 1, 400_000)
    mean, spread = np.sin(np.pi * x), 1 + x
    y = mean + spread * rng.normal(size=len(x))
    squared_gap = 4 / np.pi  # E[|Θ' − Θ|]² for normal noise
    limit = spread.var() * squared_gap / (2 * np.mean(spread**2) - spread.mean() ** 2 * squared_gap)
    assert ncor(x, y).statistic == pytest.approx(mean.var() / y.var(), abs=0.006)
    assert ncor_abs_diff(x, y).statistic == pytest.approx(limit, abs=0.006)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("n_levels", [2, 40, 250, 1000, 8000])
@pytest.mark.parametrize("shape", ["spread", "steep", "skewed", "binary"])
def test_ties_give_the_mean_over_tie_orders(rng, categorical, n_levels, shape):
    codes = rng.integers(0, n_levels, 2000)
    t, e = codes / n_levels, rng.normal(size=2000)
    y = {
        "spread": t + np.exp(4 * t) * e,
        "steep": 30 * np.sin(40 * t) + e,
        "skewed": np.exp(1.5 * e),
        "binary": 1.0 * (e < 2 * t - 1),
    }[shape]
    orders = [random_order(rng, codes, categorical) for _ in range(150)]
    expected = np.mean([literal(y[order]) for order in orders], axis=0)
    found = results(codes[:, None], y, "paper", categorical_features=[categorical])
    np.testing.assert_allclose(found[:2, 0], expected, atol=0.02)


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("n_levels", [3, 100, 1000, None])
def test_classes_give_the_excess_share_of_matching_neighbours(rng, categorical, n_levels):
    codes = rng.integers(0, n_levels, 1000) if n_levels else rng.permutation(1000)
    categorical &= n_levels is not None
    y = np.where(rng.random(1000) < 0.6, 4 * codes // (codes.max() + 1), rng.integers(0, 4, 1000))
    orders = [random_order(rng, codes, categorical) for _ in range(300)]
    matching = np.mean([y[order][1:] == y[order][:-1] for order in orders])
    chance = np.sum((np.bincount(y) / 1000) ** 2)
    found = ncor(codes, y, categorical_features=[categorical], target_type="categorical")
    assert found.statistic == pytest.approx((matching - chance) / (1 - chance), abs=0.004)


@pytest.mark.parametrize("method", METHODS)
def test_rows_sorted_by_y_do_not_make_a_coin_flip_an_effect(rng, method):
    y = np.sort(rng.lognormal(size=5000))
    assert abs(ncor(rng.integers(0, 2, 5000), y, method=method).statistic) < 0.002


def test_effect_sizes_match_the_truth(rng):
    n = 50_000
    X = np.column_stack([rng.uniform(size=(n, 3)), rng.integers(0, 2, n)])
    mean = np.sin(2 * np.pi * X[:, 0])
    y = mean + rng.normal(size=n)
    found = MeanOrSpreadSelector().fit(X, y).variance_explained_
    np.testing.assert_allclose(found, [mean.var() / y.var(), 0, 0, 0], atol=0.015)
    y = np.where(X[:, 1] > 0.5, 2, 1) * np.where(X[:, 3] > 0, 3, 1) * rng.normal(size=n)
    found = MeanOrSpreadSelector().fit(X, y).spread_ratio_
    np.testing.assert_allclose(found, [1, 2, 1, 3], rtol=0.12)


@pytest.mark.parametrize("seed", range(12))
def test_two_valued_sums_are_their_mean_over_every_order_of_the_ties(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.permutation([1, 1, 2, 2, 3, 5])[: rng.integers(4, 7)]
    sizes[sizes.argmax()] = 5
    groups = [rng.integers(2, size=size) for size in sizes]
    groups[sizes.argmax()][:2] = 0, 1
    orders = product(*(set(permutations(group)) for group in groups))
    ys = np.array([np.concatenate(order) for order in orders])
    differences = np.abs(np.diff(ys))
    expected = [
        np.corrcoef(a.ravel(), b.ravel())[0, 1]
        for a, b in [(ys[:, :-1], ys[:, 1:]), (differences[:, :-2], differences[:, 2:])]
    ]
    x = np.arange(len(sizes)).repeat(sizes)
    assert_same(results(np.c_[x, -x], ys[0], "paper")[:2].T, [expected] * 2, 1e-9)
