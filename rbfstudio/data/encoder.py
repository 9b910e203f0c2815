"""Preprocessing: one-hot encoding, imputation, warping and scaling, all fitted on the training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.data.cycles import encode_cycle
from rbfstudio.data.fields import Field, check_no_infinity, extract_values
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.frames import as_matrix, matrix_to_frame
from rbfstudio.data.inference.column_names import default_column_name
from rbfstudio.data.inference.missing_codes import replace_codes_with_nan
from rbfstudio.data.input_codes import CYCLES_BY_CODE, GAP, LEVEL_SCORE, NUMBER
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
    a date gives one input. A category is one-hot encoded, and a level that was not kept counts as missing. These *main*
    inputs may be followed by *derived* ones, which `input_codes.py` lists, and a field may have only derived inputs.
    Every array has one entry per input.

    Attributes
    ----------
    fields
        The input columns of the training table.
    offered
        The names of all the training table's columns except the targets. It is empty if the inputs were an array.
    sources
        The index of the field that the input's value v comes from, in increasing order.
    codes
        For a category, the level at which v is 1 and not 0. Otherwise one of the negative `input_codes`.
    fill
        What replaces v where it is missing. A `GAP` input is never missing. If it is its field's only input, this is
        the one value that the field had.
    offset, scale
        The input is (v − offset) / scale.
    pivot, softness
        Where softness is above 0, v is warped to asinh((v − pivot) / softness) before it is scaled.
    level_scores
        For each `LEVEL_SCORE` input in order, v at each level, (levels,). It is NaN for a level that was not kept.
    score_names
        What each of those scores is, such as `typical sales`.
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
    level_scores: tuple[Array, ...] = ()
    score_names: tuple[str, ...] = ()

    @cached
    def is_number(self) -> Array:
        """A mask of the inputs that hold their column's own number or date."""
        return np.asarray(self.codes == NUMBER)

    @cached
    def is_main(self) -> Array:
        """A mask of the inputs that hold their column's own number, date or level, and so are not derived."""
        return np.asarray(self.codes >= NUMBER)

    @cached
    def lone_gaps(self) -> Array:
        """The indices of the `GAP` inputs that are their field's only input."""
        return np.flatnonzero((self.codes == GAP) & (np.bincount(self.sources)[self.sources] == 1))

    def name_input(self, index: int) -> str:
        """Name an input for people, such as `age`, `site = north` or `age is missing`."""
        field, code = self.fields[int(self.sources[index])], int(self.codes[index])
        if code >= 0:
            return f"{field.name} = {field.levels[code]}"
        if code == GAP:
            return f"{field.name} is missing"
        if code == LEVEL_SCORE:
            name = self.score_names[self._score_indices[index]] if self.score_names else "typical target"
            return f"{field.name}: {name}"
        if cycle := CYCLES_BY_CODE.get(code):
            return f"{field.name}: {cycle.name} ({'sine' if code == cycle.sine else 'cosine'})"
        return field.name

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
        x = self.expand(values)
        return np.asarray(~np.isnan(x) & ((self.codes != GAP) | (x == 0)))

    def find_missing(self, values: Array, source: int) -> Array:
        """Return a mask of the rows in which the field `source` is missing, or has a level that was not kept."""
        field, column = self.fields[source], values[:, source]
        return np.asarray(_look_up(field.is_known_level, column) != 1 if field.levels else np.isnan(column))

    def look_up_scores(self, values: Array, index: int) -> Array:
        """Return each row's unscaled value of the `LEVEL_SCORE` input `index`, or NaN where it has none."""
        return _look_up(self.level_scores[self._score_indices[index]], values[:, self.sources[index]])

    def expand(self, values: Array) -> Array:
        """Convert values to unscaled inputs, (rows, inputs), with NaN for those that are to be filled in."""
        if self._is_one_to_one:
            return values
        x = values[:, self.sources]
        for source, inputs in self._category_inputs.items():
            is_level = values[:, source, None] == self.codes[inputs]
            x[:, inputs] = np.where(self.find_missing(values, source)[:, None], np.nan, is_level)
        if not self.is_main.all():
            gaps = self.codes == GAP
            x[:, gaps] = np.isnan(x[:, gaps])
            for i in self._score_indices:
                x[:, i] = self.look_up_scores(values, i)
            for i in np.flatnonzero(self.codes < LEVEL_SCORE).tolist():
                x[:, i] = encode_cycle(values[:, self.sources[i]], self.codes[i])
        return x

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
        x = self.expand(values)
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
        """Convert inputs, such as centres, back to values.

        A number or a date comes from its main input. A category takes the level whose one-hot input is largest or,
        where a level without one is likelier, the level with the nearest scores. A value is missing only if its field
        has no input, or has only a `GAP` input, which is above ½.
        """
        unscaled = unwarp(x * self.scale + self.offset, self.pivot, self.softness)
        values = np.full((len(x), len(self.fields)), np.nan)
        values[:, self.sources[self.is_number]] = unscaled[:, self.is_number]
        gaps = self.lone_gaps
        values[:, self.sources[gaps]] = np.where(unscaled[:, gaps] > 0.5, np.nan, self.fill[gaps])
        for source, inputs in self._category_inputs.items():
            one_hots, scores = inputs[self.codes[inputs] >= 0], inputs[self.codes[inputs] == LEVEL_SCORE]
            if len(one_hots):
                values[:, source] = self.codes[one_hots][unscaled[:, one_hots].argmax(axis=1)]
            others = np.setdiff1d(np.flatnonzero(self.fields[source].is_known_level), self.codes[one_hots])
            if len(scores) and len(others):
                shares = unscaled[:, one_hots]
                rows = 1 - shares.sum(axis=1) > shares.max(axis=1, initial=0)
                values[rows, source] = self._find_nearest_levels(x[rows], scores, others)
        return values

    def _find_nearest_levels(self, x: Array, inputs: Array, levels: Array) -> Array:
        """For each row of `x`, return the one of `levels` that is nearest in the `LEVEL_SCORE` inputs `inputs`."""
        from scipy.spatial import KDTree  # It is slow to import, and predicting does not need it.

        scores = np.column_stack([self.level_scores[self._score_indices[i]][levels] for i in inputs])
        _, nearest = KDTree((scores - self.offset[inputs]) / self.scale[inputs]).query(x[:, inputs])
        return np.asarray(levels[nearest])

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
    def _category_inputs(self) -> dict[int, Array]:
        """The indices of each category's inputs, by the index of its field."""
        sources, starts, counts = np.unique(self.sources, return_index=True, return_counts=True)
        return {
            source: np.arange(start, start + count)
            for source, start, count in zip(sources.tolist(), starts, counts, strict=True)
            if self.fields[source].levels
        }

    @cached
    def _score_indices(self) -> dict[int, int]:
        """Each `LEVEL_SCORE` input's index in `level_scores`, by its index among the inputs."""
        return {index: i for i, index in enumerate(np.flatnonzero(self.codes == LEVEL_SCORE).tolist())}

    @cached
    def _missing_codes(self) -> dict[int, tuple[float, ...]]:
        return {i: field.column_format.missing for i, field in enumerate(self.fields) if field.column_format.missing}

    @cached
    def _is_all_numeric(self) -> bool:
        return all(field.kind == "number" for field in self.fields)

    @cached
    def _is_one_to_one(self) -> bool:
        """Whether each field is exactly one input, so that none is dropped or one-hot encoded."""
        return len(self.sources) == len(self.fields) and bool(self.is_number.all())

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

    `sources` and `codes` describe the inputs, as in `Encoder`. A category with derived inputs is left as it is.
    """
    derived = set(sources[codes < NUMBER].tolist())
    return tuple(
        field.keep_levels(set(codes[sources == i].tolist())) if field.levels and i not in derived else field
        for i, field in enumerate(fields)
    )


def rows_per_block(input_count: int) -> int:
    """Return how many rows to process at a time, so that they stay in the cache."""
    return max(_MIN_BLOCK_ROWS, _BLOCK_ELEMENTS // input_count)


def is_complete_and_bounded(x: Array) -> bool:
    """Check, in one fast pass, that `x` has no NaN and no number whose square could overflow."""
    return bool(np.einsum("ij,ij->", x, x) < _MAX_SUM_OF_SQUARES)


def _look_up(table: Array, column: Array) -> Array:
    """Return the entry of `table`, (levels,), for each level code in `column`, or NaN where there is no such level."""
    is_level = (column >= 0) & (column < len(table))
    return np.where(is_level, table[np.where(is_level, column, 0).astype(np.intp)], np.nan)
