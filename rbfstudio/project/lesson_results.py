"""Computing what a page of a lesson shows: its network, its experiment, and the numbers in its text."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.stream import map_steps
from rbfstudio.core.training_domain import count_copied_rows
from rbfstudio.evaluation.baselines import TEXTBOOK_MODELS, run_comparison
from rbfstudio.evaluation.metrics import rmse
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.evaluation.trials import Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.project.lessons import Page
from rbfstudio.project.manual_edits import ManualEdit
from rbfstudio.project.state import Run, State
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.views import experiments
from rbfstudio.views.charts import Chart, build_trials_chart
from rbfstudio.views.learned_distances import plot_distances, plot_learned_curve
from rbfstudio.views.scene import build_scene

# A page's text can quote the value of a basis function at one in this many points of its curve.
_CURVE_STRIDE = 20


@dataclass(frozen=True, eq=False)
class PageResult:
    """What a page of a lesson shows. `table_rows` are the rows of a small table, with its heading first."""

    state: State
    text: str
    chart: Chart | None
    table_rows: list[tuple[str, ...]]


class _MinusSignFormatter(Formatter):
    """Formats negative numbers with a true minus sign instead of a hyphen."""

    def format_field(self, value: Any, format_spec: str) -> str:
        text = format(value, format_spec)
        return text.replace("-", "−") if isinstance(value, float) else text


def compute_page_result(page: Page, state: State, run: Run) -> Steps[PageResult]:
    """Set a page's weights, run its experiment, and fill in the numbers in its text.

    `state` is the page's own state, and `run` is the result of training it.
    """
    state = replace(state, run=run)
    if page.weights:

        def set_weights(network: Network) -> Network:
            rows = zip(network.coefficients, page.weights, strict=True)
            weights = [state.readout.with_weight(run.model.target, row, len(row) - 1, value) for row, value in rows]
            return replace(network, coefficients=np.array(weights))

        edited_run = yield from map_steps(
            ManualEdit(state).finish(set_weights, manual_weights=True), _hide_from_playback
        )
        state = replace(state, run=edited_run)
    experiment = _run_experiment(state, **(page.measure or {}))
    chart, table_rows, measurements = yield from map_steps(experiment, _hide_from_playback)
    return PageResult(state, _fill_text(page, {**compute_text_values(state), **measurements}), chart, table_rows)


def compute_experiment_result(page: Page, state: State) -> Steps[PageResult]:
    """Play out a page's designed experiment from its own `state`, and fill in the numbers in its text."""
    from rbfstudio.project.experiment.lesson import play_experiment  # It loads SciPy, which would slow the launch.

    state, values = yield from map_steps(play_experiment(state, **(page.experiment or {})), _hide_from_playback)
    if "profiler" in page.views:
        # The page quotes no score, and scoring would take several times as long as training.
        model = yield from map_steps(train_stepwise(state.build_dataset(), state.recipe), _hide_from_playback)
        state = replace(state, run=Run(model, None, state.recipe, state.revision, 0))
    return PageResult(state, _fill_text(page, values), None, [])


def _fill_text(page: Page, values: Mapping[str, Any]) -> str:
    text = _MinusSignFormatter().vformat(page.text, (), values)
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


def compute_text_values(state: State) -> dict[str, Any]:
    """Compute the values that any page's text can quote, by the names of their placeholders.

    `sums` and `weights` belong to the last output as it is shown. `wrong` counts the misclassified training rows,
    `copied_rows` counts the centres that are training rows, and `phi` holds the activations of the hidden units.
    """
    assert state.run
    model = state.run.model
    scene = build_scene(state.table, state.task, model)
    assert scene.predicted is not None
    network = model.network
    x = scene.encode_rows(slice(None))
    weights = state.readout.to_displayed(model.target, network.coefficients)[:, -1]
    errors = {} if model.target.labels else {"training_rmse": float(rmse(scene.y_true, scene.predicted)[0])}
    return errors | {
        "copied_rows": count_copied_rows(network.centres, x) if network.units else 0,
        "rows": len(x),
        "units": network.units,
        "wrong": int((scene.predicted != scene.y_true).sum()),
        "score": state.run.score,
        "phi": network.hidden.activations(x),
        "sums": state.readout.to_displayed(model.target, network.sums(x))[:, -1],
        "weights": weights,
        "widths": network.widths,
    }


def _run_experiment(
    state: State, kind: str = "", **settings: Any
) -> Steps[tuple[Chart | None, list[tuple[str, ...]], Mapping[str, Any]]]:
    """Run a page's experiment, whose `kind` may be empty for none.

    The kinds are `bases`, `curve`, `distances`, `groups`, `separability`, `sweep` and `compare`. The result is a
    chart, the rows of a small table, and more values for the page's text.
    """
    if not kind:
        return None, [], {}
    if kind == "bases":
        chart = experiments.plot_basis_shapes(**settings)
        return chart, [], {"at": {series.name: series.points[::_CURVE_STRIDE, 1] for series in chart.series}}
    assert state.run
    if kind == "distances":
        chart = plot_distances(state.run.model, state.build_dataset().values)
        return chart, [], {"span": {series.name: series.points[-1, 1] for series in chart.series}}
    if kind == "curve":
        chart = plot_learned_curve(state.run.model, state.build_dataset().values, **settings)
        percentages = chart.series[-1].points[:, 1]
        return chart, [], {"first_fifth": percentages[len(percentages) // 5] / 100}
    if kind == "groups":
        groups = enumerate(state.run.model.network.hidden.groups, start=1)
        lines = [(str(number), f"{len(group):,}", str(group.basis.method)) for number, group in groups]
        return None, [("group", "units", "basis"), *lines], {}
    if kind == "separability":
        chart = yield from experiments.measure_separability(state.build_folds().dataset, state.recipe, **settings)
        shares = chart.series[0].points[:, 1] / 100
        return chart, [], {"share": dict(zip(settings["units"], shares, strict=True))}
    folds = state.build_folds()
    trials: Trials
    if kind == "compare":
        trials = yield from run_comparison(folds, state.recipe, TEXTBOOK_MODELS)
    else:
        trials = yield from run_sweep(folds, state.recipe, **settings)
    measurements = {"best": trials.best, "scores": list(trials.scores.values())}
    if kind == "sweep":
        return build_trials_chart(trials), [], measurements
    table_rows: list[tuple[str, ...]] = [("model", "correct", "to train", "per row")]
    for name, score, _, *times in trials.details()[1:]:
        short_name = name.split()[-1] if "-" in name else name
        table_rows.append((short_name, score.split()[0], *times))
    return None, table_rows, measurements


def _hide_from_playback(step: Step) -> Step:
    """Remove the network from an experiment's step, because it is no part of the page's own training."""
    return replace(step, value=None, stage="score")
