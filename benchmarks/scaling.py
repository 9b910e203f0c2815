"""What ten times the rows cost, and the memory that five million take beyond the data's own. Needs Linux.

python benchmarks/scaling.py
"""

import ctypes
import re
import time
from pathlib import Path

import polars as pl
from problems import problem
from timing import seconds

import rbfstudio as rbf

RECIPES = {
    "classic, 100 units": {"preset": "classic", "units": 100},
    "quick, 100 units": {"preset": "quick", "units": 100},
    "auto, 100 units": {"units": 100},
    "auto": {},
}


def held(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def extra_memory(work):
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from what is held now.
    before, start = held("VmRSS"), time.perf_counter()
    work()
    return held("VmHWM") - before, time.perf_counter() - start


def main():
    print("| target | recipe | 100,000 ÷ 10,000 rows | 1,000,000 ÷ 100,000 | 5,000,000 rows | extra memory ÷ data |")
    print("| --- " * 6 + "|")
    for target, classes in (("a number", 0), ("5 classes", 5)):
        x, y = problem(5_000_000, 10, classes)
        frame = pl.DataFrame(x).with_columns(target=y)
        for name, recipe in RECIPES.items():
            times = [seconds(lambda n=n, r=recipe: rbf.train(x[:n], y[:n], **r), 2, 3) for n in (10**4, 10**5, 10**6)]  # noqa: B023
            extra, took = extra_memory(lambda r=recipe: rbf.train(x, y, **r))  # noqa: B023
            framed, _ = extra_memory(lambda r=recipe: rbf.train(frame, target="target", **r))  # noqa: B023
            ratios = f"{times[1] / times[0]:.1f} | {times[2] / times[1]:.1f}"
            memory = f"{extra / (x.nbytes + y.nbytes):.2f} (from a frame {framed / (x.nbytes + y.nbytes):.2f})"
            print(f"| {target} | {name} | {ratios} | {took:.1f} s | {memory} |", flush=True)


if __name__ == "__main__":
    main()
