"""The View menu."""

from functools import partial
from typing import get_args

from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.menus.network import DIAGRAM_CONTEXT_MENU
from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.views.units import Order

MAP_CONTEXT_MENU = (*DIAGRAM_CONTEXT_MENU, "widths", "errors")


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the View menu."""
    view_state, diagram, appearance = window.studio.view_state, window.diagram, window.appearance

    def make_layer_entry(layer: str, text: str) -> Entry:
        return Entry(
            layer, text, partial(window.map.toggle_layer, layer), checked=lambda: window.map.layer_visibility[layer]
        )

    def make_sort_entry(order: Order) -> Entry:
        return Entry(
            f"by {order}",
            f"By &{order.title()}",
            partial(view_state.sort, order),
            checked=lambda: view_state.order == order,
        )

    return [
        *(
            Entry(name.lower(), name, partial(window.navigator.show, name.lower()), f"Alt+{number}")
            for number, name in enumerate(window.views.names, start=1)
        ),
        "-",
        Entry("fit", "&Fit Map to Rows", window.map.fit, "Ctrl+0", shows="map"),
        make_layer_entry("widths", "Outline the &Widths"),
        make_layer_entry("errors", "Circle the &Errors"),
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
