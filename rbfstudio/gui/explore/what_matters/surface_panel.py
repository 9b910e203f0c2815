"""The surface of a pair of inputs, with the choice of the pair and of the way to draw it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QStackedWidget, QToolButton

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.explore.key import Entry, Key
from rbfstudio.gui.explore.saving import make_save_button
from rbfstudio.gui.explore.what_matters.contour_view import VEIL_OPACITY, ContourView
from rbfstudio.gui.explore.what_matters.relief_view import ReliefView
from rbfstudio.gui.theme import LIGHT, viridis_colour, with_alpha
from rbfstudio.gui.widgets.basic import ComboBox, column, label, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.pictures import register_view
from rbfstudio.views.explore.pair_surface import PairSurface
from rbfstudio.views.explore.profiler import Profiler

_MAX_LISTED_INPUTS = 200
"""The lists of axes offer this many inputs, the most important."""


class SurfaceFigure(QFrame):
    """The part that makes the surface's picture: its contours or its relief, and its key."""

    def __init__(self, exploration: Exploration) -> None:
        super().__init__()
        self._studio = studio = exploration.studio
        self.surface: PairSurface | None = None
        self.contours, self.relief, self.key = ContourView(), ReliefView(studio), Key(studio)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.contours)
        self.stack.addWidget(self.relief)
        self.setLayout(column(self.stack, self.key, spacing=2))
        register_view(self, "Surface")
        studio.theme_changed.connect(lambda: self.display(self.surface))

    @property
    def picture_title(self) -> str:
        """The title of a picture of the surface."""
        if not self.surface:
            return "Surface"
        return f"Predicted {self.surface.name} by {' and '.join(field.name for field in self.surface.fields)}"

    def prepare_picture(self, is_picture: bool) -> None:
        """Render the relief finely for a picture, or for the screen again."""
        self.relief.redraw(is_picture)

    def display(self, surface: PairSurface | None) -> None:
        """Draw a surface, or nothing."""
        self.surface, entries = surface, []
        self.contours.display(surface, self._studio.theme)
        self.relief.display(surface)
        if surface:
            low, high = map(surface.format_value, surface.colour_range)
            held = "The other inputs are held where the profiler has them. Click the contours to move these two."
            entries = [
                Entry("", surface.name),
                Entry("", low),
                Entry("scale", high),
                Entry("handle", f"the settings: {surface.format_value(surface.prediction)}", QColor(LIGHT.text), held),
            ]
            if surface.outside.any():
                guess = "The training rows have no such combination of inputs, so the surface is a guess there."
                entries.append(
                    Entry("patch", "outside the data", with_alpha(viridis_colour(0.5), 1 - VEIL_OPACITY), guess)
                )
        self.key.set_entries(entries)


class SurfacePanel(QFrame):
    """Keeps the surface of the chosen pair up to date with the settings, while it is on screen.

    Attributes
    ----------
    pair
        The indices of the fields along x and y, or None if the model has no two inputs that vary.
    """

    pair_changed = Signal()

    def __init__(self, exploration: Exploration, files: FileDialogs) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._exploration, self._files = exploration, files
        self._profiler: Profiler | None = None
        self.pair: tuple[int, int] | None = None
        self._worker = Worker(self, self._show_message)
        self.figure = figure = SurfaceFigure(exploration)
        self.across, self.up = ComboBox("Input along x"), ComboBox("Input along y")
        self.message = with_properties(label(role="hint", wrap=True), minimumWidth=1, visible=False)
        self.modes = QButtonGroup(self)
        for index, text in enumerate(("Contours", "3-D")):
            self.modes.addButton(with_properties(QToolButton(), text=text, checkable=True, checked=not index), index)
        self.save_button = make_save_button(figure, self.save_table)
        heading = row(label("Surface", "title"), self.across, label("and", "hint"), self.up, None, spacing=8)
        heading.addLayout(row(*self.modes.buttons(), spacing=2))
        heading.addWidget(self.save_button)
        for choice in (self.across, self.up):
            choice.setMaximumWidth(200)
            heading.setStretchFactor(choice, 1)
        layout = column(heading, self.message, figure, margins=(12, 8, 12, 6))
        layout.setStretchFactor(figure, 1)
        self.setLayout(layout)

        self.across.activated.connect(partial(self._choose_axis, 0))
        self.up.activated.connect(partial(self._choose_axis, 1))
        self.modes.idToggled.connect(lambda: figure.stack.setCurrentIndex(self.modes.checkedId()))
        figure.contours.clicked.connect(self._move_settings)
        exploration.settings_changed.connect(self._compute)
        exploration.output_changed.connect(self._compute)

    def show_pair(self, profiler: Profiler | None, pair: tuple[int, int] | None) -> None:
        """Show the surface of two of a prepared model's inputs."""
        if profiler is not self._profiler:
            self._show_message("A surface needs two inputs that vary." if profiler and not pair else "")
        self._profiler, self.pair = profiler, pair
        listed = dict.fromkeys([*profiler.order[:_MAX_LISTED_INPUTS], *pair]) if profiler and pair else ()
        options = [(" ".join(profiler.space.factors[i].name.split()), i) for i in listed if profiler]
        for choice, factor in zip((self.across, self.up), pair or (None, None), strict=True):
            choice.set_options(options, factor)
            choice.setEnabled(bool(pair))
        self._compute()
        self.pair_changed.emit()

    def save_table(self) -> None:
        """Save the surface as a table, with a row for each of its points."""
        if surface := self.figure.surface:
            self._files.save_frame("surface", partial(surface.computed.to_frame, surface.profiler.space))

    def showEvent(self, _event: QShowEvent) -> None:
        self._compute()

    def _choose_axis(self, side: int, _index: int) -> None:
        """Take an axis from its list. Choosing the other axis's input swaps the two."""
        chosen = (self.across, self.up)[side].value
        if self.pair and isinstance(chosen, int):
            other = self.pair[side] if chosen == self.pair[1 - side] else self.pair[1 - side]
            self.show_pair(self._profiler, (other, chosen) if side else (chosen, other))

    def _move_settings(self, point: QPointF) -> None:
        """Move the pair's unlocked inputs to a point of the contours."""
        surface, current = self.figure.surface, self._exploration.row
        if not (surface and current and self.figure.contours.box.viewRect().contains(point)):
            return
        picked, values = surface.pick(point.x(), point.y()), np.array(current.values)
        for factor, field in zip(surface.computed.factors, surface.fields, strict=True):
            if field.name not in self._exploration.locked:
                values[factor] = picked[factor]
        self._exploration.drag_to(values)
        self._exploration.end_drag()

    def _compute(self) -> None:
        current, output = self._exploration.row, self._exploration.output
        self._worker.cancel()
        if self._profiler and self.pair and current and self.isVisible():
            self._worker.start(
                partial(PairSurface.compute, self._profiler, current.values, self.pair, output), self._show
            )

    def _show(self, surface: PairSurface) -> None:
        self.message.hide()
        self.figure.display(surface)
        self.save_button.setEnabled(True)

    def _show_message(self, text: str) -> None:
        with_properties(self.message, text=text, visible=bool(text))
        self.figure.display(None)
        self.save_button.setEnabled(False)
