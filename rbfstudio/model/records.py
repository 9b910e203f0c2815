"""Reading the encoder, the target and the network of a saved model, and checking that they are consistent.

A file may be damaged, so every shape and range is checked before the value is used.
"""

import json
from functools import lru_cache

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.network import Network
from rbfstudio.core.tail import PolynomialTail
from rbfstudio.data.encoder import Encoder, forget_dropped_levels
from rbfstudio.data.fields import Field
from rbfstudio.data.table import ColumnFormat, is_polars_pattern
from rbfstudio.data.targets import Target
from rbfstudio.model.archive import Record
from rbfstudio.model.schema import ABOVE_ZERO, read_dataclass, read_floats, read_indices, read_value, require
from rbfstudio.plugin.basis import FINGERPRINT_RADII, SIGNATURE_RADII
from rbfstudio.plugin.choices import Tail
from rbfstudio.plugin.versions import SavedBasis

MAX_DISTANCE = 1e153
"""The square of a distance much beyond this overflows."""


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
    codes = read_indices(record, "codes", n_inputs, low=-1)
    n_levels = np.array([len(field.levels) for field in fields])[sources]
    is_category = np.array([field.kind == "category" for field in fields])[sources]
    # The input of a category has the code of one of its levels. Any other input has no levels, and the code -1.
    is_consistent = (codes < n_levels) & ((codes >= 0) == is_category) & (is_category == (n_levels > 0))
    require(n_inputs and is_consistent.all(), "the inputs do not fit their fields")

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


def read_network(record: Record, encoder: Encoder, n_outputs: int, file: str) -> Network:
    """Read the network of a model's record, and check that it fits the encoder and the number of outputs.

    The plugin of its basis need not be installed. `file` is the name to use in messages about that plugin.
    """
    n_inputs = len(encoder.sources)
    fingerprint = (
        read_floats(record, "fingerprint", len(FINGERPRINT_RADII), unchecked=True) if "fingerprint" in record else None
    )
    basis = SavedBasis(
        read_value(record, "basis", str),
        read_floats(record, "signature", len(SIGNATURE_RADII), unchecked=True),
        fingerprint,
        file,
    )

    centres = read_floats(record, "centres", None, n_inputs, low=-MAX_DISTANCE, high=MAX_DISTANCE)
    n_units = len(centres)
    projection = None if record["projection"] is None else read_floats(record, "projection", n_inputs, None)
    n_dimensions = n_inputs if projection is None else projection.shape[1]
    require(n_dimensions, "'projection' is empty")
    has_width_per_dimension = np.ndim(record.get("widths", 0)) == 2
    widths_shape = (n_units, n_dimensions) if has_width_per_dimension else (n_units,)
    widths = read_floats(record, "widths", *widths_shape, low=ABOVE_ZERO)
    hidden = HiddenLayer.single(centres, widths, basis, projection, read_value(record, "normalised", bool))

    tail = build_tail(read_value(record, "tail", Tail), encoder)
    coefficients = read_floats(record, "coefficients", n_units + tail.n_columns, n_outputs)
    target_std = read_floats(record, "spread", n_outputs, low=0)
    return Network(hidden, tail, coefficients, target_std, read_value(record, "sharpness", float | None))


def build_tail(name: Tail, encoder: Encoder) -> PolynomialTail:
    """Build the tail of this name on an encoder's inputs. Its terms follow from these two, so files need no more."""
    categories = np.where(encoder.codes >= 0, encoder.sources, -1)
    return PolynomialTail(name, len(categories), categories)


@lru_cache
def _read_column_format(json_text: str) -> ColumnFormat:
    """Read a column format from its JSON. The result is cached, because thousands of fields may share one format."""
    return read_dataclass(ColumnFormat, json.loads(json_text))
