import dask.array as da
import numpy as np
import pytest
import real_faults as study
from oracles import assert_same, results
from scipy import sparse

from ncor_sklearn import FunctionalRelevanceSelector, MeanOrSpreadSelector


@pytest.mark.parametrize("target", ["mean", "spread", "0/1"])
def test_a_confounder_makes_no_findings_and_true_effects_are_found(rng, target):
    null_mean, null_spread, ours, regression = study.covariate_rates(rng, target, 12)
    assert max(null_mean, null_spread) < 0.075
    assert ours > regression - 0.1 > 0.2


@pytest.mark.parametrize("as_text", [False, True])
def test_classes_are_tested_given_the_covariates(rng, as_text):
    z = rng.normal(size=1500)
    X = np.c_[z, rng.normal(size=1500), z[:, None] + rng.normal(size=(1500, 100))]
    y = np.argmax(np.c_[0 * z, 1.5 * z + X[:, 1], -z] + rng.gumbel(size=(1500, 3)), axis=1)
    kept = (
        FunctionalRelevanceSelector(covariates=[0]).fit(X, y.astype(str) if as_text else y).support_
    )
    assert kept[:2].all()
    assert kept[2:].mean() < 0.1


def test_covariates_are_kept_first_and_take_no_part_in_the_correction(rng):
    X = rng.normal(size=(300, 4))
    y = X[:, 1] + 0.5 * X[:, 2] + rng.normal(size=300)
    fitted = MeanOrSpreadSelector(covariates=[3], max_features=2, correction="holm").fit(X, y)
    assert fitted.get_support(indices=True).tolist() == [1, 3]
    assert fitted.ranking_[3] == 1
    assert fitted.pvalues_adjusted_[1] == pytest.approx(3 * fitted.pvalues_[1], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "container", [sparse.csc_array, lambda X: da.from_array(X, chunks=(300, 2))]
)
def test_sparse_and_dask_tables_give_the_dense_result(rng, container):
    X = rng.normal(size=(600, 6)) * (rng.random((600, 6)) < 0.15)
    X[:, 0] = X[:, 1] + rng.normal(size=600)
    y = X[:, 0] + X[:, 1] + np.exp(X[:, 0] / 3) * rng.normal(size=600)
    assert_same(results(container(X), y, covariates=[0]), results(X, y, covariates=[0]), 1e-6)


def test_a_covariate_with_too_many_levels_is_refused_by_name(rng):
    X = np.column_stack([rng.normal(size=18_000), np.arange(18_000) % 6000])
    selector = MeanOrSpreadSelector(covariates=[1], categorical_features=[1])
    with pytest.raises(ValueError, match=r"covariates need .* 'x1', and can have 5,000"):
        selector.fit(X, rng.normal(size=18_000))
