"""Turn the networks of the search, which predict standardised targets, into one that predicts the table's own."""

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.link import Link
from rbfstudio.core.network import Network
from rbfstudio.model.records import build_tail
from rbfstudio.plugin.types import Array
from rbfstudio.training.auto.problem import Problem


def assemble(parts: list[tuple[Problem, Network]]) -> Network:
    """Join each problem's network. Each keeps its own units, whose weights for the other problems' targets are 0."""
    first = parts[0][0]
    tail = build_tail(max((network.tail for _, network in parts), key=lambda tail: tail.degree).name, first.encoder)
    groups = [group for _, network in parts for group in network.hidden.groups]
    hidden = HiddenLayer(tuple(group for group in groups if len(group)) or tuple(groups[:1]))
    columns, start = [], 0
    for problem, network in parts:
        mean, std = problem.target_scaling
        own = tail.add_to_bias(tail.convert_from(network.tail, network.coefficients * std), mean)
        padding = start, len(hidden) - start - network.units
        columns.append(np.vstack([np.pad(own[: network.units], (padding, (0, 0))), own[network.units :]]))
        start += network.units
    if first.is_classification:
        return Network(hidden, tail, columns[0], np.sqrt(first.mean_target * (1 - first.mean_target)), sharpness=1.0)
    target_std = np.concatenate([problem.target_scaling[1] for problem, _ in parts])
    return Network(hidden, tail, np.hstack(columns), target_std, link=_join_links([problem for problem, _ in parts]))


def find_used_inputs(network: Network) -> Array:
    """Mark the inputs that the network's outputs depend on."""
    is_used = np.zeros(network.centres.shape[1], bool)
    if network.links is not None:
        is_used |= network.links.any(axis=1)
    for group in network.hidden.groups:
        if len(group):
            is_used[slice(None) if group.curves is None else group.curves.inputs] = True
    return is_used


def _join_links(problems: list[Problem]) -> Link | None:
    if not any(problem.link for problem in problems):
        return None
    links = [problem.link or Link(np.zeros(1, bool), np.zeros(1), np.full(1, -np.inf)) for problem in problems]
    return Link(
        *(np.concatenate([getattr(link, name) for link in links]) for name in ("is_exponential", "shift", "floor"))
    )
