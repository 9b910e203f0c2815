"""Detecting a plugin that hangs, interrupting it, and recording that for the next start."""

import threading
import uuid
from contextlib import suppress
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.core.tiles import renew_pool
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.lock_files import make_lock_file
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.plugin import calls
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager, list_plugin_packages, read_file_stamps
from rbfstudio.plugin.method import Plugin, PluginCall, format_location

ORPHAN_TIMEOUT_SECONDS = 2.0
"""A call of a plugin is interrupted once it is this old, if no job waits for it any more."""
HANG_SECONDS = 5.0
"""The user is told of a call once it is this old. On the GUI thread, which cannot tell anyone, it is interrupted."""
POLL_SECONDS = 0.5
"""How often the running calls are checked."""

_CRASH_MESSAGE = "RBF Studio closed unexpectedly while your own plugins were running."


class Watchdog(QObject):
    """Watches the calls of plugins that are not built in.

    While such a plugin may hang, or after one has, a marker file in `marker_folder` holds a message for the next start.
    The file is locked for as long as this window lives. It is written in advance, because a plugin that crashes or
    holds the GIL leaves no chance to write it afterwards.

    Attributes
    ----------
    warning
        The sentence that names a plugin that hangs now, or "". `warning_changed` is emitted when it changes.
    """

    warning_changed = Signal()

    def __init__(self, studio: Studio, load_worker: Worker, marker_folder: Path) -> None:
        super().__init__(studio)
        self._studio = studio
        self._workers = (load_worker, studio.trainer, studio.study_worker)
        self._marker = marker_folder / f"{uuid.uuid4().hex}.plugins"
        self._marker_text = ""
        self._marker_lock = make_lock_file(self._marker)
        self._interrupted_calls: set[PluginCall] = set()
        self._hang_messages: dict[Plugin, str] = {}
        self._hung_files: set[str] = set()
        self._may_have_user_plugins = bool(read_file_stamps() or len(list_plugin_packages()) > 1)
        self.warning = ""

        self._timer = QTimer(self, interval=round(1000 * POLL_SECONDS))
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        for worker in self._workers:
            worker.ticked.connect(self._update_marker)
        studio.plugins_reloaded.connect(self._on_reload)
        self._closed = threading.Event()
        arguments = (threading.get_ident(), self._closed)
        threading.Thread(target=_guard_gui_thread, args=arguments, name="guard", daemon=True).start()

    def pop_last_session_problem(self) -> str:
        """Return the message that an earlier session left in its marker file, or "", and delete that file."""
        message = ""
        for marker in self._marker.parent.glob("*.plugins"):
            lock = make_lock_file(marker)
            if lock.tryLock(0):  # A marker that is still locked belongs to another open window.
                with suppress(OSError):
                    message = marker.read_text(encoding="utf-8", errors="replace") or _CRASH_MESSAGE
                    marker.unlink()
                lock.unlock()
        return message

    def stop_hung_plugins(self) -> None:
        """Interrupt the files that are still loading and the calls that hang, and cancel the jobs behind them."""
        get_plugin_manager().interrupt_loading()
        if hung_calls := self._find_calls_older_than(HANG_SECONDS):
            self._interrupt(hung_calls)
            self._studio.stop()
        self._poll()

    def close(self) -> None:
        """Stop watching, and interrupt every call that is still running.

        The jobs must have been cancelled and given a moment to end, so that any such call is one that hangs.
        """
        self._timer.stop()
        self._closed.set()
        self._interrupt(self._find_calls_older_than(0))
        self._update_marker()
        self._marker_lock.unlock()

    def _find_calls_older_than(self, seconds: float) -> dict[int, PluginCall]:
        """Return such calls by their thread's id, except those of built-in plugins and those already interrupted."""
        latest_start = monotonic() - seconds
        return {
            thread_id: call
            for thread_id, call in calls.get_running_calls().items()
            if call.started_at <= latest_start and not call.plugin.built_in and call not in self._interrupted_calls
        }

    def _poll(self) -> None:
        """Interrupt the calls that no job waits for, and update the warning and the marker file."""
        self._interrupt(self._find_orphaned_calls())
        warnings = []
        for thread_id, call in self._find_calls_older_than(HANG_SECONDS).items():
            seconds = monotonic() - call.started_at
            warnings.append(f"The {call.plugin} has not answered for {seconds:.0f} s{_locate_call(thread_id, call)}.")
        if get_plugin_manager().is_loaded:  # Until the first load is over, asking for the registry would block.
            for failure in current_registry().failures:
                if failure.is_hanging:
                    self._hung_files.add(failure.file)
                    location = format_location(failure.file, failure.line)
                    warnings.append(f"{Path(failure.file).name} has not finished loading{location}.")
        warning = warnings[0] if warnings else ""
        if warning != self.warning:
            self.warning = warning
            self.warning_changed.emit()
        self._update_marker()

    def _find_orphaned_calls(self) -> dict[int, PluginCall]:
        """Return the slow calls that started before every running job, and so belong to none of them."""
        job_starts = [worker.started_at for worker in self._studio.findChildren(Worker) if worker.busy]
        earliest_start = min(job_starts, default=monotonic())
        slow_calls = self._find_calls_older_than(ORPHAN_TIMEOUT_SECONDS)
        return {thread_id: call for thread_id, call in slow_calls.items() if call.started_at < earliest_start}

    def _interrupt(self, hung_calls: dict[int, PluginCall]) -> None:
        """Interrupt calls, and replace the thread pool, since a thread that waits inside a library never notices."""
        for thread_id, call in hung_calls.items():
            location = _locate_call(thread_id, call)
            self._hang_messages[call.plugin] = f"Last time, the {call.plugin} did not answer{location}."
            self._interrupted_calls.add(call)
            calls.interrupt(thread_id)
        if hung_calls:
            renew_pool()

    def _on_reload(self) -> None:
        self._may_have_user_plugins = True
        self._hung_files = {file for file in self._hung_files if current_registry().find_failure(file)}

    def _choose_marker_text(self) -> str:
        """Return what the next start should say if the program ended now, or "" if it should say nothing."""
        for plugin, message in self._hang_messages.items():
            if plugin in current_registry().plugins.values():  # A plugin that was edited after it hung is trusted.
                return message
        if self._hung_files:
            return f"Last time, {Path(next(iter(self._hung_files))).name} did not finish loading."
        is_working = any(worker.busy for worker in self._workers)
        if is_working and self._may_have_user_plugins and not get_plugin_manager().built_in_only:
            return _CRASH_MESSAGE
        return ""

    def _update_marker(self) -> None:
        """Write or delete the marker file, if its text has changed."""
        text = self._choose_marker_text()
        if text == self._marker_text:
            return
        self._marker_text = text
        with suppress(OSError):  # Without the file, only the question at the next start is lost.
            self._marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._marker_lock.tryLock(0)
            if text:
                self._marker.write_text(text, encoding="utf-8")
            else:
                self._marker.unlink()


def _guard_gui_thread(gui_thread_id: int, closed: threading.Event) -> None:
    """Interrupt any plugin that hangs on the GUI thread, until `closed` is set.

    The GUI thread predicts single rows itself. While it hangs its timers cannot fire, so this runs in another thread.
    """
    while not closed.wait(POLL_SECONDS):
        call = calls.get_running_calls().get(gui_thread_id)
        if call and not call.plugin.built_in and monotonic() > call.started_at + HANG_SECONDS:
            calls.interrupt(gui_thread_id)


def _locate_call(thread_id: int, call: PluginCall) -> str:
    """Return the file and line that a call has reached, as text to append to a sentence."""
    return format_location(call.plugin.file, calls.find_current_line(thread_id, call.plugin.file))
