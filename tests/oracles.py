"""The paper's formulas, literally and slowly, and what the tests share."""

import numpy as np

from ncor_sklearn import MeanOrSpreadSelector

METHODS = ("paper", "calibrated", "multiscale")
RESULTS = (
    "ncor_",
    "ncor_abs_diff_",
    "mean_log_pvalues_",
    "spread_log_pvalues_",
    "variance_explained_",
    "spread_ratio_",
)


def literal(y):
    """Return nCor and equation 12, for y in the order of x."""
    n = len(y)
    a, b = np.abs(y[1:-2] - y[:-3]), np.abs(y[3:] - y[2:-1])
    top = (a * b).sum() - (n - 3) * a.mean() * b.mean()
    roots = [np.sqrt((v**2).sum() - (n - 3) * v.mean() ** 2) for v in (a, b)]
    return np.corrcoef(y[:-1], y[1:])[0, 1], top / roots[0] / roots[1]


def random_order(rng, codes, categorical=False):
    codes = rng.permutation(codes.max() + 1)[codes] if categorical else codes
    return np.lexsort((rng.random(len(codes)), codes))


def results(X, y, method="multiscale", **parameters):
    """Return everything that a fit finds, with one column for each column of X."""
    selector = MeanOrSpreadSelector(method=method, **parameters).fit(X, y)
    return np.array([getattr(selector, name) for name in RESULTS])


def assert_same(first, second, tolerance=1e-7):
    np.testing.assert_allclose(first, second, rtol=tolerance, atol=tolerance)


def mixed_table(rng, n=300):
    """Return columns that are continuous, half tied, rounded, mostly zero, binary and constant."""
    X = np.column_stack(
        [
            rng.normal(size=n),
            rng.integers(0, n, n),
            rng.lognormal(size=n).round(1),
            rng.normal(size=n) * (rng.random(n) < 0.15),
            rng.integers(0, 2, n),
            np.zeros(n),
        ]
    )
    return X, 2 * X[:, 0] + X[:, 1] / n * 5 + np.exp(X[:, 4]) * rng.normal(size=n)
