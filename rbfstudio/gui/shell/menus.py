"""The table of the window's commands: their menus, texts, shortcuts and icons. Add a new command here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

from PySide6.QtWidgets import QApplication

from rbfstudio.gui.shell.workspace import Workspace
from rbfstudio.plugin.method import KIND_NAMES
from rbfstudio.project.lessons import load_lessons
from rbfstudio.views.units import Order


@dataclass(frozen=True)
class Entry:
    """One command in a menu.

    Attributes
    ----------
    name
        The key by which the toolbar, the context menus and the tests find the command.
    text
        The text in the menu, with & before the mnemonic letter.
    shortcut
        One or more key sequences, separated by "; ".
    icon
        The name of a Phosphor icon, for the toolbar.
    enabled
        Returns a true value while the command can be used.
    checked
        Returns whether the entry is ticked. It is None for a command that is not a toggle.
    """

    name: str
    text: str
    run: Callable[[], object]
    shortcut: str = ""
    icon: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None


@dataclass(frozen=True)
class Submenu:
    """A menu of `entries` inside another menu. Its other attributes are as in `Entry`."""

    name: str
    text: str
    entries: list[Entry]
    icon: str = ""
    enabled: Callable[[], object] = lambda: True


def define_menus(window: Workspace) -> dict[str, list[Entry | Submenu | str]]:
    """Return the entries of each menu, by the menu's title.

    A string among the entries is "-" for a separator, "docks" for the toggles of the docks, or the name of a submenu
    that `Actions` builds itself.
    """
    studio, view_state = window.studio, window.studio.view_state
    storage, files, exports = window.storage, window.files, window.exports
    editor, finder = window.data.editor, window.data.find_bar
    reports, plugins = window.reports, window.reports.plugins
    network_editor, diagram = window.network_editor, window.diagram
    player, live_mode, appearance = window.player, window.live_mode, window.appearance

    def is_trained() -> bool:
        return studio.state.run is not None

    def can_stop() -> bool:
        return studio.trainer.busy or studio.study_worker.busy or studio.refit_worker.busy

    def can_edit_network() -> bool:
        return bool(studio.state.model and not view_state.playback_frame)

    def has_two_classes() -> bool:
        model = studio.state.model
        return model is not None and len(model.target.labels) == 2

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

    return {
        "&File": [
            Entry("new", "&New Table", storage.new, "Ctrl+N"),
            Entry(
                "new from clipboard",
                "New from &Clipboard",
                lambda: storage.paste(QApplication.clipboard().text()),
                "Ctrl+Shift+V",
            ),
            Entry("open", "&Open…", files.open, "Ctrl+O", "folder-open"),
            "recent",
            "samples",
            Entry("import", "&Import Settings", window.import_bar.show, enabled=lambda: studio.import_attempt),
            "-",
            Entry("save", "&Save", files.save, "Ctrl+S", "floppy-disk"),
            Entry("save as", "Save &As…", files.save_as, "Ctrl+Shift+S"),
            Entry("save model", "Save &Model Only…", files.save_model, enabled=is_trained),
            Entry("save table", "Save &Table As…", files.save_table, "Ctrl+E"),
            Submenu(
                "export",
                "&Export",
                [
                    Entry(f"export {suffix}", text, partial(exports.export, suffix))
                    for suffix, text in exports.formats.items()
                ],
                "export",
                is_trained,
            ),
            "-",
            Entry("quit", "&Quit", window.close, "Ctrl+Q"),
        ],
        "&Edit": [
            Entry(
                "undo",
                "&Undo",
                lambda: studio.project.undo(),
                "Ctrl+Z",
                "arrow-counter-clockwise",
                lambda: studio.project.undo_stack,
            ),
            Entry(
                "redo",
                "&Redo",
                lambda: studio.project.redo(),
                "Ctrl+Shift+Z; Ctrl+Y",
                "arrow-clockwise",
                lambda: studio.project.redo_stack,
            ),
            "-",
            Entry("cut", "Cu&t", editor.cut, "Ctrl+X"),
            Entry("copy", "&Copy", editor.copy, "Ctrl+C"),
            Entry("copy with names", "Copy with &Names", lambda: editor.copy(with_names=True), "Ctrl+Shift+C"),
            Entry("paste", "&Paste", lambda: editor.paste(storage.paste), "Ctrl+V"),
            Entry("clear", "C&lear Cells", editor.clear),
            "-",
            Entry("find", "&Find", finder.take_focus, "Ctrl+F"),
            Entry("find next", "Find Ne&xt", finder.find_next, "F3"),
            Entry("filter", "Show &Only Matching Rows", finder.filter_button.click, "Ctrl+Shift+F"),
        ],
        "&Table": [
            Entry("insert rows", "&Insert Rows Above", editor.insert_rows, "Ctrl++; Ctrl+="),
            Entry("delete rows", "&Delete Rows", editor.delete_rows, "Ctrl+-"),
            "-",
            Entry("insert left", "Insert Column &Left", lambda: editor.insert_column(0)),
            Entry("insert right", "Insert Column &Right", lambda: editor.insert_column(1)),
            Entry("rename column", "Re&name Column", editor.rename_column),
            Entry("delete columns", "Delete &Columns", editor.delete_columns),
            "-",
            Entry("sort up", "Sort &Ascending", lambda: editor.sort(descending=False)),
            Entry("sort down", "Sort D&escending", lambda: editor.sort(descending=True)),
            Entry("keep order", "&Keep the Sorted Order", editor.keep_order),
            "-",
            "paint",
        ],
        "&Network": [
            Entry("train", "&Train", window.train, "Ctrl+R; F5", "play", lambda: not studio.trainer.busy),
            Entry("stop", "&Stop", studio.stop, "Ctrl+.", "stop", can_stop),
            Entry("live", "&Live", live_mode.toggle, "Ctrl+L", "lightning", checked=lambda: live_mode.enabled),
            Entry("reset recipe", "&Reset Settings to Auto", lambda: studio.project.reset_recipe()),
            "-",
            Entry("step", "St&ep", partial(player.step, 1), "F8", "skip-forward"),
            Entry("step back", "Step &Back", partial(player.step, -1), "F7"),
            Entry("play", "Play or Pa&use the Steps", player.toggle, "F9"),
            Entry(
                "close steps", "&Close the Steps", player.close, "Shift+F8", enabled=lambda: view_state.playback_frame
            ),
            "-",
            Entry("add unit", "&Add Unit", window.map.mouse.add_unit, "Ctrl+U", enabled=can_edit_network),
            Entry(
                "delete unit",
                "Delete U&nit",
                network_editor.delete_unit,
                enabled=lambda: can_edit_network() and view_state.unit is not None,
            ),
            Entry("prune", "Prune &Idle Units", network_editor.prune, enabled=can_edit_network),
            Entry("solve", "Solve the &Weights Again", network_editor.solve, "Ctrl+Shift+R", enabled=can_edit_network),
            Entry(
                "signed",
                "One Si&gned Output",
                diagram.toggle_signed,
                enabled=has_two_classes,
                checked=lambda: studio.state.readout.signed,
            ),
            Entry(
                "threshold",
                "Outputs Through a T&hreshold",
                diagram.toggle_threshold,
                enabled=lambda: studio.state.model,
                checked=lambda: studio.state.readout.threshold is not None,
            ),
            "-",
            Entry("predict", "&Predict…", files.predict, "Ctrl+P", "magic-wand", is_trained),
            Entry(
                "try",
                "Predict a T&yped Row",
                lambda: reports.show_page(reports.typed_row),
                "Ctrl+T",
                enabled=is_trained,
            ),
            Entry("save predictions", "Save Pre&dictions…", files.save_predictions, enabled=lambda: studio.predictions),
        ],
        "Ev&aluate": [
            Entry("split", "&Results and the Split", lambda: reports.show_page(reports.results)),
            Entry("test file", "Score on a &Test File…", reports.split_form.choose_test_file),
            Entry("plots", "&Plots", lambda: reports.show_page(reports.plots)),
            Entry("diagnoses", "&Diagnoses", lambda: reports.show_page(reports.diagnoses)),
            "-",
            Entry("sweep", "&Sweep a Setting", lambda: reports.show_page(reports.sweep)),
            Entry("compare", "&Compare with Other Models", lambda: reports.show_page(reports.compare)),
            "-",
            Entry("runs", "R&uns", lambda: reports.show_page(reports.runs_panel)),
            Entry("copy as python", "Copy as P&ython", reports.runs_panel.copy_python, enabled=is_trained),
            Entry("copy as command", "Copy as a Co&mmand", reports.runs_panel.copy_command, enabled=is_trained),
        ],
        "&Plugins": [
            Entry("plugins", "&List of Plugins", lambda: reports.show_page(plugins)),
            Submenu(
                "new plugin",
                "&New Plugin",
                [
                    Entry(f"new {kind}", f"{noun.title()}…", partial(plugins.new_plugin, kind))
                    for kind, noun in KIND_NAMES.items()
                ],
            ),
            Entry("edit plugin", "&Edit Plugin", plugins.open_editor),
            Entry("bench", "Basis &Bench", plugins.open_bench, "Ctrl+B"),
            "-",
            Entry("reload plugins", "&Reload Plugins", plugins.reload),
            Entry("plugin folder", "Open the Plugin &Folder", plugins.open_folder),
        ],
        "&View": [
            "docks",
            Entry("reports", "&Results and Runs", window.reports.toggle, "Ctrl+J"),
            *(
                Entry(name.lower(), name, partial(window.views.show_view, name), f"Alt+{number}")
                for number, name in enumerate(window.views.names, start=1)
            ),
            "-",
            Entry("fit", "&Fit Map to Rows", window.map.fit, "Ctrl+0"),
            make_layer_entry("widths", "Outline the &Widths"),
            make_layer_entry("errors", "Circle the &Errors"),
            Submenu("order", "&Sort Units", [make_sort_entry(order) for order in get_args(Order)]),
            Entry("zoom in", "Zoom &In on the Units", partial(diagram.view.zoom, 2)),
            Entry("zoom out", "Zoom &Out from the Units", partial(diagram.view.zoom, 0.5)),
            "-",
            "copy picture",
            "save picture",
            "-",
            Entry("reset layout", "Reset &Layout", window.reset_layout),
            "-",
            "colours",
            Entry(
                "presentation",
                "&Presentation Mode",
                appearance.toggle_presentation,
                "Ctrl+Shift+P",
                checked=lambda: appearance.is_presenting,
            ),
        ],
        "&Help": [
            Submenu(
                "lessons",
                "&Lessons",
                [
                    Entry(f"lesson {name}", f"&{number}  {lesson.title}", partial(window.lesson.start_lesson, lesson))
                    for number, (name, lesson) in enumerate(load_lessons().items(), start=1)
                ],
                "graduation-cap",
            ),
            Entry("about", "&About This Sample and RBF Studio", window.show_about),
        ],
    }


# The table's context menus are made of three groups: for cells, for rows and for columns.
TABLE_CONTEXT_MENUS = (
    ("cut", "copy", "copy with names", "paste", "clear"),
    ("insert rows", "delete rows"),
    ("insert left", "insert right", "rename column", "delete columns", "sort up", "sort down", "keep order"),
)
DIAGRAM_CONTEXT_MENU = ("add unit", "delete unit", "prune", "solve", "signed", "threshold")
MAP_CONTEXT_MENU = (*DIAGRAM_CONTEXT_MENU, "widths", "errors")
# A separator is drawn between the groups.
TOOLBAR = (
    ("open", "samples", "save"),
    ("undo", "redo"),
    ("train", "stop", "step", "live"),
    ("predict", "export"),
    ("lessons",),
)
