"""What the caller says about the rows: their groups and their dates."""

from typing import Any

import numpy as np

from .._utils._arrays import Ints
from .._utils._sorting import distinct_values
from ._columns import Columns
from ._containers import as_array, is_frame, is_from
from ._frames import series_of
from ._series import from_series, is_series
from ._tables import check_row_order


def read_groups(groups: Any, columns: Columns) -> Ints:
    """Return each row's group as a code from 0."""
    check_row_order(columns, groups, "groups")
    labels = groups if is_series(groups) or is_frame(groups) else as_array(groups)
    shape = getattr(labels, "shape", None) if not is_series(labels) else (len(labels),)
    if shape not in ((columns.n_rows,), (columns.n_rows, 1)):
        got = f"{groups!r}" if shape == () else f"shape {shape}"
        raise ValueError(
            f"groups must hold one label for each of the {columns.n_rows} rows of X; got {got}."
        )
    if len(shape) == 2:
        labels = series_of(labels)[0] if is_frame(labels) else labels[:, 0]
    column = from_series("groups", labels)
    _refuse_gaps("groups", np.isnan(column.values), "Drop those rows, or give them a label.")
    return distinct_values(column.exact)[1]


def read_dates(columns: Columns) -> Ints | None:
    """Return the date index of X as whole numbers, or None if it has none."""
    if not is_from("pandas", "DataFrame", columns.table):
        return None
    index = columns.table.index
    if not (is_from("pandas", "DatetimeIndex", index) or is_from("pandas", "PeriodIndex", index)):
        return None
    _refuse_gaps(
        "The date index of X",
        index.isna(),
        "Drop those rows, or pass time_ordered=False if the rows are independent.",
    )
    return index.asi8


def _refuse_gaps(name: str, gaps: Any, advice: str) -> None:
    if gaps.any():
        raise ValueError(
            f"{name} has {gaps.sum()} missing value(s), the first at position {gaps.argmax()}. "
            + advice
        )
