"""Columns that say which patient, animal or other subject a row is of."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rbfstudio.data.inference.column_names import IDENTIFIER, KINDS_OF_THING, SUBJECT, SUBJECT_CODE, suggests

_MIN_CODES, _MIN_NAMES, _MIN_UNNAMED = 4, 15, 20
"""The fewest subjects: where the column's name leaves no doubt, where it suggests them, and under any other name."""

_MAX_DISAGREEMENT = 0.1
"""How much the rows of one subject may differ in their target, as a share of how much any two rows do."""


def identifies_subjects(cells: pl.Series, answers: Sequence[pl.Series] = ()) -> bool:
    """Whether a column gives the same label to several rows of each subject.

    Its name may show that. Otherwise it must hold many labels that each settle the `answers`: a model would then
    learn the labels by heart, and nothing about a new subject.
    """
    if suggests(cells.name, SUBJECT_CODE):
        fewest = _MIN_CODES
    elif suggests(cells.name, SUBJECT):  # A few words under `subject` are more likely those taught at a school.
        numbered = cells.head(20).cast(pl.String).str.contains(r"\d").all()
        fewest = _MIN_CODES if numbered else _MIN_NAMES
    elif suggests(cells.name, IDENTIFIER) and not suggests(cells.name, KINDS_OF_THING):
        fewest = _MIN_NAMES
    else:
        is_label = cells.dtype == pl.String and bool(answers) and not suggests(cells.name, KINDS_OF_THING)
        return is_label and _recurs(cells, _MIN_UNNAMED) and all(_settles(cells, target) for target in answers)
    is_code = cells.dtype == pl.String or (cells.dtype.is_numeric() and (cells == cells.floor()).all())
    return is_code and _recurs(cells, fewest)


def _recurs(cells: pl.Series, fewest: int) -> bool:
    labels = cells.drop_nulls()
    return fewest <= labels.n_unique() < len(labels)


def _settles(labels: pl.Series, target: pl.Series) -> bool:
    """Whether rows with the same label nearly always have the same target."""
    rows = pl.DataFrame({"label": labels, "target": target}).drop_nulls().sort("label")
    same_label = (rows["label"][1:] == rows["label"][:-1]).to_numpy()
    differs = (rows["target"][1:] != rows["target"][:-1]).to_numpy()
    if same_label.sum() < max(_MIN_UNNAMED, len(rows) / 4):
        return False
    shares = rows["target"].unique_counts().to_numpy() / len(rows)
    return bool(differs[same_label].mean() < _MAX_DISAGREEMENT * (1 - np.square(shares).sum()))
