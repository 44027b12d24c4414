"""Which rows are independent, and orders of rows."""

from ._sandwich import unit_form
from ._structure import MIN_UNITS, Rows, read_rows

__all__ = ["MIN_UNITS", "Rows", "read_rows", "unit_form"]
