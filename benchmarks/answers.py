"""What intervals and reasons cost, and how often the 90% intervals hold, as Markdown tables.

    python benchmarks/answers.py [TABLE.csv ...]

With no file, it times made-up tables. Each file's last column is a numeric target: the intervals of every preset are
then checked on five folds of it, or on a fifth of at most 20,000 rows if it has 2,500 or more.
"""

import sys
import time
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from problems import problem
from timing import seconds

import rbfstudio as rbf
from rbfstudio.training.auto import search

PRESETS = "auto", "quick", "classic", "exact", "grow", "grnn"
MAX_EXACT_ROWS = 2500


def train_and_time_intervals(x, y):
    """Return a model, and the share of its training's processor time that went into the intervals."""
    spent = []

    def timed(function):
        def call(*arguments):
            start = time.process_time()
            result = function(*arguments)
            spent.append(time.process_time() - start)
            return result

        return call

    start = time.process_time()
    with patch.multiple(search, validate=timed(search.validate), fit_auto_intervals=timed(search.fit_auto_intervals)):
        model = rbf.train(x, y)
    return model, sum(spent) / (time.process_time() - start)


def time_answers(rows, inputs, classes):
    x, y = problem(200_000, inputs, classes)
    model, share = train_and_time_intervals(x[:rows], y[:rows])
    intervals = " | "
    if not classes:
        ratio = seconds(lambda: model.predict_interval(x), 2) / seconds(lambda: model.predict(x), 2)
        intervals = f"{share:.1%} | {ratio:.1f}"
    start = time.perf_counter()
    model.explain(x[:1])
    first, many = time.perf_counter() - start, seconds(lambda: model.annotate(x[:10_000], reasons=True), 1, budget=2)
    table = f"{rows:,} × {inputs}, {f'{classes} classes' if classes else 'a number'}"
    print(f"| {table} | {model.network.units} | {intervals} | {first:.3f} | {many:.1f} |", flush=True)


def measure_coverage(table, preset):
    shuffled = table[np.random.RandomState(0).permutation(len(table))[:20_000]]
    folds, is_inside = np.arange(len(shuffled)) % 5, []
    for fold in range(5 if len(table) < 2500 else 1):
        train, test = shuffled.filter(folds != fold), shuffled.filter(folds == fold)
        train = train[:MAX_EXACT_ROWS] if preset in ("exact", "grnn") else train
        model = rbf.train(train, target=table.columns[-1], task="regression", preset=preset)
        (low, high), y_true = model.predict_interval(test).T, test[:, -1].to_numpy()
        is_inside += list((low <= y_true) & (y_true <= high))
    return np.mean(is_inside)


def main(paths):
    if paths:
        print(f"| table | rows | {' | '.join(PRESETS)} |\n" + "| --- " * (2 + len(PRESETS)) + "|")
        for path in map(Path, paths):
            table = pl.read_csv(path, infer_schema_length=None)
            shares = " | ".join(f"{measure_coverage(table, preset):.1%}" for preset in PRESETS)
            print(f"| {path.stem} | {len(table):,} | {shares} |", flush=True)
        return
    print(
        "| trained on | units | intervals' share of training | `predict_interval` ÷ `predict` | "
        "reasons for a first row, s | for 10,000 rows, s |\n" + "| --- " * 6 + "|"
    )
    for case in (60, 4, 0), (300, 20, 0), (1500, 20, 0), (20_000, 20, 0), (1500, 20, 2), (20_000, 20, 5):
        time_answers(*case)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
