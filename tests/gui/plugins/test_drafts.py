import os
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from rbfstudio.plugin.authoring import create_plugin_file

TYPIST = """
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from rbfstudio.gui.shell.window import Window

app = QApplication([])
window = Window(Path(sys.argv[1]))
window.show()
window.plugins.reloader.worker.finish()
QTest.keyClicks(window.plugins.open_workshop().source_pane.editor, "# An idea. ")
while window.plugins.drafts.pending:
    QTest.qWait(10)
print("typed", flush=True)
app.exec()
"""


@pytest.fixture
def file(plugin_folder):
    return create_plugin_file("basis", "bump")


def type_and_wait_for_the_copy(user):
    source = user.go_to("Plugins").workshop.source_pane
    source.editor.setFocus()
    user.keys("# An idea. ")
    user.wait_until(lambda: not user.window.plugins.drafts.pending)
    return source


def list_drafts(tmp_path):
    return list(tmp_path.rglob("*.draft"))


def test_unsaved_text_survives_a_killed_process(file, launch, tmp_path):
    original = file.read_text(encoding="utf-8")
    command, environment = [sys.executable, "-c", TYPIST, tmp_path / "home"], {"QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            assert process.stdout.readline() == "typed\n"
        finally:
            process.kill()

    user = launch("xor")
    bar = user.window.plugin_bar
    assert bar.message.text() == "Unsaved changes to the plugin bump.py were recovered."
    user.click(bar.restore_button)
    source = user.window.plugins.workshop.source_pane
    assert source.editor.isVisible()
    assert (source.editor.text, source.is_modified, bar.isVisible()) == (f"# An idea. {original}", True, False)
    assert (file.read_text(encoding="utf-8"), len(list_drafts(tmp_path))) == (original, 1)
    user.keys(Qt.Key.Key_S, modifier=Qt.KeyboardModifier.ControlModifier)
    assert (file.read_text(encoding="utf-8"), list_drafts(tmp_path)) == (f"# An idea. {original}", [])


def test_a_living_windows_text_is_not_offered_and_discarding_it_leaves_nothing(file, launch, tmp_path):
    user = launch("xor")
    type_and_wait_for_the_copy(user)
    assert len(list_drafts(tmp_path)) == 1
    assert not launch("xor").window.plugin_bar.isVisible()
    user.will_answer(QMessageBox.StandardButton.Discard)
    assert user.window.close()
    assert not list_drafts(tmp_path)


@pytest.mark.parametrize("fate", ["changed", "deleted", "discarded"])
def test_recovered_text_never_replaces_a_newer_file_unasked(file, launch, tmp_path, fate):
    type_and_wait_for_the_copy(launch("xor"))
    (draft,) = list_drafts(tmp_path)
    orphan = draft.rename(draft.with_stem("unlocked"))
    draft.with_stem("damaged").write_text('{"file": ')
    if fate == "deleted":
        file.unlink()
    else:
        file.write_text("# Theirs.")
    user = launch("xor")
    bar = user.window.plugin_bar
    user.click(bar.discard_button if fate == "discarded" else bar.restore_button)
    assert not (orphan.exists() or bar.isVisible())
    if fate == "changed":
        user.will_answer(QMessageBox.StandardButton.Cancel)
    if fate != "discarded":
        user.click(user.window.plugins.workshop.source_pane.save_button)
    assert file.read_text(encoding="utf-8").startswith("# An idea." if fate == "deleted" else "# Theirs.")
