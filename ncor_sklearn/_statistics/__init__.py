"""The paper's two statistics, averaged over tie orders, and effect sizes that people can read."""

from ._classes import class_ncor, untied_matches
from ._effects import effect_sizes
from ._paper import paper_log_pvalues, threshold
from ._tie_average import both_statistics

__all__ = [
    "both_statistics",
    "class_ncor",
    "effect_sizes",
    "paper_log_pvalues",
    "threshold",
    "untied_matches",
]
