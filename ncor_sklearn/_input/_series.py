"""Read one pandas or polars series. Neither library is imported unless the caller uses it."""

import sys
from typing import Any

import numpy as np

from ._column import Column, from_array, from_codes, from_distinct, nested_error


def is_from(library: str, class_name: str, value: Any) -> bool:
    """Tell whether ``value`` is, say, a polars DataFrame."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, class_name))


def as_array(values: Any) -> Any:
    """Return an array, in which a list's numbers have not become text."""
    if isinstance(values, np.ma.MaskedArray):
        return values
    if not isinstance(values, list | tuple):
        return np.asarray(values)
    try:
        array = np.asarray(values)
    except ValueError:  # ragged, which the reader of each column explains
        return np.array(values, dtype=object)
    return np.array(values, dtype=object) if array.dtype.kind in "SU" else array


def from_series(name: str, series: Any) -> Column:
    """Read a pandas series, a polars series or a one-dimensional array."""
    if is_from("pandas", "Series", series):
        return _from_pandas(name, series)
    if is_from("polars", "Series", series):
        return _from_polars(name, series)
    return from_array(name, series)


def _from_pandas(name: str, series: Any) -> Column:
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return from_codes(name, series.array.codes, dtype.categories, ordered=bool(dtype.ordered))
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        if pa.types.is_nested(dtype.pyarrow_dtype):
            raise nested_error(name, dtype)
        if pa.types.is_dictionary(dtype.pyarrow_dtype) or dtype.kind in "mM":
            return _from_pandas(name, pa.array(series.array).to_pandas(date_as_object=False))
    if isinstance(dtype, pd.PeriodDtype):
        return _from_pandas(name, series.dt.to_timestamp())
    if isinstance(dtype, pd.IntervalDtype):
        return _from_pandas(name, series.astype(pd.CategoricalDtype(ordered=True)))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return from_array(name, series.dt.tz_convert(None).to_numpy())
    if isinstance(dtype, np.dtype | pd.SparseDtype) and dtype.kind != "O":
        return from_array(name, series.to_numpy())
    if dtype.kind in "biuf":
        filler = dtype.numpy_dtype.type(0)
        values = series.to_numpy(dtype=dtype.numpy_dtype, na_value=filler)
        return from_array(name, values, series.isna().to_numpy())
    try:
        codes, cells = pd.factorize(series)
    except TypeError as error:
        raise nested_error(name, error) from None
    return from_distinct(name, codes, cells.tolist())


def _from_polars(name: str, series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested():
        raise nested_error(name, dtype)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        ordered = dtype == pl.Enum
        if not ordered:
            text = series.cast(pl.String)
            series = text.cast(pl.Enum(text.drop_nulls().unique().sort()))
        codes = series.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return from_codes(name, codes, series.dtype.categories.to_list(), ordered=ordered)
    if dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype)):
        missing = series.is_null().to_numpy() if series.null_count() else None
        return from_array(name, series.fill_null(strategy="zero").to_numpy(), missing)
    if dtype.is_float() or dtype.is_temporal():
        return from_array(name, series.to_numpy())
    return from_array(name, np.fromiter(series.to_list(), dtype=object, count=len(series)))
