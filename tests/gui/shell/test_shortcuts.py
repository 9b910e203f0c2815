"""Every shortcut in docs/window.md, pressed as real keys."""

import re
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

PAGES = ["Build", "Results", "Explore", "Predict", "Plugins"]
STAYS = None
SHORTCUTS = {
    # Each has its command, and the page that it goes to.
    "Alt+B": ("page Build", "Build"),
    "Alt+R": ("page Results", "Results"),
    "Alt+X": ("page Explore", "Explore"),
    "Alt+D": ("page Predict", "Predict"),
    "Alt+U": ("page Plugins", "Plugins"),
    "Ctrl+O": ("open", STAYS),
    "Ctrl+S": ("save", STAYS),
    "Ctrl+Shift+S": ("save as", STAYS),
    "Ctrl+E": ("save table", STAYS),
    "Ctrl+F": ("find", "Build"),
    "F3": ("find next", "Build"),
    "Ctrl+Shift+F": ("filter", "Build"),
    "Ctrl+R": ("train", STAYS),
    "F5": ("train", STAYS),
    "Ctrl+Z": ("undo", STAYS),
    "Ctrl+Y": ("redo", STAYS),
    "F8": ("step", "Build"),
    "F7": ("step back", "Build"),
    "F9": ("play", "Build"),
    "Shift+F8": ("close steps", STAYS),
    "Alt+2": ("hidden space", "Build"),
    "Alt+3": ("activations", "Build"),
    "Alt+1": ("map", "Build"),
    "Ctrl+0": ("fit", "Build"),
    "Ctrl+U": ("add unit", "Build"),
    "Ctrl+Shift+R": ("solve", "Build"),
    "Ctrl+B": ("bench", "Plugins"),
    "Ctrl+P": ("predict", "Predict"),
    "Ctrl+T": ("try", "Predict"),
    "Ctrl+L": ("live", STAYS),
    "Ctrl+Shift+P": ("presentation", STAYS),
    "Ctrl+Shift+V": ("new from clipboard", "Build"),
    "Ctrl+N": ("new", "Build"),
}
TABLE_EDITS = ["Ctrl++", "Ctrl+-", "Ctrl+X", "Ctrl+V"]
TESTED_SEPARATELY = [*TABLE_EDITS, "Ctrl+1", "Ctrl+7", "Ctrl+J", "Ctrl+PgDown", "Ctrl+PgUp", "Ctrl+."]


def press(user, keys, wait=True):
    QTest.keySequence(user.window.windowHandle(), QKeySequence(keys))
    if wait:
        user.wait()


def test_the_docs_list_the_shortcuts_that_are_tested_here():
    text = (Path(__file__).parents[3] / "docs" / "window.md").read_text(encoding="utf-8")
    table = text.partition("## Shortcuts")[2].partition("\n## ")[0]
    cells = " ".join(line.split("|")[1] for line in table.splitlines() if line.startswith("|"))
    assert set(re.findall(r"(?:Ctrl|Alt|Shift)\+[^\s,]+|F\d", cells)) == {*SHORTCUTS, *TESTED_SEPARATELY}


def test_no_two_commands_or_menus_share_a_shortcut(launch):
    window = launch("xor").window
    keys = [key for action in window.findChildren(QAction) for key in action.shortcuts()]
    keys += [QKeySequence.mnemonic(action.text()) for action in window.menuBar().actions()]
    assert [key for key, count in Counter(key.toString() for key in keys).items() if count > 1] == []


def test_no_command_is_defined_in_two_menus(launch):
    names = Counter(entry.name for entry in launch("xor").window.commands._entries)
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("page", PAGES)
def test_each_shortcut_does_its_job_from_every_page(launch, monkeypatch, page):
    user = launch("moons:rows=40")
    window, triggered = user.window, []
    monkeypatch.setattr(window.files, "_choose_file", lambda *_: None)
    window.storage.may_discard = lambda: True
    QApplication.clipboard().setText("a\tb\n1\t2\n3\t4\n")
    for name, action in window.commands.items():
        action.triggered.connect(lambda _=False, name=name: triggered.append(name))
    for keys, (command, destination) in SHORTCUTS.items():
        if (page, keys) == ("Plugins", "Ctrl+N"):  # There, it starts a new plugin.
            continue
        user.go_to(page)
        triggered.clear()
        press(user, keys)
        assert (triggered, window.navigator.page) == ([command], destination or page), keys


def test_stop_and_the_maps_tools_work_from_another_page(launch):
    user = launch("moons:rows=40")
    for number, tool in enumerate(user.window.map.tools.actions, start=1):
        user.go_to("Results")
        press(user, f"Ctrl+{number}")
        assert (user.window.map.tools.tool, user.window.map.isVisible()) == (tool, True)
    user.go_to("Predict")
    user.studio.project.edit_recipe(preset="auto", effort=100.0)
    press(user, "F5", wait=False)
    user.wait_until(user.window.commands["stop"].isEnabled)
    press(user, "Ctrl+.")
    assert user.message.startswith("Stopped")


def test_keys_turn_the_pages_and_go_to_the_results_and_back(launch):
    user = launch("xor")
    visited = []
    for keys in ("Ctrl+PgUp", "Ctrl+J", "Ctrl+J", "Ctrl+PgDown", "Ctrl+J", "Ctrl+J"):
        press(user, keys)
        visited.append(user.window.navigator.page)
    assert visited == ["Plugins", "Results", "Plugins", "Build", "Results", "Build"]


@pytest.mark.parametrize("keys", TABLE_EDITS)
def test_a_table_that_is_not_on_screen_is_never_changed_silently(launch, keys):
    user = launch("xor")
    QApplication.clipboard().setText("7")
    user.click_cell(user.window.data.cells, 1, 0)
    table = user.studio.state.table
    user.go_to("Results")
    press(user, keys)
    user.go_to("Build")
    user.press("pane data")
    press(user, keys)
    assert user.studio.state.table is table
    user.press("pane data")
    press(user, keys)
    assert user.studio.state.table is not table
    user.go_to("Results")
    press(user, "Ctrl+Z")
    assert user.studio.state.table is table
    assert user.message.startswith("Undone in the table: ")
