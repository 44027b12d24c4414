"""The tests and measures that the paper compares itself with."""

import importlib.util

import dcor
import numpy as np
from scipy import linalg, stats
from sklearn.feature_selection import mutual_info_regression


def park_pvalue(x, residuals):
    """Regress the log squared residual on x itself, since x may be negative."""
    return stats.linregress(x, np.log(residuals**2)).pvalue


def white_pvalues(x, residuals, max_degree=15):
    """Test N R² of the squared residuals on a polynomial in x, for each degree from 1 up."""
    unit_x = 2 * (x - x.min()) / np.ptp(x) - 1
    orthonormal = np.linalg.qr(np.polynomial.legendre.legvander(unit_x, max_degree))[0]
    squares = stats.zscore(residuals**2)
    statistics = np.cumsum((orthonormal[:, 1:].T @ squares) ** 2)
    return stats.chi2.sf(statistics, np.arange(1, max_degree + 1))


def rdc(x, y, n_waves=20, scale=1 / 6):
    """Return the largest canonical correlation between random sine waves of the ranks."""
    rng = np.random.default_rng(0)

    def span_of_waves(values):
        copula = np.c_[stats.rankdata(values) / len(values), np.ones(len(values))]
        waves = np.sin(copula @ rng.normal(scale=scale, size=(2, n_waves)))
        return linalg.orth(waves - waves.mean(axis=0), rcond=1e-7)

    return linalg.svdvals(span_of_waves(x).T @ span_of_waves(y))[0]


def rescaled_mutual_information(x, y):
    return 1 - np.exp(-2 * mutual_info_regression(x[:, np.newaxis], y, random_state=0)[0])


def mic(x, y):
    from minepy import MINE

    mine = MINE()
    mine.compute_score(x, y)
    return mine.mic()


MEASURES = {"dCor": dcor.distance_correlation, "RDC": rdc, "MI": rescaled_mutual_information}
if importlib.util.find_spec("minepy"):
    MEASURES["MIC"] = mic
