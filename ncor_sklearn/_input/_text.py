"""Find numbers and dates that arrived as text, where reading them as categories would lose them."""

import re
import warnings
from dataclasses import dataclass
from itertools import compress, filterfalse
from typing import Any

import numpy as np

from ._cells import from_array, from_distinct
from ._column import Column
from ._errors import describe
from ._spellings import (
    ANY_DATE,
    ANY_NUMBER,
    CODE,
    WHOLE,
    cleaned,
    is_plain,
    parse_plain,
    shape_of,
    shapes_of,
)

# Categories this few, or with this many rows each, are tested about as well as numbers would be.
_FEW_LEVELS, _ROWS_PER_LEVEL = 20, 10
# More kinds of other cell than both of these make a scheme of labels, such as "V57" beside "428".
_FEW_STRAYS, _STRAY_SHARE = 5, 0.01
_POSTAL_DIGITS = 5


@dataclass(frozen=True)
class Quantities:
    """Labels that, but for a few, are all numbers or all dates."""

    noun: str  # "numbers" or "dates"
    texts: list[str]  # of every label, cleaned
    written: list[str]  # those that are neither gaps nor strays
    shapes: set[str]  # of those
    strays: list[Any]

    @property
    def is_whole(self) -> bool:
        return all(map(WHOLE.fullmatch, self.shapes))

    @property
    def may_be_codes(self) -> bool:
        """Whether these are whole numbers that may be text by choice.

        They may if no cell forced it, if they look like postal codes, or beside a code like "15A".
        """
        is_unforced = len(self.written) == len(self.texts)
        is_postal = len(self.shapes) == 1 and len(self.written[0]) >= _POSTAL_DIGITS
        has_codes = any(CODE.fullmatch(str(stray)) for stray in self.strays)
        return self.is_whole and (is_unforced or is_postal or has_codes)

    def cause(self) -> str:
        """Say why they are text, by the cell that is to blame."""
        fact = f"holds {self.noun} that were read as text"
        if self.strays:
            return f"{fact}, because of the cell {self.strays[0]!r}"
        return f"{fact}, such as {_first_unreadable(self.written)!r}"


def read_text(column: Column) -> Column:
    """Return text as numbers or dates if it plainly is, and refuse it if it nearly is."""
    found = lost_quantities(column)
    if found is None or (found.may_be_codes and not is_nearly_unique(column)):
        return column
    if not (found.strays or found.may_be_codes):
        parsed = _parsed(column, found.texts, found.shapes)
        if parsed is not None:
            return parsed
    advice = (
        f"{describe(column.name)} {found.cause()}. As {len(found.texts):,} categories it would "
        f"be lost. Convert it to {found.noun}, with NaN for gaps, or name it in "
        "categorical_features."
    )
    if not found.may_be_codes:
        raise ValueError(advice)
    warnings.warn(advice, UserWarning, stacklevel=2)
    return column


def as_quantity(column: Column) -> Column:
    """Return a column that ``fit`` read as numbers or dates as such again, though it has labels."""
    if column.levels is None:
        return column
    plain = from_distinct(column.name, column.exact, column.levels.tolist())
    if plain.levels is None:
        return plain
    texts = list(map(cleaned, plain.levels))
    parsed = _parsed(plain, texts, shapes_of(texts))
    if parsed is None:
        cell = _first_unreadable([text for text in texts if text])
        raise ValueError(
            f"{describe(column.name)} holds categories such as {cell!r}, but had numbers in fit."
        )
    return parsed


def lost_quantities(column: Column) -> Quantities | None:
    """Return the labels of a column if they are numbers or dates, many, and mostly rare."""
    levels = column.levels
    assert levels is not None
    if len(levels) <= _FEW_LEVELS and not is_nearly_unique(column):
        return None
    # Stray labels are a minority, so a column of words is cleared by a few of its labels.
    sample = list(map(cleaned, levels[len(levels) // 8 :: len(levels) // 8 + 1]))
    for noun, pattern in (("numbers", ANY_NUMBER), ("dates", ANY_DATE)):
        if 2 * len(list(filter(pattern.fullmatch, sample))) >= len(sample):
            found = _sort_out(noun, pattern, levels.tolist()) if _is_mostly_rare(column) else None
            return None if found is None or _is_numbering(found, column) else found
    return None


def is_nearly_unique(column: Column) -> bool:
    """Tell whether there is a label for every second row that has one."""
    assert column.levels is not None
    n_gaps = 0 if column.missing is None else np.count_nonzero(column.missing)
    return len(column.levels) > max((len(column.exact) - n_gaps) / 2, _FEW_LEVELS / 2)


def _sort_out(noun: str, pattern: re.Pattern[str], labels: list[Any]) -> Quantities | None:
    """Tell the labels that fit a pattern from gaps and strays. Return None if too many stray."""
    texts = [str(label) for label in labels]
    shapes = shapes_of(texts)
    if all(map(pattern.fullmatch, shapes)):
        return Quantities(noun, texts, texts, shapes, [])
    texts = list(map(cleaned, texts))
    shapes = set(filter(pattern.fullmatch, shapes_of(texts)))
    fits = [shape_of(text) in shapes for text in texts]
    strays = [
        label for label, text, fit in zip(labels, texts, fits, strict=True) if text and not fit
    ]
    if len(strays) > min(max(_FEW_STRAYS, _STRAY_SHARE * len(labels)), len(labels) / 4):
        return None
    return Quantities(noun, texts, list(compress(texts, fits)), shapes, strays)


def _is_numbering(found: Quantities, column: Column) -> bool:
    """Tell whether these are whole numbers that are plainly names: padded, or counted off."""
    if not found.is_whole:
        return False
    if any(text[0] == "0" and len(text) > 1 for text in found.written):
        return True
    numbers = np.array(found.written, dtype=np.float64)
    is_dense = np.ptp(numbers) < 2 * len(numbers)
    return bool(is_dense and (numbers.min() in (0, 1) or is_nearly_unique(column)))


def _is_mostly_rare(column: Column) -> bool:
    counts = np.bincount(column.exact if column.missing is None else column.exact[~column.missing])
    return bool(2 * np.count_nonzero(counts < _ROWS_PER_LEVEL) > len(counts))


def _first_unreadable(texts: list[str]) -> str:
    return next(filterfalse(is_plain, texts), texts[0])


def _parsed(column: Column, texts: list[str], shapes: set[str]) -> Column | None:
    values = parse_plain(texts, shapes)
    if values is None:
        return None
    if values.dtype == object:  # integers, of any size
        return from_distinct(column.name, column.exact, values.tolist())
    return from_array(column.name, values[column.exact], column.missing)
