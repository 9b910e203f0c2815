"""The working of each moment of a run: its formula, and then the same with the run's own numbers."""

import math
from collections.abc import Iterable

import numpy as np

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.training.training_result import Draft
from rbfstudio.views.playback import PlaybackFrame
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import named

_SAME_WIDTH = 1e-8
"""Two widths within this relative tolerance differ only by rounding."""


def working(moment: PlaybackFrame, scene: Scene, readout: Readout) -> tuple[str, str]:
    """`scene` is the moment's own. Centres are in the table's units, and distances and widths in scaled ones."""
    now, before, model = moment.now, moment.before, scene.model
    if not model or moment.event == "note":
        formula, _, numbers = moment.formula.partition("; ")
        return formula, numbers
    if isinstance(now, Model):
        if moment.event == "invert":
            rows, columns = now.rows, len(now.network.coefficients)
            shapes = (
                f"Φ is {rows:,} × {columns:,}, so ΦᵀΦ is {columns:,} × {columns:,} and Φ⁺ is {columns:,} × {rows:,}"
            )
            if now.network.tail.n_columns:
                shapes += " (the tail's columns included)"
            return "Φ⁺ = (ΦᵀΦ)⁻¹Φᵀ", shapes
        default = "o = Σᵢ wᵢ·φᵢ + tail" if now.network.tail.n_columns else "o = Σᵢ wᵢ·φᵢ"
        return moment.formula or default, _weights(now, before, readout)
    assert now
    if moment.event == "place":
        return moment.formula, _placing(now, before)
    if moment.event == "assign":
        return "row → the centre that claims it", _assigning(now, before, scene)
    if moment.event == "activate":
        return model.network.hidden.basis.method.plugin.formula or "Φ = φ(‖x − t‖ / σ)", _activating(model, scene)
    assert now.widths is not None
    if moment.unit is None:
        return moment.formula, f"σ = {_vector(now.widths.reshape(len(now.centres), -1).mean(axis=1))}"
    return _work_out_width(moment.formula, moment.unit, now.widths[moment.unit].mean(), moment.neighbours()[1])


def _work_out_width(formula: str, unit: int, width: float, distances: Array) -> tuple[str, str]:
    """Show how a unit's width follows from the distances to its neighbours, by whichever average gives that width."""
    name, texts = named("σ", unit), [figure(distance) for distance in distances]
    if math.isclose(width, np.sqrt(np.mean(distances**2)), rel_tol=_SAME_WIDTH):
        squares = _some((f"{text}²" for text in texts), " + ")
        return formula, f"{name} = √(({squares}) / {len(texts)}) = {figure(width)}"
    if math.isclose(width, np.mean(distances), rel_tol=_SAME_WIDTH):
        return "σᵢ = Σₖ ‖tᵢ − tₖ‖ / P", f"{name} = ({_some(texts, ' + ')}) / {len(texts)} = {figure(width)}"
    return formula, f"{name} = {figure(width)}, from the distances {_some(texts)}"


def _placing(now: Draft, before: Draft | Model | None) -> str:
    """The centre that moved furthest, or else the first that is new."""
    earlier = before.centres if isinstance(before, Draft) and before.widths is None else now.centres[:0]
    moving = earlier.shape == now.centres.shape
    unit = int(abs(now.centres - earlier).sum(axis=1).argmax()) if moving else min(len(earlier), len(now.centres) - 1)
    rows = "" if now.groups is None else f", with {counted(int((now.groups == unit).sum()), 'row')},"
    if moving:
        return (
            f"{named('t', unit)}{rows} moves furthest: {_point(now, earlier[unit])} → {_point(now, now.centres[unit])}"
        )
    return f"{named('t', unit)}{rows} is at {_point(now, now.centres[unit])}"


def _assigning(now: Draft, before: Draft | Model | None, scene: Scene) -> str:
    assert now.groups is not None and now.rows is not None
    former = before.groups if isinstance(before, Draft) else None
    if former is None or former.shape != now.groups.shape or not len(changed := np.flatnonzero(former != now.groups)):
        units, sizes = np.unique(now.groups, return_counts=True)
        return "rows: " + _some(f"{named('t', unit)} has {size:,}" for unit, size in zip(units, sizes, strict=True))
    row, units = now.rows[changed[0]], np.array([now.groups[changed[0]], former[changed[0]]])
    new, old = np.linalg.norm(scene.encoded(np.array([row])) - now.centres[units], axis=1)
    to, fro = (named("t", unit) for unit in units)
    compared = f"‖x − {to}‖ = {figure(new)} {'<' if new < old else '≥'} ‖x − {fro}‖ = {figure(old)}"
    return f"row {row + 1:,} goes from {fro} to {to}: {compared}"


def _activating(model: Model, scene: Scene) -> str:
    hidden, x = model.network.hidden, scene.seen[0]
    r = hidden.radii(x[None])[0]
    unit = int(abs(r - 1).argmin())  # One that is neither on the row nor out of its reach.
    width = hidden.widths[unit]
    ratio = figure(r[unit]) if width.ndim else f"{figure(r[unit] * width)} / {figure(width)}"
    value = figure(hidden.basis.at(r[[unit]])[0]) + ", before normalising" * hidden.normalised
    return f"row {scene.drawn[0] + 1:,}: {named('φ', unit)} = φ({ratio}) = {value}"


def _weights(now: Model, before: Draft | Model | None, readout: Readout) -> str:
    """The weights of the last output, or the one that changed most."""
    names, weights = readout.names(now.target), readout.shown(now.target, now.network.coefficients)
    if not (isinstance(before, Model) and before is not now and before.network.hidden is now.network.hidden):
        return f"to {names[-1]}: w = {_vector(weights[:, -1])}"
    former = readout.shown(now.target, before.network.coefficients)
    column, output = np.unravel_index(abs(weights - former).argmax(), weights.shape)
    change = f"{figure(former[column, output])} → {figure(weights[column, output])}"
    return f"{named('w', int(column))} to {names[output]} changes most: {change}"


def _point(draft: Draft, x: Array) -> str:
    values = zip(draft.encoder.fields, draft.encoder.decode(x[None])[0], strict=True)
    return f"({_some((field.text(value) for field, value in values if not np.isnan(value)), most=3)})"


def _vector(numbers: Array) -> str:
    return f"({_some(map(figure, numbers[:7]))})"


def _some(texts: Iterable[str], between: str = ", ", most: int = 6) -> str:
    texts = list(texts)
    return between.join(texts if len(texts) <= most else [*texts[:most], "…"])
