"""Choosing a class from its probabilities, when some errors cost more than others.

A class's cost is what it costs to miss a row of that class. Predicting class j then has the expected cost
Σ p_k·c_k − p_j·c_j, so the cheapest prediction is the class with the largest probability × cost.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from rbfstudio.data.notes import Note
from rbfstudio.data.table import name_key
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, listed, unknown_name_error
from rbfstudio.model.recipe import COST_RANGE, format_label, read_costs
from rbfstudio.plugin.types import Array

Costs = Mapping[Any, float] | Sequence[float] | Array | None
"""The cost of missing each class: by label, where a class that is left out costs 1, or in the order of the labels."""

NO_COSTS = "Every error costs 1. The likeliest class is predicted."

BALANCED_NOTE = Note(
    "balanced-costs",
    "'balanced' already favours the rare classes, and the costs favour their classes on top of that. "
    "For the lowest cost on rows like the training rows, turn 'balanced' off.",
)


def find_class(target: Target, label: object) -> int:
    """Find a class's index from its label, or from the label as text, such as a command line gives."""
    if not target.labels:
        raise StudioError(f"'{target.names[0]}' is predicted as a number, so there is no class '{label}'.")
    text, names = format_label(label), target.outputs
    if text in names:
        return names.index(text)
    matches = [i for i, name in enumerate(names) if name_key(name) == name_key(text)]
    if not matches and not isinstance(target.labels[0], str):
        with suppress(ValueError):
            number = float({"false": 0, "true": 1}.get(text.lower(), text))
            matches = [i for i, each in enumerate(target.labels) if each == number]
    if len(matches) != 1:
        raise unknown_name_error(f"class of '{target.names[0]}'", text, names)
    return matches[0]


def name_costs(costs: Costs, target: Target) -> dict[str, float] | None:
    """Check costs against a target, and return those that are not 1 by their classes' names, or None if all are 1."""
    if isinstance(costs, list | tuple | np.ndarray):
        if target.labels and len(costs) not in (0, len(target.labels)):
            raise StudioError(f"Give a cost for each of the {len(target.labels):,} classes, or give them by name.")
        costs = dict(zip(target.outputs, costs, strict=False))
    given = read_costs(costs)
    if not given:
        return None
    if not target.labels:
        raise StudioError(
            f"Costs are for classes, but '{target.names[0]}' is predicted as a number. "
            "Leave out the costs, or set the task to classification."
        )
    by_index: dict[int, float] = {}
    for label, cost in given.items():
        if (index := find_class(target, label)) in by_index:
            raise StudioError(f"The class '{target.outputs[index]}' is given two costs.")
        by_index[index] = cost
    return {target.outputs[index]: cost for index, cost in sorted(by_index.items()) if cost != 1} or None


def order_costs(costs: Costs, target: Target) -> Array | None:
    """Return each class's cost in the order of the labels, (classes,), or None if all are 1."""
    named = name_costs(costs, target)
    return np.array([named.get(name, 1.0) for name in target.outputs]) if named else None


def choose_classes(probabilities: Array, costs: Sequence[float] | Array | None) -> Array:
    """Return the index of each row's class of least expected cost. `costs` are in the order of the labels."""
    is_weighted = costs is not None and len(costs) > 0
    return np.asarray((probabilities * np.asarray(costs, float) if is_weighted else probabilities).argmax(axis=1))


def threshold_from_costs(costs: Sequence[float] | Array | None, positive: int) -> float:
    """Return the probability above which class `positive` of two is predicted."""
    return 0.5 if costs is None or not len(costs) else float(costs[1 - positive] / (costs[0] + costs[1]))


def costs_from_threshold(threshold: float, positive: int) -> tuple[float, float]:
    """Return the two costs that predict class `positive` above this probability. The smaller is 1."""
    if not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise StudioError(f"A threshold must be a probability between 0 and 1, such as 0.2, not {threshold!r}.")
    # Twelve digits turn the 4.000000000000001 that rounding can leave into 4.
    ratio = min(float(f"{max(threshold, 1 - threshold) / min(threshold, 1 - threshold):.12g}"), COST_RANGE[1])
    return (ratio, 1.0) if (threshold < 0.5) == (positive == 0) else (1.0, ratio)


def describe_costs(costs: Costs, target: Target) -> str:
    """Say in a sentence or two what the costs are and how they decide, or return "" if there are none."""
    named, ordered = name_costs(costs, target), order_costs(costs, target)
    if not named or ordered is None:
        return ""
    parts = [f"missing '{name}' costs {cost:.4g}" for name, cost in named.items()]
    if len(named) < len(ordered):
        parts.append("any other error costs 1")
    text = listed(parts)
    rule = "The class with the lowest expected cost is predicted"
    if len(ordered) == 2:
        dearer = int(ordered.argmax())
        percent = 100 * threshold_from_costs(ordered, dearer)
        rule = f"'{target.outputs[dearer]}' is predicted when its probability is above {percent:.3g}%"
    return f"{text[0].upper()}{text[1:]}. {rule}."
