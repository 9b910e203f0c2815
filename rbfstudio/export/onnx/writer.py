"""Exporting a model as an ONNX graph."""

import json
import re
import unicodedata
from functools import partial, reduce

import numpy as np
import sympy as sp
from onnx import TensorProto, ValueInfoProto, helper

from rbfstudio.data.fields import Field
from rbfstudio.data.inference.kinds import PADDING
from rbfstudio.data.inference.labels import ignores_case, label_key
from rbfstudio.data.table import make_unique_name
from rbfstudio.export.columns import list_input_columns
from rbfstudio.export.onnx.operators import GraphBuilder
from rbfstudio.export.printing import format_headline, format_remark
from rbfstudio.export.symbolic.computation import build_computation
from rbfstudio.export.symbolic.ranges import list_input_warnings, list_output_warnings
from rbfstudio.export.symbolic.steps import (
    LEVEL,
    VALUES,
    Computation,
    Distances,
    Formula,
    Gather,
    Lookup,
    Product,
    Reduce,
    SortedCumulativeSum,
    Step,
)
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_DOUBLE = TensorProto.DOUBLE
_SPACE = f"[{re.escape(PADDING.replace(chr(0), ''))}]"
"""A regular expression for one character of the padding around a label."""
_LEVELS_PER_PATTERN = 200
"""A regular expression for thousands of levels would exhaust the memory that ONNX Runtime allows it."""


def render(model: Model) -> bytes:
    """Return a serialised ONNX model that maps raw inputs to `prediction` and the others in docs/exports.md."""
    forward_pass, columns = build_computation(model), list_input_columns(model.encoder)
    column_names = [column.name for column in columns]
    # Generated names start with more underscores than any column's name does, so that the two cannot collide.
    max_underscores = max(len(name) - len(name.lstrip("_")) for name in column_names)
    graph = GraphBuilder(prefix="_" * (max_underscores + 1))

    inputs = _add_inputs(graph, columns)
    _add_tables(graph, forward_pass)
    if model.intervals:
        graph.tensors[LEVEL] = graph.add_constant([DEFAULT_LEVEL], LEVEL)
    for step in forward_pass:
        graph.tensors[step.name] = _add_step(graph, step, forward_pass)
    outputs = _add_outputs(graph, model, column_names)

    if any(column.kind == "category" for column in columns):  # Matching text needs a later opset.
        opsets, ir_version = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 2)], 9
    else:
        opsets, ir_version = [helper.make_opsetid("", 17)], 8
    onnx_model = helper.make_model(
        helper.make_graph(graph.nodes, "rbf", inputs, outputs, graph.constants),
        opset_imports=opsets,
        ir_version=ir_version,
        producer_name="RBF Studio",
        doc_string=f"{format_headline(model)} {format_remark(model)}".strip(),
    )
    metadata = {
        "inputs": column_names,
        "targets": model.target.names,
        "classes": model.target.labels,
        "costs": None if model.class_costs is None else model.class_costs.tolist(),
        "level": DEFAULT_LEVEL if model.intervals else None,
        "input_warnings": list_input_warnings(model),
        "prediction_warnings": list_output_warnings(model),
    }
    helper.set_model_props(onnx_model, {name: json.dumps(value) for name, value in metadata.items()})
    return bytes(onnx_model.SerializeToString())


def _add_inputs(graph: GraphBuilder, columns: list[Field]) -> list[ValueInfoProto]:
    """Declare the graph's inputs: one matrix of numbers or, if there is a category, one tensor for each column."""
    if all(column.kind != "category" for column in columns):
        graph.tensors[VALUES] = "inputs"
        return [helper.make_tensor_value_info("inputs", _DOUBLE, ["rows", len(columns)])]
    inputs, numeric_tensors = [], []
    for column in columns:
        if column.kind == "category":
            inputs.append(helper.make_tensor_value_info(column.name, TensorProto.STRING, ["rows", 1]))
            numeric_tensors.append(_add_level_codes(graph, column))
        else:
            inputs.append(helper.make_tensor_value_info(column.name, _DOUBLE, ["rows", 1]))
            numeric_tensors.append(column.name)
    graph.tensors[VALUES] = graph.add_node("Concat", *numeric_tensors, axis=1)
    return inputs


def _add_tables(graph: GraphBuilder, forward_pass: Computation) -> None:
    """Add the tables as constants, except the centres and widths, which the distance step stores in its own form."""
    skipped = set()
    for step in forward_pass:
        if isinstance(step.operation, Distances):
            skipped |= {step.operation.centres, step.operation.widths}
    for name, values in forward_pass.tables.items():
        if name not in skipped:
            graph.tensors[name] = graph.add_constant(values.astype(float), name)


def _add_outputs(graph: GraphBuilder, model: Model, column_names: list[str]) -> list[ValueInfoProto]:
    """Declare the graph's outputs, under names that no input column has."""

    def add_output(name: str, tensor: str, *row_shape: int, dtype: int = _DOUBLE) -> ValueInfoProto:
        shape = graph.add_constant([-1, *row_shape])
        reshaped = graph.add_node("Reshape", tensor, shape, name=make_unique_name(name, column_names))
        return helper.make_tensor_value_info(reshaped, dtype, ["rows", *row_shape])

    def add_marks(name: str, vector: str, *row_shape: int) -> ValueInfoProto:
        marks = graph.add_node("Cast", graph.tensors[vector], to=TensorProto.BOOL)
        return add_output(name, marks, *row_shape, dtype=TensorProto.BOOL)

    target, input_marks = model.target, add_marks("inputs_outside", "inputs_outside", len(column_names))
    if not target.labels:
        row_shape = [len(target.names)] if len(target.names) > 1 else []
        ends = ("low", "high") if model.intervals else ()
        return [
            add_output("prediction", graph.tensors["outputs"], *row_shape),
            input_marks,
            add_marks("prediction_outside", "outputs_outside", *row_shape),
            *(add_output(f"prediction_{end}", graph.tensors[end], *row_shape) for end in ends),
        ]
    labels = target.classes.astype(object) if target.classes.dtype.kind == "U" else target.classes
    best_label = graph.add_gather(graph.add_constant(labels), graph.tensors["best"])
    return [
        add_output("prediction", best_label, dtype=helper.np_dtype_to_tensor_dtype(labels.dtype)),
        add_output("probabilities", graph.tensors["probabilities"], len(labels)),
        input_marks,
    ]


def _add_level_codes(graph: GraphBuilder, column: Field) -> str:
    """Add the nodes that turn a category's text into its code, or into −1 if it is not a known level.

    An exact spelling is tried first, and then the looser match of `label_key`.
    """
    exact_code = graph.add_node(
        "LabelEncoder",
        column.name,
        domain="ai.onnx.ml",
        keys_strings=["", *column.levels],
        values_int64s=list(range(-1, len(column.levels))),
    )
    # ONNX cannot trim text or change its case, but it can match a regular expression. To need few of those, there is
    # one for each binary digit of code + 1, which matches all the levels that have that digit set.
    loose_code = graph.add_constant(-1)
    for bit in range(len(column.levels).bit_length()):
        levels = [column.levels[code] for code in column.codes_by_key.values() if (code + 1) & 2**bit]
        if levels:
            matches = _add_level_match(graph, column.name, levels)
            bit_value = graph.add_node("Where", matches, graph.add_constant(2**bit), graph.add_constant(0))
            loose_code = graph.add_node("Add", loose_code, bit_value)
    has_no_exact_match = graph.add_node("Less", exact_code, graph.add_constant(0))
    codes = graph.add_node("Where", has_no_exact_match, loose_code, exact_code)
    return graph.add_node("Cast", codes, to=_DOUBLE)


def _add_level_match(graph: GraphBuilder, texts: str, levels: list[str]) -> str:
    """Add the nodes that test whether each of the `texts` is a spelling of one of the `levels`."""
    matches = []
    for start in range(0, len(levels), _LEVELS_PER_PATTERN):
        spellings = "|".join(map(_make_level_pattern, levels[start : start + _LEVELS_PER_PATTERN]))
        matches.append(graph.add_node("RegexFullMatch", texts, pattern=f"{_SPACE}*(?:{spellings}){_SPACE}*"))
    return reduce(partial(graph.add_node, "Or"), matches)


def _make_level_pattern(level: str) -> str:
    """Return a regular expression for the spellings that have the same `label_key` as this level."""
    key = label_key(level)
    if number := re.fullmatch(r"(-?)0*([0-9]*)(?:\.([0-9]+))?", key):
        minus, whole, fraction = number.groups()
        sign = minus or r"\+?"
        digits = rf"0*{whole}\.{fraction}0*" if fraction else rf"0*{whole or 0}(?:\.0*)?"
        boolean_spelling = {"1": "|(?i:true)", "0": "|(?i:false)"}.get(key, "")
        return sign + digits + boolean_spelling
    unicode_forms = dict.fromkeys(unicodedata.normalize(form, text) for form in ("NFC", "NFD") for text in (level, key))
    spellings = "|".join(f"{_SPACE}+".join(map(re.escape, text.split())) for text in unicode_forms)
    return f"(?i:{spellings})" if ignores_case(level) else spellings


def _add_step(graph: GraphBuilder, step: Step, forward_pass: Computation) -> str:
    """Add the nodes for one step, and return the tensor of its result, whose shape is (rows, elements)."""
    if isinstance(step.operation, Formula):
        tensor = graph.add_expression(step.operation.expression)
        if step.operation.expression.free_symbols:
            return tensor
        # Only a basis can be constant, and it still needs a value for each row and unit.
        return graph.add_node("Expand", tensor, graph.add_node("Shape", graph.tensors["r2"]))
    operand = graph.tensors[step.operation.operand]
    match step.operation:
        case Gather(_, indices):
            return graph.add_gather(operand, graph.tensors[indices], axis=1)
        case Lookup(_, table):
            return graph.add_gather(graph.tensors[table], operand)
        case Product(_, matrix):
            return graph.add_node("MatMul", operand, graph.tensors[matrix])
        case Distances(_, centres, widths, is_narrow):
            add_distances = _add_distances_by_subtraction if is_narrow else _add_distances_by_product
            return add_distances(graph, operand, forward_pass.tables[centres], forward_pass.tables[widths])
        case Reduce(_, "sum"):
            return graph.add_node("ReduceSum", operand, graph.add_constant([1]))
        case Reduce(_, "min" | "max" as reduction):
            # ReduceMin and ReduceMax are avoided because the two opsets give them their axes in different ways.
            one, is_max = graph.add_constant([1]), int(reduction == "max")
            return graph.add_node("TopK", operand, one, outputs=2, axis=1, largest=is_max)
        case Reduce(_, reduction):
            index = graph.add_node("ArgMax" if reduction == "argmax" else "ArgMin", operand, axis=1)
            return graph.add_node("Cast", index, to=_DOUBLE)
        case SortedCumulativeSum():
            largest_first = graph.add_node("TopK", operand, graph.add_constant([step.size]), outputs=2, axis=1)
            return graph.add_node("CumSum", largest_first, graph.add_constant(1))


def _add_distances_by_product(graph: GraphBuilder, points: str, centres: Array, widths: Array) -> str:
    """Add the squared distances as one matrix product: r² = −2x·t/σ² + ‖x‖²/σ² + ‖t‖²/σ², for centres t.

    The origin is first moved among the centres, where cancellation loses the fewest digits.
    """
    origin = np.median(centres, axis=0)
    t = centres - origin
    precision = widths**-2.0
    x = graph.add_node("Sub", points, graph.add_constant(origin))
    squares = graph.add_node("Mul", x, x)
    if widths.shape[1] == 1:
        squares = graph.add_node("ReduceSum", squares, graph.add_constant([1]))
    features = graph.add_node("Concat", x, squares, axis=1)
    matrix = graph.add_constant(np.column_stack([-2 * t * precision, precision]).T)
    offsets = graph.add_constant((t * t * precision).sum(axis=1))
    return graph.add_node("Abs", graph.add_node("Gemm", features, matrix, offsets))


def _add_distances_by_subtraction(graph: GraphBuilder, points: str, centres: Array, widths: Array) -> str:
    """Add the squared distances one input at a time, so that no tensor has the size rows × units × inputs."""
    x, t, width, total = sp.symbols("x t width total")
    widths = np.broadcast_to(widths, centres.shape)
    r2 = graph.add_constant(0.0)
    for j in range(centres.shape[1]):
        r2 = graph.add_expression(
            total + ((x - t) / width) ** 2,
            total=r2,
            x=graph.add_node("Gather", points, graph.add_constant([j]), axis=1),
            t=graph.add_constant(centres[:, j]),
            width=graph.add_constant(widths[:, j]),
        )
    return r2
