"""A Gaussian written naively as a plugin against the built-in one, and the time of a reload.

QT_QPA_PLATFORM=offscreen python benchmarks/plugins.py
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import rbfstudio as rbf

NAIVE = "import numpy as np\nfrom rbfstudio import basis\n\n@basis\ndef naive(r):\n    return np.exp(-r**2 / 2)\n"
ROWS = {"auto": (500, 20_000), "quick": (20_000,), "classic": (100_000,), "exact": (1000,), "grow": (2000,)}
ROWS |= {"pnn": (3000,), "grnn": (3000,)}


def training(preset, rows):
    """The best of three for each basis, taken in turns so that a busy moment hits both."""
    x = np.random.default_rng(0).uniform(-2, 2, (rows, 6))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2]

    def once(basis):
        start = time.perf_counter()
        rbf.train(x, y > 0 if preset == "pnn" else y, preset=preset, basis=basis)
        return time.perf_counter() - start

    return np.min([[once("gaussian"), once("naive")] for _ in range(3)], axis=0)


def reloading(file):
    """With the Plugins page open on the file."""
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from rbfstudio.gui.shell.launch import SWITCH_INTERVAL_SECONDS
    from rbfstudio.gui.shell.window import Window

    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)

    def until(condition):
        while not condition():
            QTest.qWait(1)
            time.sleep(0.002)

    _app, window, waits = QApplication([]), Window(file.with_name("home")), []
    window.show()
    window.begin("moons")
    until(lambda: window.studio.state.run)
    bench = window.plugins.open_workshop(show_any=True).bench
    for divisor in range(3, 13):
        until(lambda: bench.result)
        time.sleep(divisor % 4 * 0.04)
        before, start = bench.result, time.perf_counter()
        file.write_text(NAIVE.replace("/ 2", f"/ {divisor}"))
        until(lambda before=before: bench.result is not before)
        waits.append(time.perf_counter() - start)
    window.close()
    return waits


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RBFSTUDIO_PLUGINS"] = folder
        file = Path(folder, "naive.py")
        file.write_text(NAIVE)
        for preset, sizes in ROWS.items():
            for rows in sizes:
                built_in, naive = training(preset, rows)
                print(f"{preset:8}{rows:8,} rows  {built_in:.3f} s  naive {naive:.3f} s  {naive / built_in:.2f} ×")
        waits = reloading(file)
        print(f"from another editor's save to the new plot: {np.median(waits):.2f} s (slowest {max(waits):.2f} s)")
