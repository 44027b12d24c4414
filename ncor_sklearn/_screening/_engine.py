"""Screen every column of a table: the one path behind the selectors, functions and tables."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._input import KINDS, Columns, Target, infinity_error, map_chunks
from .._rows import Rows, read_rows
from .._utils._arrays import Floats, Ints, joined
from .._utils._parameters import check_time_ordered
from .._utils._sorting import InfiniteValueError
from ._covariates import adjust_for
from ._evidence import Evidence, Ledger
from ._problem import Problem
from ._readings import Findings, Tested, conclude
from ._scoring import BlockScorer
from ._shapes import SHAPES
from .order import Layout, sort_dense, sort_sparse

METHODS = ("paper", "calibrated", "multiscale")


class Screen(NamedTuple):
    """What is known of each column, and how it and y were read."""

    found: Findings
    kinds: Ints  # indices into KINDS
    target_read_as: str


def check_has_spread(target: Target) -> None:
    """Refuse a y for which the spread test means nothing."""
    if target.n_classes > 2:
        raise ValueError(
            f"y has {target.n_classes} classes, and spread means nothing for more than two. "
            "Use FunctionalRelevanceSelector or MeanOrSpreadSelector, or pass "
            "target_type='numeric' if the labels are numbers or are ordered."
        )


def rows_for(method: str, columns: Columns, target: Target, groups: Any, time_ordered: Any) -> Rows:
    """Work out which rows are independent. The published test takes them all to be."""
    if method != "paper":
        return read_rows(columns, target, groups, time_ordered)
    is_auto = check_time_ordered(time_ordered)
    if groups is not None or (time_ordered and not is_auto):
        given = "time_ordered=True" if groups is None else "groups"
        raise ValueError(
            f"method='paper' assumes independent rows, and cannot take {given}. "
            "Use method='calibrated' or 'multiscale'."
        )
    return Rows(columns.n_rows)


def screen(
    columns: Columns,
    target: Target,
    rows: Rows,
    *,
    method: str,
    covariates: Ints | None = None,
    residuals: Target | None = None,
    tests: tuple[str, ...] = ("mean", "spread"),
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Screen:
    """Compute both statistics of each column, and the p-values of ``tests`` by ``method``.

    ``residuals`` are screened in place of the target.
    """
    target = residuals or target
    if target.may_be_classes and (method == "paper" or "mean" not in tests):
        target = Target(target.name, target.values)
    adjustment = None
    if covariates is not None and len(covariates) and np.ptp(target.values):
        adjustment = adjust_for(columns, target, rows, covariates)
    problem = Problem.of(target, rows, method, tests, adjustment)
    problem.prepare()
    chunks = map_chunks(
        _screen_chunk, columns, problem, n_jobs=n_jobs, copies=not columns.is_one_array
    )
    if verbose:
        chunks = _with_progress(chunks, columns.n_columns)
    whole = joined([result for _, result in chunks])
    if covariates is not None:
        whole.testable[covariates] = False
    found, read_as = conclude(whole, target, problem)
    return Screen(found, whole.kinds, read_as)


def _with_progress(chunks: Iterator[tuple[int, Any]], n_columns: int) -> Iterator[tuple[int, Any]]:
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError(
            "verbose=True needs tqdm, which the extra 'progress' installs: pip install tqdm"
        ) from error
    with tqdm(total=n_columns, unit="column", desc="Screening") as bar:
        for width, result in chunks:
            bar.update(width)
            yield width, result


def _screen_chunk(columns: Columns, problem: Problem) -> Tested:
    numbers, kinds = columns.numbers()
    categorical = kinds == KINDS.index("category")
    sort: Any = sort_dense
    if sparse.issparse(numbers):
        sort = partial(sort_sparse, densify=problem.rows.is_dependent)
    ledger = Ledger(len(kinds))
    n_values, is_published = np.empty(len(kinds), dtype=np.intp), np.empty(len(kinds), dtype=bool)
    try:
        for indices, block in sort(numbers, categorical, problem.target):
            scorer = BlockScorer(Layout(block), problem)
            n_values[indices], is_published[indices] = block.columns.lengths, scorer.is_published
            for kind, some, scored in scorer.scores():
                ledger.add(kind, indices if some is None else np.append(indices, -1)[some], scored)
            del block, scorer  # before the next one is made
    except InfiniteValueError as error:
        raise infinity_error(columns.names[error.args[0]]) from None
    mean, spread, classes = ledger.close()
    never_repeats = categorical & (n_values == problem.target.n_rows)
    return Tested(
        kinds=kinds,
        n_values=n_values,
        testable=(n_values > 1) & ~never_repeats & problem.target.varies,
        is_published=is_published,
        mean=mean,
        spread=spread,
        classes=classes,
        mean_shape=_name_shapes(columns, mean or classes),
        spread_shape=_name_shapes(columns, spread),
    )


def _name_shapes(columns: Columns, evidence: Evidence | None) -> Any:
    if evidence is None:
        return np.full(columns.n_columns, "", dtype=object)
    codes: Floats = evidence.effect.shape
    names = np.array(SHAPES, dtype=object)[codes.astype(np.intp)]
    for index in (codes == SHAPES.index("level")).nonzero()[0].tolist():
        number = evidence.effect.highest[index]
        names[index] = "missing" if np.isinf(number) else str(columns.label(index, number))
    return names
