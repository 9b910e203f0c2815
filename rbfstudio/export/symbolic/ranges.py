"""The steps of the range warnings, and their texts. Both the limits and the sentences are the model's own."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import sympy as sp

from rbfstudio.data.fields import Field
from rbfstudio.data.ranges import Ranges
from rbfstudio.export.symbolic.builder import HUGE, Builder
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.inputs import list_missing_conditions
from rbfstudio.export.symbolic.steps import VALUES, Step
from rbfstudio.model.model import Model
from rbfstudio.model.prediction_warnings import describe_outside_input, describe_outside_prediction
from rbfstudio.plugin.types import Array


def input_check_steps(builder: Builder, model: Model) -> Iterator[Step]:
    """Yield the step from `values` to `inputs_outside`."""
    builder, values = builder.with_prefix("CHECK_INPUT_"), sp.Symbol(VALUES)
    missing = [(0, condition) for condition in list_missing_conditions(builder, model.encoder.fields, values)]
    is_outside = _is_outside(builder, values, *model.input_ranges.get_limits())
    description = "1 marks an input that is well outside its training range. A missing value is never marked."
    yield builder.make_formula("inputs_outside", sp.Piecewise(*missing, (1, is_outside), (0, True)), description)


def output_check_steps(builder: Builder, model: Model) -> Iterator[Step]:
    """Yield the step from `outputs` to `outputs_outside`, unless the model predicts classes."""
    if not model.target.labels:
        limits = model.target_ranges.get_limits(signed=True)
        is_outside = _is_outside(builder.with_prefix("CHECK_OUTPUT_"), sp.Symbol("outputs"), *limits)
        description = "1 marks a prediction that is well outside its target's training range."
        yield builder.make_formula("outputs_outside", sp.Piecewise((1, is_outside), (0, True)), description)


def list_input_warnings(model: Model) -> list[str]:
    """Return the warning for each element of `inputs_outside`. It is empty for a column that is never marked."""
    return _list_warnings(describe_outside_input, model.encoder.fields, model.input_ranges)


def list_output_warnings(model: Model) -> list[str]:
    """Return the warning for each element of `outputs_outside`, of which a model of classes has none."""
    fields = () if model.target.labels else model.target.fields
    return _list_warnings(describe_outside_prediction, fields, model.target_ranges)


def _list_warnings(
    describe: Callable[[Field, float, float], str], fields: Sequence[Field], ranges: Ranges
) -> list[str]:
    """Describe each range but that of a constant column, which has no limits, and would give its cells away."""
    ends = zip(fields, ranges.low.tolist(), ranges.high.tolist(), strict=False)
    return [describe(field, low, high) if low < high else "" for field, low, high in ends]


def _is_outside(builder: Builder, value: Expression, floor: Array, ceiling: Array) -> Expression:
    """Return the condition that a value is beyond its limits, which are NaN where there are none."""
    lowest = builder.add_table("FLOOR", np.nan_to_num(floor, nan=-HUGE).clip(-HUGE, HUGE))
    highest = builder.add_table("CEILING", np.nan_to_num(ceiling, nan=HUGE).clip(-HUGE, HUGE))
    return (value < lowest) | (value > highest)
