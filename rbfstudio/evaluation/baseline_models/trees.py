"""A random forest and gradient boosting. Each is grown in rounds, between which it can be stopped."""

from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from rbfstudio.core.stream import scale_progress
from rbfstudio.data.dataset import Dataset
from rbfstudio.evaluation.baseline_models import inputs
from rbfstudio.evaluation.baseline_models.inputs import Transform
from rbfstudio.evaluation.baseline_models.linear import fit_quietly
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

_MAX_ROWS, _MAX_CELLS = 100_000, 8_000_000
"""A larger table is sampled."""

_TREES, _MAX_CELLS_PER_ROUND = 100, 500_000
"""A forest has so many trees, and a round grows as many as search this many cells together."""

_MAX_ROWS_PER_TREE, _MAX_CELLS_PER_TREE = 20_000, 200_000
"""A tree of the forest draws at most so many rows. The cells count the columns that each split tries."""

_MAX_LEAF_VALUES = 200_000
"""Each leaf holds a number for each class, so a tree of very many classes is kept to fewer leaves."""

_LEAF_SIZES = (1, 10)
"""The forest's smallest leaves to try: single rows suit a clean target, and larger ones a noisy one."""

_MIN_COLUMNS_PER_SPLIT = 8
"""For numbers, a split tries a third of the columns, as Breiman advises, but at least this many."""

_MAX_ITERATIONS, _MIN_ITERATIONS, _MAX_BOOSTED_TREES = 500, 10, 4000
"""Boosting adds a tree for each output in each iteration, so many outputs get fewer iterations."""

_ROUNDS, _PATIENCE, _VALIDATION_ONE_IN = 10, 20, 6
"""Boosting runs in so many rounds, and ends after so many iterations with no gain on one row in so many."""

_MIN_ROWS_TO_VALIDATE, _DEFAULT_ITERATIONS, _MAX_ROWS_TO_REFIT = 100, 100, 20_000
"""A tiny table gets scikit-learn's default. A small one cannot spare the validation rows, so it is fitted again."""

_ROWS_PER_LEAF_ROW, _MIN_LEAF, _MAX_LEAF = 25, 2, 20
"""Boosting's default of 20 rows in a leaf would leave a small table with no split at all."""


def limit_forest_rows(dataset: Dataset) -> int:
    """Return the most rows that the forest learns from."""
    return inputs.limit_rows(_MAX_ROWS, _MAX_CELLS, inputs.count_columns(dataset) + len(dataset.target.outputs))


def limit_boosting_rows(dataset: Dataset) -> int:
    """Return the most rows that boosting learns from."""
    return inputs.limit_rows(_MAX_ROWS, _MAX_CELLS, len(dataset.fields) * _count_boosted_outputs(dataset))


def fit_forest(train: Dataset, seed: int) -> Steps[Transform]:
    """Fit a random forest for each leaf size, and keep the one with the least squared error out of bag."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    train = inputs.sample_rows(train, limit_forest_rows(train), seed)
    encode, n_classes = inputs.fit_tree_encoding(train, one_hot=True), len(train.target.labels)
    x = encode(train.values)
    if n_classes:
        y, n_tried = train.y_true, int(np.sqrt(x.shape[1]))
        wanted = y[:, None] == np.unique(y)
    else:
        wanted, restore = inputs.standardise(train.y_true)
        y = wanted[:, 0] if wanted.shape[1] == 1 else wanted
        n_tried = min(x.shape[1], max(_MIN_COLUMNS_PER_SPLIT, x.shape[1] // 3))
    n_drawn = min(len(x), inputs.limit_rows(_MAX_ROWS_PER_TREE, _MAX_CELLS_PER_TREE, n_tried))
    max_leaves = _MAX_LEAF_VALUES // wanted.shape[1]
    per_round = max(1, _MAX_CELLS_PER_ROUND // (n_drawn * n_tried))
    best: Any = None
    least_error = np.inf
    for i, leaf_size in enumerate(_LEAF_SIZES):
        forest = (RandomForestClassifier if n_classes else RandomForestRegressor)(
            min_samples_leaf=leaf_size,
            max_features=n_tried,
            max_samples=n_drawn,
            max_leaf_nodes=max_leaves if max_leaves < n_drawn else None,
            warm_start=True,
            random_state=seed,
        )
        for n_grown in range(0, _TREES, per_round):
            yield Step(caption="Growing trees", progress=(i + n_grown / _TREES) / len(_LEAF_SIZES))
            n_trees = min(_TREES, n_grown + per_round)
            fit_quietly(forest.set_params(n_estimators=n_trees, oob_score=n_trees == _TREES), x, y, train.weights)
        outputs = forest.oob_decision_function_ if n_classes else forest.oob_prediction_.reshape(wanted.shape)
        error = np.average(np.square(outputs - wanted).sum(axis=1), weights=train.weights)
        if best is None or error < least_error:
            best, least_error = forest, error

    def predict(values: Array) -> Array:
        if n_classes:
            return inputs.to_all_classes(best.predict_proba(encode(values)), best.classes_, n_classes)
        return restore(best.predict(encode(values)))

    return inputs.predict_in_blocks(predict, train)


def fit_boosting(train: Dataset, seed: int) -> Steps[Transform]:
    """Fit histogram gradient boosting, which takes categories and gaps as they are. Each target gets its own model."""
    train = inputs.sample_rows(train, limit_boosting_rows(train), seed)
    encode, n_classes = inputs.fit_tree_encoding(train, one_hot=False), len(train.target.labels)
    x = encode(train.values)
    if n_classes:
        targets = [train.y_true]
    else:
        y, restore = inputs.standardise(train.y_true)
        targets = list(y.T)
    models = []
    for i, y in enumerate(targets):
        models.append((yield from scale_progress(i / len(targets), (i + 1) / len(targets), _boost(train, x, y, seed))))
    openmp = _find_openmp()

    def predict(values: Array) -> Array:
        x = encode(values)
        with openmp.limit(limits=1):
            if n_classes:
                return inputs.to_all_classes(models[0].predict_proba(x), models[0].classes_, n_classes)
            return restore(np.column_stack([model.predict(x) for model in models]))

    return inputs.predict_in_blocks(predict, train)


def _boost(train: Dataset, x: Array, y: Array, seed: int) -> Steps[Any]:
    """Boost one target, for as many iterations as validation rows gain from."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    assert train.weights is not None
    weights, openmp = train.weights, _find_openmp()
    n_numbers = sum(not field.levels for field in train.fields)
    max_iterations = int(np.clip(_MAX_BOOSTED_TREES // _count_boosted_outputs(train), _MIN_ITERATIONS, _MAX_ITERATIONS))

    def grow(rows: Array, n_iterations: int, **validation: Array) -> Steps[Any]:
        # scikit-learn cannot bin a column that is all gaps.
        x_train = np.where(np.isnan(x[rows]).all(axis=0), 0, x[rows])
        model = (HistGradientBoostingClassifier if train.target.labels else HistGradientBoostingRegressor)(
            min_samples_leaf=int(np.clip(len(x) // _ROWS_PER_LEAF_ROW, _MIN_LEAF, _MAX_LEAF)),
            categorical_features=np.arange(x.shape[1]) >= n_numbers,
            early_stopping=bool(validation),
            n_iter_no_change=_PATIENCE,
            warm_start=True,
            random_state=seed,
        )
        per_round = max(1, max_iterations // _ROUNDS)
        for n_done in range(0, n_iterations, per_round):
            yield Step(caption="Boosting", progress=n_done / n_iterations)
            model.set_params(max_iter=min(n_iterations, n_done + per_round))
            with openmp.limit(limits=1):
                fit_quietly(model, x_train, y[rows], weights[rows] if np.ptp(weights) else None, **validation)
            if model.n_iter_ < model.max_iter:
                break
        return model

    every_row = np.arange(len(x))
    rows, held = inputs.split_for_validation(train.y_true, _VALIDATION_ONE_IN, seed)
    if len(x) < _MIN_ROWS_TO_VALIDATE or not len(held):
        return (yield from grow(every_row, min(_DEFAULT_ITERATIONS, max_iterations)))
    steps = grow(rows, max_iterations, X_val=x[held], y_val=y[held], sample_weight_val=weights[held])
    if len(x) > _MAX_ROWS_TO_REFIT:
        return (yield from steps)
    model = yield from scale_progress(0, 0.5, steps)
    return (yield from scale_progress(0.5, 1, grow(every_row, max(1, int(model.validation_score_.argmax())))))


def _count_boosted_outputs(dataset: Dataset) -> int:
    """Count the trees that each iteration adds. Two classes need only one."""
    return 1 if len(dataset.target.labels) == 2 else len(dataset.target.outputs)


def _find_openmp() -> Any:
    """Find scikit-learn's thread pool, to hold it to one thread: its threads spin, and crawl on a busy machine."""
    return ThreadpoolController().select(user_api="openmp")
