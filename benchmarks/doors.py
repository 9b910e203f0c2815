"""The same jobs through each door: from a CSV file to a model, and to predictions for that file.

Python and scikit-learn only train; the command line and the window also score the recipe on held-out rows, so Python's
time for both is given too. The command line's times include starting the program.

python benchmarks/doors.py
"""

import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
from driving import a_window, settle
from problems import problem
from timing import seconds

import rbfstudio as rbf
from rbfstudio.sklearn import RBFClassifier, RBFRegressor

# Rows, inputs, how many of them are categories, classes, and the recipe.
CASES = [
    (300, 3, 0, 2, {}),
    (3000, 400, 0, 0, {"preset": "quick", "units": 30}),
    (20_000, 12, 6, 2, {}),
    (20_000, 30, 0, 100, {"preset": "classic", "units": 1000}),
    (500_000, 4, 0, 0, {"preset": "classic", "units": 20}),
]
timed = partial(seconds, repeat=2, budget=2)


def command(*words):
    subprocess.run([sys.executable, "-m", "rbfstudio", *map(str, words)], check=True, capture_output=True)


def measure(window, folder, rows, inputs, categories, classes, recipe):
    x, y = problem(rows, inputs, classes)
    frame, path = pl.DataFrame(x.round(5)), folder / "table.csv"
    frame = frame.with_columns(
        ("level " + (5 * pl.col(name)).round().cast(pl.String)).alias(name) for name in frame.columns[:categories]
    )
    frame.with_columns(target=np.char.add("class ", y.astype(str)) if classes else y).write_csv(path)
    model, estimator = rbf.train(path, **recipe), (RBFClassifier if classes else RBFRegressor)(**recipe)

    def fit():
        table = pl.read_csv(path)
        estimator.fit(table.drop("target"), table["target"])

    def in_window():
        window.storage.open(path)
        settle(window)
        window.studio.project.edit_recipe(**recipe)
        window.train()
        settle(window)

    options = [word for name, value in recipe.items() for word in (f"--{name}", value)]
    return [
        timed(job)
        for job in (
            lambda: rbf.train(path, **recipe),
            fit,
            lambda: rbf.diagnose(path, **recipe),
            lambda: command("train", path, "-o", folder / "m.rbf", *options),
            in_window,
            lambda: model.predict(path),
            lambda: estimator.predict(pl.read_csv(path).drop("target")),
            lambda: command("predict", folder / "m.rbf", path, "-o", folder / "out.csv"),
            lambda: (window.storage.predict(path), settle(window)),
        )
    ]


def main():
    print(f"rbfstudio --help: {seconds(lambda: command('--help')):.2f} s\n")
    print("| seconds | train: Python | scikit-learn | and score: Python | command | window ", end="")
    print("| predict: Python | scikit-learn | command | window |\n" + "| --- " * 10 + "|")
    with a_window() as (window, folder):
        for rows, inputs, categories, classes, recipe in CASES:
            times = measure(window, folder, rows, inputs, categories, classes, recipe)
            kinds = f" ({categories} categories)" * bool(categories) + f", {classes} classes" * bool(classes)
            name = f"{rows:,} × {inputs}{kinds}; {' '.join(map(str, recipe.values())) or 'auto'}"
            print(f"| {name} | {' | '.join(f'{time:.2g}' for time in times)} |", flush=True)


if __name__ == "__main__":
    main()
