"""The lines of the inspector, which lists the numbers of one unit or of one point's prediction."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.core.editing import unit_edits
from rbfstudio.core.network import Network
from rbfstudio.data.fields import format_number
from rbfstudio.errors import StudioError
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.plugin.types import Array
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.summary.bundles import explain_unit, name_group
from rbfstudio.views.units import ForwardPass, Units, format_link, format_symbol

Part = Literal["", "heading", "note", "centre", "width", "weight", "row", "unit"]

_WIDTH_CONVERSIONS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "σ": (lambda sigma: sigma, lambda sigma: sigma),
    "MATLAB's spread": (
        lambda sigma: sigma * math.sqrt(2 * math.log(2)),
        lambda spread: spread / math.sqrt(2 * math.log(2)),
    ),
    "γ of scikit-learn": (lambda sigma: 1 / (2 * sigma**2), lambda gamma: 1 / math.sqrt(2 * gamma)),
    "ε of SciPy": (lambda sigma: 1 / (sigma * math.sqrt(2)), lambda epsilon: 1 / (epsilon * math.sqrt(2))),
}
"""For each library's name for the width of an isotropic Gaussian: the conversion from σ, and the one back to σ."""

_N_NEAREST_ROWS = 5
"""How many of the rows nearest to a unit are listed."""

_N_TOOLTIP_WEIGHTS = 3
"""How many of a unit's largest weights its tooltip lists."""

_IGNORED_EXTENT = 1e100
"""A unit that reaches at least this far along an input ignores that input."""


@dataclass(frozen=True)
class InspectorLine:
    """One line of the inspector.

    Attributes
    ----------
    name, value, detail
        The texts of its three columns.
    part, index
        What the line stands for, and the index of that field, width convention, output, row or unit.
    number
        The value before rounding.
    bar
        The length of its bar, from −1 to 1, relative to the largest in its group.
    class_index
        The class whose colour it has, if any.
    """

    name: str
    value: str = ""
    detail: str = ""
    part: Part = ""
    index: int = 0
    number: float = 0
    bar: float = 0
    class_index: int | None = None


def inspect_unit(scene: Scene, unit: int, readout: Readout) -> list[InspectorLine]:
    """List a unit's centre, width, weights, group and nearest rows, as far as training has set them."""
    assert scene.units
    units = scene.units
    has_widths = units.learned != "centres"
    lines = _list_centre(units, unit, has_widths)
    if has_widths:
        lines += _list_width(units.model, unit)
    if units.learned == "weights":
        lines += _list_weights(units.model, unit, readout)
    lines += _list_group(units.model, unit)
    if scene.model and len(scene.values):
        lines += _list_nearest_rows(scene, unit, has_widths)
    return lines


def _list_centre(units: Units, unit: int, has_widths: bool) -> list[InspectorLine]:
    """List the centre's value in each field, and how far the unit reaches along it, in the table's units.

    A unit with an infinite width lists only the inputs that it uses, since its other coordinates mean nothing.
    """
    encoder, network = units.model.encoder, units.model.network
    centre = encoder.decode(network.centres[[unit]])[0]
    extents, is_used = units.compute_extents(unit), units.find_used_inputs(unit)
    used_sources = set(encoder.sources[is_used].tolist())

    def describe_width(i: int) -> str:
        if not has_widths:
            return ""
        if extents[i] >= _IGNORED_EXTENT:
            return "flat here" if encoder.sources[i] in used_sources else "ignored"
        is_date = encoder.is_number[i] and encoder.fields[encoder.sources[i]].kind == "date"
        return f"± {format_number(extents[i])}{' days' if is_date else ''}"

    def list_field(i: int) -> InspectorLine:
        source = int(encoder.sources[i])
        field, value = encoder.fields[source], centre[source]
        detail = describe_width(i) if encoder.is_number[i] else ""
        part: Part = "centre" if encoder.is_number[i] and field.kind == "number" else ""
        return InspectorLine(field.name, field.format_value(value), detail, part, source, np.nan_to_num(value))

    def list_input(i: int) -> InspectorLine:
        value = network.centres[unit, i] * encoder.scale[i] + encoder.offset[i]
        return InspectorLine(encoder.name_input(i), format_number(value), describe_width(i))

    heading = InspectorLine(f"Centre of {format_symbol('φ', unit)}", "at", "width" if has_widths else "", "heading")
    if np.isinf(_get_widths(network, unit)).any():
        inputs = np.flatnonzero(is_used).tolist()
        return [heading, *(list_field(i) if encoder.is_number[i] else list_input(i) for i in inputs)]
    first_inputs = np.unique(encoder.sources, return_index=True)[1]
    if units.is_large and units.inputs:  # This is the diagram's order.
        first_inputs = first_inputs[units.rank_inputs()]
    return [heading, *map(list_field, first_inputs)]


def _list_group(model: Model, unit: int) -> list[InspectorLine]:
    """Describe the unit's group, unless the network is a single group with no curves."""
    hidden, group = model.network.hidden, model.network.hidden.get_group(unit)
    if len(hidden.groups) == 1 and group.curves is None:
        return []
    return [
        InspectorLine(f"Group {hidden.group_indices[unit] + 1} of {len(hidden.groups)}", part="heading"),
        InspectorLine(name_group(group), part="note"),
        InspectorLine("basis", str(group.basis.method)),
        InspectorLine("units", f"{len(group):,}"),
        InspectorLine("input curves", "none" if group.curves is None else "learned"),
    ]


def _list_width(model: Model, unit: int) -> list[InspectorLine]:
    """List the unit's σ and, for an isotropic Gaussian, the same width in other libraries' conventions."""
    encoder, network = model.encoder, model.network
    group, widths = network.hidden.get_group(unit), _get_widths(network, unit)
    if np.isinf(widths).all():
        return []
    is_projected = group.projection is not None or group.curves is not None
    is_scaled = is_projected or encoder.offset.any() or (encoder.scale != 1).any()
    is_isotropic = not is_projected and widths.min() == widths.max()
    name_of_sigma = "σ" if is_isotropic or np.isfinite(widths).sum() == 1 else "mean σ"
    conversions = list(_WIDTH_CONVERSIONS.items())
    if not (is_isotropic and group.basis.is_gaussian):
        conversions = conversions[:1]
    sigma = _get_mean_width(network, unit)
    lines = [InspectorLine("Width, on the scaled inputs" if is_scaled else "Width", part="heading")]
    for i, (name, (from_sigma, _)) in enumerate(conversions):
        width = from_sigma(sigma)
        lines.append(InspectorLine(name if i else name_of_sigma, format_number(width), "", "width", i, width))
    return lines


def _list_weights(model: Model, unit: int, readout: Readout) -> list[InspectorLine]:
    """List the unit's weight to each displayed output."""
    weights = readout.to_displayed(model.target, model.network.weights[unit])
    largest = abs(weights).max() or 1
    lines, link = [InspectorLine("Weight to", part="heading")], model.network.link
    for i, (name, weight) in enumerate(zip(readout.get_output_names(model.target), weights, strict=True)):
        bar = weight / largest if len(weights) > 1 else 0.0
        detail = "log scale" if link and link.is_exponential[i] else ""
        class_index = readout.get_class_index(model.target, i)
        lines.append(InspectorLine(name, format_number(weight), detail, "weight", i, weight, bar, class_index))
    return lines


def _list_nearest_rows(scene: Scene, unit: int, has_widths: bool) -> list[InspectorLine]:
    """List the rows nearest to the unit's centre, with their targets and their distances in widths."""
    rows, distances, is_sampled = scene.find_nearest_rows(unit, _N_NEAREST_ROWS)
    title = "Nearest plotted rows" if is_sampled else "Nearest rows"
    lines = [InspectorLine(title, "actual", "widths" if has_widths else "", "heading")]
    for row, r in zip(rows.tolist(), distances, strict=True):
        y_true = scene.y_true[row, scene.output]
        class_index = None
        if np.isnan(y_true):
            target = ""
        elif scene.classes:
            class_index = int(y_true)
            target = scene.classes[class_index]
        else:
            target = format_number(y_true)
        distance = f"{r:.2f}" if has_widths else ""
        lines.append(InspectorLine(f"row {row + 1:,}", target, distance, "row", row, class_index=class_index))
    return lines


def inspect_forward_pass(units: Units, reading: ForwardPass, readout: Readout, output: int) -> list[InspectorLine]:
    """List one point's displayed `output`, and then what each unit and tail term adds to it, largest first."""
    model, network = units.model, units.model.network
    contributions = readout.to_displayed(model.target, reading.contributions)[:, output]
    total, value = contributions.sum(), readout.to_displayed(model.target, reading.outputs)[output]
    class_index = readout.get_class_index(model.target, output)
    prediction = ""
    if readout.threshold is not None:
        prediction = f"→ {int(value > readout.threshold)}"
    elif class_index is not None:
        prediction = f"{reading.predictions[class_index]:.1%}"
    lines = [InspectorLine("Sum", _format_signed(total), prediction, "heading", number=total)]
    formula = format_link(network.link, output)
    if formula != "Σ" and not math.isclose(value, total):  # A floor that the sum is above needs no mention.
        lines.insert(0, InspectorLine(f"{format_number(value)} = {formula}", part="heading", number=value))
    # The bars are scaled to the units, or to the tail if there are none.
    largest = abs(contributions[: network.units or None]).max() or 1
    for column in np.argsort(-abs(contributions), kind="stable").tolist():
        contribution, is_unit = contributions[column], column < network.units
        if not (is_unit or contribution):
            continue
        detail = f"φ {reading.activations[column]:.3f}" if is_unit else ""
        unit_class = int(units.centre_predictions[column]) if is_unit and units.has_classes else None
        bar = max(-1, min(1, contribution / largest))
        name, text = get_design_column_name(model, column), _format_signed(contribution)
        part: Part = "unit" if is_unit else ""
        lines.append(InspectorLine(name, text, detail, part, column, contribution, bar, unit_class))
    return lines


def describe_prediction(model: Model, reading: ForwardPass, output: int) -> str:
    """Say what the model predicts for a point: a class with its chance, or a numeric `output` with its interval."""
    if (chosen := reading.predicted_class) is not None:
        names, likeliest = model.target.outputs, int(reading.outputs.argmax())
        text = f"Predicts {names[chosen]} ({reading.predictions[chosen]:.0%})"
        return text if chosen == likeliest else f"{text}: {names[likeliest]} is likelier, but costs less to miss"
    numbers = [reading.predictions[output]]
    if model.intervals:
        numbers += list(model.compute_bounds_from_values(reading.values[None], DEFAULT_LEVEL)[0, output])
    value, *ends = (format_number(number).replace("-", "−") for number in numbers)
    return f"Predicts {value}" + (f"\n{DEFAULT_LEVEL:.0%} interval: {' to '.join(ends)}" if ends else "")


def inspect_rows(scene: Scene, rows: Array) -> list[InspectorLine]:
    """Compare the actual and the predicted target of several rows: their means, or the count of each class."""
    if scene.predicted is None:
        return []
    rows = rows[rows < len(scene.values)]
    pairs = np.c_[scene.y_true[rows, scene.output], scene.predicted[rows, scene.output]]
    pairs = pairs[~np.isnan(pairs[:, 0])]
    if not len(pairs):
        return []
    lines = [InspectorLine(scene.target, "actual", "predicted", "heading")]
    if not scene.classes:
        statistics = {"mean": pairs.mean(axis=0), "lowest": pairs.min(axis=0), "highest": pairs.max(axis=0)}
        return lines + [InspectorLine(name, format_number(a), format_number(b)) for name, (a, b) in statistics.items()]
    actual, predicted = (np.bincount(column, minlength=len(scene.classes)) for column in pairs.T.astype(int))
    for i in np.argsort(-actual, kind="stable").tolist():
        if actual[i] or predicted[i]:
            lines.append(InspectorLine(scene.classes[i], f"{actual[i]:,}", f"{predicted[i]:,}", class_index=i))
    return lines


def apply_typed_value(model: Model, unit: int, line: InspectorLine, number: float) -> Network:
    """Return a copy of the network in which the unit's centre or width, as shown on `line`, is `number`."""
    network, encoder = model.network, model.encoder
    if line.part == "width":
        if not number > 0:
            raise StudioError("A width must be a number above 0.")
        _, to_sigma = list(_WIDTH_CONVERSIONS.values())[line.index]
        return unit_edits.resize_unit(network, unit, to_sigma(number) / _get_mean_width(network, unit))
    values = np.where(np.arange(len(encoder.fields)) == line.index, number, np.nan)
    encoded = encoder.encode(values[None])[0]
    return unit_edits.move_unit(network, unit, np.where(encoder.sources == line.index, encoded, network.centres[unit]))


def describe_unit_briefly(units: Units, unit: int, readout: Readout, reading: ForwardPass | None) -> str:
    """Return a unit's tooltip: its activation at the current point, its class, its rows and its largest weights."""
    model, name = units.model, format_symbol("φ", unit)
    lines = [f"{name} = {format_number(reading.activations[unit])}" if reading else name]
    if units.has_classes:
        lines[0] += f", centred in {model.target.outputs[units.centre_predictions[unit]]}"
    if units.summary and units.summary.model is model:
        lines.append(explain_unit(units.summary, unit))
    if units.learned == "weights":
        weights, names = (
            readout.to_displayed(model.target, model.network.weights[unit]),
            readout.get_output_names(model.target),
        )
        lines += [
            f"weight to {names[i]}: {format_number(weights[i])}" for i in np.argsort(-abs(weights))[:_N_TOOLTIP_WEIGHTS]
        ]
    return "\n".join(lines)


def get_design_column_name(model: Model, column: int) -> str:
    """Return the name of a column of the design matrix, which is a unit or a term of the tail."""
    network = model.network
    if column < network.units:
        return format_symbol("φ", column)
    return network.tail.name_column(column - network.units, model.encoder.name_input)


def parse_typed_number(text: str) -> float:
    """Parse a number that the user typed. Raise `StudioError` if it is not one, or is too large."""
    number = Parameter("value", float, 0.0, Range(-1e100, 1e100)).parse(text.replace("−", "-"))
    assert isinstance(number, float | int)
    return float(number)


def _get_widths(network: Network, unit: int) -> Array:
    """Return the unit's width in each dimension of its group."""
    group, member = network.hidden.locate(unit)
    return np.asarray(network.hidden.groups[group].widths_by_dimension[member])


def _get_mean_width(network: Network, unit: int) -> float:
    """Return the geometric mean of the unit's finite widths."""
    widths = _get_widths(network, unit)
    return float(np.exp(np.log(widths[widths < np.inf]).mean()))


def _format_signed(number: float) -> str:
    """Format a number with its sign, using four decimals below 1, or an exponent if those would all be 0."""
    sign = "−" if number < 0 else "+"
    size = abs(number)
    if 5e-5 <= size < 1:
        return f"{sign}{size:.4f}"
    if 0 < size < 1:
        return f"{sign}{size:.0e}"
    return sign + format_number(size)
