import numpy as np
import pytest

from ncor_sklearn._model import _structure


@pytest.mark.parametrize("kind", ["identity", "multinomial"])
def test_each_pooling_is_an_analysis_of_variance(kind, mixed_model, monkeypatch):
    monkeypatch.setattr(_structure, "_COLUMNS_AT_ONCE", 4)
    model = mixed_model(kind, grow=False)
    variances = np.ones_like(model.residuals) if model.weights is None else model.weights
    expected = []
    for column in model.columns:
        for bounds in _structure._ladder(len(column.counts), column.ordered, column.has_gap):
            pools = np.eye(len(bounds) - 1)[bounds.searchsorted(column.fine, side="right") - 1]
            explained = np.sum((model.residuals @ pools) ** 2 / (variances @ pools))
            expected.append([explained, pools.shape[1] - 1])
    got = _structure.structure(list(model.columns), model.residuals, model.weights)
    np.testing.assert_allclose(np.transpose(got[:2]), expected)
    finest = got.dfs[got.n_poolings.cumsum() - 1]
    assert finest.tolist() == [len(column.counts) - 1 for column in model.columns]
