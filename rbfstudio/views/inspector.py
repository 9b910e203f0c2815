"""One unit, or one point's prediction, as lines of numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.core.editing import unit_edits
from rbfstudio.core.network import Network
from rbfstudio.data.fields import figure
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Reading, Units, named

Part = Literal["", "heading", "centre", "width", "weight", "row", "unit"]

_WIDTHS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "σ": (lambda sigma: sigma, lambda sigma: sigma),
    "MATLAB's spread": (
        lambda sigma: sigma * math.sqrt(2 * math.log(2)),
        lambda spread: spread / math.sqrt(2 * math.log(2)),
    ),
    "γ of scikit-learn": (lambda sigma: 1 / (2 * sigma**2), lambda gamma: 1 / math.sqrt(2 * gamma)),
    "ε of SciPy": (lambda sigma: 1 / (sigma * math.sqrt(2)), lambda epsilon: 1 / (epsilon * math.sqrt(2))),
}
"""A round Gaussian's width by each of its names: from σ, and back."""


@dataclass(frozen=True)
class InspectorLine:
    """A line of the inspector. `index` says which field, name of the width, output, row or unit the `part` is.

    `number` is the value unrounded. `bar`, from −1 to 1, is its size beside its fellows.
    """

    name: str
    value: str = ""
    beside: str = ""
    part: Part = ""
    index: int = 0
    number: float = 0
    bar: float = 0
    place: int | None = None


def of_unit(scene: Scene, unit: int, readout: Readout) -> list[InspectorLine]:
    assert scene.units
    units, model = scene.units, scene.units.model
    encoder, network, sized = model.encoder, model.network, units.learned != "centres"
    centre, extents = encoder.decode(network.centres[[unit]])[0], units.extents(unit)
    lines = [InspectorLine(f"Centre of {named('φ', unit)}", "at", "width" * sized, "heading")]
    for source, first in zip(*np.unique(encoder.sources, return_index=True), strict=True):
        field, extent = encoder.fields[source], extents[first]
        beside = (
            ""
            if field.levels or not sized
            else f"± {figure(extent)}{' days' * (field.kind == 'date')}"
            if extent < 1e100
            else "ignored"
        )
        part: Part = "centre" if field.kind == "number" else ""
        lines.append(InspectorLine(field.name, field.text(centre[source]), beside, part, source, centre[source]))
    if sized:
        plain = not (encoder.offset.any() or (encoder.scale != 1).any()) and network.hidden.projection is None
        lines.append(InspectorLine("Width" if plain else "Width, in scaled units", part="heading"))
        sigma, is_round = _sigma(network, unit), not np.ptp(network.widths[unit]) and network.hidden.projection is None
        gaussian = is_round and network.hidden.basis.is_gaussian
        for i, (name, (to, _)) in enumerate(list(_WIDTHS.items())[: 4 if gaussian else 1]):
            lines.append(InspectorLine(name if is_round else "mean σ", figure(to(sigma)), "", "width", i, to(sigma)))
    if units.learned == "weights":
        weights = readout.shown(model.target, network.weights[unit])
        lines.append(InspectorLine("Weight to", part="heading"))
        for i, (name, weight) in enumerate(zip(readout.names(model.target), weights, strict=True)):
            bar, place = weight / (abs(weights).max() or 1), readout.place(model.target, i)
            lines.append(InspectorLine(name, figure(weight), "", "weight", i, weight, bar * (len(weights) > 1), place))
    if scene.model and len(scene.values):
        rows, distances, sampled = scene.nearest_rows(unit, 5)
        lines.append(
            InspectorLine("Nearest drawn rows" if sampled else "Nearest rows", "target", "r" * sized, "heading")
        )
        for row, r in zip(rows.tolist(), distances, strict=True):
            truth = scene.truth[row, scene.output]
            place = int(truth) if scene.classes and not np.isnan(truth) else None
            target = "" if np.isnan(truth) else figure(truth) if place is None else scene.classes[place]
            lines.append(InspectorLine(f"row {row + 1:,}", target, f"{r:.2f}" * sized, "row", row, place=place))
    return lines


def of_reading(units: Units, reading: Reading, readout: Readout, output: int) -> list[InspectorLine]:
    """Each unit's share of a shown `output`, and the tail's, the largest first."""
    model, network = units.model, units.model.network
    shares = readout.shown(model.target, reading.shares)[:, output]
    total, place = shares.sum(), readout.place(model.target, output)
    answer = "" if place is None else f"{reading.answers[place]:.1%}"
    if readout.threshold is not None:
        answer = f"→ {int(total > readout.threshold)}"
    lines, largest = [], abs(shares[: network.units or None]).max() or 1
    for column in np.argsort(-abs(shares), kind="stable").tolist():
        share, unit = shares[column], column < network.units
        if unit or share:
            beside = f"φ {reading.activations[column]:.3f}" if unit else ""
            own = int(units.leaning[column]) if unit and units.classed else None
            bar = max(-1, min(1, share / largest))
            name, value = column_name(model, column), _signed(share)
            lines.append(InspectorLine(name, value, beside, "unit" if unit else "", column, share, bar, own))
    return [InspectorLine("Sum", _signed(total), answer, "heading", number=total), *lines]


def retyped(model: Model, unit: int, line: InspectorLine, number: float) -> Network:
    """The network in which a line of the unit's centre or width reads `number`."""
    network, encoder = model.network, model.encoder
    if line.part == "width":
        if not number > 0:
            raise StudioError("A width must be a number above 0.")
        return unit_edits.resized(network, unit, list(_WIDTHS.values())[line.index][1](number) / _sigma(network, unit))
    given = encoder.encode(np.where(np.arange(len(encoder.fields)) == line.index, number, np.nan)[None])[0]
    return unit_edits.moved(network, unit, np.where(encoder.sources == line.index, given, network.centres[unit]))


def unit_in_brief(units: Units, unit: int, readout: Readout, reading: Reading | None) -> str:
    model, name = units.model, named("φ", unit)
    lines = [f"{name} = {figure(reading.activations[unit])}" if reading else name]
    if units.classed:
        lines[0] += f", in {model.target.outputs[units.leaning[unit]]}"
    if units.learned == "weights":
        weights, names = readout.shown(model.target, model.network.weights[unit]), readout.names(model.target)
        lines += [f"weight to {names[i]}: {figure(weights[i])}" for i in np.argsort(-abs(weights))[:3]]
    return "\n".join(lines)


def column_name(model: Model, column: int) -> str:
    """Return the name of a column of the design matrix, which is a unit or a term of the tail."""
    encoder, network = model.encoder, model.network
    if column < network.units:
        return named("φ", column)

    def name_input(index: int) -> str:
        field, code = encoder.fields[encoder.sources[index]], encoder.codes[index]
        return field.name if code < 0 else f"{field.name} = {field.levels[code]}"

    return network.tail.name_column(column - network.units, name_input)


def typed_number(text: str) -> float:
    number = Parameter("value", float, 0.0, Range(-1e100, 1e100)).parse(text.replace("−", "-"))
    assert isinstance(number, float | int)
    return float(number)


def _sigma(network: Network, unit: int) -> float:
    return float(np.exp(np.log(network.widths[unit]).mean()))


def _signed(number: float) -> str:
    size = abs(number)
    return ("−" if number < 0 else "+") + (
        f"{size:.4f}" if 5e-5 <= size < 1 else f"{size:.0e}" if 0 < size < 1 else figure(size)
    )
