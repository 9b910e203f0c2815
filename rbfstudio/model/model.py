"""A trained model: a network with all that it needs to take raw rows and answer in the table's own terms."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.territory import Territory
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.examples import Target
from rbfstudio.data.fields import Field
from rbfstudio.data.sources import Source
from rbfstudio.data.table import Habit, free_name
from rbfstudio.errors import StudioError, listed, warn
from rbfstudio.model import archive
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import at
from rbfstudio.plugin.types import Array
from rbfstudio.plugin.versions import Saved

GIVES_AWAY = ", which anyone who has the saved model can read."
"""How the note ends that says that centres are training rows."""

_ENCODING = ("sources", "codes", "fill", "offset", "scale", "pivot", "softness")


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
    territory: Territory
    curve: Array
    notes: tuple[str, ...] = ()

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
        x = self.encoder.encode(self.encoder.read(rows))
        outputs = self._outputs(x)
        _warn_of(self.territory.outside(x))
        return outputs

    def activations(self, rows: Source) -> Array:
        """Φ, (rows, units)."""
        return self.network.hidden.activations(self.encoder.encode(self.encoder.read(rows)))

    def annotate(self, rows: Source) -> pl.DataFrame:
        """The rows as given, then `prediction`, each class's probability and, if any row needs one, a `warning`."""
        table = self.encoder.table(rows)
        values = self.encoder.read(table)
        x = self.encoder.encode(values)
        outputs = self._outputs(x)
        if len(self.target.names) > 1:
            added = {f"prediction_{name}": column for name, column in zip(self.target.names, outputs.T, strict=True)}
        else:
            added = {"prediction": self._decide(outputs)}
        if self.target.labels:
            chances = self.network.probabilities(outputs).round(6).T
            added |= {f"probability_{name}": column for name, column in zip(self.target.outputs, chances, strict=True)}
        columns = [pl.Series(name, column) for name, column in added.items()]

        far = self.territory.far(x)
        _warn_of(np.flatnonzero(far))
        doubts = {"far from every centre": far} | {
            f"unseen {n}": u for n, u in self.encoder.unseen(table, values).items()
        }
        if marks := [pl.when(pl.Series(rows)).then(pl.lit(text)) for text, rows in doubts.items() if rows.any()]:
            joined = pl.concat_str(marks, separator="; ", ignore_nulls=True).replace("", None)
            columns.append(pl.select(warning=joined).to_series())
        frame = table.frame
        for column in columns:
            frame = frame.with_columns(column.alias(free_name(column.name, frame.columns)))
        return frame

    def respond(self, values: Array) -> Array:
        """`outputs`, for rows that the encoder has already read, and with no warnings."""
        return self._outputs(self.encoder.encode(values))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model alone, with no table, as a .rbf file."""
        with archive.writing(Path(path), model="model") as writer:
            writer.put("model", self.record())

    def record(self) -> archive.Record:
        """The model as plain values and arrays."""
        network, hidden = self.network, self.network.hidden
        return {
            "recipe": self.recipe.settings(),
            "target": asdict(self.target),
            "rows": self.rows,
            "baseline": self.baseline,
            "reach": self.territory.reach,
            "curve": self.curve,
            "notes": self.notes,
            "fields": [asdict(field) for field in self.encoder.fields],
            "offered": self.encoder.offered,
            **{name: getattr(self.encoder, name) for name in _ENCODING},
            "centres": hidden.centres,
            "widths": hidden.widths,
            "projection": hidden.projection,
            "basis": str(hidden.basis.method),
            "signature": hidden.basis.signature,
            **({} if hidden.basis.fingerprint is None else {"fingerprint": hidden.basis.fingerprint}),
            "normalised": hidden.normalised,
            "tail": network.tail,
            "coefficients": network.coefficients,
            "spread": network.spread,
            "sharpness": network.sharpness,
        }

    @staticmethod
    def from_record(record: archive.Record, file: str) -> "Model":
        """Its basis need not be there: see `lack`."""
        basis = Saved(record["basis"], record["signature"], record.get("fingerprint"), file)
        hidden = HiddenLayer(record["centres"], record["widths"], basis, record["projection"], record["normalised"])
        fields = tuple(
            Field(field["name"], field["kind"], tuple(field["levels"]), Habit(**field["habit"]))
            for field in record["fields"]
        )
        model = Model(
            Network(hidden, record["tail"], record["coefficients"], record["spread"], record["sharpness"]),
            Encoder(fields, tuple(record["offered"]), *(record[name] for name in _ENCODING)),
            Target(tuple(record["target"]["names"]), tuple(record["target"]["labels"])),
            Recipe.of(record["recipe"]),
            record["rows"],
            record["baseline"],
            Territory(hidden.centres, record["reach"]),
            record["curve"],
            tuple(record["notes"]),
        )
        if not model.lack:  # Predicting a row of gaps shows now, and not in use, whether the parts fit together.
            model.respond(np.full((1, len(fields)), np.nan)).reshape(1, len(model.target.outputs))
        return model

    def _outputs(self, x: Array) -> Array:
        outputs = self.network.outputs(x)
        if not np.isfinite(outputs).all():
            row, plugin = np.argwhere(~np.isfinite(outputs))[0, 0], self.network.hidden.basis.method.plugin
            if not self.territory.far(x[row, None])[0]:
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


def _warn_of(far: Array) -> None:
    if len(far):
        rows = f"Row {far[0] + 1} lies" if len(far) == 1 else f"Rows {listed(far + 1)} lie"
        warn(f"{rows} far from every centre, where the network can only guess.")


def load(path: str | os.PathLike[str]) -> Model:
    """The model of a .rbf file, whether it was saved alone or in a project."""
    with archive.reading(Path(path)) as reader:
        if not reader.manifest["model"]:
            raise StudioError(f"{path} holds no trained model. Open it in the window and press Train.")
        model = Model.from_record(reader.get(reader.manifest["model"]), Path(path).name)
    if model.lack:
        raise StudioError(model.lack)
    return model
