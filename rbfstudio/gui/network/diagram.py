"""The network as a diagram: inputs, one page of the hidden units, and outputs."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.gui.network.drawing import BIAS, MORE, Drawing, Layout
from rbfstudio.gui.studio import Studio
from rbfstudio.model.scene import Units
from rbfstudio.project.selection import Selection


class Diagram(QWidget):
    paged = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__(accessibleName="Network diagram", focusPolicy=Qt.FocusPolicy.StrongFocus, minimumHeight=120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._studio = studio
        self.units: Units | None = None
        self.page = 0
        studio.surveyed.connect(self._on_scene)
        studio.trainer.ticked.connect(lambda: self.units or self.update())
        studio.selected.connect(self._on_selection)
        studio.restyled.connect(lambda: self.turn(0))

    @property
    def per_page(self) -> int:
        return int(np.clip(self._room(1.65) - 1, 2, 24))

    @property
    def pages(self) -> int:
        return max(1, -(-len(self.units.ranking) // self.per_page)) if self.units else 1

    def turn(self, pages: int) -> None:
        self.page = int(np.clip(self.page + pages, 0, self.pages - 1))
        self.paged.emit()
        self.update()

    def layout_of(self, units: Units) -> Layout:
        model, metrics, line = units.model, self.fontMetrics(), self.fontMetrics().height()
        on_page = units.ranking[self.page * self.per_page :][: self.per_page].tolist()
        on_page.sort(key=lambda unit: (units.leaning[unit] if model.target.labels else 0, unit))
        room, inputs, outputs = self._room(1.1), model.encoder.used, model.target.outputs
        # Where not all the classes fit, those of this page's units come first.
        wanted = [int(units.leaning[unit]) for unit in on_page] if model.target.labels else []
        margins = [
            min(max(map(metrics.horizontalAdvance, [*names, "and 99 more"])) + extra * line, 0.3 * self.width())
            for names, extra in (([field.name for field in inputs], 2), (outputs, 5))
        ]
        left, right = margins[0], self.width() - margins[1]
        hidden = self._stack(on_page + [BIAS] * (model.network.tail != "none"), (left + right) / 2, 3.4)
        return Layout(
            self._stack(_at_most(room, list(range(len(inputs)))), left, 2.6),
            hidden,
            self._stack(_at_most(room, list(dict.fromkeys([*wanted, *range(len(outputs))]))), right, 3.4),
            min(1.2 * line, 0.44 * (self.height() - 2 * line) / max(1, len(hidden))),
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.units is None:
                painter.setPen(QColor(self._studio.theme.muted))
                busy = self._studio.trainer.busy or self._studio.state.run
                hint = "" if busy else "Press Train, and the network appears here."
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, hint)
            else:
                studio, layout = self._studio, self.layout_of(self.units)
                Drawing(painter, studio.theme, self.units, layout, studio.selection.unit, studio.reading).draw()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.units:
            layout = self.layout_of(self.units)
            near = (
                u
                for u, at in layout.units.items()
                if u != BIAS and (at - event.position()).manhattanLength() < 1.5 * layout.radius
            )
            self._studio.select(Selection(unit=next(near, None)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.turn(1 if key == Qt.Key.Key_Right else -1)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self.units and len(self.units.ranking):
            shown, unit = [u for u in self.layout_of(self.units).units if u != BIAS], self._studio.selection.unit
            place = shown.index(unit) + (1 if key == Qt.Key.Key_Down else -1) if unit in shown else 0
            self._studio.select(Selection(unit=shown[place % len(shown)]))
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self.turn(0)

    def _room(self, pitch: float) -> int:
        """How many nodes fit in a column, `pitch` lines apart."""
        return max(2, int((self.height() / self.fontMetrics().height() - 2) / pitch))

    def _stack(self, nodes: list[int], x: float, widest_pitch: float) -> dict[int, QPointF]:
        line = self.fontMetrics().height()
        top, height = 1.6 * line, self.height() - 2 * line
        pitch = min(widest_pitch * line, height / max(1, len(nodes)))
        return {node: QPointF(x, top + height / 2 + pitch * (i - (len(nodes) - 1) / 2)) for i, node in enumerate(nodes)}

    def _on_scene(self) -> None:
        units = self._studio.scene.units if self._studio.scene else None
        if not (units and self.units and units.model is self.units.model):
            self.page = 0
        self.units = units
        self.turn(0)

    def _on_selection(self) -> None:
        unit = self._studio.selection.unit
        if self.units and unit is not None and unit < len(self.units.ranking):
            self.page = self.units.ranking.tolist().index(unit) // self.per_page
        self.turn(0)


def _at_most(room: int, nodes: list[int]) -> list[int]:
    return sorted(nodes) if len(nodes) <= room else [*sorted(nodes[: room - 1]), MORE]
