"""The links: how a sum of terms becomes the mean of y, and what is left over."""

import copy
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from .._input import Target, standardize
from .._utils._arrays import Bools, Floats
from .._utils._parameters import check_choice
from .._utils._wild import tame

LINKS = ("auto", "identity", "log", "logit")

_MAX_CODES, _RARE_END = 30, 0.1
_LONGEST_STEP = 8.0  # that one row may ask of the predictor
_TINY = 1e-12  # the least weight, so that a row which is fitted exactly divides nothing by zero


class Fit(NamedTuple):
    """The model at one value of its linear predictor. Arrays are (n_responses, n_rows)."""

    predictor: Floats
    mean: Floats
    residuals: Floats  # the derivative of −deviance/2 by the predictor
    weights: Floats | None  # their variance over the dispersion, or None if that is 1 everywhere
    deviance: float

    def step_weights(self) -> Floats | None:
        """Return the weights for Newton's method, raised where its step would be absurd."""
        if self.weights is None:
            return None
        return np.maximum(self.weights, np.abs(self.residuals) / _LONGEST_STEP)


def choose_link(link: str, target: Target, target_type: str = "auto") -> str:
    """Resolve ``"auto"``, and refuse a link that y does not allow."""
    check_choice("link", link, LINKS)
    low, high = target.values.min(), target.values.max()
    has_classes = target.n_classes > 0 or _has_two_values(target.values)
    if link == "auto":
        return "logit" if has_classes and target_type != "numeric" else "identity"
    if link != "logit" and target.n_classes > 2:
        raise ValueError(
            f"link={link!r} needs a y with a mean, but y has {target.n_classes} classes. Use "
            "link='logit', or pass target_type='numeric' if the labels are numbers or are ordered."
        )
    if link == "log" and low < 0:
        raise ValueError(
            f"link='log' needs a y that is never negative, but y goes down to {low:g}."
        )
    if link == "logit" and not has_classes and not 0 <= low <= high <= 1:
        raise ValueError(
            f"link='logit' needs classes, or shares from 0 to 1, but y runs from {low:g} to "
            f"{high:g}. If these are class codes, pass target_type='categorical'."
        )
    return link


def as_modelled(target: Target, link: str) -> Target:
    """Read whole numbers as classes if the link is logit, or is "auto" and they look like codes.

    Codes are consecutive and few, and neither end is rare, as the highest of a count is.
    """
    if not target.may_be_classes or link not in ("auto", "logit"):
        return target
    values, counts = np.unique(target.values, return_counts=True)
    are_few = values[-1] - values[0] == len(values) - 1 < _MAX_CODES
    look_like_codes = are_few and min(counts[0], counts[-1]) >= _RARE_END * counts.mean()
    return target.as_classes() if link == "logit" or look_like_codes else target


def _has_two_values(values: Floats) -> bool:
    low, high = values.min(), values.max()
    return bool(low < high and ((values == low) | (values == high)).all())


class Family:
    """The identity link, and the base of the others."""

    is_linear = True
    has_dispersion = True  # whether the size of the noise is estimated
    scale = 1.0  # from the predictor to the units in which users see it

    def __init__(self, values: Floats) -> None:
        values = tame(values)
        self.response = standardize(values)[None]
        self.scale = (values.max() / 2 - values.min() / 2) / (np.ptp(self.response) / 2 or 1)

    def of_rows(self, used: Bools) -> "Family":
        """Return the family of some rows. Its deviance is right but for a constant."""
        other = copy.copy(self)
        other.response = self.response[:, used]
        return other

    def start(self) -> Fit:
        """Return the fit of the constant alone."""
        means = self.response.mean(axis=1, keepdims=True)
        return self.at(self.link(means).repeat(self.response.shape[1], axis=1))

    def link(self, mean: Floats) -> Floats:
        return mean

    def at(self, predictor: Floats) -> Fit:
        residuals = self.response - predictor
        return Fit(predictor, predictor, residuals, None, float(np.vdot(residuals, residuals)))

    def cross_curvature(self, fit: Fit, change: Floats) -> Floats | float:
        """Return the Hessian's product with a change of the predictor, less its diagonal's."""
        return 0.0

    def class_correlations(self, fit: Fit) -> Floats:
        """Return the correlation matrix of the responses' residuals."""
        return np.ones((1, 1))


class _Log(Family):
    """Quasi-likelihood with variance ∝ μ(μ + ȳ).

    That is Poisson's for small means and the gamma's for large ones, so no row has much more
    than its due weight under either, and there is no shape parameter to estimate.
    """

    is_linear = False

    def __init__(self, values: Floats) -> None:
        values = tame(values)
        y = values / values.max()
        self.response = y = (y / y.mean())[None]
        self._saturated = float(np.sum(xlogy(y, y) - (1 + y) * np.log1p(y)))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def at(self, predictor: Floats) -> Fit:
        y, mean = self.response, np.exp(predictor.clip(-300, 300))
        likelihood = np.vdot(y, predictor) - np.vdot(1 + y, np.log1p(mean))
        deviance = 2 * (self._saturated - likelihood) if predictor.max() < 300 else np.inf
        inverse = 1 / (1 + mean)
        return Fit(predictor, mean, (y - mean) * inverse, mean * inverse + _TINY, float(deviance))


class _Logit(Family):
    """Two classes, or shares from 0 to 1."""

    is_linear = False

    def __init__(self, values: Floats) -> None:
        self.has_dispersion = not _has_two_values(values)
        y = values if self.has_dispersion else (values == values.max()).astype(np.float64)
        self.response = y[None]
        if self.has_dispersion:
            self._saturated = float(np.sum(xlogy(y, y) + xlogy(1 - y, 1 - y)))

    _saturated = 0.0

    def link(self, mean: Floats) -> Floats:
        return np.log(mean) - np.log1p(-mean)

    def at(self, predictor: Floats) -> Fit:
        odds = np.exp(-np.abs(predictor))
        total = 1 + odds
        # Σ log(total) from products, which stay below 2⁵¹², in a fifth of the time.
        products = np.multiply.reduceat(total[0], np.arange(0, total.size, 512))
        normaliser = np.maximum(predictor, 0).sum() + np.log(products).sum()
        deviance = 2 * (self._saturated + normaliser - np.vdot(self.response, predictor))
        likelier = 1 / total
        mean = 0.5 + np.copysign(likelier - 0.5, predictor)
        return Fit(predictor, mean, self.response - mean, odds * likelier**2 + _TINY, deviance)


class _Multinomial(Family):
    """One predictor for each class, none of them the reference, so that labels do not matter."""

    is_linear = has_dispersion = False

    def __init__(self, codes: Floats) -> None:
        self.response = (codes == np.unique(codes)[:, None]).astype(np.float64)

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def at(self, predictor: Floats) -> Fit:
        shifted = predictor - predictor.max(axis=0)
        mean = np.exp(shifted)
        total = mean.sum(axis=0)
        mean /= total
        deviance = 2 * float(np.log(total).sum() - np.vdot(self.response, shifted))
        return Fit(predictor, mean, self.response - mean, mean * (1 - mean) + _TINY, deviance)

    def cross_curvature(self, fit: Fit, change: Floats) -> Floats:
        own = fit.mean * change
        return fit.mean * (own - own.sum(axis=0))

    def class_correlations(self, fit: Fit) -> Floats:
        assert fit.weights is not None
        scaled = fit.mean / np.sqrt(fit.weights.sum(axis=1, keepdims=True))
        correlations = -scaled @ scaled.T
        np.fill_diagonal(correlations, 1)
        return correlations


def family_of(target: Target, link: str) -> Family:
    """Return the family for a link that `choose_link` has passed."""
    if link == "identity" or target.values.min() == target.values.max():
        return Family(target.values)
    if link == "log":
        return _Log(target.values)
    return (_Multinomial if target.n_classes > 2 else _Logit)(target.values)
