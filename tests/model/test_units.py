import numpy as np
import pytest

from ncor_sklearn._model import _units
from ncor_sklearn._model._directions import column_directions, column_ladder, surface_directions
from ncor_sklearn._utils._tails import QuadraticForm


def test_the_form_over_groups_equals_its_formula(mixed_model):
    groups = np.random.default_rng(1).integers(60, size=1500)
    model = mixed_model(groups=groups)
    (directions,) = surface_directions(model, [(0, 3)])
    rows = directions.terms[0, 0, :4].T[directions.row_cells(0)] * model.residuals.T
    scores = np.eye(60)[groups].T @ rows
    total = scores.sum(axis=0)
    scores /= np.sqrt(1 - np.bincount(groups) / 1500 * model.between_unit_df)[:, None]
    products = scores @ scores.T * (1 - np.eye(60))
    cumulants = 2 * np.sum(products**2), 8 * np.trace(products @ products @ products)
    expected = QuadraticForm(total @ total - np.sum(scores**2), *cumulants).log_pvalue()
    assert _units.unit_log_pvalues(model, directions, 0)[1] == pytest.approx(expected)


def test_spurious_fits_do_not_hide_a_random_walk_from_the_filter(model_of):
    rng = np.random.default_rng(0)
    levels_kept = []
    for walks in rng.normal(size=(5, 2000, 9)).cumsum(axis=1):
        model = model_of(walks[:, :8], walks[:, 8], time_ordered=True)
        ones = np.ones(2000)
        plain = model.rows.whitening(model.residuals[0])
        levels_kept.append([_units._residual_filters(model)[0].whiten(ones)[0], plain(ones)[0]])
    refitted, plain = np.mean(levels_kept, axis=0)
    assert refitted < plain / 3


@pytest.mark.parametrize(("size", "n_filters"), [(0, 1), (1, 2)])
def test_a_plainly_null_test_needs_no_second_filter(size, n_filters, model_of, monkeypatch):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    flag, fitted, fit = x > 0, [], _units._filter
    noise -= np.where(flag, noise[flag].mean(), noise[~flag].mean())
    model = model_of(flag[:, None], size * flag + noise, time_ordered=True, grow=False)
    monkeypatch.setattr(_units, "_filter", lambda *given: fitted.append(given) or fit(*given))
    _units.unit_log_pvalues(model, column_directions(model, [0], column_ladder(model, 0)), 0)
    assert len(fitted) == n_filters


def test_a_category_of_many_levels_is_not_filtered_level_by_level(model_of):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=1000), np.arange(1000) % 200])
    model = model_of(X, rng.normal(size=1000), categorical=[1], time_ordered=True, grow=False)
    assert model.add((0,))
    assert model.add((1,))
    assert _units._residual_filters(model)[0].span.shape == (1000, 2)
