"""How the output layer is shown and edited. It never changes what a model predicts."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.data.targets import Target
from rbfstudio.plugin.types import Array


@dataclass(frozen=True)
class Readout:
    """If `signed`, two classes are one output, o₁ − o₀. Through a `threshold`, an output is 1 above it, or else 0."""

    signed: bool = False
    threshold: float | None = None

    def merges(self, target: Target) -> bool:
        return self.signed and len(target.labels) == 2

    def names(self, target: Target) -> tuple[str, ...]:
        """Of the outputs as they are shown."""
        if not self.merges(target):
            return target.outputs
        return target.names if target.labels == (0, 1) else (f"{target.outputs[1]}, not {target.outputs[0]}",)

    def shown(self, target: Target, values: Array) -> Array:
        """Weights or outputs, whose last axis is the network's outputs, as they are shown."""
        return np.diff(values) if self.merges(target) else values

    def place(self, target: Target, output: int) -> int | None:
        """The class that a shown output speaks for, if any."""
        return output + self.merges(target) if target.labels else None

    def with_weight(self, target: Target, weights: Array, output: int, value: float) -> Array:
        """One node's `weights`, changed so that its link to a shown `output` is `value`."""
        if self.merges(target):
            return np.asarray(weights.mean() + np.array([-0.5, 0.5]) * value)
        return np.where(np.arange(len(weights)) == output, value, weights)

    def usual_threshold(self, target: Target, baseline: Array) -> float:
        """Halfway between the targets of two classes, or the mean of a quantity."""
        return 0.0 if self.merges(target) else 0.5 if target.labels else float(f"{baseline[0]:.3g}")
