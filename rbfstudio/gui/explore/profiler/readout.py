"""The prediction for the present settings, in large type above the profiler."""

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rbfstudio.gui.explore.painting import choose_response_colour, draw_pill, elide, scale_font
from rbfstudio.gui.explore.profiler.canvas import ProfilerCanvas
from rbfstudio.gui.explore.profiler.live_profile import LiveProfile

_LARGE_TEXT = 1.75
_MAX_NAME_WIDTH = 11
"""The width at which the name of a target or a class is elided, in line heights."""
_OUTSIDE = "Outside the data"


class PredictionReadout(QWidget):
    """For each target its name, its prediction and its interval. It is painted, since labels would slow a drag."""

    def __init__(self, live: LiveProfile, canvas: ProfilerCanvas) -> None:
        super().__init__(accessibleName="Prediction")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._live, self._canvas = live, canvas
        live.changed.connect(self._refresh)
        canvas.laid_out.connect(self._refresh)

    @property
    def parts(self) -> list[tuple[int, str, str, str]]:
        """For each target that is shown: the index of its response, its name, its prediction, and how sure that is."""
        profiler, frame, drawing = self._live.profiler, self._live.frame, self._canvas.drawing
        if not (profiler and frame and drawing):
            return []
        target, prediction = profiler.space.model.target, frame.profile.prediction
        if profiler.has_classes:
            decided = profiler.decide(prediction)
            chances = [
                f"{profiler.space.responses[i]} = {profiler.format_response(i, prediction[i])}"
                for i in dict.fromkeys([decided, *drawing.responses])
            ]
            return [(decided, target.names[0], target.outputs[decided], ",  ".join(chances))]
        parts = []
        for i in drawing.responses:
            bounds, interval = None if frame.profile.bounds is None else frame.profile.bounds[i], ""
            if bounds is not None:
                interval = "{} to {}".format(*(profiler.format_response(i, end, bounds) for end in bounds))
                interval = f"{frame.level:.0%} interval {interval}" if len(drawing.responses) == 1 else interval
            parts.append((i, target.names[i], profiler.format_response(i, prediction[i], bounds), interval))
        return parts

    def sizeHint(self) -> QSize:
        return QSize(0, round(_LARGE_TEXT * self.fontMetrics().height()) + 2)

    def paintEvent(self, _event: QPaintEvent) -> None:
        live, theme, font = self._live, self._live.exploration.studio.theme, self.font()
        large, metrics = scale_font(font, _LARGE_TEXT, is_bold=True), QFontMetricsF(font)
        em, is_outside = metrics.height(), bool(live.frame and live.frame.profile.is_outside)
        chip_width = (metrics.horizontalAdvance(_OUTSIDE) + em) * is_outside
        texts = []
        for response, name, value, detail in self.parts:
            colour = choose_response_colour(theme, response, bool(live.profiler and live.profiler.has_classes))
            texts += [
                (elide(name, font, _MAX_NAME_WIDTH * em), font, QColor(theme.text), 0.5 * em),
                (elide(value, large, 1.5 * _MAX_NAME_WIDTH * em), large, colour, 0.6 * em),
                (detail, font, QColor(theme.muted), 1.2 * em),
            ]
        widths = [QFontMetricsF(each).horizontalAdvance(text) + gap for text, each, _, gap in texts]
        if sum(widths) + chip_width > self.width():  # The intervals give way first. The bands still show them.
            del texts[2::3], widths[2::3]
        x, baseline = 0.0, (self.height() + QFontMetricsF(large).capHeight()) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (text, each, colour, gap), width in zip(texts, widths, strict=True):
                if x + width - gap + chip_width > self.width():
                    break
                painter.setFont(each)
                painter.setPen(colour)
                painter.drawText(QPointF(x, baseline), text)
                x += width
            if is_outside:
                painter.setFont(font)
                chip = QRectF(x, baseline - metrics.ascent() - 0.15 * em, chip_width, 1.3 * em)
                draw_pill(painter, chip, _OUTSIDE, theme.caution, theme.text)

    def _refresh(self) -> None:
        self.setAccessibleDescription(". ".join(" ".join(texts).strip() for _, *texts in self.parts))
        self.update()
