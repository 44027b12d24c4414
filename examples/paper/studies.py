"""The simulations of the paper's section 4. Each returns one row for each data set."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import rivals
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_squared_error
from sklearn.neural_network import MLPRegressor

from ncor_sklearn import ncor, ncor_abs_diff
from ncor_sklearn.datasets import make_paper_example, make_paper_pattern

ALPHA = 0.05
MEAN, SPREAD = "nCor", "nCor|Δ|"
EXAMPLES = (1, 2, 3, 4)
DISTRIBUTIONS = ("uniform", "normal", "exponential")
R_SQUARED = (0.0, 0.4, 0.8)
PATTERNS = (
    "line",
    "sinusoid",
    "two_lines",
    "line_and_parabola",
    "ellipse",
    "line_and_sinusoid",
    "two_parabolas",
    "non_coexistence",
)
# Half-widths of the uniform noise on (x, y).
NOISES = {"xyS": (0.03, 0.03), "xyL": (0.1, 0.1), "yL": (0.0, 0.1), "xL": (0.1, 0.0)}
HIDDEN_UNITS = {"line": 3, "sinusoid": 7}


@dataclass(frozen=True)
class Plan:
    repeats: int = 50
    sizes: tuple[int, ...] = (200, 500, 1000, 2000)
    measure_size: int = 1000
    joint_repeats: int = 10
    joint_sizes: tuple[int, ...] = (200, 1000, 5000)
    dimensions: tuple[int, ...] = (1, 2, 3, 5, 8)
    pattern_size: int = 10_000
    restarts: int = 5
    extreme_repeats: int = 400


FULL = Plan()
QUICK = Plan(
    repeats=1,
    sizes=(200, 500),
    measure_size=200,
    joint_repeats=1,
    joint_sizes=(200,),
    dimensions=(1, 3),
    pattern_size=400,
    restarts=1,
    extreme_repeats=2,
)


def threshold(n_samples):
    """Equation 13."""
    return np.tanh(stats.norm.isf(ALPHA) / np.sqrt(n_samples - 6))


def compare_tests(plan):
    """Figure 3 (a) and (b)."""
    rows = []
    for case, x, y in _simulate(plan.repeats, n_samples=plan.sizes):
        wave = np.sin(np.pi * x)
        residuals = y - np.polyval(np.polyfit(wave, y, 1), wave)
        degrees = np.flatnonzero(rivals.white_pvalues(x, residuals) <= ALPHA) + 1
        rows.append(
            case
            | _published(x, y)
            | {
                "Park": rivals.park_pvalue(x, residuals) <= ALPHA,
                "White": len(degrees) > 0,
                "White degree": degrees[0] if len(degrees) else np.nan,
                "calibrated mean": ncor(x, y).pvalue <= ALPHA,
                "calibrated spread": ncor_abs_diff(x, y).pvalue <= ALPHA,
            }
        )
    return pd.DataFrame(rows)


def compare_measures(plan):
    """Figure 3 (c)."""
    return pd.DataFrame(
        case | _published(x, y) | {name: score(x, y) for name, score in rivals.MEASURES.items()}
        for case, x, y in _simulate(plan.repeats, n_samples=[plan.measure_size])
    )


def raise_dimension(plan):
    """Figure 4."""
    cases = _simulate(
        plan.joint_repeats,
        n_samples=plan.joint_sizes,
        n_features=plan.dimensions,
        distribution=["uniform"],
    )
    return pd.DataFrame(case | _published(x, y) for case, x, y in cases)


def push_to_extremes(plan):
    """Few rows, and almost no noise: what section 4.1 reports of Appendix E."""
    few_rows = _simulate(plan.repeats, n_samples=[30, 50, 100, 150], example=EXAMPLES[1:])
    quiet = _simulate(
        plan.extreme_repeats, n_samples=[1000], example=[1], r_squared=[0.9, 0.99, 0.999]
    )
    rows = [case | _published(x, y) for case, x, y in few_rows]
    for case, x, y in quiet:
        central = (x > np.quantile(x, 0.025)) & (x < np.quantile(x, 0.975))
        remedies = {
            "trimmed spread": _published(x[central], y[central])["spread"],
            "calibrated spread": ncor_abs_diff(x, y).pvalue <= ALPHA,
        }
        rows.append(case | _published(x, y) | remedies)
    return pd.DataFrame(rows)


def score_patterns(plan):
    """Figure 5: average scores, with the last data set of each pattern and a fit to it."""
    rng = np.random.default_rng(0)
    rows = []
    for pattern, (noise, (x_noise, y_noise)) in product(PATTERNS, NOISES.items()):
        scores = []
        for _ in range(plan.repeats):
            X, y = make_paper_pattern(
                plan.pattern_size,
                pattern=pattern,
                x_noise=x_noise,
                y_noise=y_noise,
                random_state=rng,
            )
            scores.append(_published(X, y))
        x = X[:, 0]
        row = {"name": f"D{PATTERNS.index(pattern) + 1}-{noise}", "x": x, "y": y, "fit": None}
        if pattern in HIDDEN_UNITS:
            fits = (
                _fit_network(X, y, HIDDEN_UNITS[pattern], seed) for seed in range(plan.restarts)
            )
            row["fit"] = min(fits, key=partial(mean_squared_error, y))
            row["White on residuals"] = rivals.white_pvalues(x, y - row["fit"])[-1]
        rows.append(row | pd.DataFrame(scores).mean().to_dict())
    return pd.DataFrame(rows).set_index("name")


def _simulate(repeats, **grid):
    grid = {"example": EXAMPLES, "distribution": DISTRIBUTIONS, "r_squared": R_SQUARED} | grid
    rng = np.random.default_rng(0)
    for values in product(*grid.values()):
        case = dict(zip(grid, values, strict=True))
        for _ in range(repeats):
            X, y = make_paper_example(**case, random_state=rng)
            yield case, X.squeeze(), y


def _published(x, y):
    mean, spread = (test(x, y, method="paper").statistic for test in (ncor, ncor_abs_diff))
    limit = threshold(len(y))
    return {MEAN: mean, SPREAD: spread, "mean": mean > limit, "spread": spread > limit}


def _fit_network(X, y, n_hidden, seed):
    # A wide input range lets so few units find all the bends.
    inputs = 3 * stats.zscore(X)
    network = MLPRegressor(
        hidden_layer_sizes=(n_hidden,),
        activation="tanh",
        solver="lbfgs",
        tol=1e-7,
        max_iter=1000,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return network.fit(inputs, stats.zscore(y)).predict(inputs) * y.std() + y.mean()
