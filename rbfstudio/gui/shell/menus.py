"""Every action of the window, in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, get_args

from PySide6.QtWidgets import QApplication

from rbfstudio.plugin.method import NOUNS
from rbfstudio.project.lessons import lessons
from rbfstudio.views.units import Order

if TYPE_CHECKING:
    from rbfstudio.gui.shell.window import Window


@dataclass(frozen=True)
class Entry:
    name: str
    text: str
    run: Callable[[], object]
    shortcut: str = ""
    icon: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None


@dataclass(frozen=True)
class Submenu:
    name: str
    text: str
    entries: list[Entry]
    icon: str = ""
    enabled: Callable[[], object] = lambda: True


def menus(window: "Window") -> dict[str, list[Entry | Submenu | str]]:
    """Each menu's entries; a text stands for a submenu that is made elsewhere, or "-" for a line."""
    studio, storage, files, look = window.studio, window.storage, window.files, window.look
    editor, finder, reports = window.data.editor, window.data.finder, window.reports

    plugins, exports, view_state = reports.plugins, window.exports, studio.view_state
    network_editor, player, live, diagram = window.network_editor, window.player, window.live, window.diagram

    def trained() -> bool:
        return studio.state.run is not None

    def stoppable() -> bool:
        return studio.trainer.busy or studio.studier.busy or studio.fitter.busy

    def editable() -> bool:
        return bool(studio.state.model and not studio.view_state.moment)

    def showing(layer: str, text: str) -> Entry:
        return Entry(layer, text, partial(window.map.toggle, layer), checked=lambda: window.map.shows[layer])

    def sorting(order: Order) -> Entry:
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
            Entry("import", "&Import Settings", window.import_bar.show, enabled=lambda: studio.importing),
            "-",
            Entry("save", "&Save", files.save, "Ctrl+S", "floppy-disk"),
            Entry("save as", "Save &As…", files.save_as, "Ctrl+Shift+S"),
            Entry("save model", "Save &Model Only…", files.save_model, enabled=trained),
            Entry("save table", "Save &Table As…", files.save_table, "Ctrl+E"),
            Submenu(
                "export",
                "&Export",
                [Entry(f"export {end}", text, partial(exports.export, end)) for end, text in exports.formats.items()],
                "export",
                trained,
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
                lambda: studio.project.done,
            ),
            Entry(
                "redo",
                "&Redo",
                lambda: studio.project.redo(),
                "Ctrl+Shift+Z; Ctrl+Y",
                "arrow-clockwise",
                lambda: studio.project.undone,
            ),
            "-",
            Entry("cut", "Cu&t", editor.cut, "Ctrl+X"),
            Entry("copy", "&Copy", editor.copy, "Ctrl+C"),
            Entry("copy with names", "Copy with &Names", lambda: editor.copy(names=True), "Ctrl+Shift+C"),
            Entry("paste", "&Paste", lambda: editor.paste(storage.paste), "Ctrl+V"),
            Entry("clear", "C&lear Cells", editor.clear),
            "-",
            Entry("find", "&Find", finder.take_focus, "Ctrl+F"),
            Entry("find next", "Find Ne&xt", finder.find_next, "F3"),
            Entry("filter", "Show &Only Matching Rows", finder.only.click, "Ctrl+Shift+F"),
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
            Entry("stop", "&Stop", studio.stop, "Ctrl+.", "stop", stoppable),
            Entry("live", "&Live", lambda: live.turn(not live.on), "Ctrl+L", "lightning", checked=lambda: live.on),
            Entry("reset recipe", "&Reset Settings to Auto", lambda: studio.project.reset_recipe()),
            "-",
            Entry("step", "St&ep", partial(player.step, 1), "F8", "skip-forward"),
            Entry("step back", "Step &Back", partial(player.step, -1), "F7"),
            Entry("play", "Play or Pa&use the Steps", player.toggle, "F9"),
            Entry("close steps", "&Close the Steps", player.close, "Shift+F8", enabled=lambda: view_state.moment),
            "-",
            Entry("add unit", "&Add Unit", window.map.mouse.add_unit, "Ctrl+U", enabled=editable),
            Entry(
                "delete unit",
                "Delete U&nit",
                network_editor.delete,
                enabled=lambda: editable() and view_state.unit is not None,
            ),
            Entry("prune", "Prune &Idle Units", network_editor.prune, enabled=editable),
            Entry("solve", "Solve the &Weights Again", network_editor.solve, "Ctrl+Shift+R", enabled=editable),
            Entry(
                "signed",
                "One Si&gned Output",
                diagram.toggle_signed,
                enabled=lambda: (model := studio.state.model) and len(model.target.labels) == 2,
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
            Entry("predict", "&Predict…", files.predict, "Ctrl+P", "magic-wand", trained),
            Entry("try", "Predict a T&yped Row", lambda: reports.turn_to(reports.typed), "Ctrl+T", enabled=trained),
            Entry("save predictions", "Save Pre&dictions…", files.save_predictions, enabled=lambda: studio.predictions),
        ],
        "Ev&aluate": [
            Entry("split", "&Results and the Split", lambda: reports.turn_to(reports.results)),
            Entry("test file", "Score on a &Test File…", reports.split.choose_test_file),
            Entry("plots", "&Plots", lambda: reports.turn_to(reports.plots)),
            Entry("diagnoses", "&Diagnoses", lambda: reports.turn_to(reports.findings)),
            "-",
            Entry("sweep", "&Sweep a Setting", lambda: reports.turn_to(reports.sweep)),
            Entry("compare", "&Compare with Other Models", lambda: reports.turn_to(reports.compare)),
            "-",
            Entry("runs", "R&uns", lambda: reports.turn_to(reports.history)),
            Entry("copy as python", "Copy as P&ython", reports.history.copy_python, enabled=trained),
            Entry("copy as command", "Copy as a Co&mmand", reports.history.copy_command, enabled=trained),
        ],
        "&Plugins": [
            Entry("plugins", "&List of Plugins", lambda: reports.turn_to(plugins)),
            Submenu(
                "new plugin",
                "&New Plugin",
                [Entry(f"new {kind}", f"{noun.title()}…", partial(plugins.new, kind)) for kind, noun in NOUNS.items()],
            ),
            Entry("edit plugin", "&Edit Plugin", plugins.edit),
            Entry("bench", "Basis &Bench", plugins.bench, "Ctrl+B"),
            "-",
            Entry("reload plugins", "&Reload Plugins", plugins.reload),
            Entry("plugin folder", "Open the Plugin &Folder", plugins.open_folder),
        ],
        "&View": [
            "docks",
            Entry("reports", "&Results and Runs", window.reports.toggle, "Ctrl+J"),
            *(
                Entry(name.lower(), name, partial(window.views.turn_to, name), f"Alt+{number}")
                for number, name in enumerate(window.views.names, start=1)
            ),
            "-",
            Entry("fit", "&Fit Map to Rows", window.map.fit, "Ctrl+0"),
            showing("widths", "Outline the &Widths"),
            showing("errors", "Ring the &Errors"),
            Submenu("order", "&Sort Units", [sorting(order) for order in get_args(Order)]),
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
                look.toggle_presentation,
                "Ctrl+Shift+P",
                checked=lambda: look.presenting,
            ),
        ],
        "&Help": [
            Submenu(
                "lessons",
                "&Lessons",
                [
                    Entry(f"lesson {name}", f"&{number}  {lesson.title}", partial(window.lesson.begin, lesson))
                    for number, (name, lesson) in enumerate(lessons().items(), start=1)
                ],
                "graduation-cap",
            ),
            Entry("about", "&About This Sample and RBF Studio", window.about),
        ],
    }


CONTEXT = (
    ("cut", "copy", "copy with names", "paste", "clear"),
    ("insert rows", "delete rows"),
    ("insert left", "insert right", "rename column", "delete columns", "sort up", "sort down", "keep order"),
)
ON_UNITS = ("add unit", "delete unit", "prune", "solve", "signed", "threshold")
ON_MAP = (*ON_UNITS, "widths", "errors")
TOOLBAR = (
    ("open", "samples", "save"),
    ("undo", "redo"),
    ("train", "stop", "step", "live"),
    ("predict", "export"),
    ("lessons",),
)
