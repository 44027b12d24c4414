"""Take a frame apart into its columns, without copying them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils._arrays import Floats, Ints, dot
from ._column import EXACT_INTEGERS, fits_float64
from ._containers import is_from

SMALL_CELLS = 2**20  # a copy of so few does no harm
_LARGE = np.float64(EXACT_INTEGERS)
_POLARS_LONG_INTEGERS = ("Int64", "UInt64")
_POLARS_NUMBERS = frozenset(
    ["Float32", "Float64"] + [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
)


def series_of(frame: Any) -> list[Any]:
    """Return each column as its library stores it."""
    if is_from("polars", "DataFrame", frame):
        return frame.get_columns()
    if not is_from("pandas", "DataFrame", frame):
        return frame.columns
    # Building a Series costs more than screening a short column, so avoid it where pandas allows.
    if hasattr(frame, "_iter_column_arrays"):
        return list(frame._iter_column_arrays())
    return [series for _, series in frame.items()]


def single_block(frame: Any) -> NDArray[Any] | None:
    """Return a frame of plain numbers as one array, if that is cheap and rounds nothing."""
    if is_from("polars", "DataFrame", frame):
        return _polars_block(frame)
    if not is_from("pandas", "DataFrame", frame):
        return None
    dtypes = frame.dtypes.tolist()
    if not isinstance(dtypes[0], np.dtype) or dtypes[0].kind not in "biuf" or len(set(dtypes)) > 1:
        return None
    if frame.size <= SMALL_CELLS:
        return frame.to_numpy()
    # `to_numpy` copies a frame of several blocks, so try it on one row first.
    is_view = np.may_share_memory(frame.iloc[:1].to_numpy(), frame.iloc[:, 0].to_numpy())
    return frame.to_numpy() if is_view else None


def _polars_block(frame: Any) -> NDArray[Any] | None:
    if frame.height * frame.width > SMALL_CELLS:
        return None
    dtypes = {dtype.__name__ for dtype in set(map(type, frame.dtypes))}
    if not dtypes <= _POLARS_NUMBERS:
        return None
    numbers = frame.to_numpy()
    may_round = numbers.dtype == np.float64 and not dtypes.isdisjoint(_POLARS_LONG_INTEGERS)
    return None if may_round and has_large_values(numbers) else numbers


def joined_text(all_series: dict[int, Any]) -> tuple[list[int], Any]:
    """Return the keys of the series that hold Arrow's or polars' text, and those end to end."""
    if is_from("polars", "Series", next(iter(all_series.values()))):
        import polars as pl

        keys = [key for key, each in all_series.items() if isinstance(each.dtype, pl.String)]
        return keys, keys and pl.concat([all_series[key] for key in keys])
    arrays = {
        key: each.__arrow_array__()
        if is_from("pandas.arrays", "ArrowExtensionArray", each)
        else each
        for key, each in all_series.items()
    }
    arrays = {key: each for key, each in arrays.items() if is_from("pyarrow", "ChunkedArray", each)}
    if arrays:
        import pyarrow as pa

        for dtype in (pa.large_string(), pa.string()):
            if keys := [key for key, each in arrays.items() if each.type == dtype]:
                return keys, pa.chunked_array(
                    [c for key in keys for c in arrays[key].chunks], dtype
                )
    return [], None


def has_large_values(numbers: NDArray[Any]) -> bool:
    """Tell whether float64 may have rounded an integer to get these."""
    highest, lowest = (each.reduce(numbers, None, initial=0) for each in (np.fmax, np.fmin))
    return bool(highest >= _LARGE or lowest <= -_LARGE)


def plain_numbers(series: Any, rows: Ints | None = None) -> NDArray[Any] | None:
    """Return a column of ordinary numbers as an array, with NaN for gaps, and None for any other.

    Nothing is rounded, so integers may be too long for float64.
    """
    if isinstance(series, np.ndarray):
        if series.dtype.kind not in "biuf" or series.itemsize > 8:
            return None
        return series if rows is None else series[rows]
    dtype = type(getattr(series, "dtype", None)).__name__
    if dtype not in _POLARS_NUMBERS:
        return None
    numbers = (series if rows is None else series[rows]).to_numpy()
    is_converted = dtype in _POLARS_LONG_INTEGERS and numbers.dtype.kind == "f"  # for its gaps
    return None if is_converted and has_large_values(numbers) else numbers


def copy_plain(series: Any, rows: Ints | None, out: Floats) -> bool:
    """Write a column of ordinary numbers to ``out``, and tell whether it was one, and fitted."""
    plain = plain_numbers(series, rows)
    if plain is None:
        return False
    out[...] = plain
    # A sum of squares clears nearly all integers in one pass.
    return plain.dtype.kind == "f" or dot(out, out) < EXACT_INTEGERS**2 or fits_float64(plain)


def take_rows(array: NDArray[Any], rows: Ints | None) -> NDArray[Any]:
    """Return some rows of an array, or for None the array itself."""
    if rows is None:
        return array
    # Indexing is several times slower on an array that is stored by column.
    return array.T.take(rows, axis=-1).T if array.flags.f_contiguous else array[rows]
