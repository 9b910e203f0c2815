"""The profiler's plots as one widget, and what the mouse and the keys do to them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QFontMetricsF, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QMenu, QToolTip, QWidget

from rbfstudio.gui.explore.profiler import layout
from rbfstudio.gui.explore.profiler.drawing import Drawing, measure_gutter
from rbfstudio.gui.explore.profiler.layout import InputBox
from rbfstudio.gui.explore.profiler.live_profile import LiveProfile
from rbfstudio.gui.widgets.basic import escape_html
from rbfstudio.gui.widgets.inline_editor import InlineEditor
from rbfstudio.views.explore.profiler import Profiler

Key = Qt.Key
_LARGE_STEPS = 5
"""Shift makes an arrow key move this many steps."""
_MAX_LISTED_LEVELS = 40
"""A category with more levels is typed, and not chosen from a menu."""
_HELP = (
    "Left and Right move an input, and Up and Down choose another. Enter types its value, and Space locks it. "
    "Page Down shows weaker inputs."
)


class ProfilerCanvas(QWidget):
    """As many inputs as fit, the most important first. The others are on further pages.

    Attributes
    ----------
    drawing
        The present layout, or None while there is no model.
    first, page_size
        The rank of the first input that is shown, and the number that a page holds.
    current
        The input that the keys act on, as the index of its field.
    """

    laid_out = Signal()

    def __init__(self, live: LiveProfile) -> None:
        super().__init__(accessibleName="Profiler", mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 160)
        self._live, self._exploration = live, live.exploration
        self.drawing: Drawing | None = None
        self.first, self.page_size = 0, 1
        self.current: int | None = None
        self._responses = range(1)
        # A picture resizes the widget and puts it back at once, which must not change what is shown.
        self._resize_timer = QTimer(self, singleShot=True, interval=0)
        self._resize_timer.timeout.connect(self.lay_out)
        self._hovered: int | None = None
        self._shows_focus = False
        self._wanted = ""
        # A press on a value may be a click, to type it, or the start of a drag from that point.
        self._press: QPointF | None = None
        self._drag_offset: float | None = None
        self.editor = InlineEditor(self, live.exploration.studio)
        self.levels = QMenu(self)

        live.prepared.connect(self._start_over)
        live.changed.connect(self.update)
        self._exploration.locks_changed.connect(self.update)
        self._exploration.output_changed.connect(self.lay_out)
        self._exploration.studio.theme_changed.connect(self.lay_out)

    @property
    def boxes(self) -> list[InputBox]:
        """The boxes of the inputs that are shown."""
        return list(self.drawing.boxes) if self.drawing else []

    @property
    def order(self) -> tuple[int, ...]:
        """All the inputs that vary, the most important first."""
        return self._live.profiler.order if self._live.profiler else ()

    def lay_out(self) -> None:
        """Choose the inputs and the targets that fit, and place them."""
        if (profiler := self._live.profiler) and self.order:
            em, output, count = QFontMetricsF(self.font()).height(), self._exploration.output, len(profiler.spans)
            rows = 1 if profiler.has_classes else min(count, layout.count_rows(self.size().toSizeF(), em))
            start = min(output, count - rows) if output >= rows else 0
            self._responses = range(start, start + rows)
            self.page_size = min(layout.count_inputs(self._find_area(profiler).size(), em, rows), len(self.order))
            self.first = min(self.first, len(self.order) - 1) // self.page_size * self.page_size
        self.place_boxes()
        self.laid_out.emit()

    def place_boxes(self, is_picture: bool = False) -> None:
        """Fill the widget with the inputs and the targets that were last chosen."""
        profiler, self.drawing = self._live.profiler, None
        if profiler and (factors := self.order[self.first : self.first + self.page_size]):
            axes = [(factor, profiler.get_axis(factor)) for factor in factors]
            em, theme = QFontMetricsF(self.font()).height(), self._exploration.studio.theme
            boxes = layout.lay_out(self._find_area(profiler), em, axes, len(self._responses), self.page_size)
            self.drawing = Drawing(self._live, profiler, theme, self.font(), boxes, self._responses, is_picture)
            self.current = self.current if self.current in factors else factors[0]
            self._live.set_factors(factors)
        self.update()

    def turn_page(self, step: int) -> None:
        """Show the next inputs if `step` is 1, or the previous ones if it is -1."""
        if 0 <= (first := self.first + step * self.page_size) < len(self.order):
            self.first = first
            self.lay_out()

    def choose_input(self, factor: int) -> None:
        """Bring an input on screen, and let the keys act on it."""
        if factor in self.order:
            self.first, self.current, self._shows_focus = self.order.index(factor), factor, True
            self.lay_out()
            self._describe()

    def show_input(self, name: str) -> None:
        """Choose an input by its name, as soon as the model is prepared, and take the focus."""
        profiler = self._live.profiler
        self._wanted = "" if profiler else name
        for factor in self.order:
            if profiler and profiler.space.factors[factor].name == name:
                self.choose_input(factor)
                self.setFocus()

    def toggle_lock(self) -> None:
        """Lock the current input, or unlock it."""
        if self.drawing and (box := self._current_box):
            self._exploration.set_locked(box.axis.factor.name, not self.drawing.is_locked(box))
            self._describe()

    def edit_value(self, typed: str = "") -> None:
        """Open an editor on the current input's value or, for a category, a menu of its levels."""
        if not (self.drawing and (box := self._current_box)) or self.drawing.is_locked(box):
            return
        self._live.finish_glide()
        axis, value, (pill, _) = box.axis, self._live.setting[box.factor], self.drawing.locate_pill(box)
        set_value = partial(self._set_value, box.factor, axis.factor.name)
        if axis.factor.is_category and len(axis.factor.codes) <= _MAX_LISTED_LEVELS and not typed:
            self.levels.clear()
            for code in axis.factor.codes:
                action = self.levels.addAction(axis.format(code).replace("&", "&&"), partial(set_value, code))
                if code == value:
                    self.levels.setActiveAction(action)
            self.levels.popup(self.mapToGlobal(pill.bottomLeft().toPoint()))
            return
        self.editor.setAccessibleName(axis.factor.name)
        self.editor.ask_for_text(pill.center(), axis.format_for_typing(value), lambda text: set_value(axis.read(text)))
        if typed:
            self.editor.setText(typed)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), escape_html(self._explain(QPointF(event.pos()))), self)
            return True
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self.place_boxes()
            self._resize_timer.start()
        elif event.type() == QEvent.Type.Leave:
            self._hovered = None
            self.update()
        elif event.type() == QEvent.Type.Hide:
            self._end_drag()
        return super().event(event)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.drawing:
                focused = self.current if self._shows_focus and self.hasFocus() else None
                self.drawing.paint(painter, self._hovered, focused)
            elif not (self._live.profiler or self._live.error):
                painter.setPen(self._exploration.studio.theme.muted)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Ranking the inputs…")

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._shows_focus |= event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self._describe()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Toggle a padlock, take hold of a value, or move an input's line to the mouse and start to drag it."""
        point = event.position()
        if not (self.drawing and (box := self._find_box(point))):
            return
        self.current, self._hovered, self._shows_focus = box.factor, box.factor, False
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if box.lock.contains(point):
            self.toggle_lock()
        elif not (self.drawing.is_locked(box) or box.header.contains(point)):
            self._live.finish_glide()
            if self.drawing.locate_pill(box)[0].contains(point):
                self._press = point
            else:
                self._drag_offset = 0.0
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, box = event.position(), self._current_box
        if box and self._press and abs(point.x() - self._press.x()) >= QApplication.startDragDistance() / 2:
            line = box.axis.locate(self._live.setting[box.factor])
            self._drag_offset, self._press = float(np.nan_to_num(line - box.to_fraction(self._press))), None
        if box and self._drag_offset is not None:
            self._drag_to(box, box.axis.pick(box.to_fraction(point) + self._drag_offset))
        elif not self._press:
            self._hover(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            is_click = self._press is not None
            self._end_drag()
            if is_click:
                self.edit_value()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self.drawing and (box := self._current_box)):
            return super().keyPressEvent(event)
        self._live.finish_glide()
        axis, value, rank = box.axis, self._live.setting[box.factor], self.order.index(box.factor)
        steps = _LARGE_STEPS if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        actions: dict[int, Callable[[], None]] = {
            Key.Key_Left: lambda: self._drag_to(box, axis.step(value, -steps)),
            Key.Key_Right: lambda: self._drag_to(box, axis.step(value, steps)),
            Key.Key_Home: lambda: self._drag_to(box, axis.pick(0)),
            Key.Key_End: lambda: self._drag_to(box, axis.pick(1)),
            Key.Key_Up: lambda: self.choose_input(self.order[rank - 1]),
            Key.Key_Down: lambda: self.choose_input(self.order[(rank + 1) % len(self.order)]),
            Key.Key_PageUp: partial(self.turn_page, -1),
            Key.Key_PageDown: partial(self.turn_page, 1),
            Key.Key_Space: self.toggle_lock,
            **dict.fromkeys((Key.Key_Return, Key.Key_Enter, Key.Key_F2), self.edit_value),
        }
        if event.key() in actions:
            actions[event.key()]()
        elif event.text().isprintable() and event.text() and not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.edit_value(event.text())
        else:
            return super().keyPressEvent(event)
        self._shows_focus = True
        return self.update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat() and self._drag_offset is None:
            self._end_drag()

    @property
    def _current_box(self) -> InputBox | None:
        return next((box for box in self.boxes if box.factor == self.current), None)

    def _find_area(self, profiler: Profiler) -> QRectF:
        """Return the room for the boxes, which is to the right of the vertical axes."""
        return QRectF(self.rect()).adjusted(measure_gutter(profiler, self._responses, self.font()), 0, -4, 0)

    def _find_box(self, point: QPointF) -> InputBox | None:
        return next((box for box in self.boxes if box.whole.adjusted(-5, 0, 5, 0).contains(point)), None)

    def _start_over(self) -> None:
        self.first, self.current, self._hovered, self._press, self._drag_offset = 0, None, None, None, None
        self.editor.hide()
        self.levels.close()
        self.lay_out()
        if self._wanted:
            self.show_input(self._wanted)

    def _drag_to(self, box: InputBox, value: float) -> None:
        if self.drawing and not self.drawing.is_locked(box):
            values = np.array(self._live.setting)
            values[box.factor] = value
            self._exploration.drag_to(values)

    def _end_drag(self) -> None:
        self._press = self._drag_offset = None
        self._exploration.end_drag()
        self._describe()

    def _set_value(self, factor: int, name: str, value: float) -> None:
        levels = self._live.profiler.space.factors[factor].field.levels if self._live.profiler else ()
        self._exploration.set_settings({name: None if np.isnan(value) else levels[int(value)] if levels else value})

    def _hover(self, point: QPointF) -> None:
        box, shapes = self._find_box(point), Qt.CursorShape
        if not (self.drawing and box):
            self.unsetCursor()
        elif box.lock.contains(point):
            self.setCursor(shapes.PointingHandCursor)
        else:
            is_fixed = self.drawing.is_locked(box) or box.header.contains(point)
            self.setCursor(shapes.ArrowCursor if is_fixed else shapes.SizeHorCursor)
        if (hovered := box.factor if box else None) != self._hovered:
            self._hovered = hovered
            self.update()

    def _explain(self, point: QPointF) -> str:
        """Return the tooltip for a point. A plot has one only to name a category's level."""
        if not (self.drawing and (box := self._find_box(point))):
            return ""
        factor, is_locked = box.axis.factor, self.drawing.is_locked(box)
        if box.lock.contains(point):
            return "Unlock" if is_locked else "Lock: neither a drag nor the search for the best settings will move it"
        if box.header.contains(point):
            trained = (
                "" if factor.is_category else f"\n{factor.field.format_range(factor.low, factor.high)} in training"
            )
            return factor.name + trained
        if box.footer.contains(point):
            return "Locked" if is_locked else "Drag the value, or click it to enter one"
        return box.axis.format(box.axis.pick(box.to_fraction(point))) if factor.is_category else ""

    def _describe(self) -> None:
        """Tell a screen reader which input the keys act on."""
        if self.drawing and (box := self._current_box) and (row := self._exploration.row):
            value = box.axis.format(row.values[box.factor]) + ", locked" * self.drawing.is_locked(box)
            self.setAccessibleDescription(f"{box.axis.factor.name}: {value}. {_HELP}")
        self.update()
