"""The View menu."""

from functools import partial
from typing import get_args

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.menus.network import DIAGRAM_CONTEXT_MENU
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.views.maps.layers import Layer
from rbfstudio.views.units import ORDER_NAMES, Order

MAP_CONTEXT_MENU = (*DIAGRAM_CONTEXT_MENU, "rows", "errors", "centres", "widths", "contours", "interval", "split")


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the View menu."""
    view_state, diagram, appearance = window.studio.view_state, window.diagram, window.appearance

    def make_layer_entry(layer: Layer, text: str) -> Entry:
        return Entry(layer, text, partial(view_state.toggle_layer, layer), checked=partial(view_state.shows, layer))

    def can_sort(order: Order) -> bool:
        units = view_state.scene.units if view_state.scene else None
        return order == "auto" or bool(units and order in units.list_orders())

    def make_sort_entry(order: Order) -> Entry:
        return Entry(
            f"by {order}",
            ORDER_NAMES[order],
            partial(view_state.sort, order),
            enabled=lambda: can_sort(order),
            checked=lambda: view_state.order == order,
        )

    return [
        *(
            Entry(name.lower(), name, partial(window.navigator.show, name.lower()), f"Alt+{number}")
            for number, name in enumerate(window.views.names, start=1)
        ),
        "-",
        Entry("fit", "Zoom the Map to &Fit", window.map.fit, "Ctrl+0", shows="map"),
        make_layer_entry("rows", "Show the &Rows"),
        make_layer_entry("errors", "Circle the Training &Errors"),
        make_layer_entry("centres", "Show the Ce&ntres"),
        make_layer_entry("widths", "Outline the &Widths"),
        make_layer_entry("contours", "Show the Conto&urs"),
        make_layer_entry("interval", "Show the Inter&val Around a Curve"),
        make_layer_entry("split", "Split the Map &by a Dominant Category"),
        "-",
        Submenu("order", "&Sort Units", [make_sort_entry(order) for order in get_args(Order)]),
        Entry("zoom in", "Zoom &In on the Units", partial(diagram.view.zoom, 2)),
        Entry("zoom out", "Zoom &Out from the Units", partial(diagram.view.zoom, 0.5)),
        "-",
        "copy picture",
        "save picture",
        "-",
        "colours",
        Entry(
            "presentation",
            "&Presentation Mode",
            appearance.toggle_presentation,
            "Ctrl+Shift+P",
            checked=lambda: appearance.is_presenting,
        ),
    ]
