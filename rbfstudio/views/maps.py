"""A network's response over a plane, and each unit's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.tiles import slices
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.views.plane import Span
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.section import Section

FINE, ROUGH = 1.5e8, 4e6
"""The work that a map may take: at rest, and in a frame of a drag."""

MAX_PARTS = 60


@dataclass(frozen=True, eq=False)
class Map:
    """Arrays of (y, x) cells over `spans`.

    value       the winning class's place, or the numeric output
    confidence  how far the winner's probability exceeds the runner-up's, or 1; 0 where no output passes a threshold
    boundary    how much of each cell a line between the regions covers
    """

    spans: Sequence[Span]
    value: Array
    confidence: Array
    boundary: Array


@dataclass(frozen=True, eq=False)
class Curves:
    """Along `x`: the `answers`, which are the class probabilities or the numeric output, and for some `units` their
    `parts` of one output, w·φ(x).
    """

    x: Array
    answers: Array
    units: Array
    parts: Array


def decision_map(
    respond: Callable[[Array], Array],
    scene: Scene,
    readout: Readout,
    spans: Sequence[Span],
    size: tuple[int, int],
    work: float = FINE,
) -> Map:
    """About a cell for each pixel of `size`, or fewer for a costly network. `respond` takes points to outputs."""
    assert scene.model
    model, network = scene.model, scene.model.network
    breadth = network.centres.shape[1] + len(network.spread)
    shrink = min(1, (work / (network.units + 100 + 20 * breadth) / (size[0] * size[1])) ** 0.5)
    nx, ny = (max(16, round(pixels * shrink)) for pixels in size)
    layers = np.empty((3, ny, nx))
    for strip in slices(ny, max(4, 2**16 // (nx * breadth))):
        # With a cell more on every side, for the slopes.
        cells = np.arange(-1, nx + 1) / nx, np.arange(strip.start - 1, strip.stop + 1) / ny
        ticks = [low + (high - low) * (c + 0.5 / n) for (low, high), c, n in zip(spans, cells, (nx, ny), strict=True)]
        points = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
        outputs = np.nan_to_num(respond(points)).reshape(len(ticks[1]), nx + 2, -1)
        outputs = outputs[..., scene.output :]
        layers[:, strip] = np.array(np.broadcast_arrays(*_regions(model, readout, outputs)))[:, 1:-1, 1:-1]
    layers[2] *= shrink**0.5  # A coarse cell is far wider than the line.
    return Map(spans, *layers)


def response_curves(section: Section, scene: Scene, readout: Readout, span: Span) -> Curves:
    """With the parts of the units that add most: each to its own class, or else to the output that is shown."""
    assert scene.model
    network, target, along = scene.model.network, scene.model.target, np.linspace(*span, 400)
    x = section.lift(along[:, None])
    outputs = np.nan_to_num(network.outputs(x))
    weights = readout.shown(target, network.weights)
    own = (
        network.outputs(network.centres).argmax(axis=1)
        if target.labels and not readout.merges(target)
        else scene.output
    )
    parts = network.hidden.activations(x) * weights[np.arange(network.units), own]
    units = np.argsort(-abs(parts).max(axis=0), kind="stable")[:MAX_PARTS]
    if readout.threshold is None or not target.labels:
        answers = network.probabilities(outputs) if target.labels else outputs[:, [scene.output]]
    else:
        passed = readout.shown(target, outputs) > readout.threshold
        answers = 1.0 * (np.c_[~passed, passed] if readout.merges(target) else passed)
    return Curves(along, answers, units, parts[:, units])


def pictures(section: Section, model: Model, units: Array, spans: Sequence[Span], size: int) -> Array:
    """Each unit's response over the map, from 0 to 1: (units, size, size) from the top, or (units, size) along one."""
    hidden = model.network.hidden.only(units)
    if section.smooth:  # A unit narrower than a pixel or two would be hit or missed by chance.
        pixels = size * (np.ptp(section.outlines(hidden), axis=1) / np.ptp(spans, axis=1)).min(axis=1)
        hidden = replace(hidden, widths=(hidden.widths.T * np.fmax(1, 3.5 / np.maximum(pixels, 1e-100))).T)
    ticks = [np.linspace(*spans[0], size), *(np.linspace(*span, size)[::-1] for span in spans[1:])]
    phi = section.responses(hidden, np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(spans))).T
    # Each against its own range, so that a wide unit still shows where it is, but not so far that a flat one does.
    low, high = phi.min(axis=1, keepdims=True), phi.max(axis=1, keepdims=True)
    least = 0.3 * np.ptp(hidden.basis.signature[:11]) + 1e-300
    levels = (1 - (high - phi) / np.maximum(high - low, least)).clip(0) * np.minimum(
        abs(phi).max(axis=1, keepdims=True) / least, 1
    )
    # A power keeps a wide unit from filling its picture.
    levels **= np.clip(1 / (1.001 - levels.mean(axis=1, keepdims=True)) - 0.5, 1, 3)
    return np.asarray(np.nan_to_num(levels)).reshape(len(units), *[size] * len(spans))


def _regions(model: Model, readout: Readout, grid: Array) -> tuple[Array | float, ...]:
    """A map's three layers, from outputs over a grid of (y, x) cells."""
    target, threshold = model.target, readout.threshold
    if threshold is None:
        return _contest(model.network, grid) if target.labels else (grid[..., 0], 1, 0)
    shown = readout.shown(target, grid)
    lead = (shown.max(axis=2) if target.labels else shown[..., 0]) - threshold
    boundary = _line(abs(lead), np.hypot(*np.gradient(lead)))
    if readout.merges(target):
        return lead > 0, 1, boundary
    return shown.argmax(axis=2) if target.labels else shown[..., 0], lead > 0, boundary


def _contest(network: Network, grid: Array) -> tuple[Array, Array, Array]:
    outputs = grid.reshape(-1, grid.shape[2])
    cells, first, others = np.arange(len(outputs)), outputs.argmax(axis=1), outputs.copy()
    others[cells, first] = -np.inf
    second = others.argmax(axis=1)

    def lead(of: Array) -> Array:
        of = of.reshape(outputs.shape)
        return np.asarray(of[cells, first] - of[cells, second]).reshape(grid.shape[:2])

    boundary = _line(lead(outputs), np.hypot(*map(lead, np.gradient(grid, axis=(0, 1)))))
    return first.reshape(grid.shape[:2]), lead(network.probabilities(outputs)), boundary


def _line(lead: Array, slope: Array) -> Array:
    """A lead over its slope is the distance to the boundary, in cells: that gives a smooth line."""
    return np.asarray(np.clip(1.1 - lead / (slope + 1e-100), 0, 1))
