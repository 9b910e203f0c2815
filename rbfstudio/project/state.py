"""The immutable values that a project is made of."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rbfstudio.data.examples import from_table
from rbfstudio.data.table import Table
from rbfstudio.model.diagnoses import Diagnosis, diagnosed_training
from rbfstudio.model.folds import Folds, divide
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.score import Score
from rbfstudio.model.splits import Split
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Task
from rbfstudio.project.samples import Sample


@dataclass(frozen=True, eq=False)
class Run:
    """One training: what was asked for, of which revision of the table, and what came of it.

    A run that was stopped has the best model so far and no score. One that was edited `by_hand` is scored only on
    the rows that it was fitted to.
    """

    model: Model
    score: Score | None
    recipe: Recipe
    revision: int
    seconds: float
    split: Split = field(default_factory=Split)
    diagnoses: tuple[Diagnosis, ...] = ()
    by_hand: bool = False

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

    @property
    def task(self) -> Task:
        return self.recipe.task or self.table.task

    @property
    def model(self) -> Model | None:
        return self.run.model if self.run else None

    @property
    def outdated(self) -> str:
        """What has changed since the model was trained; empty if nothing has."""
        if not self.run:
            return ""
        if self.run.revision != self.revision:
            return "data"
        return "settings" if self.run.recipe != self.recipe else "split" if self.run.split != self.split else ""

    def folds(self) -> Folds:
        examples = from_table(self.split.without_group(self.table), self.task)
        return divide(examples, self.split, self.recipe.seed, self.table)

    def train(self) -> Steps[Run]:
        start = time.perf_counter()
        model, score, found = yield from diagnosed_training(self.folds(), self.recipe)
        return Run(model, score, self.recipe, self.revision, time.perf_counter() - start, self.split, found)


@dataclass(frozen=True, eq=False)
class Document:
    """What opening gives: `source` is the file that it came from, unless it is a `sample`.

    `path` is the project file that Save writes. One that is `unsaved` exists nowhere else.
    """

    state: State
    runs: tuple[Run, ...] = ()
    source: Path | None = None
    sample: Sample | None = None
    path: Path | None = None
    unsaved: bool = False
