"""Choosing which inputs each column of the training rows gives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rbfstudio.data.cycles import choose_cycle_codes
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.input_codes import GAP, LEVEL_SCORE, NUMBER
from rbfstudio.data.level_scores import choose_scored_targets, fit_level_scores
from rbfstudio.data.notes import Note
from rbfstudio.errors import StudioError
from rbfstudio.plugin.types import Array

MAX_LEVELS = 200
"""Without derived inputs, a category gets an input for at most this many levels, the most frequent ones."""

MAX_UNSCORED_LEVELS = 32
"""With derived inputs, a category with more levels is target encoded, and at most this many are one-hot encoded."""

_MIN_ONE_HOT_SHARE = 0.01
"""A level of a target-encoded category needs this share of the rows to get an input of its own."""

_MIN_ROWS = 3
"""A score of fewer rows would give away a row's target, and fewer gaps show no pattern."""

_QUICK_CHECK_ROWS = 64
"""A column that varies nearly always does so in its first rows, so those are checked first."""


def choose_inputs(dataset: Dataset, derive: bool, targets: Array | None) -> tuple[Encoder, list[Note]]:
    """Drop constant columns and the rarest levels and, with `derive`, add the derived inputs.

    Returns
    -------
    An encoder that does not scale and fills gaps with 0, and notes on what it leaves out.
    """
    values, fields = dataset.values, list(dataset.fields)
    inputs: list[tuple[int, int]] = []
    notes: list[Note] = []
    varies_early = _varies(values[:_QUICK_CHECK_ROWS])
    gap_counts = np.isnan(values).sum(axis=0) if derive else np.zeros(len(fields), int)
    for i, field in enumerate(dataset.fields):
        column = values[:, i]
        codes: list[int] = []
        level_notes: list[Note] = []
        if field.kind == "category":
            fields[i], codes, level_notes = _choose_levels(field, column, derive)
            if level_notes and derive:
                gap_counts[i] = np.isin(column, np.flatnonzero(fields[i].is_known_level), invert=True).sum()
        elif varies_early[i] or _varies(column):
            codes = [NUMBER]
            if derive and field.kind == "date":
                codes += choose_cycle_codes(column[~np.isnan(column)])
        if _MIN_ROWS <= gap_counts[i] <= len(values) - _MIN_ROWS:
            codes.append(GAP)
        if not codes:
            fields[i] = fields[i].keep_levels(())
            reason = "its values are too rare to learn" if level_notes else "it is the same in every row"
            level_notes = [Note("ignored-column", f"'{field.name}' is ignored: {reason}.")]
        notes += level_notes
        inputs += [(i, code) for code in codes]
    if not inputs:
        raise StudioError("There is nothing to learn from: the table has no input column whose values vary.")
    return _make_unscaled_encoder(dataset, fields, inputs, targets), notes


def _choose_levels(field: Field, column: Array, derive: bool) -> tuple[Field, list[int], list[Note]]:
    """Return a category with only its kept levels named, its input codes, and a note if levels were dropped."""
    levels, counts = np.unique(column[~np.isnan(column)].astype(int), return_counts=True)
    by_frequency = np.argsort(-counts, kind="stable")
    if derive and len(levels) > MAX_UNSCORED_LEVELS:
        kept = levels[counts >= _MIN_ROWS]
        frequent = by_frequency[:MAX_UNSCORED_LEVELS]
        frequent = frequent[counts[frequent] >= max(_MIN_ROWS, _MIN_ONE_HOT_SHARE * len(column))]
        codes = [*np.sort(levels[frequent]).tolist(), LEVEL_SCORE]
    else:
        kept = np.sort(levels[by_frequency[:MAX_LEVELS]])
        codes = kept.tolist()
    notes = []
    if len(kept) < len(levels):
        text = f"Only the {len(kept):,} commonest of the {len(levels):,} values of '{field.name}' are used."
        notes.append(Note("dropped-levels", text))
    return field.keep_levels(set(kept.tolist())), codes if len(kept) > 1 else [], notes


def _make_unscaled_encoder(
    dataset: Dataset, fields: Sequence[Field], inputs: list[tuple[int, int]], targets: Array | None
) -> Encoder:
    """Make the encoder of these (source, code) pairs. Each `LEVEL_SCORE` becomes one input for each scored target."""
    sources, codes = np.array(inputs).T
    scored_sources = sources[codes == LEVEL_SCORE]
    scored_targets = choose_scored_targets(dataset, targets) if len(scored_sources) else {}
    repeats = np.where(codes == LEVEL_SCORE, len(scored_targets), 1)
    fill, offset, pivot, softness = np.zeros((4, repeats.sum()))
    sources, codes = sources.repeat(repeats), codes.repeat(repeats)
    encoder = Encoder(tuple(fields), dataset.offered, sources, codes, fill, offset, offset + 1, pivot, softness)
    tables = tuple(
        fit_level_scores(dataset.values[:, source], fields[source].is_known_level, y, dataset.weights)
        for source in scored_sources
        for y in scored_targets.values()
    )
    return replace(encoder, level_scores=tables, score_names=tuple(scored_targets) * len(scored_sources))


def _varies(values: Array) -> Array:
    """Return whether each column has at least two different values, ignoring NaN."""
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))
