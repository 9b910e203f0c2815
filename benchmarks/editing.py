"""How long the window takes to answer on a large table with a trained network, repainting included.

python benchmarks/editing.py [ROWS]
"""

import sys
import time
from statistics import median

from driving import a_window
from PySide6.QtWidgets import QApplication
from reading import TABLES, table

from rbfstudio.gui.controllers.jobs import Worker
from rbfstudio.project.sorting import SortFilter


def timed(view, action, busy):
    start = time.perf_counter()
    action()
    QApplication.processEvents()
    while busy():
        time.sleep(0.002)
        QApplication.processEvents()
    view.viewport().repaint()
    return 1000 * (time.perf_counter() - start)


def measure(window, rows):
    view, workers = window.data.cells, window.findChildren(Worker)

    def settle():
        return timed(view, lambda: None, lambda: window.map.busy or any(worker.busy for worker in workers))

    def sort(i):
        view.arrange(SortFilter(view.cell_model.series[(0, 15, 18)[i % 3]].name, descending=i % 2 == 1))

    print(f"{'open, to the drawn map':24} {settle():6.0f} ms")
    window.studio.project.edit_recipe(preset="classic", units=50)
    window.train()
    settle()
    actions = {
        "scroll": lambda i: view.verticalScrollBar().setValue(rows * (i + 1) // 11),
        "select all": lambda i: (view.clearSelection(), view.selectAll()),
        "edit a cell": lambda i: view.cell_model.setData(view.cell_model.index(view.rowAt(30), i), "1.25"),
        "undo": lambda i: window.commands["undo"].trigger(),
        "sort": sort,
    }
    for name, action in actions.items():
        times = []
        for i in range(9):
            times.append(timed(view, lambda: action(i), lambda: view.worker.busy))  # noqa: B023
            settle()
        print(f"{name:24} {median(times):6.0f} ms (slowest {max(times):.0f} ms)")


def main(rows=1_000_000):
    with a_window() as (window, folder):
        table(rows, *TABLES["mixed"]).write_csv(folder / "table.csv")
        window.begin(str(folder / "table.csv"))
        measure(window, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
