"""Writing and reading the scores in a project's file: those of its runs, its sweep and its comparison."""

from collections.abc import Sequence
from dataclasses import fields
from typing import get_args

import numpy as np

from rbfstudio.data.targets import Target
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model import archive
from rbfstudio.model.recipe import COST_RANGE, Recipe
from rbfstudio.model.records import read_target
from rbfstudio.model.schema import as_record, read_dataclass, read_floats, read_indices, read_value, require
from rbfstudio.project.state import Study, StudyKind

_SCORE_FIELDS = [field.name for field in fields(Score) if field.name not in ("target", "new_clumps")]
_MAX_PROBABILITY = 1.001  # Above 1, to allow for rounding in float32.


def write_score(score: Score) -> archive.Record:
    """Convert a score to a record. Its target and its score on new clumps are saved apart."""
    return {name: getattr(score, name) for name in _SCORE_FIELDS}


def read_score(saved: archive.Record, target: Target) -> Score:
    """Read a score's record, checking each array against the others and the target."""
    arrays = {"rows": read_indices(saved, "rows", None)}
    rows, classes, targets = len(arrays["rows"]), len(target.labels), len(target.names)
    require(rows, "a score has no rows")
    for key, low in (("truth", -1), ("predicted", 0), ("guessed", 0)):
        if classes:
            arrays[key] = read_indices(saved, key, rows, low=low, below=classes)
        else:
            arrays[key] = read_floats(saved, key, rows, targets)
    for key in ("probabilities", "linear_probabilities"):
        if saved.get(key) is not None:
            arrays[key] = read_floats(saved, key, rows, classes, low=0, high=_MAX_PROBABILITY)
    if saved.get("weights") is not None:
        arrays["weights"] = read_floats(saved, "weights", rows, low=0)
        require(arrays["weights"].min() > 0, "a scored row has no weight")
    if saved.get("groups") is not None:
        # Only which rows share a group matters, and a huge number would size an array.
        arrays["groups"] = np.unique(read_indices(saved, "groups", rows), return_inverse=True)[1]
    if saved.get("rises") is not None:
        arrays["rises"] = read_floats(saved, "rises", len(saved["inputs"]), targets, unchecked=True)
    if saved.get("pure_error") is not None:
        arrays["pure_error"] = read_floats(saved, "pure_error", targets, low=0)
    score = read_dataclass(Score, saved, target=target, **arrays)
    least, most = COST_RANGE
    has_sound_costs = len(score.costs) in (0, classes) and all(least <= cost <= most for cost in score.costs)
    require(has_sound_costs, "a score's costs do not fit its classes")
    for level, held, error, width in score.intervals:
        is_complete = not classes and len(held) == len(error) == len(width) == targets
        is_in_range = all(0 <= share <= 1 for share in (level, *held, *error)) and min(width, default=0) >= 0
        require(is_complete and is_in_range, "the record of the intervals does not fit the targets")
    return score


def write_study(writer: archive.Writer, kind: StudyKind, study: Study, splits: Sequence[Split]) -> None:
    """Write a sweep or a comparison. Its split is saved as an index into the project's `splits`."""
    trials = study.trials
    record = {
        "varied": trials.varied,
        "values": list(trials.scores),
        "skipped": trials.skipped,
        "target": as_record(trials.scores[trials.best].target),
        "recipe": study.recipe.settings(),
        "revision": study.revision,
        "split": splits.index(study.split),
    }
    writer.put(kind, record)
    for i, score in enumerate(trials.scores.values()):
        writer.put(f"{kind}/{i}/score", write_score(score))


def read_studies(reader: archive.Reader, splits: Sequence[Split]) -> dict[StudyKind, Study]:
    """Read the sweep and the comparison, if the file has them."""
    return {kind: _read_study(reader, kind, splits) for kind in get_args(StudyKind) if reader.has(kind)}


def _read_study(reader: archive.Reader, kind: StudyKind, splits: Sequence[Split]) -> Study:
    saved = reader.get(kind)
    values = read_value(saved, "values", list[bool | int | float | str | None])
    require(0 < len(values) == len(set(values)), f"the {kind} has no values, or repeats one")
    split = read_value(saved, "split", int)
    require(0 <= split < len(splits), f"the {kind} names a split that the project does not have")
    target = read_target(saved)
    scores = {value: read_score(reader.get(f"{kind}/{i}/score"), target) for i, value in enumerate(values)}
    trials = Trials(read_value(saved, "varied", str), scores, read_value(saved, "skipped", tuple[str, ...]))
    recipe = Recipe.from_settings(read_value(saved, "recipe", dict[str, object]))
    return Study(trials, recipe, read_value(saved, "revision", int), splits[split])
