"""Measure false findings and power of the selectors' tests.

    python examples/benchmarks/error_rates.py [--seed 0] [--scale 1] [--parts noise cross ...]

`--scale` multiplies the number of replicates. The tests run a small seeded part of this study.
"""

import argparse
import itertools
from functools import partial

import numpy as np
import power
import real_faults
from joblib import Parallel, delayed
from scipy import stats

from ncor_sklearn import MeanOrSpreadSelector

METHODS = ("calibrated", "multiscale")
TESTS = ("mean", "spread")
ALPHAS = np.array([0.05, 0.01, 0.001])
LIMITS = np.array([1.3, 1.3, 2.0])


def with_outliers(rng, n):
    y = rng.normal(size=n)
    y[:4] += rng.uniform(20, 60, 4) * rng.choice([-1, 1], 4)
    return y


def rare_classes(rng, n):
    labels = rng.choice(list("abcde"), n, p=[0.6, 0.3, 0.07, 0.02, 0.01])
    labels[:5] = list("abcde")
    return labels


def long_tail_of_classes(rng, n):
    shares = np.arange(1, 31) ** -1.5
    return np.char.add("class ", rng.choice(30, n, p=shares / shares.sum()).astype(str))


TARGETS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "lognormal": lambda rng, n: rng.lognormal(sigma=1.5, size=n),
    "t2": lambda rng, n: rng.standard_t(2, n),
    "zero-inflated": lambda rng, n: rng.lognormal(size=n) * (np.arange(n) < 0.15 * n),
    "count": lambda rng, n: rng.poisson(0.7, n),
    "fair 0/1": lambda rng, n: rng.integers(0, 2, n),
    "rare 0/1": lambda rng, n: 1.0 * (np.arange(n) < max(4, 0.02 * n)),
    "outliers": with_outliers,
    "rare classes": rare_classes,
    "long tail of classes": long_tail_of_classes,
}
# Name: (sampler, whether the values are unordered).
COLUMNS = {
    "continuous": (lambda rng, size: rng.normal(size=size), False),
    "skewed, rounded": (lambda rng, size: rng.lognormal(size=size).round(1), False),
    "rounded": (lambda rng, size: rng.normal(size=size).round(), False),
    "half tied": (lambda rng, size: rng.integers(0, size[0], size), False),
    "mostly zero": (lambda rng, size: rng.random(size) * (rng.random(size) < 0.1), False),
    "binary": (lambda rng, size: rng.random(size) < 0.5, False),
    "rare binary": (lambda rng, size: rng.random(size) < 0.05, False),
    "3 levels": (lambda rng, size: rng.integers(0, 3, size), True),
    "uneven levels": (lambda rng, size: rng.geometric(0.3, size), True),
    "N/10 levels": (lambda rng, size: rng.integers(0, size[0] // 10, size), True),
    "N/2 levels": (lambda rng, size: rng.integers(0, size[0] // 2, size), True),
}


def pvalues(X, y, method, categorical=False):
    """Return the p-values of the mean test and of the spread test, in two rows."""
    X = X.reshape(len(y), -1)
    marked = [categorical] * X.shape[1]
    selector = MeanOrSpreadSelector(method=method, categorical_features=marked).fit(X, y)
    return np.exp([selector.mean_log_pvalues_, selector.spread_log_pvalues_])


def noise_rates(rng, n_rows, column, targets, n_columns, methods=METHODS):
    """Return {(target, method): rates over alpha, by test and alpha} for independent columns."""
    sample, categorical = COLUMNS[column]
    passed = dict.fromkeys(itertools.product(targets, methods), 0)
    n_tables = max(4, n_rows * n_columns // 10**7)
    for _ in range(n_tables):
        X = sample(rng, (n_rows, n_columns // n_tables))
        for target in targets:
            y = TARGETS[target](rng, n_rows)
            for method in methods:
                if method == methods[0] or column == "continuous":  # with ties the methods agree
                    found = pvalues(X, y, method, categorical)[..., None] <= ALPHAS
                passed[target, method] += found.mean(axis=1) / ALPHAS / n_tables
    return passed


def study_noise(run, scale):
    print("False findings over alpha, at 0.05, 0.01 and 0.001, pooled and in the worst case.")
    for n_rows, n_columns in {50: 40_000, 200: 20_000, 1000: 10_000, 20_000: 6000}.items():
        n_columns = int(n_columns * scale)
        results = run(
            partial(noise_rates, n_rows=n_rows, column=c, targets=TARGETS, n_columns=n_columns)
            for c in COLUMNS
        )
        error = np.sqrt(LIMITS / ALPHAS / n_columns)
        for method, (index, test) in itertools.product(METHODS, enumerate(TESTS)):
            cases = {
                (target, column): rates[target, method][index]
                for column, rates in zip(COLUMNS, results, strict=True)
                for target in TARGETS
                if not (target.endswith("classes") and test == "spread")
            }
            table = np.array(list(cases.values()))
            print(
                f"N={n_rows:<6} {method:<10} {test:<6} pooled {table.mean(axis=0).round(2)} "
                f"worst {table.max(axis=0).round(2)} standard error {error.round(2)}"
            )
            for case, rates in cases.items():
                if (rates > LIMITS + error).any():
                    print(f"    over the limit by a standard error: {case} {rates.round(2)}")


XS = {
    "uniform": lambda rng, n: rng.uniform(-1, 1, n),
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "rounded lognormal": lambda rng, n: rng.lognormal(size=n).round(1),
}
MEANS = {
    "x": lambda x: x,
    "x²": lambda x: x**2,
    "sin πx": lambda x: np.sin(np.pi * x),
    "step": lambda x: 1.0 * (x > np.median(x)),
    "stairs": lambda x: np.floor(3 * x),
}
SPREADS = {
    "|x|": lambda x, u: np.abs(x),
    "exp x": lambda x, u: np.exp(np.minimum(x, 6)),
    "loud 2% at the end": lambda x, u: np.where(u > 0.98, 30, 1),
    "loud 10% inside": lambda x, u: np.where(abs(u - 0.4) < 0.05, 10, 1),
}


def standardised(values):
    return (values - values.mean()) / values.std()


def constant_noise(rng, n, x_law, mean, r2):
    x = XS[x_law](rng, n)
    return x, standardised(MEANS[mean](x)) + np.sqrt(1 / r2 - 1) * rng.normal(size=n)


def pure_spread(rng, n, x_law, spread):
    x = XS[x_law](rng, n)
    return x, SPREADS[spread](x, stats.rankdata(x) / n) * rng.normal(size=n)


def loud_group(rng, n, share, loudness):
    x = np.arange(n) < max(2, share * n)
    return x, np.where(x, loudness, 1) * rng.normal(size=n)


def pass_rates(rng, sample, test, n_tables, alpha=0.05, methods=METHODS):
    """Return how often each method finds an effect in the tables that `sample` draws."""
    tables = (sample(rng) for _ in range(n_tables))
    found = [[power.OURS[test](x, y, method=m).pvalue for m in methods] for x, y in tables]
    return np.mean(np.array(found) <= alpha, axis=0)


def study_cross(run, scale):
    print("Findings of the other effect over alpha = 0.05 (limit 1.5): calibrated, multiscale.")
    n_tables = int(400 * scale)
    for n in (50, 200, 1000, 5000):
        cases = {
            "spread": [
                partial(constant_noise, n=n, x_law=x_law, mean=mean, r2=r2)
                for x_law, mean, r2 in itertools.product(XS, MEANS, (0.1, 0.9, 0.99, 0.999))
            ],
            "mean": [partial(pure_spread, n=n, x_law=x, spread=s) for x in XS for s in SPREADS]
            + [
                partial(loud_group, n=n, share=share, loudness=loudness)
                for share, loudness in itertools.product((0.02, 0.08, 0.1), (0.1, 5, 50))
            ],
        }
        for test, samples in cases.items():
            tasks = [partial(pass_rates, sample=s, test=test, n_tables=n_tables) for s in samples]
            rates = np.array(run(tasks)) / 0.05
            error = np.sqrt(1.5 / 0.05 / n_tables)
            print(
                f"N={n:<5} {test:<6} pooled {rates.mean(axis=0).round(2)} "
                f"worst {rates.max(axis=0).round(2)} standard error {error:.2f}"
            )
            for sample, rate in zip(samples, rates, strict=True):
                if rate.max() > 1.5:
                    print(f"    over the limit: {sample.keywords} {rate.round(2)}")


def false_discovery_share(rng, method, n_rows=2000):
    X = rng.uniform(-1, 1, (n_rows, 5000))
    effects = 0.85 ** np.arange(50)
    y = np.sin(np.pi * X[:, :50]) @ effects / np.linalg.norm(effects) + 0.3 * rng.lognormal(
        size=n_rows
    )
    selector = MeanOrSpreadSelector(method=method, correction="fdr_bh").fit(X, y)
    kept = selector.get_support()
    return kept[50:].sum() / max(kept.sum(), 1), kept[:50].sum()


def study_fdr(run, scale):
    print("fdr_bh at 0.05 on 5,000 columns of which 50 matter, lognormal noise.")
    for method in METHODS:
        tasks = [partial(false_discovery_share, method=method)] * int(100 * scale)
        share, found = np.array(run(tasks)).T
        error = share.std() / np.sqrt(len(share))
        print(f"{method:<10} FDR {share.mean():.3f} ± {error:.3f}, {found.mean():.1f} true found")


PARTS = {
    "noise": study_noise,
    "cross": study_cross,
    "fdr": study_fdr,
    **real_faults.PARTS,
    **power.PARTS,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)

    def run(tasks):
        return Parallel(options.jobs)(delayed(task)(rng.spawn(1)[0]) for task in tasks)

    for part in options.parts:
        PARTS[part](run, options.scale)


if __name__ == "__main__":
    main()
