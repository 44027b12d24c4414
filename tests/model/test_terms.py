import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from ncor_sklearn._model._terms import Term, binned_basis


def test_a_basis_interpolates_between_its_knots(mixed_model):
    columns = list(mixed_model(grow=False).columns)[:2]
    knots = [column.edges[column.knots(4)] for column in columns]
    heights = np.random.default_rng(1).normal(size=(5, 5))
    expected = RegularGridInterpolator(knots, heights)(tuple(column.values for column in columns))
    np.testing.assert_allclose(binned_basis(columns, 4).predict(heights.ravel()), expected)


@pytest.mark.parametrize("subset", [(0,), (2,), (4,), (0, 2), (1, 4), (0, 2, 4)])
def test_a_term_solves_weighted_least_squares(subset, mixed_model, dense):
    model = mixed_model(grow=False)
    basis = binned_basis([model.columns[index] for index in subset], 2)
    signals, weights = np.random.default_rng(1).uniform(0.5, 2, (2, 2, model.n_rows))
    fitted = basis.predict(Term(basis, 2).solver(weights)(basis.correlate(signals * weights)))
    for got, signal, root in zip(fitted, signals, np.sqrt(weights), strict=True):
        heights = np.linalg.lstsq(dense(basis) * root[:, None], signal * root)[0]
        np.testing.assert_allclose(got, dense(basis) @ heights, atol=2e-3)


def test_a_knot_at_each_value_makes_a_category(model_of, dense):
    x = np.resize([0, 0.5, 7, np.nan], 100)
    basis = binned_basis([model_of(x[:, None], np.arange(100.0), grow=False).columns[0]], 2)
    assert len(basis.corners) == 1
    np.testing.assert_array_equal(dense(basis), np.resize(np.eye(4), (100, 4)))
