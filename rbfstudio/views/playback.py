"""Turn a run's history into frames of playback, each of which shows one change."""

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
from rbfstudio.training.training_result import PartialNetwork
from rbfstudio.views.scene import Scene

Event = Literal["note", "place", "assign", "size", "widths", "activate", "invert", "weigh"]


@dataclass(frozen=True, eq=False)
class PlaybackFrame:
    """One frame of playback: the network after a training step, and before it.

    Attributes
    ----------
    event
        What happens: centres are placed, rows are assigned to them, one unit is sized, all widths are set, activations
        are computed, Φ is inverted or weights are set. A "note" has only its text.
    caption, formula
        The method's description of the step, and its formula.
    after, before
        The network after the step and before it. It is a `PartialNetwork` until it has weights.
    unit
        The unit whose width is being set, in a "size" event.
    """

    stage: str
    event: Event
    caption: str
    formula: str
    after: PartialNetwork | Model | None
    before: PartialNetwork | Model | None = None
    unit: int | None = None

    def to_scene(self, final: Scene) -> Scene:
        """Return a scene with the rows of the `final` scene and the network of this frame."""
        after, model = self.after, final.model
        if not (isinstance(after, PartialNetwork) and model):
            return final.with_model(after if isinstance(after, Model) else None)
        # Placeholders fill in for the widths and the weights that a draft does not have yet.
        widths = np.ones(len(after.centres)) if after.widths is None else after.widths
        hidden = HiddenLayer.single(
            after.centres, widths, model.network.hidden.bases[0], None, model.network.hidden.normalised
        )
        no_tail = PolynomialTail("none", after.centres.shape[1])
        network = Network(
            hidden, no_tail, np.zeros((len(hidden), len(model.network.target_std))), model.network.target_std
        )
        return final.with_model(
            replace(model, network=network, encoder=after.encoder, intervals=None),
            "centres" if after.widths is None else "widths",
        )

    def find_neighbours(self) -> tuple[Array, Array]:
        """Return the indices of the P nearest centres that set the unit's width, and the distances to them."""
        after = self.after
        if self.unit is None or not (isinstance(after, PartialNetwork) and after.width_rule):
            return np.empty(0, int), np.empty(0)
        distances = np.linalg.norm(after.centres - after.centres[self.unit], axis=1)
        n_coincident = np.count_nonzero(distances == 0)
        nearest = np.argsort(distances, kind="stable")[n_coincident:][: after.width_rule.n_neighbours]
        return nearest, distances[nearest]


def build_frames(steps: Sequence[Step], final: Model) -> list[PlaybackFrame]:
    """Build the frames of playback from a run's steps. The last frame always shows the `final` model."""
    frames: list[PlaybackFrame] = []
    for step in steps:
        frames += _split_into_frames(step, frames[-1] if frames else None, final)
    last = frames[-1].after if frames else None
    if not (isinstance(last, Model) and last.network is final.network):
        caption = f"The finished network has {counted(final.network.units, 'unit')}"
        frames.append(PlaybackFrame("result", "weigh", caption, "", final))
    return frames


def _split_into_frames(step: Step, last: PlaybackFrame | None, final: Model) -> Iterator[PlaybackFrame]:
    """Yield a frame for each change that one step makes. `last` is the frame before them."""
    after, before = step.value, last.after if last else None
    frame = PlaybackFrame(step.stage, "note", step.caption, step.formula, after, before)
    if not isinstance(after, PartialNetwork | Model):
        yield replace(frame, after=before)
    elif isinstance(after, Model):
        if step.stage == "weights" and isinstance(before, PartialNetwork):
            shape = f"{counted(final.rows, 'row')} × {counted(len(before.centres), 'unit')}"
            caption = f"The table Φ holds how strongly each unit responds to each row: {shape}"
            yield PlaybackFrame("activations", "activate", caption, "", before)
            if before.solver and before.solver.plugin.pseudo_inverse:
                caption = "Φ⁺, the pseudo-inverse of Φ, turns the targets into the best-fitting weights"
                yield PlaybackFrame("weights", "invert", caption, "", after)
        yield replace(frame, event="weigh" if step.stage == "weights" else "note")
    elif after.widths is not None:
        if after.width_rule and after.width_rule.n_neighbours and np.ptp(after.centres, axis=0).any():
            for unit in range(len(after.centres)):
                caption = f"Unit {unit + 1} takes its width from the distance to the nearest centres"
                yield replace(frame, event="size", caption=caption, unit=unit)
            # The rule's own formula may hold only for its default settings.
            frame = replace(frame, formula=f"σᵢ from the P = {after.width_rule.n_neighbours} nearest centres")
        yield replace(frame, event="widths")
    elif after.assignments is not None and isinstance(before, PartialNetwork) and _is_same_clustering(before, after):
        yield from _split_iteration(frame, before, after)
    else:
        yield replace(frame, event="place")


def _split_iteration(frame: PlaybackFrame, before: PartialNetwork, after: PartialNetwork) -> Iterator[PlaybackFrame]:
    """Yield a frame for assigning the rows and one for moving the centres, if the step did both.

    A step that only moves centres, as reseeding an empty cluster does, keeps its own caption.
    """
    if np.array_equal(before.centres, after.centres):
        yield replace(frame, event="assign")
    elif np.array_equal(np.asarray(before.assignments), np.asarray(after.assignments)):
        yield replace(frame, event="place")
    else:
        assigned = replace(after, centres=before.centres)
        yield replace(frame, event="assign", after=assigned)
        yield replace(frame, event="place", caption="Each centre moves to follow its rows", before=assigned)


def _is_same_clustering(before: PartialNetwork, after: PartialNetwork) -> bool:
    """Return whether two drafts are successive iterations that move the same set of centres."""
    return before.widths is None and before.centres.shape == after.centres.shape
