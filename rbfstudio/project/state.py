"""The immutable values that a project is made of."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rbfstudio.data.dataset import Dataset, dataset_from_table
from rbfstudio.data.table import Table
from rbfstudio.evaluation.diagnoses import Diagnosis, diagnosed_training
from rbfstudio.evaluation.folds import Folds, divide
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import NOUNS, Kind, Plugin, name_of
from rbfstudio.plugin.registry import Registry
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.versions import superseded
from rbfstudio.project.samples import Sample
from rbfstudio.views.readout import Readout


@dataclass(frozen=True, eq=False)
class Run:
    """One training: what was asked for, of which revision of the table, and what came of it.

    A run that was stopped has the best model so far and no score. One that was edited `by_hand` is scored only on
    the rows that it was fitted to; that is "weights" where they were typed, and so stay until they are solved again.
    `plugins` are the versions that it used or, for a run from a file, that were there when it was opened.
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

    @property
    def outcome(self) -> str:
        return self.score.verdict if self.score else "stopped early" if self.seconds else "not scored"


@dataclass(frozen=True, eq=False)
class State:
    """All that undo brings back. `revision` tells one version of the table from another.

    `generated` are the settings with which a sample's generator made the table.
    """

    table: Table
    recipe: Recipe
    run: Run | None = None
    revision: int = 0
    generated: Mapping[str, object] = field(default_factory=dict)
    split: Split = field(default_factory=Split)
    readout: Readout = field(default_factory=Readout)

    @property
    def task(self) -> Task:
        return self.recipe.task or self.table.task

    @property
    def model(self) -> Model | None:
        """The model to predict with. There is none while its basis is missing, though the run is kept."""
        return self.run.model if self.run and not self.run.model.lack else None

    @property
    def missing(self) -> list[str]:
        """A sentence on each plugin that the model or the recipe needs, and does not find."""
        model = self.run.model if self.run and not self.model else None
        told = {("basis", model.network.hidden.basis.method.plugin.name)} if model else set()
        absent = [key for key in _methods(self.recipe) if key not in current_registry().plugins and key not in told]
        lines = [f"The settings name the {NOUNS[kind]} '{name}', which is missing." for kind, name in absent]
        return [model.lack, *lines] if model else lines

    @property
    def untrainable(self) -> list[str]:
        """Those of them that the recipe needs."""
        return replace(self, run=None).missing

    @property
    def outdated(self) -> str:
        """What has changed since the model was trained; empty if nothing has."""
        return self.changed_since(self.run) if self.run else ""

    def changed_since(self, earlier: "Run | State") -> str:
        """What has changed since a run or an earlier state: "data", "settings", "split", a kind of plugin, or ""."""
        if earlier.revision != self.revision:
            return "data"
        if earlier.recipe != self.recipe:
            return "settings"
        if earlier.split != self.split:
            return "split"
        if isinstance(earlier, State):
            return ""
        if superseded(earlier.model.network.hidden.basis):
            return "basis"
        now = current_registry().plugins
        return next((NOUNS[p.kind] for p in earlier.plugins if now.get((p.kind, p.name), p) is not p), "")

    def dataset(self) -> Dataset:
        return dataset_from_table(self.split.without_group(self.table), self.task)

    def folds(self) -> Folds:
        return divide(self.dataset(), self.split, self.recipe.seed)

    def train(self) -> Steps[Run]:
        start, known = time.perf_counter(), current_registry()
        model, score, found = yield from known.keep(diagnosed_training(self.folds(), self.recipe))
        seconds, used = time.perf_counter() - start, versions(model, known)
        return Run(model, score, self.recipe, self.revision, seconds, self.split, found, plugins=used)


def out_of_date(changed: str) -> str:
    """The sentence that goes with a score, given what has `changed` since it was computed; empty if nothing has."""
    return f"Out of date: the {changed} changed." if changed else ""


def versions(model: Model, known: Registry) -> tuple[Plugin, ...]:
    """The plugins that a model names. Its basis is known by its values instead, so a new comment changes nothing."""
    return tuple(plugin for key in _methods(model.recipe) if key[0] != "basis" and (plugin := known.plugins.get(key)))


def _methods(recipe: Recipe) -> list[tuple[Kind, str]]:
    return [(kind, name_of(text)) for kind in NOUNS if isinstance(text := getattr(recipe, kind), str)]


@dataclass(frozen=True, eq=False)
class Document:
    """What opening gives: `source` is the file that it came from, unless it is a `sample`.

    `path` is the project file that Save writes, and `checksum` is that file's when it was last opened or saved.
    A document that is `unsaved` exists nowhere else.
    """

    state: State
    runs: tuple[Run, ...] = ()
    source: Path | None = None
    sample: Sample | None = None
    path: Path | None = None
    unsaved: bool = False
    checksum: str = ""
