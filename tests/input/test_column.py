import numpy as np
import pandas as pd
import pytest
from oracles import METHODS, assert_same, mixed_table, results

from ncor_sklearn import FunctionalRelevanceSelector
from ncor_sklearn._input import Column, read_variable


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.uint64, np.float16, np.float32, bool])
def test_small_and_unsigned_dtypes_do_not_overflow(rng, dtype):
    X, y = rng.integers(0, 120, (2, 300, 3)).astype(dtype)
    assert_same(results(X, y[:, 0]), results(X.astype(float), y[:, 0].astype(float)))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("method", METHODS)
def test_order_units_and_direction_change_nothing(seed, method):
    rng = np.random.default_rng(seed)
    X, y = mixed_table(rng, int(rng.integers(7, 500)))
    X, y = np.round(X * 2**20) / 2**20, np.round(y * 2**20) / 2**20  # so that shifts are exact
    expected, rows, columns = results(X, y, method), rng.permutation(len(y)), rng.permutation(6)
    assert_same(results(X[rows][:, columns], y[rows], method), expected[:, columns])
    nanoseconds = 1_700_000_000 * 10**9 + (y * 2**20).astype(np.int64)
    for other_y in (y + 1e9, y * 1e200, y * 1e-200, -y, nanoseconds, nanoseconds.view("M8[ns]")):
        assert_same(results(X, other_y, method), expected)
    for other_X in (X + 1e9, X * 1e200, X * 1e-200, -X):
        assert_same(results(other_X, y, method), expected)


@pytest.mark.parametrize("method", METHODS[1:])
def test_gaps_count_only_if_they_predict_y(rng, method):
    y = np.sort(rng.normal(size=1000))
    X = np.where(rng.random((1000, 400)) < 0.3, np.nan, rng.normal(size=(1000, 400)))
    X[:, 0] = np.where(y + rng.normal(size=1000) > 2, np.nan, rng.normal(size=1000))
    fitted = FunctionalRelevanceSelector(method=method).fit(X, y)
    assert fitted.pvalues_[0] < 1e-3
    assert fitted.get_support().mean() < 0.08


@pytest.mark.parametrize("step", [1, 10**9])
def test_nanoseconds_keep_their_order_and_proportions(step):
    ticks = np.array([0, step, step, 10**17, 2 * 10**17]) + 10**18
    sortable = read_variable(ticks.view("M8[ns]")).column(0).sortable()
    assert np.sign(np.diff(sortable)).tolist() == [1, 0, 1, 1]
    assert (sortable[4] - sortable[0]) / (sortable[3] - sortable[0]) == pytest.approx(2)


def test_large_integers_keep_their_steps_from_an_origin():
    column = read_variable(pd.Series([2**62 + 3, None, 2**62 + 1], dtype="Int64")).column(0)
    np.testing.assert_array_equal(column.values_from(column.origin), [2, np.nan, 0])
    assert read_variable([3, 1]).column(0).origin == 0


@pytest.mark.parametrize(
    "exact",
    [
        np.array([2.5, np.nan, -1.0, 2.5]),
        np.array([-100, 100, 3, 3], dtype=np.int8),
        np.array([2**64 - 1, 2**64 - 2, 0, 0], dtype=np.uint64),
        np.array([2**70 + 1, 2**70, -5, 2**70], dtype=object),
        np.array([True, False, True, True]),
        np.full(4, np.nan),
    ],
)
@pytest.mark.parametrize("n_repeats", [0, 1, 3000])
def test_categories_are_the_distinct_values_in_order(exact, n_repeats):
    cells = np.tile(exact, n_repeats)
    column = Column("x", "number", cells).as_category()
    levels = sorted({cell for cell in cells.tolist() if cell == cell})
    assert column.levels.tolist() == levels
    assert column.exact.tolist() == [levels.index(c) if c == c else -1 for c in cells.tolist()]
