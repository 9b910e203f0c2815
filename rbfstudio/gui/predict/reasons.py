"""The panel that says why a row has its prediction."""

from PySide6.QtWidgets import QFrame

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.predict.case import Case
from rbfstudio.gui.predict.waterfall import WaterfallChart
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, label, row

_PATIENCE_SECONDS = 0.3
"""The last row's reasons stay on screen for this long while the next are found, so that typing does not flicker."""


class ReasonsPanel(QFrame):
    """The waterfall, under the choice of the class or target that it explains."""

    def __init__(self, studio: Studio, case: Case) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._case = case
        self.caption, self.output = ElidedLabel("hint"), ComboBox("What to explain")
        self.output.setMinimumContentsLength(14)
        self.output.setToolTip("The class or target whose reasons are shown")
        self.chart = WaterfallChart(studio)
        heading = row(label("Why this prediction", "title"), None, self.output, spacing=10)
        self.setLayout(column(heading, self.caption, self.chart, margins=(14, 8, 14, 10), spacing=6))
        self.output.activated.connect(lambda: case.choose_output(self.output.value))  # type: ignore[arg-type]
        case.explained.connect(self._refresh)
        case.worker.ticked.connect(self._hide_stale_reasons)

    def _refresh(self) -> None:
        case, waterfall = self._case, self._case.waterfall
        if not case.model:
            return
        target = case.model.target
        options: list[tuple[str, object]] = [(name, i) for i, name in enumerate(target.outputs)]
        if target.labels:
            self.output.set_options([("the predicted class", None), *options], case.output)
        else:
            self.output.set_options(options, case.output or 0)
        self.output.setVisible(len(options) > 1)
        title = ""
        if waterfall:
            unit = ", in percentage points" if waterfall.n_classes else ""
            title = f"What each input adds to {waterfall.subject}{unit}"
        self.caption.setText(title)
        message = case.reasons_error or "The reasons appear once the row can be predicted." * bool(case.error)
        self.chart.display(waterfall, f"{title}: {case.origin}" if title else "Reasons", message)

    def _hide_stale_reasons(self) -> None:
        if self._case.worker.busy and self._case.worker.elapsed > _PATIENCE_SECONDS:
            self.chart.display(None, "Reasons", "Finding the reasons…")
