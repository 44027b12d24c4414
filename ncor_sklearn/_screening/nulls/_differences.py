"""The guard of the published spread test: its own numerator, against its own variance."""

import numpy as np

from ..._utils._arrays import Floats, Ints, clamp, ratio
from ..._utils._segments import with_next
from ..._utils._tails import QuadraticForm
from ._deviations import Spread


def difference_log_pvalues(spread: Spread, chosen: Ints) -> Floats:
    """Test the products of |Δ| two apart, for the bounded residuals of some columns."""
    all_columns = spread.layout.block.columns
    columns = all_columns.take(chosen)
    bound = columns.repeat(spread.bound[chosen])
    residuals = clamp(spread.residuals[all_columns.entries(chosen)], -bound, bound)
    differences = with_next(np.subtract, residuals, columns.last)
    count = columns.lengths - 1.0
    np.abs(differences, out=differences)
    differences = columns.subtract(differences, ratio(columns.sum(differences), count))
    differences[columns.last] = 0
    products = np.zeros(len(differences))
    np.multiply(differences[2:], differences[:-2], out=products[:-2])
    products[columns.last - 1] = 0
    variance = ratio(columns.dot(differences, differences), count)
    lagged = ratio(columns.sum(products), count - 2)
    # Two differences that share a row are correlated, and so are two products that overlap.
    shared = (
        ratio(columns.sum(with_next(np.multiply, differences, columns.last)), count - 1) - lagged
    )
    excess = (count - 2) * lagged + variance + 2 * shared
    pooled = (count - 2) * (variance**2 + 2 * shared**2)
    own = columns.dot(products, products) + (count - 2) * (2 * shared**2 - lagged**2)
    return QuadraticForm(excess, np.maximum(pooled, own)).log_pvalue()
