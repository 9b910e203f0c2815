"""The Map view: the live map, with the controls that choose its axes and the tools that edit its rows and units."""

from collections.abc import Callable

from rbfstudio.gui.controllers.network_editor import NetworkEditor
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network.axes import AxisChooser
from rbfstudio.gui.network.live_map import LiveMap
from rbfstudio.gui.network.map_mouse import MapMouse
from rbfstudio.gui.network.paint_overlay import PaintOverlay
from rbfstudio.gui.network.tools import MapTools
from rbfstudio.gui.network.view import NetworkView
from rbfstudio.gui.widgets.basic import column, row
from rbfstudio.views.maps.plane import Plane


class MapView(NetworkView):
    """A map whose rows can be painted and whose units can be dragged.

    Attributes
    ----------
    picture
        The map without the tools, which is what is saved or copied as a picture.
    plot, legend, caption
        Its main plot, its key and its caption.
    """

    def __init__(self, studio: Studio, network_editor: NetworkEditor, is_live: Callable[[], bool]) -> None:
        super().__init__(studio, "Map and its tools")
        self.picture = picture = LiveMap(studio, "Map", is_compact=False)
        self.plot, self.legend, self.caption = picture.plot, picture.legend, picture.caption
        self.axes, self.tools = AxisChooser(studio.view_state), MapTools(studio, self)
        self.controls.setLayout(row(self.axes, self._make_fit_button(self.fit)))
        stack = column(picture, self.tools.options, spacing=3)
        stack.setStretchFactor(picture, 1)
        self.setLayout(row(self.tools.toolbar, stack, spacing=7))
        self.paint_overlay = PaintOverlay(studio, self.plot, self.tools, is_live)
        self.mouse = MapMouse(studio, network_editor, picture.panels)
        picture.is_held = lambda: self.mouse.is_dragging or self.paint_overlay.is_stroking
        self.tools.chosen.connect(lambda: studio.view_state.set_painting(self.tools.tool != "select"))

    @property
    def plane(self) -> Plane | None:
        """The coordinates of the rows and the centres on the map, or None if there is nothing to plot."""
        return self._view_state.plane

    @property
    def busy(self) -> bool:
        """Whether the image of the network's output is still to be drawn."""
        return self.picture.busy

    def fit(self) -> None:
        """Zoom to show all the rows and the centres."""
        self.picture.fit()

    def draw(self) -> None:
        """Update the lists of the axes. The map redraws itself."""
        if not self._view_state.is_preview or self._view_state.playback_frame:
            self.axes.refresh()

    def draw_selected(self) -> None:
        """Do nothing, since no control depends on the selection."""
