"""A slider for a numeric parameter."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle

from rbfstudio.gui.widgets.basic import set_style_property, with_properties
from rbfstudio.plugin.parameters import Parameter
from rbfstudio.views.slider_range import SliderRange

_HANDLE_WIDTH = 12
"""The width of the handle in pixels, as the style sheet draws it."""
_MAX_POSITIONS = 200
"""The number of positions along the slider, unless its range has fewer whole numbers."""
_ARROW_STEPS = 50
"""About how many presses of an arrow key cross the whole range."""
_PAGE_STEPS = 10
"""About how many presses of Page Up cross the whole range."""


class Slider(QSlider):
    """A slider on a linear or logarithmic range. `moved` is emitted with the number, only for the user's own moves."""

    moved = Signal(object)

    def __init__(self, parameter: Parameter, slider_range: SliderRange) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._parameter = parameter
        self._default_range = self.slider_range = slider_range
        with_properties(
            self, accessibleName=f"{parameter.name}, slider", minimumWidth=48, focusPolicy=Qt.FocusPolicy.StrongFocus
        )
        self.valueChanged.connect(lambda: self.moved.emit(self.number))
        self.display(None, unset=True)

    @property
    def number(self) -> float:
        """The parameter's value at the handle's position."""
        return self.slider_range.to_value(self.value() / self.maximum())

    def display(self, number: float | None, unset: bool) -> None:
        """Move the handle to `number`, widening the range if needed, or to the middle for None.

        If the parameter is `unset`, it is on auto: the handle is grey, and `number` is the value that auto chose.
        """
        if unset != self.property("unset"):
            set_style_property(self, "unset", unset)
        if self.isSliderDown() or (number == self.number and self.hasFocus()):
            return
        if number is not None:
            self.slider_range = self._default_range.extend_to(self._parameter, number)
        slider_range = self.slider_range
        self.blockSignals(True)
        if slider_range.is_integer and not slider_range.is_logarithmic:
            self.setMaximum(round(min(slider_range.high - slider_range.low, _MAX_POSITIONS)))
        else:
            self.setMaximum(_MAX_POSITIONS)
        self.setSingleStep(max(1, self.maximum() // _ARROW_STEPS))
        self.setPageStep(max(1, self.maximum() // _PAGE_STEPS))
        fraction = 0.5 if number is None else slider_range.to_fraction(number)
        self.setValue(round(self.maximum() * fraction))
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle straight to the click, instead of one page towards it."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            x = round(event.position().x()) - _HANDLE_WIDTH // 2
            track_length = self.width() - _HANDLE_WIDTH
            handle_x = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), track_length)
            if abs(x - handle_x) > _HANDLE_WIDTH // 2:
                self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, track_length))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling the panel must not change a setting on the way.
