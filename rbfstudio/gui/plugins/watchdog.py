"""Noticing a plugin that does not answer, ending it, and leaving word of it for the next start."""

import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from rbfstudio.core.tiles import renew_pool
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.shell.recovery import lock_of
from rbfstudio.plugin import calls
from rbfstudio.plugin.discovery import current_registry, packages, shelf, stamps
from rbfstudio.plugin.method import Call, Plugin, at

GRACE = 2.0
"""The seconds that a call may take before it is interrupted, once no job waits for it any more."""
SLOW = 5.0
"""The seconds after which the user is told of a call that a job does wait for."""

_SUDDEN = "RBF Studio ended suddenly while your own plugins were at work."


class Watchdog(QObject):
    """While a plugin may hang, or after one has, a note lies in `folder`, locked for as long as this window lives.

    It is written beforehand, since a plugin that crashes, or keeps Python's lock, leaves no chance afterwards.
    """

    changed = Signal()

    def __init__(self, studio: Studio, loader: Worker, folder: Path) -> None:
        super().__init__(studio)
        self._studio, self._loader = studio, loader
        self._note, self._noted = folder / f"{uuid.uuid4().hex}.plugins", ""
        self._lock = lock_of(self._note)
        self._ended: set[Call] = set()
        self._hung: dict[Plugin, str] = {}
        self._loading: set[str] = set()
        self._foreign = bool(stamps() or len(packages()) > 1)
        self.complaint = ""
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._look)
        self._timer.start()
        for worker in (loader, studio.trainer, studio.studier):
            worker.ticked.connect(self._leave_word)
        studio.reloaded.connect(self._on_reload)
        self._closed = threading.Event()
        threading.Thread(target=_guard, args=(threading.get_ident(), self._closed), name="guard", daemon=True).start()

    def word_left(self) -> str:
        """What an earlier window said of a plugin that hung, if anything. It is said only once."""
        said = ""
        for note in self._note.parent.glob("*.plugins"):
            if (lock := lock_of(note)).tryLock(0):
                with suppress(OSError):
                    said = note.read_text(encoding="utf-8", errors="replace") or _SUDDEN
                    note.unlink()
                lock.unlock()
        return said

    def stop(self) -> None:
        """End all that has been complained of."""
        shelf().give_up()
        if slow := self._older_than(SLOW):
            self._end(slow)
            self._studio.stop()
        self._look()

    def close(self) -> None:
        """The jobs have been cancelled and given a moment, so a call that goes on is one that hangs."""
        self._timer.stop()
        self._closed.set()
        self._end(self._older_than(0))
        self._leave_word()
        self._lock.unlock()

    def _older_than(self, seconds: float) -> dict[int, Call]:
        latest, running = time.monotonic() - seconds, calls.running().items()
        return {t: c for t, c in running if c.since <= latest and not c.plugin.built_in and c not in self._ended}

    def _look(self) -> None:
        # A call that is older than every live job belongs to none of them.
        oldest = min((w.since for w in self._studio.findChildren(Worker) if w.busy), default=time.monotonic())
        self._end({thread: call for thread, call in self._older_than(GRACE).items() if call.since < oldest})
        # Until the first load is over, asking for the registry would mean waiting for it.
        loading = [failure for failure in current_registry().failures if failure.hangs] if shelf().stocked else []
        self._loading |= {failure.file for failure in loading}
        lines = [
            f"The {call.plugin} has not answered for {time.monotonic() - call.since:.0f} s{_place(thread, call)}."
            for thread, call in self._older_than(SLOW).items()
        ]
        lines += [f"{Path(f.file).name} has not finished loading{at(f.file, f.line)}." for f in loading]
        if (complaint := next(iter(lines), "")) != self.complaint:
            self.complaint = complaint
            self.changed.emit()
        self._leave_word()

    def _end(self, stuck: dict[int, Call]) -> None:
        for thread, call in stuck.items():
            self._hung[call.plugin] = f"Last time, the {call.plugin} did not answer{_place(thread, call)}."
            self._ended.add(call)
            calls.interrupt(thread)
        if stuck:
            renew_pool()

    def _on_reload(self) -> None:
        self._foreign = True
        self._loading = {file for file in self._loading if current_registry().failure(file)}

    def _leave_word(self) -> None:
        studio = self._studio
        working = self._loader.busy or studio.trainer.busy or studio.studier.busy
        # A plugin that has been edited since it hung is trusted again.
        said = [text for plugin, text in self._hung.items() if plugin in current_registry().plugins.values()]
        said += [f"Last time, {Path(file).name} did not finish loading." for file in self._loading]
        word = said[0] if said else _SUDDEN * (working and self._foreign and not shelf().skipping)
        if word != self._noted:
            self._noted = word
            with suppress(OSError):  # Only the offer at the next start is lost.
                self._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._lock.tryLock(0)
                if word:
                    self._note.write_text(word, encoding="utf-8")
                else:
                    self._note.unlink()


def _guard(thread: int, closed: threading.Event) -> None:
    """The GUI thread calls a model itself for a single row, and then no timer of its own can come to the rescue."""
    while not closed.wait(0.5):
        if (call := calls.running().get(thread)) and not call.plugin.built_in and time.monotonic() > call.since + SLOW:
            calls.interrupt(thread)


def _place(thread: int, call: Call) -> str:
    return at(call.plugin.file, calls.line_of(thread, call.plugin.file))
