from itertools import combinations, product

import numpy as np
import pytest

from ncor_sklearn._model import _scan, leading_subsets


@pytest.mark.parametrize(("order", "kind"), [(2, "identity"), (3, "identity"), (2, "multinomial")])
def test_the_scan_lists_every_subset_whatever_its_tiles(order, kind, mixed_model, monkeypatch):
    model = mixed_model(kind, size=1)
    whole = leading_subsets(model, np.arange(6), order, 100)
    assert sorted(whole) == list(combinations(range(6), order))
    assert order == 3 or whole[0] == (0, 3)
    monkeypatch.setattr(_scan, "_TILE_CONTRASTS", 5)
    monkeypatch.setattr(_scan, "_STRIPE", 3)
    monkeypatch.setattr(_scan, "_CHUNK_CELLS", 1)
    assert leading_subsets(model, np.arange(6), order, 8) == whole[:8]


def test_partners_keep_the_order_of_the_whole_scan(mixed_model):
    model = mixed_model(size=1)
    wanted = {tuple(sorted(pair)) for pair in product([1, 3], [0, 2, 5])}
    expected = [pair for pair in leading_subsets(model, np.arange(6), 2, 100) if pair in wanted]
    assert leading_subsets(model, np.array([1, 3]), 2, 100, np.array([0, 2, 5])) == expected


def test_many_classes_cost_sixteen_passes_and_keep_their_pair(model_of):
    X = np.random.default_rng(0).normal(size=(600, 5))
    model = model_of(
        X, ((X[:, 1] * X[:, 3]).argsort().argsort() // 15).astype(str), "logit", grow=False
    )
    assert (len(model.residuals), len(_scan._signals(model))) == (40, 16)
    assert leading_subsets(model, np.arange(5), 2, 1) == [(1, 3)]
