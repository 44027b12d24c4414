"""The search: what it finds, what it drops, and how often it is wrong."""

import numpy as np
import pytest
from conditional import N_TRUE, correlated, simulate, simulate_dependent, tally

from ncor_sklearn import ConditionalSelector
from ncor_sklearn._conditional._stepwise import CROWD, Stepwise


def path(X, y, alpha=0.01, **options):
    return ConditionalSelector(alpha, **options).fit(X, y).path_.tolist()


@pytest.mark.parametrize("n_columns", [10, 300])
def test_a_suppressor_is_found(rng, n_columns):
    X, signal = rng.normal(size=(400, n_columns)), rng.normal(size=400)
    X[:, 0] = signal + 2 * X[:, 1]
    fit = ConditionalSelector(0.01).fit(X, signal + rng.normal(size=400))
    assert fit.path_.tolist() == [0, 1]
    assert not fit.relevant_[1]


@pytest.mark.parametrize("n_columns", [30, 600])
@pytest.mark.parametrize("as_classes", [False, True])
def test_both_columns_of_xor_are_found_without_their_proxies(rng, n_columns, as_classes):
    X = correlated(rng, 400, n_columns, 0.8)
    y = np.sign(X[:, 2] * X[:, -3]) + 0.7 * rng.normal(size=400)
    y = y > 0 if as_classes else y
    fit = ConditionalSelector(0.01).fit(X, y)
    assert fit.path_.tolist() == [2, n_columns - 3]
    assert fit.partner_[fit.path_].tolist() == [n_columns - 3, 2]
    assert path(X, y, max_order=1) == []


def test_a_strong_pair_ranks_before_a_weak_line(rng):
    X = rng.normal(size=(600, 6))
    y = 0.5 * X[:, 0] + 2 * np.sign(X[:, 3] * X[:, 4]) + rng.normal(size=600)
    assert path(X, y) == [3, 4, 0]
    assert path(X, y, max_features=2) == [3, 4]


def test_a_blend_enters_first_and_leaves_once_its_parts_are_in(rng, capsys):
    X = rng.normal(size=(500, 5))
    X[:, 4] = X[:, :4].sum(axis=1) + 0.7 * X[:, 4]
    y = X[:, :4].sum(axis=1) + 0.5 * rng.normal(size=500)
    assert sorted(path(X, y, verbose=True)) == [0, 1, 2, 3]
    assert "added x4" in capsys.readouterr().out.splitlines()[0]


def test_columns_that_hide_each_other_are_found():
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(300, 30))
        X[:, 1] = X[:, 0] + 0.25 * X[:, 1]
        found += {0, 1} <= set(path(X, 2.5 * (X[:, 1] - X[:, 0]) + rng.normal(size=300), 0.05))
    assert found >= 8


def test_noise_alone_is_rarely_kept():
    generators = map(np.random.default_rng, range(40))
    found = [path(g.normal(size=(100, 10)), g.lognormal(size=100), 0.1) for g in generators]
    assert sum(map(bool, found)) <= 6


@pytest.mark.parametrize(
    ("kind", "rho", "most"),
    [("numeric", 0.7, 1.3), ("two classes", 0.9, 2), ("four classes", 0, 1.3)],
)
def test_needless_columns_hold_their_rate(kind, rho, most):
    tables = (simulate(np.random.default_rng(seed), kind, 600, 50, rho, 2) for seed in range(3))
    found, needless = np.sum([tally(path(X, y, 0.1), true) for X, y, true in tables], axis=0)
    assert found >= 0.7 * 3 * N_TRUE
    assert needless <= most * 0.1 * (found + needless)


@pytest.mark.parametrize("kind", ["80 groups", "copies", "random walks"])
def test_dependent_rows_hold_the_rate(kind):
    selector, counts = ConditionalSelector(0.1, time_ordered=kind == "random walks"), []
    for seed in range(2):
        X, y, true, groups = simulate_dependent(np.random.default_rng(seed), kind, 600, 24)
        counts.append(tally(selector.fit(X, y, groups).path_, true))
    found, needless = np.sum(counts, axis=0)
    assert found >= 0.4 * 2 * N_TRUE
    assert needless <= 2 * 0.1 * (found + needless)


def test_a_column_that_plainly_matters_on_its_own_gets_more_of_alpha(rng):
    X = rng.normal(size=(400, 100))
    basis = np.linalg.qr(np.c_[np.ones(400), X[:, :2], rng.normal(size=400)])[0] * 20
    y = 2 * X[:, 0] + 0.15 * basis[:, 2] + basis[:, 3]  # what the second column adds has p = 0.003
    assert 1 not in path(X, y, 0.05)
    X[:, 1] += X[:, 0]
    assert 1 in path(X, y, 0.05)


def test_a_slight_bend_is_fitted_however_wide_the_table(rng):
    X = np.zeros((400, 2000))
    X[:, 0] = x = rng.normal(size=400)
    y = x + 0.13 * x**2 + rng.normal(size=400)
    explained = ConditionalSelector().fit(X, y).path_deviance_explained_[0]
    assert explained > np.corrcoef(x, y)[0, 1] ** 2 + 0.01


def test_a_near_miss_enters_on_trial_and_a_wide_miss_does_not(rng, capsys):
    basis = np.linalg.qr(np.c_[np.ones(400), rng.normal(size=(400, 11))])[0][:, 1:] * 20
    X, y = basis[:, :10].copy(), 0.45 * basis[:, 1] + basis[:, 10]
    X[:, :2] = basis[:, :1] + np.outer(basis[:, 1], [-0.27, 0.27])  # alone, each has p = 0.03
    assert sorted(path(X, y, 0.05)) == [0, 1]
    path(X[:, 2:3], y + 0.06 * X[:, 2], 0.001, verbose=True)  # p = 0.27
    assert "added" not in capsys.readouterr().out


def test_a_hidden_column_overtakes_a_crowd_of_proxies(rng, capsys):
    X, signal = rng.normal(size=(300, 201)), rng.normal(size=300)
    X[:, 0] = signal + X[:, 200]
    X[:, 1:40] = (X[:, 0] + X[:, 200])[:, None] + 0.5 * X[:, 1:40]
    path(X, signal + 0.3 * rng.normal(size=300), max_order=1, verbose=True)
    assert "added x200" in capsys.readouterr().out.splitlines()[1]


def test_unrelated_leaders_cost_no_further_pass_over_a_wide_table(rng, monkeypatch):
    overtaking, listed = Stepwise._overtaking, []

    def watched(search, added, waiting):
        new = overtaking(search, added, waiting)
        listed.append((len(waiting), len(new)))
        return new

    monkeypatch.setattr(Stepwise, "_overtaking", watched)
    X = rng.normal(size=(500, 201))
    path(X, X[:, :12].sum(axis=1) + rng.normal(size=500), max_order=1)
    n_waiting, n_new = np.max(listed, axis=0)
    assert (n_waiting >= CROWD, n_new) == (True, 0)
