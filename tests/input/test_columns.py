import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from ncor_sklearn._input import KINDS, _columns, read_table


def test_text_is_coded_once_for_a_table_and_its_parts(frame, monkeypatch):
    read = []
    from_series = _columns.from_series
    monkeypatch.setattr(
        _columns, "from_series", lambda name, cells: read.append(name) or from_series(name, cells)
    )
    columns = read_table(pl.from_pandas(frame.astype({"kind": str})))
    for each in (columns.part(1, 3), columns, columns.take([2, 0])):
        each.numbers()
    assert columns.column(2).levels.tolist() == list("abc")
    assert read.count("kind") == 1


@pytest.mark.parametrize("to_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_text_read_in_batches_equals_text_read_alone(rng, to_frame):
    labels = [None, *(f"level {code}" for code in range(200))]
    cells = {f"c{n}": rng.choice(rng.choice(labels, 1 + 5 * n), 90).tolist() for n in range(40)}
    cells |= {"numbers": [f"{row}.5" for row in range(90)], "flag": [True, False] * 45}
    together, alone = read_table(to_frame(cells)), read_table(to_frame(cells))
    numbers, kinds = together.numbers()
    for index in range(42):
        column = alone.column(index)
        assert KINDS[kinds[index]] == column.kind
        np.testing.assert_array_equal(numbers[:, index], column.sortable())
        np.testing.assert_array_equal(together.column(index).levels, column.levels)


@pytest.mark.parametrize("contain", [np.array, sparse.csr_array, da.from_array, pd.DataFrame])
def test_taken_columns_keep_their_names_and_marks(contain):
    X = np.arange(40.0).reshape(8, 5)
    taken = read_table(contain(X), [3]).part(1, 5).take([2, 0])
    numbers, kinds = taken.numbers()
    assert taken.names == ("x3", "x1")
    assert [KINDS[kind] for kind in kinds] == ["category", "number"]
    np.testing.assert_array_equal(numbers.toarray() if taken.is_sparse else numbers, X[:, [3, 1]])


@pytest.mark.parametrize(
    "cells",
    [
        ["b", "a", "b"],
        [7.5, -2.0, 7.5],
        [7, 0, 7],
        [2**62 + 1, 2**62, 5],
        [True, False, True],
        list(np.array(["2024-01-31", "1999-01-01"], "M8[ns]")),
    ],
)
def test_a_number_leads_back_to_its_label(cells):
    frame = pd.DataFrame({"x": cells, "other": "text"})
    for table in (frame, pl.from_pandas(frame), np.array(cells)[:, None]):
        columns = read_table(table, [0])
        assert [columns.label(0, number) for number in columns.numbers()[0][:, 0]] == cells
        assert columns.label(0, np.nan) is None


@pytest.mark.parametrize("n_rows", [10, 9000])
@pytest.mark.parametrize("gap", [False, True])
def test_large_integers_stay_apart_beside_floats(n_rows, gap):
    ids = [None if gap else 2**62 - 1, *range(2**62, 2**62 + n_rows - 1)]
    frame = pl.DataFrame({"id": ids, "minus": [i and -i for i in ids], "size": 0.5})
    for table in [frame] if gap else [frame, frame.to_pandas()]:
        steps = np.diff(read_table(table).numbers()[0][1:], axis=0)
        assert (np.sign(steps) == [1, -1, 0]).all()


def test_a_part_is_pickled_without_the_rest(rng):
    text = rng.choice(["a", "b"], (1000, 20))
    columns = read_table(pd.DataFrame(text))
    numbers = columns.numbers()[0]
    sent = pickle.dumps(columns.part(3, 4))
    assert len(sent) < len(pickle.dumps(columns.table)) / 8
    np.testing.assert_array_equal(pickle.loads(sent).numbers()[0], numbers[:, 3:4])


MIXED = {
    "size": [0.5, None, 2.5, 0.5, 1.0],
    "count": [3, 1, 3, 2, 9],
    "text": ["b", None, "a", "b", "c"],
    "day": np.array(["2024-01-31", "1999-01-01", "NaT", "2024-01-31", "2000-01-01"], "M8[us]"),
    "id": [2**62 + 1, 2**62, 2**62 + 1, 2**62 + 2, 2**62],
}


@pytest.mark.parametrize("to_frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("kept", [False, True])
def test_rows_and_parts_have_the_numbers_of_the_whole(to_frame, kept):
    expected, kinds = read_table(to_frame(MIXED), ["count"]).numbers()
    columns, rows = read_table(to_frame(MIXED), ["count"]), np.array([3, 1, 2])
    if kept:
        columns.keep_numbers()
        assert np.shares_memory(columns.numbers()[0], columns.part(1, 3).numbers()[0])
    np.testing.assert_equal(columns.numbers(rows), (expected[rows], kinds))
    np.testing.assert_equal(columns.take([2, 0]).numbers(), (expected[:, [2, 0]], kinds[[2, 0]]))
    for at in range(5):
        np.testing.assert_equal(columns.part(at, at + 1).numbers(rows)[0].T[0], expected[rows, at])


def test_the_numbers_of_a_large_table_are_not_kept():
    columns = read_table(pd.DataFrame({"count": np.arange(2**19 + 1), "size": 0.5}))
    columns.keep_numbers()
    assert not np.shares_memory(columns.numbers()[0], columns.numbers()[0])
