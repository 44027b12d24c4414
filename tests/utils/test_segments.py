import numpy as np
import pytest

from ncor_sklearn._utils._segments import Segments


@pytest.mark.parametrize(
    ("lengths", "n_long"),
    [
        ([40, 9, 30], None),
        ([0, 90, 0, 0, 50, 0], None),
        ([0, 1, 2, 0, 0, 1, 0], None),
        ([40, 30, 1, 0, 2, 1], 2),
        ([0, 0], None),
    ],
)
def test_long_short_and_empty_runs_agree_with_a_loop(rng, lengths, n_long):
    edges = np.cumsum([0, *lengths])
    segments, values = Segments(edges, n_long), rng.normal(size=edges[-1])
    np.testing.assert_allclose(segments.sum(values), list(map(sum, np.split(values, edges[1:-1]))))
    index = np.arange(len(lengths)).repeat(lengths)
    np.testing.assert_array_equal(segments.index, index)
    np.testing.assert_array_equal(segments.repeat(np.arange(len(lengths))), index)
