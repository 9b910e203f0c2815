import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from rbfstudio.errors import StudioError
from rbfstudio.gui.plugins import reloader, watchdog
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.calls import running
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.files import open_document

# Each passes the probes, and hangs on real rows: `spin` in Python, and `sleepy` where nothing can interrupt it.
HANGING = """import threading, time
from rbfstudio import basis

@basis
def spin(r):
    while len(r) > 1:
        time.sleep(0.01)
    return 1 / (1 + r)

@basis
def sleepy(r):
    if len(r) > 1:
        gate.wait()
    return 1 / (1 + r)

gate = threading.Event()
"""
IN_THE_POOL = "moons:rows=9000"


@pytest.fixture
def hanging(plugin_folder, launch, monkeypatch):
    (plugin_folder / "hanging.py").write_text(HANGING)
    monkeypatch.setattr(watchdog, "SLOW", 0.2)
    monkeypatch.setattr(watchdog, "GRACE", 0.2)
    gate = current_registry().method("basis", "sleepy").plugin.function.__globals__["gate"]
    yield
    gate.set()


def hang(user, basis):
    user.studio.project.edit_recipe(preset="classic", basis=basis)
    user.press("train", wait=False)
    user.qtbot.waitUntil(user.window.plugin_bar.stop.isVisible)


def test_a_hang_is_named_the_work_is_saved_and_the_next_start_offers_to_skip(hanging, launch, tmp_path, qtbot):
    user = launch("moons:rows=100")
    hang(user, "spin")
    assert "basis 'spin' has not answered" in user.window.plugin_bar.text.text()
    user.window.storage.save(tmp_path / "p.rbf")
    assert user.window.close()
    assert open_document(tmp_path / "p.rbf").state.recipe.basis == "spin"
    qtbot.waitUntil(lambda: not running())

    user = launch("moons:rows=100")
    bar = user.window.plugin_bar
    assert "Last time, the basis 'spin' did not answer (hanging.py, line" in bar.text.text()
    user.click(bar.skip)
    assert not bar.isVisible()
    assert ("basis", "spin") not in current_registry().plugins
    user.window.reports.plugins.reload()
    user.wait()
    assert user.window.training.methods["basis"].choice.findText("spin") > 0
    assert user.window.close()
    assert not launch("moons:rows=100").window.plugin_bar.isVisible()


def test_a_hang_in_the_windows_own_thread_is_interrupted(hanging, launch):
    launch("moons:rows=100")
    with pytest.raises(StudioError, match=r"basis 'spin' failed: it did not answer.*hanging.py, line"):
        Basis(current_registry().method("basis", "spin"))(np.ones((2, 2)))


def test_a_file_that_never_loads_is_named_and_the_window_works_without_it(plugin_folder, launch, monkeypatch):
    monkeypatch.setattr(reloader, "PATIENCE", 0.1)
    (plugin_folder / "endless.py").write_text("import time\nwhile True: time.sleep(0.01)\n")
    user = launch("moons:rows=100")
    bar = user.window.plugin_bar
    user.qtbot.waitUntil(bar.isVisible)
    assert "endless.py has not finished loading (endless.py, line 2)" in bar.text.text()
    assert user.studio.state.model
    user.click(bar.stop)
    user.qtbot.waitUntil(lambda: not bar.isVisible())
    assert user.window.close()
    assert "Last time, endless.py did not finish loading" in launch("moons:rows=100").window.plugin_bar.text.text()


def test_work_goes_on_though_the_engines_threads_are_held(hanging, launch):
    user = launch(IN_THE_POOL)
    hang(user, "sleepy")
    user.press("stop")
    user.studio.project.edit_recipe(basis="gaussian")
    user.qtbot.waitUntil(lambda: not user.window.plugin_bar.isVisible())
    user.press("train")
    assert user.studio.state.model.recipe.basis == "gaussian"
    assert any(thread.ident in running() and "sweep" in thread.name for thread in threading.enumerate())


def test_the_program_ends_though_the_engines_threads_are_held(plugin_folder, tmp_path):
    (plugin_folder / "hanging.py").write_text(HANGING)
    program = f"""
import threading
from PySide6.QtCore import QTimer
from rbfstudio.gui.shell import launch
from rbfstudio.gui.shell import window
from rbfstudio.plugin.calls import running
from rbfstudio.project.files import open_document

def begin(self, file):
    self.studio.show(open_document("{IN_THE_POOL}"))
    self.studio.project.edit_recipe(preset="classic", basis="sleepy")
    self.train()
    asleep = lambda call: call and call.plugin.name == "sleepy"
    held = lambda: any("sweep" in t.name and asleep(running().get(t.ident)) for t in threading.enumerate())
    QTimer(self, interval=50, timeout=lambda: held() and self.close()).start()

window.Window.begin = begin
raise SystemExit(launch.launch())
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"XDG_STATE_HOME": str(tmp_path)}, timeout=30, check=True
    )
    (note,) = tmp_path.rglob("*.plugins")
    assert "basis 'sleepy' did not answer (hanging.py, line 13)" in note.read_text()
