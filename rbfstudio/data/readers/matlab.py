"""MATLAB's `.mat` files: the variables that have a value for each row, side by side."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rbfstudio.data.inference.numbers import to_integers_if_whole
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import make_names_unique
from rbfstudio.data.readers.isolated.child_process import ParserError, TooManyCellsError, run_in_child_process
from rbfstudio.data.readers.isolated.matlab_variables import load_variables
from rbfstudio.data.readers.limits import MAX_CELLS, check_shape
from rbfstudio.data.readers.source import RawTable, ReadRequest
from rbfstudio.errors import quoted

# The names that mark a variable as the target. The first pattern is the stronger sign.
_TARGET_NAMES = r"(?i)(y|.*(targets?|labels?|class(es)?|outputs?)|species)(_?train)?", r"(?i)t(_?train)?"
_HELD_OUT_NAME = r"(?i)(test|valid).*|[xyt]_?(test|val|valid)"


def is_matlab(magic: bytes, suffix: str = "") -> bool:
    """Return whether this is a MATLAB file. Version 4 has no signature, so any binary `.mat` file counts."""
    return re.match(rb"MATLAB \d\.", magic) is not None or (suffix == ".mat" and b"\0" in magic)


def read_matlab(request: ReadRequest) -> RawTable:
    """Read the variables that have the same number of rows as one table, and transpose any where that is needed.

    Test and validation variables are skipped, unless there are no others.
    """
    variables, objects = _load_variables(request)
    all_matrices = {name: matrix for name, matrix in variables.items() if matrix is not None}
    training = {name: matrix for name, matrix in all_matrices.items() if not re.fullmatch(_HELD_OUT_NAME, name)}
    matrices = training or all_matrices
    if not matrices:
        remark = f", and only MATLAB can read {quoted(objects)}" if objects else ""
        raise request.make_error(f"it holds no matrix of numbers{remark}. Save a MATLAB table with writetable")
    target = next((name for pattern in _TARGET_NAMES for name in matrices if re.fullmatch(pattern, name)), None)
    height = _infer_row_count(matrices, target)
    used = {}
    for name, matrix in matrices.items():
        if height in matrix.shape:
            used[name] = matrix if len(matrix) == height else matrix.T
    check_shape(request, height, sum(matrix.shape[1] for matrix in used.values()))
    skipped = [name for name in variables if name not in used]

    targets = _to_target_columns(target, used.pop(target)) if target and len(used) > 1 else []
    inputs = [cells for name, matrix in used.items() for cells in _to_columns(name, matrix)]
    columns = inputs + targets
    names, notes = make_names_unique([cells.name for cells in columns])
    if skipped:
        text = f"Skipped the variables that are not part of the table of {height:,} rows: {quoted(skipped)}."
        notes.append(Note("skipped-variables", text))
    if objects:
        text = (
            f"Skipped the objects that only MATLAB can read: {quoted(objects)}. "
            "To use one, convert it with cellstr or double, or save a table with writetable."
        )
        notes.append(Note("skipped-variables", text))
    frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])
    categories = {cells.name for cells in targets if cells.dtype == pl.String}
    return RawTable(frame, tuple(notes), dict.fromkeys(categories, "category"), targets=tuple(names[len(inputs) :]))


def _load_variables(request: ReadRequest) -> tuple[dict[str, np.ndarray | None], list[str]]:
    """Call `load_variables` in a child process, and turn its failures into errors for the user."""
    try:
        return run_in_child_process(load_variables, request.path, MAX_CELLS)
    except TooManyCellsError as error:
        raise request.make_error(f"it holds {error.args[0]:,} cells, and the limit is {MAX_CELLS:,}") from None
    except ParserError as error:
        if "v7.3" in str(error):
            raise request.make_error("it is in MATLAB's 7.3 format. Save it again with the option -v7") from None
        raise request.make_error(f"it is a damaged MATLAB file ({error})") from None


def _infer_row_count(matrices: Mapping[str, np.ndarray], target: str | None) -> int:
    """Infer the number of rows from the target, or else from the largest matrix.

    It is the side of that matrix that most other matrices share. A tie goes to the longer side.
    """
    side_counts = Counter(side for matrix in matrices.values() for side in set(matrix.shape))
    matrix = matrices[target] if target else max(matrices.values(), key=np.size)
    return int(max((side for side in matrix.shape if side > 1), key=lambda side: (side_counts[side], side)))


def _to_target_columns(name: str, matrix: np.ndarray) -> list[pl.Series]:
    """Convert the target to columns. A one-hot matrix, as MATLAB's networks use, becomes a column of class numbers."""
    if matrix.shape[1] > 1 and np.isin(matrix, (0, 1)).all() and (matrix.sum(axis=1) == 1).all():
        return [pl.Series(name, matrix.argmax(axis=1) + 1).cast(pl.String)]
    return list(_to_columns(name, matrix))


def _to_columns(name: str, matrix: np.ndarray) -> Iterator[pl.Series]:
    """Yield the columns of a matrix. If there are several, they are numbered: `X1`, `X2` and so on."""
    for number, cells in enumerate(matrix.T, 1):
        column_name = f"{name}{number}" if matrix.shape[1] > 1 else name
        if cells.dtype.kind == "U":
            yield pl.Series(column_name, cells.tolist(), pl.String)
        else:
            yield to_integers_if_whole(pl.Series(column_name, cells.astype(np.float64), nan_to_null=True))
