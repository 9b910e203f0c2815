"""The held-out error of `rbf.train` beside default CatBoost's, on any folder of tables, as a Markdown table.

    python benchmarks/accuracy.py FOLDER [TABLE ...] [--effort 10]

It needs `pip install catboost`. Each CSV file's last column is its target. A table under 2,500 rows is scored on five
folds, and a larger one on a fifth of at most 20,000 rows. A ratio below 1 is in our favour.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import catboost
import numpy as np
import polars as pl

import rbfstudio as rbf

ERROR_FLOOR, LOSS_FLOOR = 0.005, 0.02
"""Added to both error rates, and to both log losses, so that a few rows of an easy table cannot swing a ratio."""
MIN_RATIO = 0.5
"""A lower ratio counts as this in the mean, so that one easy table cannot carry it."""


def by_us(train, new, task, effort):
    model = rbf.train(train, target=train.columns[-1], task=task, effort=effort)
    return model.predict(new) if task == "regression" else (model.classes, model.predict_proba(new))


def by_catboost(train, new, task):
    texts = [column.name for column in new if not column.dtype.is_numeric()]
    learner = catboost.CatBoostRegressor if task == "regression" else catboost.CatBoostClassifier
    model = learner(verbose=0, allow_writing_files=False, cat_features=texts)

    def convert(rows):
        return rows.select(new.columns).with_columns(pl.col(texts).cast(str).fill_null("")).to_pandas()

    model.fit(convert(train), train[:, -1].to_numpy())
    return model.predict(convert(new)) if task == "regression" else (model.classes_, model.predict_proba(convert(new)))


def measure(table, task, learn):
    """Return the RMSE and None, or the error rate and the log loss with their floors; then the seconds for one fold."""
    shuffled = table[np.random.RandomState(0).permutation(len(table))[:20_000]]
    folds = np.arange(len(shuffled)) % 5
    n_folds, start, errors, losses = 5 if len(table) < 2500 else 1, time.perf_counter(), [], []
    for fold in range(n_folds):
        test = shuffled.filter(folds == fold)
        answer, y_true = learn(shuffled.filter(folds != fold), test[:, :-1], task), test[:, -1].to_numpy()
        if task == "regression":
            errors += list((answer - y_true) ** 2)
        else:
            classes, probabilities = answer
            is_true = y_true.astype(str)[:, None] == np.asarray(classes).astype(str)
            errors += list(~is_true[np.arange(len(test)), probabilities.argmax(axis=1)])
            losses += list(-np.log(np.maximum((probabilities * is_true).sum(axis=1), 1e-6)))
    seconds = (time.perf_counter() - start) / n_folds
    if task == "regression":
        return np.mean(errors) ** 0.5, None, seconds
    return np.mean(errors) + ERROR_FLOOR, np.mean(losses) + LOSS_FLOOR, seconds


def main(folder, tables, effort, regression):
    errors, losses, speeds = [], [], []
    print("| table | error ÷ CatBoost's | log loss ÷ CatBoost's | our s | CatBoost's s |\n" + "| --- " * 5 + "|")
    for path in [folder / f"{name}.csv" for name in tables] or sorted(folder.glob("*.csv")):
        table = pl.read_csv(path, infer_schema_length=None)
        task = "regression" if path.stem in regression else rbf.read_table(path).task
        ours, theirs = (measure(table, task, learn) for learn in (partial(by_us, effort=effort), by_catboost))
        errors.append(ours[0] / theirs[0])
        losses += [ours[1] / theirs[1]] if ours[1] else []
        speeds += [theirs[2] / ours[2]] if len(table) >= 2500 else []
        loss = f"{losses[-1]:.2f}" if ours[1] else ""
        print(f"| {path.stem} | {errors[-1]:.2f} | {loss} | {ours[2]:.1f} | {theirs[2]:.1f} |", flush=True)
    means = (f"{geometric_mean(np.maximum(ratios, MIN_RATIO)):.2f}" if ratios else "" for ratios in (errors, losses))
    print("| geometric mean |", " | ".join(means), "| | |")
    if speeds:
        print(f"\nFrom 2,500 rows up, CatBoost takes {geometric_mean(speeds):.1f} times as long.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--effort", type=float)
    parser.add_argument("--regression", nargs="*", default=[], help="tables whose few whole targets are no classes")
    warnings.simplefilter("ignore")
    main(**vars(parser.parse_args()))
