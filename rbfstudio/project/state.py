"""The immutable values that a project is made of."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rbfstudio.data.dataset import Dataset, dataset_from_table
from rbfstudio.data.table import Table
from rbfstudio.data.targets import Target
from rbfstudio.evaluation.diagnoses import Diagnosis, train_and_diagnose
from rbfstudio.evaluation.folds import Folds, make_folds
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.trials import Trials
from rbfstudio.evaluation.verdict import Verdict, make_verdict
from rbfstudio.export.report.summary import ReportSummary
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import KIND_NAMES, Kind, Plugin, parse_method_name
from rbfstudio.plugin.registry import Registry
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.versions import is_superseded
from rbfstudio.project.samples import Sample
from rbfstudio.views.explore.goal_spec import GoalSpec
from rbfstudio.views.explore.remembered import Remembered
from rbfstudio.views.readout import Readout


@dataclass(frozen=True, eq=False)
class Run:
    """One training run: its settings and its results.

    Attributes
    ----------
    model
        The trained model or, if the run was stopped, the best one so far.
    score
        None until scoring ends, or if the run was stopped. A model edited by hand is scored only on its training rows.
    recipe, split
        The settings for training and for scoring.
    revision
        The revision of the table that the model was trained on.
    seconds
        How long training and scoring took.
    diagnoses
        The problems that were detected, with their fixes.
    by_hand
        What the user edited: "units", "weights", or "" for nothing. Typed weights stay until they are solved again.
    plugins
        The versions of the plugins that the run used. For a run from a file, those installed when it was opened.
    saved_summary
        For a model that was opened without its table, the verdict, metrics and plots that were saved with it.
    """

    model: Model
    score: Score | None
    recipe: Recipe
    revision: int
    seconds: float
    split: Split = field(default_factory=Split)
    diagnoses: tuple[Diagnosis, ...] = ()
    by_hand: Literal["", "units", "weights"] = ""
    plugins: tuple[Plugin, ...] = ()
    saved_summary: ReportSummary | None = None

    def __post_init__(self) -> None:
        # Runs are made in background jobs. The verdict of a large score is too slow to compute in the window.
        _ = self.verdict

    @cached
    def verdict(self) -> Verdict:
        """Whether the model can be trusted, in plain words."""
        if self.saved_summary:
            return self.saved_summary.verdict
        is_stopped = self.score is None and self.seconds > 0
        return make_verdict(self.score, self.diagnoses, edited=bool(self.by_hand), stopped=is_stopped)

    @property
    def has_score(self) -> bool:
        """Whether the model was scored, even if only a summary of the score is left."""
        return bool(self.score or (self.saved_summary and self.saved_summary.details))

    @property
    def outcome(self) -> str:
        """The score in words, or the reason that there is none."""
        if self.score:
            return self.score.verdict
        if self.has_score:
            return self.verdict.brief
        return "stopped early" if self.seconds else "not scored"

    @property
    def has_saved_costs(self) -> bool:
        """Whether the model still has the costs of the score that was saved with it, if one was."""
        summary, costs = self.saved_summary, self.model.class_costs
        if not (summary and summary.details):
            return True
        return bool((summary.metrics or {}).get("costs", []) == ([] if costs is None else costs.tolist()))

    def has_network_of(self, other: "Run | None") -> bool:
        """Return whether `other` is this run, but for its costs and for whether its score has arrived."""
        return other is not None and other.model.network is self.model.network and other.by_hand == self.by_hand

    def with_costs(self, costs: Mapping[str, float] | None) -> "Run":
        """Return the run as it decides by other costs, leaving out those of classes that it does not know."""
        model = self.model.with_costs(_select_costs(costs, self.model.target))
        score = self.score
        if score and score.probabilities is not None:
            score = score.with_costs(model.class_costs)
        return replace(self, model=model, score=score, recipe=replace(self.recipe, costs=model.recipe.costs))


def merge_runs(runs: Sequence[Run], current: Run | None) -> list[Run]:
    """Return the runs with the `current` one among them, in the place of any earlier form of it."""
    if not current:
        return list(runs)
    return list(dict.fromkeys([*(current if run.has_network_of(current) else run for run in runs), current]))


def _select_costs(costs: Mapping[str, float] | None, target: Target) -> dict[str, float] | None:
    """Return the costs of those classes that the target has, if there are any."""
    return {name: cost for name, cost in (costs or {}).items() if target.labels and name in target.outputs} or None


StudyKind = Literal["sweep", "comparison"]


@dataclass(frozen=True, eq=False)
class Study:
    """The scores of a sweep or a comparison, with the settings, the table's revision and the split that gave them."""

    trials: Trials
    recipe: Recipe
    revision: int
    split: Split


@dataclass(frozen=True, eq=False)
class State:
    """Everything that undo restores.

    Attributes
    ----------
    run
        The current run, if any. It may be of an earlier table or recipe.
    revision
        A number that identifies this version of the table.
    generator_settings
        The settings with which a sample's generator made the table.
    readout
        How the outputs are shown.
    remembered
        The settings of the inputs that were remembered on the Explore page.
    goal
        What the best settings and the next runs aim for, with the inputs' ranges.
    """

    table: Table
    recipe: Recipe
    run: Run | None = None
    revision: int = 0
    generator_settings: Mapping[str, object] = field(default_factory=dict)
    split: Split = field(default_factory=Split)
    readout: Readout = field(default_factory=Readout)
    remembered: tuple[Remembered, ...] = ()
    goal: GoalSpec = field(default_factory=GoalSpec)

    @property
    def task(self) -> Task:
        """The task that the recipe sets, or else the one that was inferred from the table."""
        return self.recipe.task or self.table.task

    @property
    def model(self) -> Model | None:
        """The model to predict with. There is none while its basis is missing, though the run is kept."""
        return self.run.model if self.run and not self.run.model.unusable_reason else None

    @property
    def can_decide(self) -> bool:
        """Whether the run predicts the classes of the table's target, so that the recipe's costs apply to it."""
        if not self.run:
            return False
        target = self.run.model.target
        return target.task == self.task == "classification" and list(target.names) == self.table.names("target")

    @property
    def has_pending_costs(self) -> bool:
        """Whether the run has yet to be brought into line with the recipe's costs. That needs no training."""
        return bool(self.run and self.can_decide and self.run.model.recipe.costs != self.recipe.costs)

    @property
    def can_be_scored(self) -> bool:
        """Whether the network is finished and up to date, and lacks only its score."""
        run = self.run
        is_finished = run is not None and not (run.has_score or run.by_hand or run.seconds)
        return is_finished and len(self.table) > 0 and not (self.outdated_reason or self.missing_plugin_messages)

    @property
    def missing_plugin_messages(self) -> list[str]:
        """A message for each plugin that the model or the recipe needs, and that is not installed."""
        messages = []
        keys = _list_named_plugins(self.recipe)
        if self.run and not self.model:
            model = self.run.model
            messages.append(model.unusable_reason)
            # That message is about one of the model's bases, which should not be reported twice.
            reported = [("basis", basis.method.plugin.name) for basis in model.network.hidden.bases]
            keys = [key for key in keys if key not in reported]
        for kind, name in keys:
            if (kind, name) not in current_registry().plugins:
                messages.append(f"The settings name the {KIND_NAMES[kind]} '{name}', which is missing.")
        return messages

    @property
    def training_blockers(self) -> list[str]:
        """A message for each missing plugin that prevents training, because the recipe needs it."""
        return replace(self, run=None).missing_plugin_messages

    @property
    def outdated_reason(self) -> str:
        """What has changed since the model was trained, as `changed_since` reports it."""
        return self.changed_since(self.run) if self.run else ""

    @property
    def score_outdated_reason(self) -> str:
        """`outdated_reason` or else, for a model that was saved alone, what had changed by the time it was saved."""
        if self.outdated_reason or not (self.run and (summary := self.run.saved_summary)):
            return self.outdated_reason
        # The rows are gone, so a saved score cannot follow the costs as a run's own does.
        return summary.outdated or ("" if self.run.has_saved_costs else "costs")

    def changed_since(self, earlier: "Run | Study | State") -> str:
        """Return what has changed since `earlier`: "data", "settings", "split", a kind of plugin, or "".

        Other costs outdate only a study, for which the answer is then "costs". A run follows them.
        """
        if earlier.revision != self.revision:
            return "data"
        if vars(earlier.recipe) | {"costs": None} != vars(self.recipe) | {"costs": None}:
            return "settings"
        if earlier.split != self.split:
            return "split"
        if isinstance(earlier, Study) and earlier.recipe.costs != self.recipe.costs:
            return "costs"
        if not isinstance(earlier, Run):
            return ""
        if any(map(is_superseded, earlier.model.network.hidden.bases)):
            return "basis"
        installed = current_registry().plugins
        for plugin in earlier.plugins:
            if installed.get((plugin.kind, plugin.name), plugin) is not plugin:
                return KIND_NAMES[plugin.kind]
        return ""

    def build_dataset(self) -> Dataset:
        """Build the dataset to train on. The column that groups the rows for splitting is not an input."""
        return dataset_from_table(self.split.without_group(self.table), self.task)

    def build_folds(self) -> Folds:
        """Split the dataset into folds for scoring."""
        return make_folds(self.build_dataset(), self.split, self.recipe.seed)

    def build_recipe(self, target: Target) -> Recipe:
        """Return the recipe to train with, which has no cost for a class that the table has lost."""
        return replace(self.recipe, costs=_select_costs(self.recipe.costs, target))

    def train(self) -> Steps[Run]:
        """Train, score and diagnose a model, as a stream of steps whose result is the run."""
        start = time.perf_counter()
        registry, folds = current_registry(), self.build_folds()
        recipe = self.build_recipe(folds.dataset.target)
        model, score, diagnoses = yield from registry.run_pinned(train_and_diagnose(folds, recipe))
        seconds = time.perf_counter() - start
        plugins = find_plugin_versions(model, registry)
        return Run(model, score, recipe, self.revision, seconds, self.split, diagnoses, plugins=plugins)


def format_outdated_warning(changed: str) -> str:
    """Return the warning to show beside a score, given what has `changed`. It is empty if nothing has."""
    if changed == "costs":  # The model itself is as good as it was.
        return "Scored at other costs."
    return f"Out of date: the {changed} changed." if changed else ""


def find_plugin_versions(model: Model, registry: Registry) -> tuple[Plugin, ...]:
    """Return the registry's version of each plugin that a model's recipe names, except its basis.

    A basis is compared by its values instead, so that a new comment in its file does not make the model out of date.
    """
    keys = [(kind, name) for kind, name in _list_named_plugins(model.recipe) if kind != "basis"]
    return tuple(registry.plugins[key] for key in keys if key in registry.plugins)


def _list_named_plugins(recipe: Recipe) -> list[tuple[Kind, str]]:
    """Return the kind and the name of each plugin that a recipe names."""
    settings = {kind: getattr(recipe, kind) for kind in KIND_NAMES}
    return [(kind, parse_method_name(setting)) for kind, setting in settings.items() if isinstance(setting, str)]


@dataclass(frozen=True, eq=False)
class Document:
    """An immutable snapshot of a project, such as the result of opening a file.

    Attributes
    ----------
    state, runs
        The current state, and the history of training runs.
    source, sample
        The file or the sample that the document came from.
    path
        The project file that Save writes.
    is_unsaved
        Whether the document holds work that no project file has.
    checksum
        The checksum of `path` when it was last opened or saved.
    studies
        The latest sweep and the latest comparison, if there were any.
    """

    state: State
    runs: tuple[Run, ...] = ()
    source: Path | None = None
    sample: Sample | None = None
    path: Path | None = None
    is_unsaved: bool = False
    checksum: str = ""
    studies: Mapping[StudyKind, Study] = field(default_factory=dict)
