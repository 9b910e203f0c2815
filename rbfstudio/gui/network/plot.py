"""A plot in a column's own terms, whose layers can each be replaced."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainter

# isort: split
# After PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.data.fields import Field
from rbfstudio.gui.widgets.basic import having, plain
from rbfstudio.gui.widgets.theme import Theme
from rbfstudio.plugin.types import Array
from rbfstudio.views.plane import Span

LAYERS = ("response", "spokes", "widths", "rows", "errors", "centres", "selected")


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Ticks in the column's own terms: levels, dates or numbers."""

    field = Field("")

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if levels := len(self.field.levels):
            stride = max(1, int((high - low) * 25 / (size or 1)))
            return [(1, list(range(max(0, int(low)), min(levels, int(high) + 1), stride)))]
        return super().tickValues(low, high, size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> Any:
        if self.field.kind == "number":
            return [f"{round(value / spacing) * spacing + 0:.12g}" for value in values]
        return [self.field.text(value)[:14] for value in values]


class Plot(pg.PlotWidget):  # type: ignore[misc]
    clicked = Signal(QPointF)

    def __init__(self, name: str) -> None:
        super().__init__(
            axisItems={side: _Axis(side, maxTickLength=4) for side in ("bottom", "left")}, enableMenu=False
        )
        having(self, accessibleName=name, acceptDrops=False, minimumHeight=90)
        self.box = self.getViewBox()
        self.box.disableAutoRange()
        self.hideButtons()
        self.viewport().setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        self.layers: dict[str, list[Any]] = {name: [] for name in LAYERS}
        self._named: tuple[object, ...] = ()
        self._framed: Sequence[Span] | None = None
        # With equal scales a new shape would crop the view, so until the user moves it, it is framed again.
        self.box.sigResized.connect(lambda: self._framed and self.frame(self._framed))
        self.box.sigRangeChangedManually.connect(lambda _: setattr(self, "_framed", None))
        self.scene().sigMouseClicked.connect(self._on_click)

    @property
    def spans(self) -> list[Span]:
        return [tuple(span) for span in self.box.viewRange()]

    def frame(self, spans: Sequence[Span]) -> None:
        self._framed = spans
        self.box.setRange(xRange=spans[0], yRange=spans[1], padding=0)

    def name_axes(self, theme: Theme, x: Field, y: Field) -> None:
        if self._named == (theme, x, y):
            return
        self._named = theme, x, y
        self.setBackground(theme.surface)
        for side, field in (("bottom", x), ("left", y)):
            axis = self.getAxis(side)
            axis.field = field
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.border)
            axis.setTextPen(theme.muted)
            axis.setStyle(tickFont=self.font(), maxTextLevel=0, maxTickLevel=0, hideOverlappingLabels=True)
            axis.setTickDensity(1.8 if field.kind == "number" else 0.9)
            axis.setLabel(plain(field.name[:60]), **{"color": theme.text, "font-size": f"{self.font().pointSizeF()}pt"})

    def nearest(self, points: Array, to: QPointF) -> tuple[int, float]:
        """The index of the point that is nearest on the screen, and its distance in pixels."""
        pixels = np.hypot(*((points - (to.x(), to.y())) / self.box.viewPixelSize()).T)
        pixels = np.append(np.nan_to_num(pixels, nan=np.inf), np.inf)
        return int(pixels.argmin()), float(pixels.min())

    def within(self, points: Array) -> Array:
        """Brought in to a few screens from the view, since Qt is slow to stroke what runs for miles."""
        low, high = np.transpose(self.spans)
        return np.asarray(points.clip(low - 5 * (high - low), high + 5 * (high - low)))

    def put(self, layer: str, items: Sequence[Any] = ()) -> None:
        for item in self.layers[layer]:
            self.box.removeItem(item)
        self.layers[layer] = list(items)
        for item in items:
            item.setZValue(LAYERS.index(layer))
            self.box.addItem(item, ignoreBounds=True)

    def clear_layers(self) -> None:
        for layer in LAYERS:
            self.put(layer)

    def _on_click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.box.mapSceneToView(event.scenePos()))
