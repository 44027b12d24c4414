"""What is the same for every column of a screen, worked out once."""

from dataclasses import dataclass

import numpy as np

from .._input import Target
from .._rows import Rows
from .._utils._arrays import Floats
from .._utils._caching import cached_property
from ._covariates import Adjustment
from .nulls import Copies, Deviations, ScoreLaw
from .nulls._units import UnitTest
from .order import RankedTarget, rank_target


@dataclass(frozen=True)
class Problem:
    """Arrays of rows are in the order of y."""

    target: RankedTarget
    rows: Rows
    method: str
    tests: tuple[str, ...]
    adjustment: Adjustment | None

    @classmethod
    def of(
        cls,
        target: Target,
        rows: Rows,
        method: str,
        tests: tuple[str, ...],
        adjustment: Adjustment | None,
    ) -> "Problem":
        return cls(
            rank_target(target if adjustment is None else adjustment.numbers),
            rows,
            method,
            tests,
            adjustment,
        )

    def prepare(self) -> None:
        """Work out what the method needs now, and not beside a block or on every worker."""
        if self.method == "paper" or self.target.tamed is None or not self.target.varies:
            return
        _ = self.law, self.copies, self.rows.is_dependent and self.unit_tests
        if "spread" in self.tests and not self.is_two_valued:
            _ = self.deviations.law, self.deviations.variance, self.deviations.raw_variance

    @property
    def is_two_valued(self) -> bool:
        return (self.adjustment or self.target).is_two_valued

    @cached_property
    def law(self) -> ScoreLaw:
        assert self.target.tamed is not None
        return ScoreLaw.of(self.target.tamed, is_one_law=self.target.is_two_valued)

    @cached_property
    def deviations(self) -> Deviations:
        return Deviations(self.target, keep_rows=self.rows.is_dependent)

    @cached_property
    def class_residuals(self) -> Floats | None:
        """What the covariates leave of the classes, with a row for each dimension."""
        classes = None if self.adjustment is None else self.adjustment.classes
        return None if classes is None else classes[self.target.rows].T.copy()

    @cached_property
    def covariate_fit(self) -> tuple[Floats, Floats]:
        """The basis and the weights of the adjustment."""
        assert self.adjustment is not None
        return self.adjustment.basis[self.target.rows], self.adjustment.weights[self.target.rows]

    @cached_property
    def unit_tests(self) -> dict[str, list[UnitTest]]:
        """The tests over groups or time, for each kind of score."""
        target, tests = self.target, {}
        if target.tamed is not None:
            tests["mean"] = [UnitTest(self.rows, target.tamed[target.ranks])]
            if "spread" in self.tests and not self.is_two_valued:
                tests["spread"] = [
                    UnitTest(self.rows, np.abs(self.deviations.signed())[target.ranks])
                ]
        if self.class_residuals is not None:
            tests["classes"] = [
                UnitTest(self.rows, each[target.ranks]) for each in self.class_residuals
            ]
        elif target.labels is not None:
            tests["classes"] = [
                UnitTest(
                    self.rows, target.labels[target.ranks].astype(float), len(target.class_counts)
                )
            ]
        return tests

    @cached_property
    def copies(self) -> dict[str, Copies]:
        """What copies of whole rows do to each kind of score."""
        target, codes, found = self.target, self.rows.copies, {}
        if codes is None:
            return {}
        counts = np.bincount(codes).astype(np.float64).take(codes.take(target.rows))
        if target.tamed is not None:
            found["mean"] = Copies.of_numbers(target.tamed[None], counts)
            if "spread" in self.tests and not self.is_two_valued:
                found["spread"] = Copies.of_numbers(np.abs(self.deviations.signed())[None], counts)
        if self.class_residuals is not None:
            found["classes"] = Copies.of_numbers(self.class_residuals, counts)
        elif target.labels is not None:
            found["classes"] = Copies.of_classes(target.labels, target.class_counts, counts)
        return found
