"""The options `--costs` and `--threshold`."""

import re
from collections.abc import Sequence
from pathlib import Path

from rbfstudio.cli.options import Options
from rbfstudio.errors import StudioError
from rbfstudio.model.model import Model, load

_PAIR = re.compile(r"(.+?)[=:]\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?:,\s*|$)", re.DOTALL)
"""A class and its number. The class's name may itself hold `=`, `:` or a comma, as `<=50K` does."""


def parse_costs(texts: Sequence[str]) -> dict[str, float]:
    """Parse each `--costs`, which is `CLASS=COST`, several of those with commas between them, or `none`."""
    costs: dict[str, float] = {}
    for text in texts:
        pairs = [] if text.lower() == "none" else _parse_pairs(text, "--costs as CLASS=COST, such as bad=5")
        for label, cost in pairs:
            if label in costs:
                raise StudioError(f"The class '{label}' is given two costs.")
            costs[label] = cost
    return costs


def load_with_options(path: Path, options: Options) -> Model:
    """Load a model, and give it any costs or threshold that the options set."""
    return apply_decision_options(load(path), options)


def apply_decision_options(model: Model, options: Options) -> Model:
    """Return the model with the costs or the threshold that the options set, in place of its own."""
    costs, threshold = (options["decision"].get(name) for name in ("costs", "threshold"))
    if threshold is None:
        return model.with_costs(parse_costs(costs)) if costs else model
    if costs:
        raise StudioError("Give either --costs or --threshold, not both.")
    pair, *others = _parse_pairs(threshold, "--threshold as CLASS=PROBABILITY, such as bad=0.2")
    if others:
        raise StudioError("Give --threshold for one class only. The other class takes the rest of the rows.")
    return model.with_threshold(*pair)


def _parse_pairs(text: str, usage: str) -> list[tuple[str, float]]:
    matches = list(_PAIR.finditer(text))
    if not matches or matches[-1].end() < len(text):
        raise StudioError(f"Write {usage}, not '{text}'.")
    return [(match[1], float(match[2])) for match in matches]
