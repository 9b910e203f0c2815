"""One row of a workbook that predicts: the inputs, the answers, and then the work that leads from one to the other."""

from dataclasses import dataclass

from rbfstudio.data.fields import Field
from rbfstudio.data.inference.labels import ignores_case, label_key
from rbfstudio.data.table import free_name
from rbfstudio.errors import StudioError
from rbfstudio.export.columns import input_columns
from rbfstudio.export.symbolic.steps import VALUES, Computation
from rbfstudio.export.workbook.formulas import Shelf, Span, formulas
from rbfstudio.model.model import Model

EPOCH = 25569
"""1970-01-01, as a spreadsheet counts days."""

_LONGEST_FORMULA = 8000


@dataclass(frozen=True)
class Layout:
    """`answers` and `work` are (heading, formula); the work's first column is `start`.

    `levels` has the cells that list each category's levels.
    """

    columns: list[Field]
    answers: list[tuple[str, str]]
    work: list[tuple[str, str]]
    start: int
    levels: dict[int, Span]


def width(model: Model, found: Computation) -> int:
    """How many columns a row takes."""
    return _start(model) + 1 + len(model.encoder.fields) + sum(step.size for step in found)


def lay_out(model: Model, found: Computation, shelf: Shelf) -> Layout:
    columns, target, used = input_columns(model.encoder), model.target, {field.name for field in model.encoder.used}
    inputs = Span(0, len(columns))
    in_use = Span(_start(model), 1)
    vectors = {VALUES: Span(in_use.first + 1, len(columns))}
    levels, work = {}, []
    for i, column in enumerate(columns):
        if column.levels:
            levels[i] = shelf.put(f"Levels of {column.name}", column.levels)
            value = _code(inputs[i], column, levels[i], shelf)
        elif column.name in used:
            value = _number(inputs[i], column)
        else:
            value = f'IF(ISBLANK({inputs[i]}),"",0)'
        work.append((f"{VALUES} {i + 1}", value))
    for step in found:
        first = in_use.first + 1 + len(work)
        work += [(f"{step.name} {i + 1}", text) for i, text in enumerate(formulas(step, vectors, shelf))]
        vectors[step.name] = Span(first, step.size)
    if (longest := max(len(text) for _, text in work)) > _LONGEST_FORMULA:
        raise StudioError(
            f"The {model.network.hidden.basis.method.plugin} makes a formula of {longest:,} characters, and a "
            f"spreadsheet takes about {_LONGEST_FORMULA:,}. Export to .py, .c or .onnx."
        )

    if target.labels:
        answers = [("prediction", f"INDEX({shelf.put('Classes', target.labels)},1,{vectors['best']}+1)")]
        answers += [(f"probability_{name}", vectors["probabilities"][i]) for i, name in enumerate(target.outputs)]
    else:
        names = [f"prediction_{name}" for name in target.names] if len(target.names) > 1 else ["prediction"]
        answers = [(name, vectors["outputs"][i]) for i, name in enumerate(names)]
    unread = f'IF(COUNTA({inputs})>COUNT({vectors[VALUES]}),"a cell is not understood, and counts as a gap","")'
    taken = [column.name for column in columns]
    answers = [(free_name(name, taken), f'IF({in_use},{text},"")') for name, text in [*answers, ("warning", unread)]]
    work = [("in use", f"COUNTA({inputs})>0"), *((name, f'IF({in_use},{text},"")') for name, text in work)]
    return Layout(columns, answers, work, in_use.first, levels)


def _start(model: Model) -> int:
    """Where the work begins. It leaves room for the answers twice, so that a row of checks has the same formulas."""
    return len(model.encoder.fields) + 2 * (bool(model.target.labels) + len(model.target.outputs) + 1) + 1


def _number(cell: str, column: Field) -> str:
    """A cell's number, or a date's count of days. Joined to a text, an empty cell is no number."""
    if column.kind == "date":
        return f'IFERROR(IF(ISNUMBER({cell}),{cell},VALUE({cell}&""))-{EPOCH},"")'
    if column.column_format.unit == "%" and "percent" in column.column_format.literal:
        # The model learned 30% as 30, where a spreadsheet stores 0.3.
        stored = f'{cell}*IF(LEFT(CELL("format",{cell}))="P",100,1)'
        return f'IFERROR(IF(ISNUMBER({cell}),{stored},VALUE(SUBSTITUTE({cell},"%",""))),"")'
    return f'IFERROR(IF(ISNUMBER({cell}),{cell},VALUE({cell}&"")),"")'


def _code(cell: str, column: Field, levels: Span, shelf: Shelf) -> str:
    """A level's code, by its exact spelling or else by a looser one. MATCH would take `*` and `?` for wildcards."""
    exact = f'SUMPRODUCT(MAX(EXACT({levels},{cell}&"")*(COLUMN({levels})-1)))'
    spellings = [(typed, code + 1) for code in column.codes_by_key.values() for typed in _loose(column.levels[code])]
    if not spellings:
        return f'IFERROR(IF({exact}>0,{exact}-1,""),"")'
    alike = shelf.put(f"Levels of {column.name}, as typed", [typed for typed, _ in spellings])
    numbers = shelf.put(f"Levels of {column.name}, by number", [number for _, number in spellings])
    loose = f"SUMPRODUCT(MAX(EXACT(LOWER(TRIM({alike})),LOWER(TRIM({cell})))*{numbers}))"
    return f'IFERROR(IF({exact}>0,{exact}-1,IF({loose}>0,{loose}-1,"")),"")'


def _loose(level: str) -> list[str | float | bool]:
    """The cells that stand for a level, whatever their letter case and padding."""
    if (key := label_key(level)) in ("0", "1"):
        return [int(key), key == "1", "true" if key == "1" else "false", f"{key}.0"]
    return [_as_typed(level)] if ignores_case(level) else []


def _as_typed(level: str) -> str | float:
    """What a spreadsheet makes of a level that is typed or pasted."""
    try:
        return float(level) if abs(float(level)) < 1e15 else level
    except ValueError:
        return level
