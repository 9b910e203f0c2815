"""What the views show of a table and a model, worked out once for all of them."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rbfstudio.data.fields import Field, spelling, values_of
from rbfstudio.data.table import Table
from rbfstudio.errors import listening
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array
from rbfstudio.views.units import Learned, Units

MAX_DRAWN = 2500
_PASSING = 2_000_000
"""The most cells of Φ that are worth computing for something that is on the screen for a moment."""


@dataclass(frozen=True, eq=False)
class Scene:
    """`model` is None unless it predicts this table's target from columns that the table has.

    values     (rows, fields), with NaN for gaps
    axes       the fields that can be plotted, the two that tell the target best first
    truth      (rows, targets): places in `classes`, or numbers; NaN for gaps
    drawn      the rows to plot: all, or a fair sample
    seen       those rows as the model's inputs
    guessed    what the model makes of them, in the form of the truth
    predicted  likewise for every row, unless that would take too long for a passing network
    output     which of several numeric targets the colours and the curves are of
    """

    table: Table
    model: Model | None
    units: Units | None
    fields: tuple[Field, ...]
    values: Array
    axes: list[int]
    classes: tuple[str, ...]
    truth: Array
    drawn: Array
    seen: Array
    guessed: Array | None = None
    predicted: Array | None = None
    output: int = 0

    @property
    def target(self) -> str:
        """The name of the one that is shown, if there is any."""
        return "".join(self.table.names("target")[self.output :][:1])

    @property
    def sized(self) -> bool:
        """Whether there is a model whose units have their widths."""
        return bool(self.model and self.units and self.units.learned != "centres")

    @property
    def weighted(self) -> bool:
        return bool(self.model and self.units and self.units.learned == "weights")

    @cached
    def scale(self) -> tuple[float, float] | None:
        """The values of the numeric target that the ends of a colour scale stand for."""
        if self.classes or not self.target:
            return None
        values = self.truth[self.drawn, self.output] if len(self.drawn) or not self.units else self.units.leaning
        values = values[np.isfinite(values)]
        low, high = np.quantile(values, [0.01, 0.99], method="nearest") if len(values) else (0, 1)
        return float(low), float(high)

    @cached
    def wrong(self) -> Array:
        """The drawn rows of the wrong class, or with an error above three times the root mean square of them all."""
        if self.guessed is None:
            return np.empty(0, int)
        errors = np.nan_to_num(abs(self.guessed - self.truth[self.drawn])[:, self.output])
        typical = np.linalg.norm(errors) / max(1, len(errors)) ** 0.5
        return np.asarray(self.drawn[errors > (0 if self.classes else 3 * typical + 1e-9 * np.ptp(self.scale or 0))])

    def encoded(self, rows: Array | slice) -> Array:
        assert self.model
        return self.model.encoder.encode(self.values[rows])

    def nearest_rows(self, unit: int, count: int) -> tuple[Array, Array, bool]:
        """The rows nearest to a unit's centre, their distances in its widths, and whether only the drawn were tried."""
        assert self.model
        hidden = self.model.network.hidden
        rows = np.arange(len(self.values)) if len(self.values) * hidden.centres.shape[1] <= _PASSING else self.drawn
        x = self.seen if len(rows) == len(self.drawn) else self.encoded(rows)
        r = hidden.only(np.array([unit])).radii(x)[:, 0]
        nearest = np.argsort(r, kind="stable")[:count]
        return rows[nearest], r[nearest], len(rows) < len(self.values)

    def showing(self, model: Model | None, learned: Learned = "weights", steady: bool = False) -> "Scene":
        """The same rows with a network that is only passing. If `steady`, its units keep their colours and order."""
        if not model:
            return replace(self, model=None, units=None, seen=self.seen[:0], guessed=None, predicted=None)
        same = self.model and model.encoder is self.model.encoder
        seen = self.seen if same else model.encoder.encode(self.values[self.drawn])
        units = replace(self.units, model=model) if steady and self.units else Units.of(model, seen, learned)
        guessed = predicted = None
        if learned == "weights" and len(self.values) * max(1, *model.network.centres.shape) <= _PASSING:
            guessed = (predicted := _answers(model, model.encoder.encode(self.values)))[self.drawn]
        elif learned == "weights":
            guessed = _answers(model, seen)
        return replace(self, model=model, units=units, seen=seen, guessed=guessed, predicted=predicted)


def survey(table: Table, task: Task, model: Model | None) -> Scene:
    trained, targets = model, table.names("target")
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

    drawn = np.sort(np.random.default_rng(0).choice(len(table), min(len(table), MAX_DRAWN), replace=False))
    axes = _rank_axes(fields, [fields.index(field) for field in usable], values[drawn], truth[drawn, 0], bool(classes))
    seen = model.encoder.encode(values[drawn]) if model else np.empty((0, 0))
    units = Units.of(trained, seen) if trained else None
    scene = Scene(table, model, units, fields, values, axes, classes, truth, drawn, seen)
    if not model:
        return scene
    predicted = _answers(model, model.encoder.encode(values))
    return replace(scene, guessed=predicted[drawn], predicted=predicted)


def _answers(model: Model, x: Array) -> Array:
    outputs = model.network.outputs(x)
    return outputs.argmax(axis=1)[:, None] if model.target.labels else outputs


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
