"""Which rows a test may count as independent: those declared, or those that a join made alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._input import Columns, Target
from .._rows import Rows
from .._utils._arrays import Floats, Ints
from ._bins import Binned, Ties
from ._labels import LABEL_SCORE, bounded, fixes_any, label_scores


class _Pairs:
    """The pairs of different rows within a unit. With a few copies, few rows are in any."""

    def __init__(self, units: Ints) -> None:
        sizes = np.bincount(units)
        self.count = int(sizes @ (sizes - 1))
        self.rows = np.flatnonzero(sizes.take(units) > 1)
        self.units = ((sizes > 1).cumsum() - 1).take(units.take(self.rows))

    def products(self, values: Floats) -> float:
        """Add up the product of each pair, given a value for each of `rows`."""
        sums = np.bincount(self.units, values)
        return float(sums @ sums - values @ values)


class Dependence:
    """The units of one table. A model and its copies share it."""

    def __init__(self, columns: Sequence[Binned], rows: Rows) -> None:
        self.columns, self.rows = columns, rows
        self.n_alike = 1 if rows.copies is None else np.bincount(rows.copies)[rows.copies]
        self._n_distinct_rows = rows.n_rows - rows.n_copies
        self.has_key = self._has_looked = False
        self._set_units(rows.units)

    def _set_units(self, units: Ints | None) -> None:
        self.units = units
        self._pairs = _Pairs(np.arange(0) if units is None else units)
        self._intraclass: dict[int, float] = {}

    def look_for_key(self, indices: Sequence[int], response: Floats) -> None:
        """Take the equal values of a join's key as the units, unless some were declared.

        A key acts as a label for y, and fixes y or another number that has many values.
        """
        if self.rows.is_dependent or self._has_looked:
            return
        self._has_looked = True
        tied = list(self._tied(indices).values())
        scores = label_scores(tied, bounded(response))
        if scores.max(initial=0) > LABEL_SCORE:
            key = tied.pop(int(scores.argmax()))
            if fixes_any(key, [response]) or fixes_any(key, [ties.codes[None] for ties in tied]):
                self._set_units(key.codes.astype(np.intp))
                self.has_key = True

    def _tied(self, indices: Sequence[int]) -> dict[int, Ties]:
        """Return the columns that could be labels. Copies, which are counted apart, make none."""
        ties = {index: self.columns[index].ties for index in indices}
        return {i: t for i, t in ties.items() if t and len(t.counts) < self._n_distinct_rows}

    def label_scores(
        self, indices: Sequence[int], signals: Callable[[], Floats]
    ) -> dict[int, float]:
        """Score each column as a label. The `bounded` signals are asked for only if needed."""
        tied = self._tied(indices)
        scores = label_scores(list(tied.values()), signals()).tolist() if tied else []
        return dict.fromkeys(indices, 0.0) | dict(zip(tied, scores, strict=True))

    def folds(self, columns: Columns, target: Target, n_folds: int) -> Ints:
        """As `Rows.folds`, keeping a key's rows together too."""
        rows = replace(self.rows, groups=self.units) if self.has_key else self.rows
        return rows.folds(columns, target, n_folds)

    def clustering(self, residuals: Floats) -> float:
        """Return the design effect of a column that is constant within units, less 1."""
        if self.units is None:
            return 0.0
        products = sum(self._pairs.products(signal.take(self._pairs.rows)) for signal in residuals)
        return max(products / (float(np.vdot(residuals, residuals)) or 1), 0)

    def intraclass(self, index: int) -> float:
        """Return about the correlation of a column between two rows of one unit."""
        if index not in self._intraclass and self.units is not None:
            grid, pairs = self.columns[index].grid, self._pairs
            trend = grid.contrasts[:, :1].sum(axis=1).take(grid.codes.take(pairs.rows))
            self._intraclass[index] = min(max(pairs.products(trend) / (pairs.count or 1), 0), 1)
        return self._intraclass.get(index, 0.0)

    def design_effects(self, indices: Sequence[int], clustering: float) -> Floats:
        """Return Moulton's factor: how much the units inflate each column's chi-square."""
        if not clustering:
            return np.ones(len(indices))
        return 1 + clustering * np.array([self.intraclass(index) for index in indices])
