"""Writing and reading the encoder of a saved model, and reading its target.

A file may be damaged, so every shape and range is checked before the value is used.
"""

import json
from functools import lru_cache

import numpy as np

from rbfstudio.core.tail import PolynomialTail
from rbfstudio.data.encoder import Encoder, forget_dropped_levels
from rbfstudio.data.fields import Field
from rbfstudio.data.input_codes import GAP, LEVEL_SCORE, LOWEST_CODE, NUMBER
from rbfstudio.data.table import ColumnFormat, is_polars_pattern
from rbfstudio.data.targets import Target
from rbfstudio.model.archive import Record
from rbfstudio.model.schema import ABOVE_ZERO, as_record, read_dataclass, read_floats, read_indices, read_value, require
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.types import Array

MAX_DISTANCE = 1e153
"""The square of a distance much beyond this overflows."""

_ENCODER_ARRAYS = ("sources", "codes", "fill", "offset", "scale", "pivot", "softness")


def write_encoder(encoder: Encoder) -> Record:
    """Convert an encoder to the plain values and arrays that are saved in a file."""
    return {
        "fields": [as_record(field) for field in encoder.fields],
        "offered": encoder.offered,
        **{name: getattr(encoder, name) for name in _ENCODER_ARRAYS},
        **{f"level_scores{i}": scores for i, scores in enumerate(encoder.level_scores)},
        "score_names": encoder.score_names,
    }


def read_encoder(record: Record) -> Encoder:
    """Read and check the encoder of a model's record."""
    fields = tuple(
        read_dataclass(Field, field, column_format=_read_column_format(json.dumps(field["habit"])))
        for field in record["fields"]
    )
    require(len({field.name for field in fields}) == len(fields), "two inputs have the same name")
    require(not any(is_polars_pattern(field.name) for field in fields), "an input has a name that no column can have")

    sources = read_indices(record, "sources", None, below=len(fields))
    n_inputs = len(sources)
    codes = read_indices(record, "codes", n_inputs, low=LOWEST_CODE)
    n_levels = np.array([len(field.levels) for field in fields])[sources]
    kinds = np.array([field.kind for field in fields])[sources]
    is_category = kinds == "category"
    suits_kind = np.select(
        [(codes >= 0) | (codes == LEVEL_SCORE), codes == NUMBER, codes == GAP],
        [is_category, ~is_category, True],
        default=kinds == "date",
    )
    is_consistent = suits_kind & (codes < n_levels) & (is_category == (n_levels > 0))
    require(n_inputs and is_consistent.all() and (np.diff(sources) >= 0).all(), "the inputs do not fit their fields")

    scored = sources[codes == LEVEL_SCORE]
    level_scores = tuple(_read_level_scores(record, f"level_scores{i}", fields[j]) for i, j in enumerate(scored))
    score_names = read_value(record, "score_names", tuple[str, ...])
    require(len(score_names) in (0, len(scored)), "'score_names' does not fit the inputs")

    return Encoder(
        fields=forget_dropped_levels(fields, sources, codes),  # Format 1 kept the names of dropped levels.
        offered=read_value(record, "offered", tuple[str, ...]),
        sources=sources,
        codes=codes,
        fill=read_floats(record, "fill", n_inputs),
        offset=read_floats(record, "offset", n_inputs),
        scale=read_floats(record, "scale", n_inputs, low=ABOVE_ZERO),
        pivot=read_floats(record, "pivot", n_inputs),
        softness=read_floats(record, "softness", n_inputs, low=0),
        level_scores=level_scores,
        score_names=score_names,
    )


def read_target(record: Record) -> Target:
    """Read and check the target of a model's record."""
    target: Target = read_value(record, "target", Target)
    names, labels = target.names, target.labels
    require(not any(map(is_polars_pattern, names)), "a target has a name that no column can have")
    require(len(target.column_formats) in (0, len(names)), "'habits' does not fit the targets")
    if labels:
        has_one_label_type = len({type(label) for label in labels}) == 1
        is_valid = len(names) == 1 and len(labels) > 1 and has_one_label_type
    else:
        is_valid = len(names) > 0
    require(is_valid and len(set(labels or names)) == len(target.outputs), "'target' is not valid")
    return target


def build_tail(name: Tail, encoder: Encoder) -> PolynomialTail:
    """Build the tail of this name on an encoder's inputs. Its terms follow from these two, so files need no more."""
    categories = np.where((encoder.codes >= 0) | (encoder.codes == GAP), encoder.sources, -1)
    return PolynomialTail(name, len(categories), categories)


def _read_level_scores(record: Record, key: str, field: Field) -> Array:
    """Read one table of scores. Only a level that was dropped may have NaN."""
    scores = read_floats(record, key, len(field.levels), unchecked=True)
    is_valid = (abs(scores) <= MAX_DISTANCE) | (np.isnan(scores) & ~field.is_known_level)
    require(is_valid.all(), f"'{key}' holds NaN, or a number out of range")
    return scores


@lru_cache
def _read_column_format(json_text: str) -> ColumnFormat:
    """Read a column format from its JSON. The result is cached, because thousands of fields may share one format."""
    return read_dataclass(ColumnFormat, json.loads(json_text))
