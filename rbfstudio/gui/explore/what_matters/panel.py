"""The What matters tab: the shares, which are measured in the background, beside the surface."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QSplitter, QWidget

from rbfstudio.explore.sensitivity import Sensitivity, measure_sensitivity
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.progress import JobProgress
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.explore.saving import make_save_button
from rbfstudio.gui.explore.what_matters.shares_figure import SharesFigure
from rbfstudio.gui.explore.what_matters.surface_panel import SurfacePanel
from rbfstudio.gui.widgets.basic import card, column, label, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.views.explore.profiler import Profiler
from rbfstudio.views.explore.shares import build_shares_table, choose_surface
from rbfstudio.views.scene import Scene


class WhatMattersPanel(QSplitter):
    """Measures each model once, when the tab is first shown for it."""

    input_chosen = Signal(str)
    """The user wants to see the curve of the input with this name."""

    def __init__(self, exploration: Exploration, files: FileDialogs) -> None:
        super().__init__(Qt.Orientation.Horizontal, handleWidth=6, childrenCollapsible=False)
        self._exploration, self._files = exploration, files
        self._scene: Scene | None = None
        self._profiler: Profiler | None = None
        self._shares: tuple[Sensitivity, ...] = ()
        self._progress = JobProgress()
        self.figure, self.surface = SharesFigure(exploration), SurfacePanel(exploration, files)
        self.save_button = make_save_button(self.figure, self.save_table)
        self.status = with_properties(label(role="hint", wrap=True), minimumWidth=1)
        self.worker = Worker(self, self.status.setText)
        self.bar = with_properties(QProgressBar(), textVisible=False, accessibleName="Progress of the measurement")
        self.stop_button = QPushButton("Stop")
        waiting = column(self.status, self.bar, row(self.stop_button, None), None, spacing=8)
        self._waiting = with_properties(QWidget(), layout=waiting)
        heading = row(label("What matters", "title"), None, self.save_button)
        shares = column(heading, self._waiting, self.figure, margins=(12, 8, 12, 10))
        shares.setStretch(1, 1)
        shares.setStretch(2, 1)
        self.addWidget(with_properties(card(shares), minimumWidth=300))
        self.addWidget(self.surface)
        self.setSizes([3500, 6500])

        self.worker.ticked.connect(self._show_progress)
        self.stop_button.clicked.connect(self._stop_or_measure)
        self.figure.inputs.activated.connect(lambda columns: self.input_chosen.emit(columns[0]))
        self.figure.pairs.activated.connect(self._show_pair)
        self.surface.pair_changed.connect(lambda: self.figure.pairs.select(self._pair_names))
        exploration.model_changed.connect(self._follow_model)
        exploration.output_changed.connect(self._show_shares)

    def save_table(self) -> None:
        """Save the shares of all the inputs and pairs as a table."""
        if shares := self.figure.shares:
            self._files.save_frame("shares", partial(build_shares_table, shares))

    def showEvent(self, _event: QShowEvent) -> None:
        self._follow_model()

    @property
    def _pair_names(self) -> list[str]:
        return [self._profiler.space.factors[i].name for i in self.surface.pair or ()] if self._profiler else []

    def _follow_model(self) -> None:
        scene = self._exploration.scene
        if scene and scene.has_model_and_rows_of(self._scene):
            return
        self.worker.cancel()
        self._scene = scene if self.isVisible() else None
        self._show_result((None, ()))
        self._measure()

    def _measure(self) -> None:
        if not (scene := self._scene):
            return
        self._progress = progress = JobProgress()

        def work() -> tuple[Profiler, tuple[Sensitivity, ...]]:
            profiler = Profiler.from_scene(scene)
            return profiler, progress.follow(measure_sensitivity(profiler.space))

        self.status.setText("Measuring how much each input matters…")
        self.worker.start(work, self._show_result)

    def _stop_or_measure(self) -> None:
        if self.worker.busy:
            self.worker.cancel()
            self.status.setText("Stopped.")
        else:
            self._measure()

    def _show_progress(self) -> None:
        self.bar.setVisible(self.worker.busy)
        self.bar.setValue(round(100 * self._progress.fraction_done))
        self.stop_button.setText("Stop" if self.worker.busy else "Measure Again")

    def _show_result(self, result: tuple[Profiler | None, tuple[Sensitivity, ...]]) -> None:
        """Show the shares, and the surface of the strongest pair or else of the two most important inputs."""
        self._profiler, self._shares = result
        self._show_shares()
        shares = self.figure.shares
        self._show_pair(choose_surface(shares) if shares else ())

    def _show_shares(self) -> None:
        shares = self._shares[self._exploration.output] if self._shares else None
        self._waiting.setVisible(not shares)
        self.figure.setVisible(bool(shares))
        self.save_button.setEnabled(bool(shares))
        self.figure.display(shares)

    def _show_pair(self, columns: tuple[str, ...]) -> None:
        """Show the surface of the first two of these columns that vary. A number goes along x."""
        factors = self._profiler.space.factors if self._profiler else ()
        indices = {factor.name: i for i, factor in enumerate(factors) if factor.varies}
        pair = sorted([indices[name] for name in columns if name in indices][:2], key=lambda i: factors[i].is_category)
        self.surface.show_pair(self._profiler, (pair[0], pair[1]) if len(pair) == 2 else None)
