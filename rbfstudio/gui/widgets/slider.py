"""A slider for a number."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

from rbfstudio.gui.widgets.basic import having, restyle
from rbfstudio.plugin.parameters import Parameter
from rbfstudio.views.slider_range import SliderRange

_HANDLE = 12


class Slider(QSlider):
    """`moved` carries the number, and only for the user's own moves."""

    moved = Signal(object)

    def __init__(self, parameter: Parameter, slider_range: SliderRange) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._parameter, self._usual, self.slider_range = parameter, slider_range, slider_range
        having(
            self, accessibleName=f"{parameter.name}, slider", minimumWidth=48, focusPolicy=Qt.FocusPolicy.StrongFocus
        )
        self.valueChanged.connect(lambda: self.moved.emit(self.number))
        self.display(None, unset=True)

    @property
    def number(self) -> float:
        return self.slider_range.value(self.value() / self.maximum())

    def display(self, number: float | None, unset: bool) -> None:
        """One that is `unset` is left to auto, and is greyed at what auto came to."""
        if unset != self.property("unset"):
            restyle(self, "unset", unset)
        if self.isSliderDown() or (number == self.number and self.hasFocus()):
            return
        if number is not None:
            self.slider_range = self._usual.reaching(self._parameter, number)
        slider_range = self.slider_range
        self.blockSignals(True)
        self.setMaximum(
            round(min(slider_range.high - slider_range.low, 200))
            if slider_range.whole and not slider_range.log
            else 200
        )
        having(self, singleStep=max(1, self.maximum() // 50), pageStep=max(1, self.maximum() // 10))
        self.setValue(round(self.maximum() * (0.5 if number is None else slider_range.share(number))))
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press anywhere takes the handle there, rather than a page towards it."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            x, room = round(event.position().x()) - _HANDLE // 2, self.width() - _HANDLE
            if abs(x - QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), room)) > _HANDLE // 2:
                self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, room))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change a setting on the way.
