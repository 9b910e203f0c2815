"""MATLAB's `.mat` files: the variables that have a value for each row, side by side."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.numerals import whole_if_possible
from rbfstudio.data.readers.body import distinct_names
from rbfstudio.data.readers.limits import check_shape
from rbfstudio.data.readers.source import Found, Source
from rbfstudio.errors import StudioError, quoted

_TARGETS = r"(?i)(y|.*(targets?|labels?|class(es)?|outputs?)|species)(_?train)?", r"(?i)t(_?train)?"
_HELD_OUT = r"(?i)(test|valid).*|[xyt]_?(test|val|valid)"


def read_matlab(source: Source) -> Found:
    variables = dict(_flattened(_load(source)))
    matrices = {name: matrix for name, value in variables.items() if (matrix := _matrix(value)) is not None}
    matrices = {name: matrix for name, matrix in matrices.items() if not re.fullmatch(_HELD_OUT, name)} or matrices
    if not matrices:
        raise source.fault("it holds no matrix of numbers. Save a MATLAB table with writetable")
    target = next((name for pattern in _TARGETS for name in matrices if re.fullmatch(pattern, name)), None)
    height = _height(matrices, target)
    fitting = {name: m if len(m) == height else m.T for name, m in matrices.items() if height in m.shape}
    check_shape(source, height, sum(matrix.shape[1] for matrix in fitting.values()))
    left = [name for name in variables if name not in fitting]
    targets = _target_columns(target, fitting.pop(target)) if target and len(fitting) > 1 else []
    columns = [cells for name, matrix in fitting.items() for cells in _columns(name, matrix)] + targets
    names, notes = distinct_names([cells.name for cells in columns])
    if left:
        notes.append(f"Skipped the variables that are not part of the table of {height:,} rows: {quoted(left)}.")
    frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])
    kinds = {cells.name for cells in targets if cells.dtype == pl.String}
    return Found(frame, tuple(notes), dict.fromkeys(kinds, "category"), tuple(names[len(names) - len(targets) :]))


def _load(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    path = str(source.path)
    try:
        check_shape(source, sum(int(np.prod(shape)) for _, shape, _ in whosmat(path)), 1)
        return {name: value for name, value in loadmat(path, spmatrix=False).items() if not name.startswith("__")}
    except StudioError:
        raise
    except NotImplementedError:
        raise source.fault("it is in MATLAB's 7.3 format. Save it again with the option -v7") from None
    except (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise source.fault(f"it is a damaged MATLAB file ({error})") from None


def _flattened(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The variables, with a struct's fields in place of the struct."""
    for name, value in variables.items():
        if value.dtype.names and value.size == 1:
            yield from ((field, value.flat[0][field]) for field in value.dtype.names)
        else:
            yield name, value


def _matrix(value: Any) -> np.ndarray | None:
    """A variable as a matrix of numbers or strings, if it is one and not a scalar."""
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype == object and all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in array.flat):
        array = np.array([str(cell.item()) if cell.size else "" for cell in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "biufU" or array.ndim > 2 or array.size < 2:
        return None
    return array.reshape(len(array), -1)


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
