"""Compute a sorted block's statistics, and sum its scores for each test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._utils._arrays import Bools, Floats, Ints, weighted
from .._utils._caching import cached_property
from .._utils._segments import either_side
from . import nulls
from ._constants import CONFIRMING_SHARE, FEW_TIES, WORTH_GUARDING
from ._covariates import Trends
from ._dependent import judge_over_units
from ._effects import EffectSums
from ._evidence import Scored, Test
from ._problem import Problem
from .order import ClassShares, Layout
from .statistics import Differences, class_ncor, differences_of, gini_of, ncor_of, paper_log_pvalues

# A row's two differences are shared with its neighbours, which about triples the variance.
_DIFFERENCES_DESIGN_EFFECT = 3.0
_DIFFERENCES_VARIANCE = 0.35  # of the mean of two, over its square, for normal noise


@dataclass
class BlockScorer:
    layout: Layout
    problem: Problem

    @cached_property
    def is_published(self) -> Bools:
        block = self.layout.block
        few_ties = block.columns.lengths >= (1 - FEW_TIES) * block.target.n_rows
        is_plain = self.layout.ordered & (self.layout.parts.lengths == 1)
        return few_ties & is_plain & (not self.problem.rows.is_dependent)

    @cached_property
    def is_guarded(self) -> Bools:
        """Where the paper's threshold applies, our test of the same statistic only guards it."""
        return self.is_published & (self.problem.method == "calibrated")

    def scores(self) -> Iterator[tuple[str, Ints | None, Scored]]:
        """Yield a kind of score, its columns as ``spread_scores`` numbers them, and their sums."""
        problem, target = self.problem, self.problem.target
        if target.labels is not None or problem.class_residuals is not None:
            yield "classes", None, self._score_classes()
        if target.y is None or not target.varies:
            return
        mean, sums = self._score_mean(ncor_of(self.layout.block))
        yield "mean", None, mean
        if "spread" not in problem.tests:
            return
        paper = differences_of(self.layout.block)
        if sums is None or problem.is_two_valued:
            yield "spread", None, self._score_differences(paper)
            return
        statistic, edges = paper.ncor_abs_diff, paper.edges
        del paper
        for columns, spread in nulls.spread_scores(self.layout, problem.deviations, sums, edges):
            some = slice(None) if columns is None else columns
            yield "spread", columns, self._score_spread(spread, statistic[some], some)
            del spread  # before the next is made

    def _published(self, statistic: Floats, effect_sums: EffectSums) -> Scored:
        log_pvalues = paper_log_pvalues(statistic, self.problem.target.n_rows)
        return Scored(statistic, effect_sums, log_pvalues, np.zeros(len(statistic), dtype=bool))

    def _guard(self, scored: Scored, where: Bools, penalty: float) -> Ints:
        """Make some p-values at least the published one. Return those that need a guard too."""
        test, target = scored.test, self.problem.target
        assert test is not None
        scored.log_pvalues[where], test.penalty[where] = -np.inf, penalty
        # A wild value ruins the published statistics, and their threshold must not hide an effect.
        if not target.has_wild_values:
            test.least[where] = paper_log_pvalues(scored.statistic[where], target.n_rows)
        return (where & (test.least < np.log(WORTH_GUARDING))).nonzero()[0]

    def _score_mean(self, ncor: Floats) -> tuple[Scored, nulls.ColumnSums | None]:
        problem, layout, block = self.problem, self.layout, self.layout.block
        finer = ncor * (self.is_published & (not block.target.has_wild_values))
        if problem.method == "paper":
            scores = nulls.NumericScores(block.tamed_means, block.tamed_means, block.sizes)
            variance = np.full(block.n_columns, problem.deviations.raw_variance)
            analysis = nulls.analyse(scores, layout.by_rows, layout)
            effect_sums = EffectSums.of(
                block, scores, analysis, variance, np.ones(len(ncor)), finer
            )
            return self._published(ncor, effect_sums), None
        scores = nulls.NumericScores(
            block.tamed_means, block.tamed_mean_squares, block.sizes, problem.law
        )
        scored, sums = self._summed(layout, scores, "mean", ncor, finer=finer)
        if self.is_guarded.any() and len(some := self._guard(scored, self.is_guarded, np.inf)):
            scored.log_pvalues[some] = nulls.neighbour_log_pvalues(sums.null)[some]
        return scored, sums

    def _score_spread(
        self, spread: nulls.Spread, statistic: Floats, columns: Ints | slice
    ) -> Scored:
        scored = self._summed(spread.layout, spread.scores, "spread", statistic, spread=spread)[0]
        is_guarded = self.is_guarded[columns]
        if is_guarded.any() and len(
            some := self._guard(scored, is_guarded, -np.log(CONFIRMING_SHARE))
        ):
            scored.log_pvalues[some] = nulls.difference_log_pvalues(spread, some)
            if spread.overlap_effect is not None:  # a rough column has no residuals to take
                scored.log_pvalues[some] *= spread.overlap_effect[some] == 0
        return scored

    def _score_differences(self, paper: Differences) -> Scored:
        """Measure the spread by the paper's own differences, with no fit of the mean."""
        block = self.layout.block
        columns, after = block.columns, paper.edges
        # A value's score is the sum of a difference on either side, or twice the one it has.
        means = either_side(after)
        means[columns.last] = 2 * after[columns.last - 1]
        one_sided = np.concatenate([columns.first, columns.entries(block.categorical.nonzero()[0])])
        means[one_sided] = 2 * after[one_sided]
        if block.sizes is not None:
            means[block.tied] = 2 * gini_of(block, block.tied)
        scores = nulls.NumericScores(means, means, block.sizes)
        analysis = nulls.analyse(scores, self.layout.by_rows, self.layout)
        variance = (
            _DIFFERENCES_VARIANCE * np.square(analysis.mean[:, 0])
            + (analysis.between * np.sign(analysis.df)).max(axis=1) / analysis.weight
        )
        design_effect = np.full(block.n_columns, _DIFFERENCES_DESIGN_EFFECT)
        effect_sums = EffectSums.of(block, scores, analysis, variance, design_effect)
        return self._published(paper.ncor_abs_diff, effect_sums)

    def _score_classes(self) -> Scored:
        problem, layout, block = self.problem, self.layout, self.layout.block
        ncor = np.zeros(block.n_columns)
        scores: nulls.Scores
        if block.target.labels is not None:
            shares = ClassShares.of(block)
            scores = nulls.ClassScores(shares, block.target.class_counts, block.sizes)
            ncor = class_ncor(block, shares) if block.target.y is None else ncor
        if problem.class_residuals is not None:
            parts = [
                nulls.NumericScores.of(block, block.in_order(each), each)
                for each in problem.class_residuals
            ]
            scores = nulls.VectorScores(parts)
        if problem.method != "paper":
            return self._summed(layout, scores, "classes", ncor)[0]
        analysis = nulls.analyse(scores, layout.by_rows, layout)
        variance = nulls.variance_of_rows(scores, analysis, block.columns)
        effect_sums = EffectSums.of(block, scores, analysis, variance, np.ones(len(ncor)))
        return self._published(ncor, effect_sums)

    def _summed(
        self,
        layout: Layout,
        scores: nulls.Scores,
        kind: str,
        statistic: Floats,
        *,
        finer: Floats | None = None,
        spread: nulls.Spread | None = None,
    ) -> tuple[Scored, nulls.ColumnSums]:
        problem, overlap = self.problem, None if spread is None else spread.overlap_effect
        if problem.adjustment is not None:
            trends = (
                self._trends if layout is self.layout else Trends.of(layout, *problem.covariate_fit)
            )
            scores = trends.restored(scores)
        copies, design_effect = problem.copies.get(kind), None
        if copies is not None and (takes_copies := self._takes_copies(layout)).any():
            design_effect = np.where(takes_copies, copies.design_effect, 1)
        if spread is not None and spread.medians_effect is not None:
            design_effect = weighted(spread.medians_effect, design_effect)
        if overlap is not None:
            design_effect = np.where(
                overlap, overlap, 1.0 if design_effect is None else design_effect
            )
        sums = nulls.sum_scores(scores, layout, design_effect, are_residuals=spread is not None)
        effect_sums = EffectSums.of(
            layout.block, scores, sums.by_rows, sums.row_variance, sums.null.design_effect, finer
        )
        if problem.rows.is_dependent:
            log_pvalues, explained = judge_over_units(layout, problem.unit_tests[kind], spread)
            return Scored(statistic, effect_sums, log_pvalues, sums.acts_as_label, explained), sums
        weights = nulls.kernel_weights(sums.null, layout, overlap is None or overlap == 0)
        totals, null = nulls.totals_of(scores, sums, weights, layout, copies), sums.null
        if copies is not None and kind == "classes":
            null = null._replace(law=null.law.where(takes_copies, scores.law.under_copies(*copies)))
        k = layout.block.n_columns
        test = Test(nulls.NullTest(null, weights), totals, np.full(k, -np.inf), np.zeros(k))
        log_pvalues = np.full(k, np.inf)
        return Scored(statistic, effect_sums, log_pvalues, sums.acts_as_label, test=test), sums

    def _takes_copies(self, layout: Layout) -> Bools:
        """Tell which columns take the design effect of copies. Many values show their own."""
        block, rows = layout.block, self.problem.rows
        # A category with one level for each distinct row fixes y, and must be found.
        fixes_y = block.categorical & (block.columns.lengths == rows.n_rows - rows.n_copies)
        return ~(layout.many_valued | fixes_y)

    @cached_property
    def _trends(self) -> Trends:
        return Trends.of(self.layout, *self.problem.covariate_fit)
