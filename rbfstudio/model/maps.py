"""A network's response over one or two columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.tiles import slices
from rbfstudio.model.model import Model
from rbfstudio.model.plane import Plane, Span
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Map:
    """Arrays of (y, x) cells over `spans`.

    value       the winning class's place, or the first output
    confidence  how far the winner's probability exceeds the runner-up's; 1 for numbers
    boundary    how much of each cell a line between the classes covers
    """

    spans: Sequence[Span]
    value: Array
    confidence: Array
    boundary: Array


def decision_map(plane: Plane, model: Model, spans: Sequence[Span], size: tuple[int, int]) -> Map:
    """About a cell for each pixel of `size`, or fewer for a network that is costly to evaluate."""
    network, respond = model.network, _responder(plane, model)
    breadth = network.centres.shape[1] + len(network.spread)
    shrink = min(1, (1.5e8 / (network.units + 20 * breadth) / (size[0] * size[1])) ** 0.5)
    nx, ny = (max(16, round(pixels * shrink)) for pixels in size)
    layers = np.empty((3, ny, nx))
    for strip in slices(ny, max(4, 2**16 // (nx * breadth))):
        # With a cell more on every side, for the slopes.
        cells = np.arange(-1, nx + 1) / nx, np.arange(strip.start - 1, strip.stop + 1) / ny
        ticks = [low + (high - low) * (c + 0.5 / n) for (low, high), c, n in zip(spans, cells, (nx, ny), strict=True)]
        outputs = respond(np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)).reshape(len(ticks[1]), nx + 2, -1)
        found = _contest(network, outputs) if model.target.labels else np.broadcast_arrays(outputs[..., 0], 1, 0)
        layers[:, strip] = np.array(found)[:, 1:-1, 1:-1]
    return Map(spans, *layers)


def response_curves(plane: Plane, model: Model, span: Span) -> tuple[Array, Array]:
    """Points along one column, and at each the class probabilities or the first output."""
    x = np.linspace(*span, 600)
    outputs = _responder(plane, model)(x[:, None])
    return x, model.network.probabilities(outputs) if model.target.labels else outputs[:, :1]


def _contest(network: Network, grid: Array) -> tuple[Array, Array, Array]:
    """The winner, its confidence and the boundary, from outputs over a grid of (y, x) cells."""
    outputs = grid.reshape(-1, grid.shape[2])
    cells, first, others = np.arange(len(outputs)), outputs.argmax(axis=1), outputs.copy()
    others[cells, first] = -np.inf
    second = others.argmax(axis=1)

    def lead(of: Array) -> Array:
        of = of.reshape(outputs.shape)
        return np.asarray(of[cells, first] - of[cells, second]).reshape(grid.shape[:2])

    # The winner's lead over its slope is the distance to the boundary, in cells: that gives a smooth line.
    slope = np.hypot(*map(lead, np.gradient(grid, axis=(0, 1))))
    boundary = np.clip(1.1 - lead(outputs) / (slope + 1e-100), 0, 1)
    return first.reshape(grid.shape[:2]), lead(network.probabilities(outputs)), boundary


def _responder(plane: Plane, model: Model) -> Callable[[Array], Array]:
    """From points of the plane to outputs. The inputs that are not shown follow their linear trend along those that
    are, and so stay near the rows.
    """
    scene, encoder = plane.scene, model.encoder
    shown = np.isin(encoder.sources, plane.axes)
    rows = encoder.encode(scene.values[scene.drawn]) if len(scene.drawn) else model.network.centres
    middle = rows.mean(axis=0) if len(rows) else (encoder.fill - encoder.offset) / encoder.scale
    trend = np.linalg.lstsq((rows - middle)[:, shown], rows - middle, rcond=None)[0]

    def respond(points: Array) -> Array:
        values = np.zeros((len(points), len(scene.fields)))
        for axis, along in zip(plane.axes, points.T, strict=True):
            levels = len(scene.fields[axis].levels)
            values[:, axis] = along.round().clip(0, levels - 1) if levels else along
        given = encoder.encode(values)[:, shown]
        x = middle + (given - middle[shown]) @ trend
        x[:, shown] = given
        return np.nan_to_num(model.network.outputs(x))

    return respond
