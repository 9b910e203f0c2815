"""Following a training run from another thread."""

import time
from collections import deque
from dataclasses import dataclass, field

from rbfstudio.core.stream import follow
from rbfstudio.core.tiles import watcher
from rbfstudio.model.model import Model
from rbfstudio.plugin.step import Step
from rbfstudio.project.state import Run, State


@dataclass
class Progress:
    """A training run as far as it has come. The worker writes it, and the GUI thread reads it."""

    state: State
    started: float = field(default_factory=time.perf_counter)
    share: float = 0.0
    caption: str = ""
    best: Model | None = None
    log: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=1000))

    def run(self) -> Run:
        heed, latest = watcher.get(), None

        def watch(step: Step, share: float) -> None:
            nonlocal latest
            if heed:
                heed(share)
            if step is not latest and step.caption and step.stage != "score":
                self.log.append((step.stage, step.caption))
            if isinstance(step.value, Model):
                self.best = step.value
            latest, self.share, self.caption = step, share, step.caption or self.caption

        return follow(self.state.train(), watch)
