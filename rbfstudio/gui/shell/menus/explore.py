"""The Explore menu. The page builds its panels when they are first named, so only a command that runs names one."""

from collections.abc import Callable
from dataclasses import replace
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
        "-",
        *_define_search_entries(window),
    ]


def _define_search_entries(window: Workspace) -> Entries:
    """Return the entries for the best settings and the next runs."""
    page, studio = window.explore, window.studio

    def find_best_settings() -> None:
        page.show_tab("Profiler")
        page.best_settings.run()

    def suggest_runs() -> None:
        page.show_tab("Next runs")
        page.next_runs.stop_planning()
        page.next_runs.experiment.suggest()

    def has_answers() -> object:
        return page.shows_model("Profiler") and page.best_settings.list.answers

    def shows_runs() -> bool:
        return page.isVisible() and page.tab == "Next runs" and page.next_runs.experiment.isVisible()

    def has_suggestions() -> object:
        return shows_runs() and page.next_runs.experiment.suggested.suggestions

    def make_submenu(name: str, text: str, entries: list[Entry], enabled: Callable[[], object]) -> Submenu:
        return Submenu(name, text, [replace(entry, enabled=enabled) for entry in entries], enabled=enabled)

    answers = [
        Entry("remember answer", "&Remember the Chosen Answer", lambda: page.best_settings.remember()),
        Entry("save answers", "&Save as a Table…", lambda: page.best_settings.save()),
    ]
    runs = [
        Entry("paste results", "&Paste Results", lambda: page.next_runs.experiment.runs.paste()),
        Entry("fail runs", "Mark as &Failed", lambda: page.next_runs.experiment.runs.mark_failed()),
        Entry("delete runs", "&Delete the Selected Runs", lambda: page.next_runs.experiment.runs.delete_runs()),
        Entry("save runs", "&Save as a Table…", lambda: page.next_runs.experiment.save_runs()),
        Entry("model runs", "&Model These Runs", lambda: page.next_runs.explore_model()),
    ]
    suggested = [
        Entry("add runs", "&Add to the Table", lambda: page.next_runs.experiment.add()),
        Entry("save suggestions", "&Save as a Table…", lambda: page.next_runs.experiment.save_suggestions()),
        Entry("dismiss runs", "&Dismiss", lambda: page.next_runs.experiment.suggested.display(None)),
    ]
    return [
        Entry("best settings", "Find the &Best Settings", find_best_settings, enabled=lambda: studio.state.model),
        make_submenu("answers", "Answ&ers", answers, has_answers),
        "-",
        Entry("next runs", "&Next Runs", partial(page.show_tab, "Next runs")),
        Entry("suggest runs", "Su&ggest the Next Runs", suggest_runs, enabled=lambda: len(studio.state.table)),
        make_submenu("suggested runs", "&Suggested Runs", suggested, has_suggestions),
        make_submenu("experiment", "&Table of Runs", runs, shows_runs),
    ]
