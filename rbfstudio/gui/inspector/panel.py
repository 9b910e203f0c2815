"""The inspector, which lists the numbers of the selected unit or row, or of the point under the mouse."""

import numpy as np
from PySide6.QtCore import QModelIndex, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QSizePolicy

from rbfstudio.errors import counted
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.inspector.table import DETAIL, NAME, VALUE, LineDelegate, LineModel, WholeLines
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, column, escape_html, label, row, with_properties
from rbfstudio.gui.widgets.grid import Grid
from rbfstudio.project.selection import Selection
from rbfstudio.views.inspector import (
    InspectorLine,
    describe_prediction,
    inspect_forward_pass,
    inspect_rows,
    inspect_unit,
)
from rbfstudio.views.summary.bundles import caption_unit, explain_unit, format_share
from rbfstudio.views.summary.effects import name_rows
from rbfstudio.views.units import ForwardPass, format_symbol

_THROTTLE_MS = 100
"""The time between refreshes while the mouse moves, or during a drag or playback."""
_MAX_MEASURED_LINES = 60
"""Only this many lines are measured to size the columns, since a large network has thousands."""
_MAX_SPANNED_LINES = 600
"""Only this many lines are searched for headings that should span all the columns."""
_MAX_COLUMN_FRACTION = 0.34
"""The largest part of the panel's width that a column of numbers may take, so that the names keep some room."""
_HINT = (
    "Click a unit, in any view, to see which rows it answers to. Click a row to see how its prediction adds up.\n\n"
    "A unit is one of the network's building blocks: it responds to rows by how near they are to its centre."
)


class Inspector(QFrame):
    """The panel that explains the selection: a unit's parameters, or each unit's contribution to a prediction."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__()
        self._studio = studio
        self.title, self.output, self._hint = (
            ElidedLabel(),
            ComboBox("Output to explain"),
            label(role="hint", wrap=True),
        )
        self.caption = with_properties(label(wrap=True), accessibleName="Summary of the selection")
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.caption.setContentsMargins(6, 0, 6, 2)
        self.table = with_properties(Grid("Inspector"), alternatingRowColors=False, tabKeyNavigation=False)
        self._model = LineModel(self.table, studio, network_editor)
        self.table.attach(self._model)
        self.table.setItemDelegate(LineDelegate(self.table, studio, self._model))
        self.table.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().hide()
        self.table.verticalHeader().hide()
        self._hint.setContentsMargins(6, 2, 6, 2)
        self.output.setMinimumContentsLength(11)
        self.setProperty("role", "card")
        heading = row(self.title, self.output, margins=(6, 0, 8, 0))
        self._holder = WholeLines(self.table)
        layout = column(heading, self.caption, self._holder, self._hint, None, margins=(4, 5, 0, 2), spacing=2)
        layout.setStretchFactor(self._holder, 100)
        self.setLayout(layout)
        pictures.register_view(self.table, "Inspector")
        self._chosen_output: int | None = None
        self._throttle = QTimer(self, singleShot=True, interval=_THROTTLE_MS)
        self._throttle.timeout.connect(self._refresh)

        self.table.clicked.connect(self._select_line)
        self.table.activated.connect(self._select_line)
        self.output.activated.connect(self._on_output_chosen)
        studio.selection_changed.connect(self._on_selection_changed)
        studio.view_state.changed.connect(self._on_scene_changed)
        studio.view_state.pointer_moved.connect(self._on_pointer_moved)
        studio.view_state.current_row_changed.connect(self._schedule_refresh)
        studio.theme_changed.connect(self._resize_columns)
        self._refresh()

    @property
    def lines(self) -> list[InspectorLine]:
        """The lines on show."""
        return self._model.lines

    @property
    def busy(self) -> bool:
        """Whether a refresh is waiting."""
        return self._throttle.isActive()

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._resize_columns()

    def _schedule_refresh(self) -> None:
        if not self.busy:
            self._throttle.start()

    def _on_scene_changed(self) -> None:
        """Refresh the lines, though only at intervals during a preview."""
        if self._studio.view_state.is_preview:
            self._schedule_refresh()
        else:
            self._refresh()

    def _on_pointer_moved(self) -> None:
        if self._studio.selection == Selection():
            self._schedule_refresh()

    def _on_selection_changed(self) -> None:
        self._chosen_output = None
        self.table.scrollToTop()
        self._refresh()

    def _on_output_chosen(self) -> None:
        self._chosen_output = self.output.currentIndex()
        self._refresh()

    def _select_line(self, index: QModelIndex) -> None:
        """Select the row or the unit that a clicked line stands for, if any."""
        line = self.lines[index.row()]
        if line.part == "row":
            self._studio.select(Selection(rows=(line.index,)))
        elif line.part == "unit":
            self._studio.select(Selection(unit=line.index))

    def _refresh(self) -> None:
        """Show the selected unit, row or cell of the confusion matrix, or else the point under the mouse."""
        studio, view_state, selection = self._studio, self._studio.view_state, self._studio.selection
        scene = view_state.scene
        title = ""
        lines: list[InspectorLine] = []
        output_names: tuple[str, ...] = ()
        reading = view_state.compute_forward_pass(selection.row) if selection.rows else view_state.forward_pass
        place = "Under the pointer" if selection.row is None else f"Row {selection.row + 1:,}"
        current = view_state.current_row
        if not (reading or selection.rows) and scene and scene.model and current and current.source == "user":
            place, x = "Values that you set", scene.model.encoder.encode(current.values[None])[0]
            reading = ForwardPass.from_row(scene.model, x, current.values) if scene.has_weights else None
        prediction = ""
        if scene and view_state.unit is not None:
            lines = inspect_unit(scene, view_state.unit, view_state.readout)
            if scene.units and scene.units.summary:
                share = format_share(scene.units.summary.shares[view_state.unit])
                title = f"Unit {format_symbol('φ', view_state.unit)} ({share} share) answers to"
        elif scene and scene.units and scene.has_weights and reading and not selection.cell:
            output_names = view_state.readout.get_output_names(scene.units.model.target)
            output = self._chosen_output
            if output is None or output >= len(output_names):
                output = (reading.predicted_class or 0) if len(output_names) > 1 else 0
            self.output.set_options(zip(output_names, range(len(output_names)), strict=True), output)
            title = f"{place}: {output_names[0]}" if len(output_names) == 1 else place
            lines = inspect_forward_pass(scene.units, reading, view_state.readout, output)
            if view_state.readout.threshold is None:
                prediction = describe_prediction(scene.units.model, reading, output)
        elif selection.cell and studio.state.run:
            true_class, predicted_class = (studio.state.run.model.target.outputs[i] for i in selection.cell)
            title = counted(len(studio.selected_rows()), "scored row")
            lines = [InspectorLine("true class", true_class), InspectorLine("predicted class", predicted_class)]
        elif selection.rows:
            title = f"Row {selection.rows[0] + 1:,}" if selection.row is not None else f"{len(selection.rows):,} rows"
            if scene and scene.model and (lines := inspect_rows(scene, np.array(selection.rows))):
                title = counted(len(selection.rows), name_rows(scene.model, len(scene.values)))
        self._show_caption(prediction)
        self._model.show(lines)
        self._resize_columns()
        self.title.setText(title)
        self._hint.setText(_HINT)
        self.title.setVisible(bool(title))
        self.output.setVisible(len(output_names) > 1)
        self._holder.setVisible(bool(lines))
        self._hint.setVisible(not lines)

    def _show_caption(self, prediction: str) -> None:
        """Give a point's prediction, or the rows that the selected unit answers to, which are greyed during a drag."""
        view_state, text = self._studio.view_state, prediction
        self.caption.setToolTip("")
        summary = view_state.scene.units.summary if view_state.scene and view_state.scene.units else None
        if summary and view_state.unit is not None:
            text = caption_unit(summary, view_state.unit)
            self.caption.setToolTip(escape_html(explain_unit(summary, view_state.unit)))
        with_properties(
            self.caption, text=text, enabled=bool(prediction) or not view_state.is_preview, visible=bool(text)
        )

    def _resize_columns(self) -> None:
        """Fit the columns of numbers to their first lines, and let a heading with no value span all the columns."""
        metrics, measured = self.fontMetrics(), self.lines[:_MAX_MEASURED_LINES]
        self.table.verticalHeader().setMinimumSectionSize(0)
        self.table.verticalHeader().setDefaultSectionSize(metrics.height() + 4)
        self._holder.fit_table()
        texts_by_section = {
            VALUE: ["−0.00000", *(line.value for line in measured)],
            DETAIL: [line.detail for line in measured],
        }
        max_width = round(_MAX_COLUMN_FRACTION * self.width())
        for section, texts in texts_by_section.items():
            widest = max(map(metrics.horizontalAdvance, texts), default=0)
            self.table.setColumnWidth(section, min(round(1.1 * widest) + 11, max_width))
        self.table.clearSpans()
        for index, line in enumerate(self.lines[:_MAX_SPANNED_LINES]):
            if line.part in ("heading", "note") and not line.value:
                self.table.setSpan(index, 0, 1, 3)
