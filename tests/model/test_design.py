import numpy as np
import pytest

from ncor_sklearn._model import _design
from ncor_sklearn._model._design import Design
from ncor_sklearn._model._terms import binned_basis


@pytest.mark.parametrize("dense_cells", [0, 2**20], ids=["sparse", "dense"])
@pytest.mark.parametrize("n_signals", [1, 3])
def test_a_design_and_its_parts_multiply_as_their_matrix(
    dense_cells, n_signals, mixed_model, dense, monkeypatch
):
    monkeypatch.setattr(_design, "_DENSE_CELLS", dense_cells)
    rng, columns = np.random.default_rng(0), mixed_model(grow=False).columns
    terms = ((0,), 1), ((2,), 1), ((4,), 4), ((1, 3), 2)
    bases = [binned_basis([columns[i] for i in subset], size) for subset, size in terms]
    whole = Design(bases)
    part = whole.lend(Design(bases[:0:-1]))
    assert part.whole is whole
    for design in whole, part, part.lend(Design(bases[:2])):
        matrix = dense(*design.bases)
        heights, signals = (rng.normal(size=(n_signals, size)) for size in matrix.shape[::-1])
        np.testing.assert_allclose(design.functions(slice(5, 50)), matrix[5:50].T, atol=1e-12)
        np.testing.assert_allclose(design.predict(heights), heights @ matrix.T, atol=1e-9)
        np.testing.assert_allclose(design.correlate(signals), signals @ matrix, atol=1e-9)
