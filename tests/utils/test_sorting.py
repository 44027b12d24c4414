import numpy as np
import pytest

from ncor_sklearn._utils._sorting import InfiniteValueError, distinct_values, sort_tags

N = 6000
COLUMNS = {
    "whole": lambda rng: rng.integers(-40, 40, N),
    "two decimals": lambda rng: rng.normal(size=N).round(2),
    "dates": lambda rng: 20_240_100 + rng.integers(30, size=N),
    "the widest short keys": lambda rng: rng.choice([0, 5, 2**18 - 3], N),
    "too wide": lambda rng: rng.choice([0, 2**18 - 2, 2**18 - 1, 2**18], N),
    "past int32": lambda rng: 2**31 - 2 + rng.integers(4, size=N),
    "whole at first": lambda rng: np.r_[rng.integers(5, size=N - 1), 2.5],
    "rounded but for one bit": lambda rng: np.r_[rng.integers(5, size=N - 1) / 10, 0.1 + 0.2],
    "huge after the first rows": lambda rng: np.r_[rng.integers(5, size=N - 2), -1e308, 1e308],
    "signed zeros": lambda rng: rng.choice([-0.0, 0.0, 1.0, 1e-320], N),
    "negative only": lambda rng: -rng.lognormal(size=N),
    "narrow": lambda rng: 1e9 + rng.random(N).round(6),
    "float32": lambda rng: rng.normal(size=N).astype(np.float32)[rng.integers(N, size=N)],
    "float32 but for one bit": lambda rng: np.r_[rng.integers(9, size=N - 1) / 64, 1 / 64 + 2**-58],
    "constant": lambda rng: np.full(N, 7),
}


@pytest.mark.parametrize("gaps", [0, 0.2, 1])
@pytest.mark.parametrize("name", [*COLUMNS, "all together"])
def test_the_order_is_that_of_a_stable_sort(rng, name, gaps):
    samplers = [COLUMNS[name]] * 3 if name in COLUMNS else COLUMNS.values()
    x = np.array([sample(rng) for sample in samplers], dtype=float)
    x[1:][rng.random(x[1:].shape) < gaps] = np.nan
    tags = rng.permutation(N)
    filled = np.fmin(x, np.inf)
    given = x.copy()
    without_gaps, found, is_new = sort_tags(x, tags, tags.argsort())
    np.testing.assert_array_equal(x, given)
    np.testing.assert_array_equal(without_gaps, filled)
    for values, own, starts in zip(filled, found, is_new, strict=True):
        order = np.lexsort((tags, values))
        np.testing.assert_array_equal(own, tags[order])
        np.testing.assert_array_equal(starts[1:], values[order][1:] > values[order][:-1])


def test_infinity_is_found_beside_gaps():
    x = np.array([[1, np.nan, 2], [1, 2, 3], [np.nan, -np.inf, 0]])
    with pytest.raises(InfiniteValueError, match="2"):
        sort_tags(x, np.arange(3), np.arange(3))


@pytest.mark.parametrize("scale", [1, 3, 0.5, 1e18])
@pytest.mark.parametrize("last", [-4, 0.25, np.nan])
def test_distinct_values_are_those_of_numpy(scale, last):
    values = np.append(scale * np.random.default_rng(0).integers(-5, 9, size=60), float(last))
    for some in values, np.unique(values)[::-1], values[-1:]:
        expected = np.unique(some, return_inverse=True, return_counts=True)
        np.testing.assert_equal(distinct_values(some), expected)


@pytest.mark.parametrize("scale", [1e-320, 1e-15, 1, 1e300])
@pytest.mark.parametrize("offset", [0, -1])
def test_many_distinct_values_are_those_of_numpy(scale, offset):
    draws = np.random.default_rng(0).normal(size=9000)
    values = np.append(offset + scale * draws, [np.nan, np.finfo(float).max, np.nan, 0.0, -0.0])
    for some in values, 2**60 + (999 * draws).astype(np.int64):
        expected = np.unique(some, return_inverse=True, return_counts=True)
        np.testing.assert_equal(distinct_values(some), expected)
