"""What every estimator here shares with scikit-learn: input checks, tags and ``transform``."""

import inspect
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import Columns, Target, as_output, as_table, read_table, read_target, take_columns
from ._containers import column_labels, is_frame

Public = TypeVar("Public", bound=type)

_PACKAGE = "ncor_sklearn"


def public(**sections: str) -> Callable[[Public], Public]:
    """Pickle a class by its public name, and fill the ``{sections}`` of its docstring."""

    def decorate(cls: Public) -> Public:
        text = inspect.cleandoc(cls.__doc__ or "")
        for name, section in sections.items():
            text = text.replace(f"{{{name}}}", section.replace("\n    ", "\n").strip())
        cls.__doc__ = text

        # Changing `__module__` would do as much, but `inspect` finds the source by it.
        def reduce(self: Any, protocol: int) -> Any:
            usual = object.__reduce_ex__(self, protocol)
            return (new_instance, (cls.__name__,), *usual[2:]) if type(self) is cls else usual

        cls.__reduce_ex__ = reduce  # type: ignore[method-assign, assignment]
        return cls

    return decorate


def new_instance(name: str) -> Any:
    """Return a blank instance of a public class. Pickles call this, so it keeps its name."""
    return object.__new__(getattr(sys.modules[_PACKAGE], name))


new_instance.__module__ = _PACKAGE


def read_fit_input(estimator: Any, X: Any, y: Any) -> tuple[Columns, Target]:
    """Pass X and y through the gate, and record the columns that ``transform`` must see."""
    columns = read_table(X, estimator.categorical_features)
    target = read_target(y, columns, estimator.target_type)
    labels = columns.labels
    # scikit-learn takes longer over the usual cases than the rest of the gate does.
    if labels is None:
        estimator.n_features_in_ = columns.n_columns
        vars(estimator).pop("feature_names_in_", None)
    elif set(map(type, labels)) == {str} and len(set(labels)) == len(labels):
        estimator.n_features_in_ = len(labels)
        estimator.feature_names_in_ = np.array(labels, dtype=object)
    else:
        validate_data(estimator, columns.table, y, skip_check_array=True)
    return columns, target


def check_transform_input(estimator: Any, X: Any) -> Any:
    """Return X as a table, if it has the columns that ``fit`` saw."""
    check_is_fitted(estimator)
    table = as_table(X)
    fitted_names = getattr(estimator, "feature_names_in_", None)
    if fitted_names is None or not is_frame(table) or column_labels(table) != fitted_names.tolist():
        validate_data(estimator, table, reset=False, skip_check_array=True)
    return table


def finish_output(estimator: Any, table: Any, n_rows: int) -> Any:
    """Return a frame as an array, unless ``set_output`` asks for a frame."""
    # scikit-learn has no public way to read this setting; `clone` copies it by this name.
    chosen = getattr(estimator, "_sklearn_output_config", {})
    return as_output(table, chosen.get("transform", get_config()["transform_output"]), n_rows)


def accept_any_table(tags: Tags) -> Tags:
    """Declare what the gate lets through."""
    tags.target_tags.required = True
    tags.input_tags.allow_nan = True
    tags.input_tags.sparse = True
    tags.transformer_tags.preserves_dtype = ["float64", "float32"]
    return tags


def tags_of(wrapped: Any) -> Tags | None:
    """Return the tags of a user's model, or None if it is not built on ``BaseEstimator``."""
    try:
        return None if isinstance(wrapped, type) else wrapped.__sklearn_tags__()
    except AttributeError:  # a mixin alone has the method, but no base to call
        return None


def follow_wrapped(tags: Tags, wrapped: Any) -> Tags:
    """Declare no more than a model that is handed X takes, if it has tags."""
    if (inner := tags_of(wrapped)) is not None:
        for name in "allow_nan", "sparse", "positive_only":
            setattr(tags.input_tags, name, getattr(inner.input_tags, name))
    return tags


class MigratingEstimator(BaseEstimator):
    """An estimator that opens the pickles of earlier releases."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        state = dict(state)
        self._migrate(state)
        super().__setstate__(defaults | state)

    def _migrate(self, state: dict[str, Any]) -> None:
        """Add to a pickled state, in place, what the release that wrote it did not store.

        It runs on every state, fitted or not. Parameters still missing after it get their defaults.
        """


class ColumnSelector(SelectorMixin, MigratingEstimator):
    """A selector whose ``transform`` never touches the columns that it drops."""

    _empty_advice = "No column was selected."

    def transform(self, X: Any) -> Any:
        """Keep the selected columns.

        Parameters
        ----------
        X : table of shape (n_samples, n_features)
            With the columns that ``fit`` saw.

        Returns
        -------
        table of shape (n_samples, n_selected)
            An array, or under ``set_output`` a frame with the dtypes and index of X.
            Sparse input stays sparse and a Dask array stays lazy.
        """
        table = check_transform_input(self, X)
        kept = np.flatnonzero(self._get_support_mask())
        if not len(kept):
            warnings.warn(self._empty_advice, UserWarning, stacklevel=3)
        return finish_output(self, take_columns(table, kept), table.shape[0])

    def __sklearn_tags__(self) -> Tags:
        return accept_any_table(super().__sklearn_tags__())
