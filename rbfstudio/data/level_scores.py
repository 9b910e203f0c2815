"""Target encoding: each level of a category is scored by its mean target, shrunk towards the mean of all rows.

A level with n rows and the mean target ȳ scores μ + n (ȳ − μ) / (n + m). Here μ is the mean of all rows, and m is the
variance within levels over the variance between them (empirical Bayes).
"""

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.input_codes import LEVEL_SCORE
from rbfstudio.plugin.types import Array

_MAX_SCORED_CLASSES = 8
"""A category gets a score for at most this many classes, the most frequent ones."""

_FOLDS = 10

_MIN_SMOOTHING, _MAX_SMOOTHING = 1e-3, 1e3
"""The bounds of m, in rows. They keep it positive and finite where either variance is estimated as 0."""


def choose_scored_targets(dataset: Dataset, targets: Array | None) -> dict[str, Array]:
    """Return the columns to average by level, each by the name of its score."""
    columns = _name_targets(dataset, targets)
    if not dataset.target.labels:
        return columns
    names = list(columns)
    counts = np.bincount(dataset.y_true, minlength=len(names))
    classes = [1] if len(names) == 2 else np.sort(np.argsort(-counts, kind="stable")[:_MAX_SCORED_CLASSES])
    return {names[i]: columns[names[i]] for i in classes}


def fit_level_scores(column: Array, is_known: Array, y: Array, weights: Array | None) -> Array:
    """Compute the score of each level, (levels,).

    Parameters
    ----------
    column
        Each row's level code, or NaN.
    is_known
        A mask of the levels to score. The others get NaN.
    y, weights
        Each row's target and sample weight.
    """
    rows, levels, row_weights = _select_known_rows(column, is_known, weights)
    mean, smoothing = _estimate_prior(levels, y[rows], row_weights)
    sums, counts = (np.bincount(levels, row_weights * term, len(is_known)) for term in (y[rows] - mean, 1))
    return np.where(is_known, mean + sums / (counts + smoothing), np.nan)


def encode_cross_fitted(
    encoder: Encoder, dataset: Dataset, rng: np.random.Generator, targets: Array | None = None
) -> Array:
    """Encode the training rows so that no row's level scores average its own target (cross-fitting).

    The rows fall into ten random folds, and each is scored from the other nine. All folds share μ and m, since a μ
    for each fold would tell the folds apart by their targets.

    Parameters
    ----------
    encoder, dataset
        The encoder, and the rows that it was fitted on.
    rng
        Draws the folds.
    targets
        As given to `fit_encoder`.

    Returns
    -------
    The inputs, (rows, inputs). All but the level scores are those of `encoder.encode`.
    """
    x = encoder.encode(dataset.values)
    if not encoder.level_scores:
        return x
    columns = _name_targets(dataset, targets)
    folds = rng.permutation(len(dataset)) % _FOLDS
    for i, name in zip(np.flatnonzero(encoder.codes == LEVEL_SCORE), encoder.score_names, strict=True):
        source = encoder.sources[i]
        is_known = encoder.fields[source].is_known_level
        rows, levels, row_weights = _select_known_rows(dataset.values[:, source], is_known, dataset.weights)
        y = columns[name][rows]
        mean, smoothing = _estimate_prior(levels, y, row_weights)
        cells = levels * _FOLDS + folds[rows]
        sums, counts = (
            np.bincount(levels, term)[levels] - np.bincount(cells, term)[cells]
            for term in (row_weights * (y - mean), row_weights)
        )
        x[rows, i] = (mean + sums / (counts + smoothing) - encoder.offset[i]) / encoder.scale[i]
    return x


def _name_targets(dataset: Dataset, targets: Array | None) -> dict[str, Array]:
    """Return each output's column of `targets`, or of the dataset's own, by the name of its score."""
    matrix = dataset.to_target_matrix() if targets is None else targets
    prefix = "share of" if dataset.target.labels else "typical"
    return {f"{prefix} {output}": y for output, y in zip(dataset.target.outputs, matrix.T, strict=True)}


def _select_known_rows(column: Array, is_known: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """Return the indices of the rows that have a known level, their levels, and their weights scaled to average 1."""
    rows = np.flatnonzero(np.isin(column, np.flatnonzero(is_known)))
    row_weights = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].mean()
    return rows, column[rows].astype(np.intp), row_weights


def _estimate_prior(levels: Array, y: Array, weights: Array) -> tuple[float, float]:
    """Estimate μ and m, the latter by the method of moments in a one-way random-effects ANOVA."""
    mean = float(np.average(y, weights=weights))
    _, levels = np.unique(levels, return_inverse=True)
    counts = np.bincount(levels, weights)
    deviations = np.bincount(levels, weights * (y - mean)) / counts
    within = weights @ (y - mean - deviations[levels]) ** 2 / max(len(y) - len(counts), 1)
    excess = counts @ deviations**2 - (len(counts) - 1) * within
    if excess <= 0 or len(counts) < 2:
        return mean, _MAX_SMOOTHING
    between = excess / (len(y) - counts @ counts / len(y))
    return mean, float(np.clip(within / between, _MIN_SMOOTHING, _MAX_SMOOTHING))
