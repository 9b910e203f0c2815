"""The shares of the inputs and of their strongest pairs, with what they mean in words."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from rbfstudio.explore.sensitivity import Sensitivity
from rbfstudio.gui.explore.exploration import Exploration
from rbfstudio.gui.explore.key import Entry, Key
from rbfstudio.gui.explore.painting import choose_response_colour
from rbfstudio.gui.explore.what_matters.bars import PALE_OPACITY, ShareBars
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import column, label, with_properties
from rbfstudio.gui.widgets.pictures import register_view
from rbfstudio.views.explore.shares import describe_shares, list_input_bars, list_pair_bars

_MIN_BARS, _MAX_BARS = 4, 20
_MIN_LINE, _MAX_LINE = 1.4, 2.4
"""The least and the greatest height of a bar's line, in line heights."""
_FIXED_LINES = 5.5
"""The line heights that the key, the heading of the pairs and the gaps take."""


class SharesFigure(QFrame):
    """A sentence, a bar for each input that has room, a bar for each strong pair, and any caution."""

    def __init__(self, exploration: Exploration) -> None:
        super().__init__()
        self._exploration, studio = exploration, exploration.studio
        self.shares: Sensitivity | None = None
        self._is_picture = False
        self.summary = with_properties(label(wrap=True), minimumWidth=1)
        self.inputs = ShareBars(studio, "Shares of the inputs", "Click to see its curve.")
        self.pairs = ShareBars(studio, "Shares of the pairs", "Click to see their surface.")
        self.key = Key(studio)
        self.no_pairs = label("No two inputs act together.", "hint")
        self.note = with_properties(label(role="chip", wrap=True), minimumWidth=1)
        inputs = column(self.key, self.inputs, None, spacing=4)
        pairs = column(label("The strongest pairs", "title"), self.pairs, self.no_pairs, None, spacing=4)
        self._parts = column(inputs, with_properties(QWidget(), layout=pairs), spacing=14)
        layout = column(self.summary, self._parts, self.note, spacing=8)
        layout.setStretchFactor(self._parts, 1)
        self.setLayout(layout)
        register_view(self, "Shares")
        studio.theme_changed.connect(self._fill)

    @property
    def picture_title(self) -> str:
        """The title of a picture of the shares."""
        return f"What matters to {self.shares.response}" if self.shares else "Shares"

    def prepare_picture(self, is_picture: bool) -> None:
        """Put the pairs beside the inputs for a picture, or under them again for the screen."""
        self._is_picture = is_picture
        self._parts.setDirection(QBoxLayout.Direction.LeftToRight if is_picture else QBoxLayout.Direction.TopToBottom)
        self._fill()

    def display(self, shares: Sensitivity | None) -> None:
        """Show the shares of one response."""
        self.shares = shares
        self._fill()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        shares, model = self.shares, self._exploration.model
        if not (shares and model):
            return
        colour = choose_response_colour(
            self._exploration.studio.theme, self._exploration.output, bool(model.target.labels)
        )
        self.summary.setText(describe_shares(shares))
        with_properties(self.note, text=" ".join(shares.notes), visible=bool(shares.notes))
        pairs, em = list_pair_bars(shares), self.fontMetrics().height()
        texts = sum(text.heightForWidth(self.width()) for text in (self.summary, self.note) if text.text())
        room, pair_lines = self.height() - texts - _FIXED_LINES * em, max(len(pairs), 1)
        if self._is_picture:  # The pairs stand beside the inputs.
            room, pair_lines = room + 2 * em, 0
        inputs = list_input_bars(shares, min(max(int(room / (_MIN_LINE * em)) - pair_lines, _MIN_BARS), _MAX_BARS))
        line_height = min(max(room / (len(inputs) + pair_lines), em), _MAX_LINE * em)
        self.inputs.display(inputs, pairs, colour, line_height)
        self.pairs.display(pairs, inputs, colour, line_height)
        self.pairs.setVisible(bool(pairs))
        self.no_pairs.setVisible(not pairs)
        self._parts.setStretch(0, int(self._is_picture))
        self._parts.setStretch(1, 1)
        first = "The first-order Sobol share: the part of the variance that this input causes on its own."
        total = "The rest of its total Sobol share: what it causes only in combination with other inputs."
        self.key.set_entries(
            [
                Entry("patch", "on its own", colour, first),
                Entry("patch", "with others", with_alpha(colour, PALE_OPACITY), total),
            ]
        )
