"""The additive model: what a column does given the others. docs/model.md has the formulas."""

from ._additive import Model, Subset
from ._bins import Binned, bin_columns
from ._covariates import Adjusted, given_covariates
from ._links import LINKS, as_modelled, choose_link
from ._pairs import add_surface, guarded_test
from ._rare import additive_residuals
from ._scan import leading_subsets
from ._score import Score, Scores, column_tests, score_test, score_tests

__all__ = [
    "LINKS",
    "Adjusted",
    "Binned",
    "Model",
    "Score",
    "Scores",
    "Subset",
    "add_surface",
    "additive_residuals",
    "as_modelled",
    "bin_columns",
    "choose_link",
    "column_tests",
    "given_covariates",
    "guarded_test",
    "leading_subsets",
    "score_test",
    "score_tests",
]
