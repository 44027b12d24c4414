"""Of columns that are much alike, one is kept, and most often the right one."""

import numpy as np
import pytest
from conditional import correlated

from ncor_sklearn import ConditionalSelector
from ncor_sklearn._conditional._stepwise import Stepwise

TWINS = {
    "copy": lambda x, noise: x,
    "other units": lambda x, noise: 1e6 - 3 * x,
    "exponential": lambda x, noise: np.exp(x),
    "rounded": lambda x, noise: x.round(1),
    "noisy": lambda x, noise: x + 0.05 * noise,
}


@pytest.mark.parametrize("twin", TWINS)
def test_one_of_two_twins_is_kept_even_at_a_lenient_level(twin):
    for seed in range(6):
        x, other, noise, error = np.random.default_rng(seed).normal(size=(4, 600))
        X = np.c_[x, TWINS[twin](x, noise), other]
        fit = ConditionalSelector(0.1).fit(X, np.sin(2 * x) + (x > 0) + other + error)
        assert fit.support_[:2].sum() == 1
        assert fit.stand_in_[:2].max() == fit.support_.argmax()


def test_a_twin_does_not_come_in_by_a_pair(rng):
    X = rng.normal(size=(4000, 2))
    y = X.sum(axis=1) + 2 * np.sign(X[:, 0] * X[:, 1]) + 0.2 * rng.normal(size=4000)
    fit = ConditionalSelector().fit(np.c_[X, 2 * X], y)
    assert sorted(fit.path_) == [0, 1]


def test_near_copies_that_add_something_are_both_kept(rng):
    x, small, error = rng.normal(size=(3, 300))
    assert ConditionalSelector().fit(np.c_[x, x + 0.01 * small], x + small + error).support_.all()


def test_a_proxy_that_entered_first_gives_way_to_the_true_column(capsys):
    right = first = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = correlated(rng, 300, 5, 0.95)
        y = 0.4 * np.maximum(X[:, 2], 0) ** 2 + rng.normal(size=300)
        right += ConditionalSelector(0.01, verbose=True).fit(X, y).path_.tolist() == [2]
        first += "added x2" in capsys.readouterr().out.splitlines()[0]
    assert right >= first + 6


def test_a_twin_needs_far_more_evidence_than_another_column(rng):
    x, small, error = rng.normal(size=(3, 400))
    basis = np.linalg.qr(np.c_[np.ones(400), x, small, error])[0] * 20
    y = 2 * x - 0.14 * basis[:, 2] + basis[:, 3]  # what the second column adds has p = 0.007
    assert ConditionalSelector().fit(np.c_[x, x + small], y).support_.all()
    assert ConditionalSelector().fit(np.c_[x, x + 0.1 * small], y).support_.sum() == 1


def test_only_close_correlates_are_refitted_in_a_columns_place(rng, monkeypatch):
    challenge, tried = Stepwise._challenge, set()

    def watched(search, index, rivals):
        tried.update(rivals)
        challenge(search, index, rivals)

    monkeypatch.setattr(Stepwise, "_challenge", watched)
    X = rng.normal(size=(400, 6))
    X[:, 1:3] += X[:, :1] * [1, 0.3]  # correlations of 0.7 and 0.3
    assert ConditionalSelector(0.01).fit(X, X[:, 0] + rng.normal(size=400)).path_.tolist() == [0]
    assert tried == {1}
