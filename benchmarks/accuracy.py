"""The held-out error of `rbf.train` beside other learners, on any folder of tables, as a Markdown table.

    python benchmarks/accuracy.py FOLDER [--preset NAME]

Each CSV file's last column is its target. A table under 2,500 rows is scored on five folds; a larger one on a fifth of
at most 20,000 rows. The `erbf` package joins in on numeric targets if it is installed.
"""

import argparse
import time
import warnings
from collections import defaultdict
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn import ensemble, neural_network, svm
from sklearn.model_selection import GridSearchCV, KFold

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.data import scaling
from rbfstudio.data.dataset import dataset_from_table
from rbfstudio.data.fields import format_number
from rbfstudio.data.inference.roles import with_targets
from rbfstudio.model.recipe import Recipe
from rbfstudio.training.pipeline import train_stepwise

FLOOR = 0.005
"""Added to both error rates of a ratio, so that a few rows of an easy table cannot swing it."""


def tuned_svm(x, y, classes):
    """The best of nine settings by three folds of at most 5,000 rows."""
    machine = svm.SVC() if classes else svm.SVR()
    grid = {"C": [1, 10, 100], "gamma": np.array([0.25, 1, 4]) / x.var(axis=0).sum()}
    return machine.set_params(
        **GridSearchCV(machine, grid, cv=KFold(3), n_jobs=-1, refit=False).fit(x[:5000], y[:5000]).best_params_
    )


def peers(classes):
    """Each makes an estimator that is ready to be fitted."""
    mlp = neural_network.MLPClassifier if classes else neural_network.MLPRegressor
    trees = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    found = {
        "SVM": partial(tuned_svm, classes=classes),
        "MLP": lambda *_: mlp(max_iter=500, random_state=1),
        "boosting": lambda *_: trees(random_state=1),
    }
    if not classes and find_spec("erbf"):
        found["erbf"] = lambda *_: import_module("erbf").ERBFRegressor(n_rbf=80, random_state=1)
    return found


def by_peer(make, train, test):
    """Peers get standardised inputs and targets, with categories and gaps encoded as ours are."""
    encode = scaling.fit_encoder(train, "standard")[0].encode
    x, y = encode(train.values), train.y_true.ravel()
    middle, size = (0, 1) if train.target.labels else (y.mean(), y.std())
    y = (y - middle) / size
    return middle + size * make(x, y).fit(x, y).predict(encode(test.values))


def by_us(preset, train, test):
    outputs = run_steps(train_stepwise(train, Recipe(preset))).compute_outputs_from_values(test.values)
    return outputs.argmax(axis=1) if train.target.labels else outputs[:, 0]


def race(dataset, preset):
    """Each learner's error rate or RMSE, and its seconds for one fold."""
    classes = bool(dataset.target.labels)
    parts = np.array_split(np.random.default_rng(1).permutation(len(dataset))[:20_000], 5)
    folds = [
        (dataset.take(np.concatenate(parts[:i] + parts[i + 1 :])), dataset.take(parts[i]))
        for i in range(5 if len(dataset) < 2500 else 1)
    ]
    truth, found = np.concatenate([test.y_true.ravel() for _, test in folds]), {}
    learners = {"ours": partial(by_us, preset)} | {
        name: partial(by_peer, make) for name, make in peers(classes).items()
    }
    for name, learn in learners.items():
        start = time.perf_counter()
        guess = np.concatenate([learn(*fold) for fold in folds])
        error = np.mean(guess != truth) if classes else np.sqrt(np.mean((guess - truth) ** 2))
        found[name] = error, (time.perf_counter() - start) / len(folds)
    return found


def main(folder, preset):
    names, ratios, speeds = ["SVM", "MLP", "boosting", "erbf", "best"], defaultdict(list), []
    print("| table | rows | our error |", *(f"÷ {name} |" for name in names), "our s | SVM's s |")
    print("| --- " * 10 + "|")
    for path in sorted(folder.glob("*.csv")):
        table = rbf.read_table(path)
        dataset = dataset_from_table(with_targets(table, table.frame.columns[-1:]))
        found, floor = race(dataset, preset), FLOOR * bool(dataset.target.labels)
        (ours, seconds), line = found.pop("ours"), []
        found["best"] = min(found.values())
        for name in names:
            ratios[name] += [(ours + floor) / (found[name][0] + floor)] if name in found else []
            line.append(f"{ratios[name][-1]:.2f} |" if name in found else "|")
        speeds += [found["SVM"][1] / seconds] * (len(dataset) >= 4000)
        error = f"{ours:.2%}" if floor else format_number(ours)
        print(
            f"| {path.stem} | {len(dataset):,} | {error} |",
            *line,
            f"{seconds:.1f} | {found['SVM'][1]:.1f} |",
            flush=True,
        )
    print(
        "| geometric mean | | |",
        *(f"{geometric_mean(ratios[name]):.2f} |" if ratios[name] else "|" for name in names),
        "| |",
    )
    if speeds:
        print(f"\nFrom 4,000 rows up, tuning the SVM takes {geometric_mean(speeds):.1f} times as long.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", default="auto")
    warnings.simplefilter("ignore")
    main(**vars(parser.parse_args()))
