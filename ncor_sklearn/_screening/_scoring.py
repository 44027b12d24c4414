"""Compute a sorted block's statistics, and sum its scores for each test."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._utils._arrays import Bools, Floats, Ints
from .._utils._caching import cached_property
from .._utils._segments import either_side
from . import nulls
from ._constants import CONFIRMING_SHARE, FEW_TIES, WORTH_GUARDING
from ._covariates import Trends
from ._dependent import judge_over_units
from ._effects import EffectSums
from ._evidence import Scored
from ._problem import Problem
from .order import ClassShares, Layout
from .statistics import PaperStatistics, class_ncor, paper_log_pvalues, paper_statistics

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
        is_plain = ~block.categorical & (self.layout.parts.lengths == 1)
        return few_ties & is_plain & (not self.problem.rows.is_dependent)

    @cached_property
    def is_guarded(self) -> Bools:
        """Where the paper's threshold applies, our test of the same statistic only guards it."""
        return self.is_published & (self.problem.method == "calibrated")

    def scores(self) -> Iterator[tuple[str, Ints | slice, Scored]]:
        """Yield a kind of score, some columns and their sums. A column's last sums count."""
        problem, target, everything = self.problem, self.problem.target, slice(None)
        if target.labels is not None or problem.class_residuals is not None:
            yield "classes", everything, self._score_classes()
        if target.y is None or not target.varies:
            return
        paper = paper_statistics(self.layout.block)
        mean = self._score_mean(paper.ncor)
        yield "mean", everything, mean
        if "spread" not in problem.tests:
            return
        if mean.sums is None or problem.is_two_valued:
            yield "spread", everything, self._score_differences(paper)
            return
        statistic = paper.ncor_abs_diff
        for columns, spread in nulls.spread_scores(
            self.layout, problem.deviations, mean.sums, paper.edges
        ):
            yield "spread", columns, self._score_spread(spread, columns, statistic)
            del spread  # before the next is made

    def _published(self, statistic: Floats) -> Floats:
        return paper_log_pvalues(statistic, self.problem.target.n_rows)

    def _guard(self, scored: Scored, where: Bools, penalty: float) -> Ints:
        """Make some p-values at least the published one. Return those that need a guard too."""
        scored.log_pvalues[where], scored.penalty[where] = -np.inf, penalty
        # A wild value ruins the published statistics, and their threshold must not hide an effect.
        if not self.problem.target.has_wild_values:
            scored.least[where] = self._published(scored.statistic[where])
        return (where & (scored.least < np.log(WORTH_GUARDING))).nonzero()[0]

    def _score_mean(self, ncor: Floats) -> Scored:
        problem, layout, block = self.problem, self.layout, self.layout.block
        finer = ncor * (self.is_published & (not block.target.has_wild_values))
        if problem.method == "paper":
            scores = nulls.NumericScores(block.tamed_means, block.tamed_means, block.sizes)
            variance = np.full(block.n_columns, problem.deviations.raw_variance)
            analysis = nulls.analyse(scores, layout.by_rows, layout)
            effect_sums = EffectSums.of(
                block, scores, analysis, variance, np.ones(len(ncor)), finer
            )
            return Scored.settled(ncor, effect_sums, self._published(ncor))
        scores = nulls.NumericScores(
            block.tamed_means, block.tamed_mean_squares, block.sizes, problem.law
        )
        scored = self._summed(layout, scores, "mean", ncor, finer=finer)
        if self.is_guarded.any() and scored.sums is not None:
            some = self._guard(scored, self.is_guarded, np.inf)
            scored.log_pvalues[some] = nulls.neighbour_log_pvalues(scored.sums)[some]
        return scored

    def _score_spread(
        self, spread: nulls.Spread, columns: Ints | slice, statistic: Floats
    ) -> Scored:
        scored = self._summed(
            spread.layout, spread.scores, "spread", statistic[columns], spread=spread
        )
        is_guarded = self.is_guarded[columns]
        if is_guarded.any() and len(
            some := self._guard(scored, is_guarded, -np.log(CONFIRMING_SHARE))
        ):
            scored.log_pvalues[some] = nulls.difference_log_pvalues(spread, some)
            # A rough column has no residuals to take differences of.
            scored.log_pvalues[some] *= (
                np.broadcast_to(spread.overlap_effect, len(is_guarded))[some] == 0
            )
        return scored

    def _score_differences(self, paper: PaperStatistics) -> Scored:
        """Measure the spread by the paper's own differences, with no fit of the mean."""
        block = self.layout.block
        means = either_side(paper.edges)
        means[block.columns.first] *= 2
        means[block.columns.last] *= 2
        if block.sizes is not None and paper.gini is not None:
            tied = (block.sizes > 1).nonzero()[0]
            means[tied] = 2 * paper.gini[tied]
        scores = nulls.NumericScores(means, means, block.sizes)
        analysis = nulls.analyse(scores, self.layout.by_rows, self.layout)
        variance = (
            _DIFFERENCES_VARIANCE * np.square(analysis.mean[:, 0])
            + analysis.between.max(axis=1) / analysis.weight
        )
        design_effect = np.full(block.n_columns, _DIFFERENCES_DESIGN_EFFECT)
        return Scored.settled(
            paper.ncor_abs_diff,
            EffectSums.of(block, scores, analysis, variance, design_effect),
            self._published(paper.ncor_abs_diff),
        )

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
            return self._summed(layout, scores, "classes", ncor)
        analysis = nulls.analyse(scores, layout.by_rows, layout)
        variance = nulls.variance_of_rows(scores, analysis, block.columns)
        effect_sums = EffectSums.of(block, scores, analysis, variance, np.ones(len(ncor)))
        return Scored.settled(ncor, effect_sums, self._published(ncor))

    def _summed(
        self,
        layout: Layout,
        scores: nulls.Scores,
        kind: str,
        statistic: Floats,
        *,
        finer: Floats | None = None,
        spread: nulls.Spread | None = None,
    ) -> Scored:
        problem, overlap = self.problem, 0.0 if spread is None else spread.overlap_effect
        if problem.adjustment is not None:
            trends = (
                self._trends if layout is self.layout else Trends.of(layout, *problem.covariate_fit)
            )
            scores = trends.restored(scores)
        design_effect = problem.copies_design_effect(layout, kind)
        if spread is not None and spread.medians_effect is not None:
            design_effect = spread.medians_effect * (1 if design_effect is None else design_effect)
        if np.any(overlap):
            design_effect = np.where(
                overlap, overlap, 1.0 if design_effect is None else design_effect
            )
        sums = nulls.sum_scores(scores, layout, design_effect, are_residuals=spread is not None)
        effect_sums = EffectSums.of(
            layout.block, scores, sums.by_rows, sums.row_variance, sums.design_effect, finer
        )
        if problem.rows.is_dependent:
            log_pvalues, explained = judge_over_units(layout, problem.unit_tests[kind], spread)
            return Scored.settled(statistic, effect_sums, log_pvalues)._replace(
                sums=sums, explained=explained
            )
        weights = nulls.kernel_weights(sums, layout, overlap == 0)
        log_pvalues, least, penalty = np.array([[np.inf], [-np.inf], [0]]).repeat(len(statistic), 1)
        return Scored(statistic, effect_sums, log_pvalues, least, penalty, sums, weights)

    @cached_property
    def _trends(self) -> Trends:
        return Trends.of(self.layout, *self.problem.covariate_fit)
