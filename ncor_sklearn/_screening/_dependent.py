"""Hand a sorted block to the test over groups or time, which works in the table's row order."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from .._utils._arrays import Floats
from .nulls import Spread
from .nulls._units import UnitTest
from .order import Layout

_MOST_CELLS = 27


def judge_over_units(
    layout: Layout, tests: Sequence[UnitTest], spread: Spread | None
) -> tuple[Floats, Floats]:
    """Return log p-values and shares of variance. Several tests share alpha.

    ``spread`` may hold each column's own scores, beside those that the tests were made with.
    """
    block, columns = layout.block, layout.block.columns
    n_values = columns.lengths - layout.has_gaps
    by_value = block.categorical | (n_values <= _MOST_CELLS)
    n_cells = np.where(by_value, n_values, np.minimum(layout.n_cells, _MOST_CELLS))
    of_runs = np.arange(layout.most_cells + 1) * n_cells[:, None] // layout.most_cells
    cells = layout.cells.repeat(of_runs.astype(np.min_scalar_type(n_cells.max())).reshape(-1))
    if by_value.any():
        values = columns.entries(by_value.nonzero()[0])
        cells[values] = values - columns.first[layout.column_of(values)]
    cells = block.in_row_order(block.for_each_row(cells))
    if spread is not None and spread.of_rows is not None:
        test = partial(tests[0], cells, n_cells, layout.ordered)
        overlap = 1.0 if spread.overlap_effect is None else np.maximum(spread.overlap_effect, 1)
        log_pvalues, explained = test(block.in_row_order(spread.of_rows), overlap)
        if spread.of_rows_about_lines is not None:
            about_lines = test(block.in_row_order(spread.of_rows_about_lines))[0]
            log_pvalues = np.maximum(log_pvalues, about_lines)
        return log_pvalues, explained
    found = np.array([test(cells, n_cells, layout.ordered) for test in tests])
    return np.minimum(found[:, 0].min(axis=0) + np.log(len(tests)), 0), found[:, 1].mean(axis=0)
