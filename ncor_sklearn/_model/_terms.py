"""One term of a model: a broken line in one column, or a surface over several."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbtrf, dpbtrs

from .._utils._arrays import Bools, Floats, Ints, weighted
from .._utils._caching import cached_property
from ._bins import Binned
from ._patterns import find_patterns

JITTER = 1e-8  # keeps a coefficient that no row touches at zero
BY_VALUE = 2**30  # as a number of segments: each value of a number is a category


class Axis(NamedTuple):
    """Where each row lies among a column's knots: at `slot`, or `fraction` past it."""

    slot: Ints
    fraction: Floats | None  # None for categories
    size: int


def line_axis(values: Floats, knots: Floats, slot: Ints, with_gap: bool) -> Axis:
    """Place values after the knots that `slot` names. Gaps get a last knot of their own."""
    # Halves, so that the widest range of floats does not overflow.
    low = knots / 2
    widths = np.append(low[1:] - low[:-1], np.inf)
    fraction = (values / 2 - low[slot]) / widths[slot]
    if with_gap:
        gaps = np.isnan(values)
        slot, fraction = np.where(gaps, len(knots) - 1, slot), np.where(gaps, 1.0, fraction)
    return Axis(slot, fraction, len(knots) + with_gap)


def _binned_axis(column: Binned, n_segments: int, alone: bool, rows: Ints | slice) -> Axis:
    """Place some rows on a column's axis, by a look-up from their fine bins."""
    if not column.ordered:
        grid = column.grid
        codes, counts = (column.fine, column.counts) if alone else (grid.codes, grid.counts)
        return Axis(codes[rows].astype(np.intp), None, len(counts))
    if n_segments == BY_VALUE:
        assert column.ties is not None
        return Axis(column.ties.codes[rows].astype(np.intp), None, len(column.ties.counts))
    knots, fine = column.knots(n_segments), column.fine[rows]
    if column.has_few_values and len(knots) == len(column.edges):
        return Axis(fine.astype(np.intp), None, len(column.counts))  # all rows lie on knots
    slots = knots[1:-1].searchsorted(np.arange(len(column.counts)), side="right")
    return line_axis(column.values[rows], column.edges[knots], slots.take(fine), column.has_gap)


class Basis:
    """Products of hat functions, one from each axis. A row touches only its cell's corners.

    Signals are (n_responses, n_rows) arrays, and coefficients (n_responses, size). `columns` are
    those from which the axes were made, if they were binned.
    """

    def __init__(self, axes: Sequence[Axis], columns: Sequence[Binned] = ()) -> None:
        self.axes, self.columns = axes, columns
        self.first = axes[0].slot
        for axis in axes[1:]:
            self.first = self.first * axis.size + axis.slot
        self.n_rows, self.size = len(self.first), 1
        # Each corner's distance from the first among the coefficients, and its weight in each row.
        # The weight is None if all axes are categories, and so each row has one corner.
        self.corners: list[tuple[int, Any]] = [(0, None)]
        for axis in reversed(axes):
            if axis.fraction is not None:
                upper = [(at + self.size, _times(part, axis.fraction)) for at, part in self.corners]
                lower = zip(self.corners, upper, strict=True)
                self.corners = [
                    (at, (1 if whole is None else whole) - part) for (at, whole), (_, part) in lower
                ] + upper
            self.size *= axis.size
        self._n_cells = self.size - self.corners[-1][0]

    def of_rows(self, used: Bools | Ints) -> "Basis":
        """Return the same functions at some of the rows."""
        return Basis(
            [
                Axis(slot[used], None if fraction is None else fraction[used], size)
                for slot, fraction, size in self.axes
            ]
        )

    def entries(self, rows: Ints | slice) -> tuple[Ints, list[tuple[int, Any]]]:
        """Return `first` and `corners` in some rows."""
        corners = [(at, None if weight is None else weight[rows]) for at, weight in self.corners]
        return self.first[rows], corners

    def predict(self, coefficients: Floats) -> Floats:
        """Return the term's value in each row."""
        if self._n_cells == 1 and len(self.corners) == 2:  # a line
            low = coefficients[..., :1]
            return low + (coefficients[..., 1:] - low) * self.corners[1][1]
        values = coefficients.take(self.first, axis=-1)
        if len(self.corners) > 1:
            values *= self.corners[0][1]
        for offset, weight in self.corners[1:]:
            corner = coefficients[..., offset:].take(self.first, axis=-1)
            corner *= weight
            values += corner
        return values

    def correlate(self, signals: Floats) -> Floats:
        """Return the product of each basis function with each signal."""
        sums = np.zeros((len(signals), self.size))
        for total, signal in zip(sums, signals, strict=True):
            for offset, weight in self.corners:
                total[offset : offset + self._n_cells] += self._by_cell(weight, signal)
        return sums

    def bands(self, weights: Floats | None = None) -> Floats:
        """Return the Gram matrix's main and lower diagonals, as LAPACK stores them."""
        bands = np.zeros((self.corners[-1][0] + 1, self.size))
        for place, (low, one) in enumerate(self.corners):
            one = _times(one, weights)
            for high, other in self.corners[place:]:
                bands[high - low, low : low + self._n_cells] += self._by_cell(one, other)
        return bands

    def _by_cell(self, one: Any, other: Any) -> Any:
        if self._n_cells == 1 and one is not None:
            return one @ other
        return np.bincount(self.first, _times(one, other), self._n_cells)


class _ByPattern(Basis):
    """A basis whose axes hold one row of each pattern of values."""

    def __init__(self, axes: Sequence[Axis], columns: Sequence[Binned], of_row: Ints) -> None:
        super().__init__(axes, columns)
        self.of_row, self.n_rows = of_row, len(of_row)

    def entries(self, rows: Ints | slice) -> tuple[Ints, list[tuple[int, Any]]]:
        return super().entries(self.of_row[rows])

    def of_rows(self, used: Bools | Ints) -> Basis:
        return super().of_rows(self.of_row[used])

    def predict(self, coefficients: Floats) -> Floats:
        return super().predict(coefficients).take(self.of_row, axis=-1)

    def correlate(self, signals: Floats) -> Floats:
        return super().correlate(np.array([np.bincount(self.of_row, each) for each in signals]))

    def bands(self, weights: Floats | None = None) -> Floats:
        return super().bands(np.bincount(self.of_row, weights).astype(np.float64))


def _times(one: Floats | None, other: Floats | None) -> Any:
    """Multiply, with None standing for 1."""
    return other if one is None else weighted(one, other)


def binned_basis(columns: Sequence[Binned], n_segments: int) -> Basis:
    """Return the basis of a term with this many segments on each side."""
    alone = len(columns) == 1
    # Levels take one pass over the rows anyway, and a line only dot products.
    are_levels = n_segments == BY_VALUE or not any(column.ordered for column in columns)
    patterns = None if are_levels or (alone and n_segments == 1) else find_patterns(columns)
    rows = slice(None) if patterns is None else patterns.examples
    axes = [_binned_axis(column, n_segments, alone, rows) for column in columns]
    # With the categories first, the Gram matrix has a narrow band.
    axes.sort(key=lambda axis: axis.fraction is not None)
    return Basis(axes, columns) if patterns is None else _ByPattern(axes, columns, patterns.of_row)


class Term:
    """A basis, ready for least squares."""

    def __init__(self, basis: Basis, n_segments: int) -> None:
        self.basis, self.n_segments = basis, n_segments
        self._bands = basis.bands()
        mass = self._bands.sum(axis=0)
        for distance in {high - low for high, _ in basis.corners for low, _ in basis.corners}:
            if distance > 0:
                mass[distance:] += self._bands[distance, :-distance]
        # Lumping the Gram matrix onto its diagonal gives leverages that sum to the rank.
        self._inverse_mass = (mass > 0) / np.maximum(mass, 1.0)
        self.df = float(mass @ self._inverse_mass) - 1

    def factor(self, weights: Floats | None) -> Floats:
        """Return the banded Cholesky factors of the Gram matrices, side by side."""
        if weights is None:
            return self._unweighted_factor
        return _banded_cholesky(np.hstack([self.basis.bands(row) for row in weights]))

    @cached_property
    def _unweighted_factor(self) -> Floats:
        return _banded_cholesky(self._bands)

    def solver(self, weights: Floats | None = None) -> Callable[[Floats], Floats]:
        """Return the function from `correlate` of weighted signals to their coefficients.

        Weights have one row for each signal, or one for all.
        """
        return partial(solve_banded, self.factor(weights))

    @cached_property
    def leverage(self) -> Floats:
        """About how much each row pulls the term towards itself, beyond the mean."""
        return self.basis.predict(self._inverse_mass - 1 / self.basis.n_rows)


def solve_banded(factor: Floats, correlations: Floats) -> Floats:
    """Solve with one factor for all signals, or with one for each, side by side."""
    sides = correlations.reshape(-1, factor.shape[1]).T
    return dpbtrs(factor, sides, lower=1)[0].T.reshape(correlations.shape)


def _banded_cholesky(bands: Floats) -> Floats:
    bands[0] += JITTER * (1 + bands[0])
    return dpbtrf(bands, lower=1)[0]
