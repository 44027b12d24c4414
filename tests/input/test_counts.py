import numpy as np
import pytest

from ncor_sklearn._input._counts import Condensed, count_values

VALUES = {
    "small": [0, 1, 2, 40],
    "signed zeros": [0.0, -0.0, 1.0],
    "gaps": [0.0, 3.0, np.nan, -np.nan],
    "fractions": [1.0, 1.5, 2.0],
    "negative": [-1, 0, 1, 2**16 - 1],
    "equal in 16 bits": [1, 2**16 + 1, 2**32 + 1],
    "far apart": [0, 60_000],
    "infinite": [0.0, np.inf, -np.inf, 1e300],
    "flags": [True, False],
    "half floats": np.array([0, 1, 2048], dtype=np.float16),
}


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("condense", [False, True])
def test_counts_are_those_of_comparing_every_cell(rng, values, order, condense):
    patterns = rng.choice(VALUES[values], (30, 4))
    patterns[:, 0] = patterns[:, 0] > 0
    pattern = np.append(np.arange(30), rng.integers(30, size=200))
    block, rows = np.array(patterns[pattern], order=order), np.array([3, 4, 17, 29])
    condensed = Condensed(np.arange(30), np.bincount(pattern)) if condense else None
    counts, n_values = count_values(block, rows, condensed)
    for at, column in enumerate(block.T):
        is_equal = (column == column[:, None]) | (np.isnan(column) & np.isnan(column[:, None]))
        assert counts[at].tolist() == is_equal[rows].sum(axis=1).tolist()
        assert n_values[at] == len(set(is_equal.argmax(axis=1)))
