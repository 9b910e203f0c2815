"""Charts of how a network measures distance along its numeric inputs, for the lesson on `auto`."""

import numpy as np

from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import Chart, Series

_PATH_POINTS = 101


def plot_distances(model: Model, values: Array) -> Chart:
    """Plot how far a row travels, in widths and averaged over the units, as each input crosses its range."""
    lines = []
    for index, field in enumerate(model.encoder.fields):
        x, by_group = _trace_distances(model, values, index)
        lines.append(Series(field.name, "line", np.c_[x, np.vstack(by_group).mean(axis=0)]))
    return Chart("", "the input's value", "distance, in widths", tuple(lines))


def plot_learned_curve(model: Model, values: Array, column: str) -> Chart:
    """Plot the learned curve of one input, for the group of units that bends it most, beside a straight line."""
    x, by_group = _trace_distances(model, values, [field.name for field in model.encoder.fields].index(column))
    curves = [100 * total / total[-1] for distances in by_group if (total := distances.sum(axis=0))[-1]]
    straight = np.linspace(0, 100, len(x))
    most_bent = max(curves, key=lambda curve: abs(curve - straight).max(), default=straight)
    lines = Series("textbook", "line", np.c_[x, straight]), Series("learned", "line", np.c_[x, most_bent])
    return Chart("", column, "share of the distance (%)", lines)


def _trace_distances(model: Model, values: Array, index: int) -> tuple[Array, list[Array]]:
    """Move one input across its range, with the others at their means.

    Returns
    -------
    x, distances
        The input's values, (points,), and for each group the distance covered so far in widths, (units, points).
    """
    path = np.tile(values.mean(axis=0), (_PATH_POINTS, 1))
    path[:, index] = np.linspace(values[:, index].min(), values[:, index].max(), _PATH_POINTS)
    distances = []
    for group in model.network.hidden.groups:
        z = group.project(model.encoder.encode(path))
        strides = np.diff(z, axis=0, prepend=z[:1]) / group.widths_by_dimension[:, None]
        distances.append(np.linalg.norm(strides, axis=2).cumsum(axis=1))
    return path[:, index], distances
