"""y becomes a target: numbers, or class codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils._arrays import unit_scale
from .._utils._caching import cached_property
from .._utils._parameters import check_choice
from .._utils._sorting import distinct_values
from ._column import Column, fits_float64, from_lowest
from ._columns import Columns
from ._containers import as_array, column_labels, is_frame, is_from
from ._frames import series_of
from ._series import from_pandas_objects, from_series, is_series
from ._tables import check_row_order
from ._text import is_nearly_unique, lost_quantities

MIN_ROWS = 7  # the published threshold divides by the square root of N − 6
MAX_ROWS = 2**31 - 1
_MAX_CLASS_CODES, _ROWS_PER_CLASS = 100, 3
_ZERO_EXCESS = 1.5  # times the next commonest value, which balanced classes do not reach
_SAMPLE_ROWS = 300  # enough to tell most numbers from class codes


@dataclass(frozen=True)
class Target:
    """A y that has passed the gate."""

    name: str
    values: NDArray[np.float64]  # codes from 0, for classes
    levels: NDArray[np.object_] | None = None  # the label of each class
    may_be_classes: bool = False  # numeric, but of whole numbers that could be class codes

    def as_classes(self) -> "Target":
        """Return the target with each of its values as a class."""
        if self.levels is not None:
            return self
        distinct, codes, _ = distinct_values(self.values)
        labels = [int(value) if value.is_integer() else value for value in distinct.tolist()]
        return Target(self.name, codes.astype(np.float64), np.array(labels, dtype=object))

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 if y is numeric."""
        return 0 if self.levels is None else len(self.levels)

    @cached_property
    def standardized(self) -> NDArray[np.float64]:
        """y with mean 0 and standard deviation 1, or zeros if it is constant."""
        return standardize(self.values)


def standardize(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centre and scale without overflow, underflow or the loss of digits to an offset."""
    low, high = values.min(), values.max()
    if low == high:
        return np.zeros(len(values))
    scaled = values * unit_scale(max(-low, high))
    scaled -= scaled.min()
    scaled -= scaled.mean()
    scaled /= np.sqrt(scaled @ scaled / len(scaled))
    return scaled


def read_target(y: Any, table: Columns | int, target_type: str = "auto") -> Target:
    """Pass y through the gate, for a table or for a number of rows."""
    check_choice("target_type", target_type, ("auto", "numeric", "categorical"))
    if y is None:
        raise ValueError("Screening requires y to be passed, but the target y is None.")
    name, column = _read_column(y)
    n_rows = table.n_rows if isinstance(table, Columns) else table
    if len(column.exact) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows "
            f"and y has {len(column.exact)}."
        )
    if not MIN_ROWS <= n_rows <= MAX_ROWS:
        raise ValueError(
            f"X has {n_rows} sample(s), but the tests need at least {MIN_ROWS} rows "
            f"and take at most {MAX_ROWS:,}."
        )
    if isinstance(table, Columns):
        check_row_order(table, y, "y")
    gaps = np.isnan(column.values)
    if np.count_nonzero(gaps):
        raise ValueError(
            f"y has {gaps.sum()} missing value(s) (NaN, None or null), the first at position "
            f"{gaps.argmax()}. Drop those rows from X and y."
        )
    if target_type == "numeric" and column.levels is not None:
        return Target(name, _labels_as_numbers(column))
    labelled = column.levels is not None or column.exact.dtype.kind == "b"
    if target_type == "categorical" or (target_type == "auto" and labelled):
        classes = _without_unused_levels(column)
        if target_type == "auto":
            _refuse_false_classes(classes)
        return Target(name, classes.values, classes.levels)
    values = _without_lost_digits(column)
    undecided = target_type == "auto" and column.kind == "number"
    return Target(name, values, may_be_classes=undecided and _may_be_classes(values))


def _may_be_classes(values: NDArray[np.float64]) -> bool:
    """Tell whether the values are a few whole numbers that repeat. Two need no second reading."""
    most = min(_MAX_CLASS_CODES, len(values) / _ROWS_PER_CLASS)
    sample = values[:: len(values) // _SAMPLE_ROWS + 1]
    if not values[0].is_integer() or len(set(sample.tolist())) > most:
        return False
    if not _is_whole(values):
        return False
    distinct, _, counts = distinct_values(values)
    if not 3 <= len(distinct) <= most:
        return False
    # Mostly zero and unevenly spaced, they are amounts or rates. As classes, groups with equal
    # rates at unequal exposure would differ.
    steps = np.diff(distinct)
    mostly_zero = distinct[0] == 0 and counts[0] > _ZERO_EXCESS * counts[1:].max()
    return not (mostly_zero and steps.min() < steps.max())


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool((values == np.rint(values)).all())


def _without_unused_levels(column: Column) -> Column:
    """Return a column without gaps as categories that all occur."""
    if column.levels is not None:
        counts = np.bincount(column.exact.astype(np.intp), minlength=len(column.levels))
        if counts.all():
            return column
    distinct, codes, _ = distinct_values(column.exact)
    levels = column.labels_of(distinct)
    return Column(column.name, "category", codes, levels=levels, from_text=column.from_text)


def _read_column(y: Any) -> tuple[str, Column]:
    """Return the name of y and its one column."""
    name = None
    if type(y) is not np.ndarray:
        if sparse.issparse(y):
            y = y.toarray()
        elif is_from("dask.dataframe", "Series", y) or is_from("dask.dataframe", "DataFrame", y):
            y = y.compute()
        if is_series(y):
            name = getattr(y, "name", None)
        elif is_frame(y) or is_from("pyarrow", "RecordBatch", y):
            _check_one_column(y.shape)
            name, y = column_labels(y)[0], series_of(y)[0]
        else:
            y = as_array(y)
    if isinstance(y, np.ndarray):
        _check_one_column(y.shape)
        y = y.reshape(-1)
    holds_objects = is_from("pandas", "Series", y) and y.dtype == "O"
    column = from_pandas_objects("y", y.to_numpy()) if holds_objects else from_series("y", y)
    return name if isinstance(name, str) and name else "y", column


def _check_one_column(shape: tuple[int, ...]) -> None:
    if len(shape) == 0 or shape[1:] not in ((), (1,)):
        raise ValueError(
            f"y must be one target, a single column; got shape {shape}. "
            "Screen several targets one at a time."
        )


def _refuse_false_classes(classes: Column) -> None:
    """Refuse numbers as labels, and a class a row. Either would make columns look irrelevant."""
    assert classes.levels is not None
    found = lost_quantities(classes)
    if found is not None and not found.may_be_codes:
        cause = (
            found.cause()
            if classes.from_text
            else f"holds {found.noun} as categories, such as {found.written[0]}"
        )
        advice = f"Convert it to {found.noun}"
    elif is_nearly_unique(classes):
        cause = f"has about one label a row, such as {classes.levels[0]!r}"
        advice = "If they are numbers, convert them"
    else:
        return
    raise ValueError(
        f"y {cause}, which makes {len(classes.levels):,} classes in {len(classes.exact):,} rows. "
        f"{advice}, or pass target_type='categorical' if they are classes."
    )


def _labels_as_numbers(column: Column) -> NDArray[np.float64]:
    assert column.levels is not None
    levels = from_series("y", column.levels)
    if levels.levels is None:
        return levels.values[column.exact]
    if column.kind == "ordered":
        return column.values
    found = lost_quantities(column) if column.from_text else None
    cause = found.cause() if found else f"holds labels such as {column.levels[0]!r}"
    raise ValueError(f"target_type='numeric' needs numbers, but y {cause}.")


def _without_lost_digits(column: Column) -> NDArray[np.float64]:
    """Return y as floats, from its smallest value if floats would round its steps away."""
    exact = column.exact
    if fits_float64(exact) and column.unit == 1:
        return column.values
    # Other parts of the package report y on its own scale, so it moves only if it must.
    steps = from_lowest(exact)
    return column.values if steps.max() > 1e-3 * abs(float(exact[0])) else steps * column.unit
