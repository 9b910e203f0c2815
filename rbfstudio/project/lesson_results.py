"""Working a page of a lesson out: its network, its experiment, and the numbers in its text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.stream import relay
from rbfstudio.evaluation.baselines import comparing
from rbfstudio.evaluation.sweep import sweeping
from rbfstudio.evaluation.trials import Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.project.lessons import Page
from rbfstudio.project.manual_edits import ManualEdit
from rbfstudio.project.state import Run, State
from rbfstudio.views import experiments
from rbfstudio.views.charts import Chart, trials_chart
from rbfstudio.views.scene import survey


@dataclass(frozen=True, eq=False)
class Worked:
    """`lines` are a heading and then the rows of a small table."""

    state: State
    text: str
    chart: Chart | None
    lines: list[tuple[str, ...]]


class _Minus(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        return text.replace("-", "−") if isinstance(value, float) else text


def worked(page: Page, state: State, run: Run) -> Steps[Worked]:
    """`run` is the training of the page's own `state`."""
    state = replace(state, run=run)
    if page.weights:

        def typed(network: Network) -> Network:
            rows = zip(network.coefficients, page.weights, strict=True)
            weights = [state.readout.with_weight(run.model.target, row, len(row) - 1, value) for row, value in rows]
            return replace(network, coefficients=np.array(weights))

        state = replace(state, run=(yield from ManualEdit(state).finish(typed, typed=True)))
    chart, lines, found = yield from relay(_measured(state, **(page.measure or {})), _unrecorded)
    text = _Minus().vformat(page.text, (), {**facts(state), **found})
    return Worked(state, "\n\n".join(" ".join(part.split()) for part in text.split("\n\n")), chart, lines)


def facts(state: State) -> dict[str, Any]:
    """`sums` and `weights` are those of the last output as it is shown; `wrong` counts training rows."""
    assert state.run
    model, scene = state.run.model, survey(state.table, state.task, state.run.model)
    assert scene.predicted is not None
    network, x = model.network, scene.encoded(slice(None))
    weights = state.readout.shown(model.target, network.coefficients)[:, -1]
    return {
        "rows": len(x),
        "units": network.units,
        "wrong": int((scene.predicted != scene.truth).sum()),
        "score": state.run.score,
        "phi": network.hidden.activations(x),
        "sums": state.readout.shown(model.target, network.outputs(x))[:, -1],
        "weights": weights,
        "widths": network.widths,
    }


def _measured(
    state: State, kind: str = "", **settings: Any
) -> Steps[tuple[Chart | None, list[tuple[str, ...]], Mapping[str, Any]]]:
    if not kind:
        return None, [], {}
    if kind == "bases":
        chart = experiments.shapes(**settings)
        return chart, [], {"at": {series.name: series.points[::20, 1] for series in chart.series}}
    if kind == "separability":
        chart = yield from experiments.separability(state.folds().dataset, state.recipe, **settings)
        return chart, [], {"share": dict(zip(settings["units"], chart.series[0].points[:, 1] / 100, strict=True))}
    folds = state.folds()
    trials: Trials = (
        yield from comparing(folds, state.recipe) if kind == "compare" else sweeping(folds, state.recipe, **settings)
    )
    found = {"best": trials.best, "scores": list(trials.scores.values())}
    if kind == "sweep":
        return trials_chart(trials), [], found
    short = [
        (name.split()[-1] if "-" in name else name, score.split()[0], *times)
        for name, score, *times in trials.details()[1:]
    ]
    return None, [("model", "correct", "training", "a row"), *short], found


def _unrecorded(step: Step) -> Step:
    """An experiment's networks are no part of the page's own run."""
    return replace(step, value=None, stage="score")
