"""From raw rows to a network's inputs. All that it knows, it learned from the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rbfstudio.data.examples import Examples
from rbfstudio.data.fields import Field, refuse_infinity, values_of
from rbfstudio.data.names import unnamed
from rbfstudio.data.sources import Source, as_matrix, has_names, named, new_rows
from rbfstudio.data.table import Kind, Table, known
from rbfstudio.data.warps import choose_warp, unwarp, warp
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.types import Array

Scale = Literal["standard", "warped", "range", "none"]

MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Encoder:
    """Input j is (v − offset[j]) / scale[j], where v comes from the field sources[j], or is fill[j] for a gap.
    Where softness[j] is above 0, v is first warped to asinh((v − pivot[j]) / softness[j]).

    For a number or a date, v is its value and codes[j] is −1. A category has an input for each level that it
    kept, where v is 1 for the level codes[j] and 0 for the other kept ones; any other level counts as a gap.
    """

    fields: tuple[Field, ...]
    offered: tuple[str, ...]
    sources: Array
    codes: Array
    fill: Array
    offset: Array
    scale: Array
    pivot: Array
    softness: Array

    @cached_property
    def used(self) -> list[Field]:
        return [self.fields[i] for i in np.unique(self.sources)]

    @property
    def kinds(self) -> dict[str, Kind]:
        return {field.name: known(field.kind, field.habit) for field in self.used}

    def read(self, rows: Source) -> Array:
        """Raw rows as values, (rows, fields). An array of just those is taken as it is."""
        if not has_names(rows):
            rows = as_matrix(rows)
            if rows.shape[1] == len(self.fields) and rows.dtype != object and self._numeric:
                return np.asarray(rows)
        return values_of(self.table(rows), self.fields, self.used)

    def table(self, rows: Source) -> Table:
        """Raw rows as a table whose columns bear the fields' names."""
        if has_names(rows):
            table = new_rows(rows, self.kinds)
            self._refuse_shifted(table)
            if self.offered or all(table.find(field.name) for field in self.used):
                return table
            rows = table.frame.to_numpy()  # The model was trained on an array, and knows its columns by place.
        matrix = as_matrix(rows)
        for names in ([field.name for field in self.fields], self.offered):
            if matrix.shape[1] == len(names) > 0:
                return new_rows(named(matrix, names), self.kinds)
        raise StudioError(
            f"The model takes {counted(len(self.fields), 'input')} ({quoted(field.name for field in self.fields)}), "
            f"but these rows have {matrix.shape[1]}."
        )

    def unseen(self, table: Table, values: Array) -> dict[str, Array]:
        """For each category, the rows of `table` whose level was not seen in training, given their `values`."""
        return {
            field.name: np.isnan(column) & table.frame[table.column(field.name).name].is_not_null().to_numpy()
            for field, column in zip(self.fields, values.T, strict=True)
            if field.levels and field in self.used
        }

    def encode(self, values: Array) -> Array:
        """Values as inputs, (rows, inputs). Where nothing needs doing, it is the same array."""
        x = values if self._direct else _expand(values, self.sources, self.codes)
        if not _tame(x):
            refuse_infinity(x, [self.fields[i].name for i in self.sources])
            x = np.where(np.isnan(x), self.fill, x)
        if self._warps:
            x = warp(x, self.pivot, self.softness)
        if self._scales:
            x = np.subtract(x, self.offset, order="C")
            x /= self.scale
        return x

    def decode(self, x: Array) -> Array:
        """Points of the input space, such as centres, as values. A category takes its likeliest level."""
        raw = unwarp(x * self.scale + self.offset, self.pivot, self.softness)
        values = np.full((len(x), len(self.fields)), np.nan)
        for source in np.unique(self.sources):
            own = np.flatnonzero(self.sources == source)
            values[:, source] = (
                raw[:, own[0]] if self.codes[own[0]] < 0 else self.codes[own][raw[:, own].argmax(axis=1)]
            )
        return values

    def _refuse_shifted(self, table: Table) -> None:
        """With no header, columns are named by place, so leaving out the target renames those after it."""
        places = [unnamed(i) for i in range(len(self.offered) + 1)]
        if table.frame.columns == places[:-1] != list(self.offered) and set(self.offered) < set(places):
            (target,) = set(places) - set(self.offered)
            raise StudioError(
                f"{table.name} has no header, and one column fewer than the training table. "
                f"Keep an empty column in the place of the target, '{target}'."
            )

    @cached_property
    def _numeric(self) -> bool:
        return all(field.kind == "number" for field in self.fields)

    @cached_property
    def _direct(self) -> bool:
        return len(self.sources) == len(self.fields) and bool((self.codes < 0).all())

    @cached_property
    def _warps(self) -> bool:
        return bool(self.softness.any())

    @cached_property
    def _scales(self) -> bool:
        return bool(self.offset.any() or (self.scale != 1).any())


def fit(examples: Examples, scaling: Scale) -> tuple[Encoder, list[str]]:
    """The encoder for these rows, and notes on what it leaves out or fills in."""
    sources, codes, notes = _choose_inputs(examples)
    direct = len(sources) == len(examples.fields) and (codes < 0).all()
    x = examples.values if direct else _expand(examples.values, sources, codes)
    if _tame(x):
        fill = np.einsum("ij->j", x) / len(x)
    else:
        refuse_infinity(examples.values, [field.name for field in examples.fields], examples.rows)
        fill = np.nanmean(x, axis=0)
        x = np.where(np.isnan(x), fill, x)
        gaps = {examples.fields[i].name: int(np.isnan(examples.values[:, i]).sum()) for i in np.unique(sources)}
        if gapped := [name for name in gaps if gaps[name]]:
            notes.append(f"Filled {counted(sum(gaps.values()), 'gap')} in {quoted(gapped)} with the column's average.")

    offset, scale = np.zeros(len(sources)), np.ones(len(sources))
    pivot, softness = np.zeros((2, len(sources)))
    if scaling == "warped":
        for j in np.flatnonzero(codes < 0):
            pivot[j], softness[j] = choose_warp(x[:, j])
        x = warp(x, pivot, softness)
        # The mean of a skewed column is far from typical of it; that of the warped one is not.
        fill = unwarp(x.mean(axis=0), pivot, softness)
    if scaling != "none":
        low, size = x.min(axis=0), np.ptp(x, axis=0)
        if scaling != "range":
            deviations = x - (mean := x.mean(axis=0))
            deviations /= size  # So that the squares of tiny numbers do not vanish.
            low, size = mean, size * np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(x))
        offset, scale = np.where(codes < 0, low, 0), np.where(codes < 0, size, 1)
    return Encoder(examples.fields, examples.offered, sources, codes, fill, offset, scale, pivot, softness), notes


def _choose_inputs(examples: Examples) -> tuple[Array, Array, list[str]]:
    inputs: list[tuple[int, int]] = []
    notes = []
    # The first rows nearly always settle that a column varies.
    varies = _varies(examples.values[:64])
    for i, field in enumerate(examples.fields):
        column = examples.values[:, i]
        if not (varies[i] or _varies(column)):
            notes.append(f"'{field.name}' is ignored: the same in every row.")
        elif field.kind != "category":
            inputs.append((i, -1))
        else:
            levels, rows = np.unique(column[~np.isnan(column)], return_counts=True)
            kept = np.sort(levels[np.argsort(-rows, kind="stable")[:MOST_LEVELS]])
            inputs += [(i, int(code)) for code in kept]
            if len(levels) > MOST_LEVELS:
                notes.append(f"Only the {MOST_LEVELS} commonest of the {len(levels):,} values of '{field.name}' count.")
    if not inputs:
        raise StudioError("There is nothing to learn from: the table has no input column whose values vary.")
    sources, codes = np.array(inputs).T
    return sources, codes, notes


def _varies(values: Array) -> Array:
    return np.asarray(np.fmax.reduce(values) > np.fmin.reduce(values))


def _tame(x: Array) -> bool:
    """Whether `x` has no gap and no enormous number, found in one quick pass."""
    return bool(np.einsum("ij,ij->", x, x) < 1e300)


def _expand(values: Array, sources: Array, codes: Array) -> Array:
    x = values[:, sources]
    for source in np.unique(sources[codes >= 0]):
        own = np.flatnonzero(sources == source)
        hits = values[:, source, None] == codes[own]
        x[:, own] = np.where(hits.any(axis=1, keepdims=True), hits, np.nan)
    return x
