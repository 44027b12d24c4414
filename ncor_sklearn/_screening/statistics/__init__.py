"""The paper's two statistics, averaged over the orders of tied rows."""

from ._classes import class_ncor
from ._moments import gini_of
from ._paper import paper_log_pvalues, threshold
from ._tie_average import Differences, differences_of, ncor_of

__all__ = [
    "Differences",
    "class_ncor",
    "differences_of",
    "gini_of",
    "ncor_of",
    "paper_log_pvalues",
    "threshold",
]
