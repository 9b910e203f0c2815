"""The columns that an export takes, and made-up rows with which to check it."""

from dataclasses import replace

import numpy as np

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.warps import unwarp
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array


def input_columns(encoder: Encoder) -> list[Field]:
    """The fields, each category with only the levels that count. A level's code is its place among those."""
    return [
        replace(field, levels=tuple(field.levels[code] for code in _kept(encoder, i)))
        for i, field in enumerate(encoder.fields)
    ]


def made_up_rows(model: Model, count: int) -> tuple[Array, Array]:
    """Rows near the network's centres but on none, as an export's values, and the model's outputs for them.

    The last has a gap, if another column is left to fill.
    """
    encoder, centres, rng = model.encoder, model.network.centres, np.random.default_rng(0)
    if len(centres) < 2:
        typical = encoder.encode(np.full((1, len(encoder.fields)), np.nan))
        x = typical + rng.normal(size=(count, typical.shape[1]))
    else:
        starts, ends = rng.permutation(len(centres))[np.arange(2 * count).reshape(2, -1) % len(centres)]
        x = 0.8 * centres[starts] + 0.2 * centres[ends]
        x += 0.1 * centres.std(axis=0) * rng.normal(size=x.shape)
    raw = unwarp(x * encoder.scale + encoder.offset, encoder.pivot, encoder.softness)
    values, own = np.full((2, count, len(encoder.fields)), np.nan)
    for i in np.unique(encoder.sources):
        if len(kept := _kept(encoder, i)):
            values[:, i] = rng.integers(len(kept), size=count)
            own[:, i] = kept[values[:, i].astype(int)]
        else:
            column = raw[:, np.searchsorted(encoder.sources, i)]
            digits = 0 if encoder.fields[i].kind == "date" else 3 - int(np.log10(np.ptp(column) or 1))
            values[:, i] = own[:, i] = [round(number, digits) for number in column.tolist()]
    if len(encoder.used) > 1:
        values[-1, encoder.sources[0]] = own[-1, encoder.sources[0]] = np.nan
    return values, model.respond(own)


def spread_of(model: Model) -> Array:
    """What an error in each output is measured against. A target that never varies has only its size."""
    spread = model.network.spread
    return np.where(spread > 0, spread, np.maximum(abs(model.baseline), 1))


def _kept(encoder: Encoder, source: int) -> Array:
    return np.asarray(encoder.codes[(encoder.sources == source) & (encoder.codes >= 0)])
