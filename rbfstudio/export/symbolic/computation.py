"""The translation of a model into symbolic steps, from the columns' values to everything that an export answers.

Every export format prints these steps, so each piece of a model's logic is described only here and in the modules that
this one calls: `inputs.py`, `network.py` with `units.py`, `classes.py`, `intervals.py` and `ranges.py`.
"""

from collections.abc import Callable
from dataclasses import replace

from rbfstudio.export.symbolic.builder import Builder
from rbfstudio.export.symbolic.classes import decision_steps, probability_steps
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.inputs import encoder_steps
from rbfstudio.export.symbolic.intervals import interval_steps, level_steps
from rbfstudio.export.symbolic.network import link_steps, sum_steps
from rbfstudio.export.symbolic.ranges import input_check_steps, output_check_steps
from rbfstudio.export.symbolic.steps import LEVEL, VALUES, Computation
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.model.model import Model
from rbfstudio.plugin.basis import Basis


def build_computation(model: Model) -> Computation:
    """Translate a model into the steps that compute one row's prediction, intervals and range warnings."""
    builder = _make_builder(model)
    computation = _build_prediction(builder, model, trace_basis)
    if model.intervals:
        computation = replace(
            computation,
            level_steps=tuple(level_steps(builder, model.intervals)),
            interval_steps=tuple(interval_steps(builder, model.intervals, model.network.link)),
        )
    return replace(
        computation,
        input_check_steps=tuple(input_check_steps(builder, model)),
        output_check_steps=tuple(output_check_steps(builder, model)),
    )


def build_prediction(model: Model, trace: Callable[[Basis], Expression]) -> Computation:
    """Translate a model into only the steps of its prediction. `trace` gives the formula of each basis."""
    return _build_prediction(_make_builder(model), model, trace)


def _make_builder(model: Model) -> Builder:
    return Builder({VALUES: len(model.encoder.fields), LEVEL: 1})


def _build_prediction(builder: Builder, model: Model, trace: Callable[[Basis], Expression]) -> Computation:
    computation = Computation(
        builder.tables,
        input_steps=tuple(encoder_steps(builder, model.encoder)),
        sum_steps=tuple(sum_steps(builder, model.network, trace, "sums")),
        link_steps=tuple(link_steps(builder, model.network.link, "sums", "outputs")),
    )
    if not model.target.labels:
        return computation
    return replace(
        computation,
        probability_steps=tuple(probability_steps(builder, model.network)),
        decision_steps=tuple(decision_steps(builder, model.class_costs)),
    )
