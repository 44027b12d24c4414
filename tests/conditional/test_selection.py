"""What a selection finds beyond a plain mean: spread, class codes, separated classes."""

import numpy as np
import pytest
from conditional import correlated

from ncor_sklearn import ConditionalSelector
from ncor_sklearn._conditional._selection import Selection


def kept(X, y, alpha=0.01, **options):
    return ConditionalSelector(alpha, **options).fit(X, y).get_support(indices=True).tolist()


def test_the_order_of_the_rows_does_not_choose_between_twins(rng):
    X = rng.uniform(1, 3, size=(700, 5))
    X, y = np.hstack([X, 3 * X, X / 7]), X @ [3, 2, 1, 1, 0] + rng.normal(size=700)
    orders = [rng.permutation(700) for _ in range(8)]
    assert {tuple(kept(X[rows], y[rows])) for rows in orders} == {(0, 1, 2, 3)}


@pytest.mark.parametrize("n_columns", [20, 250])
def test_a_spread_column_is_kept_without_its_proxies(rng, n_columns):
    X = correlated(rng, 800, n_columns, 0.8)
    y = X[:, 2] + np.exp(0.5 * X[:, 12] + 0.3 * X[:, 2]) * rng.normal(size=800)
    assert kept(X, y) == [2]
    fit = ConditionalSelector(0.01, effects="mean_or_spread").fit(X, y)
    assert fit.path_.tolist() == [2, 12]
    assert fit.effect_[fit.path_].tolist() == ["mean", "spread"]
    assert fit.pvalues_[12] < 1e-10 < 1e-3 < fit.pvalues_[[11, 13]].min()


def test_classes_have_no_spread_and_keep_all_of_alpha(rng):
    X = rng.normal(size=(300, 5))
    y = rng.logistic(size=300) < X[:, 0]
    one, other = (ConditionalSelector(effects=e).fit(X, y) for e in ("mean", "mean_or_spread"))
    np.testing.assert_array_equal(one.pvalues_, other.pvalues_)


@pytest.mark.parametrize("n_classes", [3, 12])
def test_class_codes_in_any_numbering_keep_what_text_keeps(rng, n_classes):
    y = rng.integers(n_classes, size=500)
    X = rng.normal(size=(500, 10))
    X[:, 0] += 2 * (y == 1)
    X[:, 1] += 2 * (y == 2)
    for labels in y.astype(str), y, 7 * rng.permutation(n_classes)[y]:
        assert kept(X, labels) == [0, 1]
    assert ConditionalSelector().fit(X, y).target_read_as_ == f"numbers or {n_classes} classes"
    assert ConditionalSelector(link="logit").fit(X, y).target_read_as_ == f"{n_classes} classes"


def test_a_rating_is_read_as_a_number_however_well_it_is_predicted(rng):
    X = rng.normal(size=(1000, 5))
    y = (4 + 1.5 * X[:, 0] + 0.8 * rng.normal(size=1000)).round().clip(1, 7)
    auto, numeric = (ConditionalSelector(target_type=t).fit(X, y) for t in ("auto", "numeric"))
    assert auto.link_ == "identity"
    np.testing.assert_array_equal(auto.pvalues_, numeric.pvalues_)


def test_a_faint_trend_is_found_in_whole_numbers_that_are_also_read_as_classes(rng):
    y = rng.integers(30, size=900)
    X = rng.normal(size=(900, 5))
    X[:, 0] += 1.5 * (y % 2)
    X[:, 1] += 0.016 * y
    assert kept(X, y.astype(str)) == [0]
    assert kept(X, y) == [0, 1]


def test_the_search_goes_on_once_the_classes_are_separated(rng):
    y = np.arange(90) % 3
    X = rng.normal(size=(90, 40))
    X[:, :9] += 3 * (y[:, None] == np.arange(9) % 3)
    chosen = kept(X, y.astype(str), 0.05)
    n_markers = sum(index < 9 for index in chosen)
    assert n_markers >= max(6, len(chosen) - 1)
    assert kept(X, np.array(list("cab"))[y], 0.05) == chosen


def test_wild_values_hide_nothing(rng):
    X = rng.normal(size=(400, 10))
    y = X[:, 0] + 0.4 * X[:, 1] + rng.normal(size=400)
    y[:3] = 999, -1e9, 1e6
    X[5, 1] = 1e7
    assert kept(X, y) == [0, 1]


def test_the_log_link_needs_no_pair_for_a_product(rng):
    X = rng.normal(size=(1000, 6))
    y = rng.gamma(5, np.exp(0.6 * X[:, 0] + 0.6 * X[:, 1] + 0.1 * X[:, 2]))
    fit = ConditionalSelector(0.01, link="log").fit(X, y)
    assert sorted(fit.path_) == [0, 1, 2]
    assert fit.link_ == "log"


@pytest.mark.parametrize(("n_rows", "slope"), [(2000, 10), (24, 2)])
def test_classes_that_overlap_get_no_second_search(rng, n_rows, slope, monkeypatch):
    monkeypatch.setattr(Selection, "_search_classes", lambda *_: pytest.fail("searched again"))
    X = rng.normal(size=(n_rows, 3))
    assert kept(X, rng.logistic(size=n_rows) < slope * X[:, 0], 0.05, min_features=1) == [0]
