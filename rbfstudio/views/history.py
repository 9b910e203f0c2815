"""The steps of a run, kept so that it can be played back."""

from dataclasses import dataclass, field, replace

from rbfstudio.model.model import Model
from rbfstudio.plugin.step import Step
from rbfstudio.training.training_result import Draft

MAX_BYTES = 64 * 2**20
MAX_STEPS = 2000


@dataclass
class History:
    """The steps that have something to show. Past either cap, every second one of the longest stage is dropped."""

    steps: list[Step] = field(default_factory=list)
    thinned: bool = False
    _bytes: int = 0
    _announced: str = ""

    def add(self, step: Step) -> None:
        if step.stage == "score":
            return
        if not (step.formula or isinstance(step.value, Draft | Model)):
            self._announced = step.caption or self._announced
            return
        self.steps.append(step if step.caption else replace(step, caption=self._announced))
        self._bytes += _size(step)
        if self._bytes > MAX_BYTES or len(self.steps) > MAX_STEPS:
            self._thin()

    def _thin(self) -> None:
        stages = [step.stage for step in self.steps]
        longest = max(dict.fromkeys(stages), key=stages.count)
        dropped = set([i for i, stage in enumerate(stages) if stage == longest][1:-1:2])
        self.steps = [step for i, step in enumerate(self.steps) if i not in dropped]
        self._bytes, self.thinned = sum(map(_size, self.steps)), self.thinned or bool(dropped)


def _size(step: Step) -> int:
    value = step.value
    if isinstance(value, Model):  # Beside its centres, a network keeps them folded for the distances.
        return 4 * value.network.centres.nbytes + value.network.coefficients.nbytes
    arrays = (value.centres, value.widths, value.rows, value.groups) if isinstance(value, Draft) else ()
    return sum(array.nbytes for array in arrays if array is not None)
