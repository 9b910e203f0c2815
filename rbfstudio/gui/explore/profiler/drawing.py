"""Painting the profiler: each input's name, plots, line and value, and the vertical axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QIcon, QPainter, qGray

from rbfstudio.explore.profiles import Curve
from rbfstudio.gui.explore.painting import (
    CENTRE,
    SMALL_TEXT,
    choose_response_colour,
    draw_dot,
    draw_pill,
    elide,
    label_axis,
    make_pen,
    scale_font,
)
from rbfstudio.gui.explore.profiler.curves import PlotPainter
from rbfstudio.gui.explore.profiler.layout import InputBox
from rbfstudio.gui.explore.profiler.live_profile import LiveProfile
from rbfstudio.gui.theme import LIGHT, Theme, with_alpha
from rbfstudio.gui.widgets.basic import icon
from rbfstudio.gui.widgets.grid import LEFT, RIGHT
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.axis import choose_ticks, format_tick
from rbfstudio.views.explore.comparison import get_letter
from rbfstudio.views.explore.profiler import Frame, Profiler, spread_evenly

_MIN_DRAWN_PROBABILITY = 0.02
"""A class that stays less likely than this all along an input has no curve there, unless it is the chosen one."""
_LIGHT_GREY = 145
"""On a colour that is lighter than this, from 0 to 255, text is dark."""
_MAX_MARKED_SETTINGS = 6
"""Only this many of the remembered settings, the latest, are marked in the plots."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """The profiler as it is laid out, which is painted anew for each frame.

    Attributes
    ----------
    responses
        The target, or the chosen class, of each row of plots.
    """

    live: LiveProfile
    profiler: Profiler
    theme: Theme
    font: QFont
    boxes: Sequence[InputBox]
    responses: Sequence[int]
    is_picture: bool

    def paint(self, painter: QPainter, hovered: int | None, focused: int | None) -> None:
        """Paint everything, given the input under the mouse and the one that the keys move."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        frame = self.live.frame
        curves = (
            dict(zip(frame.factors, zip(frame.profile.curves, frame.near_rows, strict=True), strict=True))
            if frame
            else {}
        )
        for box in self.boxes:
            curve, near_rows = curves.get(box.factor, (None, None))
            is_active = box.factor in (hovered, focused) and not self.is_picture
            for response, area in zip(self.responses, box.plots, strict=True):
                plot = self._make_plot(painter, box, area, response)
                ticks = self._label_response(plot)
                self._paint_background(plot, curve, ticks)
                if box.starts_band:
                    self._paint_vertical_axis(plot, response, ticks)
                if curve and near_rows:
                    painter.setClipRect(area.adjusted(-4, 0, 4, 0))  # A row at the end of the axis stays whole.
                    self._paint_curves(plot, curve, near_rows, response)
                    painter.setClipping(False)
            self._paint_header(painter, box, is_active)
            self._paint_line(painter, box, is_active, box.factor == focused and not self.is_picture)

    def locate_pill(self, box: InputBox) -> tuple[QRectF, str]:
        """Return the patch that rides on an input's axis with its value, and that value's text."""
        value, em = self.live.setting[box.factor], self._em
        text = elide(box.axis.format(value), self._bold, box.footer.width() - 0.8 * em)
        width = min(QFontMetricsF(self._bold).horizontalAdvance(text) + 0.8 * em, box.footer.width())
        middle = box.to_x(np.nan_to_num(box.axis.locate(value), nan=0.5))
        left = min(max(middle - width / 2, box.footer.left()), box.footer.right() - width)
        return QRectF(left, box.footer.top() + 0.25 * em, width, 1.25 * em), text

    def is_locked(self, box: InputBox) -> bool:
        """Return whether a box's input is locked."""
        return box.axis.factor.name in self.live.exploration.locked

    @cached_property
    def _em(self) -> float:
        return QFontMetricsF(self.font).height()

    @cached_property
    def _bold(self) -> QFont:
        return scale_font(self.font, is_bold=True)

    @cached_property
    def _small(self) -> QFont:
        return scale_font(self.font, SMALL_TEXT)

    @cached_property
    def _padlocks(self) -> dict[str, QIcon]:
        theme = self.theme
        return {
            "locked": icon("lock-simple-fill", theme),
            "active": icon("lock-simple-open", theme),
            "idle": icon("lock-simple-open", theme, theme.faint),
        }

    @cached_property
    def _ticks(self) -> dict[int, list[tuple[QRectF, str]]]:
        """The rectangle and the text of each tick under each input. Those at the ends are moved inwards."""
        metrics, ticks = QFontMetricsF(self._small), dict[int, list[tuple[QRectF, str]]]()
        for box in self.boxes:
            placed, footer = ticks.setdefault(box.factor, []), box.footer
            for fraction, text in label_axis(box.axis, self._small, footer.width()):
                width = metrics.horizontalAdvance(text) + 1
                left = min(max(box.to_x(fraction) - width / 2, footer.left() - 2), footer.right() + 2 - width)
                if not placed or left > placed[-1][0].right() + 2:
                    placed.append((QRectF(left, footer.top() + 0.25 * self._em, width, 1.25 * self._em), text))
        return ticks

    def _make_plot(self, painter: QPainter, box: InputBox, area: QRectF, response: int) -> PlotPainter:
        ranges = self.profiler.spans if self.live.ranges is None else self.live.ranges
        low, high = ranges[response].tolist()
        return PlotPainter(painter, self.theme, area, box.axis, (low, high), self.profiler.has_classes, self.is_picture)

    def _label_response(self, plot: PlotPainter) -> list[tuple[float, float]]:
        """Return the value and the height of each tick of a response's axis."""
        count = int(np.clip(plot.box.height() / self._em / 1.4, 3, 10))
        ticks = choose_ticks(*plot.span, count)
        if self.profiler.has_classes:
            ticks = [tick for tick in ticks if 0 <= tick <= 1]
        return list(zip(ticks, plot.to_y(np.array(ticks)).round().tolist(), strict=True))

    def _paint_background(self, plot: PlotPainter, curve: Curve | None, ticks: list[tuple[float, float]]) -> None:
        painter, area = plot.painter, plot.box
        if curve:
            plot.shade_outside(curve)
        grid = with_alpha(self.theme.line, 0.6)
        for _, y in ticks:
            painter.fillRect(QRectF(area.left(), y, area.width(), 1), grid)
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), self.theme.border)

    def _paint_vertical_axis(self, plot: PlotPainter, response: int, ticks: list[tuple[float, float]]) -> None:
        """Paint a response's name and ticks, and its prediction on a patch among them."""
        painter, area, em, frame, profiler = plot.painter, plot.box, self._em, self.live.frame, self.profiler
        gutter = QRectF(1.3 * em, 0, area.left() - 1.3 * em - 0.3 * em, 1.2 * em)
        predicted = plot.locate(frame.profile.prediction[response]) if frame else np.inf
        painter.setFont(self._small)
        painter.setPen(QColor(self.theme.muted))
        for value, y in ticks:
            if abs(y - predicted) > em:
                text = f"{value:.0%}" if profiler.has_classes else format_tick(value, max(map(abs, plot.span)))
                painter.drawText(gutter.translated(-0.2 * em, y - 0.6 * em), RIGHT | Qt.TextFlag.TextDontClip, text)
        if frame:
            text = profiler.format_response(response, frame.profile.prediction[response])
            font = scale_font(self._small, is_bold=True)
            pill = gutter.translated(0, predicted - 0.6 * em)
            pill.setLeft(pill.right() - QFontMetricsF(font).horizontalAdvance(text) - 0.5 * em)
            painter.setFont(font)
            colour = choose_response_colour(self.theme, response, profiler.has_classes)
            draw_pill(painter, pill, text, colour, LIGHT.text if qGray(colour.rgb()) > _LIGHT_GREY else "white")
        name = profiler.space.responses[response]
        if profiler.has_many_classes:
            name = "probability"
        painter.save()
        painter.translate(0, area.bottom())
        painter.rotate(-90)
        painter.setFont(self.font)
        painter.setPen(QColor(self.theme.text))
        painter.drawText(QRectF(0, 0, area.height(), em), CENTRE, elide(name, self.font, area.height()))
        painter.restore()

    def _paint_curves(self, plot: PlotPainter, curve: Curve, near_rows: tuple[Array, Array], response: int) -> None:
        hidden, scene = self.live.exploration.hidden_layers, self.profiler.scene
        if curve.bounds is not None and "interval" not in hidden:
            plot.draw_band(curve.grid, curve.bounds[:, response, 0], curve.bounds[:, response, 1], response)
        elif scene.classes:
            plot.draw_band(curve.grid, np.zeros(len(curve.grid)), curve.predictions[:, response], response)
        if "rows" not in hidden:
            rows, opacities = near_rows
            targets, classes = self.profiler.place_rows(rows, response, plot.span)
            plot.draw_rows(scene.values[rows, curve.factor], targets, classes, opacities, spread_evenly(rows))
        if len(curve.interactions) and "interactions" not in hidden:
            shifted = self.profiler.align_interactions(curve, self.live.setting[curve.factor], response)
            plot.draw_interactions(curve, shifted, response)
        if self.profiler.has_many_classes:
            for other in np.flatnonzero(curve.predictions.max(axis=0) > _MIN_DRAWN_PROBABILITY).tolist():
                if other != response:
                    plot.draw_curve(curve, other, is_bold=False)
        plot.draw_curve(curve, response, is_bold=True)

    def _paint_remembered(self, plot: PlotPainter, box: InputBox, response: int) -> None:
        """Mark each of the remembered settings by its letter, at its value of this input and its own prediction."""
        if not (comparison := self.live.comparison):
            return
        painter, side = plot.painter, 0.85 * self._em
        painter.setFont(scale_font(self.font, 0.72, is_bold=True))
        for i in range(1, len(comparison.names))[-_MAX_MARKED_SETTINGS:]:
            x = box.to_x(box.axis.locate(comparison.settings[i, box.factor]))
            y = plot.locate(comparison.predictions[i, response])
            if not np.isnan(x):
                painter.setPen(make_pen(self.theme.muted))
                painter.setBrush(QColor(self.theme.surface))
                painter.drawEllipse(QPointF(x, y), side / 2, side / 2)
                painter.drawText(QRectF(x - side, y - side, 2 * side, 2 * side), CENTRE, get_letter(i - 1))

    def _paint_header(self, painter: QPainter, box: InputBox, is_active: bool) -> None:
        theme, is_locked = self.theme, self.is_locked(box)
        painter.setFont(self._bold)
        painter.setPen(QColor(theme.muted if is_locked else theme.text))
        name = box.axis.factor.name
        has_room = QFontMetricsF(self._bold).horizontalAdvance(name) < box.header.width() - box.lock.width()
        has_padlock = is_locked or is_active or (has_room and not self.is_picture)
        room = box.header.adjusted(0, 0, -box.lock.width() * has_padlock, 0)
        painter.drawText(room, LEFT, elide(name, self._bold, room.width()))
        if has_padlock:
            padlock = self._padlocks["locked" if is_locked else "active" if is_active else "idle"]
            margin = 0.25 * self._em
            padlock.paint(painter, box.lock.adjusted(margin, margin, -margin, -margin).toRect())

    def _paint_line(self, painter: QPainter, box: InputBox, is_active: bool, is_focused: bool) -> None:
        """Paint an input's ticks, and its line with the value at its foot and a dot at each prediction."""
        theme, frame, is_locked = self.theme, self.live.frame, self.is_locked(box)
        pill, text = self.locate_pill(box)
        painter.setFont(self._small)
        painter.setPen(QColor(theme.muted))
        for area, tick in self._ticks[box.factor]:
            if not area.intersects(pill.adjusted(-2, 0, 2, 0)):
                painter.drawText(area, CENTRE, tick)
        x = box.to_x(box.axis.locate(self.live.setting[box.factor]))
        is_movable = is_active and not is_locked
        if not np.isnan(x):
            colour = with_alpha(theme.text, 0.9 if is_movable else 0.25 if is_locked else 0.4)
            x = round(min(max(x, box.footer.left() + 1), box.footer.right() - 1) - 0.5) + 0.5
            top = box.plots[0].top()
            painter.fillRect(QRectF(x - 0.5, top, 1, pill.top() - top), colour)
        for response, area in zip(self.responses, box.plots, strict=True):
            plot = self._make_plot(painter, box, area, response)
            self._paint_remembered(plot, box, response)
            if frame:
                self._paint_prediction(plot, frame, response, x, theme.zoom * (6 if is_movable else 5))
        painter.setFont(self._bold)
        if is_locked:
            draw_pill(painter, pill, text, theme.line, theme.muted)
        else:
            draw_pill(
                painter, pill, text, *((theme.text, theme.surface) if is_active else (theme.selected, theme.text))
            )
        if is_focused:
            painter.setPen(make_pen(theme.accent, 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(pill.adjusted(-2, -2, 2, 2), 7, 7)

    def _paint_prediction(self, plot: PlotPainter, frame: Frame, response: int, x: float, radius: float) -> None:
        """Paint a level line at the prediction, and a dot where it meets the input's line, if the input has one."""
        y = round(plot.locate(frame.profile.prediction[response]) - 0.5)
        colour = choose_response_colour(self.theme, response, self.profiler.has_classes)
        plot.painter.fillRect(QRectF(plot.box.left(), y, plot.box.width(), 1), with_alpha(colour, 0.28))
        if not np.isnan(x):
            draw_dot(plot.painter, QPointF(x, y + 0.5), radius, colour, self.theme.surface)


def measure_gutter(profiler: Profiler, responses: Sequence[int], font: QFont) -> float:
    """Return the room that the vertical axes need, with a digit to spare for when they grow."""
    metrics = QFontMetricsF(scale_font(font, SMALL_TEXT, is_bold=True))
    texts = [profiler.format_response(i, end) for i in responses for end in profiler.spans[i]]
    return max(metrics.horizontalAdvance(f"{text}0") for text in texts) + 2.0 * QFontMetricsF(font).height()
