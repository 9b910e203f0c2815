"""RBF networks as scikit-learn estimators."""

from dataclasses import replace
from datetime import date
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rbfstudio.data.inference.roles import is_design_record
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.inference.subjects import identifies_subjects
from rbfstudio.data.inference.type_inference import Hints
from rbfstudio.data.sources import Source, as_table
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import StudioError, listening
from rbfstudio.evaluation.folds import known_truth
from rbfstudio.model.recipe import PresetName
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.method import Plugin
from rbfstudio.plugin.types import Array
from rbfstudio.training.api import train

__all__ = ["RBFClassifier", "RBFRegressor"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        preset: PresetName = "auto",
        *,
        scale: Scale | None = None,
        units: int | None = None,
        centres: Source = None,
        clustering: str | Plugin | None = None,
        per_class: bool | None = None,
        widths: str | float | Plugin | None = None,
        basis: str | Plugin | None = None,
        normalised: bool | None = None,
        solver: str | Plugin | None = None,
        tail: Tail | None = None,
        balanced: bool | None = None,
        effort: float | None = None,
        spread: float | None = None,
        seed: int = 0,
        literal: Switches = None,
    ) -> None:
        self.preset = preset
        self.scale = scale
        self.units = units
        self.centres = centres
        self.clustering = clustering
        self.per_class = per_class
        self.widths = widths
        self.basis = basis
        self.normalised = normalised
        self.solver = solver
        self.tail = tail
        self.balanced = balanced
        self.effort = effort
        self.spread = spread
        self.seed = seed
        self.literal = literal

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _train(self, X: Source, y: Source, task: Task) -> None:
        rows = self._rows(X, reset=True)
        if hasattr(rows, "columns"):
            rules = Rules.without(self.literal).apart_from([str(name) for name in getattr(y, "keys", list)()])
            rows = _with_every_number(as_table(rows, hints=Hints(rules=rules)))
        self.model_ = train(rows, y, task=task, **self.get_params(deep=False))

    def _outputs(self, X: Source) -> Array:
        if not self._as_in_fit(X):
            check_is_fitted(self, "model_")
            X = self._rows(X, reset=False)
        return self.model_.outputs(X)

    def _as_in_fit(self, X: Source) -> bool:
        """Whether scikit-learn's checks, which take longer than predicting a row, would have nothing to say."""
        if not hasattr(self, "model_"):
            return False
        if hasattr(self, "feature_names_in_"):
            return list(getattr(X, "columns", ())) == list(self.feature_names_in_)
        return type(X) is np.ndarray and X.dtype.kind == "f" and X.shape[1:] == (self.n_features_in_,) and len(X) > 0

    def _rows(self, X: Source, reset: bool) -> Source:
        """A frame stays whole, with its categories and dates. So does an array that holds such."""
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            # Where the fit knew no names, scikit-learn's columns count by place.
            return X if reset or hasattr(self, "feature_names_in_") else _cells(X.to_numpy())
        checks = {"ensure_all_finite": False, "ensure_min_samples": 1 + reset}
        dense = X.toarray() if hasattr(X, "toarray") else X
        return _cells(validate_data(self, dense, reset=reset, dtype=None, **checks))

    def _targets(self, y: Source) -> Array:
        if y is None:
            raise StudioError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return np.asarray(check_array(y, ensure_2d=False, dtype=None, input_name="y"))


class RBFClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """An RBF network that predicts classes. The parameters are a recipe's settings; None leaves one to the preset.

    `X` may hold gaps, categories and dates. After `fit`, `model_` is the `rbfstudio.Model`.
    """

    def fit(self, X: Source, y: Source) -> Self:
        labels = column_or_1d(self._targets(y), warn=True)
        check_classification_targets(labels)
        classes = np.unique(labels)
        if any(isinstance(label, str) and not label.strip() for label in classes):
            raise StudioError("y holds an empty label. Leave those rows out, or give their class a name.")
        self._train(X, {_name(y): labels}, "classification")
        # Spellings of one label have become one class, and marks for a missing label none.
        learned = self.model_.target.classes
        self.classes_ = classes if len(learned) == len(classes) else learned.astype(classes.dtype)
        return self

    def score(self, X: Source, y: Source, sample_weight: Source = None) -> float:
        """The accuracy on the rows that have a label, with each spelling of a label counted as that label."""
        labels, target = column_or_1d(y), self.model_.target
        if np.isin(labels, self.classes_).all():
            return float(super().score(X, y, sample_weight))
        with listening():
            rows, truth = known_truth(as_table({target.names[0]: labels}, target.kinds), target)
        right = self._outputs(X).argmax(axis=1)[rows] == truth
        return float(np.average(right, weights=None if sample_weight is None else np.asarray(sample_weight)[rows]))

    def predict(self, X: Source) -> Array:
        best = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Source) -> Array:
        outputs = self._outputs(X)
        return self.model_.network.probabilities(outputs)


class RBFRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """An RBF network that predicts one number or several. The parameters are those of `RBFClassifier`."""

    def fit(self, X: Source, y: Source) -> Self:
        numbers = self._targets(y).astype(float)
        named = {_name(y): numbers} if numbers.ndim == 1 else y if hasattr(y, "columns") else numbers
        self._train(X, named, "regression")
        self._shape = numbers.shape[1:]
        return self

    def predict(self, X: Source) -> Array:
        return self._outputs(X).reshape(-1, *self._shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _cells(rows: Array) -> Array:
    """As floats, unless some are text or dates."""
    if rows.dtype.kind == "O":
        rows = np.frompyfunc(lambda cell: None if type(cell).__name__ == "NAType" else cell, 1, 1)(rows)
    if rows.dtype.kind in "OU" and any(isinstance(cell, str | date) for cell in rows.flat):
        return rows
    return rows.astype(float, copy=False)


def _with_every_number(table: Table) -> Table:
    """The caller has chosen the inputs, so one that counts the rows is used, as it would be in any shuffled fold."""
    names = table.frame.columns

    def is_chosen(column: Column) -> bool:
        cells = table.frame[column.name]
        return column.kind == "number" and not (is_design_record(cells, names) or identifies_subjects(cells))

    used = (replace(column, role="input", why="") if is_chosen(column) else column for column in table.columns)
    return replace(table, columns=tuple(used))


def _name(y: Source) -> str:
    return str(getattr(y, "name", None) or "y")
