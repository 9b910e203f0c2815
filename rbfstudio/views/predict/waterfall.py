"""The steps from the average prediction to one row's own, a column at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rbfstudio.errors import counted
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.model.reasons.explainer import format_cell_value
from rbfstudio.views.predict.answer import Answer, count_decimals, format_decimals

_MIN_SHARE = 0.01
"""A column whose share is under this fraction of the largest would have no visible bar, so it is folded."""


class WaterfallStep(NamedTuple):
    """One bar, from `start` to `end`: a column with its value in the row, or several folded columns and no value."""

    name: str
    value: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Waterfall:
    """The reasons for one output of one row.

    Attributes
    ----------
    output, subject
        The index of the class or target that is explained, and what its numbers are, such as `the chance of 'bad'`.
    n_classes
        The number of classes, or 0 for a number.
    base, prediction
        The average prediction for typical rows, and this row's.
    reasons
        Each used column's name, value and share, the largest first.
    threshold
        The probability above which the class is predicted, if costs have set one.
    """

    output: int
    subject: str
    n_classes: int
    base: float
    prediction: float
    reasons: list[tuple[str, str, float]]
    threshold: float | None

    def fold(self, max_steps: int) -> list[WaterfallStep]:
        """Return at most this many steps. The last gathers the small reasons, if there are at least two of them."""
        reasons = self.reasons
        n_visible = sum(abs(share) > _MIN_SHARE * abs(reasons[0][2]) for _, _, share in reasons)
        kept = min(n_visible, max_steps - 1)
        if len(rest := reasons[kept:]) > 1:
            reasons = [*reasons[:kept], (counted(len(rest), "other column"), "", sum(share for _, _, share in rest))]
        ends = np.cumsum([self.base, *(share for _, _, share in reasons)]).tolist()
        return [WaterfallStep(name, value, *ends[i : i + 2]) for i, (name, value, _) in enumerate(reasons)]

    def format_total(self, number: float) -> str:
        """Format a prediction, with as many decimals as the shares have."""
        return f"{number:z.1%}" if self.n_classes else format_decimals(number, self._decimals)

    def format_share(self, share: float) -> str:
        """Format a share with its sign. That of a probability is in percentage points."""
        size = f"{100 * abs(share):.1f}" if self.n_classes else format_decimals(abs(share), self._decimals)
        return ("" if not size.strip("0.") else "+" if share > 0 else "−") + size

    @property
    def _decimals(self) -> int:
        largest = abs(self.reasons[0][2]) if self.reasons else 0
        return count_decimals(largest or abs(self.prediction), 3)


def build_waterfall(answer: Answer, output: int | None) -> Waterfall:
    """Explain one of an answer's outputs: by default, its predicted class or its first target."""
    model, target = answer.model, answer.model.target
    if output is None:
        output = answer.decision if target.labels else 0
    found = model.explainer.explain(answer.values[None], answer.outputs[None], output)
    base, shares = float(found.base[0]), found.shares[0]
    reasons = []
    for i in sorted(np.unique(model.encoder.sources).tolist(), key=lambda i: -abs(shares[i])):
        field = model.encoder.fields[i]
        reasons.append((field.name, format_cell_value(field, answer.values[i]), float(shares[i])))
    has_threshold = len(target.labels) == 2 and model.class_costs is not None
    threshold = threshold_from_costs(model.class_costs, output) if has_threshold else None
    subject = f"the chance of '{target.outputs[output]}'" if target.labels else target.names[output]
    return Waterfall(output, subject, len(target.labels), base, base + float(shares.sum()), reasons, threshold)
