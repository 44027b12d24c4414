"""Tell copies of a row, as a bootstrap or a join makes them, from honest repeats.

Equal rows are copies if the columns, shuffled apart, would hardly ever give that row.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils._arrays import Bools, Floats, Ints, scramble, spans, sums_by
from ._chunks import map_chunks
from ._codes import last_equal
from ._column import KINDS
from ._columns import Columns
from ._counts import Condensed, count_values
from ._repeats import SAMPLE_COLUMNS, growing_parts, hash_values, most_varied, repeated_rows
from ._target import Target

# A row that holds a rare value of a many-valued number is a copy if chance would give it fewer
# times than the first limit. Any other row must be under the second: few-valued columns are often
# tied to each other, as dummies are, so their honest repeats look less likely than they are.
_CHANCE_WITH_RARE_VALUE, _CHANCE_WITHOUT = 0.1, 1e-6
MANY_VALUES = 35  # or more, and the equal values of a number may be copies
_MAX_RARE_SHARE = 0.25  # a commoner value is a floor, a ceiling or a zero
_ROUNDING = 1e-9  # so that a chance at the limit is not under it, in any order of the columns
_FIRST_ROWS = 512  # nearly always show that y has ties
_BATCH_CELLS = 2**16
# Comparing so many rows with the whole table costs less than sorting a few of its columns.
_MAX_COMPARED_ROWS, _MAX_COMPARED_CELLS = 4, 2**19
_MIN_ROWS_PER_PATTERN = 8  # counting with weights costs about this many times more a row


class _Repeats(NamedTuple):
    """Patterns that occur more than once."""

    rows: Ints  # one row of each
    counts: Ints
    condensed: Condensed | None  # the whole table, if it has few patterns


class _Chance(NamedTuple):
    """How likely some columns make each repeated pattern."""

    share: Floats
    has_rare_value: Bools


def find_copies(columns: Columns, target: Target) -> Ints | None:
    """Give a row and its copies one code, from 0, or return None if there are no copies."""
    if not (target.n_classes or _has_ties(target.values)):
        return None
    columns.keep_numbers()
    earlier, last = repeated_rows(columns, target)
    if not len(last):
        return None
    repeats = _count_repeats(earlier, last, columns.n_rows)
    if not _are_plainly_copied(columns, target, repeats):
        is_copied = np.zeros(columns.n_rows, dtype=bool)
        is_copied[repeats.rows] = _are_copied(columns, target, repeats)
        copies = is_copied.take(last).nonzero()[0]
        earlier, last = earlier[copies], last[copies]
    return _numbered(earlier, last, columns.n_rows) if len(last) else None


def _has_ties(values: Floats) -> bool:
    if len(values) > 4 * _FIRST_ROWS and _has_ties(values[:_FIRST_ROWS]):
        return True
    ascending = np.sort(values)
    return bool(np.count_nonzero(ascending[1:] == ascending[:-1]))


def _count_repeats(earlier: Ints, last: Ints, n_rows: int) -> _Repeats:
    n_earlier, condensed = np.bincount(last, minlength=n_rows), None
    if (n_rows - len(earlier)) * _MIN_ROWS_PER_PATTERN < n_rows:
        is_last = np.ones(n_rows, dtype=bool)
        is_last[earlier] = False
        distinct = is_last.nonzero()[0]
        condensed = Condensed(distinct, n_earlier[distinct] + 1)
    rows = (n_earlier > 0).nonzero()[0]
    return _Repeats(rows, n_earlier[rows] + 1, condensed)


def _numbered(earlier: Ints, last: Ints, n_rows: int) -> Ints:
    """Number the rows in order, and give each copy the code of the first row that it equals."""
    first_of = np.empty(n_rows, dtype=np.intp)
    first_of[last] = last
    np.minimum.at(first_of, last, earlier)
    first = first_of[last]
    codes = np.ones(n_rows, dtype=np.intp)
    codes[earlier] = codes[last] = 0
    codes[first] = 1
    codes[0] = 0
    codes.cumsum(out=codes)
    codes[earlier] = codes[last] = codes[first]
    return codes


def _are_plainly_copied(columns: Columns, target: Target, repeats: _Repeats) -> bool:
    """Tell whether there are only a few patterns, all under the lower limit by their full shares.

    Those are copies whichever of their values are rare, so nothing need be sorted.
    """
    n_rows, n_patterns = columns.n_rows, len(repeats.rows)
    n_cells = n_patterns * n_rows * columns.n_columns
    if n_patterns > _MAX_COMPARED_ROWS or n_cells > _MAX_COMPARED_CELLS or not columns.is_dense:
        return False
    table = columns.numbers()[0].T
    for row in repeats.rows.tolist():
        is_equal = [*(table == table[:, row, None]), target.values == target.values[row]]
        # A gap equals nothing here, and is taken to be in every row.
        shares = ((np.count_nonzero(each) or n_rows) / n_rows for each in is_equal)
        if not _is_under(math.prod(shares), _CHANCE_WITHOUT, n_rows):
            return False
    return True


def _are_copied(columns: Columns, target: Target, repeats: _Repeats) -> Bools:
    """Apply the rule. The chance only falls with each column, so decided patterns drop out."""
    is_copied, undecided = np.ones(len(repeats.rows), dtype=bool), np.arange(len(repeats.rows))
    y_is_number = np.array([not target.n_classes])
    share, has_rare = _dense_chance(target.values[:, None], y_is_number, repeats)
    for part in _most_varied_first(columns) if columns.is_dense else growing_parts(columns):
        for _, chance in map_chunks(_chance, part, repeats, n_jobs=1):
            share *= chance.share
            has_rare |= chance.has_rare_value
        limit = np.where(has_rare, _CHANCE_WITH_RARE_VALUE, _CHANCE_WITHOUT)
        left = (~_is_under(share, limit, columns.n_rows)).nonzero()[0]
        undecided, share, has_rare = undecided[left], share[left], has_rare[left]
        if not len(left):
            break
        repeats = _Repeats(repeats.rows[left], repeats.counts[left], repeats.condensed)
    is_copied[undecided] = False
    return is_copied


def _is_under(share: Any, limit: Any, n_rows: int) -> Any:
    return share * (n_rows * (1 + _ROUNDING)) < limit


def _most_varied_first(columns: Columns) -> Iterator[Columns]:
    """Yield each column once, in batches, and first those that are likely to decide."""
    width = max(_BATCH_CELLS // columns.n_rows, 1)
    for start in range(0, columns.n_columns, SAMPLE_COLUMNS):
        part = columns.part(start, min(start + SAMPLE_COLUMNS, columns.n_columns))
        if part.n_columns <= width:
            yield part
            continue
        order = most_varied(part)[0].tolist()
        for some in spans(len(order), width):
            batch = order[some]  # one column need not be copied
            yield part.take(batch) if len(batch) > 1 else part.part(batch[0], batch[0] + 1)


def _chance(columns: Columns, repeats: _Repeats) -> _Chance:
    block, kinds = columns.numbers()
    of_block = _sparse_chance if sparse.issparse(block) else _dense_chance
    return of_block(block, kinds != KINDS.index("category"), repeats)


def _dense_chance(block: NDArray[Any], is_number: Bools, repeats: _Repeats) -> _Chance:
    counts, n_values = count_values(block, repeats.rows, repeats.condensed)
    is_many = is_number & (n_values >= MANY_VALUES)
    each = _value_chance(counts, repeats.counts, len(block), is_many[:, None])
    return _Chance(each.share.prod(axis=0), np.logical_or.reduce(each.has_rare_value))


def _sparse_chance(block: Any, is_number: Bools, repeats: _Repeats) -> _Chance:
    """Start from the chance of a row of zeros, and correct it for each stored value."""
    n_rows, n_stored = block.shape[0], np.diff(block.indptr)
    column = np.arange(len(n_stored)).repeat(n_stored)
    keys = hash_values(block.data) * (scramble(column) | np.uint64(1))
    value = last_equal(keys)
    counts = np.bincount(value)
    n_values = np.bincount(column[counts > 0], minlength=len(n_stored)) + (n_stored < n_rows)
    pattern = np.full(n_rows, -1)
    pattern[repeats.rows] = np.arange(len(repeats.rows))
    held = (pattern[block.indices] >= 0).nonzero()[0]
    pattern, column = pattern[block.indices[held]], column[held]
    is_many = is_number & (n_values >= MANY_VALUES)
    chance = _value_chance(counts[value[held]], repeats.counts[pattern], n_rows, is_many[column])
    log_shares = np.log(np.maximum(chance.share, np.finfo(float).tiny))
    log_zeros = np.log(np.maximum(n_rows - n_stored, 1) / n_rows)
    changes = sums_by(pattern, log_shares - log_zeros[column], len(repeats.rows))
    n_rare = sums_by(pattern, chance.has_rare_value, len(repeats.rows))
    return _Chance(np.exp(log_zeros.sum() + changes), n_rare > 0)


def _value_chance(counts: NDArray[Any], n_repeats: Ints, n_rows: int, is_many: Bools) -> _Chance:
    """Return the share of rows that hold a value. A rare value is judged by the other rows."""
    is_rare = is_many & (counts < _MAX_RARE_SHARE * n_rows)
    return _Chance((counts - is_rare * n_repeats) / n_rows, is_rare)
