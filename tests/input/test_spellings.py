import numpy as np
import pytest

from ncor_sklearn._input._spellings import parse_plain, shape_of, shapes_of


def _parse(*texts):
    return parse_plain(list(texts), shapes_of(list(texts)))


def test_integers_keep_every_digit():
    assert _parse(str(2**70 + 1), "", "-3").tolist() == [2**70 + 1, None, -3]


def test_time_zones_become_utc():
    times = _parse("2024-01-31T10:00Z", "2024-01-31 15:30+05:30", "2024-01-31 09:30-00:30", "")
    np.testing.assert_array_equal(times, np.array([*["2024-01-31T10"] * 3, "NaT"], "M8[us]"))


@pytest.mark.parametrize("text", ["2024-02-30", "31/01/2024", "1.5", "today"])
def test_one_bad_date_leaves_all_unread(text):
    assert _parse("2024-01-31", text) is None


@pytest.mark.parametrize(
    "texts", [["12", "34"], ["12", "345", "6"], ["12", "3a"], ["", ""], ["7"], ["", "1"]]
)
def test_every_shape_is_listed(texts):
    assert shapes_of(texts) == set(map(shape_of, texts))
