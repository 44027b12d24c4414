import numpy as np
import pandas as pd
import polars as pl
import pytest

from ncor_sklearn._input import _frames, read_table


def test_a_large_frame_is_not_copied_whole():
    X = np.zeros((2**18, 5))
    assert np.shares_memory(read_table(pd.DataFrame(X, copy=False)).numbers()[0], X)
    blocks = pd.DataFrame({name: column.copy() for name, column in enumerate(X.T)}, copy=False)
    assert _frames.single_block(blocks) is None
    assert _frames.single_block(pl.DataFrame(X)) is None


def test_pandas_is_read_the_same_through_its_public_interface(frame, monkeypatch):
    frame = frame.assign(text=pd.Series("a", frame.index, dtype=object), size=0.5)
    expected = read_table(frame).numbers()
    monkeypatch.delattr(pd.DataFrame, "_iter_column_arrays")
    np.testing.assert_equal(read_table(frame).numbers(), expected)


@pytest.mark.parametrize("to_frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("n_rows", [4, 12_000])
@pytest.mark.parametrize("start", [2**50, 2**53 - 1, -(2**53) - 2, 2**63 - 4])
def test_integers_around_the_limit_of_float64_keep_their_order(to_frame, n_rows, start):
    steps = np.arange(n_rows) % 4
    columns = read_table(to_frame({"id": start + steps, "size": steps / 2, "text": ["a"] * n_rows}))
    for numbers, _ in columns.numbers(), columns.part(0, 1).numbers():
        ranks = np.unique(numbers[:, 0].astype(float), return_inverse=True)[1]
        np.testing.assert_array_equal(ranks, steps)


@pytest.mark.parametrize("dtype", [object, "M8[ns]", "Int64", "category"])
def test_one_block_of_other_things_is_no_array_of_numbers(dtype):
    assert _frames.single_block(pd.DataFrame(np.ones((3, 1), int)).astype(dtype)) is None
