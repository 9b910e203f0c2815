"""Simulated time for the window's timers and workers, so that a test runs the same way every time."""

import math
import threading
from importlib import import_module

import pytest
from PySide6.QtCore import QEvent, QObject, QTimer, QTimerEvent
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from rbfstudio.gui.controllers import jobs
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.progress import JobProgress, TrainingProgress

SECONDS_PER_TICK = 0.3
"""The simulated time of one tick. A job that lasts a few ticks is old enough for a newer request to cancel it."""


class SteppedJob(jobs._Job):
    """A job whose thread pauses before it starts and at each of its steps, until the test lets it go on.

    Cancelling the job, or waiting for its end, lets it run freely.
    """

    current = threading.local()

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.age = 0.0
        self._gate = gate = Gate()
        self.cancelled.set = gate.open_before(self.cancelled.set)
        self.ended.wait = gate.open_before(self.ended.wait)

    def run(self):
        self.current.gate = self._gate
        self._gate.pass_through()
        super().run()
        self._gate.leave()

    def advance(self, steps):
        """Let the job take this many steps, and wait until it has paused again or ended."""
        self._gate.admit(steps)


class Gate:
    """Lets one thread pass only as many times as another thread has allowed."""

    def __init__(self):
        self._condition = threading.Condition()
        self._allowance = 0
        self._is_waiting = self._has_left = False

    def pass_through(self):
        with self._condition:
            self._is_waiting = True
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._allowance > 0)
            self._allowance -= 1
            self._is_waiting = False

    def leave(self):
        with self._condition:
            self._has_left = True
            self._condition.notify_all()

    def admit(self, count):
        with self._condition:
            self._allowance += count
            self._condition.notify_all()
            assert self._condition.wait_for(lambda: self._has_left or (self._is_waiting and not self._allowance), 120)

    def open_before(self, function):
        """Wrap `function` so that it first opens the gate for good."""

        def wrapper(*arguments):
            with self._condition:
                self._allowance = math.inf
                self._condition.notify_all()
            return function(*arguments)

        return wrapper


class Clock(QObject):
    """Simulated time: the window's timers fire, and its jobs advance, only when the test says so."""

    def __init__(self, monkeypatch):
        super().__init__()
        self._firing = None
        monkeypatch.setattr(jobs, "_Job", SteppedJob)
        monkeypatch.setattr(Worker, "elapsed", property(lambda worker: worker._job.age))
        for progress_class in (JobProgress, TrainingProgress):
            monkeypatch.setattr(progress_class, "_record_step", self._pause_after(progress_class._record_step))
        # pyqtgraph drops mouse moves that come too fast, and takes a slow click for a drag.
        monkeypatch.setitem(import_module("pyqtgraph").CONFIG_OPTIONS, "mouseRateLimit", 0)
        monkeypatch.setattr(import_module("pyqtgraph.GraphicsScene.GraphicsScene"), "perf_counter", lambda: 0)

    @staticmethod
    def _pause_after(record_step):
        def wrapper(progress, step):
            record_step(progress, step)
            SteppedJob.current.gate.pass_through()

        return wrapper

    def eventFilter(self, timer, event):
        """Swallow the real timeouts. A single-shot timer then stays active until it is fired."""
        return event.type() == QEvent.Type.Timer and timer is not self._firing

    def process_events(self, window):
        for timer in window.findChildren(QTimer):
            timer.installEventFilter(self)
        # Handling an event may post another, such as a layout request after a widget is shown.
        for _ in range(3):
            QApplication.processEvents()

    def tick(self, window, rng):
        """Advance each job by a random number of steps, and fire a random part of the timers."""
        for job in self._find_jobs(window):
            job.age += SECONDS_PER_TICK
            job.advance(rng.choice([0, 1, 10, 100, 100]))
        self._fire_timers(window, lambda: rng.random() < 0.7)

    def run_until_idle(self, user):
        """Run every job to its end, with the jobs that follow from it."""
        self.process_events(user.window)
        for _ in range(100):
            if not user.is_busy:
                return
            for job in self._find_jobs(user.window):
                job.advance(math.inf)
            self._fire_timers(user.window, lambda: True)
        pytest.fail("The window never became idle.")

    def _find_jobs(self, window):
        return [worker._job for worker in window.findChildren(Worker) if worker.busy]

    def _fire_timers(self, window, should_fire):
        for timer in window.findChildren(QTimer):
            if isValid(timer) and timer.isActive() and should_fire():
                self._firing = timer
                QApplication.sendEvent(timer, QTimerEvent(timer.timerId()))
                self._firing = None
        self.process_events(window)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)
