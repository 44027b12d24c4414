import numpy as np
import pytest

from ncor_sklearn._model import _patterns
from ncor_sklearn._model._design import Design
from ncor_sklearn._model._terms import BY_VALUE, binned_basis

TERMS = [
    *[((index,), 4) for index in range(6)],
    ((0,), 1),
    ((1,), BY_VALUE),
    *[(subset, 2) for subset in [(0, 2), (1, 3), (2, 3), (0, 1), (2, 4), (1, 5), (0, 2, 3)]],
]


@pytest.fixture
def columns_of(model_of):
    """Rounded numbers, of which x0 has gaps, two categories, and x4 without any tie."""

    def make(n_rows):
        X = np.random.default_rng(0).normal(size=(n_rows, 6))
        X[:, [0, 1, 2, 3, 5]] = (X[:, [0, 1, 2, 3, 5]] * [3, 100, 1, 0.5, 300]).round()
        X[:50, 0] = np.nan
        return model_of(X, X[:, 4], categorical=[2, 3], grow=False).columns

    return make


def bases_of(columns):
    return [binned_basis([columns[i] for i in subset], size) for subset, size in TERMS]


def test_terms_by_pattern_equal_those_by_row(columns_of, monkeypatch):
    rng, columns = np.random.default_rng(1), columns_of(10_000)
    signals, bases = rng.random((2, 10_000)), bases_of(columns)
    design = Design(bases)
    heights = rng.normal(size=(2, design.size))
    predicted, correlated = design.predict(heights), design.correlate(signals)
    monkeypatch.setattr(_patterns, "MIN_ROWS", np.inf)
    plain, used, total = bases_of(columns), signals[0] < 0.3, 0
    assert sum(len(basis.first) < 10_000 for basis in bases) >= 6
    parts = zip(bases, plain, design.split(heights), design.split(correlated), strict=True)
    for basis, by_row, own, sums in parts:
        total += by_row.predict(own)
        np.testing.assert_allclose(basis.predict(own), by_row.predict(own))
        np.testing.assert_allclose(basis.of_rows(used).predict(own), by_row.predict(own)[:, used])
        for got in basis.correlate(signals), sums:
            np.testing.assert_allclose(got, by_row.correlate(signals), atol=1e-9)
        for weights in None, signals[0]:
            np.testing.assert_allclose(basis.bands(weights), by_row.bands(weights), atol=1e-9)
    np.testing.assert_allclose(predicted, total, atol=1e-9)
    np.testing.assert_allclose(heights @ design.functions(slice(5, 90)), total[:, 5:90], atol=1e-9)


def test_a_tall_design_stores_fewer_entries_and_a_short_one_is_one_matrix(columns_of):
    tall, short = (Design(bases_of(columns_of(n_rows))) for n_rows in (40_000, 4000))
    assert sum(matrix.nnz for matrix in tall._sparse[0]) < 0.7 * tall.width * tall.n_rows
    assert len(short._sparse[0]) == 1


def test_patterns_are_refused_if_too_many_occur_or_could(model_of):
    rows = np.arange(10_000)
    X = np.column_stack([rows % 1000, -(rows % 1000), rows % 6000])
    few, mirror, many = model_of(X, rows, grow=False).columns
    assert len(_patterns.find_patterns([few]).examples) == 1000
    assert _patterns.find_patterns([few, mirror]) is None  # in a table of a million
    assert _patterns.find_patterns([many]) is None
