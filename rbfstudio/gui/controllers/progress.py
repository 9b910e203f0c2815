"""Following a stream of steps from another thread."""

import time
from dataclasses import dataclass, field
from typing import TypeVar

from rbfstudio.core.stream import follow
from rbfstudio.core.tiles import watcher
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.model import Model
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.project.state import Run, State
from rbfstudio.training.pipeline import training
from rbfstudio.views.history import History

T = TypeVar("T")


@dataclass(kw_only=True)
class Watch:
    """Long work as far as it has come. The worker writes it, and the GUI thread reads it."""

    started: float = field(default_factory=time.perf_counter)
    share: float = 0.0
    caption: str = ""
    best: Model | None = None
    trials: Trials | None = None

    def follow(self, steps: Steps[T]) -> T:
        heed, latest = watcher.get(), None

        def watch(step: Step, share: float) -> None:
            nonlocal latest
            if heed:
                heed(share)
            if step is not latest:
                self.hear(step)
            if isinstance(step.value, Model):
                self.best = step.value
            elif isinstance(step.value, Trials):
                self.trials = step.value
            latest, self.share, self.caption = step, share, step.caption or self.caption

        return follow(steps, watch)

    def hear(self, step: Step) -> None:
        """Told of each step once."""


@dataclass
class Progress(Watch):
    """That of training. It keeps the steps that led to its `result`."""

    state: State
    history: History = field(default_factory=History)
    result: Run | None = None

    def hear(self, step: Step) -> None:
        self.history.add(step)

    def run(self) -> Run:
        self.result = self.follow(self.state.train())
        return self.result

    def run_unscored(self) -> Run:
        state = self.state
        model = self.follow(current_registry().keep(training(state.dataset(), state.recipe)))
        return Run(model, None, state.recipe, state.revision, 0, state.split)
