"""How the output layer is shown and edited. It never changes what a model predicts."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.data.targets import Target
from rbfstudio.plugin.types import Array


@dataclass(frozen=True)
class Readout:
    """The display settings of the output layer.

    Attributes
    ----------
    signed
        Whether two classes are displayed as one output, o₁ − o₀.
    threshold
        If set, an output is displayed as 1 above this value, or else as 0.
    """

    signed: bool = False
    threshold: float | None = None

    def merges_classes(self, target: Target) -> bool:
        """Return whether the target's two classes are displayed as one output."""
        return self.signed and len(target.labels) == 2

    def get_output_names(self, target: Target) -> tuple[str, ...]:
        """Return the names of the displayed outputs."""
        if not self.merges_classes(target):
            return target.outputs
        return target.names if target.labels == (0, 1) else (f"{target.outputs[1]}, not {target.outputs[0]}",)

    def to_displayed(self, target: Target, values: Array) -> Array:
        """Convert weights or outputs, whose last axis is the network's outputs, to the displayed outputs."""
        return np.diff(values) if self.merges_classes(target) else values

    def get_class_index(self, target: Target, output: int) -> int | None:
        """Return the index of the class that a displayed output stands for, or None for a numeric target."""
        if not target.labels:
            return None
        return output + 1 if self.merges_classes(target) else output

    def with_weight(self, target: Target, weights: Array, output: int, value: float) -> Array:
        """Return a copy of one node's `weights` in which its weight to a displayed `output` is `value`."""
        if self.merges_classes(target):
            return np.asarray(weights.mean() + np.array([-0.5, 0.5]) * value)
        return np.where(np.arange(len(weights)) == output, value, weights)

    def get_default_threshold(self, target: Target, baseline: Array) -> float:
        """Return the default threshold: halfway between two classes' targets, or a numeric target's mean."""
        if self.merges_classes(target):
            return 0.0
        return 0.5 if target.labels else float(f"{baseline[0]:.3g}")
