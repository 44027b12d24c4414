"""The fast p-values against docs/methods.md, as oracle.py spells it out."""

import numpy as np
import oracle
import pytest
from oracles import results
from scipy import sparse

from ncor_sklearn._input import read_table, read_target
from ncor_sklearn._rows import read_rows

COLUMNS = {
    "tie-free": lambda rng, n: rng.normal(size=n),
    "one tie": lambda rng, n: rng.normal(size=n)[np.r_[1, 1:n]],
    "pairs and triples": lambda rng, n: rng.integers(n // 2, size=n) / n * 4 - 1,
    "rounded": lambda rng, n: rng.lognormal(0, 0.7, n).round(1),
    "few values": lambda rng, n: rng.poisson(1.5, n) / 2,
    "flag": lambda rng, n: 1.0 * (rng.random(n) < 0.1),
    "gapped": lambda rng, n: np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
    "one gap": lambda rng, n: np.r_[np.nan, rng.normal(size=n - 1)],
    "mostly zero": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.15),
    "categories": lambda rng, n: rng.geometric(0.15, n) / 5,
}
TARGETS = {
    "noise": lambda rng, x: rng.normal(size=len(x)),
    "fan": lambda rng, x: x + np.exp(x / 3) * rng.normal(size=len(x)),
    "skewed": lambda rng, x: x**2 + rng.lognormal(size=len(x)),
    "jagged": lambda rng, x: 20 * np.sin(9 * x) + np.exp(x / 3) * rng.normal(size=len(x)),
    "wild": lambda rng, x: np.r_[1e4, (x + rng.normal(size=len(x)))[1:]],
    "two classes": lambda rng, x: 1.0 * (x + rng.normal(size=len(x)) > 1),
    "classes": lambda rng, x: np.digitize(x + 2 * rng.normal(size=len(x)), [-1, 1, 4]).astype(str),
}


def compare(X, y, categorical, container=np.asarray):
    """Assert that every column agrees, and return the fits that the spread test took."""
    options = {"categorical_features": [categorical] * X.shape[1]}
    columns = read_table(X)
    copies = read_rows(columns, read_target(y, columns)).copies
    multiplicity = None if copies is None else np.bincount(copies)[copies]
    published, fits = results(X, y, "paper", **options)[2:4].T, set()
    for method in "calibrated", "multiscale":
        found = results(container(X), y, method, **options)[2:4].T
        for x, own, caps in zip(X.T, found, published, strict=True):
            *expected, fit = oracle.log_pvalues(
                x, y, method, caps, categorical=categorical, multiplicity=multiplicity
            )
            np.testing.assert_allclose(
                own, expected, rtol=1e-6, atol=1e-6, err_msg=f"{method}, {fit}"
            )
            fits.add(fit)
    return fits


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("n", [40, 330])
def test_the_fast_pvalues_are_those_of_the_page(rng, column, n):
    for target in TARGETS.values():
        x = COLUMNS[column](rng, n)
        y = target(rng, np.nan_to_num(x, nan=0.5))
        X = np.column_stack([x, rng.permutation(x)])
        compare(X, y, column == "categories", sparse.csc_array if n > 40 else np.asarray)


def test_every_fit_of_the_mean_agrees_on_finer_cells(rng):
    X = np.column_stack([COLUMNS[name](rng, 1100) for name in COLUMNS])
    y = (
        3 * X[:, 0]
        + 9 * np.sin(40 * X[:, 2])
        + 3 * X[:, 4]
        + np.exp(X[:, 0] / 3) * rng.normal(size=1100)
    )
    assert compare(X[:, :5], y, False) == {"one median", "medians", "lines", "neighbours"}


def test_many_small_categories_agree(rng):
    x = rng.integers(100, size=(500, 1))
    y = 2 * rng.normal(size=100)[x[:, 0]] + rng.normal(size=500)
    assert compare(1.0 * x, y, True) == {"medians"}


def test_single_rows_with_one_score_agree(rng):
    x = np.r_[rng.integers(8, size=397), 8, 9, 10][:, None] / 3
    for _ in range(10):
        y = rng.normal(size=400) + (x[:, 0] == 1) * 0.4
        y[-3:] = rng.normal()
        compare(x, y, False)


def test_a_long_rough_column_agrees_on_its_own(rng):
    x = rng.random((1100, 1))
    y = 9 * np.sin(200 * x[:, 0]) + rng.normal(size=1100)
    assert compare(x, y, False) == compare(x, np.r_[1e5, y[1:]], False) == {"neighbours"}


@pytest.mark.parametrize("target", ["fan", "classes"])
def test_copies_agree(rng, target):
    X = np.column_stack([COLUMNS[name](rng, 200) for name in COLUMNS])
    y, rows = TARGETS[target](rng, X[:, 0] + X[:, 4]), rng.integers(200, size=400)
    compare(X[rows], y[rows], False)


@pytest.mark.parametrize("target", ["fan", "two classes", "classes"])
@pytest.mark.parametrize("n_copied", [2, 30])
def test_copies_of_the_highest_rows_agree(rng, target, n_copied):
    X = np.column_stack([COLUMNS[name](rng, 300) for name in COLUMNS if name != "one tie"])
    y = TARGETS[target](rng, X[:, 0] + X[:, 3])
    rows = np.r_[:300, rng.choice(y.argsort()[-n_copied:], 150)]
    compare(X[rows], y[rows], False, sparse.csc_array)
