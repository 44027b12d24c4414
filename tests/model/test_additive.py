import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from ncor_sklearn._model import score_test
from ncor_sklearn._model._design import Design


@pytest.fixture(params=["direct", "iterative"])
def _either_solver(request, monkeypatch):
    budget = 0 if request.param == "direct" else np.inf
    monkeypatch.setattr(Design, "iterations_worth_a_factor", lambda _: budget)


@pytest.mark.usefixtures("_either_solver")
def test_the_identity_link_reaches_least_squares(mixed_model, dense):
    model = mixed_model()
    assert {(0,), (1,), (2,)} <= set(model.terms)
    design, y = dense(*(term.basis for term in model.terms.values())), model.family.response[0]
    exact = y - design @ np.linalg.lstsq(design, y)[0]
    assert np.sum((model.residuals - exact) ** 2) < 0.5 * model.dispersion
    assert model.residual_df == pytest.approx(len(design) - np.linalg.matrix_rank(design), abs=1)


@pytest.mark.usefixtures("_either_solver")
@pytest.mark.parametrize("kind", ["logit", "multinomial"])
def test_the_logit_link_reaches_maximum_likelihood(kind, mixed_model, dense):
    model = mixed_model(kind, grow=False)
    for index in range(6):
        model.set_term((index,), 2)
    model.converge()
    design, y = dense(*(term.basis for term in model.terms.values())), model.family.response
    y = y.argmax(axis=0) if len(y) > 1 else y[0].astype(int)
    exact = LogisticRegression(C=1e4, solver="newton-cholesky").fit(design, y).predict_proba(design)
    assert model.deviance == pytest.approx(-2 * np.log(exact[np.arange(len(y)), y]).sum(), abs=1)


@pytest.mark.parametrize("kind", ["identity", "log", "logit", "multinomial"])
def test_without_undoes_a_term_and_leaves_the_model_alone(kind, mixed_model):
    before = mixed_model(kind, size=1)
    model = before.copy()
    model.set_term((0, 3), 2)
    model.converge()
    deviance = model.deviance
    assert deviance < before.deviance - 30 * before.dispersion
    assert model.without((0, 3)).deviance == pytest.approx(before.deviance, rel=0.01)
    assert (model.deviance, (0, 3) in model.terms, (0, 3) in before.terms) == (
        deviance,
        True,
        False,
    )


@pytest.mark.parametrize("n_classes", [2, 7])
def test_separated_classes_give_a_finite_fit_and_no_finding(n_classes, model_of):
    X = np.random.default_rng(0).normal(size=(189, 30))
    model = model_of(X, X[:, :n_classes].argmax(axis=1).astype(str), "logit", grow=False)
    for index in range(26):
        assert model.add((index,))
    model.converge()
    assert 0 <= model.deviance < 0.02 * model.null_deviance
    assert min(score_test(model, subset).log_pvalue for subset in [(27,), (0, 1)]) > np.log(0.05)


def test_a_term_for_which_there_is_no_room_is_refused(model_of):
    rng = np.random.default_rng(0)
    model = model_of(rng.normal(size=(10, 9)), rng.normal(size=10), grow=False)
    assert [model.add((index,)) for index in range(9)] == [True] * 5 + [False] * 4


def test_an_integer_code_is_fitted_value_by_value(model_of):
    rng = np.random.default_rng(0)
    code = rng.integers(400, size=3000)
    noise = 0.5 * rng.normal(size=3000)
    model = model_of(code[:, None], rng.normal(size=400)[code] + noise)
    assert np.std(model.scale * model.residuals) < 0.5


def test_a_level_that_was_fitted_as_certain_and_wrong_recovers(model_of):
    flag = np.arange(200) < 20
    model = model_of(flag[:, None], np.arange(200) % 2, "logit", grow=False)
    model._set_fit(model.family.at(40.0 * flag[None]))
    model.add((0,))
    assert model.deviance < model.null_deviance + 1


def test_removing_a_term_from_a_separated_fit_starts_no_worse_than_the_constant(model_of):
    X = np.random.default_rng(0).normal(size=(500, 2))
    model = model_of(X, X.sum(axis=1) > 0, "logit")
    model.remove((0,))
    assert model.deviance < model.null_deviance
