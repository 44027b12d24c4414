"""The test of each column when the rows come in groups or in time order."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..._rows import Rows, unit_form
from ..._rows._plans import Plan, plans_for
from ..._rows._sums import tabulate
from ..._utils._arrays import Bools, Floats, Ints, centre_rows, origins, ratio, spans
from ..._utils._tails import combine

# The numbers of features, and their weights. A line must keep up with least squares.
WIDTHS, WEIGHTS = np.array([1, 2, 4, 8, 16]), np.array([0.6, 0.15, 0.11, 0.08, 0.06])
# More levels or classes are pooled, and a form has no more terms than this, to bound the work.
MAX_LEVELS, MAX_CLASSES, MAX_TERMS = 64, 16, 128
# A variance over units counts as at least this share of the pooled one.
MIN_VARIANCE_SHARE = 0.8
# That takes a cell with this share of the rows. Without one the first feature is near enough to
# symmetric, and then so are the units' scores.
DOMINANT_SHARE = 0.6
_BATCH_CELLS = 2**17
_ROUNDING = 1e-20


class UnitTest:
    """Tests whether scores depend on a column's cells, with units as the independent things.

    ``scores`` are in row order, or are class codes if ``n_classes`` is given.
    """

    def __init__(self, rows: Rows, scores: Floats, n_classes: int = 0) -> None:
        self.scores = (
            _class_scores(scores.astype(np.intp)) if n_classes else centre_rows(scores[None])
        )
        self.given, self.plans = scores, plans_for(rows, self.scores)

    def __call__(
        self,
        cells: Ints,
        n_cells: Ints | int,
        ordered: Bools | bool,
        scores: Floats | None = None,
        design_effect: Floats | float = 1.0,
    ) -> tuple[Floats, Floats]:
        """Return each column's log p-value, and the share of the scores' variance it explains.

        ``cells`` is (k, n_rows). An ordered column's gaps are in the cell ``n_cells``, past its
        last. ``scores`` are each column's own, with NaN where there is none, and ``design_effect``
        is above 1 if they tie the rows of different units together.
        """
        n_cells, ordered, design_effect = (
            np.broadcast_to(each, len(cells)) for each in (n_cells, ordered, design_effect)
        )
        log_pvalues, explained = np.zeros((2, len(cells)))
        for columns, plan in self.plans.assign(cells):
            for batch in _batches(columns, n_cells, ordered, cells.shape[1]):
                coded = _Coded.of(cells[batch], n_cells[batch], ordered[batch[0]], len(self.scores))
                shared = list(self.scores[:, None])
                log_pvalues[batch], explained[batch] = _test(coded, plan, shared, 1.0)
                if scores is None or not (own := (scores[batch] != self.given).any(axis=1)).any():
                    continue
                # A fit to an unrelated column passes that column's clusters or seasons on to its
                # residuals. The shared scores have no such fit, so both must agree.
                batch, coded = batch[own], coded.take(own)
                centred = centre_rows(scores[batch])
                own_plan = Plan(plan.sums, [plan.sums.weigh(centred)])
                found, explained[batch] = _test(coded, own_plan, [centred], design_effect[batch])
                log_pvalues[batch] = np.maximum(log_pvalues[batch], found)
        return log_pvalues, explained


class _Coded(NamedTuple):
    """A batch of columns of one kind."""

    cells: Ints
    features: Floats  # (k, n_cells, n_features), orthonormal over the rows
    is_dominated: Bools
    widths: Ints

    @classmethod
    def of(cls, cells: Ints, n_cells: Ints, ordered: bool, n_scores: int) -> "_Coded":
        most = MAX_TERMS // n_scores
        if not ordered:
            cells = _pooled(cells, min(MAX_LEVELS, most))
        shares = _counts(cells) / cells.shape[1]
        features = _ordered_features(shares, n_cells, most) if ordered else _indicators(shares)
        n_features = features.shape[2]
        widths = WIDTHS[2 * n_features > WIDTHS] if ordered else np.array([n_features])
        return cls(cells, features, shares.max(axis=1) > DOMINANT_SHARE, widths.clip(1, n_features))

    def take(self, columns: Bools) -> "_Coded":
        return _Coded(
            self.cells[columns], self.features[columns], self.is_dominated[columns], self.widths
        )


def _test(
    coded: _Coded, plan: Plan, scores: list[Floats], design_effect: Floats | float
) -> tuple[Floats, Floats]:
    cells, features, widths = coded.cells, coded.features, coded.widths
    squares = sum(np.vecdot(each, each) for each in scores) + np.zeros(len(cells))
    totals, units = plan.sums.unit_scores(cells, features, plan.weighted)
    totals *= totals**2 > _ROUNDING * squares[:, None]  # as of a column that strata absorb
    totals /= np.sqrt(design_effect * plan.sums.design_effect(units))[:, None]
    if coded.is_dominated.any():
        totals[coded.is_dominated, : len(scores)] *= _floor(coded, plan, units)[:, None]
    form = unit_form(units, (widths * len(scores)).tolist(), totals)
    # A width past the column's last feature repeats the one before, and takes no weight.
    n_features = np.count_nonzero(features.any(axis=1), axis=1)[:, None]
    weights = WEIGHTS[: len(widths)] * (np.append(0, widths[:-1]) < n_features)

    tables = tabulate(cells, features.shape[1], None, 1, scores)
    fitted = sum(_cumulated((table @ features)[:, 0] ** 2, widths) for table in tables)
    beyond_chance = (form.statistic - np.sqrt(form.variance)) * (form.variance > 0)
    credited = ratio(beyond_chance, _cumulated(totals**2, widths * len(scores))).clip(0, 1)
    explained = ratio(np.max(fitted * credited, axis=1), cells.shape[1] * squares)
    return combine(form.log_pvalue(), weights), explained


def _floor(coded: _Coded, plan: Plan, units: Floats) -> Floats:
    """Return the factor by which the floor on its variance shrinks the first feature's total.

    A few carriers that all have the commonest y agree closely, and their units show no variance.
    """
    chosen = coded.is_dominated
    first = _looked_up(coded.features[chosen, :, 0], coded.cells[chosen])
    squares = np.broadcast_to(np.sum([each.squares for each in plan.weighted], 0), (len(chosen), 2))
    least = MIN_VARIANCE_SHARE * plan.sums.pooled_variance(squares[chosen], first)
    leading = units[chosen, :, : len(plan.weighted)]
    found = np.einsum("ijk,ijk->i", leading, leading)
    return np.sqrt(ratio(found, np.maximum(found, least)))


def _counts(cells: Ints) -> Floats:
    return tabulate(cells, int(cells.max()) + 1, None, 1, [None])[0][:, 0]


def _batches(columns: Ints, n_cells: Ints, ordered: Bools, n_rows: int) -> Iterator[Ints]:
    """Yield columns of one kind and of like size, as many as fit the cache."""
    columns = columns[n_cells[columns].argsort(kind="stable")]
    for alike in columns[ordered[columns]], columns[~ordered[columns]]:
        yield from (alike[span] for span in spans(len(alike), _BATCH_CELLS // n_rows))


def _looked_up(values: NDArray[Any], cells: Ints) -> NDArray[Any]:
    """Give each row the value of its cell, column by column."""
    return values.take(cells + origins(values))


def _cumulated(squares: Floats, widths: Ints) -> Floats:
    return squares.cumsum(axis=1)[:, widths - 1]


def _class_scores(codes: Ints) -> Floats:
    """Return a score for each class, weighted as in Pearson's chi-square. Two need only one."""
    codes = _pooled(codes[None], MAX_CLASSES)[0]
    shares = np.bincount(codes) / len(codes)
    return _indicators(shares[None])[0].T.take(codes, axis=1)


def _pooled(cells: Ints, most: int) -> Ints:
    """Number each column's levels by size, and deal them into at most so many."""
    ranks = np.argsort(-_counts(cells), axis=1, kind="stable").argsort(axis=1) % most
    return _looked_up(ranks.astype(np.uint8), cells)


def _indicators(shares: Floats) -> Floats:
    """Return (k, n_levels, n_features): orthonormal contrasts of each level with the later ones."""
    n_levels = shares.shape[1]
    later = shares[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]
    own = shares[:, :-1]
    scale = np.sqrt(ratio(own * later, own + later))
    features = np.eye(n_levels, n_levels - 1) * ratio(scale, own)[:, None]
    features -= np.tri(n_levels, n_levels - 1, -1) * ratio(scale, later)[:, None]
    return features if n_levels > 1 else np.zeros((len(shares), 1, 1))


def _ordered_features(shares: Floats, n_cells: Ints, most: int) -> Floats:
    """Return (k, n_cells, n_features): a line, the gap and cosines, orthonormal over the rows."""
    known: dict[bytes, int] = {}
    keys = np.column_stack([n_cells, shares])
    firsts = [known.setdefault(key.tobytes(), index) for index, key in enumerate(keys)]
    distinct, same = np.unique(firsts, return_inverse=True)
    shares, size = shares[distinct], shares.shape[1]
    width = max(min(size - 1, WIDTHS[-1], most), 1)
    basis = np.zeros((len(distinct), size, width + 1))
    for index, count in enumerate(n_cells[distinct].tolist()):
        raw = _basis(count, bool(count < size and shares[index, count]))[:size, : width + 1]
        basis[index, : len(raw), : raw.shape[1]] = raw
    gram = np.swapaxes(basis * shares[:, :, None], 1, 2) @ basis
    factor = np.linalg.cholesky(gram + 1e-12 * np.eye(width + 1))
    return (basis @ np.swapaxes(np.linalg.inv(factor), 1, 2))[same, :, 1:]


@cache
def _basis(n_cells: int, has_gap: bool) -> Floats:
    middles = (np.arange(n_cells) + 0.5) / max(n_cells, 1)
    basis = np.cos(np.pi * np.outer(middles, np.arange(n_cells)))
    basis[:, 1:2] = ndtri(middles)[:, None]  # the first cosine would lose a tenth of a line
    if not has_gap:
        return basis
    basis = np.vstack([basis, np.arange(n_cells) == 0])
    return np.insert(basis, min(2, n_cells), np.arange(n_cells + 1) == n_cells, axis=1)
