"""Frames a second while a unit is dragged over the map of the real window, and the wait after letting go.

A frame counts once the weights have been found for a new position and the map has been painted with them.

python benchmarks/dragging.py
"""

import time

import numpy as np
from driving import a_window, pause, settle
from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, Qt
from PySide6.QtTest import QTest

CASES = [
    (10_000, {"preset": "classic", "units": 100}),
    (10_000, {"preset": "quick", "units": 100}),
    (10_000, {"preset": "auto", "units": 100}),
    (600, {"preset": "quick", "units": 10}),
    (500_000, {"preset": "quick", "units": 1000}),
]


class Frames(QObject):
    def __init__(self, window):
        super().__init__(window)
        self.view_state, self.shown, self.times = window.studio.view_state, None, []
        window.map.plot.viewport().installEventFilter(self)

    def eventFilter(self, _watched, event):
        if event.type() == QEvent.Type.Paint and self.view_state.is_preview and self.view_state.scene is not self.shown:
            self.shown = self.view_state.scene
            self.times.append(time.perf_counter())
        return False


def drag(window, frames, seconds=3):
    plot, left = window.map.plot, Qt.MouseButton.LeftButton
    start = plot.mapFromScene(plot.box.mapViewToScene(QPointF(*window.map.plane.centres[0])))
    frames.times.clear()
    QTest.mousePress(plot.viewport(), left, pos=start)
    began = time.perf_counter()
    while (t := time.perf_counter() - began) < seconds:
        QTest.mouseMove(plot.viewport(), start + QPoint(round(90 * np.sin(9 * t)), round(50 * np.sin(7 * t))))
        pause()
    QTest.mouseRelease(plot.viewport(), left, pos=start)
    released = time.perf_counter()
    while window.studio.refit_worker.busy:
        pause()
    gaps = np.diff(frames.times)
    return 1 / gaps.mean(), gaps.max(), frames.times[0] - began, time.perf_counter() - released


def main():
    with a_window() as (window, _):
        frames = Frames(window)
        print(
            "| rows | network | frames a second | slowest frame | first frame | after release |\n" + "| --- " * 6 + "|"
        )
        for rows, recipe in CASES:
            window.storage.open(f"spirals:rows={rows},noise=0.25")
            while window.studio.reader.busy:
                pause()
            window.studio.project.edit_recipe(**recipe)
            window.train()
            settle(window)
            if not window.studio.view_state.shows("centres"):  # Many centres are hidden at first.
                window.studio.view_state.toggle_layer("centres")
            rate, *waits = drag(window, frames)
            times = " | ".join(f"{1000 * wait:,.0f} ms" for wait in waits)
            print(f"| {rows:,} | {recipe['preset']}, {recipe['units']:,} units | {rate:.0f} | {times} |", flush=True)
            settle(window)


if __name__ == "__main__":
    main()
