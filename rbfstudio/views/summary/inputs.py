"""Each input column's importance to a network, and its partial dependence curve."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.data.fields import Field, format_number
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

ROUNDING = 1e-12
"""A relative change that is smaller than this is only rounding error."""

_GRID_POINTS = 12
"""Each column is tried at this many of its quantiles, or at this many levels."""

_MIN_ROWS, _MAX_ROWS, _MAX_PRODUCTS = 8, 96, 3e9
"""The curves are averaged over as many rows as this number of multiplications allows, which take about 0.3 seconds."""

_PRODUCTS_PER_VALUE = 40
"""Encoding an input, or evaluating a curve or a basis, takes about as long as this many multiplications."""

_MAX_COLUMNS = 100
"""Of more columns than this, only those most correlated with the predictions are measured."""

_MADE_UP_ROWS = 1000
"""A model that has no table is measured on this many made-up rows."""


@dataclass(frozen=True, eq=False)
class InputEffect:
    """How a network's predictions depend on one column.

    Attributes
    ----------
    importance
        The column's share of the importance: that of the model's score if it has one, or else its `swing`.
    swing
        How far the predictions move when only this column changes, as a root mean square. It includes interactions
        (it is the root of Sobol's total effect), and the columns' swings sum to 1.
    grid, curve
        Values of the column, (points,), and the mean prediction or class probabilities at each, (points, outputs).
        Both are empty if the column was not measured, or has no effect.
    """

    field: Field
    importance: float
    swing: float
    grid: Array
    curve: Array

    def describe(self, model: Model) -> str:
        """Say how much the column matters, and between which values it moves the output that it moves most."""
        text = f"{self.field.name}: {self.importance:.0%} of the inputs' importance"
        if len(self.grid) < 2 or not self.swing:
            return text
        swings = np.ptp(self.curve, axis=0)
        output = find_notable_class(model) if len(model.target.labels) == 2 else int(swings.argmax())
        curve, name = self.curve[:, output], model.target.outputs[output]
        ends = [
            f"{f'{curve[i]:.0%}' if model.target.labels else format_number(curve[i])} at "
            + self.field.format_value(self.grid[i])
            for i in (curve.argmin(), curve.argmax())
        ]
        subject = f"chance of {name}" if model.target.labels else name
        return f"{text}\nThe average predicted {subject} goes from {ends[0]} to {ends[1]}."


def find_notable_class(model: Model) -> int:
    """Return the rarer of two classes, which is usually the one of interest."""
    return 1 - int(np.ravel(model.baseline)[0])


def predict_from_sums(model: Model, sums: Array) -> Array:
    """Convert the network's sums to class probabilities, or to numbers in the targets' units: (rows, outputs)."""
    network = model.network
    if model.target.labels:
        return network.probabilities(sums)
    return network.link.apply(sums) if network.link else sums


def compute_output_scales(model: Model, predictions: Array) -> Array:
    """Return the divisors that make the outputs comparable. Probabilities already are."""
    if model.target.labels:
        return np.ones(predictions.shape[1])
    stds, sizes = predictions.std(axis=0), abs(predictions).max(axis=0)
    return np.asarray(np.where(stds > ROUNDING * sizes, stds, np.maximum(sizes, 1)))


def measure_inputs(model: Model, values: Array, predictions: Array) -> tuple[InputEffect, ...]:
    """Measure the effect of each of `encoder.used_fields`, by setting it to each value of a grid in a few rows.

    Parameters
    ----------
    values, predictions
        A sample of rows, (rows, fields), and the result of `predict_from_sums` for them.
    """
    encoder, scales = model.encoder, compute_output_scales(model, predictions)
    sources = np.unique(encoder.sources).tolist()
    measured = sources if len(sources) <= _MAX_COLUMNS else _screen_columns(model, values, predictions / scales)
    n_rows = np.clip(_MAX_PRODUCTS / (len(measured) * _GRID_POINTS * _count_products(model)), _MIN_ROWS, _MAX_ROWS)
    # Rows at evenly spaced ranks of the prediction stand for the table better than as many random ones.
    ranked = np.lexsort((predictions.max(axis=1), predictions.argmax(axis=1)))
    rows = values[ranked[np.unique(((np.arange(int(n_rows)) + 0.5) / int(n_rows) * len(values)).astype(int))]]
    results = dict.fromkeys(sources, (0.0, np.empty(0), predictions[:0]))
    for source in measured:
        grid, weights = _choose_grid(encoder.fields[source], values[:, source])
        varied = np.tile(rows, (len(grid), 1))
        varied[:, source] = np.repeat(grid, len(rows))
        outputs = predict_from_sums(model, model.network.sums(encoder.encode(varied))).reshape(len(grid), len(rows), -1)
        deviations = (outputs - np.average(outputs, axis=0, weights=weights)) / scales
        swing = np.sqrt(np.average((deviations**2).mean(axis=(1, 2)), weights=weights))
        if ROUNDING < swing < np.inf:
            results[source] = float(swing), grid[~np.isnan(grid)], outputs.mean(axis=1)[~np.isnan(grid)]
    total = sum(swing for swing, _, _ in results.values()) or 1
    return tuple(
        InputEffect(encoder.fields[i], swing / total, swing / total, *curve) for i, (swing, *curve) in results.items()
    )


def make_up_rows(model: Model) -> Array:
    """Draw values, (rows, fields), for a model that has no table. Each column has its training distribution."""
    fractions = np.random.default_rng(0).random((_MADE_UP_ROWS, len(model.encoder.fields)))
    return model.input_summary.marginals.compute_values(model.encoder, fractions)


def _choose_grid(field: Field, column: Array) -> tuple[Array, Array]:
    """Choose the values at which to try a column, and the share of the rows that each stands for. NaN may be one."""
    known = column[~np.isnan(column)]
    grid, counts = np.unique(known, return_counts=True)
    if len(grid) > _GRID_POINTS and field.levels:
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_GRID_POINTS])
        grid, counts = grid[commonest], counts[commonest]
    elif len(grid) > _GRID_POINTS:
        # The outer points lie well into the tails, so that a column that is nearly constant still varies.
        edges = (1 - np.cos(np.linspace(0, np.pi, _GRID_POINTS + 1))) / 2
        grid, merged = np.unique(np.quantile(known, (edges[1:] + edges[:-1]) / 2), return_inverse=True)
        counts = np.bincount(merged, np.diff(edges)) * len(known)
    if len(known) < len(column):
        return np.r_[grid, np.nan], np.r_[counts, len(column) - len(known)]
    return grid, counts


def _screen_columns(model: Model, values: Array, predictions: Array) -> list[int]:
    """Return the fields that have an input, or its distance from its mean, most correlated with the predictions."""
    x, centred = model.encoder.encode(values), predictions - predictions.mean(axis=0)
    x = x - x.mean(axis=0)
    scores = sum(np.linalg.norm(part.T @ centred, axis=1) / (part.std(axis=0) + 1e-300) for part in (x, abs(x)))
    return list(dict.fromkeys(model.encoder.sources[np.argsort(-scores)].tolist()))[:_MAX_COLUMNS]


def _count_products(model: Model) -> float:
    """Estimate the work of predicting one row, in multiplications."""
    network = model.network
    work = _PRODUCTS_PER_VALUE * (network.centres.shape[1] + network.tail.n_products) + network.coefficients.size
    for group in network.hidden.groups:
        work += len(group) * (group.n_dimensions + _PRODUCTS_PER_VALUE)
        if group.projection is not None or group.curves is not None:
            work += group.n_features * (group.n_dimensions + _PRODUCTS_PER_VALUE)
    return float(work)
