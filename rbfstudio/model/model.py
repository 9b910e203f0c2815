"""The trained model, which predicts from raw rows in the table's own units, and can be saved and loaded."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.core.network import Network
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.sources import Source
from rbfstudio.data.targets import Target
from rbfstudio.data.writers.overwriting import check_output, describe_by_suffix
from rbfstudio.errors import StudioError, warn
from rbfstudio.model import annotation, archive, decisions, prediction_warnings, records
from rbfstudio.model.intervals import DEFAULT_LEVEL, Intervals, check_level
from rbfstudio.model.intervals_record import read_intervals, write_intervals
from rbfstudio.model.network_record import read_network, write_network
from rbfstudio.model.prediction_warnings import PredictionWarning
from rbfstudio.model.reasons import Explainer
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.schema import as_record, read_floats, read_indices, read_notes, read_value, require
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.method import format_location
from rbfstudio.plugin.types import Array
from rbfstudio.plugin.versions import SavedBasis


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained network, with the encoder for its inputs and the target that gives meaning to its outputs.

    Attributes
    ----------
    recipe
        The settings, with every choice that training made filled in.
    rows
        The number of training rows.
    baseline
        The best constant prediction for those rows: the index of the most frequent class, or each target's mean.
    domain
        The region around the centres in which the training rows lay. A row outside it gets a warning.
    curve
        The learning curve, with a row for each validation check of gradient descent: the passes over the data, the
        training loss and the validation loss. It is empty if the network was not refined.
    input_ranges, target_ranges
        The lowest and highest training values, which are also used for warnings.
    notes
        What the user should know about the data and the training.
    intervals
        What `predict_interval` needs, or None. They hold only for this network.
    """

    network: Network
    encoder: Encoder
    target: Target
    recipe: Recipe
    rows: int
    baseline: Array
    domain: TrainingDomain
    curve: Array
    input_ranges: Ranges
    target_ranges: Ranges
    notes: tuple[Note, ...] = ()
    intervals: Intervals | None = None

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.target.names)}: {self.recipe}>"

    @property
    def classes(self) -> Array | None:
        """The sorted labels, which is the order of outputs and probabilities; None for regression."""
        return self.target.classes if self.target.labels else None

    @property
    def unusable_reason(self) -> str:
        """The reason why a loaded model cannot predict (a basis is missing or has changed), or an empty string."""
        networks = filter(None, [self.network, self.intervals and self.intervals.scale.draws])
        bases = (group.basis for network in networks for group in network.hidden.groups)
        return next(filter(None, (basis.unavailable_reason for basis in bases if isinstance(basis, SavedBasis))), "")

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
        return notes.get("no-intervals") or (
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
        if self.no_intervals_reason:
            raise StudioError(self.no_intervals_reason)
        values = self.encoder.read(rows)
        self._compute_outputs_and_warn(values)
        bounds = self.compute_bounds_from_values(values, level)
        return bounds[:, 0] if len(self.target.names) == 1 else bounds

    def outputs(self, rows: Source) -> Array:
        """Compute the values of the output layer, (rows, outputs): after any link, but before any softmax."""
        return self._compute_outputs_and_warn(self.encoder.read(rows))[0]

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
        outputs, _ = self._compute_outputs_and_warn(values)
        chosen = self.explainer.choose_outputs(label, self.decide(outputs) if self.target.labels else None)
        return self.explainer.explain(values, outputs, chosen).to_frame()

    @cached
    def explainer(self) -> Explainer:
        """What computes the Shapley shares."""
        return Explainer(self.network, self.encoder, self.target, self.input_ranges)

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
        outputs, warnings = self._compute_outputs_and_warn(values)
        warnings += prediction_warnings.check_cells(self.encoder, table, values)
        columns = annotation.build_prediction_columns(target, self._convert_to_predictions(outputs))
        if self.intervals:
            columns += annotation.build_bound_columns(target, self.compute_bounds_from_values(values, level))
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
        return self._compute_finite_outputs(self.encoder.encode(values))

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

    def to_record(self) -> archive.Record:
        """Convert the model to the plain values and arrays that are saved in a file."""
        return {
            "recipe": self.recipe.settings(),
            "target": as_record(self.target),
            "rows": self.rows,
            "baseline": self.baseline,
            "reach": self.domain.reach,
            "curve": self.curve,
            "notes": self.notes,
            "note_codes": [note.code for note in self.notes],
            "input_ranges": self.input_ranges.to_array(),
            "target_ranges": self.target_ranges.to_array(),
            **records.write_encoder(self.encoder),
            **write_network(self.network),
            **write_intervals(self.intervals, self.network),
        }

    @staticmethod
    def from_record(record: archive.Record, file: str) -> "Model":
        """Rebuild a model from a saved record, and check it. `file` is the name to use in messages.

        The plugins of its bases need not be installed: see `unusable_reason`.
        """
        encoder, target = records.read_encoder(record), records.read_target(record)
        network = read_network(record, encoder, target, file)
        if target.labels:
            baseline = read_indices(record, "baseline", below=len(target.labels))
        else:
            baseline = read_floats(record, "baseline", len(target.names))
        model = Model(
            network,
            encoder,
            target,
            Recipe.from_settings(read_value(record, "recipe", dict[str, Any])),
            read_value(record, "rows", int),
            baseline,
            TrainingDomain(network.centres, read_value(record, "reach", float)),
            read_floats(record, "curve", None, 3, unchecked=True),
            Ranges(*read_floats(record, "input_ranges", 2, len(encoder.fields), unchecked=True)),
            Ranges(*read_floats(record, "target_ranges", 2, len(target.names), unchecked=True)),
            read_notes(record),
            read_intervals(record, network, encoder, target, file),
        )
        decisions.name_costs(model.recipe.costs, target)
        require(0 <= model.domain.reach <= records.MAX_DISTANCE, "'reach' is out of range")
        require(np.isfinite(model.curve[:, 0]).all(), "'curve' has a missing value in its passes")
        if not model.unusable_reason:
            # Predicting a row of missing values reveals bad numbers on loading, instead of at the first use.
            typical = encoder.encode(np.full((1, len(encoder.fields)), np.nan))
            require(np.isfinite(network.outputs(typical)).all(), "its network gives no finite value for a typical row")
        return model

    def _find_class_of_two(self, label: object) -> int:
        index, n_classes = decisions.find_class(self.target, label), len(self.target.labels)
        if n_classes != 2:
            raise StudioError(f"A threshold lies between two classes, and this model has {n_classes:,}. Use costs.")
        return index

    def _compute_outputs_and_warn(self, values: Array) -> tuple[Array, list[PredictionWarning]]:
        """Compute the outputs, and warn about rows whose predictions are unreliable. Return the warnings too."""
        x = self.encoder.encode(values)
        outputs = self._compute_finite_outputs(x)
        warnings = [
            *prediction_warnings.check_inputs(self.encoder, self.input_ranges, values),
            *prediction_warnings.check_distances(self.domain, x),
            *prediction_warnings.check_outputs(self.target, self.target_ranges, outputs),
        ]
        for warning in warnings:
            warning.warn()
        return outputs, warnings

    def _compute_finite_outputs(self, x: Array) -> Array:
        """Compute the outputs for encoded rows. If one is not finite, raise an error about the row or the basis."""
        outputs = self.network.outputs(x)
        if np.count_nonzero(np.isfinite(outputs)) < outputs.size:  # For one row, this is faster than `all`.
            row = np.argwhere(~np.isfinite(outputs))[0, 0]
            hidden = self.network.hidden
            is_invalid = ~np.isfinite(hidden.activations(x[row, None])[0])
            group = hidden.get_group(int(is_invalid.argmax())) if len(hidden) else hidden.groups[0]
            plugin = group.basis.method.plugin
            if not len(self.domain.find_far_rows(x[row, None])):
                raise plugin.make_error(f"gave NaN or an infinity for row {row + 1}")
            location = "" if plugin.built_in else format_location(plugin.file, plugin.line)
            raise StudioError(
                f"Row {row + 1} cannot be predicted: it lies so far from the training rows that the {plugin} "
                f"gives no finite value{location}."
            )
        return outputs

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
