"""A score's figures as text."""

import math
from collections.abc import Iterable

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.evaluation.score.coverage import Coverage
from rbfstudio.evaluation.score.criteria import estimate, measure_catch
from rbfstudio.evaluation.score.predictions import Criterion, Predictions

WIDE_RANGE = 0.04
"""A range of shares that is wider than this is written in whole percents."""

_RANGE = "The range in brackets is a 95% confidence interval."

EXPLANATIONS: dict[Criterion, str] = {
    "RMSE": "RMSE is the root mean square error, given ± one standard error.",
    "accuracy": _RANGE,
    "AUC": (
        "One class is rare, so accuracy says little. AUC is the chance that a row of that class is ranked above "
        f"another row: 1 is perfect, and 0.5 is guessing. {_RANGE}"
    ),
    "cost": f"Each mistake costs what missing the row's true class does, and the score is the mean cost. {_RANGE}",
}
"""What a reader needs to know of each criterion."""


def format_headline(score: Predictions, criterion: Criterion) -> str:
    """Write a criterion with its range, and what is caught if accuracy is not the point."""
    has_range = score.on != "training"
    if criterion == "RMSE":
        texts = [format_number(value) for value in np.ravel(score.rmse)]
        if has_range:
            errors = [format_number(float(f"{error:.2g}")) for error in np.ravel(score.spread)]
            texts = [f"{text} ± {error}" for text, error in zip(texts, errors, strict=True)]
        return f"RMSE {join_by_target(score, texts)}"
    value, low, high = estimate(score, criterion)
    if criterion == "accuracy":
        return f"{value:.1%} ({format_percent_range(low, high)}) correct" if has_range else f"{value:.1%} correct"
    decimals = _count_decimals(high - low)
    figure = f"{value:,.{decimals}f}" + (f" ({low:,.{decimals}f}–{high:,.{decimals}f})" if has_range else "")
    names = score.target.outputs
    if criterion == "AUC":
        assert score.second_class is not None
        part, caught = measure_catch(score, score.second_class)
        return f"AUC {figure}, top {part} catches {caught:.0%} of '{names[score.second_class]}'"
    recall = score.recall[score.positive_class]
    caught_text = "" if np.isnan(recall) else f", catches {recall:.0%} of '{names[score.positive_class]}'"
    return f"cost {figure} a row{caught_text}"


def format_baseline(score: Predictions, criterion: Criterion) -> str:
    """Name the baseline, with its value of a criterion."""
    if criterion == "RMSE":
        return f"always guessing the mean: {join_by_target(score, np.ravel(score.baseline))}"
    if criterion == "cost":
        cheapest = score.target.outputs[score.cheapest_class]
        return f"always predicting '{cheapest}': cost {format_mean_cost(score, score.baseline_cost)} a row"
    return "guessing: AUC 0.50" if criterion == "AUC" else f"always guessing the commonest class: {score.baseline:.1%}"


def describe_coverage(score: Predictions, coverage: Coverage) -> str:
    """Say how often the intervals held, and how wide they were."""
    rows = "the rows" if score.on == "given" else f"the {score.on} rows"
    held = join_by_target(score, [f"{share:.1%}" for share in coverage.held])
    widths = join_by_target(score, [float(f"{width:.3g}") for width in coverage.width])
    if len(coverage.held) > 1:
        return f"On {rows}, the {coverage.level:.0%} intervals held {held}. Their median widths were {widths}."
    return f"The {coverage.level:.0%} intervals held for {held} of {rows}, and their median width was {widths}."


def join_by_target(score: Predictions, values: Iterable[str | float]) -> str:
    """Join one text or number for each target, and name the targets if there are several."""
    texts = [value if isinstance(value, str) else format_number(value) for value in values]
    if len(texts) == 1:
        return texts[0]
    return ", ".join(f"{text} for {name}" for name, text in zip(score.target.names, texts, strict=True))


def format_cost(cost: float) -> str:
    """Write the cost of a mistake, to three digits."""
    return f"{cost:,.0f}" if 100 <= cost < 1e12 else f"{cost:.3g}"


def format_mean_cost(score: Predictions, cost: float) -> str:
    """Write a mean cost to as many decimals as the score's own."""
    _, low, high = estimate(score, "cost")
    return f"{cost:,.{_count_decimals(high - low)}f}"


def format_percent_range(low: float, high: float) -> str:
    """Write a range of shares as `72–78%`, rounded outwards. A narrow one gets a decimal."""
    decimals = 0 if high - low > WIDE_RANGE else 1
    steps = 100 * 10**decimals
    low, high = math.floor(round(low * steps, 6)), math.ceil(round(high * steps, 6))
    return "–".join("100" if end == steps else f"{end / 10**decimals:.{decimals}f}" for end in (low, high)) + "%"


def _count_decimals(span: float) -> int:
    """Count the decimals that show the ends of a range to be at least four steps apart, as `WIDE_RANGE` does."""
    return max(0, math.ceil(math.log10(WIDE_RANGE * 100 / span))) if span > 0 else 2
