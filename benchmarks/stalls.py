"""The longest time for which the window does not answer, during each kind of long work, and how soon Stop is obeyed.

python benchmarks/stalls.py [ROWS]
"""

import sys
import threading
import time
from functools import partial

import numpy as np
import polars as pl
from driving import a_window, pause, settle
from PySide6.QtCore import Qt, QTimer
from reading import TABLES, table

from rbfstudio.project.selection import Selection


def watch(window, name, action):
    """A timer that should tick every 2 ms shows each stall as a gap."""
    ticks = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=lambda: ticks.append(time.perf_counter()))
    timer.start()
    action()
    settle(window)
    timer.stop()
    ticks.append(time.perf_counter())
    print(f"| {name} | {ticks[-1] - ticks[0]:.1f} s | {1000 * np.diff(ticks).max():.0f} ms |", flush=True)


def stop_after(window, seconds):
    """The time until the window is free again, and until the work itself has ended."""
    others = set(threading.enumerate())
    window.train()
    (job,) = (thread for thread in set(threading.enumerate()) - others if thread.name == "job")
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pause()
    window.studio.stop()
    pause()
    answered = time.perf_counter() - until
    while job.is_alive():
        pause()
    return answered, time.perf_counter() - until


def main(rows=1_000_000):
    with a_window() as (window, folder):
        studio, storage, results, show = window.studio, window.storage, window.results, window.navigator.show
        frame = table(rows, *TABLES["mixed"])
        frame.with_columns(target=(pl.col("x0") * pl.col("x1") > pl.col("x2") / 3).cast(pl.String)).write_csv(
            folder / "t.csv"
        )

        def train(**recipe):
            studio.project.edit_recipe(**recipe)
            window.train()

        def sweep():
            results.show_panel(results.sweep)
            results.sweep.values.setText("10 20")
            results.sweep.start()

        jobs = {
            "open a table": partial(storage.open, folder / "t.csv"),
            "train: auto": train,
            "train: quick, 200 units": partial(train, preset="quick", units=200),
            "show the results": results.show_score,
            "select a cell of the confusion matrix": partial(studio.select, Selection(cell=(0, 0))),
            "show the method and numbers": partial(results.show_panel, results.details),
            "show the hidden space": partial(show, "hidden space"),
            "show the activations": partial(show, "activations"),
            "step": partial(window.player.step, -1),
            "add a unit": lambda: (window.player.close(), window.map.mouse.add_unit()),
            "sweep": sweep,
            "save the project": partial(storage.save, folder / "p.rbf"),
            "save the table": partial(storage.save_table, folder / "out.csv"),
            "show the Predict page": partial(show, "Predict"),
            "predict the file": partial(storage.predict, folder / "t.csv"),
            **{f"export {end}": partial(storage.export, folder / f"m{end}") for end in window.exports.formats},
            "open the project": partial(storage.open, folder / "p.rbf"),
        }
        print(f"| {rows:,} rows | took | longest stall |\n| --- | --- | --- |")
        for name, job in jobs.items():
            watch(window, name, job)
        stops = []
        for preset in ("auto", "quick"):
            studio.project.edit_recipe(preset=preset, units=None)
            stops += [stop_after(window, seconds) for seconds in (0.1, 0.4, 0.9, 1.7, 3, 5)]
        answered, ended = 1000 * np.max(stops, axis=0)
        print(f"Stop, at {len(stops)} moments: answered within {answered:.0f} ms; the work ended within {ended:.0f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
