"""The ends of a column, where the two sequences of a lagged correlation differ."""

from typing import NamedTuple

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..._utils._segments import Segments


class Ends(NamedTuple):
    """The terms that only A or only B has, as (n_terms, 2, k)."""

    places: Ints
    counts: Floats

    def sums(self, columns: Segments, counts: Floats, terms: Floats, squares: Floats) -> Floats:
        """Return the totals and the squares of A and of B, if each term occurs ``counts`` times."""
        shared = counts.copy()
        np.subtract.at(shared, self.places.reshape(-1), self.counts.reshape(-1))
        return np.array(
            [
                columns.dot(shared, each) + np.add.reduce(each[self.places] * self.counts)
                for each in (terms, squares)
            ]
        )
