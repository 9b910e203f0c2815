"""Detecting columns that say which patient, animal or other subject a row belongs to."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.inference.column_names import (
    IDENTIFIER_PATTERN,
    STABLE_CATEGORY_PATTERN,
    SUBJECT_CODE_PATTERN,
    SUBJECT_PATTERN,
    name_matches,
)

_MIN_SUBJECTS_CLEAR_NAME = 4
"""The fewest distinct labels under a name that leaves no doubt, such as `patient_id`."""

_MIN_SUBJECTS_LIKELY_NAME = 15
"""The fewest distinct labels under a name that only suggests subjects, such as `sample_id`."""

_MIN_SUBJECTS_OTHER_NAME = 20
"""The fewest distinct labels under any other name, where the targets are the only evidence."""

_MIN_REPEATS, _MIN_REPEATED_FRACTION = 20, 0.25
"""The targets count as evidence only if this many rows, and this fraction of all rows, repeat a label."""

_MAX_DISAGREEMENT = 0.1
"""How often two rows of one subject may differ in their target, relative to how often any two rows do."""

_SAMPLED_LABELS = 20
"""This many labels are checked for digits."""


def identifies_subjects(cells: pl.Series, targets: Sequence[pl.Series] = ()) -> bool:
    """Return whether a column identifies subjects that have several rows each.

    Its name may show that. Otherwise it must hold many labels that each determine the `targets`: a model would then
    memorise the labels, and learn nothing about a new subject.
    """
    if name_matches(cells.name, SUBJECT_CODE_PATTERN):
        min_subjects = _MIN_SUBJECTS_CLEAR_NAME
    elif name_matches(cells.name, SUBJECT_PATTERN):
        # A few words with no digits, under the name `subject`, are more likely to be school subjects.
        is_numbered = cells.head(_SAMPLED_LABELS).cast(pl.String).str.contains(r"\d").all()
        min_subjects = _MIN_SUBJECTS_CLEAR_NAME if is_numbered else _MIN_SUBJECTS_LIKELY_NAME
    elif name_matches(cells.name, IDENTIFIER_PATTERN) and not name_matches(cells.name, STABLE_CATEGORY_PATTERN):
        min_subjects = _MIN_SUBJECTS_LIKELY_NAME
    else:
        return (
            cells.dtype == pl.String
            and bool(targets)
            and not name_matches(cells.name, STABLE_CATEGORY_PATTERN)
            and _has_repeated_labels(cells, _MIN_SUBJECTS_OTHER_NAME)
            and all(_determines_target(cells, target) for target in targets)
        )
    is_code = cells.dtype == pl.String or (cells.dtype.is_numeric() and (cells == cells.floor()).all())
    return is_code and _has_repeated_labels(cells, min_subjects)


def _has_repeated_labels(cells: pl.Series, min_distinct: int) -> bool:
    """Return whether a column has at least `min_distinct` labels, and repeats at least one of them."""
    labels = cells.drop_nulls()
    return min_distinct <= labels.n_unique() < len(labels)


def _determines_target(labels: pl.Series, target: pl.Series) -> bool:
    """Return whether rows with the same label nearly always have the same target."""
    rows = pl.DataFrame({"label": labels, "target": target}).drop_nulls().sort("label")
    same_label = (rows["label"][1:] == rows["label"][:-1]).to_numpy()
    target_differs = (rows["target"][1:] != rows["target"][:-1]).to_numpy()
    if same_label.sum() < max(_MIN_REPEATS, _MIN_REPEATED_FRACTION * len(rows)):
        return False
    frequencies = rows["target"].unique_counts().to_numpy() / len(rows)
    gini_impurity = 1 - np.square(frequencies).sum()  # This is the probability that two random rows differ.
    return bool(target_differs[same_label].mean() < _MAX_DISAGREEMENT * gini_impurity)
