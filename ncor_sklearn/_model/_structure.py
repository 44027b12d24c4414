"""How much of a signal the bins of each column explain, pooled into 2, 4, 8, ... wider ones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._utils._arrays import Floats, Ints, joined, offsets, spans
from ._bins import Binned, spaced

_COLUMNS_AT_ONCE = 128


class Structure(NamedTuple):
    """An entry for each pooling, coarsest first, of one column after another."""

    explained: Floats  # the chi-square
    dfs: Floats
    n_poolings: Ints  # of each column


class _Poolings(NamedTuple):
    bounds: Ints  # of the pools among the fine bins. Each pooling lists its end too
    pools: Ints  # the bounds that begin a pool
    firsts: Ints  # each pooling's first pool
    dfs: Floats
    n_poolings: Ints


def structure(
    columns: Sequence[Binned], signals: Floats, variances: Floats | None = None
) -> Structure:
    """Return Σ (Σ signal)² / Σ variance over the pools, added up over the signals.

    Signals and their variances are (n_signals, n_rows). Variances are 1 by default.
    """
    parts = spans(len(columns), _COLUMNS_AT_ONCE)
    return joined([_structure(columns[part], signals, variances) for part in parts])


def _structure(columns: Sequence[Binned], signals: Floats, variances: Floats | None) -> Structure:
    layout = _poolings(tuple((len(c.counts), c.ordered, c.has_gap) for c in columns))

    def pooled(by_bin: list[Any]) -> Floats:
        return np.add.reduceat(np.concatenate([*by_bin, [0]]), layout.bounds).take(layout.pools)

    explained: Any = 0.0
    for place, signal in enumerate(signals):
        if variances is None:
            sizes = pooled([column.counts for column in columns])
        else:
            sizes = pooled([column.sums(variances[place]) for column in columns]) + 1e-9
        explained += pooled([column.sums(signal) for column in columns]) ** 2 / sizes
    return Structure(np.add.reduceat(explained, layout.firsts), layout.dfs, layout.n_poolings)


@lru_cache(maxsize=64)
def _poolings(shapes: tuple[tuple[int, bool, bool], ...]) -> _Poolings:
    ladders = [_ladder(*shape) for shape in shapes]
    bounds = [each for ladder in ladders for each in ladder]
    n_poolings, n_pools = (np.array(list(map(len, each))) for each in (ladders, bounds))
    n_pools -= 1
    starts = offsets(np.array([shape[0] for shape in shapes])).repeat(n_poolings)
    pools = np.arange(n_pools.sum()) + np.arange(len(bounds)).repeat(n_pools)
    shifted = np.concatenate(bounds) + starts.repeat(n_pools + 1)
    return _Poolings(shifted, pools, offsets(n_pools), n_pools - 1.0, n_poolings)


@lru_cache(maxsize=1024)
def _ladder(n_fine: int, ordered: bool, has_gap: bool) -> list[Ints]:
    """Return the bounds of each pooling of one column. Gaps are a pool of their own."""
    n_bins = n_fine - has_gap
    powers = range(1, int(np.log2(max(n_bins, 1) / 1.5)) + 1 if ordered else 0)
    return [*(np.union1d(spaced(n_bins, 2**k), [n_fine]) for k in powers), np.arange(n_fine + 1)]
