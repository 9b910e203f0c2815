"""A trained model: a network with all that it needs to take raw rows and answer in the table's own terms."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.encoder import Encoder, forget_dropped_levels
from rbfstudio.data.fields import Field
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.type_inference import forced_kind
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.sources import Source
from rbfstudio.data.table import ColumnFormat, free_name, is_pattern
from rbfstudio.data.targets import Target
from rbfstudio.data.writers.overwriting import check_output, kind_by_name
from rbfstudio.errors import StudioError
from rbfstudio.model import archive, prediction_warnings
from rbfstudio.model.prediction_warnings import PredictionWarning
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.schema import ABOVE_ZERO, LARGEST, as_record, built, numbers, places, require, saved_notes, value
from rbfstudio.plugin.basis import BETWEEN, PROBES
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.method import at
from rbfstudio.plugin.types import Array
from rbfstudio.plugin.versions import Saved

_ENCODING = ("sources", "codes", "fill", "offset", "scale", "pivot", "softness")
_FURTHEST = 1e153
"""The square of a distance much beyond this overflows."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`recipe` has every choice filled in. `baseline` is the best guess, over the `rows` seen, that needs no inputs.

    `curve` has a row for each check of the refinement, if there was one: passes, training loss and validation loss.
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

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.target.names)}: {self.recipe}>"

    @property
    def classes(self) -> Array | None:
        """The sorted labels, which is the order of outputs and probabilities; None for regression."""
        return self.target.classes if self.target.labels else None

    @property
    def lack(self) -> str:
        """Why it cannot predict yet, if it came from a file and its basis is missing or has changed."""
        basis = self.network.hidden.basis
        return basis.lack if isinstance(basis, Saved) else ""

    def predict(self, rows: Source) -> Array:
        """The labels as they were given, or numbers in the target's units: (rows,), or (rows, targets) for several."""
        return self._decide(self.outputs(rows))

    def predict_proba(self, rows: Source) -> Array:
        """Each class's probability, (rows, classes)."""
        if not self.target.labels:
            raise StudioError("This model predicts numbers, so it has no class probabilities.")
        return self.network.probabilities(self.outputs(rows))

    def outputs(self, rows: Source) -> Array:
        """The output layer's sums, (rows, outputs)."""
        return self._checked_outputs(self.encoder.read(rows))[0]

    def activations(self, rows: Source) -> Array:
        """Φ, (rows, units)."""
        return self.network.hidden.activations(self.encoder.encode(self.encoder.read(rows)))

    @fork_safe
    def annotate(self, rows: Source) -> pl.DataFrame:
        """The rows as given, then `prediction`, each class's probability and, if any row needs one, a `warning`."""
        table = self.encoder.table(rows)
        values = self.encoder.read(table)
        outputs, doubts = self._checked_outputs(values)
        if len(self.target.names) > 1:
            added = {f"prediction_{name}": column for name, column in zip(self.target.names, outputs.T, strict=True)}
        else:
            added = {"prediction": self._decide(outputs)}
        if self.target.labels:
            chances = self.network.probabilities(outputs).round(6).T
            added |= {f"probability_{name}": column for name, column in zip(self.target.outputs, chances, strict=True)}
        columns = [pl.Series(name, column) for name, column in added.items()]

        for field, unseen in self.encoder.unseen(table, values).items():
            if unseen.any():
                text = f"unseen {field.name}" + (" (or too rare to learn)" if "" in field.levels else "")
                doubts.append(PredictionWarning(text, np.flatnonzero(unseen)))
        for note in table.notes:
            if (
                note.code == "unreadable-cells"
                and note.rows is not None
                and forced_kind(self.encoder.kinds, note.column)
            ):
                doubts.append(PredictionWarning(f"unreadable {note.column}", note.rows))
        if doubts:
            columns.append(prediction_warnings.as_column(doubts, len(values)))
        frame = table.frame
        for column in columns:
            frame = frame.with_columns(column.alias(free_name(column.name, frame.columns)))
        return frame

    def respond(self, values: Array) -> Array:
        """`outputs`, for rows that the encoder has already read, and with no warnings."""
        return self._outputs(self.encoder.encode(values))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model alone, with no table, as a .rbf file.

        It replaces only an empty file or an earlier model that is not write-protected, unless `force` is given.
        """
        check_output(Path(path), unless_model, force)
        with archive.writing(Path(path), model="model") as writer:
            writer.put("model", self.record())

    def record(self) -> archive.Record:
        """The model as plain values and arrays."""
        network, hidden = self.network, self.network.hidden
        return {
            "recipe": self.recipe.settings(),
            "target": as_record(self.target),
            "rows": self.rows,
            "baseline": self.baseline,
            "reach": self.domain.reach,
            "curve": self.curve,
            "notes": self.notes,
            "note_codes": [note.code for note in self.notes],
            "input_ranges": self.input_ranges.stacked(),
            "target_ranges": self.target_ranges.stacked(),
            "fields": [as_record(field) for field in self.encoder.fields],
            "offered": self.encoder.offered,
            **{name: getattr(self.encoder, name) for name in _ENCODING},
            "centres": hidden.centres,
            "widths": hidden.widths,
            "projection": hidden.projection,
            "basis": str(hidden.basis.method),
            "signature": hidden.basis.signature,
            **({} if hidden.basis.fingerprint is None else {"fingerprint": hidden.basis.fingerprint}),
            "normalised": hidden.normalised,
            "tail": network.tail.name,
            "coefficients": network.coefficients,
            "spread": network.spread,
            "sharpness": network.sharpness,
        }

    @staticmethod
    def from_record(record: archive.Record, file: str) -> "Model":
        """Its basis need not be there: see `lack`."""
        encoder, target = _stored_encoder(record), _stored_target(record)
        network = _stored_network(record, encoder, len(target.outputs), file)
        classes = len(target.labels)
        model = Model(
            network,
            encoder,
            target,
            Recipe.of(value(record, "recipe", dict[str, Any])),
            value(record, "rows", int),
            places(record, "baseline", below=classes) if classes else numbers(record, "baseline", len(target.names)),
            TrainingDomain(network.centres, value(record, "reach", float)),
            numbers(record, "curve", None, 3, gaps=True),
            Ranges(*numbers(record, "input_ranges", 2, len(encoder.fields), gaps=True)),
            Ranges(*numbers(record, "target_ranges", 2, len(target.names), gaps=True)),
            saved_notes(record),
        )
        require(0 <= model.domain.reach <= _FURTHEST, "'reach' is out of range")
        require(np.isfinite(model.curve[:, 0]).all(), "'curve' holds a gap in its passes")
        if not model.lack:  # Predicting a row of gaps shows now, and not in use, whether the numbers make sense.
            typical = encoder.encode(np.full((1, len(encoder.fields)), np.nan))
            require(np.isfinite(network.outputs(typical)).all(), "its network gives no finite value for a typical row")
        return model

    def _checked_outputs(self, values: Array) -> tuple[Array, list[PredictionWarning]]:
        """The outputs, and the reasons to doubt some of them, each of which is also warned of."""
        x = self.encoder.encode(values)
        outputs = self._outputs(x)
        doubts = [
            *prediction_warnings.of_inputs(self.encoder, self.input_ranges, values),
            *prediction_warnings.of_distances(self.domain, x),
            *prediction_warnings.of_outputs(self.target, self.target_ranges, outputs),
        ]
        for doubt in doubts:
            doubt.warn()
        return outputs, doubts

    def _outputs(self, x: Array) -> Array:
        outputs = self.network.outputs(x)
        if not np.isfinite(outputs).all():
            row, plugin = np.argwhere(~np.isfinite(outputs))[0, 0], self.network.hidden.basis.method.plugin
            if not len(self.domain.far_rows(x[row, None])):
                raise plugin.fault(f"gave NaN or an infinity for row {row + 1}")
            raise StudioError(
                f"Row {row + 1} cannot be predicted: it lies so far from the training rows that the {plugin} "
                f"gives no finite value{'' if plugin.built_in else at(plugin.file, plugin.line)}."
            )
        return outputs

    def _decide(self, outputs: Array) -> Array:
        if self.target.labels:
            return np.asarray(self.target.classes[outputs.argmax(axis=1)])
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def build_tail(name: Tail, encoder: Encoder) -> PolynomialTail:
    """Build the tail of this name on an encoder's inputs. Its terms follow from these two, so files need no more."""
    categories = np.where(encoder.codes >= 0, encoder.sources, -1)
    return PolynomialTail(name, len(categories), categories)


def _stored_encoder(record: archive.Record) -> Encoder:
    fields = tuple(
        built(Field, field, column_format=_stored_format(json.dumps(field["habit"]))) for field in record["fields"]
    )
    require(len({field.name for field in fields}) == len(fields), "two inputs have the same name")
    require(not any(is_pattern(field.name) for field in fields), "an input has a name that no column can have")
    sources = places(record, "sources", None, below=len(fields))
    codes = places(record, "codes", len(sources), low=-1)
    levels = np.array([len(field.levels) for field in fields])[sources]
    categories = np.array([field.kind == "category" for field in fields])[sources]
    fitting = (codes < levels) & ((codes >= 0) == categories) & (categories == (levels > 0))
    require(len(sources) and fitting.all(), "the inputs do not fit their fields")
    lows = {"scale": ABOVE_ZERO, "softness": 0}
    arrays = (numbers(record, name, len(sources), low=lows.get(name, -LARGEST)) for name in _ENCODING[2:])
    fields = forget_dropped_levels(fields, sources, codes)  # Format 1 kept their names.
    return Encoder(fields, value(record, "offered", tuple[str, ...]), sources, codes, *arrays)


@lru_cache
def _stored_format(saved: str) -> ColumnFormat:
    """From its JSON. Thousands of fields may share one."""
    return built(ColumnFormat, json.loads(saved))


def _stored_target(record: archive.Record) -> Target:
    target: Target = value(record, "target", Target)
    names, labels = target.names, target.labels
    require(not any(map(is_pattern, names)), "a target has a name that no column can have")
    require(len(target.column_formats) in (0, len(names)), "'habits' does not fit the targets")
    classes = len(names) == 1 < len(labels) and len(set(map(type, labels))) == 1
    require(
        (classes if labels else names) and len(set(labels or names)) == len(target.outputs), "'target' is not sound"
    )
    return target


def _stored_network(record: archive.Record, encoder: Encoder, outputs: int, file: str) -> Network:
    inputs = len(encoder.sources)
    fingerprint = numbers(record, "fingerprint", len(BETWEEN), gaps=True) if "fingerprint" in record else None
    basis = Saved(value(record, "basis", str), numbers(record, "signature", len(PROBES), gaps=True), fingerprint, file)
    centres = numbers(record, "centres", None, inputs, low=-_FURTHEST, high=_FURTHEST)
    projection = None if record["projection"] is None else numbers(record, "projection", inputs, None)
    axes = inputs if projection is None else projection.shape[1]
    require(axes, "'projection' is empty")
    shape = (len(centres), axes) if np.ndim(record.get("widths", 0)) == 2 else (len(centres),)
    widths = numbers(record, "widths", *shape, low=ABOVE_ZERO)
    hidden = HiddenLayer(centres, widths, basis, projection, value(record, "normalised", bool))
    tail = build_tail(value(record, "tail", Tail), encoder)
    columns = len(centres) + tail.n_columns
    coefficients, spread = numbers(record, "coefficients", columns, outputs), numbers(record, "spread", outputs, low=0)
    return Network(hidden, tail, coefficients, spread, value(record, "sharpness", float | None))


def load(path: str | os.PathLike[str]) -> Model:
    """The model of a .rbf file, whether it was saved alone or in a project."""
    with archive.reading(Path(path)) as reader:
        name = reader.manifest["model"]
        model = Model.from_record(reader.get(name), Path(path).name) if name else None
    if not model:
        raise StudioError(f"{path} holds no trained model. Open it in the window and press Train.")
    if model.lack:
        raise StudioError(model.lack)
    return model


def unless_model(path: Path) -> str:
    """Say what a file seems to be, unless it is an undamaged model that was saved alone."""
    with suppress(StudioError), archive.reading(path) as reader:
        if reader.manifest["project"]:
            return "a project"
        Model.from_record(reader.get(reader.manifest["model"]), path.name)
        if not reader.zip.testzip():
            return ""
    return "a damaged file, or one from a newer RBF Studio" if archive.holds(path.resolve()) else kind_by_name(path)
