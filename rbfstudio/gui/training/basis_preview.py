"""A small picture of a basis."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.theme import with_alpha
from rbfstudio.gui.widgets.basic import with_properties
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.method import Method
from rbfstudio.plugin.types import Array


@dataclass(frozen=True, eq=False)
class Shape:
    """A basis's values `phi` along a line through its centre, from four widths on one side to four on the other."""

    phi: Array
    scale_free: bool

    @staticmethod
    def from_method(method: Method) -> "Shape":
        """Sample a basis. This calls the plugin, so it belongs in a worker thread."""
        basis = Basis(method)
        return Shape(np.nan_to_num(basis.at(np.linspace(-4, 4, 129)), posinf=0, neginf=0), basis.scale_free)


class BasisPreview(QWidget):
    """Draws a `Shape` as a filled curve, and is hidden while it has none."""

    def __init__(self, studio: Studio, width: int, height: int) -> None:
        super().__init__()
        with_properties(self, accessibleName="Picture of the basis", fixedSize=QSize(width, height), visible=False)
        self._studio = studio
        self.shape: Shape | None = None

    def display(self, shape: Shape | None) -> None:
        self.shape = shape
        self.setVisible(bool(shape))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.shape:
            return
        theme, heights = self._studio.theme, np.r_[self.shape.phi, 0]
        shares = (heights - heights.min()) / (np.ptp(heights) or 1)
        *ys, zero = (self.height() - 2 - (self.height() - 4) * shares).tolist()
        points = list(map(QPointF, np.linspace(1, self.width() - 1, len(ys)).tolist(), ys))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(with_alpha(theme.accent, 0.15))
            painter.drawPolygon([QPointF(1, zero), *points, QPointF(self.width() - 1, zero)])
            painter.setPen(QPen(QColor(theme.accent), 1.5))
            painter.drawPolyline(points)
