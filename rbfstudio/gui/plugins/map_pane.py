"""The live map of the Plugins page, under a heading that says whether it shows the plugin at work."""

from PySide6.QtWidgets import QFrame, QPushButton

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.live_map import LiveMap
from rbfstudio.gui.widgets.basic import ElidedLabel, column, row, with_properties
from rbfstudio.plugin.method import Plugin
from rbfstudio.project.state import format_outdated_warning


class MapPane(QFrame):
    """The project's network on the open table, its score, and the button that trains it with the plugin."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._studio = studio
        self.title, self.status = ElidedLabel("title"), ElidedLabel("hint")
        self.train_button = with_properties(
            QPushButton("Train with It"), toolTip="Save the code, and train the network with this plugin (Ctrl+Return)"
        )
        self.train_button.setProperty("role", "lead")
        self.map = LiveMap(studio)
        heading = row(column(self.title, self.status, spacing=0), self.train_button)
        layout = column(heading, margins=(10, 6, 8, 2), spacing=4)
        layout.addWidget(self.map, 1)
        self.setLayout(layout)

    def display(self, plugin: Plugin | None, is_in_recipe: bool) -> None:
        """Say how the network on the map relates to `plugin`, which the settings may or may not name."""
        state = self._studio.state
        name = plugin.name if plugin else "this plugin"
        if self._studio.trainer.busy:
            title, status = f"Training with {name}…" if is_in_recipe else "Training…", ""
        elif not (state.run and is_in_recipe):
            title = "The network that you have now" if state.run else "There is no network yet"
            status = f"Press “Train with It” to try {name}."
        elif state.outdated_reason:
            title = format_outdated_warning(state.outdated_reason).rstrip(".")
            status = "Train again, or turn on Live to follow every change."
        else:
            title = f"The network with {name}"
            status = state.run.score.verdict if state.run.score else ""
        self.title.setText(title)
        self.status.setText(status)
