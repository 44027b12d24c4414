import numpy as np
import pytest

from ncor_sklearn import datasets


@pytest.mark.parametrize("name", datasets.__all__)
@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_a_seed_fixes_the_data(name, seed):
    first, again, other = (getattr(datasets, name)(30, random_state=seed(k)) for k in (0, 0, 1))
    assert len(first[0]) == len(first[1]) == 30
    np.testing.assert_array_equal(np.column_stack(first), np.column_stack(again))
    assert not np.array_equal(first[1], other[1])


def test_interaction_is_the_papers_formula():
    X, y = datasets.make_paper_interaction(5000, n_noise=3, noise=0.1, random_state=0)
    assert X.shape == (5000, 5)
    assert np.std(y - (1 - X[:, 0] ** 2) * X[:, 1]) == pytest.approx(0.1, rel=0.05)


def test_known_answer_follows_its_formula():
    X, y = datasets.make_mean_and_spread(20_000, random_state=0)
    mean = 2 * np.sin(np.pi * X[:, 0]) + 4 * X[:, 2] ** 2
    noise = (y - mean) / np.exp(1.2 * (X[:, 1] + X[:, 2]))
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.02)


@pytest.mark.parametrize("example", [1, 2, 3, 4])
@pytest.mark.parametrize("distribution", ["uniform", "normal", "exponential"])
def test_examples_have_the_requested_r_squared(example, distribution):
    X, y = datasets.make_paper_example(
        20_000, example=example, distribution=distribution, n_features=2, random_state=0
    )
    explained = np.corrcoef(np.sin(np.pi * X).sum(axis=1), y)[0, 1] ** 2
    assert explained == pytest.approx(0.4, abs=0.02)


def test_ellipse_is_round_and_noise_goes_where_it_is_asked():
    X, y = datasets.make_paper_pattern(500, random_state=0)
    np.testing.assert_allclose(np.hypot(X[:, 0] - 0.5, y - 0.5), 0.5)
    noisy_X, same_y = datasets.make_paper_pattern(500, x_noise=0.1, random_state=0)
    assert 0.09 < np.abs(noisy_X - X).max() <= 0.1
    np.testing.assert_array_equal(same_y, y)


@pytest.mark.parametrize(
    ("simulator", "parameter", "value"),
    [
        (datasets.make_mean_and_spread, "n_noise", -1),
        (datasets.make_paper_interaction, "noise", np.nan),
        (datasets.make_paper_example, "r_squared", 1),
        (datasets.make_paper_example, "example", 5),
        (datasets.make_paper_pattern, "pattern", "square"),
    ],
)
def test_bad_parameters_are_named(simulator, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        simulator(**{parameter: value})
