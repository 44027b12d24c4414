"""The share of each class at each value, stored only for the classes that occur there."""

from dataclasses import dataclass

import numpy as np

from ..._utils._arrays import Floats, Ints
from ..._utils._caching import cached_property
from ..._utils._segments import Segments
from ._block import SortedBlock


@dataclass
class ClassShares:
    """One entry for each class at each value. Without ties an entry is a row."""

    n_classes: int
    label: Ints
    share: Floats | None = None
    values: Segments | None = None  # the entries of each value

    @classmethod
    def of(cls, block: SortedBlock) -> "ClassShares":
        assert block.target.labels is not None
        n_classes = len(block.target.class_counts)
        if block.values is None or block.sizes is None:
            return cls(n_classes, block.in_order(block.target.labels))
        labels = block.in_order(block.target.labels.astype(np.min_scalar_type(n_classes)))
        starts = np.append(block.is_new, True)
        starts[1:-1] |= labels[1:] != labels[:-1]
        entries = Segments(starts.nonzero()[0])
        values = Segments(np.append(block.is_new.take(entries.first), True).nonzero()[0])
        counts = entries.lengths
        if block.zeros is not None:
            counts[values.entries(block.zero_values)] = block.zeros.class_counts().reshape(-1)
        share = counts / values.repeat(block.sizes)
        return cls(n_classes, labels.take(entries.first).astype(np.intp), share, values)

    def means(self, of_class: Floats) -> Floats:
        """Average a number for each class at each value."""
        return self.total(of_class.take(self.label))

    def total(self, of_entries: Floats) -> Floats:
        """Average a number for each entry at each value."""
        if self.values is None or self.share is None:
            return of_entries
        return self.values.sum(of_entries * self.share)

    def matches(self, weights: Floats) -> Floats:
        """Return Σ weight·share² over the classes at each value."""
        of_entries = weights.take(self.label)
        return of_entries if self.share is None else self.total(of_entries * self.share)

    def matches_with_next(self, weights: Floats) -> Floats:
        """Return Σ weight·share·(its share at the next value). Columns run into each other."""
        return self.total(weights.take(self.label) * self._next_share)

    def keys(self, segments: Segments) -> Ints:
        """Return each entry's flat place in a table of (runs of values, classes)."""
        starts = np.arange(0, segments.count * self.n_classes, self.n_classes)
        if self.values is not None:
            segments = Segments(self.values.edges[segments.edges])
        return segments.repeat(starts) + self.label

    def table(self, weights: Floats | None, segments: Segments, power: int = 1) -> Floats:
        """Add up weight·share, or its square, over runs of values, as (runs, classes)."""
        if self.values is not None and self.share is not None:
            terms = self.share if power == 1 else np.square(self.share)
            weights = terms if weights is None else self.values.repeat(weights) * terms
        table = np.bincount(self.keys(segments), weights, segments.count * self.n_classes)
        return table.reshape(-1, self.n_classes).astype(np.float64, copy=False)

    @cached_property
    def _next_share(self) -> Floats:
        result = np.zeros(len(self.label))
        if self.values is None or self.share is None:
            result[:-1] = self.label[1:] == self.label[:-1]
            return result
        # Ordered by class, and within it by value, an entry's match is the one that follows it.
        order = self.label.astype(np.min_scalar_type(self.n_classes)).argsort(kind="stable")
        keys = (self.label * (self.values.count + 1) + self.values.index).take(order)
        result[order[:-1]] = self.share.take(order[1:]) * (keys[1:] - keys[:-1] == 1)
        return result
