"""The rows and the model, prepared once for all the views."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rbfstudio.data.fields import MAX_MAGNITUDE, Field, cells_to_text, extract_values
from rbfstudio.data.table import Table
from rbfstudio.errors import collecting_warnings
from rbfstudio.explore.space import Space
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.types import Array
from rbfstudio.views.summary.effects import Summary
from rbfstudio.views.units import Learned, Units

_MAX_PLOTTED_ROWS = 2500
"""Of a larger table, a random sample of this many rows is plotted."""

_MAX_PREVIEW_CELLS = 2_000_000
"""The largest number of cells of Φ that is worth computing for something that is only briefly on the screen."""

_OUTLIER_RMSES = 3
"""A numeric prediction is marked as wrong if its error is more than this many times the RMSE."""


_BIN_QUANTILES = (0.2, 0.4, 0.6, 0.8)
"""The edges of the bins into which each input is cut to choose the default axes."""

_MAX_AXIS_CANDIDATES = 10
"""Only this many inputs, the best on their own, are tried in pairs as the default axes."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A table and a model, as the arrays that the views plot.

    Attributes
    ----------
    model
        The model, or None unless it predicts this table's target from columns that the table has.
    units
        The model's hidden units. They are there even if the model does not match the table.
    fields, values
        The input fields, and their values, (rows, fields), with NaN for a missing value.
    axes
        The indices of the fields that can be plotted. First come the two numeric ones that matter most to the model
        or, without one, the pair that predicts the target best.
    y_true
        The targets, (rows, targets), as indices into `classes` or as numbers, with NaN for a missing value.
    typical_values
        A typical value for each field, (fields,).
    plotted_rows
        The indices of the rows to plot: all of them, or a random sample.
    plotted_inputs, plotted_predictions
        Those rows encoded as the model's inputs, and their predictions in the same form as the targets.
    predicted
        The predictions for every row, or None if they would take too long for a preview.
    output
        Which of several numeric targets the colours and the curves show.
    """

    table: Table
    model: Model | None
    units: Units | None
    fields: tuple[Field, ...]
    values: Array
    axes: list[int]
    classes: tuple[str, ...]
    y_true: Array
    typical_values: Array
    plotted_rows: Array
    plotted_inputs: Array
    plotted_predictions: Array | None = None
    predicted: Array | None = None
    output: int = 0

    @property
    def target(self) -> str:
        """The name of the displayed target, or "" if there is none."""
        names = self.table.names("target")
        return names[self.output] if self.output < len(names) else ""

    @property
    def has_widths(self) -> bool:
        """Whether there is a model whose units have their widths."""
        return bool(self.model and self.units and self.units.learned != "centres")

    @property
    def has_weights(self) -> bool:
        """Whether there is a model whose weights have been learned."""
        return bool(self.model and self.units and self.units.learned == "weights")

    @cached
    def importances(self) -> Array:
        """How much each field matters to the model, (fields,). They sum to 1, or are all 0 if there is no model."""
        importances = np.zeros(len(self.fields))
        if self.model and self.units and self.units.inputs:
            importances[np.unique(self.model.encoder.sources)] = [effect.importance for effect in self.units.inputs]
        return importances

    @cached
    def colour_range(self) -> tuple[float, float] | None:
        """The range of the colour scale, from the 1st to the 99th percentile of a numeric target, or else None."""
        if self.classes or not self.target:
            return None
        values = (
            self.y_true[self.plotted_rows, self.output]
            if len(self.plotted_rows) or not self.units
            else self.units.centre_predictions
        )
        values = values[np.isfinite(values)]
        low, high = np.quantile(values, [0.01, 0.99], method="nearest") if len(values) else (0, 1)
        return float(low), float(high)

    @cached
    def wrong_rows(self) -> Array:
        """The indices of the plotted rows that are misclassified, or whose error is far above the RMSE."""
        if self.plotted_predictions is None:
            return np.empty(0, int)
        errors = np.nan_to_num(abs(self.plotted_predictions - self.y_true[self.plotted_rows])[:, self.output])
        if self.classes:
            return np.asarray(self.plotted_rows[errors > 0])
        rmse = np.linalg.norm(errors) / max(1, len(errors)) ** 0.5
        rounding = 1e-9 * np.ptp(self.colour_range or 0)  # Without this, an exact fit would have rows marked as wrong.
        return np.asarray(self.plotted_rows[errors > _OUTLIER_RMSES * rmse + rounding])

    def has_model_and_rows_of(self, other: "Scene | None") -> bool:
        """Return whether `other` differs from this scene only in how it ranks or shows things."""
        return other is not None and other.model is self.model and other.values is self.values

    def encode_rows(self, rows: Array | slice) -> Array:
        """Encode these rows as the model's inputs."""
        assert self.model
        return self.model.encoder.encode(self.values[rows])

    def find_nearest_rows(self, unit: int, count: int) -> tuple[Array, Array, bool]:
        """Find the `count` rows nearest to a unit's centre.

        Returns
        -------
        rows, distances
            Their indices, nearest first, and their distances in the unit's widths.
        is_sampled
            Whether the table is so large that only the plotted rows were searched.
        """
        assert self.model
        hidden = self.model.network.hidden
        is_small = (
            len(self.values) * max(hidden.centres.shape[1], hidden.get_group(unit).n_features) <= _MAX_PREVIEW_CELLS
        )
        rows = np.arange(len(self.values)) if is_small else self.plotted_rows
        x = self.plotted_inputs if len(rows) == len(self.plotted_rows) else self.encode_rows(rows)
        r = hidden.select_units(np.array([unit])).radii(x)[:, 0]
        nearest = np.argsort(r, kind="stable")[:count]
        return rows[nearest], r[nearest], len(rows) < len(self.values)

    def with_importances(self, shares: Mapping[str, float]) -> "Scene":
        """Return the scene with its inputs ranked by a score's `shares`, by name, as they are in the verdict."""
        if not (self.units and self.units.inputs and any(shares.values())):
            return self
        inputs = tuple(replace(each, importance=shares.get(each.field.name, 0)) for each in self.units.inputs)
        units = replace(self.units, inputs=inputs)
        return replace(self, units=units, axes=_rank_axes_by_importance(units) if self.model else self.axes)

    def with_model(self, model: Model | None, learned: Learned = "weights", keep_order: bool = False) -> "Scene":
        """Return a scene of the same rows with another model, for a preview during a drag or playback.

        Parameters
        ----------
        model, learned
            The model to show, if any, and the last part of it that training has set.
        keep_order
            Whether the units keep their present colours, order and descriptions.
        """
        if not model:
            return replace(
                self,
                model=None,
                units=None,
                plotted_inputs=self.plotted_inputs[:0],
                plotted_predictions=None,
                predicted=None,
            )
        has_same_encoder = self.model and model.encoder is self.model.encoder
        x = self.plotted_inputs if has_same_encoder else model.encoder.encode(self.values[self.plotted_rows])
        if self.units and (keep_order or (model is self.units.model and learned == self.units.learned)):
            units = replace(self.units, model=model)
        else:
            units = Units.from_model(model, x, learned).with_inputs_of(self.units)
        plotted_predictions = predicted = None
        if learned == "weights" and len(self.values) * max(1, *model.network.centres.shape) <= _MAX_PREVIEW_CELLS:
            predicted = _predict(model, model.encoder.encode(self.values))
            plotted_predictions = predicted[self.plotted_rows]
        elif learned == "weights":
            plotted_predictions = _predict(model, x)
        return replace(
            self,
            model=model,
            units=units,
            plotted_inputs=x,
            plotted_predictions=plotted_predictions,
            predicted=predicted,
        )


def build_scene(table: Table, task: Task, model: Model | None) -> Scene:
    """Build the scene of a table and a model.

    Parameters
    ----------
    table, task
        The rows to show, and whether their target holds classes or numbers.
    model
        The trained model, if any. If it does not match the table, the scene keeps only its units.

    Returns
    -------
    Scene
        The scene, with a prediction for every row if the model matches.
    """
    given_model, targets = model, table.names("target")
    if model and not (
        (list(model.target.names), model.target.task) == (targets, task)
        and all(table.find(field.name) for field in model.encoder.used_fields)
    ):
        model = None
    if model:
        fields, usable = model.encoder.fields, model.encoder.used_fields
    else:
        usable = [
            Field.from_column(column, table.frame[column.name]) for column in table.columns if column.role == "input"
        ]
        fields = tuple(usable)

    classes: tuple[str, ...] = ()
    target_fields = [Field(name) for name in targets]
    if task == "classification" and targets:
        # The model's classes come first, so that they keep their colours when the table gains another.
        present = cells_to_text(table.frame[targets[0]].drop_nulls().unique().sort())
        classes = tuple(dict.fromkeys([*(model.target.outputs if model else ()), *present]))
        target_fields = [Field(targets[0], "category", classes)]
    with collecting_warnings():
        values = extract_values(table, fields, usable)
        y_true = extract_values(table, target_fields or [Field("")], target_fields)
    for numbers in (values, y_true):
        numbers[abs(numbers) > MAX_MAGNITUDE] = np.nan

    n_plotted = min(len(table), _MAX_PLOTTED_ROWS)
    plotted_rows = np.sort(np.random.default_rng(0).choice(len(table), n_plotted, replace=False))
    usable_indices = np.unique(model.encoder.sources).tolist() if model else list(range(len(fields)))
    x = model.encoder.encode(values[plotted_rows]) if model else np.empty((0, 0))
    units = summary = None
    if given_model:
        summary = Summary.measure(given_model, *((values, plotted_rows) if model else (values[:0], plotted_rows[:0])))
        units = Units.from_model(given_model, x, summary=summary)
    if model and units and summary:
        axes = _rank_axes_by_importance(units)
    else:
        axes = _rank_axes(fields, usable_indices, values[plotted_rows], y_true[plotted_rows, 0], bool(classes))
    typical = _find_typical_values(fields, values[plotted_rows], model)
    scene = Scene(table, model, units, fields, values, axes, classes, y_true, typical, plotted_rows, x)
    if not model:
        return scene
    predicted = _predict(model, model.encoder.encode(values))
    return replace(scene, plotted_predictions=predicted[plotted_rows], predicted=predicted)


def _find_typical_values(fields: tuple[Field, ...], rows: Array, model: Model | None) -> Array:
    """Return each field's typical value in these rows, or with no rows what is imputed.

    No row need be like all the medians at once, as in a mixture. Then the nearest values within the data are returned.
    """
    if model and not len(rows):
        return np.asarray(model.encoder.decode(model.encoder.encode(np.full((1, len(fields)), np.nan)))[0])
    values = np.array([_find_typical_value(field, column) for field, column in zip(fields, rows.T, strict=True)])
    if model and (space := Space(model)).is_outside(values[None])[0]:
        return np.where(np.isnan(values + space.typical), values, space.typical)
    return values


def _find_typical_value(field: Field, column: Array) -> float:
    """Return a column's most frequent level or its lower median, or NaN if most rows have no value there."""
    is_missing = np.isnan(column)
    if not len(column) or is_missing.mean() > 0.5:
        return np.nan
    column = column[~is_missing]
    if field.levels:
        return float(np.bincount(column.astype(int)).argmax())
    return float(np.quantile(column, 0.5, method="lower"))


def _predict(model: Model, x: Array) -> Array:
    """Predict class indices, (rows, 1), or numbers, (rows, targets), from encoded rows."""
    outputs = model.network.outputs(x)
    return model.decide(outputs)[:, None] if model.target.labels else outputs


def _rank_axes_by_importance(units: Units) -> list[int]:
    """Order the used fields by importance, after the best two numeric ones, which keep the table's order."""
    summary, encoder = units.summary, units.model.encoder
    assert summary
    ranked, fields = np.unique(encoder.sources)[units.rank_inputs()].tolist(), encoder.fields
    numeric = [i for i in ranked if fields[i].kind != "category"]
    # A column of 0 and 1 would put all the rows on two lines.
    numeric.sort(key=lambda i: len(np.unique(summary.values[:, i])) <= 2)
    return list(dict.fromkeys([*sorted(numeric[:2]), *ranked]))


def _rank_axes(
    fields: tuple[Field, ...], usable: list[int], values: Array, y_true: Array, is_classification: bool
) -> list[int]:
    """Order the usable fields, starting with the numeric pair whose coarse grid explains the target best."""
    numeric = [i for i in usable if fields[i].kind != "category"]
    has_target = ~np.isnan(y_true)
    if len(numeric) <= 2 or has_target.sum() < 2:
        return list(dict.fromkeys([*numeric, *usable]))
    values, y_true = np.nan_to_num(values[has_target]), y_true[has_target]
    bins = {i: np.searchsorted(np.quantile(values[:, i], _BIN_QUANTILES), values[:, i]) for i in numeric}
    n_bins = len(_BIN_QUANTILES) + 1
    n_cells = n_bins**2

    def score_cells(cells: Array) -> float:
        """Score a grouping of the rows by its Gini purity, or by its between-group sum of squares."""
        if is_classification:
            pairs, counts = np.unique(y_true.astype(int) * n_cells + cells, return_counts=True)
            return float((counts**2 / np.bincount(cells)[pairs % n_cells]).sum())
        return float((np.bincount(cells, y_true - y_true.mean()) ** 2 / np.maximum(np.bincount(cells), 1)).sum())

    ranked = sorted(numeric, key=lambda i: -score_cells(bins[i]))
    candidates = sorted(ranked[:_MAX_AXIS_CANDIDATES])
    best = max(combinations(candidates, 2), key=lambda pair: score_cells(n_bins * bins[pair[0]] + bins[pair[1]]))
    return list(dict.fromkeys([*best, *usable]))
