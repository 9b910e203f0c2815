"""The profiler with its prediction, its controls, its key and the remembered settings."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QPushButton, QToolButton

from rbfstudio.gui.explore.exploration import Exploration, Layer
from rbfstudio.gui.explore.key import Entry, Key
from rbfstudio.gui.explore.painting import choose_response_colour
from rbfstudio.gui.explore.profiler.canvas import ProfilerCanvas
from rbfstudio.gui.explore.profiler.curves import BAND_OPACITY, INTERACTION_OPACITY, ROW_OPACITY
from rbfstudio.gui.explore.profiler.live_profile import LiveProfile
from rbfstudio.gui.explore.profiler.readout import PredictionReadout
from rbfstudio.gui.explore.profiler.remembered_table import RememberedTable
from rbfstudio.gui.explore.saving import make_save_button
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import column, icon, label, row, with_properties
from rbfstudio.gui.widgets.file_dialogs import FileDialogs
from rbfstudio.gui.widgets.pictures import register_view

_MAX_KEYED_CLASSES = 5
"""Of more classes, the key names those whose curves rise highest."""
_TOOLTIPS = {
    "interval": "A new measurement should fall inside the band this often.",
    "rows": "Rows of the table. A row fades as its other inputs get further from their lines.",
    "interactions": "The same curve when an important other input is low or high, shifted to pass through the dot. "
    "These curves fan out where the inputs act together, and hide behind the main curve where they only add up.",
    "outside": "The training rows have no such combination of inputs, so the curve is a guess there.",
}


class ProfilerFigure(QFrame):
    """The part of the profiler that makes its picture: the prediction, the plots and the key."""

    def __init__(self, live: LiveProfile) -> None:
        super().__init__()
        self._live = live
        self.canvas = ProfilerCanvas(live)
        register_view(self, "Profiler")

    @property
    def picture_title(self) -> str:
        """The title of a picture of the profiler."""
        model = self._live.exploration.model
        return f"How each input changes the predicted {' and '.join(model.target.names)}" if model else "Profiler"

    def prepare_picture(self, is_picture: bool) -> None:
        """Lay out the screen's inputs for a picture, or for the screen again."""
        self._live.finish_glide()
        self.canvas.place_boxes(is_picture)


class ProfilerPanel(QFrame):
    """A curve for each input, under the prediction for the present settings."""

    def __init__(self, exploration: Exploration, files: FileDialogs) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._exploration, self._files = exploration, files
        self.live = live = LiveProfile(self, exploration)
        self.figure = ProfilerFigure(live)
        self.canvas = canvas = self.figure.canvas
        self.readout, self.key = PredictionReadout(live, canvas), Key(exploration.studio)
        self.message = with_properties(label(role="chip", wrap=True), minimumWidth=1, visible=False)
        self.remembered = RememberedTable(live, canvas, files)
        self.remember_button = with_properties(
            QPushButton("Remember"), toolTip="Keep these settings with the project, to compare them with others"
        )
        self.reset_button = with_properties(
            QPushButton("Reset"), toolTip="Move the unlocked inputs back to the selected row, or to a typical one"
        )
        self.save_button = make_save_button(self.figure, self.save_table)
        self.previous_button = with_properties(
            QToolButton(), accessibleName="Stronger inputs", toolTip="Stronger inputs"
        )
        self.next_button = with_properties(
            QToolButton(),
            accessibleName="Weaker inputs",
            toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
            layoutDirection=Qt.LayoutDirection.RightToLeft,
        )
        self.next_button.setProperty("role", "link")

        heading = row(self.readout, self.remember_button, self.reset_button, self.save_button)
        footing = row(self.key, self.previous_button, self.next_button, spacing=2)
        footing.setStretch(0, 1)
        figure = column(heading, self.message, canvas, footing, spacing=4)
        figure.setStretchFactor(canvas, 1)
        self.figure.setLayout(figure)
        layout = column(self.figure, self.remembered, margins=(12, 8, 12, 6), spacing=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)

        self.remember_button.clicked.connect(lambda: exploration.remember())
        self.reset_button.clicked.connect(self.reset)
        self.previous_button.clicked.connect(partial(canvas.turn_page, -1))
        self.next_button.clicked.connect(partial(canvas.turn_page, 1))
        self.key.clicked.connect(exploration.toggle_layer)
        canvas.laid_out.connect(self._show_pages)
        canvas.laid_out.connect(self._follow_frame)
        live.changed.connect(self._follow_frame)

    def reset(self) -> None:
        """Go back to the selected row or a typical one, and let the axes fit the curves again."""
        self._exploration.reset_settings()
        self.live.refit_ranges()

    def save_table(self) -> None:
        """Save the curves of the inputs that are shown as a table."""
        profiler, settings = self.live.profiler, self._exploration.row
        if profiler and settings and (factors := [box.factor for box in self.canvas.boxes]):
            self._files.save_frame("profile", partial(profiler.build_table, settings.values, factors, self.live.level))

    def _show_pages(self) -> None:
        canvas, theme = self.canvas, self._exploration.studio.theme
        weaker = max(len(canvas.order) - canvas.first - canvas.page_size, 0)
        self.previous_button.setIcon(icon("caret-left", theme, theme.accent))
        self.previous_button.setVisible(canvas.first > 0)
        self.next_button.setIcon(icon("caret-right", theme, theme.accent))
        self.next_button.setText(f"{weaker:,} weaker input{'s' * (weaker > 1)}")
        self.next_button.setVisible(weaker > 0)

    def _follow_frame(self) -> None:
        live = self.live
        is_flat = live.profiler and not self.canvas.order
        message = live.error or ("No input varies in the training rows, so there is no curve." if is_flat else "")
        if message != self.message.text():
            with_properties(self.message, text=message, visible=bool(message))
        self.key.set_entries(self._list_entries())

    def _list_entries(self) -> list[Entry]:
        """Return the key's entries: any classes, and then the layers that the plots have."""
        live, drawing, theme = self.live, self.canvas.drawing, self._exploration.studio.theme
        if not (live.profiler and live.frame and drawing):
            return []
        profiler, profile = live.profiler, live.frame.profile
        colour = choose_response_colour(theme, drawing.responses[0], profiler.has_classes)
        classes = profiler.list_leading_classes(live.frame, drawing.responses[0], _MAX_KEYED_CLASSES)
        entries = [Entry("marker", profiler.scene.classes[i], i) for i in classes]
        layers: dict[Layer, Entry | None] = {
            "interval": Entry("patch", f"{live.level:.0%} interval", with_alpha(colour, 1.5 * BAND_OPACITY))
            if profile.bounds is not None
            else None,
            "rows": Entry("dot", "rows nearby", with_alpha(theme.muted, ROW_OPACITY))
            if len(profiler.near_rows.rows)
            else None,
            "interactions": Entry("thin line", "interactions", with_alpha(colour, 1.5 * INTERACTION_OPACITY))
            if profiler.can_show_interactions
            else None,
        }
        for layer, entry in layers.items():
            is_on = layer not in self._exploration.hidden_layers
            if entry:
                entries.append(replace(entry, tooltip=_TOOLTIPS[layer], layer=layer, is_on=is_on))
        return [*entries, Entry("dashes", "outside the data", QColor(colour), _TOOLTIPS["outside"])]
