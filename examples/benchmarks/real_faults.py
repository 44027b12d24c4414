"""The parts of the study in error_rates.py that are about what real tables hold."""

import itertools
from functools import partial

import numpy as np
from scipy import sparse, stats

from ncor_sklearn import FunctionalRelevanceSelector, MeanOrSpreadSelector, ncor, ncor_abs_diff

METHODS = ("calibrated", "multiscale")

# Name: (distinct rows, the rows of the table).
REPEATS = {
    "bootstrap": (400, lambda rng: rng.integers(400, size=400)),
    "joined": (200, lambda rng: np.arange(200).repeat(5)),
    "unevenly joined": (200, lambda rng: np.arange(200).repeat(rng.geometric(0.2, 200))),
    "49 rows, 20 times": (49, lambda rng: np.arange(49).repeat(20)),
    "one row, 60 times": (500, lambda rng: np.r_[:500, [0] * 60]),
    "five rows oversampled": (205, lambda rng: np.r_[:200, 200 + rng.integers(5, size=200)]),
}
COPIED_TARGETS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "0/1": lambda rng, n: np.arange(n) >= (200 if n == 205 else 0.7 * n),
    "4 classes": lambda rng, n: rng.integers(4, size=n).astype(str),
}
MANY_VALUED = {
    "continuous": lambda rng, size: rng.normal(size=size),
    "2 decimals": lambda rng, size: rng.normal(size=size).round(2),
    "1 decimal": lambda rng, size: rng.normal(size=size).round(1),
    "85% zeros": lambda rng, size: rng.normal(size=size) * (rng.random(size) < 0.15),
    "with gaps": lambda rng, size: np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size)),
}
FEW_VALUED = {
    "flag": lambda rng, size: rng.random(size) < 0.3,
    "rare flag": lambda rng, size: rng.random(size) < 0.05,
    "8 values": lambda rng, size: rng.integers(8, size=size),
}


def both_pvalues(X, y, method="multiscale", **parameters):
    fitted = MeanOrSpreadSelector(method=method, **parameters).fit(X, y)
    return np.exp([fitted.mean_log_pvalues_, fitted.spread_log_pvalues_])


def copied_rates(rng, repeat, column, target, n_tables, method="multiscale"):
    """Return how often noise passes each test at 0.05, beside a fresh id if it has no levels."""
    (n_distinct, repeated), rates = REPEATS[repeat], []
    for _ in range(n_tables):
        rows, y = repeated(rng), COPIED_TARGETS[target](rng, n_distinct)
        X = (MANY_VALUED | FEW_VALUED)[column](rng, (n_distinct, 100))[rows]
        has_id = column in ("continuous", "2 decimals")
        other = np.arange(len(rows)) if has_id else rng.normal(size=n_distinct)[rows]
        rates.append(both_pvalues(np.column_stack([X, other]), y[rows], method)[:, :-1] <= 0.05)
    return np.mean(rates, axis=(0, 2))


def study_copies(run, scale):
    print("Noise over alpha = 0.05 under copies (limit 1.5): the worst y; mean and spread.")
    for repeat in REPEATS:
        worst = []
        for column in MANY_VALUED | FEW_VALUED:
            options = {"repeat": repeat, "column": column, "n_tables": max(int(40 * scale), 1)}
            rates = run(partial(copied_rates, target=t, **options) for t in COPIED_TARGETS)
            worst.append(f"{column} {(np.max(rates, axis=0) / 0.05).round(2)}")
        print(f"{repeat}:", *worst, sep="  ", flush=True)


def balanced(*sizes):
    """Classes of these sizes, oversampled to the largest."""

    def draw(rng):
        y = np.arange(len(sizes)).repeat(sizes)
        extra = [rng.choice(np.flatnonzero(y == c), max(sizes) - n) for c, n in enumerate(sizes)]
        return y.astype(str), np.concatenate([np.arange(len(y)), *extra])

    return draw


def joined_by(n_copies):
    """600 rows with a normal y, on which their number of copies depends."""

    def draw(rng):
        y = rng.normal(size=600)
        return y, np.arange(600).repeat(n_copies(rng, y))

    return draw


OVERSAMPLED = {
    "1,000 and 200": balanced(1000, 200),
    "1,000 and 30": balanced(1000, 30),
    "300 and 5": balanced(300, 5),
    "600, 200 and 60": balanced(600, 200, 60),
    "15 of 100, and 4": balanced(*[100] * 15, 4),
    "more copies for a high y": joined_by(lambda rng, y: 1 + rng.poisson(2 * np.exp(y))),
    "the top 5%, 20 times": joined_by(lambda rng, y: 1 + 19 * (y > 1.64)),
}


def oversampled_rates(rng, design, column, n_tables):
    """Return how often noise passes each test at 0.05."""
    rates = []
    for _ in range(n_tables):
        y, rows = OVERSAMPLED[design](rng)
        X = np.c_[(MANY_VALUED | FEW_VALUED)[column](rng, (len(y), 100)), rng.normal(size=len(y))]
        rates.append(both_pvalues(X[rows], y[rows])[:, :-1] <= 0.05)
    return np.mean(rates, axis=(0, 2))


def study_oversampling(run, scale):
    print("Noise over alpha = 0.05 if copies depend on y (limit 1.5): the worse test.")
    print(*MANY_VALUED, *FEW_VALUED, sep=", ")
    for design in OVERSAMPLED:
        rates = partial(oversampled_rates, design=design, n_tables=max(int(40 * scale), 1))
        found = run(partial(rates, column=column) for column in MANY_VALUED | FEW_VALUED)
        print(design, (np.max(found, axis=1) / 0.05).round(2), flush=True)


def claims(rng, first):
    exposure = np.where(first, 0.1, 1.0)
    return rng.poisson(0.1 * exposure) / exposure


def gammas(rng, first):
    shape = np.where(first, 0.15, 3)
    return rng.gamma(shape, 1 / shape)


def lognormals(rng, first):
    sigma = np.where(first, 1.5, 1)
    return rng.lognormal(-(sigma**2) / 2, sigma)


EQUAL_MEANS = {"claim rates": claims, "gammas": gammas, "lognormals": lognormals}


def skew_rates(rng, law, n, n_tables):
    """Return how often our test and Welch's tell apart two groups with equal means."""
    first, found = np.arange(n) < 0.3 * n, []
    for _ in range(n_tables):
        y = EQUAL_MEANS[law](rng, first)
        welch = stats.ttest_ind(y[first], y[~first], equal_var=False)
        found.append([ncor(first, y).pvalue, welch.pvalue])
    return np.mean(np.array(found) <= 0.05, axis=0)


def study_skew(run, scale):
    print("Equal means with unequal skew: our rate and Welch's, at alpha = 0.05.")
    cases = list(itertools.product(EQUAL_MEANS, (1000, 8000, 50_000)))
    tasks = [partial(skew_rates, law=law, n=n, n_tables=int(1000 * scale)) for law, n in cases]
    for case, rates in zip(cases, run(tasks), strict=True):
        print(*case, rates.round(3))


def rare_flags(rng, n_rows, n_columns, carriers):
    rows, columns = (
        rng.integers(n_rows, size=carriers * n_columns),
        np.arange(n_columns).repeat(carriers),
    )
    return sparse.csc_array((np.ones(len(rows)), (rows, columns)), (n_rows, n_columns)).sign()


TAIL_TARGETS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "rare 0/1": lambda rng, n: rng.random(n) < 0.03,
}


def far_tail(rng, target, carriers, n_columns=100_000):
    """Return each test's findings at 1e-3, 1e-5 and Holm's first step."""
    found = both_pvalues(
        rare_flags(rng, 20_000, n_columns, carriers), TAIL_TARGETS[target](rng, 20_000)
    )
    return (found[..., None] <= [1e-3, 1e-5, 0.05 / n_columns]).sum(axis=1)


def study_tail(run, scale):
    print("Rare flags in 20,000 rows: rate over alpha at 1e-3 and 1e-5; tables with one by Holm.")
    n_tables = max(int(10 * scale), 1)
    for target, carriers in itertools.product(TAIL_TARGETS, (5, 20, 200)):
        counts = np.array(run([partial(far_tail, target=target, carriers=carriers)] * n_tables))
        rates = counts.mean(axis=0)[:, :2] / [100, 1]
        print(
            target,
            carriers,
            "mean",
            rates[0],
            "spread",
            rates[1],
            (counts[..., 2] > 0).sum(axis=0),
            "of",
            n_tables,
        )


def shifted_rows(rng, n):
    flag = np.arange(n) < 10
    return max(ncor(flag, 8 * flag + rng.normal(size=n), method=m).pvalue for m in METHODS) < 5e-8


def wild_values(rng, n):
    x, n_wild = rng.normal(size=n), rng.integers(1, 4)
    wild = np.zeros(n)
    wild[:n_wild] = rng.choice([-999, 50, 1e6], n_wild)
    noise = rng.normal(size=n)
    tests = (ncor, x + noise + wild), (ncor_abs_diff, np.exp(x / 2) * noise + wild)
    return [test(x, y, method=m).pvalue < 1e-4 for test, y in tests for m in METHODS]


def fan(rng):
    x = rng.lognormal(0, 0.5, 100)
    return ncor_abs_diff(x, x * (1 + 0.2 * rng.normal(size=100)), method="multiscale").pvalue < 0.05


def share_found(rng, draw, n_tables):
    return np.mean([draw(rng) for _ in range(n_tables)], axis=0).round(3)


def study_strong(run, scale):
    print("Share of tables in which a strong effect is found.")
    draws = {
        f"ten of {n} rows shifted by 8": partial(shifted_rows, n=n) for n in (100, 2000, 20_000)
    }
    draws |= {"wild values, 1,000 rows": partial(wild_values, n=1000), "fan, 100 rows": fan}
    tasks = [partial(share_found, draw=draw, n_tables=int(1000 * scale)) for draw in draws.values()]
    for name, share in zip(draws, run(tasks), strict=True):
        print(name, share)


def class_power(rng, n_classes, n_tables):
    """Return our power, that of a chi-square test on quintiles, and our rate on noise."""
    n, found = max(300, 8 * n_classes), []
    for _ in range(n_tables):
        y = rng.permutation(n) % n_classes
        shifts = rng.normal(size=n_classes)
        X = rng.normal(size=(n, 40))
        X[:, :20] += (
            (shifts - shifts.mean())[y, None] / shifts.std() * np.sqrt((6 + 5 * n_classes**0.5) / n)
        )
        passed = FunctionalRelevanceSelector().fit(X, y.astype(str)).support_
        bins = stats.rankdata(X[:, :20], axis=0).astype(int) * 5 // (n + 1)
        tables = (stats.contingency.crosstab(column, y).count for column in bins.T)
        peer = [stats.chi2_contingency(table).pvalue < 0.05 for table in tables]
        found.append([passed[:20].mean(), np.mean(peer), passed[20:].mean()])
    return np.mean(found, axis=0).round(3)


WHOLE_NUMBERS = {
    "counts": lambda rng, signal: rng.poisson(np.exp(1 + 0.5 * signal)),
    "ratings": lambda rng, signal: np.digitize(
        signal + rng.normal(size=len(signal)), [-1.5, -0.5, 0.5, 1.5]
    ),
}


def whole_number_power(rng, kind, strong, n_tables):
    """Return the power for weak columns and the rate for noise: by default, and as numeric."""
    found = []
    for _ in range(n_tables):
        X = rng.normal(size=(500, 41))
        y = WHOLE_NUMBERS[kind](rng, strong * X[:, 40] + 0.13 * X[:, :10].sum(axis=1))
        kept = [MeanOrSpreadSelector(target_type=t).fit(X, y).support_ for t in ("auto", "numeric")]
        found.append([[each[:10].mean(), each[10:40].mean()] for each in kept])
    return np.mean(found, axis=0).T.round(3).tolist()


def study_classes(run, scale):
    print("Classes: our power, that of a chi-square test, and our rate on noise.")
    counts = (3, 10, 30, 90)
    tasks = [partial(class_power, n_classes=count, n_tables=int(100 * scale)) for count in counts]
    for count, rates in zip(counts, run(tasks), strict=True):
        print(count, "classes", rates)
    print("Whole numbers: power by default and as numeric; the same for noise.")
    cases = list(itertools.product(WHOLE_NUMBERS, (0, 1)))
    tasks = [
        partial(whole_number_power, kind=k, strong=s, n_tables=int(200 * scale)) for k, s in cases
    ]
    for case, rates in zip(cases, run(tasks), strict=True):
        print(*case, *rates)


def confounded(rng, target, n=1000):
    """Genotypes in three populations, which move the mean and the spread of y too."""
    population = rng.integers(3, size=n)
    frequencies = rng.beta(2, 2, (3, 200)).clip(0.1, 0.9)
    X = np.column_stack([population, rng.binomial(2, frequencies[population])]).astype(float)
    signal, sd = np.array([0, 1.5, -1])[population], np.array([1, 2, 0.7])[population]
    noise = rng.normal(size=n)
    y = {
        "mean": signal + sd * (0.035 * X[:, 1:11].sum(axis=1) * 3 + noise),
        "spread": signal
        + sd * np.exp(0.08 * (X[:, 1:11] - 2 * frequencies[population, :10]).sum(axis=1)) * noise,
        "0/1": signal + 0.25 * (X[:, 1:11] - 1).sum(axis=1) > rng.logistic(size=n),
    }[target]
    return X, y, population, sd


def covariate_rates(rng, target, n_tables):
    """Return the null columns' rates in both tests, our power, and the right score test's."""
    found = []
    for _ in range(n_tables):
        X, y, population, sd = confounded(rng, target)
        pvalues = both_pvalues(X, y, covariates=[0], categorical_features=[0])

        def within(values, population=population):
            means = np.array([values[population == each].mean(axis=0) for each in range(3)])
            return values - means[population]

        residuals, columns = within(1.0 * y), within(X[:, 1:11])
        scores = residuals if target == "0/1" else residuals / sd
        scores = within(scores**2) if target == "spread" else scores
        z = scores @ columns / np.sqrt(scores**2 @ columns**2)
        ours = pvalues[int(target == "spread"), 1:11]
        found.append(
            [*np.mean(pvalues[:, 11:] < 0.05, axis=1), np.mean(ours < 0.05), np.mean(abs(z) > 1.96)]
        )
    return np.mean(found, axis=0).round(3)


def study_covariates(run, scale):
    print("Given the population: null rates of mean and spread; our power and the score test's.")
    targets = ("mean", "spread", "0/1")
    tasks = [partial(covariate_rates, target=t, n_tables=int(100 * scale)) for t in targets]
    for target, rates in zip(targets, run(tasks), strict=True):
        print(target, rates)


PARTS = {
    "copies": study_copies,
    "oversampling": study_oversampling,
    "skew": study_skew,
    "tail": study_tail,
    "strong": study_strong,
    "classes": study_classes,
    "covariates": study_covariates,
}
