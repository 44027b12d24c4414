"""The score test against its dense, literal formula, which is that of docs/model.md."""

from functools import reduce
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from ncor_sklearn._model import column_tests, score_test, score_tests
from ncor_sklearn._model._directions import surface_directions
from ncor_sklearn._model._score import _f_tail

KINDS = ["identity", "log", "logit", "multinomial"]


def products(factors):
    return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), factors)


def literal_pvalue(model, ladder, nuisance, dummies):
    weights = np.ones_like(model.residuals) if model.weights is None else model.weights
    pvalues = []
    for share, shapes in ladder:
        statistic = df = 0
        for residuals, squares, w in zip(
            model.residuals, model.row_variances, weights, strict=True
        ):
            root = np.sqrt(w)[:, None]
            left = shapes - nuisance @ np.linalg.lstsq(nuisance * root, shapes * root, 1e-9)[0]
            axes, lengths, _ = np.linalg.svd(left * root, full_matrices=False)
            basis = axes[:, lengths > 1e-3 * np.sqrt(w.sum())] / root
            smoothed = w * np.prod([d @ ((squares @ d) / (w @ d)) for d in dummies], axis=0)
            forms = []
            for variances in squares, smoothed * squares.sum() / smoothed.sum():
                values, axes = np.linalg.eigh((basis.T * variances) @ basis)
                forms.append(
                    np.sum((residuals @ basis @ axes) ** 2 / values.clip(model.dispersion))
                )
            statistic, df = statistic + min(forms), df + basis.shape[1]
        if model.family.has_dispersion:
            left = model.residual_df - df
            pvalue = stats.f.sf(statistic / df / ((model.residual_df - statistic) / left), df, left)
        else:
            mean = model.fitted
            covariance = np.diag(weights.sum(axis=1) + np.sum(mean**2, axis=1)) - mean @ mean.T
            values = np.linalg.eigvalsh(
                covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2))
            )
            second, third = np.mean(values**2), np.mean(values**3)
            scale, matched = third / second, df * second**3 / third**2
            pvalue = stats.chi2.sf((statistic - df) / scale + matched, matched)
        pvalues.append(pvalue / share * sum(share for share, _ in ladder))
    return min(1, *pvalues)


@pytest.mark.parametrize("kind", KINDS)
def test_surfaces_on_cells_equal_the_formula_on_rows(kind, mixed_model):
    model = mixed_model(kind, n_rows=800)
    for subset in (0, 3), (2, 3), (3, 4), (0, 2, 3):
        grids = [model.columns[index].grid for index in subset]
        grids = grids if len(subset) == 2 else [grid.coarser for grid in grids]
        dummies = [np.eye(len(grid.counts))[grid.codes] for grid in grids]
        margins = np.hstack([products(face) for face in combinations(dummies, len(subset) - 1)])
        ladder = [
            (share, products([grid.contrasts[grid.codes, : grid.width(width)] for grid in grids]))
            for width, share in {1: 0.4, 2: 0.3, 4: 0.2, 8: 0.1}.items()
        ]
        expected = np.log(literal_pvalue(model, ladder, margins, dummies))
        # The package's tail is a saddlepoint approximation of these laws, good to a tenth.
        assert score_test(model, subset).log_pvalue == pytest.approx(expected, abs=0.12)


@pytest.mark.parametrize("kind", KINDS)
def test_batches_of_columns_equal_the_formula(kind, mixed_model, dense):
    model = mixed_model(kind, n_rows=800, grow=False)
    model.set_term((1,), 4)
    model.add((0,))
    model.converge()
    design = dense(*(term.basis for term in model.terms.values()))
    batch = column_tests(model, [0, 2, 3, 4, 5]).log_pvalue
    for index, got in zip([0, 2, 3, 4, 5], batch, strict=True):
        column = model.columns[index]
        shares = {1: 0.7, 2: 0.15, 4: 0.1, 8: 0.05} if column.ordered else {2: 1}
        ladder = [(share, column.directions()[:width].T) for width, share in shares.items()]
        dummies = [np.eye(len(column.grid.counts))[column.grid.codes]]
        if index:  # the line of x0 is in the model, so its first test is empty
            expected = np.log(literal_pvalue(model, ladder, design, dummies))
            assert got == pytest.approx(expected, abs=0.12)
        assert got == pytest.approx(score_test(model, (index,)).log_pvalue)


@pytest.mark.parametrize("kind", KINDS)
def test_proxies_of_a_fitted_column_pass_at_about_alpha(kind, model_of):
    rng = np.random.default_rng(1)
    x = rng.normal(size=400)
    y = {
        "identity": x + np.exp(x / 2) * rng.normal(size=400),
        "log": rng.poisson(rng.gamma(2, np.exp(x))),
        "logit": x > rng.logistic(size=400),
        "multinomial": (np.outer(x, [-1, 0, 1, 2]) + rng.gumbel(size=(400, 4))).argmax(axis=1),
    }[kind]
    X = np.column_stack([x, 2 * x[:, None] + rng.normal(size=(400, 500))])
    y, link = (y.astype(str), "logit") if kind == "multinomial" else (y, kind)
    model = model_of(X, y, link, grow=False)
    model.add((0,))
    assert 0.01 < np.mean(column_tests(model, range(1, 501)).log_pvalue < np.log(0.05)) <= 0.07


@pytest.mark.parametrize("df", [1, 16, 64])
def test_the_far_tail_keeps_falling_without_a_jump(df):
    logs = _f_tail(np.arange(1000.0, 2500), np.array(float(df)), 20_000)
    assert logs[-1] < -1000
    np.testing.assert_allclose(np.diff(logs), -0.53, atol=0.06)


def test_skewed_noise_in_one_corner_keeps_the_level(model_of):
    rng = np.random.default_rng(8)
    pvalues = np.empty(400)
    for table in range(len(pvalues)):
        X = rng.normal(size=(2100, 2))
        y = np.exp(X.sum(axis=1)) * (rng.lognormal(size=len(X)) - np.exp(0.5))
        pvalues[table] = np.exp(score_test(model_of(X, y, grow=False), (0, 1)).log_pvalue)
    assert np.mean(pvalues < 0.05) <= 0.05
    assert np.mean(pvalues < 0.01) <= 0.02


def test_a_few_rows_with_a_huge_effect_are_beyond_doubt(model_of):
    rng = np.random.default_rng(0)
    flag = np.arange(2000) < 10
    model = model_of(flag[:, None], 8 * flag + rng.normal(size=2000), grow=False)
    assert score_test(model, (0,)).log_pvalue < np.log(5e-8)


def test_walds_statistic_adds_no_findings_under_a_skewed_spread(model_of, monkeypatch):
    rng = np.random.default_rng(0)
    models = [
        model_of(x[:, None], np.exp(x) * (np.exp(noise) - np.exp(0.5)), grow=False)
        for x, noise in rng.normal(size=(400, 2, 200))
    ]
    passed = [model for model in models if score_test(model, (0,)).log_pvalue < np.log(0.01)]
    monkeypatch.setattr("ncor_sklearn._model._score._MOST_RELIEF", 1)
    assert max(score_test(model, (0,)).log_pvalue for model in passed) < np.log(0.01)


def test_a_column_of_three_values_and_gaps_is_tested(model_of):
    x = np.append([1, 2, 3], np.full(47, np.nan))
    assert score_test(model_of(x[:, None], np.arange(50.0) % 7, grow=False), (0,)).log_pvalue <= 0


@pytest.mark.parametrize("kind", ["identity", "multinomial"])
def test_subsets_tested_together_get_their_own_results(kind, mixed_model):
    model, subsets = mixed_model(kind, n_rows=400), [(0, 3), (5,), (2, 3), (0, 2, 3), (1, 4)]
    for subset, score in zip(subsets, score_tests(model, subsets), strict=True):
        model.kept_directions.clear()
        assert score[:5] == pytest.approx(score_test(model, subset)[:5])


@pytest.mark.parametrize("kind", KINDS)
def test_surfaces_that_share_a_padded_table_get_their_own_results(kind, mixed_model):
    model, subsets = mixed_model(kind, n_rows=400), list(combinations(range(6), 2))
    # x4 has one more bin than the other numbers, for its gaps.
    assert any({(0, 1), (0, 4)} <= set(b.subsets) for b in surface_directions(model, subsets))
    again = subsets[::-2]  # under the identity link, picked from the batches that were kept
    together = [*score_tests(model, subsets), *score_tests(model, again)]
    for subset, score in zip(subsets + again, together, strict=True):
        model.kept_directions.clear()
        alone = score_test(model, subset)
        assert score[:5] == pytest.approx(alone[:5])
        np.testing.assert_allclose(
            score.surface[score.cells], alone.surface[alone.cells], atol=1e-8
        )


def test_two_rare_events_that_agree_are_not_beyond_doubt(model_of):
    rows = np.arange(2000)
    model = model_of((rows < 2)[:, None], rows < 60, "logit", grow=False)
    assert score_test(model, (0,)).log_pvalue > np.log(0.03**2)  # the chance of both
