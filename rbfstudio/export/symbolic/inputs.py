"""The steps of the encoder, from the columns' values to the network's inputs."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy as sp

from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.input_codes import CYCLES, GAP, LEVEL_SCORE
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.expressions import Expression, IsNaN
from rbfstudio.export.symbolic.steps import VALUES, Lookup, Step

Case = tuple[Expression, Expression]
"""A result and its condition. In a list of cases, the first whose condition holds decides."""


def encoder_steps(builder: Builder, encoder: Encoder) -> Iterator[Step]:
    """Yield the steps from `values` to the inputs `x`: imputation, one-hot and derived inputs, warping and scaling."""
    x, raw = sp.Symbol("x"), sp.Symbol(VALUES)
    builder.add_table("FILL", np.where(encoder.codes == GAP, 1.0, encoder.fill))
    if not np.array_equal(encoder.sources, np.arange(len(encoder.fields))):
        description = "Each input of the network takes its column's value."
        yield builder.make_gather("x", VALUES, "SOURCE", encoder.sources, description)
        raw = x
    level_counts = np.array([column.is_known_level.sum() for column in encoder.fields])[encoder.sources]
    if level_counts.any():
        builder.add_table("LEVELS", level_counts)
    if encoder.level_scores:
        yield from _score_steps(builder, encoder, raw)

    cases: list[Case] = []
    descriptions = []
    for list_cases in (_missing_cases, _cycle_cases, _gap_cases, _level_cases):
        new_cases, description = list_cases(builder, encoder, raw)
        cases += new_cases
        descriptions += [description] if new_cases and description else []
    yield builder.make_formula("x", sp.Piecewise(*cases), " ".join(descriptions))

    if encoder.softness.any():
        yield builder.make_warp("x", encoder.pivot, encoder.softness, "{}", "Skewed inputs are warped.")
    if encoder.offset.any() or (encoder.scale != 1).any():
        scaled = (x - builder.add_table("OFFSET", encoder.offset)) / builder.add_table("SCALE", encoder.scale)
        yield builder.make_formula("x", scaled, "The inputs are scaled.")


def list_missing_conditions(builder: Builder, columns: Sequence[Field], raw: Expression) -> list[Expression]:
    """Return the conditions under which a value of one of the `columns` is missing: it is NaN, or a code for that."""
    conditions = [IsNaN(raw)]
    missing_codes = [column.column_format.missing if column.kind == "number" else () for column in columns]
    for i in range(max(map(len, missing_codes))):
        table = [codes[i] if i < len(codes) else HUGE for codes in missing_codes]
        conditions.append(sp.Eq(raw, builder.add_table(f"MISSING{i + 1}", table)))
    return conditions


def _score_steps(builder: Builder, encoder: Encoder, raw: Expression) -> Iterator[Step]:
    """Yield the steps that end in `score`. All scores are in one table, whose first entry serves the other inputs."""
    is_score = encoder.codes == LEVEL_SCORE
    tables = [np.zeros(1), *(scores[~np.isnan(scores)] for scores in encoder.level_scores)]
    starts = np.zeros(len(is_score), int)
    starts[is_score] = np.cumsum(list(map(len, tables)))[:-1]
    builder.add_table("SCORES", np.concatenate(tables))
    start = builder.add_table("START", starts)
    has_score = (start > 0) & ~_is_unknown_level(raw)
    description = "A category with many levels is looked up in a table of each level's smoothed mean target."
    position = sp.Piecewise((0, IsNaN(raw)), (start + raw, has_score.to_nnf(False)), (0, True))
    yield builder.make_formula("position", position, description)
    yield builder.make_step("score", len(starts), Lookup("position", "SCORES"))


def _missing_cases(builder: Builder, encoder: Encoder, raw: Expression) -> tuple[list[Case], str]:
    """Return the cases of a missing value and of the codes that stand for one, and their description."""
    conditions = list_missing_conditions(builder, [encoder.fields[source] for source in encoder.sources], raw)
    cases = [(sp.Symbol("FILL"), condition) for condition in conditions]
    subject = "A missing value, or a code that stands for one," if len(cases) > 1 else "A missing value"
    return cases, f"{subject} is replaced by a typical value."


def _cycle_cases(builder: Builder, encoder: Encoder, raw: Expression) -> tuple[list[Case], str]:
    """Return the case of a date's cycles, if there are any, and its description. A cosine is a shifted sine."""
    frequencies, phases = np.zeros((2, len(encoder.codes)))
    for cycle in CYCLES:
        frequencies[np.isin(encoder.codes, (cycle.sine, cycle.cosine))] = 2 * np.pi / cycle.days
        phases[encoder.codes == cycle.cosine] = np.pi / 2
    if not frequencies.any():
        return [], ""
    frequency, phase = builder.add_table("FREQUENCY", frequencies), builder.add_table("PHASE", phases)
    names = ", ".join(cycle.name for cycle in CYCLES if cycle.sine in encoder.codes)
    return [(sp.sin(frequency * raw + phase), frequency > 0)], f"A date also gives sines and cosines ({names})."


def _gap_cases(builder: Builder, encoder: Encoder, raw: Expression) -> tuple[list[Case], str]:
    """Return the case of a missing indicator whose number or date is present, and the description of all indicators.

    A category's indicator needs no case: it is the one-hot input of a level that never occurs.
    """
    is_gap = encoder.codes == GAP
    if not is_gap.any():
        return [], ""
    is_numeric = np.array([not encoder.fields[source].levels for source in encoder.sources])
    marks = builder.add_table("MARKS_GAP", (is_gap & is_numeric).astype(int))
    return [(0, marks > 0)], "An input that marks a gap is 1 where its column is missing, and otherwise 0."


def _level_cases(builder: Builder, encoder: Encoder, raw: Expression) -> tuple[list[Case], str]:
    """Return the last cases, which are those of numbers and categories, and their description."""
    if "LEVELS" not in builder.tables:
        return [(raw, True)], ""
    # The one-hot inputs of a category need not cover its levels, which an export counts without the dropped ones.
    export_codes = np.full(len(encoder.codes), -1)
    for i in np.flatnonzero(encoder.codes >= 0):
        export_codes[i] = encoder.fields[encoder.sources[i]].is_known_level[: encoder.codes[i]].sum()
    cases = [(raw, sp.Eq(sp.Symbol("LEVELS"), 0)), (sp.Symbol("FILL"), _is_unknown_level(raw))]
    if encoder.level_scores:
        cases.append((sp.Symbol("score"), sp.Symbol("START") > 0))
    cases += [(1, sp.Eq(raw, builder.add_table("CODE", export_codes))), (0, True)]
    levels = "each common level" if encoder.level_scores else "each level"
    description = f"A category has an input for {levels}: 1 for its own, 0 for the others."
    return cases, f"{description} An unknown code counts as a missing value."


def _is_unknown_level(raw: Expression) -> Expression:
    return (raw < 0) | (raw >= sp.Symbol("LEVELS")) | sp.Ne(raw, sp.floor(raw))
