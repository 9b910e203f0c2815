"""The trained model, which predicts from raw rows in the table's own units, and can be saved and loaded."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.sources import Source
from rbfstudio.data.writers.overwriting import check_output, describe_by_suffix
from rbfstudio.errors import StudioError, warn
from rbfstudio.model import annotation, archive, decisions, prediction_warnings
from rbfstudio.model.intervals import DEFAULT_LEVEL, check_level
from rbfstudio.model.parts import ModelParts
from rbfstudio.model.prediction_warnings import PredictionWarning
from rbfstudio.model.reasons.explainer import Explainer
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

NO_INTERVALS_CODE = "no-intervals"
"""The code of a note that says why a model of numbers has no intervals."""


class _Answers(NamedTuple):
    outputs: Array
    bounds: Array | None
    warnings: list[PredictionWarning]


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelParts):
    """A trained network that predicts, bounds and explains new rows. `ModelParts` lists its attributes."""

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.target.names)}: {self.recipe}>"

    @property
    def classes(self) -> Array | None:
        """The sorted labels, which is the order of outputs and probabilities; None for regression."""
        return self.target.classes if self.target.labels else None

    @property
    def no_intervals_reason(self) -> str:
        """The reason why `predict_interval` cannot be used, or an empty string if it can."""
        if self.target.labels:
            return "This model predicts classes, so it has probabilities instead of intervals."
        if self.intervals:
            return ""
        notes = {note.code: note for note in self.notes}
        if "edited-by-hand" in notes:
            return "This model has no intervals, because it was edited by hand. Train it again to get them."
        return notes.get(NO_INTERVALS_CODE) or (
            "This model has no intervals: its training was stopped, or an earlier release saved it. "
            "Train it again to get them."
        )

    @cached
    def class_costs(self) -> Array | None:
        """The cost of missing each class, in the order of `classes`, or None if the model has no costs."""
        return decisions.order_costs(self.recipe.costs, self.target)

    def with_costs(self, costs: decisions.Costs) -> "Model":
        """Return a model that decides by other costs. The network and its probabilities stay the same.

        Parameters
        ----------
        costs
            The cost of missing each class, such as `{"bad": 5}`. A class that is left out costs 1. A list gives every
            class's cost, in the order of `classes`. None predicts the likeliest class.
        """
        recipe = replace(self.recipe, costs=decisions.name_costs(costs, self.target))
        notes = [note for note in self.notes if note.code != decisions.BALANCED_NOTE.code]
        if recipe.costs and recipe.balanced:
            notes.append(decisions.BALANCED_NOTE)
        return replace(self, recipe=recipe, notes=tuple(notes))

    def with_threshold(self, label: object, threshold: float) -> "Model":
        """Return a model of two classes that predicts `label` whenever its probability is above `threshold`."""
        return self.with_costs(decisions.costs_from_threshold(threshold, self._find_class_of_two(label)))

    def threshold(self, label: object) -> float:
        """Return the probability above which a model of two classes predicts `label`."""
        return decisions.threshold_from_costs(self.class_costs, self._find_class_of_two(label))

    def decide(self, outputs: Array) -> Array:
        """Return the index of the class to predict, (rows,): the cheapest or, with no costs, the likeliest."""
        if self.class_costs is None:
            return np.asarray(outputs.argmax(axis=1))
        return decisions.choose_classes(self.network.probabilities(outputs), self.class_costs)

    def predict(self, rows: Source) -> Array:
        """Predict the target for new rows, with a warning about any row whose prediction is unreliable.

        Parameters
        ----------
        rows
            A path, a Table, a frame or an array. Columns that have names are matched to the inputs by name.

        Returns
        -------
        numpy.ndarray
            The labels as they were given in training, or numbers in the target's units. The shape is (rows,), or
            (rows, targets) for several targets.
        """
        return self._convert_to_predictions(self.outputs(rows))

    def predict_proba(self, rows: Source) -> Array:
        """Predict each class's probability, (rows, classes), in the order of `classes`."""
        if not self.target.labels:
            raise StudioError("This model predicts numbers, so it has no class probabilities.")
        return self.network.probabilities(self.outputs(rows))

    def predict_interval(self, rows: Source, level: float = DEFAULT_LEVEL) -> Array:
        """Predict the range in which a new measurement of the target will fall.

        Parameters
        ----------
        rows
            New rows, in any form that `predict` takes.
        level
            The share of measurements that should fall inside, between 0 and 1.

        Returns
        -------
        numpy.ndarray
            The low and the high ends, (rows, 2), or (rows, targets, 2) for several targets. A model that has no
            intervals raises a `StudioError` that says why.
        """
        check_level(level)
        bounds = self._compute_and_warn(self.encoder.read(rows), level).bounds if self.intervals else None
        if bounds is None:
            raise StudioError(self.no_intervals_reason)
        return bounds[:, 0] if len(self.target.names) == 1 else bounds

    def outputs(self, rows: Source) -> Array:
        """Compute the values of the output layer, (rows, outputs): after any link, but before any softmax."""
        return self._compute_and_warn(self.encoder.read(rows)).outputs

    def activations(self, rows: Source) -> Array:
        """Compute the activations of the hidden units, Φ, (rows, units)."""
        return self.network.hidden.activations(self.encoder.encode(self.encoder.read(rows)))

    @fork_safe
    def explain(self, rows: Source, label: object = None) -> pl.DataFrame:
        """Share each row's prediction among the input columns, by Shapley values against typical rows.

        Parameters
        ----------
        rows
            New rows, in any form that `predict` takes.
        label
            The class whose probability is explained, by default each row's predicted class. With several targets, the
            name of the one to explain.

        Returns
        -------
        polars.DataFrame
            `base`, then each input column's share. A row sums to its prediction, or to its class's probability.
        """
        values = self.encoder.read(rows)
        outputs = self._compute_and_warn(values).outputs
        chosen = self.explainer.choose_outputs(label, self.decide(outputs) if self.target.labels else None)
        return self.explainer.explain(values, outputs, chosen).to_frame()

    @cached
    def explainer(self) -> Explainer:
        """What computes the Shapley shares."""
        return Explainer(self.network, self.encoder, self.target, self.input_summary.marginals)

    @fork_safe
    def annotate(self, rows: Source, level: float = DEFAULT_LEVEL, reasons: bool = False) -> pl.DataFrame:
        """Return the rows with their predictions added as columns.

        Parameters
        ----------
        rows
            New rows, in any form that `predict` takes.
        level
            The level of the intervals, as in `predict_interval`.
        reasons
            Whether to add the three largest shares of each prediction, as text.

        Returns
        -------
        polars.DataFrame
            The rows as given; `prediction`; `prediction_low` and `prediction_high` if the model has intervals, or each
            class's probability; any reasons; and, if any row needs one, a `warning`.
        """
        check_level(level)
        table, target = self.encoder.to_table(rows), self.target
        values = self.encoder.read(table)
        outputs, bounds, warnings = self._compute_and_warn(values, level)
        warnings += prediction_warnings.check_cells(self.encoder, table, values)
        columns = annotation.build_prediction_columns(target, self._convert_to_predictions(outputs))
        if bounds is not None:
            columns += annotation.build_bound_columns(target, bounds)
        if target.labels:
            columns += annotation.build_probability_columns(target, self.network.probabilities(outputs))
        if reasons:
            classes = self.decide(outputs) if target.labels else None
            columns += self.explainer.build_reason_columns(values, outputs, classes)
        if warnings:
            columns.append(prediction_warnings.as_column(warnings, len(values)))
        return annotation.append_columns(table.frame, columns)

    def compute_outputs_from_values(self, values: Array) -> Array:
        """Compute the outputs for values that the encoder has already read, (rows, fields), and give no warnings."""
        x = self.encoder.encode(values)
        outputs = self.network.outputs(x)
        prediction_warnings.require_finite(self.network, self.domain, x, outputs)
        return outputs

    def compute_bounds_from_values(self, values: Array, level: float = DEFAULT_LEVEL) -> Array:
        """Compute the intervals for values that are already read, (rows, targets, 2), and give no warnings."""
        if not self.intervals:
            raise StudioError(self.no_intervals_reason)
        return self.intervals.compute_bounds(self.network, self.encoder.encode(values), level)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model alone, with no table, as a .rbf file. It warns first if centres are training rows.

        Parameters
        ----------
        path
            Where to write it.
        force
            Whether to replace any file. If not, only an empty file or an earlier model that is not write-protected is
            replaced.
        """
        check_output(Path(path), describe_unless_model, force)
        for note in self.notes:
            if note.code == "centres-are-rows":
                warn(note)
        with archive.writing(Path(path), model="model") as writer:
            writer.put("model", self.to_record())

    def _find_class_of_two(self, label: object) -> int:
        index, n_classes = decisions.find_class(self.target, label), len(self.target.labels)
        if n_classes != 2:
            raise StudioError(f"A threshold lies between two classes, and this model has {n_classes:,}. Use costs.")
        return index

    def _compute_and_warn(self, values: Array, level: float | None = None) -> _Answers:
        """Compute the outputs and, given a level, any intervals. Warn about rows whose predictions are unreliable."""
        x, network = self.encoder.encode(values), self.network
        sums = network.sums(x)
        outputs = sums if network.link is None else network.link.apply(sums)
        prediction_warnings.require_finite(network, self.domain, x, outputs)
        warnings = [
            *prediction_warnings.check_inputs(self.encoder, self.input_ranges, values),
            *prediction_warnings.check_distances(self.domain, x),
            *prediction_warnings.check_outputs(self.target, self.target_ranges, outputs),
        ]
        for warning in warnings:
            warning.warn()
        bounds = self.intervals.compute_bounds(network, x, level, sums) if level and self.intervals else None
        return _Answers(outputs, bounds, warnings)

    def _convert_to_predictions(self, outputs: Array) -> Array:
        """Return the labels that are decided on or, for regression, the outputs, as a vector if there is one."""
        if self.target.labels:
            return np.asarray(self.target.classes[self.decide(outputs)])
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def load(path: str | os.PathLike[str]) -> Model:
    """Load a trained model.

    Parameters
    ----------
    path
        A .rbf file, which holds either a model alone or a project.

    Returns
    -------
    Model
        The model, ready to predict. If one of its bases is missing or has changed, a `StudioError` is raised instead.
    """
    with archive.reading(Path(path)) as reader:
        name = reader.manifest["model"]
        model = Model.from_record(reader.get(name), Path(path).name) if name else None
    if not model:
        raise StudioError(f"{path} holds no trained model. Open it in the window and press Train.")
    if model.unusable_reason:
        raise StudioError(model.unusable_reason)
    return model


def describe_unless_model(path: Path) -> str:
    """Describe a file that saving a model must not overwrite. Return "" for an undamaged model that was saved alone."""
    with suppress(StudioError), archive.reading(path) as reader:
        if reader.manifest["project"]:
            return "a project"
        Model.from_record(reader.get(reader.manifest["model"]), path.name)
        if not reader.zip.testzip():
            return ""
    if archive.is_rbf_file(path.resolve()):
        return "a damaged file, or one from a newer RBF Studio"
    return describe_by_suffix(path)
