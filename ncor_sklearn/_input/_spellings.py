"""How numbers, dates and gaps are written as text."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GAPS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"])
WHOLE = re.compile(r"[-+]?\d+", re.ASCII)
CODE = re.compile(r"[A-Za-z]+-?\d+|\d+-?[A-Za-z]+")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
ANY_NUMBER = re.compile(  # such as "1,5", "$ 1,200", "(12.50)", "12%" or "3 kg"
    r"[-+−(]?([$€£¥₹]\s?)?[-+−]?(\d{1,3}([,.'’\s]\d{3})+([.,]\d*)?|\d+([.,]\d*)?|[.,]\d+)"
    r"([eE][-+]?\d+)?[-)]?(\s?[%$€£¥₹]|\s[A-Za-z°µ/²³]{1,5}|[a-z]{2,3}|[gkm])?"
)
_ISO_DATE = re.compile(
    r"(?P<local>\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?)?)((?<=\.\d{6})\d+)?"
    r"\s?(Z|UTC|(?P<hours>[-+]\d\d):?(?P<minutes>\d\d))?",
    re.ASCII,
)
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?(\s?[AaPp][Mm])?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
ANY_DATE = re.compile(
    rf"([12]\d{{3}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}|\d{{4}}-(0\d|1[012])(-[0-3]\d)?"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}})(,?[T ]{_TIME}\s?[-+:\dA-Z]*)?|{_TIME}"
)
_ONES = str.maketrans("0123456789", "1" * 10)


def cleaned(label: Any) -> str:
    """Return a label as text without padding, and empty if it spells a gap."""
    text = str(label).strip()
    return "" if text.lower() in _GAPS else text


def shape_of(text: str) -> str:
    """Return text with every digit as a 1."""
    return text.translate(_ONES)


def shapes_of(texts: list[str]) -> set[str]:
    """Return the distinct shapes. They are few, so patterns are tried on them and not each text."""
    joined = shape_of("\0".join(texts)) + "\0"
    first = joined[: joined.index("\0") + 1]
    # Dates all have one shape, which is quicker to confirm than to collect.
    return {first[:-1]} if joined == first * len(texts) else set(joined[:-1].split("\0"))


def is_plain(text: str) -> bool:
    """Tell whether this is a number or date that has one meaning in every locale."""
    return bool(_PLAIN_NUMBER.fullmatch(text)) or parse_iso_date(text) is not None


def parse_plain(texts: list[str], shapes: set[str]) -> NDArray[Any] | None:
    """Read cleaned texts, if all are plain numbers or all are plain dates."""
    shapes = shapes - {""}
    if all(map(WHOLE.fullmatch, shapes)):
        return np.array([int(text) if text else None for text in texts], dtype=object)
    if all(map(_PLAIN_NUMBER.fullmatch, shapes)):
        return np.array([text or "nan" for text in texts], dtype=np.float64)
    dates = list(map(_ISO_DATE.fullmatch, shapes))
    if not all(dates):
        return None
    try:
        if all(date and date["local"] == date.string.removesuffix("Z") for date in dates):
            if any(shape.endswith("Z") for shape in shapes):
                texts = [text.removesuffix("Z") for text in texts]
            return np.array(texts, dtype="M8[us]")
        return np.array([text and _as_utc(text) for text in texts], dtype="M8[us]")
    except ValueError:  # the 30th of February
        return None


def parse_iso_date(text: str) -> np.datetime64 | None:
    """Read an ISO 8601 date. Return None if it is not one."""
    try:
        return _as_utc(text)
    except ValueError:
        return None


def _as_utc(text: str) -> np.datetime64:
    match = _ISO_DATE.fullmatch(text)
    if match is None:
        raise ValueError(text)
    local = np.datetime64(match["local"], "us")
    if match["hours"] is None:
        return local
    minutes = 60 * int(match["hours"]) + int(match["hours"][0] + match["minutes"])
    return local - np.timedelta64(minutes, "m")
