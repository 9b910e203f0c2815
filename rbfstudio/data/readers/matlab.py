"""MATLAB's `.mat` files: the variables that have a value for each row, side by side."""

import math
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

_TARGET = re.compile(r"(?i)(y|t|.*(targets?|labels?|class(es)?|outputs?)|species)(_?train)?")


def read_matlab(source: Source) -> Found:
    variables = dict(_flattened(_load(source)))
    matrices = {name: matrix for name, value in variables.items() if (matrix := _matrix(value)) is not None}
    if not matrices:
        raise source.fault("it holds no matrix of numbers. Save a MATLAB table with writetable")
    height = _height(matrices)
    fitting = {name: m if len(m) == height else m.T for name, m in matrices.items() if height in m.shape}
    check_shape(source, height, sum(matrix.shape[1] for matrix in fitting.values()))
    targets = [name for name in fitting if _TARGET.fullmatch(name)][-1:] if len(fitting) > 1 else []
    columns, marked = [], []
    for name in sorted(fitting, key=lambda name: name in targets):
        matrix = fitting[name]
        if name in targets and matrix.shape[1] > 1 and np.isin(matrix, (0, 1)).all() and (matrix.sum(1) == 1).all():
            matrix = matrix.argmax(axis=1)[:, None] + 1  # MATLAB's networks take classes one to a column.
        for number, cells in enumerate(matrix.T, 1):
            marked.append(name in targets)
            columns.append(_series(f"{name}{number}" if matrix.shape[1] > 1 else name, cells))
    names, notes = distinct_names([cells.name for cells in columns])
    if left := [name for name in variables if name not in fitting]:
        notes.append(f"Skipped the variables that do not have {height:,} rows of numbers or labels: {quoted(left)}.")
    frame = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])
    return Found(frame, tuple(notes), targets=tuple(name for name, mark in zip(names, marked, strict=True) if mark))


def _load(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        with source.path.open("rb") as file:
            check_shape(source, sum(math.prod(shape) for _, shape, _ in whosmat(file)), 1)
            return {name: value for name, value in loadmat(file, spmatrix=False).items() if not name.startswith("__")}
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
    if array.dtype == object and all(np.size(cell) == 1 and cell.dtype.kind in "Uiuf" for cell in array.flat):
        array = np.array([str(cell.item()) for cell in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "biufU" or array.ndim > 2 or array.size < 2:
        return None
    return array.reshape(len(array), -1)


def _height(matrices: Mapping[str, np.ndarray]) -> int:
    """The side of the largest matrix that most others share, or else its longer side."""
    shared = Counter(side for matrix in matrices.values() for side in set(matrix.shape))
    largest = max(matrices.values(), key=np.size)
    return int(max((side for side in largest.shape if side > 1), key=lambda side: (shared[side], side)))


def _series(name: str, cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind == "U":
        return pl.Series(name, cells.tolist(), pl.String)
    return whole_if_possible(pl.Series(name, cells.astype(np.float64), nan_to_null=True))
