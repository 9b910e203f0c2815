"""From raw rows to a network's inputs. All that it knows, it learned from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, refuse_infinity, values_of
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_matrix, named
from rbfstudio.data.inference.column_names import unnamed
from rbfstudio.data.inference.missing_codes import blank_codes
from rbfstudio.data.sources import Source, has_names, new_rows
from rbfstudio.data.table import Kind, Table, known
from rbfstudio.data.warps import unwarp, warp
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array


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

    @cached
    def used(self) -> list[Field]:
        return [self.fields[i] for i in np.unique(self.sources)]

    @cached
    def kinds(self) -> dict[str, Kind]:
        """The kinds with which new rows are read."""
        typical = self.fill[np.unique(self.sources, return_index=True)[1]]
        return {
            f.name: known(f.kind, f.column_format.beside(value)) for f, value in zip(self.used, typical, strict=True)
        }

    def read(self, rows: Source) -> Array:
        """Raw rows as values, (rows, fields). An array of just those is taken as it is."""
        if not has_names(rows):
            rows = as_matrix(rows)
            if rows.shape[1] == len(self.fields) and rows.dtype != object and self._numeric:
                return blank_codes(np.asarray(rows), self._missing_codes)
        return self._read_table(rows)

    @fork_safe
    def _read_table(self, rows: Source) -> Array:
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
                return new_rows(named(matrix, names, self.kinds), self.kinds)
        raise StudioError(
            f"The model takes {counted(len(self.fields), 'input')} ({quoted(field.name for field in self.fields)}), "
            f"but these rows have {matrix.shape[1]}."
        )

    def unseen(self, table: Table, values: Array) -> dict[Field, Array]:
        """For each category, the rows of `table` whose level was not learned, given their `values`."""
        return {
            field: field.unplaced(table.frame[table.column(field.name).name], pl.Series(np.isnan(column))).to_numpy()
            for field, column in zip(self.fields, values.T, strict=True)
            if any(field.levels)
        }

    def usable(self, values: Array) -> Array:
        """Whether each input has a value of its own, and not a stand-in for a missing one: (rows, inputs)."""
        return np.asarray(~np.isnan(expand(values, self.sources, self.codes)))

    def encode(self, values: Array) -> Array:
        """Values as inputs, (rows, inputs). Where nothing needs doing, it is the same array."""
        height = block_height(len(self.sources))
        if len(values) <= height or (self._direct and not self._scales and not self._warps):
            return self._encode(values)
        # In blocks, which stay in the cache, and between which other threads can run.
        x = np.empty((len(values), len(self.sources)))
        for first in range(0, len(values), height):
            x[first : first + height] = self._encode(values[first : first + height], first)
        return x

    def _encode(self, values: Array, first: int = 0) -> Array:
        x = values if self._direct else expand(values, self.sources, self.codes)
        if not is_tame(x):
            refuse_infinity(x, [self.fields[i].name for i in self.sources], first + np.arange(len(x)))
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

    @cached
    def _missing_codes(self) -> dict[int, tuple[float, ...]]:
        return {i: field.column_format.missing for i, field in enumerate(self.fields) if field.column_format.missing}

    @cached
    def _numeric(self) -> bool:
        return all(field.kind == "number" for field in self.fields)

    @cached
    def _direct(self) -> bool:
        return len(self.sources) == len(self.fields) and bool((self.codes < 0).all())

    @cached
    def _warps(self) -> bool:
        return bool(self.softness.any())

    @cached
    def _scales(self) -> bool:
        return bool(self.offset.any() or (self.scale != 1).any())


@dataclass(frozen=True, eq=False)
class Encoded:
    """Stands for `encoder.encode(values)` where that is only ever read some rows at a time, and so need not be held."""

    encoder: Encoder
    values: Array

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), len(self.encoder.sources)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> Array:
        return self.encoder.encode(self.values[rows])


def forget_dropped_levels(fields: Sequence[Field], sources: Array, codes: Array) -> tuple[Field, ...]:
    """The fields without the names of the levels that have no input. Those are cells, which a model must not keep."""
    return tuple(
        field.keeping(set(codes[sources == i].tolist())) if field.levels else field for i, field in enumerate(fields)
    )


def block_height(inputs: int) -> int:
    """The rows to work on at a time: few enough to stay in the cache."""
    return max(64, 2**17 // inputs)


def is_tame(x: Array) -> bool:
    """Whether `x` has no gap and no enormous number, found in one quick pass."""
    return bool(np.einsum("ij,ij->", x, x) < 1e300)


def expand(values: Array, sources: Array, codes: Array) -> Array:
    x = values[:, sources]
    for source in np.unique(sources[codes >= 0]):
        own = np.flatnonzero(sources == source)
        hits = values[:, source, None] == codes[own]
        x[:, own] = np.where(hits.any(axis=1, keepdims=True), hits, np.nan)
    return x
