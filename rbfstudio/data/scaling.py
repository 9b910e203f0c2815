"""Learning an encoder from the training rows, a block at a time so that no copy of them is made."""

from collections.abc import Iterator

import numpy as np

from rbfstudio.data.dataset import Dataset
from rbfstudio.data.encoder import Encoder, block_height, expand, forget_dropped_levels, is_tame
from rbfstudio.data.fields import refuse_infinity
from rbfstudio.data.notes import Note
from rbfstudio.data.warps import choose_warp, unwarp, warp
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.choices import Scale
from rbfstudio.plugin.types import Array

MAX_LEVELS = 200


def fit(dataset: Dataset, scaling: Scale) -> tuple[Encoder, list[Note]]:
    """The encoder for these rows, and notes on what it leaves out or fills in."""
    sources, codes, notes = _choose_inputs(dataset)
    values, rows = dataset.values, len(dataset)
    direct = len(sources) == len(dataset.fields) and (codes < 0).all()
    offset, pivot, softness = np.zeros((3, len(sources)))
    scale, height = np.ones(len(sources)), block_height(len(sources))
    blocks = [values[first : first + height] for first in range(0, rows, height)]

    def raw() -> Iterator[Array]:
        return iter(blocks) if direct else (expand(block, sources, codes) for block in blocks)

    def prepared() -> Iterator[Array]:
        """Filled, warped and transposed: NumPy is far faster along many rows than across a few inputs."""
        for x in raw():
            x = x if tame else np.where(np.isnan(x), fill, x)
            yield np.ascontiguousarray((warp(x, pivot, softness) if softness.any() else x).T)

    if tame := all(map(is_tame, raw())):
        fill = sum((np.einsum("ij->j", x) for x in raw()), offset) / rows
    else:
        refuse_infinity(values, [field.name for field in dataset.fields], dataset.rows)
        fill = np.divide(*np.sum([(np.nansum(x, axis=0), (x == x).sum(axis=0)) for x in raw()], axis=0))
        gaps = {dataset.fields[i].name: int(np.isnan(values[:, i]).sum()) for i in np.unique(sources)}
        if gapped := [name for name in gaps if gaps[name]]:
            notes.append(
                Note(
                    "filled-gaps",
                    f"Filled {counted(sum(gaps.values()), 'gap')} in {quoted(gapped)} with the column's average.",
                )
            )

    for j in np.flatnonzero(codes < 0) if scaling == "warped" else ():
        pivot[j], softness[j] = choose_warp(np.nan_to_num(values[:, sources[j]], nan=fill[j]))
    if scaling != "none":
        lows, highs, sums = np.stack([(x.min(axis=1), x.max(axis=1), x.sum(axis=1)) for x in prepared()], axis=1)
        low, size, mean = lows.min(axis=0), highs.max(axis=0) - lows.min(axis=0), sums.sum(axis=0) / rows
        if scaling != "range":
            # Divided first, so that the squares of tiny numbers do not vanish.
            deviations = ((x - mean[:, None]) / size[:, None] for x in prepared())
            low, size = mean, size * np.sqrt(sum(np.einsum("ij,ij->i", x, x) for x in deviations) / rows)
        offset, scale = np.where(codes < 0, low, 0), np.where(codes < 0, size, 1)
        if scaling == "warped":  # The mean of a skewed column is far from typical of it; that of the warped one is not.
            fill = unwarp(mean, pivot, softness)
    fields = forget_dropped_levels(dataset.fields, sources, codes)
    return Encoder(fields, dataset.offered, sources, codes, fill, offset, scale, pivot, softness), notes


def _choose_inputs(dataset: Dataset) -> tuple[Array, Array, list[Note]]:
    inputs: list[tuple[int, int]] = []
    notes = []
    # The first rows nearly always settle that a column varies.
    varies = _varies(dataset.values[:64])
    for i, field in enumerate(dataset.fields):
        column = dataset.values[:, i]
        if not (varies[i] or _varies(column)):
            notes.append(Note("ignored-column", f"'{field.name}' is ignored: the same in every row."))
        elif field.kind != "category":
            inputs.append((i, -1))
        else:
            levels, rows = np.unique(column[~np.isnan(column)], return_counts=True)
            kept = np.sort(levels[np.argsort(-rows, kind="stable")[:MAX_LEVELS]])
            inputs += [(i, int(code)) for code in kept]
            if len(levels) > MAX_LEVELS:
                notes.append(
                    Note(
                        "dropped-levels",
                        f"Only the {MAX_LEVELS} commonest of the {len(levels):,} values of '{field.name}' count.",
                    )
                )
    if not inputs:
        raise StudioError("There is nothing to learn from: the table has no input column whose values vary.")
    sources, codes = np.array(inputs).T
    return sources, codes, notes


def _varies(values: Array) -> Array:
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))
