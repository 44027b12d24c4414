"""Print the figures that docs/paper.md sets beside the paper's claims."""

import rivals
from studies import MEAN, SPREAD


def report(tests, measures, joint, patterns, extremes):
    uneven = tests[tests["example"] > 1]
    flat_mean = tests[tests["r_squared"] == 0]
    few_rows, quiet = extremes[extremes["example"] > 1], extremes[extremes["example"] == 1]
    spread_tests = ["Park", "White", "spread", "calibrated spread"]
    tables = {
        "Share of data sets where spread is found ('spread' is the published test)": (
            tests.groupby("example")[spread_tests].mean()
        ),
        "Share where the Park test finds it": _cross(tests, "Park", "example", "distribution"),
        "Median of the lowest degree at which the White test finds it": uneven.pivot_table(
            "White degree", "example", "distribution", aggfunc="median"
        ),
        "Published power, by rows": _cross(uneven, "spread", "example", "n_samples"),
        "Published power, on few rows": _cross(few_rows, "spread", "example", "n_samples"),
        "Published power, by law of x": _cross(uneven, "spread", "example", "distribution"),
        "Published power, by R²": _cross(uneven, "spread", "example", "r_squared"),
        "Share with false spread at an extreme R²": quiet.groupby(["distribution", "r_squared"])[
            ["spread", "trimmed spread", "calibrated spread"]
        ].mean(),
        "Share with a false mean effect at R² = 0": (
            flat_mean.groupby("example")[["mean", "calibrated mean"]].mean()
        ),
        "Average scores": (
            measures.groupby(["r_squared", "example"])[[*rivals.MEASURES, MEAN, SPREAD]].mean()
        ),
        "Joint power for spread, examples 2 to 4": _cross(
            joint[joint["example"] > 1], "spread", "n_samples", "n_features"
        ),
        "Joint power for the mean, R² above 0": _cross(
            joint[joint["r_squared"] > 0], "mean", "n_samples", "n_features"
        ),
        "Share with false joint spread, example 1": _cross(
            joint[joint["example"] == 1], "spread", "r_squared", "n_features"
        ),
        "Patterns: average scores, shares found, and a p-value": patterns[
            [MEAN, "mean", SPREAD, "spread", "White on residuals"]
        ],
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format, na_rep='')}")


def _cross(results, value, rows, columns):
    return results.pivot_table(value, rows, columns, aggfunc="mean")
