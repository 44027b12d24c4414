import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import METHODS, assert_same, mixed_table, results
from scipy import sparse

from ncor_sklearn import MeanOrSpreadSelector
from ncor_sklearn._screening import _evidence
from ncor_sklearn._screening.nulls import _spread
from ncor_sklearn._screening.order import _dense
from ncor_sklearn._screening.statistics import _near_ties


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", [False, True])
def test_a_column_does_not_depend_on_its_block(rng, monkeypatch, method, classes):
    X, y = mixed_table(rng)
    y = np.digitize(y, [0, 3, 6]).astype(str) if classes else y
    alone = np.hstack([results(X[:, [index]], y, method) for index in range(X.shape[1])])
    picks = np.append(rng.integers(0, X.shape[1], 40), [4, 5, 2] * 20 + [0] * 9)
    assert_same(results(X[:, picks], y, method), alone[:, picks])
    monkeypatch.setattr(_dense, "BLOCK_CELLS", 4000)
    monkeypatch.setattr(_dense, "_MIN_UNTIED_CELLS", 1)
    monkeypatch.setattr(_dense, "_BLOCK_VALUES", 500)
    monkeypatch.setattr(_evidence, "_MOST_WAITING", 3000)
    monkeypatch.setattr(_near_ties, "_SKETCHES_AT_ONCE", 50)
    monkeypatch.setattr(_spread, "_MIN_UNMOVED_VALUES", -np.inf)
    assert_same(results(X[:, picks], y, method), alone[:, picks])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [200, 1500])
@pytest.mark.parametrize("target", ["numeric", "two classes", "classes"])
def test_a_column_does_not_depend_on_the_kinds_of_the_others(rng, method, n, target):
    """Each kind of column leads a table of tie-free ones, and then one of all kinds."""
    X, y = mixed_table(rng, n)
    X = np.column_stack([X, np.r_[np.nan, rng.normal(size=n - 1)]])
    X, is_category = np.hstack([X, X]), np.repeat([False, True], X.shape[1])
    cuts = {"two classes": [3], "classes": [0, 3, 6]}
    y = np.digitize(y, cuts[target]).astype(str) if target in cuts else y

    def screened(picks):
        return results(X[:, picks], y, method, categorical_features=is_category[picks])

    alone = np.hstack([screened([index]) for index in range(X.shape[1])])
    for first in range(X.shape[1]):
        for picks in [first, 0, 0], [first, 0, *rng.permutation(X.shape[1])]:
            assert_same(screened(picks), alone[:, picks])


def test_a_leading_column_of_ids_makes_no_findings(rng):
    X = pd.DataFrame(rng.normal(size=(3000, 200))).add_prefix("x")
    X.insert(0, "id", [f"customer {row}" for row in range(len(X))])
    assert MeanOrSpreadSelector().fit(X, rng.normal(size=len(X))).support_.mean() < 0.1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", [False, True])
def test_the_names_of_categories_do_not_matter(rng, method, classes):
    codes = rng.geometric(0.02, 200)
    y = np.exp(codes % 3) * rng.normal(size=200)
    X = np.column_stack([rng.permutation(1000)[codes] for _ in range(5)] + [rng.normal(size=200)])
    found = results(X, y > 1 if classes else y, method, categorical_features=range(5))
    assert_same(found[:, :5], found[:, [0] * 5])


@pytest.mark.parametrize("order", "CF")
def test_a_table_with_gaps_is_only_read(rng, order):
    X, y = mixed_table(rng)
    X = np.asarray(np.where(rng.random(X.shape) < 0.1, np.nan, X), order=order)
    expected, X.flags.writeable = results(X.copy(), y), False
    assert_same(results(X, y), expected)


@pytest.mark.parametrize("frame", [np.asarray, np.asfortranarray, pd.DataFrame, pl.DataFrame])
def test_a_table_that_is_read_in_parts(rng, frame):
    X, y = mixed_table(rng, 2000)
    # A power of two, so that the rows clash in the cache.
    picks = rng.integers(0, X.shape[1], 512)
    table = frame(np.ascontiguousarray(X[:, picks]))
    if frame is pl.DataFrame:
        table.columns = ["^.*$", "*", *table.columns[2:]]
    assert_same(results(table, y), results(X, y)[:, picks])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("target", ["numeric", "counts", "classes", "outliers in stored rows"])
@pytest.mark.parametrize("categorical", [False, True])
def test_sparse_columns_give_the_dense_result(rng, method, target, categorical):
    n, density = 1500, np.array([0, 0.001, 0.002, 0.01, 0.05, 0.15, 0.6, 1] * 3)
    X = rng.normal(size=(n, 24)) * (rng.random((n, 24)) < density)
    X[:, 8:16], X[:, 16:] = X[:, 8:16].round(1), np.abs(X[:, 16:]).round()
    X[rng.integers(0, n, 9), 4] = np.nan
    y = 3 * X[:, 5] + rng.normal(size=n)
    y = {
        "numeric": y,
        "counts": rng.poisson(np.exp(X[:, 5])),
        "classes": np.digitize(y, [-1, 0, 2]).astype(str),
        "outliers in stored rows": y + 1e9 * (X[:, 3] != 0),
    }[target]
    options = {"categorical_features": [categorical] * 24}
    found = results(sparse.csr_matrix(X), y, method, **options)
    assert_same(found, results(X, y, method, **options), 1e-6)


@pytest.mark.parametrize("layout", ["coo", "csc", "csr", "lil", "dok", "bsr"])
def test_sparse_layouts_stored_zeros_and_duplicate_entries(rng, layout):
    rows, columns = rng.integers(0, 200, 150), rng.integers(0, 5, 150)
    X = sparse.coo_array((rng.integers(-1, 3, 150), (rows, columns)), shape=(200, 5))
    X, y = X.asformat(layout), rng.normal(size=200)
    n_stored = X.nnz
    assert_same(results(X, y), results(X.toarray(), y))
    assert X.nnz == n_stored


def test_a_sparse_table_too_large_to_be_dense(rng):
    n = 200_000
    places = rng.integers(0, n, 200_000), rng.integers(0, 10_000, 200_000)
    X = sparse.csc_array((rng.random(200_000), places), shape=(n, 10_000))
    y = 20 * X[:, [7]].toarray()[:, 0] + rng.normal(size=n)
    assert results(X, y, "calibrated")[2].argmin() == 7


@pytest.mark.parametrize(("decimals", "bytes_a_row"), [(1, 65), (15, 140)])
def test_a_tall_table_takes_a_few_numbers_a_row(rng, decimals, bytes_a_row):
    X = rng.normal(size=(1_000_000, 2)).round(decimals)
    y = X[:, 0] + rng.normal(size=len(X))
    tracemalloc.start()
    results(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < bytes_a_row * len(X)
