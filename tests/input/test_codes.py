import numpy as np
import pytest

from ncor_sklearn._input._codes import equal_pairs, factorize_hashes, hash_text, renumbered


@pytest.mark.parametrize(
    ("n_rows", "n_distinct"), [(0, 1), (1, 1), (500, 3), (500, 400), (99_000, 70_000)]
)
def test_equal_hashes_and_no_others_share_a_code(rng, n_rows, n_distinct):
    hashes = rng.integers(2**64, size=n_distinct, dtype=np.uint64)[
        rng.integers(n_distinct, size=n_rows)
    ]
    codes, rows = factorize_hashes(hashes)
    np.testing.assert_array_equal(hashes[rows][codes], hashes)
    assert len(rows) == len(np.unique(hashes))


@pytest.mark.parametrize("n_rows", [0, 1, 500, 99_000])
@pytest.mark.parametrize("n_distinct", [3, 70_000, 2**64])
def test_each_hash_is_paired_with_the_last_that_equals_it(rng, n_rows, n_distinct):
    hashes = rng.integers(n_distinct, size=n_rows, dtype=np.uint64)  # small ones share a slot
    last_of = {value: place for place, value in enumerate(hashes.tolist())}
    pairs = [(place, last_of[value]) for place, value in enumerate(hashes.tolist())]
    assert sorted(zip(*equal_pairs(hashes), strict=True)) == [(a, b) for a, b in pairs if a != b]


def test_text_hashes_apart():
    text = np.array(["", "ab", "ba", "a", "a ", "𝄞", *map(str, range(50_000))])
    assert len(np.unique(hash_text(text))) == len(text)


@pytest.mark.parametrize(
    ("n_codes", "dtype"), [(127, np.int8), (200, np.int16), (40_000, np.int32)]
)
def test_codes_take_the_smallest_dtype(n_codes, dtype):
    codes = renumbered(np.array([0, -1, n_codes]), list(range(n_codes))[::-1], n_codes + 1)
    assert (codes.tolist(), codes.dtype) == ([n_codes - 1, -1, -1], dtype)
