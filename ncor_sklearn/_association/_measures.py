"""The classical measures of association, computed by the libraries that own them.

This module only decides where a measure applies, leaves out the gaps, and arranges the rows so
that their order cannot matter.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from .._input import MIN_ROWS, Column, Columns, Target, standardize
from .._utils._arrays import Floats, centre_rows
from .._utils._parameters import check_choice
from ._canonical import OrthonormalBasis
from ._maximal import ace
from ._pairs import DistinctValues, shuffled_within_ties

MEASURES = ("pearson", "spearman", "kendall", "xi", "maximal", "distance", "mutual_info")

_CHUNK_CELLS = 2**17
# ξ is averaged over as many tie orders as make up this many rows, within the limits.
_XI_ROWS, _XI_ORDER_LIMITS = 20_000, (2, 16)


def check_measures(measures: Any) -> list[str]:
    """Return the names that `measures` stands for, once each, if they can all be computed."""
    if isinstance(measures, str) or not isinstance(measures, Iterable):
        measures = MEASURES if measures == "all" else () if measures is None else [measures]
    names = list(measures)
    for name in names:
        check_choice("measures", name, MEASURES)
    if "distance" in names:
        _import_dcor()
    return list(dict.fromkeys(names))


def compute_measures(columns: Columns, target: Target, names: Sequence[str]) -> dict[str, Floats]:
    """Return each named measure for every column, with NaN where it does not apply."""
    results = {name: np.full(columns.n_columns, np.nan) for name in names}
    against = _AgainstTarget(target)
    width = max(1, _CHUNK_CELLS // columns.n_rows)
    for start in range(0, columns.n_columns if names else 0, width):
        chunk = [columns.column(j) for j in range(start, min(start + width, columns.n_columns))]
        for name in names:
            usable = [j for j, column in enumerate(chunk) if against.applies(name, column)]
            if usable:
                results[name][start:][usable] = getattr(against, name)([chunk[j] for j in usable])
    return results


class _AgainstTarget:
    """One method a measure, each taking a few columns, with the work on y done once."""

    def __init__(self, target: Target) -> None:
        self.target = target
        # False and True are the only labels with an order that does not depend on their names.
        self.is_numeric = target.levels is None or all(
            isinstance(level, bool | np.bool_) for level in target.levels
        )

    @cached_property
    def ranks(self) -> Floats:
        return stats.rankdata(self.target.values)

    @cached_property
    def basis(self) -> OrthonormalBasis:
        return OrthonormalBasis.of(DistinctValues.of_target(self.target))

    def applies(self, measure: str, column: Column) -> bool:
        if measure in ("maximal", "mutual_info"):
            return True
        needs_distances = measure in ("pearson", "distance")
        unusable = ("category", "ordered") if needs_distances else ("category",)
        return self.is_numeric and column.kind not in unusable

    def pearson(self, columns: list[Column]) -> Floats:
        return _pearson(np.array([column.values for column in columns]), self.target.standardized)

    def spearman(self, columns: list[Column]) -> Floats:
        # spearmanr would correlate every column with every other; this is its definition.
        x = np.array([column.sortable() for column in columns])
        gaps = np.isnan(x)
        y = self.ranks
        if gaps.any():
            x[gaps] = np.inf
            y = stats.rankdata(np.where(gaps, np.inf, y), axis=1)
        return _pearson(np.where(gaps, np.nan, stats.rankdata(x, axis=1)), y)

    def kendall(self, columns: list[Column]) -> list[float]:
        return [_without_gaps(_kendall, column.sortable(), self.ranks) for column in columns]

    def xi(self, columns: list[Column]) -> list[float]:
        return [_without_gaps(_xi, column.sortable(), self.ranks) for column in columns]

    def distance(self, columns: list[Column]) -> list[float]:
        return [_without_gaps(_distance, column.values, self.target.values) for column in columns]

    def maximal(self, columns: list[Column]) -> list[float]:
        return [
            np.nan
            if distinct.are_identifiers or self.basis.distinct.are_identifiers
            else ace(OrthonormalBasis.of(distinct), self.basis).statistic
            for distinct in map(DistinctValues.of_column, columns)
        ]

    def mutual_info(self, columns: list[Column]) -> list[float]:
        return [
            _without_gaps(
                _mutual_info,
                column.values,
                self.target.values,
                x_is_discrete=column.levels is not None,
                y_is_discrete=self.target.n_classes > 0,
            )
            for column in columns
        ]


def _without_gaps(measure: Callable[..., float], x: Floats, y: Floats, **options: bool) -> float:
    present = ~np.isnan(x)
    x, y = x[present], y[present]
    if len(x) < MIN_ROWS or x.min() == x.max() or y.min() == y.max():
        return np.nan
    return float(measure(x, y, **options))


def _pearson(x: Floats, y: Floats) -> Floats:
    """Correlate each row of x with y, over the cells where x is not NaN."""
    gaps = np.isnan(x)
    enough = x.shape[1] - gaps.sum(axis=1) >= MIN_ROWS
    y = np.where(gaps, np.nan, y) if gaps.any() else np.atleast_2d(y)
    x, y = centre_rows(x), centre_rows(y)
    defined = enough & x.any(axis=1) & y.any(axis=1)
    correlations = np.full(len(x), np.nan)
    if defined.any():
        y = y if len(y) == 1 else y[defined]
        correlations[defined] = stats.pearsonr(x[defined], y, axis=1).statistic
    return correlations


def _kendall(x: Floats, y: Floats) -> float:
    return stats.kendalltau(x, y, method="asymptotic").statistic


def _xi(x: Floats, y: Floats) -> float:
    # SciPy leaves tied x in the order given, so on rows sorted by y a coin flip would score 1.
    orders = shuffled_within_ties(x, y, int(np.clip(_XI_ROWS // len(x), *_XI_ORDER_LIMITS)))
    return stats.chatterjeexi(np.arange(len(x)), y[orders], axis=1).statistic.mean()


def _distance(x: Floats, y: Floats) -> float:
    return _import_dcor().distance_correlation(standardize(x), standardize(y))


def _mutual_info(x: Floats, y: Floats, *, x_is_discrete: bool, y_is_discrete: bool) -> float:
    # scikit-learn breaks ties with seeded noise, so the rows go in an order fixed by their values.
    if x_is_discrete and not y_is_discrete:
        x = _relabelled(x, y)
    if y_is_discrete and not x_is_discrete:
        y = _relabelled(y, x)
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    for values, is_discrete in ((x, x_is_discrete), (y, y_is_discrete)):
        if is_discrete and 2 * len(np.unique(values)) > len(values):
            return np.nan
    return (mutual_info_classif if y_is_discrete else mutual_info_regression)(
        (x if x_is_discrete else standardize(x))[:, np.newaxis],
        y.astype(np.intp) if y_is_discrete else standardize(y),
        discrete_features=x_is_discrete,
        random_state=0,
    )[0]


def _relabelled(codes: Floats, other: Floats) -> Floats:
    """Number categories by what their rows hold, not by their names."""
    labels, ranks = codes.astype(np.intp), stats.rankdata(other)
    traits = [np.bincount(labels, ranks**power) for power in (2, 1, 0)]
    return np.argsort(np.lexsort(traits)).astype(np.float64)[labels]


def _import_dcor() -> Any:
    try:
        import dcor
    except ImportError as error:
        raise ImportError(
            "The measure 'distance' needs dcor. Install ncor-sklearn with its extra 'dcor', "
            "or run: pip install dcor"
        ) from error
    return dcor
