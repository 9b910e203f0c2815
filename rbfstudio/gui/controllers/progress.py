"""The progress of a background job. The job's thread writes it, and the GUI thread reads it."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import TypeVar

from rbfstudio.core.stream import map_steps, run_steps
from rbfstudio.core.tiles import progress_callback
from rbfstudio.evaluation.cross_validation import FinalModelStep
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.model import Model
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Plugin
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.project.state import Run, State, find_plugin_versions
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.views.history import History

T = TypeVar("T")

_FIRST_DRAFT_SECONDS = 0.4
"""A training that ends sooner than this shows no draft, which would only flicker."""
_DRAFT_SLOWDOWN = 6
"""The next draft waits until the training is this many times as old, since showing one takes time from it."""


@dataclass(kw_only=True)
class JobProgress:
    """The progress of any job that yields a stream of steps.

    Attributes
    ----------
    started
        The `time.perf_counter()` at which this object was made.
    fraction_done
        The fraction of the work that is done, from 0 to 1.
    caption
        The text of the latest step that had one.
    best_model
        The best model so far, which is kept if the user presses Stop.
    trials
        The results so far of a sweep or a comparison.
    """

    started: float = field(default_factory=time.perf_counter)
    fraction_done: float = 0.0
    caption: str = ""
    best_model: Model | None = None
    trials: Trials | None = None

    def follow(self, steps: Steps[T]) -> T:
        """Run `steps` to the end and return their result, updating the attributes at each step."""
        check_cancelled = progress_callback.get()
        previous_step = None

        def on_progress(step: Step, fraction_done: float) -> None:
            nonlocal previous_step
            if check_cancelled:
                check_cancelled(fraction_done)
            if step is not previous_step:
                self._record_step(step)
            if isinstance(step.value, Model):
                self.best_model = step.value
            elif isinstance(step.value, Trials):
                self.trials = step.value
            previous_step = step
            self.fraction_done = fraction_done
            self.caption = step.caption or self.caption

        return run_steps(steps, on_progress)

    def _record_step(self, step: Step) -> None:
        """Do nothing. A subclass overrides this to receive each step exactly once."""


@dataclass
class TrainingProgress(JobProgress):
    """The progress of training on `state`.

    Attributes
    ----------
    history
        The steps that led to the network, for playback.
    result
        The run without its score. It is set as soon as the network is finished, while scoring goes on.
    draft
        An unfinished network to show meanwhile: `best_model` as it was at a recent `update_draft`.
    """

    state: State
    history: History = field(default_factory=History)
    result: Run | None = None
    draft: Model | None = None
    _next_draft_seconds: float = _FIRST_DRAFT_SECONDS

    def update_draft(self) -> None:
        """Make the best model so far the draft, if a new one is due."""
        seconds = time.perf_counter() - self.started
        if self.best_model is not self.draft and seconds >= self._next_draft_seconds:
            self.draft, self._next_draft_seconds = self.best_model, _DRAFT_SLOWDOWN * seconds

    def run(self) -> Run:
        """Train and score a network."""
        return self.follow(self._train())

    def record(self) -> Run:
        """Train exactly as `run` does, for the sake of the steps, and stop before the score."""

        def stop_at_network() -> Steps[Run]:
            with closing(self._train()) as steps:
                while not self.result:
                    yield next(steps)
            return self.result

        return self.follow(stop_at_network())

    def _train(self) -> Steps[Run]:
        registry = current_registry()

        def keep_network(step: Step) -> Step:
            if isinstance(step, FinalModelStep):
                self.result = self.make_unscored_run(step.value, plugins=find_plugin_versions(step.value, registry))
            return step

        return map_steps(self.state.train(), keep_network)

    def run_unscored(self) -> Run:
        """Train a network without scoring it, which is quicker."""
        dataset = self.state.build_dataset()
        steps = current_registry().run_pinned(train_stepwise(dataset, self.state.build_recipe(dataset.target)))
        return self.make_unscored_run(self.follow(steps))

    def make_unscored_run(self, model: Model, seconds: float = 0, plugins: tuple[Plugin, ...] = ()) -> Run:
        """Make a run of a model from this training. Only one that was stopped early is given its `seconds`."""
        state = self.state
        return Run(model, None, state.build_recipe(model.target), state.revision, seconds, state.split, plugins=plugins)

    def _record_step(self, step: Step) -> None:
        self.history.add(step)
