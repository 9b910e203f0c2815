"""The steps of a run, kept so that it can be played back."""

from dataclasses import dataclass, field, replace

from rbfstudio.model.model import Model
from rbfstudio.plugin.step import Step
from rbfstudio.training.training_result import PartialNetwork

MAX_BYTES = 64 * 2**20
"""The memory that one run's steps may take before they are thinned."""

MAX_STEPS = 2000
"""The number of steps that one run may keep before they are thinned."""


@dataclass
class History:
    """The training steps that have something to show. Past `MAX_BYTES` or `MAX_STEPS`, some are dropped."""

    steps: list[Step] = field(default_factory=list)
    is_thinned: bool = False
    _bytes: int = 0
    _last_caption: str = ""

    def add(self, step: Step) -> None:
        """Record a step if it has a formula or a network. One without a caption gets that of the last step skipped."""
        if step.stage == "score":
            return
        if not (step.formula or isinstance(step.value, PartialNetwork | Model)):
            self._last_caption = step.caption or self._last_caption
            return
        self.steps.append(step if step.caption else replace(step, caption=self._last_caption))
        self._bytes += _estimate_bytes(step)
        if self._bytes > MAX_BYTES or len(self.steps) > MAX_STEPS:
            self._thin_longest_stage()

    def _thin_longest_stage(self) -> None:
        """Drop every second step of the stage that has the most, but keep its first and its last."""
        stages = [step.stage for step in self.steps]
        longest = max(dict.fromkeys(stages), key=stages.count)
        indices = [i for i, stage in enumerate(stages) if stage == longest]
        dropped = set(indices[1:-1:2])
        self.steps = [step for i, step in enumerate(self.steps) if i not in dropped]
        self._bytes = sum(map(_estimate_bytes, self.steps))
        if dropped:
            self.is_thinned = True


def _estimate_bytes(step: Step) -> int:
    """Estimate the memory that a step's arrays take."""
    value = step.value
    if isinstance(value, Model):  # A network also caches copies of its centres, for computing distances.
        groups = value.network.hidden.groups
        n_cells = sum((len(group) + group.n_features) * group.n_dimensions for group in groups if group.curves)
        return 4 * (value.network.centres.nbytes + 8 * n_cells) + value.network.coefficients.nbytes
    arrays = (value.centres, value.widths, value.rows, value.assignments) if isinstance(value, PartialNetwork) else ()
    return sum(array.nbytes for array in arrays if array is not None)
