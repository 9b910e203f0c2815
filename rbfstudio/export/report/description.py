"""Describing a network's inputs, groups of units and link in plain words."""

from collections.abc import Iterator

import numpy as np

from rbfstudio.core.curves import Curves
from rbfstudio.core.group import UnitGroup
from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted, listed, quoted
from rbfstudio.model.model import Model

_MAX_NAMED_INPUTS = 12


def describe_network(model: Model) -> Iterator[str]:
    """Yield sentences on what the network sees, what it adds up, and how that sum becomes a prediction."""
    encoder, network = model.encoder, model.network
    yield f"It has {counted(len(encoder.sources), 'input')}, made from {counted(len(encoder.used_fields), 'column')}."
    if derived := [encoder.name_input(i) for i in np.flatnonzero(~encoder.is_main).tolist()]:
        yield f"The derived inputs are {quoted(derived, _MAX_NAMED_INPUTS)}."
    terms = []
    if network.units:
        terms.append(f"the weighted {'and normalised ' if network.hidden.normalised else ''}activations of the units")
    if network.tail.has_bias:
        terms.append(
            ("a constant", "a linear function of the inputs", "a quadratic in the inputs")[network.tail.degree]
        )
    yield (
        f"Each output is a sum of {listed(terms)}."
        if len(terms) > 1
        else f"Each output is only {listed(terms or ['0'])}."
    )
    if model.target.labels and network.sharpness is not None:
        yield "There is an output for each class, and a softmax turns them into probabilities."
    if link := network.link:
        for name, is_exponential, shift, floor in zip(
            model.target.names, link.is_exponential, link.shift, link.floor, strict=True
        ):
            if is_exponential:
                change = f", {'minus' if shift > 0 else 'plus'} {format_number(abs(shift))}" if shift else ""
                yield f"'{name}' was learned as a logarithm: its prediction is the exponential of that sum{change}."
            if np.isfinite(floor):
                yield f"A prediction of '{name}' is never below {format_number(floor)}."


def tabulate_groups(model: Model) -> list[tuple[str, ...]]:
    """Return a heading, and a line on each group that has units."""
    hidden, names = model.network.hidden, np.array(model.target.outputs)
    lines: list[tuple[str, ...]] = [("group", "units", "basis", "distances are measured", "adds to")]
    for number, (group, units) in enumerate(zip(hidden.groups, hidden.slices, strict=True), 1):
        if len(group):
            is_fed = model.network.weights[units].any(axis=0)
            outputs = "every output" if is_fed.all() else listed(names[is_fed].tolist() or ["nothing"])
            lines.append((str(number), f"{len(group):,}", str(group.basis.method), _describe_distances(group), outputs))
    return lines


def _describe_distances(group: UnitGroup) -> str:
    """Say where a group measures its distances, such as `along 4 directions, mixed from 9 inputs`."""
    features = counted(group.n_features, "input") if group.curves is None else _describe_curves(group.curves)
    text = f"along {features}"
    if group.projection is not None:
        text = f"along {counted(group.n_dimensions, 'direction')}, mixed from {features}"
    used = np.isfinite(group.widths_by_dimension).sum(axis=1)
    if used.min() < group.n_dimensions:
        count = f"{used.max():,}" if used.min() == used.max() else f"{used.min():,} to {used.max():,}"
        text += f"; each unit uses {count} of the {group.n_dimensions:,}"
    return text


def _describe_curves(curves: Curves) -> str:
    """Say what the features are, such as `24 curves of 3 inputs (24 level beyond a bound)`."""
    inputs = counted(len(np.unique(curves.inputs)), "input")
    counts = {
        "level beyond a bound": int(np.isfinite([curves.low, curves.high]).any(axis=0).sum()),
        "bent by asinh": int((curves.softness > 0).sum()),
    }
    shapes = ", ".join(f"{count:,} {shape}" for shape, count in counts.items() if count)
    return f"{counted(len(curves), 'curve')} of {inputs} ({shapes})" if shapes else inputs
