"""Preprocessing: one-hot encoding, imputation, warping and scaling, all fitted on the training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.fields import Field, check_no_infinity, extract_values
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_matrix, matrix_to_frame
from rbfstudio.data.inference.column_names import default_column_name
from rbfstudio.data.inference.missing_codes import replace_codes_with_nan
from rbfstudio.data.sources import Source, has_column_names, read_new_rows
from rbfstudio.data.table import Kind, Table, attach_format
from rbfstudio.data.warps import unwarp, warp
from rbfstudio.errors import StudioError, counted, quoted
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_BLOCK_ELEMENTS = 2**17
"""The numbers in one block of rows: 1 MiB of float64, which stays in the processor's cache."""

_MIN_BLOCK_ROWS = 64
"""A block has at least this many rows, however wide the table is."""

_MAX_SUM_OF_SQUARES = 1e300
"""Close to the largest float64, so that any number whose square could overflow exceeds it."""


@dataclass(frozen=True, eq=False)
class Encoder:
    """The fitted preprocessing that turns raw rows into a network's inputs.

    `read` converts raw rows to *values*, with one column per field. `encode` converts those to *inputs*. A number or
    a date gives one input. A category is one-hot encoded, with an input for each level that was kept; any other level
    counts as missing. Every array has one entry per input.

    Attributes
    ----------
    fields
        The input columns of the training table.
    offered
        The names of all the training table's columns except the targets. It is empty if the inputs were an array.
    sources
        The index of the field that the input's value v comes from.
    codes
        For a category, the level at which v is 1 and not 0. For a number or a date, −1.
    fill
        What replaces v where it is missing.
    offset, scale
        The input is (v − offset) / scale.
    pivot, softness
        Where softness is above 0, v is warped to asinh((v − pivot) / softness) before it is scaled.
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
    def used_fields(self) -> list[Field]:
        """The fields that give at least one input."""
        return [self.fields[i] for i in np.unique(self.sources)]

    @cached
    def kinds(self) -> dict[str, Kind]:
        """The kind and format with which to read each column of new rows, by name."""
        _, first_inputs = np.unique(self.sources, return_index=True)
        return {
            field.name: attach_format(field.kind, field.column_format.adapt_to_scale(typical))
            for field, typical in zip(self.used_fields, self.fill[first_inputs], strict=True)
        }

    def read(self, rows: Source) -> Array:
        """Convert raw rows to values, (rows, fields). A numeric array of that shape needs no parsing."""
        if not has_column_names(rows):
            rows = as_matrix(rows)
            if rows.shape[1] == len(self.fields) and rows.dtype != object and self._is_all_numeric:
                return replace_codes_with_nan(np.asarray(rows), self._missing_codes)
        return self._read_table(rows)

    @fork_safe
    def _read_table(self, rows: Source) -> Array:
        return extract_values(self.to_table(rows), self.fields, self.used_fields)

    def to_table(self, rows: Source) -> Table:
        """Convert raw rows to a table whose columns have the fields' names."""
        if has_column_names(rows):
            table = read_new_rows(rows, self.kinds)
            self._check_columns_not_shifted(table)
            if self.offered or all(table.find(field.name) for field in self.used_fields):
                return table
            rows = table.frame.to_numpy()  # The model was trained on an array, so it matches columns by position.
        matrix = as_matrix(rows)
        for names in ([field.name for field in self.fields], self.offered):
            if names and matrix.shape[1] == len(names):
                return read_new_rows(matrix_to_frame(matrix, names, self.kinds), self.kinds)
        raise StudioError(
            f"The model takes {counted(len(self.fields), 'input')} ({quoted(field.name for field in self.fields)}), "
            f"but these rows have {matrix.shape[1]}."
        )

    def find_unseen_levels(self, table: Table, values: Array) -> dict[Field, Array]:
        """Find the rows whose level the model did not learn.

        Parameters
        ----------
        table
            The new rows.
        values
            The same rows as `read` gives them, in which such a level is NaN.

        Returns
        -------
        A boolean mask of the rows, for each categorical field.
        """
        masks = {}
        for field, column in zip(self.fields, values.T, strict=True):
            if any(field.levels):
                cells = table.frame[table.column(field.name).name]
                masks[field] = field.is_unrecognised(cells, pl.Series(np.isnan(column))).to_numpy()
        return masks

    def is_observed(self, values: Array) -> Array:
        """Return a mask, (rows, inputs), that is True where an input is observed and False where it is imputed."""
        return np.asarray(~np.isnan(one_hot_encode(values, self.sources, self.codes)))

    def encode(self, values: Array) -> Array:
        """Convert values to inputs, (rows, inputs). If nothing needs to change, return the same array."""
        block_rows = rows_per_block(len(self.sources))
        if len(values) <= block_rows or (self._is_one_to_one and not self._has_scaling and not self._has_warping):
            return self._encode_block(values)
        # Blocks stay in the cache, and other threads can run between them.
        x = np.empty((len(values), len(self.sources)))
        for start in range(0, len(values), block_rows):
            x[start : start + block_rows] = self._encode_block(values[start : start + block_rows], start)
        return x

    def _encode_block(self, values: Array, first_row: int = 0) -> Array:
        """Encode consecutive rows. `first_row` is only needed to name the right row in an error."""
        x = values if self._is_one_to_one else one_hot_encode(values, self.sources, self.codes)
        if not is_complete_and_bounded(x):
            check_no_infinity(x, [self.fields[i].name for i in self.sources], first_row + np.arange(len(x)))
            x = np.where(np.isnan(x), self.fill, x)
        if self._has_warping:
            x = warp(x, self.pivot, self.softness)
        if self._has_scaling:
            x = np.subtract(x, self.offset, order="C")
            x /= self.scale
        return x

    def decode(self, x: Array) -> Array:
        """Convert inputs, such as centres, back to values. A category takes the level whose input is largest."""
        unscaled = unwarp(x * self.scale + self.offset, self.pivot, self.softness)
        values = np.full((len(x), len(self.fields)), np.nan)
        for source in np.unique(self.sources):
            inputs = np.flatnonzero(self.sources == source)
            if self.codes[inputs[0]] < 0:
                values[:, source] = unscaled[:, inputs[0]]
            else:
                values[:, source] = self.codes[inputs][unscaled[:, inputs].argmax(axis=1)]
        return values

    def _check_columns_not_shifted(self, table: Table) -> None:
        """Raise an error if a table with no header leaves out the target from among its inputs.

        Such columns are named by position, so those after the target would get the wrong names.
        """
        default_names = [default_column_name(i) for i in range(len(self.offered) + 1)]
        has_one_column_fewer = table.frame.columns == default_names[:-1]
        target_was_last = default_names[:-1] == list(self.offered)
        if has_one_column_fewer and not target_was_last and set(self.offered) < set(default_names):
            (target,) = set(default_names) - set(self.offered)
            raise StudioError(
                f"{table.name} has no header, and one column fewer than the training table. "
                f"Keep an empty column in the place of the target, '{target}'."
            )

    @cached
    def _missing_codes(self) -> dict[int, tuple[float, ...]]:
        return {i: field.column_format.missing for i, field in enumerate(self.fields) if field.column_format.missing}

    @cached
    def _is_all_numeric(self) -> bool:
        return all(field.kind == "number" for field in self.fields)

    @cached
    def _is_one_to_one(self) -> bool:
        """Whether each field is exactly one input, so that none is dropped or one-hot encoded."""
        return len(self.sources) == len(self.fields) and bool((self.codes < 0).all())

    @cached
    def _has_warping(self) -> bool:
        return bool(self.softness.any())

    @cached
    def _has_scaling(self) -> bool:
        return bool(self.offset.any() or (self.scale != 1).any())


@dataclass(frozen=True, eq=False)
class LazyInputs:
    """A lazy `encoder.encode(values)`, which encodes rows as they are indexed and so never holds them all."""

    encoder: Encoder
    values: Array

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the encoded array, (rows, inputs)."""
        return len(self.values), len(self.encoder.sources)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> Array:
        return self.encoder.encode(self.values[rows])


def forget_dropped_levels(fields: Sequence[Field], sources: Array, codes: Array) -> tuple[Field, ...]:
    """Erase the names of the levels that have no input. They are the user's data, which a model must not keep.

    `sources` and `codes` describe the inputs, as in `Encoder`.
    """
    return tuple(
        field.keep_levels(set(codes[sources == i].tolist())) if field.levels else field
        for i, field in enumerate(fields)
    )


def rows_per_block(input_count: int) -> int:
    """Return how many rows to process at a time, so that they stay in the cache."""
    return max(_MIN_BLOCK_ROWS, _BLOCK_ELEMENTS // input_count)


def is_complete_and_bounded(x: Array) -> bool:
    """Check, in one fast pass, that `x` has no NaN and no number whose square could overflow."""
    return bool(np.einsum("ij,ij->", x, x) < _MAX_SUM_OF_SQUARES)


def one_hot_encode(values: Array, sources: Array, codes: Array) -> Array:
    """Expand values, (rows, fields), to unscaled inputs, (rows, inputs), with `sources` and `codes` as in `Encoder`.

    Numbers are copied. A missing or unknown level gives NaN in all the inputs of its category.
    """
    x = values[:, sources]
    for source in np.unique(sources[codes >= 0]):
        inputs = np.flatnonzero(sources == source)
        is_level = values[:, source, None] == codes[inputs]
        x[:, inputs] = np.where(is_level.any(axis=1, keepdims=True), is_level, np.nan)
    return x
