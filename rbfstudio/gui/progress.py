"""Following a stream of steps from another thread."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import TypeVar

from rbfstudio.core.stream import follow
from rbfstudio.core.tiles import watcher
from rbfstudio.model.model import Model
from rbfstudio.model.trials import Trials
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.project.state import Run, State

T = TypeVar("T")


@dataclass(kw_only=True)
class Watch:
    """Long work as far as it has come. The worker writes it, and the GUI thread reads it."""

    started: float = field(default_factory=time.perf_counter)
    share: float = 0.0
    caption: str = ""
    best: Model | None = None
    trials: Trials | None = None
    log: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=1000))

    def follow(self, steps: Steps[T]) -> T:
        heed, latest = watcher.get(), None

        def watch(step: Step, share: float) -> None:
            nonlocal latest
            if heed:
                heed(share)
            if step is not latest and step.caption and step.stage != "score":
                self.log.append((step.stage, step.caption))
            if isinstance(step.value, Model):
                self.best = step.value
            elif isinstance(step.value, Trials):
                self.trials = step.value
            latest, self.share, self.caption = step, share, step.caption or self.caption

        return follow(steps, watch)


@dataclass
class Progress(Watch):
    """That of training."""

    state: State

    def run(self) -> Run:
        return self.follow(self.state.train())
