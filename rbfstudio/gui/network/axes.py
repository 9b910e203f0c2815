"""The drop-down lists that choose the map's axes and its target."""

from PySide6.QtWidgets import QWidget

from rbfstudio.gui.controllers.view_state import ViewState
from rbfstudio.gui.widgets.basic import ComboBox, label, row


class AxisChooser(QWidget):
    """The controls for what the map plots. Each is hidden when there is no choice to make.

    Attributes
    ----------
    choices
        The lists of columns for the horizontal and the vertical axis.
    output
        The list of targets, for a regression with several.
    """

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state = view_state
        self.choices = ComboBox("Column on the horizontal axis"), ComboBox("Column on the vertical axis")
        self._against, self.output = label("against", "hint"), ComboBox("Target to map")
        self.setLayout(row(self.output, self.choices[1], self._against, self.choices[0]))
        for choice in (self.output, *self.choices):
            choice.setMinimumContentsLength(13)
            choice.setMinimumWidth(70)
        for side, choice in enumerate(self.choices):
            choice.activated.connect(lambda _, side=side: self._on_choice(side))
        self.output.activated.connect(view_state.set_output)

    def refresh(self) -> None:
        """Fill the lists for the current table, and select what the map shows."""
        plane = self._view_state.plane
        self.setVisible(bool(plane))
        if not plane:
            return
        scene = plane.scene
        targets = [] if scene.classes else scene.table.names("target")
        self.output.set_options(zip(targets, range(len(targets)), strict=True), scene.output)
        options: list[tuple[str, object]] = [("a projection", None)] if scene.model else []
        options += [(scene.fields[axis].name, axis) for axis in sorted(scene.axes)]
        for choice, axis in zip(self.choices, plane.axes or (None, None), strict=False):
            choice.set_options(options, axis)
        self.output.setVisible(len(targets) > 1)
        self.choices[1].setVisible(len(scene.axes) > 2)
        for widget in (self.choices[0], self._against):
            widget.setVisible(len(scene.axes) > 2 and bool(plane.axes))

    def _on_choice(self, side: int) -> None:
        """Put the chosen column on an axis (0 is horizontal). If it is on the other axis already, swap the two."""
        plane, axis = self._view_state.plane, self.choices[side].value
        if not (plane and isinstance(axis, int)):
            self._view_state.set_axes(())
            return
        axes = list(plane.axes or plane.scene.axes[:2])
        if axis in axes:
            axes[axes.index(axis)] = axes[side]
        axes[side] = axis
        self._view_state.set_axes(tuple(axes))
