"""Keeping the profiler's curves up to date with the settings, at the speed of a drag."""

import time
from collections import deque
from functools import partial

import numpy as np
from PySide6.QtCore import QEasingCurve, QObject, QVariantAnimation, Signal

from rbfstudio.errors import StudioError
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.comparison import Comparison
from rbfstudio.views.explore.profiler import Frame, Profiler

_MAX_FOREGROUND_SECONDS = 0.015
"""A frame that takes longer than this is computed in the background, and the curves then trail the mouse."""
_GLIDE_MS = 320


class LiveProfile(QObject):
    """The frame that the profiler draws. When the settings jump, as to the optimiser's answer, it glides to them.

    Attributes
    ----------
    profiler
        The prepared model, or None until it is ready.
    setting
        Where the inputs' lines stand. During a glide it trails the exploration's settings.
    frame, ranges
        The latest curves, and the ranges of their vertical axes.
    comparison
        The remembered settings with their predictions, if there are any.
    error
        Why the curves could not be computed, or an empty string.
    """

    prepared = Signal()
    """`profiler` has been replaced."""
    changed = Signal()
    """The plots must be drawn again."""
    compared = Signal()
    """`comparison` has been replaced."""

    def __init__(self, parent: QObject, exploration: Exploration) -> None:
        super().__init__(parent)
        self.exploration, studio = exploration, exploration.studio
        self.profiler: Profiler | None = None
        self.setting: Array = np.empty(0)
        self.frame: Frame | None = None
        self.ranges: Array | None = None
        self.comparison: Comparison | None = None
        self.error = ""
        self.level = studio.predictor.level
        self._is_refitting = False
        self._factors: tuple[int, ...] = ()
        self._seconds: deque[float] = deque(maxlen=5)
        self._preparer, self._comparer = Worker(self, self._fail), Worker(self, self._fail)
        self._background = LatestRequest[tuple[Frame, float]](studio, self._show, self._fail, max_wait=np.inf)
        self._glide_start = self.setting
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._glide.valueChanged.connect(self._glide_to)

        exploration.model_changed.connect(self._prepare)
        exploration.settings_changed.connect(self._follow_settings)
        exploration.remembered_changed.connect(self._compare)
        exploration.layers_changed.connect(self._compute)
        studio.predictions_changed.connect(self._follow_level)
        self._prepare()

    @property
    def is_gliding(self) -> bool:
        """Whether the lines are still on their way to the settings."""
        return self._glide.state() == QVariantAnimation.State.Running

    def set_factors(self, factors: tuple[int, ...]) -> None:
        """Choose the inputs that get a curve."""
        if factors != self._factors:
            self._factors = factors
            self._seconds.clear()  # Other inputs may have thousands of levels.
            self._compute()

    def refit_ranges(self) -> None:
        """Let the vertical axes, which otherwise only grow, fit the curves until those have reached the settings."""
        self._is_refitting = True
        self._compute()

    def finish_glide(self) -> None:
        """Jump to the end of any glide."""
        if self.is_gliding:
            self._glide.setCurrentTime(_GLIDE_MS)

    def _prepare(self) -> None:
        """Prepare the exploration's model in the background, unless only its score has arrived."""
        scene, shown = self.exploration.scene, self.profiler.scene if self.profiler else None
        if scene and scene.has_model_and_rows_of(shown):
            self._follow_settings()
            return
        self._preparer.cancel()
        self._set_profiler(None)
        if scene:
            self._preparer.start(partial(Profiler.from_scene, scene), self._set_profiler)

    def _set_profiler(self, profiler: Profiler | None) -> None:
        self._glide.stop()
        self._background.cancel()
        self.profiler, self.frame, self.ranges, self.comparison = profiler, None, None, None
        self._factors, self.error = (), ""
        self.setting = self.exploration.row.values if self.exploration.row else np.empty(0)
        self.prepared.emit()
        self.changed.emit()
        self._compare()

    def _follow_settings(self) -> None:
        row = self.exploration.row
        if not (row and self.profiler):
            return
        self._glide.stop()
        is_drag = self.exploration.is_dragging
        if not is_drag:
            self._compare()
        if np.array_equal(row.values, self.setting, equal_nan=True):
            return
        if is_drag or not (self._is_fast and self.exploration.is_active):
            self.setting = row.values
            self._compute()
        else:
            self._glide_start = self.setting
            self._glide.start()

    def _glide_to(self, fraction: float) -> None:
        """Move the numbers part of the way. Levels, and missing values, change halfway."""
        row, start = self.exploration.row, self._glide_start
        if not (row and self.profiler and self.is_gliding):
            return
        self.setting = np.array(row.values if fraction >= 0.5 else start)
        if fraction < 1:
            for i in self._factors:
                factor, between = self.profiler.space.factors[i], start[i] + fraction * (row.values[i] - start[i])
                if not (factor.is_category or np.isnan(between)):
                    self.setting[i] = round(between) if factor.is_whole and start[i] != row.values[i] else between
        self._compute()

    def _follow_level(self) -> None:
        if (level := self.exploration.studio.predictor.level) != self.level:
            self.level = level
            self._compute()
            self._compare()

    @property
    def _is_fast(self) -> bool:
        """Whether frames are quick enough for the GUI thread. One that a busy machine delayed does not count."""
        return min(self._seconds, default=np.inf) < _MAX_FOREGROUND_SECONDS

    def _compute(self) -> None:
        if not (self.profiler and self._factors):
            return
        has_interactions = "interactions" not in self.exploration.hidden_layers
        compute = partial(self.profiler.compute_frame, self.setting, self._factors, self.level, has_interactions)

        def work() -> tuple[Frame, float]:
            start = time.perf_counter()
            return compute(), time.perf_counter() - start

        if not self._is_fast:
            self._background.request(work)
            self.changed.emit()
            return
        self._background.cancel()
        try:
            self._show(work())
        except StudioError as error:
            self._fail(str(error))

    def _show(self, timed: tuple[Frame, float]) -> None:
        self.frame, self.error = timed[0], ""
        self._seconds.append(timed[1])
        self._fit_ranges(None if self._is_refitting else self.ranges)
        self._is_refitting &= self.is_gliding and self._glide.currentTime() < _GLIDE_MS
        self.changed.emit()

    def _fit_ranges(self, least: Array | None) -> None:
        if self.profiler and self.frame:
            marked = self.comparison.predictions[1:] if self.comparison else None
            self.ranges = self.profiler.fit_ranges(self.frame, marked, least)

    def _fail(self, error: str) -> None:
        self.frame, self.error = None, error
        self.changed.emit()

    def _compare(self) -> None:
        row, remembered = self.exploration.row, self.exploration.remembered
        if self.profiler and row and remembered:
            compare = partial(Comparison.compute, self.profiler, row, remembered, self.level)
            self._comparer.start(compare, self._set_comparison, lambda _: self._set_comparison(None))
        else:
            self._comparer.cancel()
            self._set_comparison(None)

    def _set_comparison(self, comparison: Comparison | None) -> None:
        self.comparison = comparison
        self._fit_ranges(self.ranges)
        self.compared.emit()
        self.changed.emit()
