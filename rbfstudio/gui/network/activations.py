"""The Activations view, which shows the matrices of the output layer as heat maps."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip

from rbfstudio.data.fields import format_number
from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.heat_map import CENTRE, HeatMap, draw_elided_text
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import ComboBox, escape_html, row, with_properties
from rbfstudio.gui.widgets.grid import LEFT
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.project.selection import Selection
from rbfstudio.views.matrices import Matrices

_MAX_MEASURED_LABELS = 40
"""Only this many of the outputs' names are measured to size the left margin."""
_MAX_OUTLINED_ROWS = 30
"""Only this many of the selected rows are outlined."""
_MAX_TEXT_SCALE = 1.8
"""A small matrix in a large view is enlarged by at most this factor."""
_LABEL_EMS, _TITLE_EMS = 6, 5
"""About the width of the rows' labels, and the height of the titles, in lines of text."""


class ActivationsView(NetworkView):
    """The design matrix Φ, with the weights under its columns and the outputs beside its rows."""

    def __init__(self, studio: Studio, network_editor: NetworkEditor) -> None:
        super().__init__(studio, "Activations")
        with_properties(self, mouseTracking=True, minimumHeight=110)
        self._network_editor = network_editor
        self._is_picture = False
        self.matrices: Matrices | None = None
        self.inline_editor, self.matrix_choice = InlineEditor(self, studio), ComboBox("Matrix")
        self.matrix_choice.setMinimumContentsLength(19)
        self.controls.setLayout(row(self.matrix_choice))
        self.matrix_choice.activated.connect(self.draw)
        pictures.register_view(self, "Activations")

    @property
    def picture_title(self) -> str:
        """The title of a picture of this view."""
        return "How strongly each unit responds to each row"

    def prepare_picture(self, is_picture: bool) -> None:
        """Leave the hint about editing out of a picture."""
        self._is_picture = is_picture

    def draw(self) -> None:
        """Compute the matrices for the current scene, and schedule a repaint."""
        view_state, scene = self._view_state, self._view_state.scene
        inverse = (
            view_state.playback_frame.event == "invert" if view_state.playback_frame else bool(self.matrix_choice.value)
        )
        self.matrices = None
        if scene and scene.has_widths:
            self.matrices = Matrices.from_scene(
                scene, view_state.order, view_state.readout, self._studio.selection.row, inverse
            )
        options = [("Φ, the units' responses", False), ("Φ⁺, its pseudo-inverse", True)]
        self.matrix_choice.set_options(options, bool(self.matrices and self.matrices.is_inverse))
        self.matrix_choice.setVisible(bool(self.matrices and self.matrices.has_all_rows))
        self.update()

    def lay_out_heat_maps(self) -> dict[str, HeatMap]:
        """Lay out the heat maps for the widget's size, under the keys "phi", "sums" and "weights".

        An empty matrix is left out.
        """
        matrices = self.matrices
        if not matrices:
            return {}
        metrics = QFontMetrics(self._choose_font())
        em = metrics.height()
        rows, columns = matrices.phi.values.shape
        outputs = len(matrices.weights.rows)
        labels = ["0000", *matrices.weights.rows.names[:_MAX_MEASURED_LABELS]]
        if rows * em < self.height():
            labels += matrices.phi.rows.names
        left = min(max(map(metrics.horizontalAdvance, labels)) + 2 * em, 0.25 * self.width())
        free_width = self.width() - left - 0.5 * em - 2
        free_height = self.height() - (4.8 if outputs else 3) * em
        sums_width = min(5 * em * len(matrices.sums.columns), max(0.26, 2 / (4 + columns)) * free_width)
        weights_height = min(2 * em * outputs, max(0.3, outputs / max(1, outputs + rows)) * free_height)
        phi_width = min(free_width - sums_width, 6 * em * columns)
        phi_height = min(free_height - weights_height + em, 2 * em * rows)
        phi = QRectF(left, 2.2 * em, phi_width, phi_height)
        heat_maps = {
            "phi": HeatMap(matrices.phi, phi),
            "sums": HeatMap(matrices.sums, QRectF(phi.right() + 0.5 * em, phi.top(), sums_width, phi_height)),
            "weights": HeatMap(matrices.weights, QRectF(left, phi.bottom() + 1.35 * em, phi_width, weights_height)),
        }
        return {name: heat_map for name, heat_map in heat_maps.items() if heat_map.matrix.values.size}

    def paintEvent(self, _event: QPaintEvent) -> None:
        heat_maps, theme = self.lay_out_heat_maps(), self._studio.theme
        with QPainter(self) as painter:
            painter.setFont(self._choose_font())
            em = painter.fontMetrics().height()
            if not heat_maps:
                painter.setPen(QColor(theme.muted))
                painter.drawText(
                    self.rect(), CENTRE, "Train a network to see how strongly each unit responds to each row."
                )
            for name, heat_map in heat_maps.items():
                box, title = heat_map.box, heat_map.matrix.title
                if name == "weights":
                    title_box = QRectF(box.left(), box.top() - 1.1 * em, self.width(), em)
                    title += "" if self._is_picture else " (double-click one to change it)"
                else:
                    title_box = QRectF(box.left(), 0, box.width(), em)
                painter.setPen(QColor(theme.muted))
                draw_elided_text(painter, title_box, title, CENTRE if name == "sums" else LEFT)
                heat_map.paint(painter, theme)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, heat_map in heat_maps.items():
                painter.setPen(QPen(QColor(theme.text), 1.5))
                if name != "weights":
                    heat_map.draw_column_labels(painter)
                    is_selected = np.isin(heat_map.matrix.rows.indices, self._studio.selected_rows(), kind="table")
                    for index in np.flatnonzero(is_selected)[:_MAX_OUTLINED_ROWS].tolist():
                        painter.drawRect(heat_map.row_rect(index))
                if name != "sums":
                    heat_map.draw_row_labels(painter)
                    for index in np.flatnonzero(heat_map.matrix.columns.indices == self._view_state.unit).tolist():
                        painter.drawRect(heat_map.column_rect(index))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Show the value under the pointer in a tooltip."""
        text = ""
        if hit := self._hit_test(event.position()):
            _, heat_map, (i, j) = hit
            matrix = heat_map.matrix
            text = f"{matrix.rows.names[i]} · {matrix.columns.names[j]}: {format_number(matrix.values[i, j])}"
        QToolTip.showText(event.globalPosition().toPoint(), escape_html(text), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select the unit of a clicked weight or column label of Φ, or the row of any other cell."""
        if event.button() != Qt.MouseButton.LeftButton:
            return
        position, phi = event.position(), self.lay_out_heat_maps().get("phi")
        is_on_labels = False
        if phi and position.y() < phi.box.top():
            is_on_labels = True
            position = QPointF(position.x(), phi.box.top() + 1)
        hit = self._hit_test(position)
        if not hit:
            self._studio.select(Selection())
            return
        name, heat_map, (i, j) = hit
        if name == "weights" or (is_on_labels and name == "phi"):
            scene, column = self._view_state.scene, int(heat_map.matrix.columns.indices[j])
            # The columns after the units belong to the polynomial tail.
            is_unit = scene and scene.units and column < scene.units.count
            self._studio.select(Selection(unit=column if is_unit else None))
        else:
            self._studio.select(Selection(rows=(int(heat_map.matrix.rows.indices[i]),)))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Open an editor on a double-clicked weight."""
        hit = self._hit_test(event.position())
        if hit and hit[0] == "weights":
            _, heat_map, (output, j) = hit
            set_weight = partial(self._network_editor.set_weight, int(heat_map.matrix.columns.indices[j]), output)
            self.inline_editor.ask(
                heat_map.cell_rect(output, j).center(), heat_map.matrix.values[output, j], set_weight
            )

    def _choose_font(self) -> QFont:
        """Return the font, enlarged as far as a small matrix leaves room, so that it can be read from across a room."""
        font, em = self.font(), self.fontMetrics().height()
        if matrices := self.matrices:
            rows, columns = matrices.phi.values.shape
            width = _LABEL_EMS + 5 * (columns + len(matrices.sums.columns))
            height = _TITLE_EMS + 2 * (rows + len(matrices.weights.rows))
            scale = min(self.width() / (width * em), self.height() / (height * em), _MAX_TEXT_SCALE)
            font.setPointSizeF(max(1, scale) * font.pointSizeF())
        return font

    def _hit_test(self, position: QPointF) -> tuple[str, HeatMap, tuple[int, int]] | None:
        """Return the key of the heat map at a position, the heat map, and the row and the column of the cell."""
        for name, heat_map in self.lay_out_heat_maps().items():
            if cell := heat_map.hit_test(position):
                return name, heat_map, cell
        return None
