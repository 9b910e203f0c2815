"""Frames a second while an input is dragged in the profiler, and while the 3-D surface turns, in the real window.

A frame counts once its curves have been computed and painted. The longest stall is the longest turn of the event loop
while the page opens, a value is dragged and released, and What matters is measured.

python benchmarks/profiler.py [--large]
"""

import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl
from driving import a_window, pause
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest

import rbfstudio as rbf
from rbfstudio.data.sources import as_table
from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.project.state import Document, Run, State

CASES = [(5000, 10, 500, (1366, 768)), (5000, 10, 500, (1920, 1080))]
LARGE_CASES = [(1_000_000, 10, 500, (1366, 768)), (200, 20_000, 20, (1366, 768))]
"""These take minutes, most of them for training and for the shares of 20,000 inputs."""
LEFT = Qt.MouseButton.LeftButton


class Frames(QObject):
    """Counts the paints of a widget in which `get_content()` is new."""

    def __init__(self, widget, get_content):
        super().__init__(widget)
        self.get_content, self.shown, self.count = get_content, None, 0
        widget.installEventFilter(self)

    def eventFilter(self, _watched, event):
        if event.type() == QEvent.Type.Paint and self.get_content() is not self.shown:
            self.shown = self.get_content()
            self.count += 1
        return False


class Stalls:
    """Keeps the time of the longest call."""

    longest = 0.0

    def call(self, work):
        start = time.perf_counter()
        work()
        self.longest = max(self.longest, time.perf_counter() - start)

    def settle(self, window):
        for _ in range(3):
            self.call(pause)
            while any(worker.busy for worker in window.findChildren(Worker)):
                self.call(pause)


def make_document(rows, inputs, units):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (rows, inputs))
    y = np.sin(3 * x[:, 0]) * x[:, 1] + x[:, :10] ** 2 @ np.linspace(1, 0.2, 10) + rng.normal(0, 0.1, rows)
    table = as_table(pl.from_numpy(x, [f"x{i}" for i in range(inputs)]).with_columns(y=y))
    columns = tuple(replace(column, role="target" if column.name == "y" else "input") for column in table.columns)
    table = replace(table, columns=columns, task="regression")
    model = rbf.train(replace(table, frame=table.frame.head(5000)), target="y", preset="classic", units=units)
    assert model.intervals and model.network.units == units
    return Document(State(table, model.recipe, Run(model, None, model.recipe, 0, 0)))


def drag(widget, start, reach, frames, stalls, seconds=3):
    """Drag to and fro, and return the frames a second and the processor's milliseconds for each."""
    QTest.mousePress(widget, LEFT, pos=start)
    frames.count, began, used = 0, time.perf_counter(), time.process_time()
    while (t := time.perf_counter() - began) < seconds:
        stalls.call(lambda t=t: (QTest.mouseMove(widget, start + QPoint(round(reach * np.sin(9 * t)), 0)), pause()))
    used = time.process_time() - used
    stalls.call(lambda: QTest.mouseRelease(widget, LEFT, pos=start))
    return f"{frames.count / seconds:.0f} ({1000 * used / max(frames.count, 1):.1f} ms)"


def measure(window):
    page, stalls = window.explore, Stalls()
    stalls.call(lambda: page.show_tab("Profiler"))
    stalls.settle(window)
    canvas, live = page.profiler.canvas, page.profiler.live
    plot = canvas.boxes[0].plots[0]
    profiler = drag(canvas, plot.center().toPoint(), 0.45 * plot.width(), Frames(canvas, lambda: live.frame), stalls)
    stalls.settle(window)
    shown = len(canvas.boxes)
    stalls.call(lambda: page.show_tab("What matters"))
    stalls.settle(window)
    surface = page.what_matters.surface
    stalls.call(surface.modes.button(1).click)
    stalls.settle(window)
    relief = surface.figure.relief
    turning = drag(relief, relief.rect().center(), 200, Frames(relief, lambda: relief.camera), stalls)
    stalls.settle(window)
    return f"{shown} | {profiler} | {turning} | {1000 * stalls.longest:.0f} ms"


def main():
    print("| rows × inputs, units | window | curves | profiler, frames a second (processor) | 3-D | longest stall |")
    print("| --- " * 6 + "|")
    with a_window() as (window, _):
        for rows, inputs, units, size in LARGE_CASES if "--large" in sys.argv else CASES:
            window.navigator.show("Predict")
            window.resize(*size)
            window.studio.set_document(make_document(rows, inputs, units))
            Stalls().settle(window)
            print(f"| {rows:,} × {inputs:,}, {units} | {size[0]} × {size[1]} | {measure(window)} |", flush=True)


if __name__ == "__main__":
    main()
