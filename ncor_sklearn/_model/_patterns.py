"""Rows that have the same values in some columns, so that a term of those needs only one of them.

The columns of a tall table are mostly categories and rounded numbers, with few such patterns.
"""

from collections.abc import Sequence
from math import inf, prod
from typing import NamedTuple

import numpy as np

from .._utils._arrays import Ints
from ._bins import Binned

MIN_ROWS = 8_000  # with fewer, the further calls cost as much as the passes that they save
_POSSIBLE_A_ROW = 4  # patterns; with more, a table of them would outweigh the rows


class Patterns(NamedTuple):
    """The combinations of values that occur in some columns."""

    of_row: Ints
    examples: Ints  # a row of each


def find_patterns(columns: Sequence[Binned]) -> Patterns | None:
    """Return the patterns of a tall table's columns, if they are at most half of the rows."""
    n_rows = len(columns[0].fine)
    if n_rows < MIN_ROWS or _n_possible(columns) > _POSSIBLE_A_ROW * n_rows:
        return None
    ties = [column.all_ties for column in columns if column.all_ties]
    shape = [len(each.counts) for each in ties]
    of_row, examples = flat_places([each.codes for each in ties], shape), np.full(prod(shape), -1)
    examples[of_row] = np.arange(n_rows)
    occurs = examples >= 0
    if not occurs.all():
        of_row, examples = (occurs.cumsum() - 1).take(of_row), examples[occurs]
    return Patterns(of_row, examples) if len(examples) <= n_rows / 2 else None


class Group(NamedTuple):
    """Terms that can share their patterns."""

    columns: list[Binned]
    places: list[int]  # of the terms

    def with_columns(self, columns: Sequence[Binned]) -> list[Binned]:
        return list(dict.fromkeys([*self.columns, *columns]))


def group_terms(terms: Sequence[Sequence[Binned]]) -> list[Group]:
    """Put each term, given by its columns, in the group whose patterns it multiplies least.

    It starts a new group if it could raise those of every other past half of the rows. A term
    with too many patterns of its own is in no group.
    """
    n_rows = len(terms[0][0].fine)
    if n_rows < MIN_ROWS:
        return []
    groups: list[Group] = []
    for place in sorted(range(len(terms)), key=lambda place: -_n_possible(terms[place])):
        chosen, least = None, inf
        for group in groups:
            before, after = map(_n_possible, (group.columns, group.with_columns(terms[place])))
            if after <= max(before, n_rows / 2) and after / before < least:
                chosen, least = group, after / before
        if chosen is not None:
            chosen.columns[:] = chosen.with_columns(terms[place])
            chosen.places.append(place)
        elif _n_possible(terms[place]) <= _POSSIBLE_A_ROW * n_rows:
            groups.append(Group(list(terms[place]), [place]))
    return groups


def _n_possible(columns: Sequence[Binned]) -> float:
    return prod(len(column.all_ties.counts) if column.all_ties else inf for column in columns)


def flat_places(codes: Sequence[Ints], shape: Sequence[int]) -> Ints:
    """Return each row's place in a flattened table."""
    places = codes[0].astype(np.intp)
    for side, size in zip(codes[1:], shape[1:], strict=True):
        places *= size
        places += side
    return places
