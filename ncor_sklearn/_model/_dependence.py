"""Which rows a test may count as independent: those declared, or those that a join made alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._input import Columns, Target
from .._rows import Rows
from .._utils._arrays import Floats, Ints, ratio
from ._bins import Binned, Ties
from ._labels import LABEL_SCORE, bounded, fixes_any, label_scores


class Dependence:
    """The units of one table. A model and its copies share it."""

    def __init__(self, columns: Sequence[Binned], rows: Rows) -> None:
        self.columns, self.rows = columns, rows
        self.units: Ints | None = rows.units
        self.n_alike = 1 if rows.copies is None else np.bincount(rows.copies)[rows.copies]
        self._n_distinct_rows = rows.n_rows - rows.n_copies
        self.has_key = self._has_looked = False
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
                self.units, self.has_key, self._intraclass = key.codes.astype(np.intp), True, {}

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
        between = sum(np.sum(np.bincount(self.units, signal) ** 2) for signal in residuals)
        return max(float(ratio(between, np.vdot(residuals, residuals))) - 1, 0)

    def intraclass(self, index: int) -> float:
        """Return about the correlation of a column between two rows of one unit."""
        if index not in self._intraclass and self.units is not None:
            grid = self.columns[index].grid
            sums = np.bincount(self.units, grid.contrasts[:, :1].sum(axis=1).take(grid.codes))
            sizes, n_rows = np.bincount(self.units), len(self.units)
            share = ratio(sums @ sums - n_rows, sizes @ sizes - n_rows)
            self._intraclass[index] = float(np.clip(share, 0, 1))
        return self._intraclass.get(index, 0.0)

    def design_effects(self, indices: Sequence[int], clustering: float) -> Floats:
        """Return Moulton's factor: how much the units inflate each column's chi-square."""
        if not clustering:
            return np.ones(len(indices))
        return 1 + clustering * np.array([self.intraclass(index) for index in indices])
