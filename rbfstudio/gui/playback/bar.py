"""The bar that is shown under the views while a training run is played back."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QSlider, QToolButton

from rbfstudio.gui.controllers.player import Player
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import ElidedLabel, column, icon, label, row, with_properties
from rbfstudio.views.worked_formulas import build_worked_example


class StepBar(QFrame):
    """The playback controls, a caption for the current step, and its formula with the actual numbers."""

    def __init__(self, studio: Studio, player: Player) -> None:
        super().__init__()
        self._studio, self._player = studio, player
        with_properties(self, visible=False, accessibleName="Steps of training")
        self.setProperty("role", "notice")
        controls = {
            "skip-back": ("Previous stage", partial(player.skip_stage, -1)),
            "caret-left": ("Step back (F7)", partial(player.step, -1)),
            "play": ("Play or pause (F9)", player.toggle),
            "caret-right": ("Step forwards (F8)", partial(player.step, 1)),
            "skip-forward": ("Next stage", partial(player.skip_stage, 1)),
            "x": ("Back to the finished network", player.close),
        }
        self.buttons = {
            name: with_properties(QToolButton(), toolTip=tip, accessibleName=tip) for name, (tip, _) in controls.items()
        }
        for name, (_, command) in controls.items():
            self.buttons[name].clicked.connect(lambda _=False, command=command: command())
        self.slider = with_properties(QSlider(Qt.Orientation.Horizontal), accessibleName="Step", pageStep=5)
        self.count, self.caption = label(role="hint"), ElidedLabel("title")
        self.formula, self.numbers = ElidedLabel("hint"), ElidedLabel()
        *navigation, close_button = self.buttons.values()
        top = row(row(*navigation, spacing=0), self.slider, self.count, close_button, spacing=10)
        lines = column(self.caption, self.formula, self.numbers, margins=(8, 0, 4, 0), spacing=1)
        self.setLayout(column(top, lines, margins=(4, 2, 4, 5), spacing=0))
        self.slider.valueChanged.connect(self._on_slider_moved)
        player.moved.connect(self._refresh)
        studio.theme_changed.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def _on_slider_moved(self, index: int) -> None:
        if index != self._player.position:
            self._player.seek(index)

    def _refresh(self) -> None:
        """Show the current step's place, caption and worked formula, or hide the bar outside playback."""
        player, view_state, theme = self._player, self._studio.view_state, self._studio.theme
        self.setVisible(player.position is not None)
        if player.position is None or not (view_state.playback_frame and view_state.scene):
            return
        self.slider.blockSignals(True)
        with_properties(self.slider, maximum=len(player.frames) - 1, value=player.position)
        self.slider.blockSignals(False)
        total = f"{len(player.frames):,}"
        self.count.setText(f"{player.position + 1:,} of {total}")
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"{total} of {total}") + 4)
        self.caption.setText(f"{view_state.playback_frame.stage.capitalize()} · {view_state.playback_frame.caption}")
        formula, numbers = build_worked_example(view_state.playback_frame, view_state.scene, view_state.readout)
        self.formula.setText(formula)
        self.numbers.setText(numbers)
        for name, button in self.buttons.items():
            button.setIcon(icon("pause" if name == "play" and player.playing else name, theme))
            button.setIconSize(QSize(16, 16) * theme.zoom)
