"""What the views show of a table and a model, worked out once for all of them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rbfstudio.data.fields import Field, spelling, values_of
from rbfstudio.data.table import Table
from rbfstudio.errors import listening
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array, Task

MOST_DRAWN = 2500


@dataclass(frozen=True, eq=False)
class Units:
    """The hidden units as people see them.

    centres  (units, fields), in the table's own units
    leaning  what the network predicts at each centre: a place in the labels, or its first output
    ranking  the units from the strongest weights to the weakest, the classes taking turns
    profile  φ from the centre outwards, stretched to run from 0 to 1
    """

    model: Model
    centres: Array
    leaning: Array
    ranking: Array
    profile: Array


@dataclass(frozen=True, eq=False)
class Reading:
    """One row's way through the network: its `answers` are the class probabilities, or the predicted numbers."""

    activations: Array
    answers: Array


@dataclass(frozen=True, eq=False)
class Scene:
    """`model` is None unless it predicts this table's target from columns that the table has.

    values     (rows, fields), with NaN for gaps
    axes       the fields that can be plotted, the two that tell the target best first
    truth      (rows, targets): places in `classes`, or numbers; NaN for gaps
    predicted  likewise, by the model
    drawn      the rows to plot: all, or a fair sample
    """

    table: Table
    model: Model | None
    units: Units | None
    fields: tuple[Field, ...]
    values: Array
    axes: list[int]
    classes: tuple[str, ...]
    truth: Array
    predicted: Array | None
    drawn: Array

    def read(self, row: int) -> Reading | None:
        if not self.model or row >= len(self.values):
            return None
        network, x = self.model.network, self.model.encoder.encode(self.values[row : row + 1])
        outputs = network.outputs(x)
        return Reading(
            network.hidden.activations(x)[0], (network.probabilities(outputs) if self.classes else outputs)[0]
        )


def survey(table: Table, task: Task, model: Model | None) -> Scene:
    units, targets = _units(model) if model else None, table.names("target")
    if model and not (
        (list(model.target.names), model.target.task) == (targets, task)
        and all(table.find(field.name) for field in model.encoder.used)
    ):
        model = None
    if model:
        fields, usable = model.encoder.fields, model.encoder.used
    else:
        usable = [Field.of(column, table.frame[column.name]) for column in table.columns if column.role == "input"]
        fields = tuple(usable)

    classes: tuple[str, ...] = ()
    answers = [Field(name) for name in targets]
    if task == "classification" and targets:
        # The model's classes come first, so that they keep their colours when the table gains another.
        present = spelling(table.frame[targets[0]].drop_nulls().unique().sort())
        classes = tuple(dict.fromkeys([*(model.target.outputs if model else ()), *present]))
        answers = [Field(targets[0], "category", classes)]
    with listening():
        values, truth = values_of(table, fields, usable), values_of(table, answers or [Field("")], answers)
    for numbers in (values, truth):
        numbers[abs(numbers) > 1e150] = np.nan

    predicted = None
    if model:
        outputs = model.respond(values)
        predicted = outputs.argmax(axis=1)[:, None] if classes else outputs
    drawn = np.sort(np.random.default_rng(0).choice(len(table), min(len(table), MOST_DRAWN), replace=False))
    axes = _rank_axes(fields, [fields.index(field) for field in usable], values[drawn], truth[drawn, 0], bool(classes))
    return Scene(table, model, units, fields, values, axes, classes, truth, predicted, drawn)


def _units(model: Model) -> Units:
    network = model.network
    outputs = network.outputs(network.centres)
    ranking = np.argsort(-np.linalg.norm(network.weights / (network.spread + 1e-300), axis=1), kind="stable")
    leaning = outputs.argmax(axis=1) if model.target.labels else outputs[:, 0]
    if model.target.labels:
        turn = np.zeros(network.units, int)
        for label in np.unique(leaning):
            own = leaning[ranking] == label
            turn[own] = np.arange(own.sum())
        ranking = ranking[np.argsort(turn, kind="stable")]
    phi = network.hidden.basis.at(np.linspace(0, 2.5, 24))
    return Units(model, model.encoder.decode(network.centres), leaning, ranking, (phi - phi.min()) / (np.ptp(phi) or 1))


def _rank_axes(fields: tuple[Field, ...], usable: list[int], values: Array, truth: Array, classes: bool) -> list[int]:
    """First the pair of quantities on whose coarse grid the target varies least within the cells."""
    quantities = [i for i in usable if fields[i].kind != "category"]
    known = ~np.isnan(truth)
    if len(quantities) <= 2 or known.sum() < 2:
        return list(dict.fromkeys([*quantities, *usable]))
    values, truth = np.nan_to_num(values[known]), truth[known]
    bins = {i: np.searchsorted(np.quantile(values[:, i], [0.2, 0.4, 0.6, 0.8]), values[:, i]) for i in quantities}

    def explained(cell: Array) -> float:
        if classes:
            pairs, counts = np.unique(truth.astype(int) * 25 + cell, return_counts=True)
            return float((counts**2 / np.bincount(cell)[pairs % 25]).sum())
        return float((np.bincount(cell, truth - truth.mean()) ** 2 / np.maximum(np.bincount(cell), 1)).sum())

    likely = sorted(sorted(quantities, key=lambda i: -explained(bins[i]))[:10])
    best = max(combinations(likely, 2), key=lambda pair: explained(5 * bins[pair[0]] + bins[pair[1]]))
    return list(dict.fromkeys([*best, *usable]))
