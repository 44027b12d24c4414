"""The one gate for input. Nothing outside this package knows about pandas or polars."""

from ._chunks import map_chunks
from ._column import KINDS, Column
from ._columns import Columns
from ._copies import MANY_VALUES, find_copies
from ._errors import infinity_error
from ._labels import match_labels
from ._output import append_columns, as_output, take_columns
from ._repeats import row_patterns
from ._row_labels import read_dates, read_groups
from ._tables import (
    as_table,
    check_row_order,
    read_covariates,
    read_new_rows,
    read_table,
    read_variable,
)
from ._target import MIN_ROWS, Target, read_target, standardize
from ._text import as_quantity

__all__ = [
    "KINDS",
    "MANY_VALUES",
    "MIN_ROWS",
    "Column",
    "Columns",
    "Target",
    "append_columns",
    "as_output",
    "as_quantity",
    "as_table",
    "check_row_order",
    "find_copies",
    "infinity_error",
    "map_chunks",
    "match_labels",
    "read_covariates",
    "read_dates",
    "read_groups",
    "read_new_rows",
    "read_table",
    "read_target",
    "read_variable",
    "row_patterns",
    "standardize",
    "take_columns",
]
