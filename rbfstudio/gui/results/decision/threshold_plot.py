"""The plot of cost, recall and precision on which the user drags the threshold."""

from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

# isort: split
# pyqtgraph is imported after PySide6, or it would prefer PyQt.
import pyqtgraph as pg

from rbfstudio.gui.theme import LIGHT, Theme, class_colour, with_alpha
from rbfstudio.gui.widgets.plot_card import PlotCard
from rbfstudio.model.decisions import threshold_from_costs
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import Chart
from rbfstudio.views.charts.decision import THRESHOLD_TITLE, Tradeoff, format_share

_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: -10, Qt.Key.Key_PageUp: 10}
_TOP = 110
"""The top of the axis of percentages. Above 100 there is room for the threshold's label."""
_RARE_TICKS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class ThresholdPlot(PlotCard):
    """A threshold that follows the mouse and the arrow keys, over the curves of what each threshold does.

    Attributes
    ----------
    moved
        Emitted with the threshold while a button or a key is held.
    released
        Emitted with True when that is let go, and with False if Escape cancels the move.
    """

    moved = Signal(float)
    released = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._tradeoff: Tradeoff | None = None
        self._theme, self._threshold, self._is_held = LIGHT, 0.5, False
        self._items: dict[str, Any] = {}
        self._dot_brushes: list[Any] = []
        self.column.insertWidget(2, self.legend)
        self.legend.setContentsMargins(0, 6, 0, 0)
        self.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        for widget in (self.plot, self.plot.viewport()):
            widget.installEventFilter(self)

    def display(self, tradeoff: Tradeoff, theme: Theme) -> None:
        """Draw the curves that do not depend on the costs. `show_costs` must follow."""
        if (tradeoff, theme) == (self._tradeoff, self._theme) and self._items:
            return
        self._tradeoff, self._theme = tradeoff, theme
        caption = f"{tradeoff.which_rows.capitalize()}. Drag the line, or use the arrow keys."
        x_label, heading = f"flag as '{tradeoff.name}' above this probability", "What each threshold catches and costs"
        self.draw(Chart(THRESHOLD_TITLE, x_label, "recall and precision (%)", (), (), heading, caption), theme)
        colours = {"recall": class_colour(tradeoff.curve.positive).name(), "precision": theme.heat, "cost": theme.text}
        x, name = self._to_axis(tradeoff.curve.thresholds), escape(tradeoff.name)
        items = self._items = {
            "flagged": pg.LinearRegionItem(brush=with_alpha(theme.accent, 0.07), pen=pg.mkPen(None), movable=False),
            "recall": pg.PlotCurveItem(x, 100 * tradeoff.curve.recall, antialias=True),
            "precision": pg.PlotCurveItem(x, 100 * tradeoff.precision, antialias=True, connect="finite"),
            "cost": pg.PlotCurveItem(antialias=True),
            "line": pg.InfiniteLine(),
            "dots": pg.ScatterPlotItem(size=10 * theme.zoom, pen=pg.mkPen(theme.surface, width=2), antialias=True),
            "label": pg.TextItem(color="white", fill=theme.accent),
        }
        items["label"].setFont(self.font())
        for key, colour in colours.items():
            style = Qt.PenStyle.DashLine if key == "precision" else Qt.PenStyle.SolidLine
            items[key].setPen(pg.mkPen(colour, width=2 * theme.zoom, style=style))
        for item in items.values():
            self.plot.addItem(item, ignoreBounds=True)
        self._dot_brushes = [pg.mkBrush(colour) for colour in colours.values()]
        texts = f"━ '{name}' rows caught (recall)", "╍ flags that are right (precision)", "━ cost a row"
        entries = zip(colours.values(), (text.replace(" ", "&nbsp;") for text in texts), strict=True)
        self.legend.setText(" &nbsp; &nbsp; ".join(f'<span style="color: {c}">{text}</span>' for c, text in entries))
        self.legend.show()
        self.plot.showAxis("right")
        self._style_axis("right", "cost a row", theme)
        self.plot.getAxis("left").setTicks([[(share, str(share)) for share in range(0, 101, 20)]])
        ticks = np.array(_RARE_TICKS) if tradeoff.is_rare else np.linspace(0, 1, 11)
        self.plot.getAxis("bottom").setTicks([list(zip(self._to_axis(ticks), map(format_share, ticks), strict=True))])
        ends = self._to_axis(self._stops[[0, -1]]) if tradeoff.is_rare else (0, 1)
        self.plot.setRange(xRange=ends, yRange=(-2, _TOP), padding=0)

    def show_costs(self, costs: Array) -> None:
        """Draw the curve of these costs, and put the threshold where they do."""
        tradeoff, items = self._tradeoff, self._items
        assert tradeoff
        self._threshold = threshold_from_costs(costs, tradeoff.curve.positive)
        cost = tradeoff.curve.cost(costs.tolist())
        scale = (cost.max() or 1) / 100
        items["cost"].setData(self._to_axis(tradeoff.curve.thresholds), cost / scale)
        self.plot.getAxis("right").setScale(scale)
        left, right = self.plot.viewRange()[0]
        x, index = float(np.clip(self._to_axis(self._threshold), left, right)), tradeoff.curve.index(self._threshold)
        heights = 100 * tradeoff.curve.recall[index], 100 * tradeoff.precision[index], cost[index] / scale
        dots = [(y, brush) for y, brush in zip(heights, self._dot_brushes, strict=True) if np.isfinite(y)]
        items["dots"].setData([{"pos": (x, y), "brush": brush} for y, brush in dots])
        items["flagged"].setRegion((x, right))
        items["line"].setValue(x)
        items["label"].setText(f"◂ {format_share(self._threshold)} ▸")
        items["label"].setPos(x, _TOP)
        # The label slides from one side of the line to the other, so that neither edge cuts it.
        items["label"].setAnchor(((x - left) / (right - left), 0))
        self.plot.setAccessibleName(f"Threshold for '{tradeoff.name}': {format_share(self._threshold)}")
        self._show_focus()

    def locate(self, threshold: float) -> float:
        """Return the x of a threshold, in the pixels of the plot's viewport."""
        box = self.plot.getPlotItem().getViewBox()
        return float(box.mapViewToScene(pg.Point(float(self._to_axis(threshold)), 0)).x())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Move the threshold by the mouse and by the keys. Holding either down is one move."""
        kind, types = event.type(), QEvent.Type
        if not self._items:
            return False
        if isinstance(event, QMouseEvent) and watched is self.plot.viewport():
            return self._handle_mouse(event)
        if isinstance(event, QKeyEvent) and watched is self.plot:
            return self._handle_key(event)
        if kind in (types.FocusIn, types.FocusOut):
            self._show_focus()
        if kind in (types.FocusOut, types.Hide):
            self._release(True)
        return False

    def _handle_mouse(self, event: QMouseEvent) -> bool:
        kind, is_left = event.type(), event.button() == Qt.MouseButton.LeftButton
        if kind == QEvent.Type.MouseButtonRelease and is_left:
            self._release(True)
        elif is_left or (kind == QEvent.Type.MouseMove and self._is_held and event.buttons()):
            self.plot.setFocus()
            x = self.plot.getPlotItem().getViewBox().mapSceneToView(event.position()).x()
            self._move(int(abs(self._to_axis(self._stops) - x).argmin()))
        else:
            return False
        return True

    def _handle_key(self, event: QKeyEvent) -> bool:
        key, kind = Qt.Key(event.key()), event.type()
        is_cancel = key == Qt.Key.Key_Escape and self._is_held
        if not (is_cancel or key in _KEY_STEPS):
            return False
        if kind == QEvent.Type.ShortcutOverride:
            event.accept()
        elif is_cancel:
            self._release(False)
        elif kind == QEvent.Type.KeyPress:
            step, here = _KEY_STEPS[key], round(self._threshold, 9)
            # From between two stops, the first step goes to the nearer one in its direction.
            start = np.searchsorted(self._stops, here, "left" if step < 0 else "right") - (step > 0)
            self._move(int(np.clip(start + step, 0, len(self._stops) - 1)))
        elif not event.isAutoRepeat():
            self._release(True)
        return True

    def _move(self, stop: int) -> None:
        self._is_held = True
        self.moved.emit(float(self._stops[stop]))

    def _release(self, is_kept: bool) -> None:
        if self._is_held:
            self._is_held = False
            self.released.emit(is_kept)

    def _show_focus(self) -> None:
        width = 3 if self.plot.hasFocus() else 1.5
        self._items["line"].setPen(pg.mkPen(self._theme.accent, width=width * self._theme.zoom))

    @property
    def _stops(self) -> Array:
        assert self._tradeoff
        return self._tradeoff.stops

    def _to_axis(self, thresholds: Array | float) -> Array:
        """Convert thresholds to positions. For a rare class those are log odds, which spread out the low ones."""
        shares = np.asarray(thresholds, float)
        if not (self._tradeoff and self._tradeoff.is_rare):
            return shares
        shares = shares.clip(1e-12, 1 - 1e-12)
        return np.asarray(np.log(shares / (1 - shares)))
