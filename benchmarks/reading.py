"""How long `read_table` takes beside `polars.read_csv`, on clean files of 20 columns.

python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rbfstudio.data.readers.formats import read_table

REPEATS = 3
# How many columns of floats, integers and labels.
TABLES = {"floats": (20, 0, 0), "mixed": (14, 4, 2), "integers": (0, 20, 0)}


def table(rows: int, floats: int, integers: int, labels: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    names = pl.Series(["north", "south", "east", "west"])
    return pl.DataFrame(
        {f"x{i}": rng.normal(size=rows).round(6) for i in range(floats)}
        | {f"n{i}": rng.integers(0, 1000, rows) for i in range(integers)}
        | {f"c{i}": names.gather(rng.integers(0, 4, rows)) for i in range(labels)}
    )


def main(rows: int = 1_000_000) -> None:
    print(f"| {rows:,} rows | MB | polars, s | read_table, s | ratio |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, counts in TABLES.items():
            table(rows, *counts).write_csv(path)
            assert read_table(path).frame.equals(pl.read_csv(path))
            theirs, ours = (
                min(timeit.repeat(partial(read, path), number=1, repeat=REPEATS)) for read in (pl.read_csv, read_table)
            )
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {theirs:.3f} | {ours:.3f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
