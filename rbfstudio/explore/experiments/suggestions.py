"""Suggesting the next runs of an experiment, by Bayesian optimisation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.core.stream import run_steps, scale_progress
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.roles import with_targets
from rbfstudio.data.notes import Note
from rbfstudio.data.sources import Source, as_table, has_column_names
from rbfstudio.data.table import Table, make_unique_name
from rbfstudio.errors import StudioError, counted, listed, warn
from rbfstudio.explore.experiments import wording
from rbfstudio.explore.experiments.beliefs import Beliefs, fit_beliefs
from rbfstudio.explore.experiments.criteria import choose_criterion
from rbfstudio.explore.experiments.experiment import read_experiment
from rbfstudio.explore.experiments.plans import read_count
from rbfstudio.explore.experiments.region import count_decimals, round_to
from rbfstudio.explore.experiments.runs import with_failures
from rbfstudio.explore.experiments.search import find_best_setting, make_score
from rbfstudio.explore.factors import to_frame
from rbfstudio.explore.goals import Texts
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

LEVEL = 0.9
"""The share of measurements that a suggestion's interval should hold."""
MAX_BATCH = 200
_N_DRAWN = 800
_FITTING_SHARE = 0.4
"""The share of the progress bar that fitting the surrogates gets."""


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The next runs, and how the experiment stands.

    Attributes
    ----------
    settings
        The factors of each run, in the order in which the runs were chosen.
    responses, expected
        The responses' names, and for each the columns `<name>_expected`, `<name>_low` and `<name>_high`. They are
        empty if there are too few results to tell.
    reasons
        A sentence for each run, on why it was chosen.
    summary, notes
        The counts of the runs with the best so far, and anything to beware of.
    best_row
        The index in the table of the best finished run that meets the constraints, if there is one goal.
    """

    settings: pl.DataFrame
    responses: list[str]
    expected: pl.DataFrame
    reasons: tuple[str, ...]
    summary: str
    notes: tuple[Note, ...]
    n_finished: int
    n_pending: int
    n_failed: int
    best_row: int | None

    def to_frame(self) -> pl.DataFrame:
        """Return the settings, what each is expected to give, and the column `why`."""
        frame = self.settings
        for column in (*self.expected, pl.Series("why", self.reasons, pl.String)):
            frame = frame.with_columns(column.alias(make_unique_name(column.name, frame.columns)))
        return frame


@fork_safe
def suggest(
    data: Source,
    *,
    target: str | Sequence[str] | None = None,
    maximise: Texts = None,
    minimise: Texts = None,
    match: Mapping[str, Any] | None = None,
    subject_to: Texts = None,
    fix: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    runs: int = 1,
    seed: int = 0,
) -> pl.DataFrame:
    """Suggest the next runs of an experiment: for a goal or, with none, to learn the most.

    Parameters
    ----------
    data
        The runs so far: a path, a frame or a Table. A row with an empty target awaits its result. One whose target
        is text such as "failed", NaN, infinite or wild has failed. Neither is suggested again.
    target
        The column or columns of results. Only a Table, which has its own, needs none.
    maximise, minimise, match
        The goals, as for `optimise`. A class is named as in `P(good)`.
    subject_to
        Constraints on factors or results, such as `"impurity <= 2"`.
    fix
        A value for each factor that is not to vary.
    bounds
        A factor's `(low, high)`, or a list of its levels. By default, those that the table has.
    runs
        How many different runs to suggest.
    seed
        Another seed gives slightly different runs.

    Returns
    -------
    polars.DataFrame
        The factors of each run. Then, for each result, `<name>_expected` with a 90% interval in `<name>_low` and
        `<name>_high`. Then `why` it was chosen.
    """
    if not has_column_names(data):
        raise StudioError("The runs need named columns. Give a path, a frame or a dictionary of columns.")
    if not target and not isinstance(data, Table):
        raise StudioError("Say which columns hold the results, as in target='yield'.")
    table = as_table(data)
    if target:
        table = with_targets(table, [target] if isinstance(target, str) else target)
    steps = run_suggestion(
        with_failures(table, data),
        maximise=maximise,
        minimise=minimise,
        match=match,
        subject_to=subject_to,
        fix=fix,
        bounds=bounds,
        runs=runs,
        seed=seed,
    )
    suggestions = run_steps(steps)
    for note in suggestions.notes:
        warn(note)
    return suggestions.to_frame()


def run_suggestion(table: Table, *, runs: int = 1, seed: int = 0, **aims: Any) -> Steps[Suggestions]:
    """Suggest runs, as a stream of steps. The `aims` are the goals, constraints, `fix` and `bounds` of `suggest`."""
    runs, seed = read_count(runs, "The number of runs", 1, MAX_BATCH), read_count(seed, "The seed", 0, 2**32 - 1)
    experiment = read_experiment(table, **aims)
    region, results = experiment.region, experiment.results
    rng = np.random.default_rng([seed, len(table)])
    if not len(drawn := region.draw(_N_DRAWN, rng)):
        texts = listed(constraint.text for constraint in region.constraints)
        raise StudioError(f"No setting within the factors' bounds was found to meet {texts}.")
    beliefs = yield from scale_progress(0, _FITTING_SHARE, fit_beliefs(experiment))

    assumed, chosen, reasons = beliefs.assume_unmeasured(), experiment.settings[:0], list[str]()
    for i in range(runs):
        yield Step(caption=f"Choosing run {i + 1} of {runs}", progress=1 - (1 - _FITTING_SHARE) * (1 - i / runs))
        assumed = assumed.assume(chosen[-1:])
        planned = np.vstack([experiment.settings, chosen])
        is_failed, is_finished = (np.r_[mask, np.zeros(i, bool)] for mask in (results.is_failed, results.is_finished))
        criterion = choose_criterion(assumed, planned, is_failed, drawn)
        score = make_score(criterion, assumed, planned[is_finished], planned[~is_finished])
        if (setting := find_best_setting(score, region, drawn, criterion.starts, rng)) is None:
            break
        chosen = np.vstack([chosen, setting])
        reasons.append(wording.explain(criterion, beliefs, setting, drawn))
    if not len(chosen):
        raise StudioError("Every setting within the bounds has failed, or awaits its result.")

    notes, best = list(wording.make_notes(beliefs, chosen)), wording.find_best_run(beliefs)
    if len(chosen) < runs:
        notes.append(Note("few-settings", f"The bounds leave only {counted(len(chosen), 'different run')} to make."))
    return Suggestions(
        _match_types(to_frame(region.factors, chosen), table),
        experiment.responses,
        _predict_results(beliefs, chosen),
        tuple(reasons),
        wording.summarise(experiment, best),
        tuple(notes),
        n_finished=int(results.is_finished.sum()),
        n_pending=int(experiment.is_pending.sum()),
        n_failed=int(results.is_failed.sum()),
        best_row=None if best is None else int(experiment.rows[best]),
    )


def _predict_results(beliefs: Beliefs, settings: Array) -> pl.DataFrame:
    """Tabulate what each run is expected to give. The interval of a class is that of its probability."""
    columns = []
    for name in beliefs.experiment.responses:
        values, is_class = np.full((len(settings), 3), np.nan), name in beliefs.experiment.results.classes
        if surrogate := beliefs.find(name):
            interval = surrogate.predict_interval(settings, LEVEL, with_noise=not is_class)
            values = np.column_stack([surrogate.predict(settings).median, interval])
            # Digits that are far finer than the narrowest interval would only mislead.
            decimals = count_decimals(max(np.ptp(interval, axis=1).min(), 1e-12 * abs(values).max()) / 10)
            values = round_to(values.ravel(), decimals).reshape(values.shape)
        for suffix, column in zip(
            ("expected", "low", "high"), (values.clip(0, 1) if is_class else values).T, strict=True
        ):
            columns.append(pl.Series(f"{name}_{suffix}", column, nan_to_null=True))
    return pl.DataFrame(columns)


def _match_types(settings: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Give each factor the type of its column, where that loses nothing, so that the runs can be added to the table."""
    columns = []
    for cells in settings:
        dtype = table.frame[cells.name].dtype
        if dtype == pl.Boolean:
            converted = cells.replace_strict({"true": True, "false": False}, default=None, return_dtype=dtype)
        else:
            converted = cells.cast(dtype, strict=False)
        is_rounded = dtype.is_integer() and cells.dtype.is_float() and (converted != cells).any()
        is_lost = converted.has_nulls() or is_rounded or not table.frame[cells.name].count()
        columns.append(cells if is_lost else converted)
    return pl.DataFrame(columns)
