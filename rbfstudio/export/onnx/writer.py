"""A model as an ONNX graph."""

import json
import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import sympy as sp
from onnx import TensorProto, ValueInfoProto, helper

from rbfstudio.data.fields import Field
from rbfstudio.data.inference.kinds import PADDING
from rbfstudio.data.inference.labels import ignores_case, label_key
from rbfstudio.data.table import free_name
from rbfstudio.export.columns import input_columns
from rbfstudio.export.onnx.operators import Graph
from rbfstudio.export.printing import headline
from rbfstudio.export.symbolic.computation import computation
from rbfstudio.export.symbolic.steps import (
    VALUES,
    Computation,
    Distances,
    Formula,
    Leading,
    Pick,
    Product,
    Reduce,
    Step,
)
from rbfstudio.model.model import Model
from rbfstudio.plugin.types import Array

_DOUBLE = TensorProto.DOUBLE
_SPACE = f"[{re.escape(PADDING.replace(chr(0), ''))}]"


def write(model: Model) -> bytes:
    found, columns, target = computation(model), input_columns(model.encoder), model.target
    taken = [column.name for column in columns]
    graph = Graph("_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken)))
    inputs = list(_inputs(graph, columns))
    own = {name for step in found if isinstance(d := step.operation, Distances) for name in (d.centres, d.widths)}
    graph.named |= {n: graph.constant(values.astype(float), n) for n, values in found.tables.items() if n not in own}
    for step in found:
        graph.named[step.name] = _tensor(graph, step, found)

    def output(name: str, tensor: str, *shape: int, kind: int = _DOUBLE) -> ValueInfoProto:
        shaped = graph.node("Reshape", tensor, graph.constant([-1, *shape]), name=free_name(name, taken))
        return helper.make_tensor_value_info(shaped, kind, ["rows", *shape])

    if target.labels:
        labels = target.classes.astype(object) if target.classes.dtype.kind == "U" else target.classes
        best = graph.gather(graph.constant(labels), graph.named["best"])
        outputs = [
            output("prediction", best, kind=helper.np_dtype_to_tensor_dtype(labels.dtype)),
            output("probabilities", graph.named["probabilities"], len(labels)),
        ]
    else:
        shape = [len(target.names)] if len(target.names) > 1 else []
        outputs = [output("prediction", graph.named["outputs"], *shape)]
    domains, version = [helper.make_opsetid("", 17)], 8
    if any(column.kind == "category" for column in columns):  # Matching a text needs a later opset.
        domains, version = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 2)], 9
    whole = helper.make_model(
        helper.make_graph(graph.nodes, "rbf", inputs, outputs, graph.constants),
        opset_imports=domains,
        ir_version=version,
        producer_name="RBF Studio",
        doc_string=headline(model),
    )
    facts = {"inputs": taken, "targets": target.names, "classes": target.labels}
    helper.set_model_props(whole, {name: json.dumps(value) for name, value in facts.items()})
    return bytes(whole.SerializeToString())


def _inputs(graph: Graph, columns: list[Field]) -> Iterator[ValueInfoProto]:
    """One tensor of numbers or, where there is a category, a tensor for each column."""
    if all(column.kind != "category" for column in columns):
        graph.named[VALUES] = "inputs"
        yield helper.make_tensor_value_info("inputs", _DOUBLE, ["rows", len(columns)])
        return
    values = []
    for column in columns:
        is_text, tensor = column.kind == "category", column.name
        yield helper.make_tensor_value_info(tensor, TensorProto.STRING if is_text else _DOUBLE, ["rows", 1])
        values.append(_level_codes(graph, tensor, column) if is_text else tensor)
    graph.named[VALUES] = graph.node("Concat", *values, axis=1)


def _level_codes(graph: Graph, texts: str, column: Field) -> str:
    """Each text's code, by its exact spelling or else as `label_key` matches it. Any other text gives −1."""
    keys, places = ["", *column.levels], list(range(-1, len(column.levels)))
    exact = graph.node("LabelEncoder", texts, domain="ai.onnx.ml", keys_strings=keys, values_int64s=places)
    # ONNX cannot trim or fold a text, but it can match one. A pattern for each bit of the code keeps them few.
    loose = graph.constant(-1)
    for bit in range(len(column.levels).bit_length()):
        levels = [column.levels[code] for code in column.codes_by_key.values() if (code + 1) >> bit & 1]
        if levels:
            pattern = f"{_SPACE}*(?:{'|'.join(map(_pattern, levels))}){_SPACE}*"
            matched = graph.node("RegexFullMatch", texts, pattern=pattern)
            loose = graph.node("Add", loose, graph.node("Where", matched, graph.constant(2**bit), graph.constant(0)))
    code = graph.node("Where", graph.node("Less", exact, graph.constant(0)), loose, exact)
    return graph.node("Cast", code, to=_DOUBLE)


def _pattern(level: str) -> str:
    """A regular expression for the spellings that have this level's `label_key`."""
    key = label_key(level)
    if number := re.fullmatch(r"(-?)0*([0-9]*)(?:\.([0-9]+))?", key):
        sign, whole, fraction = number[1] or r"\+?", number[2], number[3]
        digits = rf"0*{whole}\.{fraction}0*" if fraction else rf"0*{whole or 0}(?:\.0*)?"
        return sign + digits + {"1": "|(?i:true)", "0": "|(?i:false)"}.get(key, "")
    forms = dict.fromkeys(unicodedata.normalize(form, text) for form in ("NFC", "NFD") for text in (level, key))
    spellings = "|".join(f"{_SPACE}+".join(map(re.escape, text.split())) for text in forms)
    return f"(?i:{spellings})" if ignores_case(level) else spellings


def _tensor(graph: Graph, step: Step, found: Computation) -> str:
    if isinstance(step.operation, Formula):
        tensor = graph.value(step.operation.expression)
        constant = not step.operation.expression.free_symbols
        return graph.node("Expand", tensor, graph.node("Shape", graph.named["r2"])) if constant else tensor
    of = graph.named[step.operation.of]
    match step.operation:
        case Pick(_, places):
            return graph.gather(of, graph.named[places], axis=1)
        case Product(_, matrix):
            return graph.node("MatMul", of, graph.named[matrix])
        case Distances(_, centres, widths, narrow):
            return (_subtracted if narrow else _multiplied)(graph, of, found.tables[centres], found.tables[widths])
        case Reduce(_, "sum"):
            return graph.node("ReduceSum", of, graph.constant([1]))
        case Reduce(_, "max"):
            # ReduceMax takes its axes in different ways in the two opsets.
            return graph.node("TopK", of, graph.constant([1]), outputs=2, axis=1)
        case Reduce(_, how):
            return graph.node("Cast", graph.node({"argmin": "ArgMin", "argmax": "ArgMax"}[how], of, axis=1), to=_DOUBLE)
        case Leading():
            ranked = graph.node("TopK", of, graph.constant([step.size]), outputs=2, axis=1)
            return graph.node("CumSum", ranked, graph.constant(1))


def _multiplied(graph: Graph, of: str, centres: Array, widths: Array) -> str:
    """r² = −2x·t/σ² + ‖x‖²/σ² + ‖t‖²/σ², about an origin among the centres."""
    origin = np.median(centres, axis=0)
    t, weight = centres - origin, widths**-2.0
    x = graph.node("Sub", of, graph.constant(origin))
    squares = graph.node("Mul", x, x)
    if widths.shape[1] == 1:
        squares = graph.node("ReduceSum", squares, graph.constant([1]))
    matrix, rest = np.column_stack([-2 * t * weight, weight]).T, (t * t * weight).sum(axis=1)
    lifted = graph.node("Concat", x, squares, axis=1)
    return graph.node("Abs", graph.node("Gemm", lifted, graph.constant(matrix), graph.constant(rest)))


def _subtracted(graph: Graph, of: str, centres: Array, widths: Array) -> str:
    """An input at a time, which never holds rows × units × inputs."""
    x, t, width, total = sp.symbols("x t width total")
    r2 = graph.constant(0.0)
    for j, (column, own) in enumerate(zip(centres.T, np.broadcast_to(widths, centres.shape).T, strict=True)):
        given = {"x": graph.node("Gather", of, graph.constant([j]), axis=1), "t": graph.constant(column)}
        r2 = graph.value(total + ((x - t) / width) ** 2, total=r2, width=graph.constant(own), **given)
    return r2
