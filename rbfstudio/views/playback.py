"""A run's history as moments to look at, one change at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.step import Step
from rbfstudio.plugin.types import Array
from rbfstudio.training.training_result import Draft
from rbfstudio.views.scene import Scene

Event = Literal["note", "place", "assign", "size", "widths", "activate", "invert", "weigh"]


@dataclass(frozen=True, eq=False)
class PlaybackFrame:
    """The network is `now` what it is, and was `before` what it was. `formula` is the method's, and `unit` is sized."""

    stage: str
    event: Event
    caption: str
    formula: str
    now: Draft | Model | None
    before: Draft | Model | None = None
    unit: int | None = None

    def scene(self, final: Scene) -> Scene:
        """The rows of the `final` scene, with the network of this moment."""
        now, model = self.now, final.model
        if not (isinstance(now, Draft) and model):
            return final.showing(now if isinstance(now, Model) else None)
        widths = np.ones(len(now.centres)) if now.widths is None else now.widths
        hidden = HiddenLayer(now.centres, widths, model.network.hidden.basis, None, model.network.hidden.normalised)
        no_tail = PolynomialTail("none", now.centres.shape[1])
        network = Network(hidden, no_tail, np.zeros((len(hidden), len(model.network.spread))), model.network.spread)
        return final.showing(
            replace(model, network=network, encoder=now.encoder), "centres" if now.widths is None else "widths"
        )

    def neighbours(self) -> tuple[Array, Array]:
        """The P centres that the unit's width was measured to, and the distances to them."""
        now = self.now
        if self.unit is None or not (isinstance(now, Draft) and now.rule):
            return np.empty(0, int), np.empty(0)
        distances = np.linalg.norm(now.centres - now.centres[self.unit], axis=1)
        nearest = np.argsort(distances, kind="stable")[np.count_nonzero(distances == 0) :][: now.rule.n_neighbours]
        return nearest, distances[nearest]


def moments(steps: Sequence[Step], final: Model) -> list[PlaybackFrame]:
    """The last is the `final` model."""
    found: list[PlaybackFrame] = []
    for step in steps:
        found += _unfolded(step, found[-1] if found else None, final)
    if not (found and isinstance(last := found[-1].now, Model) and last.network is final.network):
        caption = f"The finished network has {counted(final.network.units, 'unit')}"
        found.append(PlaybackFrame("result", "weigh", caption, "", final))
    return found


def _unfolded(step: Step, last: PlaybackFrame | None, final: Model) -> Iterator[PlaybackFrame]:
    now, before = step.value, last.now if last else None
    moment = PlaybackFrame(step.stage, "note", step.caption, step.formula, now, before)
    if not isinstance(now, Draft | Model):
        yield replace(moment, now=before)
    elif isinstance(now, Model):
        if step.stage == "weights" and isinstance(before, Draft):
            caption = f"Φ holds the activations: {counted(final.rows, 'row')} × {counted(len(before.centres), 'unit')}"
            yield PlaybackFrame("activations", "activate", caption, "", before)
            if before.solver and before.solver.plugin.pseudo_inverse:
                yield PlaybackFrame("weights", "invert", "Φ⁺, the pseudo-inverse, takes targets to weights", "", now)
        yield replace(moment, event="weigh" if step.stage == "weights" else "note")
    elif now.widths is not None:
        if now.rule and now.rule.n_neighbours and np.ptp(now.centres, axis=0).any():
            for unit in range(len(now.centres)):
                caption = f"Unit {unit + 1} is as wide as the distance to its nearest neighbours"
                yield replace(moment, event="size", caption=caption, unit=unit)
        yield replace(moment, event="widths")
    elif now.groups is not None and isinstance(before, Draft) and _same_round(before, now):
        # A step that gives new groups and new centres together is two things happening.
        assigned = replace(now, centres=before.centres)
        yield replace(moment, event="assign", now=assigned)
        if not np.array_equal(before.centres, now.centres):
            yield replace(moment, event="place", caption="Each centre moves to follow its rows", before=assigned)
    else:
        yield replace(moment, event="place")


def _same_round(before: Draft, now: Draft) -> bool:
    return before.widths is None and before.centres.shape == now.centres.shape
