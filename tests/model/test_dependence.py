import numpy as np
import pytest


@pytest.mark.parametrize("own_noise", [0, 1])
def test_the_customers_of_a_join_become_the_units(own_noise, model_of):
    rng = np.random.default_rng(0)
    customer = np.arange(300).repeat(5)
    X = np.column_stack([rng.normal(size=(300, 20))[customer], rng.normal(size=1500)])
    model = model_of(X, rng.normal(size=300)[customer] + own_noise * rng.normal(size=1500))
    assert len(set(zip(model.dependence.units, customer, strict=True))) == 300
    assert model.residual_df > 1480  # the fit does not chase the customers' noise


@pytest.mark.parametrize(
    "case", ["steep", "noisy tails", "zero fixes y", "a column and its square"]
)
def test_honest_ties_are_no_label(case, model_of):
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=3000).round(2), rng.normal(size=3000)
    x = x.clip(0) if case == "zero fixes y" else x
    y = {"steep": 100 * x + 0.01 * noise, "noisy tails": x**4 * noise, "zero fixes y": x * noise}
    model = model_of(np.column_stack([x, x**2]), y.get(case, x + noise))
    assert not model.labels_among([0])
    assert case == "steep" or not model.dependence.has_key


def test_a_common_zero_that_fixes_y_is_no_key(model_of):
    x, noise = np.random.default_rng(2).normal(size=(2, 1000))
    assert not model_of(x.clip(0)[:, None], (x > 0) * (1 + noise**2)).dependence.has_key


def test_a_key_survives_a_few_customers_with_the_same_value(model_of):
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(2, 300)).repeat(4, axis=1)
    x[:20] = x[20:40]
    assert model_of(x[:, None], y).dependence.has_key


def test_the_design_effect_is_moultons(model_of):
    rng = np.random.default_rng(4)
    groups = np.unique(rng.integers(150, size=200), return_inverse=True)[1]  # some of one row
    x, y = rng.normal(size=(2, 200)) + rng.normal(size=(2, 200))[:, groups]
    model = model_of(x[:, None], y, groups=groups, grow=False)
    grid, residuals, together = model.columns[0].grid, model.residuals[0], groups[:, None] == groups
    trend = grid.contrasts[grid.codes, 0]
    rho = np.outer(trend, trend)[together & ~np.eye(200, dtype=bool)].mean()
    expected = 1 + rho * (residuals @ together @ residuals / (residuals @ residuals) - 1)
    clustering = model.dependence.clustering(model.residuals)
    assert model.dependence.design_effects([0], clustering) == pytest.approx([expected])
    assert expected > 1.1
