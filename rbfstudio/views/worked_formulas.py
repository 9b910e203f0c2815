"""A worked example for each frame of playback: its formula, and then the same with the run's own numbers."""

import math
from collections.abc import Iterable

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array
from rbfstudio.training.training_result import PartialNetwork
from rbfstudio.views.playback import PlaybackFrame
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import format_link, format_symbol

_SAME_WIDTH = 1e-8
"""Two widths within this relative tolerance differ only by rounding."""

_MAX_ITEMS = 6
"""A longer list of numbers is cut short, to fit on one line."""


def build_worked_example(frame: PlaybackFrame, scene: Scene, readout: Readout) -> tuple[str, str]:
    """Write out a frame's formula, and a worked example of it. `scene` must be the frame's own.

    Returns
    -------
    formula, example
        Two lines of text. Centres are in the table's units, and distances and widths are in scaled units.
    """
    after, before, model = frame.after, frame.before, scene.model
    if not model or frame.event == "note":
        formula, _, numbers = frame.formula.partition("; ")
        return formula, numbers
    if isinstance(after, Model):
        if frame.event == "invert":
            rows, columns = after.rows, len(after.network.coefficients)
            # With fewer rows than columns, ΦᵀΦ has no inverse.
            formula, gram = ("(ΦᵀΦ)⁻¹Φᵀ", "ΦᵀΦ") if rows >= columns else ("Φᵀ(ΦΦᵀ)⁻¹", "ΦΦᵀ")
            side = min(rows, columns)
            shapes = f"Φ is {rows:,} × {columns:,}, so {gram} is {side:,} × {side:,} and Φ⁺ is {columns:,} × {rows:,}"
            if after.network.tail.n_columns:
                shapes += " (the tail's columns included)"
            return f"Φ⁺ = {formula}", shapes
        total = "Σᵢ wᵢ·φᵢ + tail" if after.network.tail.n_columns else "Σᵢ wᵢ·φᵢ"
        default = f"o = {format_link(after.network.link, -1, total)}"
        return frame.formula or default, _describe_weights(after, before, readout)
    assert after
    if frame.event == "place":
        return frame.formula, _describe_placement(after, before)
    if frame.event == "assign":
        return "row → the centre that it is assigned to", _describe_assignment(after, before, scene)
    if frame.event == "activate":
        formula = model.network.hidden.bases[0].method.plugin.formula
        return formula or "Φ = φ(‖x − t‖ / σ)", _describe_activation(model, scene)
    assert after.widths is not None
    widths = np.ma.masked_invalid(after.widths.reshape(len(after.centres), -1)).mean(axis=1).filled(0)
    if frame.unit is None:
        return frame.formula, f"σ = {_format_vector(widths)}"
    return _work_out_width(frame.formula, frame.unit, widths[frame.unit], frame.find_neighbours()[1])


def _work_out_width(formula: str, unit: int, width: float, distances: Array) -> tuple[str, str]:
    """Show how a unit's width follows from the distances to its neighbours, by whichever average gives that width."""
    name, texts = format_symbol("σ", unit), [format_number(distance) for distance in distances]
    if math.isclose(width, np.sqrt(np.mean(distances**2)), rel_tol=_SAME_WIDTH):
        squares = _join_first((f"{text}²" for text in texts), " + ")
        return formula, f"{name} = √(({squares}) / {len(texts)}) = {format_number(width)}"
    if math.isclose(width, np.mean(distances), rel_tol=_SAME_WIDTH):
        return (
            "σᵢ = Σₖ ‖tᵢ − tₖ‖ / P",
            f"{name} = ({_join_first(texts, ' + ')}) / {len(texts)} = {format_number(width)}",
        )
    return formula, f"{name} = {format_number(width)}, from the distances {_join_first(texts)}"


def _describe_placement(after: PartialNetwork, before: PartialNetwork | Model | None) -> str:
    """Describe the centre that moved furthest, or else the first new one."""
    previous = before.centres if isinstance(before, PartialNetwork) and before.widths is None else after.centres[:0]
    is_move = previous.shape == after.centres.shape
    if is_move:
        unit = int(abs(after.centres - previous).sum(axis=1).argmax())
    else:
        unit = min(len(previous), len(after.centres) - 1)
    subject = format_symbol("t", unit)
    if after.assignments is not None:
        subject += f", with {counted(int((after.assignments == unit).sum()), 'row')},"
    position = _format_point(after, after.centres[unit])
    if is_move:
        return f"{subject} moves furthest: {_format_point(after, previous[unit])} → {position}"
    return f"{subject} is at {position}"


def _describe_assignment(after: PartialNetwork, before: PartialNetwork | Model | None, scene: Scene) -> str:
    """Describe the first row that changed cluster or, if there is none, the size of each cluster."""
    assert after.assignments is not None and after.rows is not None
    previous = before.assignments if isinstance(before, PartialNetwork) else None
    if previous is None or previous.shape != after.assignments.shape or np.array_equal(previous, after.assignments):
        units, sizes = np.unique(after.assignments, return_counts=True)
        counts = (f"{format_symbol('t', unit)} has {size:,}" for unit, size in zip(units, sizes, strict=True))
        return "rows: " + _join_first(counts)
    first_changed = np.flatnonzero(previous != after.assignments)[0]
    row = after.rows[first_changed]
    units = np.array([after.assignments[first_changed], previous[first_changed]])
    new_distance, old_distance = np.linalg.norm(scene.encode_rows(np.array([row])) - after.centres[units], axis=1)
    new_name, old_name = (format_symbol("t", unit) for unit in units)
    relation = "<" if new_distance < old_distance else "≥"
    comparison = (
        f"‖x − {new_name}‖ = {format_number(new_distance)} {relation} ‖x − {old_name}‖ = {format_number(old_distance)}"
    )
    return f"row {row + 1:,} goes from {old_name} to {new_name}: {comparison}"


def _describe_activation(model: Model, scene: Scene) -> str:
    """Work out one unit's activation for the first plotted row."""
    hidden, x = model.network.hidden, scene.plotted_inputs[0]
    r = hidden.radii(x[None])[0]
    unit = int(abs(r - 1).argmin())  # A unit about one width away makes the clearest example.
    width = hidden.widths[unit]
    ratio = format_number(r[unit]) if width.ndim else f"{format_number(r[unit] * width)} / {format_number(width)}"
    value = format_number(hidden.get_group(unit).basis.at(r[[unit]])[0])
    if hidden.normalised:
        value += ", before normalising"
    return f"row {scene.plotted_rows[0] + 1:,}: {format_symbol('φ', unit)} = φ({ratio}) = {value}"


def _describe_weights(after: Model, before: PartialNetwork | Model | None, readout: Readout) -> str:
    """Describe the weight that changed most or, if the hidden layer is new, the weights of the last output."""
    names, weights = (
        readout.get_output_names(after.target),
        readout.to_displayed(after.target, after.network.coefficients),
    )
    if not (isinstance(before, Model) and before is not after and before.network.hidden is after.network.hidden):
        return f"to {names[-1]}: w = {_format_vector(weights[:, -1])}"
    previous = readout.to_displayed(after.target, before.network.coefficients)
    column, output = np.unravel_index(abs(weights - previous).argmax(), weights.shape)
    change = f"{format_number(previous[column, output])} → {format_number(weights[column, output])}"
    return f"{format_symbol('w', int(column))} to {names[output]} changes most: {change}"


def _format_point(draft: PartialNetwork, x: Array) -> str:
    """Format an encoded point in the table's units."""
    values = zip(draft.encoder.fields, draft.encoder.decode(x[None])[0], strict=True)
    return (
        f"({_join_first((field.format_value(value) for field, value in values if not np.isnan(value)), max_items=3)})"
    )


def _format_vector(numbers: Array) -> str:
    return f"({_join_first(map(format_number, numbers[: _MAX_ITEMS + 1]))})"


def _join_first(texts: Iterable[str], separator: str = ", ", max_items: int = _MAX_ITEMS) -> str:
    """Join the first `max_items` texts, and add an ellipsis if there are more."""
    items = list(texts)
    if len(items) > max_items:
        items = [*items[:max_items], "…"]
    return separator.join(items)
