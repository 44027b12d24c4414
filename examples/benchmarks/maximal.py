"""Measure `maximal_correlation`: its error against exact values, and its speed against `ace`.

Run `python examples/benchmarks/maximal.py`. Times are CPU seconds.
"""

import contextlib
import io
import time

import numpy as np
from ace.ace import ACESolver

from ncor_sklearn import maximal_correlation

N_ROWS = 5000
N_SAMPLES = 200
CELL_SHARES = np.array([[12, 3, 1, 4], [2, 10, 6, 2], [5, 2, 3, 14]]) / 64


def normal_pair(rho):
    def draw(rng, n_rows):
        x, noise = rng.standard_normal((2, n_rows))
        return np.exp(x), (rho * x + np.sqrt(1 - rho**2) * noise) ** 3

    return draw, abs(rho)


def parabola(rng, n_rows):
    x = rng.uniform(-1, 1, n_rows)
    return x, x**2


def contingency_table(rng, n_rows):
    cells = rng.choice(CELL_SHARES.size, n_rows, p=CELL_SHARES.ravel())
    return np.unravel_index(cells, CELL_SHARES.shape)


def second_singular_value(shares):
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    return np.linalg.svd(shares / np.sqrt(expected), compute_uv=False)[1]


def ours(x, y):
    return maximal_correlation(x, y).statistic


def ace_package(x, y):
    solver = ACESolver()
    solver.specify_data_set([x.astype(float)], y.astype(float))
    with contextlib.redirect_stdout(io.StringIO()):
        solver.solve()
    return np.corrcoef(solver.x_transforms[0], solver.y_transform)[0, 1]


def timed(function, samples):
    start = time.process_time()
    values = np.array([function(x, y) for x, y in samples])
    return values, (time.process_time() - start) / len(samples)


CASES = {
    "independent": normal_pair(0.0),
    **{f"normal pair, ρ = {rho}, as exp(x) and y³": normal_pair(rho) for rho in (0.3, -0.6, 0.9)},
    "y = x²": (parabola, 1.0),
    "3 × 4 table": (contingency_table, second_singular_value(CELL_SHARES)),
}

rng = np.random.default_rng(0)
print(f"{N_SAMPLES} samples of {N_ROWS:,} rows; the ace package runs on the first.\n")
print("| Data | Exact | Average | Within 0.03 | Largest error | Time | `ace` | Its time | Ratio |")
print("|---" * 9 + "|")
for name, (draw, exact) in CASES.items():
    samples = [draw(rng, N_ROWS) for _ in range(N_SAMPLES)]
    values, seconds = timed(ours, samples)
    (peer_value,), peer_seconds = timed(ace_package, samples[:1])
    errors = np.abs(values - exact)
    print(
        f"| {name} | {exact:.3f} | {values.mean():.3f} | {np.mean(errors <= 0.03):.0%} "
        f"| {errors.max():.3f} | {1000 * seconds:.1f} ms | {peer_value:.3f} "
        f"| {peer_seconds:.2f} s | {peer_seconds / seconds:.0f} |",
        flush=True,
    )

print("\n| Rows | Time |\n|---|---|")
for n_rows in (100, 10_000, 100_000, 1_000_000):
    seconds = timed(ours, [normal_pair(0.5)[0](rng, n_rows) for _ in range(3)])[1]
    print(f"| {n_rows:,} | {1000 * seconds:.1f} ms |")
