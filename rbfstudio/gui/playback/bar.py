"""The bar that is shown under the views while a training run is played back."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QSlider, QToolButton

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import Line, column, having, icon, label, row
from rbfstudio.views.worked_formulas import working


class StepBar(QFrame):
    """The playback controls, a caption for the current step, and its formula with the actual numbers."""

    def __init__(self, studio: Studio, player: Player) -> None:
        super().__init__()
        self._studio, self._player = studio, player
        having(self, visible=False, accessibleName="Steps of training")
        self.setProperty("role", "notice")
        controls = {
            "skip-back": ("Previous stage", partial(player.skip, -1)),
            "caret-left": ("Step back (F7)", partial(player.step, -1)),
            "play": ("Play or pause (F9)", player.toggle),
            "caret-right": ("Step forwards (F8)", partial(player.step, 1)),
            "skip-forward": ("Next stage", partial(player.skip, 1)),
            "x": ("Back to the finished network", player.close),
        }
        self.buttons = {
            name: having(QToolButton(), toolTip=tip, accessibleName=tip) for name, (tip, _) in controls.items()
        }
        for name, (_, command) in controls.items():
            self.buttons[name].clicked.connect(lambda _=False, command=command: command())
        self.slider = having(QSlider(Qt.Orientation.Horizontal), accessibleName="Step", pageStep=5)
        self.count, self.caption = label(role="hint"), Line("title")
        self.formula, self.numbers = Line("hint"), Line()
        *navigation, close_button = self.buttons.values()
        top = row(row(*navigation, spacing=0), self.slider, self.count, close_button, spacing=10)
        lines = column(self.caption, self.formula, self.numbers, margins=(8, 0, 4, 0), spacing=1)
        self.setLayout(column(top, lines, margins=(4, 2, 4, 5), spacing=0))
        self.slider.valueChanged.connect(self._on_slider_moved)
        player.moved.connect(self._refresh)
        studio.restyled.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def _on_slider_moved(self, index: int) -> None:
        if index != self._player.place:
            self._player.go(index)

    def _refresh(self) -> None:
        player, view_state, theme = self._player, self._studio.view_state, self._studio.theme
        self.setVisible(player.place is not None)
        if player.place is None or not (view_state.moment and view_state.scene):
            return
        self.slider.blockSignals(True)
        having(self.slider, maximum=len(player.moments) - 1, value=player.place)
        self.slider.blockSignals(False)
        total = f"{len(player.moments):,}"
        self.count.setText(f"{player.place + 1:,} of {total}")
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{total} of {total}") + 4)
        self.caption.setText(f"{view_state.moment.stage.capitalize()} · {view_state.moment.caption}")
        formula, numbers = working(view_state.moment, view_state.scene, view_state.readout)
        self.formula.setText(formula)
        self.numbers.setText(numbers)
        for name, button in self.buttons.items():
            button.setIcon(icon("pause" if name == "play" and player.playing else name, theme))
            button.setIconSize(QSize(16, 16) * theme.zoom)
