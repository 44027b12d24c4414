"""One column of any dtype, as numbers that keep its order and its ties."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils._caching import cached_property
from .._utils._sorting import distinct_values

KINDS = ("number", "category", "ordered", "date", "duration")
SECONDS = {"D": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
EXACT_INTEGERS = 2**53  # float64 holds every integer up to this

_STEP_OF = {seconds: step for step, seconds in SECONDS.items()}


@dataclass(frozen=True)
class Column:
    """A column that has passed the gate."""

    name: str
    kind: str  # one of KINDS
    exact: NDArray[Any]  # in a dtype that loses nothing; arbitrary where missing
    missing: NDArray[np.bool_] | None = None
    levels: NDArray[np.object_] | None = None  # the label of each code
    unit: float = 1.0  # seconds in one step of a date or a duration
    from_text: bool = False  # categories only because they are text, not by their dtype

    @property
    def categorical(self) -> bool:
        """Whether the values have no order."""
        return self.kind == "category"

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """Floats with NaN for gaps: codes for categories, seconds for dates and durations."""
        values = self.exact.astype(np.float64, copy=False)
        if self.unit != 1:
            values = values * self.unit
        return self._with_gaps(values)

    @property
    def origin(self) -> int:
        """The lowest value, if these are integers that ``values`` would round. Otherwise 0."""
        if self.kind != "number" or self.exact.dtype.kind == "f" or fits_float64(self.exact):
            return 0
        return int(min(self.exact[~np.isnan(self.values)], default=0))

    def values_from(self, origin: int) -> NDArray[np.float64]:
        """Return ``values`` less an origin, subtracted before the rounding to float64."""
        if not origin:
            return self.values
        return self._with_gaps((self.exact.astype(object) - origin).astype(np.float64))

    def ranks(self) -> NDArray[np.float64]:
        """Return exact dense ranks, with NaN for gaps."""
        present = ~np.isnan(self.values)
        ranks = np.full(len(present), np.nan)
        ranks[present] = np.unique(self.exact[present], return_inverse=True)[1]
        return ranks

    def sortable(self) -> NDArray[np.float64]:
        """Return floats with exactly this column's order and ties, and in proportion to it."""
        if fits_float64(self.exact):
            return self.values if self.unit == 1 else self._with_gaps(self.exact.astype(np.float64))
        present = ~np.isnan(self.values)
        sortable = np.full(len(present), np.nan)
        if present.any():
            exact = self.exact[present]
            if self.unit == SECONDS["ns"] and np.array_equal(exact // 1000 * 1000, exact):
                exact = exact // 1000  # as most dates are, which saves the sort below
            steps = from_lowest(exact)
            if steps.max() >= EXACT_INTEGERS or exact.dtype.kind == "f":
                # Rounding merges neighbours, and adding their ranks parts them again.
                steps = np.floor(steps * (2.0**52 / (steps.max() or 1))) + self.ranks()[present]
            sortable[present] = steps
        return sortable

    def as_category(self) -> "Column":
        """Return the column with its order forgotten."""
        if self.levels is not None:
            return replace(self, kind="category")
        missing = np.isnan(self.values)
        codes, distinct = np.full(len(missing), -1), self.exact[:0]
        if not missing.all():
            distinct, codes[~missing], _ = distinct_values(self.exact[~missing])
        return Column(self.name, "category", codes, missing, self.labels_of(distinct))

    def labels_of(self, exact: NDArray[Any]) -> NDArray[np.object_]:
        """Return what some of the ``exact`` values stand for: labels, dates or numbers."""
        if self.levels is not None:
            return self.levels[exact.astype(np.intp)]
        if self.kind == "number":
            return exact.astype(object)
        times = exact.astype(f"{'M' if self.kind == 'date' else 'm'}8[{_STEP_OF[self.unit]}]")
        return np.fromiter(times, dtype=object, count=len(times))

    def _with_gaps(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values if self.missing is None else np.where(self.missing, np.nan, values)


def fits_float64(values: NDArray[Any]) -> bool:
    """Tell whether float64 keeps all of these values apart."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8 and values.size:
        return int(values.min()) >= -EXACT_INTEGERS and int(values.max()) <= EXACT_INTEGERS
    return values.dtype.kind != "O" and values.dtype.itemsize <= 8


def from_lowest(values: NDArray[Any]) -> NDArray[np.float64]:
    """Subtract the lowest value exactly, and only then round to float64."""
    steps = values - values.min()
    return (steps.view(np.uint64) if steps.dtype == np.int64 else steps).astype(np.float64)
