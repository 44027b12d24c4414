"""Order rows by several columns at once: the paper's nearest-neighbour tour (section 3.1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from .._input import Column
from .._utils._arrays import Floats, scramble
from .._utils._sorting import distinct_values

# Nine steps in ten end at one of this many listed neighbours; the others ask the tree.
_LISTED_NEIGHBOURS = 10
# An exact search in many dimensions is quadratic, so past both limits "nearest" is approximate.
_EXACT_DIMENSIONS = 4
_EXACT_POINTS = 2_000


def tour_positions(columns: Sequence[Column]) -> NDArray[np.float64]:
    """Return each row's position along the greedy nearest-neighbour tour.

    The tour starts at the lowest point of `coordinates`. Identical rows share a position.
    """
    points = coordinates(columns)
    order, point_of_sorted_row = _sort_rows(points)
    distinct = points[order[np.diff(point_of_sorted_row, prepend=-1) > 0]]
    position = np.arange(len(distinct), dtype=np.float64)
    if distinct.shape[1] > 1:
        position[_greedy_tour(distinct)] = position.copy()
    positions = np.empty(len(points))
    positions[order] = position[point_of_sorted_row]
    return positions


def coordinates(columns: Sequence[Column]) -> NDArray[np.float64]:
    """Place the rows in space, whatever the units, the names and the order of the columns.

    A number counts by its rank. A category, or a gap, lies further off than any number.
    Constant columns are left out.
    """
    n_rows = len(columns[0].exact)
    far = 16.0 * n_rows
    axes: list[NDArray[Any]] = []
    levels = {}
    for column in columns:
        _, codes, counts = distinct_values(column.sortable())
        if column.categorical:
            # Every level of one row is equally far from all rows, so they are as one level.
            merged = np.where(counts == 1, counts.argmin(), np.arange(len(counts)))
            _, codes, counts = distinct_values(merged[codes])
        if len(counts) == 1:
            continue
        if column.categorical:
            levels[len(axes)] = codes
            axes.append(counts[codes].astype(np.float64))
        else:
            twice_midranks = (2 * np.cumsum(counts) - counts)[codes]
            axes.append(np.where(np.isnan(column.values), 2 * far, twice_midranks))
    if not axes:
        return np.zeros((n_rows, 1))

    # Levels and columns are put in the order of a hash of their contents, never of their names.
    marks = [scramble(axis) for axis in axes]
    for _ in range(2 if levels else 0):
        row_marks = scramble(np.sum(marks, axis=0))
        for index, codes in levels.items():
            level_marks = sum_by_code(codes, row_marks)
            marks[index] = scramble(level_marks)[codes]
            axes[index] = far * np.argsort(np.argsort(level_marks, kind="stable"))[codes]
    row_marks = scramble(np.sum(marks, axis=0))
    order = np.argsort([scramble(mark + row_marks).sum() for mark in marks], kind="stable")
    return np.column_stack([axes[index] for index in order])


def sum_by_code(codes: NDArray[Any], marks: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Add up hashes within each code. Integer sums do not depend on the order of the rows."""
    sums = np.zeros(codes.max() + 1, dtype=np.uint64)
    np.add.at(sums, codes, marks)
    return sums


def _sort_rows(points: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    order = np.lexsort(points.T[::-1])
    is_new = (np.diff(points[order], axis=0) != 0).any(axis=1)
    return order, np.concatenate([[0], np.cumsum(is_new)])


def _greedy_tour(points: NDArray[np.float64]) -> NDArray[np.intp]:
    """Start at the first of these distinct points, and always go to the nearest one left."""
    norms = np.einsum("ij,ij->i", points, points)
    # Of few points, all distances cost less than a tree. Below 2⁵¹ none of them is rounded.
    if len(points) <= _EXACT_POINTS and norms.max() < 2**51:
        return _tour_by_products(points, norms)
    return _tour_by_tree(points)


def _tour_by_products(points: Floats, norms: Floats) -> NDArray[np.intp]:
    """The nearest point p to q has the least |p|² − 2 p·q. A visited one is moved out of reach."""
    origins = np.column_stack([-2 * points, np.ones(len(points))])
    targets = np.vstack([points.T, norms]).copy(order="C")
    reach, here, tour = targets[-1], 0, [0]
    for _ in range(len(points) - 1):
        reach[here] = 1e300
        here = origins[here].dot(targets).argmin()
        tour.append(here)
    return np.array(tour)


def _tour_by_tree(points: Floats) -> NDArray[np.intp]:
    n_points, n_dimensions = points.shape
    exact = n_dimensions <= _EXACT_DIMENSIONS or n_points <= _EXACT_POINTS
    slack = 0.0 if exact else n_dimensions / 4
    # In the tree's own order, neighbours in space are neighbours in memory.
    original = cKDTree(points).indices
    points = points[original]
    width = min(_LISTED_NEIGHBOURS + 1, n_points)
    is_visited = np.zeros(n_points, dtype=bool)
    remaining = _Remaining(points, is_visited, slack)
    listed = remaining.tree.query(points, width, eps=slack)[1].astype(np.int32).ravel().data
    visited = is_visited.data

    here = int(original.argmin())
    tour = [here]
    for n_left in range(n_points - 1, 0, -1):
        visited[here] = True
        for neighbour in listed[here * width : (here + 1) * width]:
            if not visited[neighbour]:
                here = neighbour
                break
        else:
            here = remaining.nearest(here, n_left)
        tour.append(here)
    return original[tour]


class _Remaining:
    """Finds the nearest unvisited point when all the listed neighbours are visited."""

    def __init__(
        self, points: NDArray[np.float64], is_visited: NDArray[np.bool_], slack: float
    ) -> None:
        self.points, self.is_visited, self.slack = points, is_visited, slack
        self._rebuild()

    def _rebuild(self) -> None:
        self.members = np.flatnonzero(~self.is_visited)
        self.tree = cKDTree(self.points[self.members], balanced_tree=False)
        self.n_looked_at = 0

    def nearest(self, here: int, n_left: int) -> int:
        # A new tree is paid for by the visited points that the old one made us look at.
        if self.n_looked_at > 2 * n_left:
            self._rebuild()
        count = 4 * _LISTED_NEIGHBOURS
        while True:
            count = min(count, len(self.members))
            found = self.members[self.tree.query(self.points[here], count, eps=self.slack)[1]]
            found = np.atleast_1d(found)
            self.n_looked_at += count
            first = found[self.is_visited[found].argmin()]
            if not self.is_visited[first]:
                return int(first)
            count *= 4
