"""The wait after Train is pressed: for a first network on screen, for the finished one, and for its score.

python benchmarks/training.py [ROWSxINPUTSxCLASSES ...]
"""

import sys
import time

import polars as pl
from driving import a_window, pause, settle
from problems import problem

SHAPES = ["500x8x0", "1500x20x2", "2000x20x2", "2000x20x4", "2000x20x0", "20000x12x0"]


def measure(window, path):
    studio = window.studio
    window.storage.open(path)
    settle(window)
    moments = [
        lambda: studio.scene.model,
        lambda: studio.state.model and studio.scene.model is studio.state.model,
        lambda: studio.state.run.score,
    ]
    start = time.perf_counter()
    window.train()
    for has_come in moments:
        while not has_come():
            pause()
        pause()  # It is painted now.
        yield time.perf_counter() - start
    settle(window)


def main(shapes):
    print("| rows × inputs | target | a first network | the finished one | its score |\n" + "| --- " * 5 + "|")
    with a_window() as (window, folder):
        for shape in shapes:
            rows, inputs, classes = map(int, shape.split("x"))
            x, y = problem(rows, inputs, classes)
            target = [f"class {each}" for each in y] if classes else y
            pl.DataFrame(x).with_columns(target=pl.Series(target)).write_csv(folder / "table.csv")
            times = " | ".join(f"{seconds:.1f} s" for seconds in measure(window, folder / "table.csv"))
            print(f"| {rows:,} × {inputs} | {f'{classes} classes' if classes else 'a number'} | {times} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SHAPES)
