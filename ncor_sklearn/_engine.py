"""Screen every column of a table: the one path behind the selectors, functions and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ._arrays import Bools, Floats, Ints
from ._input import KINDS, Columns, Target, distinct_rows, infinity_error, map_chunks
from ._nulls import class_log_pvalues, mean_log_pvalues, scale_cells, spread_log_pvalues
from ._order import (
    InfiniteValueError,
    RankedTarget,
    SortedBlock,
    rank_target,
    sort_dense,
    sort_sparse,
)
from ._statistics import both_statistics, class_ncor, effect_sizes, paper_log_pvalues

METHODS = ("paper", "calibrated", "multiscale")


class Screen(NamedTuple):
    """What is known of each column."""

    ncor: Floats
    ncor_abs_diff: Floats
    mean_log_pvalues: Floats
    spread_log_pvalues: Floats
    variance_explained: Floats
    spread_ratio: Floats
    n_values: Ints  # distinct values, a gap being one
    testable: Bools
    kinds: Ints  # indices into KINDS


@dataclass(frozen=True)
class _Job:
    target: RankedTarget
    method: str
    tests: tuple[str, ...]
    rows: Ints | None = None


def check_has_spread(target: Target) -> None:
    """Refuse a y for which the spread test means nothing."""
    if target.n_classes > 2:
        raise ValueError(
            f"y has {target.n_classes} classes, and spread means nothing for more than two. "
            "Use FunctionalRelevanceSelector or MeanOrSpreadSelector, or pass "
            "target_type='numeric' if the labels are numbers or are ordered."
        )


def screen(
    columns: Columns,
    target: Target,
    *,
    method: str,
    residuals: Target | None = None,
    tests: tuple[str, ...] = ("mean", "spread"),
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Screen:
    """Compute both statistics of each column, and their p-values by ``method``.

    ``residuals`` are screened in place of the target, which still decides what rows are copies.
    """
    rows = None if method == "paper" else distinct_rows(columns, target)
    target = residuals or target
    if rows is None:
        return _run(columns, _Job(rank_target(target), method, tests), n_jobs, verbose)
    # The statistics are the paper's, of all rows. The evidence comes from the distinct ones.
    published = _run(columns, _Job(rank_target(target), "paper", tests), n_jobs, verbose)
    distinct = rank_target(Target(target.name, target.values[rows], target.levels))
    evidence = _run(columns, _Job(distinct, method, tests, rows), n_jobs, verbose)
    return evidence._replace(
        ncor=published.ncor * evidence.testable,
        ncor_abs_diff=published.ncor_abs_diff * evidence.testable,
    )


def _run(columns: Columns, job: _Job, n_jobs: int | None, verbose: bool) -> Screen:
    chunks = map_chunks(_screen_chunk, columns, job, n_jobs=n_jobs)
    if verbose:
        chunks = _with_progress(chunks, columns.n_columns)
    results = np.concatenate([result for _, result in chunks], axis=1)
    # Sums differ in their last bits with a column's place in a block. Equal columns must tie.
    fraction, exponent = np.frexp(results[2:6])
    rounded = np.ldexp(np.rint(fraction * 2.0**36) / 2.0**36, exponent)
    ncor, ncor_abs_diff = np.rint(results[:2] * 2.0**40) / 2.0**40 + 0.0
    n_values, testable, kinds = results[6:].astype(np.intp)
    return Screen._make([ncor, ncor_abs_diff, *rounded, n_values, testable > 0, kinds])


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


def _screen_chunk(columns: Columns, job: _Job) -> Floats:
    """Return the fields of ``Screen`` as the rows of one array."""
    numbers, kinds = columns.numbers()
    numbers = numbers if job.rows is None else numbers[job.rows]
    sort = sort_sparse if sparse.issparse(numbers) else sort_dense
    results = np.empty((len(Screen._fields), columns.n_columns))
    results[-1] = kinds
    with_scores = job.method != "paper" and job.target.varies
    is_category = kinds == KINDS.index("category")
    for categorical in set(is_category.tolist()):
        members = (is_category == categorical).nonzero()[0]
        part = numbers if len(members) == len(kinds) else numbers[:, members]
        try:
            for indices, block in sort(part, job.target, categorical, with_scores):
                results[:-1, members[indices]] = _screen_block(block, job)
                del block  # before the next one is made
        except InfiniteValueError as error:
            raise infinity_error(columns.names[members[error.args[0]]]) from None
    return results


def _screen_block(block: SortedBlock, job: _Job) -> Floats:
    target, n_values = job.target, block.n_values
    testable = (n_values > 1) & target.varies
    if block.categorical:
        testable &= n_values < target.n_rows
    results = np.empty((len(Screen._fields) - 1, len(n_values)))
    n_testable = np.count_nonzero(testable)
    if n_testable:
        results[:6] = _measure(block, job)
    if n_testable < len(testable):
        no_spread = target.class_counts is not None
        untested = (0, np.nan, 0, 0, 0, np.nan) if no_spread else (0, 0, 0, 0, 0, 1)
        results[:6, ~testable] = np.array(untested)[:, None]
    results[6], results[7] = n_values, testable
    return results


def _measure(block: SortedBlock, job: _Job) -> Floats:
    """Return both statistics, both log p-values and both effect sizes, as rows."""
    n_rows, has_spread = job.target.n_rows, job.target.class_counts is None
    results = np.zeros((6, len(block.singles)))
    statistics, log_pvalues, effects = results[:2], results[2:4], results[4:]
    if has_spread:
        statistics[:] = both_statistics(block)
        effects[:] = effect_sizes(block, statistics[0])
    else:
        statistics[0] = class_ncor(block)
        effects[0] = statistics[0].clip(0)
    if job.method != "paper":
        log_pvalues[:] = _own_log_pvalues(block, job, statistics[0])
    if job.method != "multiscale":
        published = paper_log_pvalues(statistics, n_rows)
        if job.method == "calibrated":
            published = np.maximum(
                np.where(block.n_values == n_rows, published, -np.inf), log_pvalues
            )
        log_pvalues[:] = published
    if not has_spread:
        statistics[1], log_pvalues[1], effects[1] = np.nan, 0, np.nan
    return results


def _own_log_pvalues(block: SortedBlock, job: _Job, ncor: Floats) -> tuple[Floats, Floats]:
    cells = scale_cells(block) if job.method == "multiscale" and not block.categorical else None
    mean = spread = np.zeros(len(ncor))
    if job.target.class_counts is not None:
        return class_log_pvalues(block, cells), spread
    # The spread of a two-valued y changes only if its mean does.
    two_valued = job.target.law.two_valued
    if "mean" in job.tests or two_valued:
        mean = mean_log_pvalues(block, cells)
    if "spread" in job.tests:
        spread = spread_log_pvalues(block, cells, ncor)
    return mean, np.maximum(spread, mean) if two_valued else spread
