import numpy as np
import pytest
from oracles import assert_same

from ncor_sklearn._utils._arrays import dot, quotient, ratio, row_counts, row_dots, row_sums, times
from ncor_sklearn._utils._segments import EqualSegments, FilledSegments, Segments


@pytest.mark.parametrize("shape", [(3, 70_001), (1, 99_991), (499, 203), (501, 140), (5, 9)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_products_in_parts_equal_the_plain_ones(rng, shape, order):
    a, b = np.asarray(rng.normal(size=(2, *shape)), order=order)
    assert_same(row_dots(a, b), (a * b).sum(axis=1))
    assert_same(row_sums(a), a.sum(axis=1))
    assert_same(dot(a[0], b[0]), a[0] @ b[0])
    assert_same(row_counts(a > 0), (a > 0).sum(axis=1))
    small = rng.normal(size=(len(a), 7))
    assert_same(times(a.T, small), a.T @ small)


def test_both_divisions_give_zero_for_nothing_over_nothing():
    top, bottom = np.array([0, 3, -1e-30, 1e60]), np.array([0, 4, 1e-30, 1e-20])
    for divide in ratio, quotient:
        np.testing.assert_array_equal(divide(top, bottom), [0, 0.75, -1, 1e60 / 1e-20])


@pytest.mark.parametrize(
    "segments",
    [
        Segments.of_lengths(np.array([0, 2, 1, 0, 3, 0])),
        Segments.of_lengths(np.array([0, 50, 0, 70, 0])),
        Segments.of_lengths(np.array([40, 30])),
        FilledSegments.of_lengths(np.array([1, 3, 1])),
        EqualSegments(3, 1500),
    ],
)
def test_segments_equal_a_loop_over_their_runs(rng, segments):
    lengths = segments.lengths
    values, of_runs = rng.normal(size=sum(lengths)), rng.normal(size=len(lengths))
    runs = np.split(values, np.cumsum(lengths)[:-1])
    assert_same(segments.sum(values), [run.sum() for run in runs])
    assert_same(segments.sum(values > 0), [np.sum(run > 0) for run in runs])
    assert_same(segments.dot(values, values), [run @ run for run in runs])
    assert_same(segments.subtract(values, of_runs), values - of_runs.repeat(lengths))
    assert_same(values[segments.entries(np.array([1, 0]))], np.r_[runs[1], runs[0]])
