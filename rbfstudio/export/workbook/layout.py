"""The layout of one row of the workbook: the inputs, the answers, and then the intermediate results."""

from dataclasses import dataclass

from rbfstudio.data.fields import Field
from rbfstudio.data.inference.labels import ignores_case, label_key
from rbfstudio.data.table import make_unique_name
from rbfstudio.data.writers.tables import MAX_SHEET_COLUMNS
from rbfstudio.errors import StudioError
from rbfstudio.export.columns import list_input_columns
from rbfstudio.export.symbolic.steps import LEVEL, VALUES, Computation
from rbfstudio.export.workbook.answers import (
    build_answers,
    build_warning_columns,
    count_answers,
    count_warning_columns,
    find_warning_index,
)
from rbfstudio.export.workbook.formulas import (
    CellFormula,
    CellRange,
    FormulaColumn,
    NetworkSheet,
    find_inlinable_steps,
    format_step,
)
from rbfstudio.model.model import Model

UNIX_EPOCH_SERIAL = 25569
"""The number that a spreadsheet stores for the date 1970-01-01."""
LEVEL_NAME = "interval_level"
"""The name of the cell in which the user sets the level of the intervals."""

_MAX_FORMULA_LENGTH = 8000
"""Excel allows 8,192 characters in a formula. The rest is room for row numbers and the test for an empty row."""
_MAX_EXACT_NUMBER = 1e15
"""A spreadsheet keeps 15 digits, so a longer numeric level is matched as text."""
_MAX_SHOWN_RESULTS = 2000
"""With more intermediate results than this, nobody reads them, so steps are merged to save columns."""


@dataclass(frozen=True)
class RowLayout:
    """The columns of the sheets Predict and Check, from left to right.

    Attributes
    ----------
    inputs
        The input columns, which the user fills in.
    answers, warning_index
        The predictions, any probabilities, the warning, whose index is given, and the ends of any intervals.
    intermediates
        The steps that lead from the inputs to the answers.
    first_intermediate
        The index of the first intermediate column.
    level_ranges
        For the index of each categorical input, the cells that list its levels.
    input_marks
        The cells that are 1 for each input that is well outside its training range.
    """

    inputs: list[Field]
    answers: list[FormulaColumn]
    warning_index: int
    intermediates: list[FormulaColumn]
    first_intermediate: int
    level_ranges: dict[int, CellRange]
    input_marks: CellRange


def count_columns(model: Model, forward_pass: Computation) -> int:
    """Count the spreadsheet columns that one row needs."""
    # The intermediates are the flag "in use", the parsed inputs, the steps, and the warnings.
    inlined = _choose_inlined_steps(forward_pass)
    results = sum(step.size for i, step in enumerate(forward_pass.row_steps) if i not in inlined)
    return _find_first_intermediate(model) + 1 + len(model.encoder.fields) + results + count_warning_columns(model)


def build_layout(model: Model, forward_pass: Computation, network_sheet: NetworkSheet) -> RowLayout:
    """Build the formulas of one row, and add the texts and the shared results that they read to `network_sheet`."""
    columns = list_input_columns(model.encoder)
    used_names = {field.name for field in model.encoder.used_fields}
    input_cells = CellRange(0, len(columns))
    first_intermediate = _find_first_intermediate(model)
    in_use = CellRange(first_intermediate, 1)

    level_ranges = {}
    intermediates = []
    for i, column in enumerate(columns):
        if column.levels:
            level_ranges[i] = network_sheet.add_row(f"Levels of {column.name}", column.levels)
            formula = _format_level_lookup(input_cells[i], column, level_ranges[i], network_sheet)
        elif column.name in used_names:
            formula = _format_number_parsing(input_cells[i], column)
        else:
            formula = f'IF(ISBLANK({input_cells[i]}),"",0)'
        intermediates.append((f"{VALUES} {i + 1}", formula))
    vectors = {VALUES: CellRange(first_intermediate + 1, len(columns))}
    vectors |= _add_level_steps(forward_pass, network_sheet)
    inlined, pending = _choose_inlined_steps(forward_pass), dict[str, list[str]]()
    for index, step in enumerate(forward_pass.row_steps):
        formulas = list(format_step(step, vectors | pending, network_sheet))
        pending = {step.name: formulas} if index in inlined else {}
        if not pending:
            vectors[step.name] = CellRange(first_intermediate + 1 + len(intermediates), step.size)
            intermediates += [(f"{step.name} {i + 1}", formula) for i, formula in enumerate(formulas)]
    _check_formula_length(model, intermediates)

    first_warning = first_intermediate + 1 + len(intermediates)
    intermediates += build_warning_columns(model, vectors, network_sheet, first_warning)
    answers = build_answers(model, vectors, network_sheet, CellRange(first_intermediate + len(intermediates), 1))

    def blank_unless_in_use(formula: str) -> str:
        return f'IF({in_use},{formula},"")'

    column_names = [column.name for column in columns]
    answers = [(make_unique_name(heading, column_names), blank_unless_in_use(formula)) for heading, formula in answers]
    intermediates = [(heading, blank_unless_in_use(formula)) for heading, formula in intermediates]
    intermediates.insert(0, ("in use", f"COUNTA({input_cells})>0"))
    warning_index, input_marks = find_warning_index(model), vectors["inputs_outside"]
    return RowLayout(columns, answers, warning_index, intermediates, first_intermediate, level_ranges, input_marks)


def _add_level_steps(forward_pass: Computation, network_sheet: NetworkSheet) -> dict[str, CellRange]:
    """Put the steps that follow the level of the intervals on `network_sheet`, and return their results' cells."""
    if not forward_pass.level_steps:
        return {}
    level = CellFormula(f"IF(AND({LEVEL_NAME}>0,{LEVEL_NAME}<1),{LEVEL_NAME},NA())")
    vectors = {LEVEL: network_sheet.add_row(LEVEL, [level])}
    for step in forward_pass.level_steps:
        formulas = list(map(CellFormula, format_step(step, vectors, network_sheet)))
        vectors[step.name] = network_sheet.add_row(step.name, formulas)
    return vectors


def _choose_inlined_steps(forward_pass: Computation) -> set[int]:
    """Return the indices of the steps that are written into the next step's formulas, and get no columns."""
    is_large = sum(step.size for step in forward_pass.row_steps) > _MAX_SHOWN_RESULTS
    return find_inlinable_steps(forward_pass) if is_large else set()


def _find_first_intermediate(model: Model) -> int:
    """Return the index of the first intermediate column.

    It leaves room for the answers twice, so that the sheet Check can show the expected ones with the same formulas.
    """
    return len(model.encoder.fields) + 2 * count_answers(model) + 1


def _check_formula_length(model: Model, intermediates: list[FormulaColumn]) -> None:
    """Raise an error if the basis makes a formula that is too long for a spreadsheet."""
    longest = max(len(formula) for _, formula in intermediates)
    if longest > _MAX_FORMULA_LENGTH:
        plugins = " or ".join(dict.fromkeys(str(basis.method.plugin) for basis in model.network.hidden.bases))
        raise StudioError(
            f"The {plugins} makes a formula of {longest:,} characters, and a "
            f"spreadsheet allows about {_MAX_FORMULA_LENGTH:,}. Export to .py, .c or .onnx."
        )


def _format_number_parsing(cell: str, column: Field) -> str:
    """Return the formula that reads a cell as a number or as days since 1970, and gives "" if it cannot."""
    # Appending "" makes VALUE fail on an empty cell, which it would otherwise read as 0.
    number = f'IF(ISNUMBER({cell}),{cell},VALUE({cell}&""))'
    if column.kind == "date":
        number = f"{number}-{UNIX_EPOCH_SERIAL}"
    elif column.column_format.unit == "%" and "percent" in column.column_format.literal:
        # The model learned 30% as 30, but a spreadsheet stores it as 0.3.
        percentage = f'{cell}*IF(LEFT(CELL("format",{cell}))="P",100,1)'
        number = f'IF(ISNUMBER({cell}),{percentage},VALUE(SUBSTITUTE({cell},"%","")))'
    return f'IFERROR({number},"")'


def _format_level_lookup(cell: str, column: Field, levels: CellRange, network_sheet: NetworkSheet) -> str:
    """Return the formula that finds a cell's level code, by its exact spelling or else by a looser one, or gives "".

    It avoids MATCH, which would treat `*` and `?` as wildcards.
    """
    # Each search gives the level's position counted from 1, or 0 if there is no match.
    exact = f'SUMPRODUCT(MAX(EXACT({levels},{cell}&"")*(COLUMN({levels})-1)))'
    spellings, positions = [], []
    for code in column.codes_by_key.values():
        for spelling in _list_loose_spellings(column.levels[code]):
            spellings.append(spelling)
            positions.append(code + 1)
    if (count := max(len(column.levels), len(spellings))) >= MAX_SHEET_COLUMNS:
        raise StudioError(
            f"A spreadsheet has {MAX_SHEET_COLUMNS:,} columns, and the levels of '{column.name}' need {count + 1:,}. "
            "Export to .py, .c or .onnx."
        )
    if not spellings:
        return f'IFERROR(IF({exact}>0,{exact}-1,""),"")'
    spelling_cells = network_sheet.add_row(f"Levels of {column.name}, as typed", spellings)
    position_cells = network_sheet.add_row(f"Levels of {column.name}, by number", positions)
    loose = f"SUMPRODUCT(MAX(EXACT(LOWER(TRIM({spelling_cells})),LOWER(TRIM({cell})))*{position_cells}))"
    return f'IFERROR(IF({exact}>0,{exact}-1,IF({loose}>0,{loose}-1,"")),"")'


def _list_loose_spellings(level: str) -> list[str | float | bool]:
    """List the cell values that mean this level, whatever their letter case and padding."""
    key = label_key(level)
    if key == "1":
        return [1, True, "true", "1.0"]
    if key == "0":
        return [0, False, "false", "0.0"]
    return [_to_cell_value(level)] if ignores_case(level) else []


def _to_cell_value(level: str) -> str | float:
    """Return what a spreadsheet stores when this level is typed or pasted: a number if it looks like one."""
    try:
        number = float(level)
    except ValueError:
        return level
    return number if abs(number) < _MAX_EXACT_NUMBER else level
