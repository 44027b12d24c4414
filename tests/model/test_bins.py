import gc
import tracemalloc

import numpy as np
import pytest


@pytest.mark.parametrize("index", [0, 2, 4])
def test_contrasts_are_orthonormal_over_the_rows(index, mixed_model):
    grid = mixed_model(grow=False).columns[index].grid
    rows = np.column_stack([np.ones(len(grid.codes)), grid.contrasts[grid.codes]])
    np.testing.assert_allclose(rows.T @ rows / len(rows), np.eye(rows.shape[1]), atol=1e-10)


def test_a_wild_value_does_not_take_over_the_line(model_of):
    x = np.random.default_rng(0).normal(size=300)
    column = model_of(np.append(x, 1e6)[:, None], np.append(x, 0), grow=False).columns[0]
    assert np.corrcoef(column.directions()[0, :-1], x)[0, 1] > 0.999


def test_nothing_that_grows_with_the_rows_outlives_the_columns(model_of):
    x = np.random.default_rng(0).normal(size=100_001)
    model_of(x[:99, None], x[:99], grow=False).columns[0]  # what a first call sets up
    tracemalloc.start()
    assert model_of(x[:, None], x, grow=False).columns[0].varies
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < len(x)
