"""RBF networks as scikit-learn estimators."""

from dataclasses import replace
from datetime import date
from inspect import Parameter, Signature, signature
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rbfstudio.data.inference.roles import is_design_record
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.inference.type_inference import ParsingHints
from rbfstudio.data.sources import Source, as_table
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.evaluation.true_values import read_y_true
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.recipe import PresetName, Recipe
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array
from rbfstudio.training.api import train

__all__ = ["RBFClassifier", "RBFRegressor"]


def _constructor_signature() -> Signature:
    """Declare the estimators' parameters: a recipe's settings but for `task`, and `literal`."""
    preset, *settings = (each for each in signature(Recipe).parameters.values() if each.name != "task")
    literal = Parameter("literal", Parameter.KEYWORD_ONLY, default=None)
    return Signature([preset, *(each.replace(kind=Parameter.KEYWORD_ONLY) for each in settings), literal])


_SIGNATURE = _constructor_signature()


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    literal: Switches

    def __init__(self, *preset: PresetName, **settings: Any) -> None:
        arguments = _SIGNATURE.bind(*preset, **settings)
        arguments.apply_defaults()
        for name, value in arguments.arguments.items():
            setattr(self, name, value)

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__signature__ = _SIGNATURE.replace(  # type: ignore[attr-defined]
        parameters=[Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *_SIGNATURE.parameters.values()]
    )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _train(self, X: Source, y: Source, task: Task, sample_weight: Source) -> None:
        """Validate `X` as scikit-learn expects, and train `model_` with this estimator's settings."""
        rows = self._validated_rows(X, reset=True)
        if hasattr(rows, "columns"):
            rules = Rules.from_switches(self.literal).without_columns(
                [str(name) for name in getattr(y, "keys", list)()]
            )
            rows = _with_numeric_inputs(as_table(rows, hints=ParsingHints(rules=rules)))
        weight = np.full(len(rows), sample_weight) if isinstance(sample_weight, Real) else sample_weight
        self.model_ = train(rows, y, task=task, weight=weight, **self.get_params(deep=False))

    def _outputs(self, X: Source) -> Array:
        rows = self._new_rows(X)
        return self.model_.outputs(rows)

    def _new_rows(self, X: Source) -> Source:
        """Validate rows to predict. Those in the form that `fit` saw skip scikit-learn's slow validation."""
        if self._matches_fit(X):
            return X
        check_is_fitted(self, "model_")
        return self._validated_rows(X, reset=False)

    def _matches_fit(self, X: Source) -> bool:
        """Whether `X` is laid out just as in `fit`. That spares scikit-learn's slow checks."""
        if not hasattr(self, "model_"):
            return False
        if hasattr(self, "feature_names_in_"):
            return list(getattr(X, "columns", ())) == list(self.feature_names_in_)
        return type(X) is np.ndarray and X.dtype.kind == "f" and X.shape[1:] == (self.n_features_in_,) and len(X) > 0

    def _validated_rows(self, X: Source, reset: bool) -> Source:
        """Validate `X` as scikit-learn expects, keeping any categories and dates. `reset` is True in `fit`."""
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            # If `fit` was given no names, scikit-learn matches columns by position.
            return X if reset or hasattr(self, "feature_names_in_") else _as_floats_if_numeric(X.to_numpy())
        checks = {"ensure_all_finite": False, "ensure_min_samples": 2 if reset else 1}
        dense = X.toarray() if hasattr(X, "toarray") else X
        return _as_floats_if_numeric(validate_data(self, dense, reset=reset, dtype=None, **checks))

    def _validated_targets(self, y: Source) -> Array:
        if y is None:
            raise StudioError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return np.asarray(check_array(y, ensure_2d=False, dtype=None, input_name="y"))


class RBFClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """An RBF network that predicts classes. The parameters are a recipe's settings; None leaves one to the preset.

    `X` may hold missing values, categories and dates. After `fit`, `model_` is the `rbfstudio.Model`.
    """

    def fit(self, X: Source, y: Source, sample_weight: Source = None) -> Self:
        """Train on the rows `X` and their labels `y`. A row whose `sample_weight` is 0 is left out."""
        labels = column_or_1d(self._validated_targets(y), warn=True)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if any(isinstance(label, str) and not label.strip() for label in classes):
            raise StudioError("y holds an empty label. Leave those rows out, or give their class a name.")
        self._train(X, {_target_name(y): labels}, "classification", sample_weight)
        # Spellings of one label have become one class. Marks for a missing label, and rows of weight 0, make none.
        learned = self.model_.target.classes
        self.classes_ = classes if len(learned) == len(classes) else learned.astype(classes.dtype)
        return self

    def score(self, X: Source, y: Source, sample_weight: Source = None) -> float:
        """Compute the accuracy on the rows that have a label, counting every spelling of a label alike."""
        labels, target = column_or_1d(y), self.model_.target
        if np.isin(labels, self.classes_).all():
            return float(super().score(X, y, sample_weight))
        with collecting_warnings():
            rows, y_true = read_y_true(as_table({target.names[0]: labels}, target.kinds), target)
        right = self.model_.decide(self._outputs(X))[rows] == y_true
        return float(np.average(right, weights=None if sample_weight is None else np.asarray(sample_weight)[rows]))

    def predict(self, X: Source) -> Array:
        """Predict each row's class: the likeliest or, with `costs`, the one of least expected cost."""
        outputs = self._outputs(X)
        return np.asarray(self.classes_[self.model_.decide(outputs)])

    def predict_proba(self, X: Source) -> Array:
        """Predict the probabilities, (rows, classes), in the order of `classes_`."""
        outputs = self._outputs(X)
        return self.model_.network.probabilities(outputs)


class RBFRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """An RBF network that predicts one number or several. The parameters are those of `RBFClassifier`."""

    def fit(self, X: Source, y: Source, sample_weight: Source = None) -> Self:
        """Train on the rows `X` and their targets `y`, (rows,) or (rows, targets), each row by its `sample_weight`."""
        numbers = self._validated_targets(y).astype(float)
        if numbers.ndim == 1:
            self._train(X, {_target_name(y): numbers}, "regression", sample_weight)
        else:
            self._train(X, y if hasattr(y, "columns") else numbers, "regression", sample_weight)
        self._shape = numbers.shape[1:]
        return self

    def predict(self, X: Source) -> Array:
        """Predict the targets, in the shape that `y` had."""
        return self._outputs(X).reshape(-1, *self._shape)

    def predict_interval(self, X: Source, level: float = DEFAULT_LEVEL) -> Array:
        """Predict where a share `level` of new measurements will fall: the shape of `predict`, and then (low, high)."""
        rows = self._new_rows(X)
        return self.model_.predict_interval(rows, level).reshape(-1, *self._shape, 2)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _as_floats_if_numeric(rows: Array) -> Array:
    """Convert an array to floats, unless it holds text or dates. pandas' missing values become None."""
    if rows.dtype.kind == "O":
        rows = np.frompyfunc(lambda cell: None if type(cell).__name__ == "NAType" else cell, 1, 1)(rows)
    if rows.dtype.kind in "OU" and any(isinstance(cell, str | date) for cell in rows.flat):
        return rows
    return rows.astype(float, copy=False)


def _with_numeric_inputs(table: Table) -> Table:
    """Make every numeric column an input, but for subjects' codes and the order of runs.

    A column of row numbers would be an input in any shuffled fold, so it must be one in the final fit too.
    """
    names = table.frame.columns

    def is_chosen(column: Column) -> bool:
        cells = table.frame[column.name]
        return column.kind == "number" and not (is_design_record(cells, names) or identifies_subjects(cells))

    used = (replace(column, role="input", why="") if is_chosen(column) else column for column in table.columns)
    return replace(table, columns=tuple(used))


def _target_name(y: Source) -> str:
    return str(getattr(y, "name", None) or "y")
