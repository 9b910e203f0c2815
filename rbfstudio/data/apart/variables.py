"""The variables of a MATLAB file, from SciPy."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rbfstudio.data.apart import TooLarge


def load_variables(path: Path, most_cells: int) -> dict[str, np.ndarray | None]:
    """Each variable as a matrix of numbers or strings, or None if it is a scalar or something else."""
    from scipy.io import loadmat, whosmat

    if (cells := sum(math.prod(map(int, shape)) for _, shape, _ in whosmat(str(path)))) > most_cells:
        raise TooLarge(cells)
    variables = dict(_flattened(loadmat(str(path), spmatrix=False)))
    # A struct's size says nothing of its fields'.
    if (cells := sum(math.prod(np.shape(value)) for value in variables.values())) > most_cells:
        raise TooLarge(cells)
    return {name: _matrix(value) for name, value in variables.items()}


def _flattened(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The variables, with a struct's fields in place of the struct."""
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        if value.dtype.names and value.size == 1:
            yield from ((field, value.flat[0][field]) for field in value.dtype.names)
        else:
            yield name, value


def _matrix(value: Any) -> np.ndarray | None:
    if hasattr(value, "check_format"):  # SciPy trusts a sparse matrix's indices, and writes wherever they point.
        value.check_format(full_check=True)
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype == object and all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in array.flat):
        array = np.array([str(cell.item()) if cell.size else "" for cell in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "biufU" or array.ndim > 2 or array.size < 2:
        return None
    return array.reshape(len(array), -1)
