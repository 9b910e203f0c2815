import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from rbfstudio.errors import StudioError
from rbfstudio.gui.plugins import reloader, watchdog
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.calls import get_running_calls
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.files import open_document

# Each passes the probes, and hangs on real rows: `spin` in Python, and `sleepy` where nothing can interrupt it.
HANGING = """import threading, time
from rbfstudio import basis

@basis
def spin(r):
    while len(r) > 1:
        hung.set()
        time.sleep(0.01)
    return 1 / (1 + r)

@basis
def sleepy(r):
    if len(r) > 1:
        hung.set()
        release.wait()
    return 1 / (1 + r)

hung, release = threading.Event(), threading.Event()
"""
# With this many rows, the basis is called on the thread pool.
LARGE_SAMPLE = "moons:rows=9000"
# Only a test that fails waits this long.
TIMEOUT_SECONDS = 60


class Clock:
    """The watchdog's clock. It stands still, so that no call is slow until a test says so."""

    def __init__(self):
        self.now = time.monotonic()

    def __call__(self):
        return self.now

    def age_running_calls(self):
        """Jump to the moment at which the calls that are running now count as hanging."""
        self.now = time.monotonic() + watchdog.HANG_SECONDS


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(watchdog, "monotonic", clock)
    monkeypatch.setattr(watchdog, "POLL_SECONDS", 0.01)
    return clock


@pytest.fixture
def hung(plugin_folder, launch):
    """Install the hanging plugins, and give the event that they set when they hang."""
    (plugin_folder / "hanging.py").write_text(HANGING)
    module = current_registry().method("basis", "sleepy").plugin.function.__globals__
    yield module["hung"]
    module["release"].set()


def wait_until(user, condition):
    user.qtbot.waitUntil(condition, timeout=1000 * TIMEOUT_SECONDS)


def train_until_reported(user, basis, is_hanging, clock):
    """Train with a basis that hangs, and wait for the bar to offer to stop it."""
    user.studio.project.edit_recipe(preset="classic", basis=basis)
    user.press("train", wait=False)
    wait_until(user, is_hanging)
    assert not user.window.plugin_bar.isVisible()
    clock.age_running_calls()
    wait_until(user, user.window.plugin_bar.stop_button.isVisible)


def is_pool_thread_in_plugin():
    return any(thread.ident in get_running_calls() and "sweep" in thread.name for thread in threading.enumerate())


def test_a_hang_is_named_the_work_is_saved_and_the_next_start_offers_to_skip(hung, clock, launch, tmp_path):
    user = launch("moons:rows=100")
    train_until_reported(user, "spin", hung.is_set, clock)
    assert "basis 'spin' has not answered" in user.window.plugin_bar.message.text()
    user.window.storage.save(tmp_path / "p.rbf")
    assert user.window.close()
    assert open_document(tmp_path / "p.rbf").state.recipe.basis == "spin"
    wait_until(user, lambda: not get_running_calls())

    user = launch("moons:rows=100")
    bar = user.window.plugin_bar
    assert "Last time, the basis 'spin' did not answer (hanging.py, line" in bar.message.text()
    user.click(bar.skip_button)
    assert not bar.isVisible()
    assert ("basis", "spin") not in current_registry().plugins
    user.window.plugins.reload()
    user.wait()
    assert user.window.training.methods["basis"].choice.findText("spin") > 0
    assert user.window.close()
    assert not launch("moons:rows=100").window.plugin_bar.isVisible()


def test_a_hang_in_the_windows_own_thread_is_interrupted(hung, clock, launch):
    def age_the_call_once_it_hangs():
        hung.wait(TIMEOUT_SECONDS)
        clock.age_running_calls()

    launch("moons:rows=100")
    threading.Thread(target=age_the_call_once_it_hangs, daemon=True).start()
    with pytest.raises(StudioError, match=r"basis 'spin' failed: it did not answer.*hanging.py, line"):
        Basis(current_registry().method("basis", "spin"))(np.ones((2, 2)))


def test_a_file_that_never_loads_is_named_and_the_window_works_without_it(plugin_folder, launch, monkeypatch):
    monkeypatch.setattr(reloader, "LOAD_WAIT_SECONDS", 0)
    (plugin_folder / "endless.py").write_text("import time\nwhile True: time.sleep(0.01)\n")
    user = launch("moons:rows=100")
    bar = user.window.plugin_bar
    wait_until(user, lambda: "line 2" in bar.message.text())
    assert bar.isVisible()
    assert "endless.py has not finished loading (endless.py, line 2)" in bar.message.text()
    assert user.studio.state.model
    user.click(bar.stop_button)
    wait_until(user, lambda: not bar.isVisible())
    assert user.window.close()
    assert "Last time, endless.py did not finish loading" in launch("moons:rows=100").window.plugin_bar.message.text()


def test_work_goes_on_though_the_pools_threads_hang(hung, clock, launch):
    user = launch(LARGE_SAMPLE)
    train_until_reported(user, "sleepy", lambda: hung.is_set() and is_pool_thread_in_plugin(), clock)
    user.press("stop")
    user.studio.project.edit_recipe(basis="gaussian")
    wait_until(user, lambda: not user.window.plugin_bar.isVisible())
    user.press("train")
    assert user.studio.state.model.recipe.basis == "gaussian"
    assert is_pool_thread_in_plugin()


def test_the_program_ends_though_the_pools_threads_hang(plugin_folder, tmp_path):
    (plugin_folder / "hanging.py").write_text(HANGING)
    program = f"""
import threading
from PySide6.QtCore import QTimer
from rbfstudio.gui.shell import launch
from rbfstudio.gui.shell import window
from rbfstudio.plugin.calls import get_running_calls
from rbfstudio.project.files import open_document

def begin(self, file):
    self.studio.set_document(open_document("{LARGE_SAMPLE}"))
    self.studio.project.edit_recipe(preset="classic", basis="sleepy")
    self.train()
    asleep = lambda call: call and call.plugin.name == "sleepy"
    held = lambda: any("sweep" in t.name and asleep(get_running_calls().get(t.ident)) for t in threading.enumerate())
    QTimer(self, interval=50, timeout=lambda: held() and self.close()).start()

window.Window.begin = begin
raise SystemExit(launch.launch())
"""
    environment = os.environ | dict.fromkeys(["XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], str(tmp_path))
    subprocess.run([sys.executable, "-c", program], env=environment, timeout=TIMEOUT_SECONDS, check=True)
    (marker,) = tmp_path.rglob("*.plugins")
    assert "basis 'sleepy' did not answer (hanging.py, line 15)" in marker.read_text()
