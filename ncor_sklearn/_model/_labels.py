"""Whether a number acts as a label: its equal values share what its neighbouring values do not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils._arrays import Bools, Floats, offsets, ratio, spans
from .._utils._segments import Segments
from ._bins import Ties

LABEL_SCORE = 3.5  # a normal score, past which a number's equal values share more than a curve
_FIXED = 0.1  # the share of repeats that may differ, as rounding makes some values collide
_COMMON_VALUE = 0.2  # a value in more of the rows, such as zero, is common in its own right
_ROWS_AT_ONCE = 2**17


def bounded(signals: Floats) -> Floats:
    """Bound the signals, so that a few large effects do not swamp a score's own variance."""
    centred = signals - signals.mean(axis=1, keepdims=True)
    scaled = centred / (np.abs(centred).mean() or 1)
    return np.tanh(scaled, dtype=np.float32).astype(np.float64)  # singles are five times as quick


def label_scores(tied: Sequence[Ties], signals: Floats) -> Floats:
    """Return a normal score for each column, given `bounded` signals."""
    shared = _with_squares(signals)
    parts = (_Repeated(tied[part], [shared] * len(tied[part])) for part in _batches(tied))
    return np.concatenate([np.empty(0), *(repeated.scores() for repeated in parts)])


def fixes_any(key: Ties, others: Sequence[Any]) -> bool:
    """Tell whether the key's value settles any of several (n_signals, n_rows) arrays."""
    for part in _batches([key] * len(others)):
        signals = [_with_squares(other) for other in others[part]]
        if _Repeated([key] * len(signals), signals).are_fixed().any():
            return True
    return False


def _with_squares(signals: Any) -> Floats:
    signals = signals.astype(np.float64, copy=False)
    return np.concatenate([signals, np.einsum("ij,ij->j", signals, signals)[None]])


def _batches(tied: Sequence[Ties]) -> list[slice]:
    return spans(len(tied), _ROWS_AT_ONCE // len(tied[0].codes)) if tied else []


class _Repeated:
    """The values that occur more than once, of one column after another."""

    def __init__(self, tied: Sequence[Ties], signals: Sequence[Floats]) -> None:
        """Each column has its own signals, and after them their sum of squares."""
        self.n_rows = len(tied[0].codes)
        counts = np.concatenate([ties.counts for ties in tied])
        *sums, squares = (
            np.concatenate([np.bincount(t.codes, one) for t, one in zip(tied, each, strict=True)])
            for each in zip(*signals, strict=True)
        )
        means = np.array(sums) / counts
        firsts = offsets(np.array([*(len(ties.counts) for ties in tied), 0]))
        is_first = np.zeros(len(counts) + 1, dtype=bool)
        is_first[firsts] = True
        own = np.flatnonzero(counts > 1)
        self.columns = Segments(own.searchsorted(firsts))
        # The value at either end of a column is its own neighbour.
        is_lowest, is_highest = is_first.take(own), is_first.take(own + 1)
        self.is_inner = ~(is_lowest | is_highest)
        beside = np.array([own - ~is_lowest, own + ~is_highest])
        self.counts, self.counts_beside = counts.take(own), counts.take(beside)
        self.repeats = self.counts - 1.0
        own_means = means.take(own, axis=1)
        self.steps = own_means[:, None] - means.take(beside, axis=1)  # (n_signals, 2, n_values)
        self.mean_squares = np.einsum("ij,ij->j", own_means, own_means)
        self.within = squares.take(own) - self.mean_squares * self.counts

    def are_fixed(self) -> Bools:
        """Tell if nearly all repeats equal their equals, and far more so than their neighbours."""
        total, repeats = self.columns.sum, self.repeats
        between = total(np.einsum("ijk,ijk->k", self.steps, self.steps) * repeats) / 4
        n_unequal = total(repeats * (self.within > 1e-9 * self.counts * (1 + self.mean_squares)))
        return (total(self.within) < _FIXED * between) & (n_unequal <= _FIXED * total(repeats))

    def scores(self) -> Floats:
        total, repeats = self.columns.sum, self.repeats
        variances, weights = self.within / repeats, repeats * self.is_inner
        # A value's steps from its two neighbours have opposite signs along a curve.
        products = np.einsum("ij,ij->j", self.steps[:, 0], self.steps[:, 1])
        excess = (products - variances / self.counts) * np.sqrt(weights)
        own, (before, after) = 1 / self.counts, 1 / self.counts_beside
        if_even = total((own * (2 * own + before + after) + before * after) * weights)
        if_even *= (total(variances) / self.columns.lengths) ** 2 / len(self.steps)
        # Neighbouring terms overlap, which adds at most half to the variance of their sum. Where a
        # few noisy values make up the sum, their own squares keep it from looking certain.
        variance = 1.5 * np.maximum(if_even, total(excess**2) / LABEL_SCORE)
        is_spread = self.columns.max(self.counts) < _COMMON_VALUE * self.n_rows
        if_fixed = np.sqrt(total(repeats) / 2) * is_spread
        return np.where(self.are_fixed(), if_fixed, ratio(total(excess), np.sqrt(variance)))
