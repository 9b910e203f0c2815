"""What a map says about the inputs that it does not plot: where they are held, and which rows are far from there."""

from dataclasses import replace

import numpy as np

from rbfstudio.errors import counted
from rbfstudio.plugin.types import Array
from rbfstudio.views.maps.plane import Plane, Split

_NEAR_FRACTION = 0.2
"""At least this fraction of the rows counts as near the slice. With many inputs, every row is far from it."""

_MIN_NEAR_DISTANCE, _FADE_DISTANCE = 0.4, 0.8
"""A row starts to fade no nearer than the first distance, and is faintest the second further on. They are counted in
standard deviations of the most important input."""

_LEVEL_DISTANCE = 2
"""The distance between two levels of a category: that between the values of an even yes-or-no column."""

_MAX_NAMED_INPUTS, _MAX_NAME_LENGTH = 6, 30
"""A caption gives the values of at most this many inputs, and shortens a longer name or level."""

_MIN_FIDELITY = 0.6
"""A projection's caption warns if its shading agrees with the predictions of a smaller fraction of the rows."""


def list_held_inputs(plane: Plane) -> list[int]:
    """Return the indices of the fields that the slice holds at the current row's values, the most important first."""
    if not (plane.section and plane.axes):
        return []
    varied = {*plane.axes, plane.split.field if plane.split else None}
    importance = _get_importance(plane)
    return sorted((field for field in plane.scene.axes if field not in varied), key=lambda field: -importance[field])


def compute_nearness(plane: Plane) -> Array:
    """Rate how near each plotted row is to the slice, from 1 down to 0 for a row that is far from it.

    The distance is taken over the inputs that are not plotted, each weighted by its importance to the network. A
    missing value adds nothing, so a row that was just painted is near.
    """
    if not (plane.scene.has_weights and len(plane.scene.plotted_rows)):
        return np.ones(len(plane.scene.plotted_rows))
    steps, fields = _measure_from_slice(plane) if plane.axes else _measure_from_projection(plane)
    distances = np.linalg.norm(steps * _get_importance(plane)[fields], axis=1)
    near = max(_MIN_NEAR_DISTANCE, float(np.quantile(distances, _NEAR_FRACTION)))
    return np.asarray(np.interp(distances, [near, near + _FADE_DISTANCE], [1, 0]))


def split_by_category(plane: Plane) -> list[Plane]:
    """Return a slice for each of two levels, if a category that is not plotted matters more than any other input.

    They are its two most frequent levels, unless the current row has another. Otherwise, return the plane alone.
    """
    scene, held, importance = plane.scene, list_held_inputs(plane), _get_importance(plane)
    if not (held and scene.has_weights and importance[held[0]] > importance[list(plane.axes)].max()):
        return [plane]
    field, codes = scene.fields[held[0]], scene.values[scene.plotted_rows, held[0]]
    if not field.levels:
        return [plane]
    if not len(codes):  # A model that was saved alone has no rows to count.
        codes = np.flatnonzero(field.is_known_level)
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    pair, current = levels[np.argsort(-counts, kind="stable")[:2]], plane.row.values[held[0]]
    if len(pair) < 2:
        return [plane]
    if not (np.isnan(current) or current in pair):
        pair[1] = current
    first, second = map(int, pair)
    planes = []
    for own, other in ((first, second), (second, first)):
        row = replace(plane.row, values=plane.row.with_cells({field.name: field.levels[own]}).values)
        planes.append(replace(plane.with_row(row), split=Split(held[0], own, other)))
    return planes


def describe_slice(plane: Plane) -> list[str]:
    """Say where the inputs that are not plotted are held. Return several wordings, from the fullest to the shortest."""
    held = list_held_inputs(plane)
    if plane.section and not plane.axes:
        return [_describe_projection(plane)]
    if not (held and plane.scene.has_weights):
        return [""]
    start, values = f"Held at {_name_row(plane)}", [format_held_value(plane, field) for field in held]
    wordings = []
    for count in range(min(len(held), _MAX_NAMED_INPUTS), 0, -1):
        rest = f" and {counted(len(held) - count, 'other input')}" if count < len(held) else ""
        wordings.append(f"{start}: {', '.join(values[:count])}{rest}.")
    return wordings


def format_held_value(plane: Plane, index: int) -> str:
    """Format the value at which a field is held, such as `smoker = yes`."""
    field, value = plane.scene.fields[index], plane.row.values[index]
    name, text = (
        words if len(words) <= _MAX_NAME_LENGTH else f"{words[: _MAX_NAME_LENGTH - 1]}…"
        for words in (" ".join(words.split()) for words in (field.name, field.format_value(value)))
    )
    return f"{name} missing" if np.isnan(value) else f"{name} = {text}"


def _measure_from_slice(plane: Plane) -> tuple[Array, Array]:
    """Return the rows' steps from the current row in standard deviations, (rows, held inputs), and those inputs."""
    scene = plane.scene
    held = np.array(list_held_inputs(plane), int)
    values = np.ma.masked_invalid(scene.values[np.ix_(scene.plotted_rows, held)])
    steps = values - np.ma.masked_invalid(plane.row.values[held])
    is_category = [bool(scene.fields[field].levels) for field in held]
    return np.where(is_category, _LEVEL_DISTANCE * (steps.filled(0) != 0), (steps / values.std(axis=0)).filled(0)), held


def _measure_from_projection(plane: Plane) -> tuple[Array, Array]:
    """Return the encoded rows' steps from the plane in standard deviations, (rows, inputs), and each input's field."""
    section, model, x = plane.section, plane.scene.model, plane.scene.plotted_inputs
    assert section and model
    std = x.std(axis=0)
    return (x - section.to_inputs(section.project(x))) / np.where(std > 0, std, np.inf), model.encoder.sources


def _name_row(plane: Plane) -> str:
    if plane.row.row is not None:
        return f"row {plane.row.row + 1:,}"
    return "your values" if plane.row.source == "user" else "a typical row"


def _describe_projection(plane: Plane) -> str:
    assert plane.section
    rest = "its mean" if plane.row.source == "typical" else _name_row(plane)
    text = (
        f"These two explain {plane.section.explained_variance:.0%} of the inputs' variance; the rest is held at {rest}."
    )
    if plane.fidelity < _MIN_FIDELITY:
        text += f" The shading matches the prediction for only {plane.fidelity:.0%} of the training rows."
    return text


def _get_importance(plane: Plane) -> Array:
    """Return each field's importance to the network, relative to the highest. With no network, they are equal."""
    importance = plane.scene.importances
    if not importance.max(initial=0) > 0:
        return np.ones(len(plane.scene.fields))
    return np.asarray(importance / importance.max())
