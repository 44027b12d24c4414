import numpy as np
import pandas as pd
import pytest

from ncor_sklearn._input import read_table, read_target, row_patterns
from ncor_sklearn._input._repeats import repeated_rows


@pytest.mark.parametrize("store", [np.ascontiguousarray, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize("shape", [(70_000, 3), (17_000, 70), (30, 9000)])
def test_rows_that_differ_in_one_cell_are_no_repeats(rng, store, shape):
    half, n_columns = shape[0] // 2, shape[1]
    X = np.tile(rng.integers(2**40, size=(half, n_columns)), (2, 1))
    changed = rng.random(half) < 0.9
    X[changed.nonzero()[0], rng.integers(n_columns, size=changed.sum())] += 1
    columns = read_table(store(X))
    earlier, last = repeated_rows(columns, read_target(np.zeros(len(X)), columns))
    np.testing.assert_array_equal(np.sort(earlier), (~changed).nonzero()[0])
    np.testing.assert_array_equal(last, earlier + half)


def test_patterns_do_not_depend_on_the_order_of_the_rows(rng):
    X, y = rng.integers(2, size=(900, 12)), rng.integers(3, size=900)

    def patterns(rows):
        columns = read_table(X[rows])
        return row_patterns(columns, read_target(y[rows], columns))

    order = rng.permutation(900)
    assert (patterns(order) == patterns(np.arange(900))[order]).all()
    codes, rows = patterns(order), list(map(bytes, np.c_[X, y][order]))
    assert codes.max() + 1 == len(set(rows)) == len(set(zip(codes, rows, strict=True)))
