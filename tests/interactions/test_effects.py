import numpy as np
import pytest

from ncor_sklearn import InteractionSelector, interaction_test, ncor
from ncor_sklearn._input import read_table, read_target
from ncor_sklearn._interactions._effects import _joint_ncor
from ncor_sklearn._model import bin_columns


def test_coi_is_the_joint_ncor_less_the_best_split():
    rng = np.random.default_rng(2)
    X = rng.uniform(-1, 1, (3000, 3))
    y = X[:, 0] + 2 * X[:, 1] * X[:, 2] + 4 * X.prod(axis=1) + 0.3 * rng.normal(size=len(X))

    def joint(*indices):
        return ncor(X[:, indices], y).statistic

    pair, triple = interaction_test(X, y, [1, 2]), interaction_test(X, y, [0, 1, 2])
    assert pair.ncor == pytest.approx(joint(1, 2))
    assert pair.coi == pytest.approx(joint(1, 2) - joint(1) - joint(2))
    splits = joint(0) + joint(1, 2), joint(1) + joint(0, 2), joint(2) + joint(0, 1)
    assert triple.coi == pytest.approx(joint(0, 1, 2) - max(splits))
    # At this size the search tours in strips.
    searched = {r.features: r for r in InteractionSelector(max_order=3).fit(X, y).interactions_}
    for record in pair, triple:
        assert searched[record.features].ncor == pytest.approx(record.ncor, abs=0.04)


@pytest.mark.parametrize("kind", ["numbers", "wild", "two classes", "five classes"])
def test_the_effect_sizes_are_the_public_ncor(kind):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(300, 5))
    y = X.sum(axis=1) + rng.normal(size=300)
    X[:, 1:] = (X[:, 1:] * [1, 20, 1, 20]).round()
    X[:20, 1:4] = np.nan
    y[X[:, 0].argmax()] += 1e12 * (kind == "wild")
    y = {"two classes": y > 0, "five classes": np.digitize(y, range(4)).astype(str)}.get(kind, y)
    X, marked = np.column_stack([X, np.arange(300), np.ones(300)]), [3, 4, 5]
    table, subsets = read_table(X, marked), [*zip(range(7)), (0, 2), (1, 3), (5, 6)]
    target = read_target(y, table)
    for subset, got in _joint_ncor(bin_columns(table, target), target, subsets, True).items():
        expected = ncor(X[:, subset], y, categorical_features=[i in marked for i in subset])
        assert got == pytest.approx(expected.statistic, abs=1e-9)
