"""MATLAB's `.mat` files: the variables that have a value for each row, side by side."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rbfstudio.data.inference.numbers import whole_if_possible
from rbfstudio.data.notes import Note
from rbfstudio.data.readers.body import distinct_names
from rbfstudio.data.readers.isolated.child_process import TooLarge, Unreadable, apart
from rbfstudio.data.readers.isolated.matlab_variables import load_variables
from rbfstudio.data.readers.limits import MAX_CELLS, check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.errors import quoted

_TARGETS = r"(?i)(y|.*(targets?|labels?|class(es)?|outputs?)|species)(_?train)?", r"(?i)t(_?train)?"
_HELD_OUT = r"(?i)(test|valid).*|[xyt]_?(test|val|valid)"


def read_matlab(source: Source) -> Found:
    variables, objects = _load(source)
    matrices = {name: matrix for name, matrix in variables.items() if matrix is not None}
    matrices = {name: matrix for name, matrix in matrices.items() if not re.fullmatch(_HELD_OUT, name)} or matrices
    if not matrices:
        unread = f", and only MATLAB can read {quoted(objects)}" if objects else ""
        raise source.fault(f"it holds no matrix of numbers{unread}. Save a MATLAB table with writetable")
    target = next((name for pattern in _TARGETS for name in matrices if re.fullmatch(pattern, name)), None)
    height = _height(matrices, target)
    fitting = {name: m if len(m) == height else m.T for name, m in matrices.items() if height in m.shape}
    check_shape(source, height, sum(matrix.shape[1] for matrix in fitting.values()))
    left = [name for name in variables if name not in fitting]
    targets = _target_columns(target, fitting.pop(target)) if target and len(fitting) > 1 else []
    columns = [cells for name, matrix in fitting.items() for cells in _columns(name, matrix)] + targets
    names, notes = distinct_names([cells.name for cells in columns])
    if left:
        notes.append(
            Note(
                "skipped-variables",
                f"Skipped the variables that are not part of the table of {height:,} rows: {quoted(left)}.",
            )
        )
    if objects:
        notes.append(
            Note(
                "skipped-variables",
                f"Skipped the objects that only MATLAB can read: {quoted(objects)}. "
                "To use one, convert it with cellstr or double, or save a table with writetable.",
            )
        )
    frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])
    kinds = {cells.name for cells in targets if cells.dtype == pl.String}
    target_names = tuple(names[len(names) - len(targets) :])
    return Found(frame, tuple(notes), dict.fromkeys(kinds, "category"), target_names)


def _load(source: Source) -> tuple[dict[str, np.ndarray | None], list[str]]:
    try:
        return apart(load_variables, source.path, MAX_CELLS)
    except TooLarge as size:
        raise source.fault(f"it holds {size.args[0]:,} cells, and the limit is {MAX_CELLS:,}") from None
    except Unreadable as error:
        if "v7.3" in str(error):
            raise source.fault("it is in MATLAB's 7.3 format. Save it again with the option -v7") from None
        raise source.fault(f"it is a damaged MATLAB file ({error})") from None


def _height(matrices: Mapping[str, np.ndarray], target: str | None) -> int:
    """Of the target or else the largest matrix, the side that most others share, or else the longer."""
    shared = Counter(side for matrix in matrices.values() for side in set(matrix.shape))
    matrix = matrices[target] if target else max(matrices.values(), key=np.size)
    return int(max((side for side in matrix.shape if side > 1), key=lambda side: (shared[side], side)))


def _target_columns(name: str, matrix: np.ndarray) -> list[pl.Series]:
    """MATLAB's networks take a column of 0 and 1 for each class, which become one column of class numbers."""
    if matrix.shape[1] > 1 and np.isin(matrix, (0, 1)).all() and (matrix.sum(axis=1) == 1).all():
        return [pl.Series(name, matrix.argmax(axis=1) + 1).cast(pl.String)]
    return list(_columns(name, matrix))


def _columns(name: str, matrix: np.ndarray) -> Iterator[pl.Series]:
    for number, cells in enumerate(matrix.T, 1):
        title = f"{name}{number}" if matrix.shape[1] > 1 else name
        if cells.dtype.kind == "U":
            yield pl.Series(title, cells.tolist(), pl.String)
        else:
            yield whole_if_possible(pl.Series(title, cells.astype(np.float64), nan_to_null=True))
