from itertools import product

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from ncor_sklearn._input import _copies, find_copies, read_table, read_target

TABLES = {
    "continuous": lambda rng: rng.normal(size=(400, 40)),
    "one column": lambda rng: rng.normal(size=(400, 1)),
    "the last column": lambda rng: np.c_[np.ones((400, 70)), rng.normal(size=400)],
    "binary": lambda rng: rng.integers(0, 2, (400, 40)),
    "text and gaps": lambda rng: rng.choice(np.array(["a", "b", None]), (400, 40)),
    "sparse": lambda rng: sparse.random_array((400, 300), density=0.05, rng=rng).tocsr(),
    "dask": lambda rng: da.from_array(rng.normal(size=(400, 3))),
}
REPEATS = {
    "bootstrap": lambda rng: rng.integers(0, 400, 400),
    "a few": lambda rng: np.append(np.arange(400), np.arange(3)),
    "oversampled": lambda rng: np.append(np.arange(400), rng.integers(0, 5, 380)),
    "joined": lambda rng: np.arange(49).repeat(20),
}


def copies(X, y):
    columns = read_table(X)
    return find_copies(columns, read_target(y, columns))


def assert_same_partition(codes, expected):
    assert codes.max() + 1 == len(set(expected)) == len(set(zip(codes, expected, strict=True)))


def literal_copies(X, y):
    table, found = np.c_[X, y], np.arange(len(y))
    for index, row in enumerate(table):
        equal = table == row
        same = equal.all(axis=1)
        counts = equal.sum(axis=0)
        is_many = np.array([len(set(column)) >= 35 for column in table.T])
        is_rare = is_many & (counts < len(y) / 4)
        chance = len(y) * np.prod((counts - is_rare * same.sum()) / len(y))
        if chance < (0.1 if is_rare.any() else 1e-6):
            found[index] = same.argmax()
    return found


@pytest.mark.parametrize(("table", "repeat"), list(product(TABLES, REPEATS)))
def test_copies_are_found(rng, table, repeat):
    X, rows, y = TABLES[table](rng), REPEATS[repeat](rng), rng.normal(size=400)
    for target in y, y > 1:
        assert_same_partition(copies(X[rows], target[rows]), rows)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(("n_columns", "steps"), [(2, 20), (4, 12), (6, 1), (25, 0.6)])
def test_the_rule_is_the_written_one(rng, store, n_columns, steps):
    X = np.rint(steps * rng.normal(size=(300, n_columns))) * (rng.random((300, n_columns)) < 0.6)
    y, rows = np.rint(9 * rng.normal(size=300)), rng.integers(300, size=500)
    assert_same_partition(copies(store(X[rows]), y[rows]), literal_copies(X[rows], y[rows]))


def test_a_continuous_y_is_enough(rng):
    X, y, rows = rng.integers(0, 2, (400, 2)), rng.normal(size=400), rng.integers(0, 400, 400)
    assert_same_partition(copies(X[rows], y[rows]), rows)


def test_every_spelling_of_zero_and_of_a_gap_is_equal(rng):
    X, y = np.c_[rng.normal(size=50), np.zeros(50), np.full(50, np.nan)], rng.normal(size=50)
    other = np.c_[X[:, 0], -X[:, 1:]]
    assert_same_partition(copies(np.r_[X, other], np.r_[y, y]), np.arange(100) % 50)


@pytest.mark.parametrize(("n_columns", "n_levels"), [(1, 5), (3, 2), (6, 3), (12, 2), (3, 10)])
@pytest.mark.parametrize("one_hot", [False, True])
def test_honest_repeats_are_no_copies(rng, n_columns, n_levels, one_hot):
    X = rng.integers(0, n_levels, (3000, n_columns))
    high = X[:, 0] > n_levels / 2 - 1
    targets = [
        rng.poisson(1 + high),
        rng.random(3000) < 0.02,
        high ^ (rng.random(3000) < 0.05),
        high,
    ]
    X = (X[:, :, None] == np.arange(n_levels)).reshape(3000, -1) if one_hot else X
    assert all(copies(X, y) is None for y in targets)


def test_age_and_sex_repeat_by_chance(rng):
    X = np.c_[rng.integers(20, 80, 3000), rng.integers(2, size=3000)]
    assert copies(X, rng.random(3000) < X[:, 0] / 100) is None


def test_a_floor_is_no_copy_even_if_a_column_marks_it(rng):
    y = rng.exponential(size=1000) * (rng.random(1000) < 0.3)
    assert copies((y > 0)[:, None], y + 5) is None


def test_empty_sparse_rows_are_no_copies(rng):
    X = sparse.random_array((1000, 200), density=0.005, rng=rng)
    assert copies(X, rng.random(1000) < 0.3) is None


def test_a_category_that_fixes_y_makes_no_copies(rng):
    level = rng.integers(300, size=900)
    assert copies(pd.DataFrame({"name": pd.Categorical(level)}), (level % 3).astype(str)) is None


def counted_copies(X, y):
    """The rule again, by whole columns, for tables too tall to compare row with row."""
    table = np.nan_to_num(np.c_[X, y], nan=1e9) + 0.0
    _, first, row, n_equal = np.unique(
        table, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    chance, has_rare, row = len(y), False, row.ravel()
    for column in table.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        is_rare = (len(counts) >= 35) & (counts[value] < len(y) / 4)
        chance = chance * (counts[value] - is_rare * n_equal[row]) / len(y)
        has_rare = has_rare | is_rare
    is_copy = chance < np.where(has_rare, 0.1, 1e-6)
    return np.unique(np.where(is_copy, first[row], np.arange(len(y))), return_inverse=True)[1]


def flags_and_counts(rng, n_rows):
    X = np.c_[rng.random((n_rows, 3)) < [0.5, 0.1, 0.01], rng.poisson(0.5, n_rows)].astype(float)
    return np.c_[X, np.where(rng.random(n_rows) < 0.02, rng.integers(60, size=n_rows), np.nan)]


TALL = {
    "few patterns": lambda rng: flags_and_counts(rng, 20_000),
    "varied columns last": lambda rng: np.c_[
        flags_and_counts(rng, 20_000), np.ones((20_000, 50)), rng.integers(90, size=(20_000, 3))
    ],
    "varied columns that agree": lambda rng: np.c_[
        rng.integers(900, size=20_000)[:, None].repeat(20, axis=1), flags_and_counts(rng, 20_000)
    ],
    "wide": lambda rng: np.c_[np.zeros((500, 290)), rng.integers(3, size=(500, 22))],
}
STORES = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "pandas": lambda X: pd.DataFrame(X).astype({0: int, 1: "Int64", 2: bool}),
    "polars": lambda X: pl.DataFrame(X, nan_to_null=True).cast(pl.Int64, strict=False),
}


@pytest.mark.parametrize("table", TALL)
@pytest.mark.parametrize("n_copies", [2, 300])
def test_large_tables_follow_the_rule_however_they_are_stored(rng, table, n_copies):
    X = TALL[table](rng)
    X[:, 2] = X[:, 2] > 0
    y = rng.integers(2, size=len(X))
    rows = rng.permutation(np.append(np.arange(len(X)), rng.integers(len(X), size=n_copies)))
    expected = counted_copies(X[rows], y[rows])
    assert expected.max() < len(rows) - 1
    for store in STORES.values():
        np.testing.assert_array_equal(copies(store(X[rows]), y[rows]), expected)


@pytest.mark.parametrize("n_columns", range(6, 14))
def test_a_few_patterns_are_judged_as_many_are(rng, monkeypatch, n_columns):
    X = np.unique(rng.integers(6, size=(300, n_columns)), axis=0).astype(float)
    X[X == 5], y = np.nan, rng.integers(2, size=len(X))
    rows = np.append(np.arange(len(X)), rng.integers(len(X), size=2))
    expected = counted_copies(X[rows], y[rows])
    for most in 4, 0:
        monkeypatch.setattr(_copies, "_MAX_COMPARED_ROWS", most)
        found = copies(X[rows], y[rows])
        np.testing.assert_array_equal(np.arange(len(rows)) if found is None else found, expected)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_chance_of_exactly_the_limit_is_not_under_it(store):
    # The first two rows are equal: 100 × (1/100) × (20/100) × (50/100) = 0.1.
    X = np.c_[np.maximum(np.arange(100), 2), np.r_[1, 1, 0, [1] * 18, [2] * 79]]
    y = np.arange(100) < 50
    assert copies(store(X), y) is None
    assert copies(store(X[:, ::-1]), y) is None
    assert copies(store(X), np.arange(100) < 49).max() == 98


def test_ties_in_y_are_seen_after_its_first_rows(rng):
    X, y, rows = rng.normal(size=(3000, 2)), rng.normal(size=3000), np.append(np.arange(3000), 2999)
    np.testing.assert_array_equal(copies(X[rows], y[rows]), rows)
