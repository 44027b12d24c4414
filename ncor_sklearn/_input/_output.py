"""Hand columns back in the caller's container, selecting first and converting after."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._series import is_from
from ._tables import is_frame, is_lazy


def take_columns(X: Any, indices: NDArray[np.intp]) -> Any:
    """Return a copy of some columns of a table, with their dtypes and the index."""
    if is_from("pandas", "DataFrame", X):
        return X.take(indices, axis=1)
    if is_from("polars", "DataFrame", X):
        return X[:, indices.tolist()] if len(indices) else X.drop(X.columns)
    if sparse.issparse(X):
        return (X if X.format == "csc" else X.tocsr())[:, indices]
    return X.take(indices, axis=1) if not is_lazy(X) and X.flags.c_contiguous else X[:, indices]


def append_columns(X: Any, values: NDArray[np.float64], names: Sequence[str]) -> Any:
    """Return a table with the columns of X, and then those of ``values``."""
    if is_from("pandas", "DataFrame", X):
        import pandas as pd

        return pd.concat([X, pd.DataFrame(values, index=X.index, columns=list(names))], axis=1)
    if is_from("polars", "DataFrame", X):
        import polars as pl

        return X.hstack([pl.Series(name, values[:, index]) for index, name in enumerate(names)])
    floats = values.astype(X.dtype, copy=False) if X.dtype.kind == "f" else values
    if sparse.issparse(X):
        return sparse.hstack([X, floats], format="csr")
    return np.hstack([X if X.dtype.kind in "biuf" else X.astype(object), floats])


def as_output(table: Any, container: str, n_rows: int) -> Any:
    """Convert a frame to what ``set_output`` asks for: "default", "pandas" or "polars"."""
    if not is_frame(table) or is_from(container, "DataFrame", table):
        return table
    if table.shape[1] == 0:
        return np.empty((n_rows, 0))
    is_pandas = is_from("pandas", "DataFrame", table)
    if container == "pandas":
        return table.to_pandas()
    if container == "polars":
        import polars as pl

        return pl.from_pandas(table)
    return _pandas_to_array(table) if is_pandas else _polars_to_array(table)


def _pandas_to_array(frame: Any) -> NDArray[Any]:
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype):
        return np.require(frame.to_numpy(), requirements="W")
    if all(dtype.kind in "biuf" for dtype in dtypes):
        plain = all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if plain:
            return np.require(frame.to_numpy(dtype=np.result_type(*dtypes)), requirements="W")
        return frame.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    # scikit-learn's imputers and encoders know NaN as a gap, but not pd.NA.
    return frame.astype(object).to_numpy(na_value=np.nan, copy=True)


def _polars_to_array(frame: Any) -> NDArray[Any]:
    import polars as pl

    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and next(iter(dtypes)).is_temporal():
        return frame.to_numpy(writable=True)
    if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes):
        inexact = [s.name for s in frame if s.dtype.is_decimal() or s.has_nulls()]
        return frame.cast(dict.fromkeys(inexact, pl.Float64)).to_numpy(writable=True)
    array = np.empty(frame.shape, dtype=object)
    for index, series in enumerate(frame):
        array[:, index] = np.fromiter(series.to_list(), dtype=object, count=len(series))
        array[series.is_null().to_numpy(), index] = np.nan
    return array
