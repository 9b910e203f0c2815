"""The Explore menu. The page builds its panels when they are first named, so only a command that runs names one."""

from functools import partial

from rbfstudio.gui.explore.exploration import Layer
from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Explore menu."""
    page = window.explore
    exploration = page.exploration
    shows_profiler, shows_shares = partial(page.shows_model, "Profiler"), partial(page.shows_model, "What matters")

    def make_layer_entry(layer: Layer, text: str) -> Entry:
        toggle = partial(exploration.toggle_layer, layer)
        return Entry(f"profiler {layer}", text, toggle, checked=lambda: layer not in exploration.hidden_layers)

    def turn_surface() -> None:
        modes = page.what_matters.surface.modes
        modes.button(1 - modes.checkedId()).click()

    inputs = [
        Entry("type value", "&Enter the Chosen Input's Value", lambda: page.profiler.canvas.edit_value()),
        Entry("lock input", "&Lock or Unlock the Chosen Input", lambda: page.profiler.canvas.toggle_lock()),
        Entry("unlock inputs", "&Unlock All", exploration.unlock_all),
        Entry("reset settings", "&Reset the Settings", lambda: page.profiler.reset()),
        Entry("weaker inputs", "Show &Weaker Inputs", lambda: page.profiler.canvas.turn_page(1)),
        Entry("stronger inputs", "Show &Stronger Inputs", lambda: page.profiler.canvas.turn_page(-1)),
    ]
    layers = [
        make_layer_entry("interval", "The &Interval"),
        make_layer_entry("rows", "&Rows Nearby"),
        make_layer_entry("interactions", "I&nteractions"),
    ]
    remembered = [
        Entry("rename settings", "&Rename the Chosen Line", lambda: page.profiler.remembered.rename()),
        Entry("forget settings", "&Forget the Chosen Line", lambda: page.profiler.remembered.forget()),
        Entry("save remembered", "&Save as a Table…", lambda: page.profiler.remembered.save()),
    ]
    return [
        Entry("profiler", "&Profiler", partial(page.show_tab, "Profiler")),
        Submenu("profiler inputs", "&Inputs", inputs, enabled=shows_profiler),
        Submenu("profiler layers", "S&how in the Profiler", layers),
        Entry("remember", "Re&member the Settings", exploration.remember, enabled=shows_profiler),
        Submenu("remembered", "Remembere&d", remembered, enabled=lambda: shows_profiler() and exploration.remembered),
        Entry(
            "save profile", "Save the &Curves as a Table…", lambda: page.profiler.save_table(), enabled=shows_profiler
        ),
        "-",
        Entry("what matters", "&What Matters", partial(page.show_tab, "What matters")),
        Entry("turn surface", "Contours or &3-D", turn_surface, enabled=shows_shares),
        Entry(
            "save shares", "Save the Sh&ares as a Table…", lambda: page.what_matters.save_table(), enabled=shows_shares
        ),
        Entry(
            "save surface",
            "Save the S&urface as a Table…",
            lambda: page.what_matters.surface.save_table(),
            enabled=shows_shares,
        ),
    ]
