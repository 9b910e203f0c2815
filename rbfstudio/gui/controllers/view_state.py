"""What the views of the network are looking at: the project's own network or a passing one, and along which columns."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array
from rbfstudio.views.plane import Plane
from rbfstudio.views.playback import PlaybackFrame
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Order, Reading

if TYPE_CHECKING:
    from rbfstudio.gui.controllers.studio import Studio


class ViewState(QObject):
    """`scene` is the studio's, unless it is `passing`: a frame of a drag, or a `moment` of a run.

    `pointer` is the encoded row under the mouse on the map.
    """

    changed = Signal()
    pointed = Signal()

    def __init__(self, studio: "Studio") -> None:
        super().__init__(studio)
        self._studio = studio
        self.scene: Scene | None = None
        self.plane: Plane | None = None
        self.moment: PlaybackFrame | None = None
        self.pointer: Array | None = None
        self.order: Order = "class"
        self.readout, self.passing, self._output = Readout(), False, 0
        self._chosen: tuple[list[str], list[str]] | None = None
        studio.opened.connect(self._start_over)
        studio.surveyed.connect(self._on_survey)
        studio.changed.connect(self._on_change)
        studio.selected.connect(lambda: self.point(None))

    @property
    def unit(self) -> int | None:
        """The unit to single out."""
        unit = self.moment.unit if self.moment and self.moment.unit is not None else self._studio.selection.unit
        return unit if unit is not None and self.scene and self.scene.units and unit < self.scene.units.count else None

    @property
    def reading(self) -> Reading | None:
        """The way through the network of the point under the mouse, or else of the selected row."""
        if self.pointer is None or not (self.scene and self.scene.model):
            return self.read(self._studio.selection.row)
        try:
            return Reading.of(self.scene.model, self.pointer) if self.scene.sized else None
        except StudioError:  # A user's basis may fail far from the rows. The map, which it fails too, says so.
            return None

    def read(self, row: int | None) -> Reading | None:
        scene = self.scene
        if row is None or not (scene and scene.model and scene.sized and row < len(scene.values)):
            return None
        return Reading.of(scene.model, scene.encoded(slice(row, row + 1))[0], scene.values[row])

    def look(self, axes: tuple[int, ...]) -> None:
        """Along these fields; with none, along the rows' main directions."""
        if scene := self.scene:
            self._chosen = scene.table.names("target"), [scene.fields[axis].name for axis in axes]
            self.plane = Plane.of(scene, axes)
            self.changed.emit()

    def turn_to(self, output: int) -> None:
        """One of several numeric targets."""
        self._output = output
        self.show(self.scene if self.passing else None, self.moment)

    def sort(self, order: Order) -> None:
        self.order = order
        self.changed.emit()

    def point(self, x: Array | None) -> None:
        if x is not None or self.pointer is not None:
            self.pointer = x
            self.pointed.emit()

    def show(self, scene: Scene | None, moment: PlaybackFrame | None = None) -> None:
        """A passing scene of the same rows; with None, the studio's own again."""
        self.passing, self.moment, self.pointer, scene = scene is not None, moment, None, scene or self._studio.scene
        output = self._output if scene and self._output < scene.truth.shape[1] else 0
        self.scene = replace(scene, output=output) if scene and scene.output != output else scene
        plane, axes = self.plane, self._axes()
        if not (self.scene and self.scene.axes):
            self.plane = None
        else:
            self.plane = plane.showing(self.scene) if plane and plane.axes == axes else Plane.of(self.scene, axes)
        self.changed.emit()

    def _axes(self) -> tuple[int, ...]:
        """Those of before, as long as the target and the columns last."""
        if not (scene := self.scene):
            return ()
        usable, targets = {scene.fields[axis].name: axis for axis in scene.axes}, scene.table.names("target")
        if self._chosen and self._chosen[0] == targets:
            names = self._chosen[1]
            if len(names) == 2 and set(names) <= set(usable):
                return tuple(usable[name] for name in names)
            if not names:
                return () if scene.model and len(scene.axes) > 2 else tuple(scene.axes[:2])
        self._chosen = (targets, list(usable)[:2]) if usable else None
        return tuple(scene.axes[:2])

    def _start_over(self) -> None:
        self._chosen, self._output = None, 0

    def _on_survey(self) -> None:
        self.plane = None
        self.show(None)

    def _on_change(self) -> None:
        if self.readout != self._studio.state.readout:
            self.readout = self._studio.state.readout
            self.changed.emit()
