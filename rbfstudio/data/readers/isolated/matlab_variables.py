"""Loading the variables of a MATLAB file with SciPy. This runs in a child process."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rbfstudio.data.readers.isolated.child_process import TooManyCellsError


def load_variables(path: Path, max_cells: int) -> tuple[dict[str, np.ndarray | None], list[str]]:
    """Load the variables of a MATLAB file, unless they have more than `max_cells` cells.

    Returns
    -------
    matrices
        Each ordinary variable as a matrix of numbers or strings, or None if it is a scalar or something else.
    objects
        The names of the objects that only MATLAB can read, such as a `string`, a `table` or a `categorical`.
    """
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque, matfile_version, varmats_from_mat

    is_version_5 = matfile_version(str(path))[0] == 1
    with path.open("rb") as file:
        # SciPy gives all objects the same name, so each variable is loaded from a file of its own.
        parts: list[Any] = [part for name, part in varmats_from_mat(file) if name] if is_version_5 else [file]
        cells = sum(map(_count_declared_cells, parts))
        if cells > max_cells:
            raise TooManyCellsError(cells)
        variables = {name: value for part in parts for name, value in _flatten_structs(loadmat(part, spmatrix=False))}
    # The cells are counted again, because a struct's declared size does not include its fields.
    cells = sum(math.prod(np.shape(value)) for value in variables.values())
    if cells > max_cells:
        raise TooManyCellsError(cells)
    objects = [name for name, value in variables.items() if isinstance(value, MatlabOpaque)]
    return {name: _to_matrix(value) for name, value in variables.items() if name not in objects}, objects


def _count_declared_cells(file: Any) -> int:
    """Count the cells that a file declares, without loading them."""
    from scipy.io import whosmat

    try:
        return sum(math.prod(map(int, shape)) for _, shape, _ in whosmat(file))
    except TypeError:  # An object has no shape.
        return 0


def _flatten_structs(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each variable's name and value, with a struct's fields in place of the struct."""
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    for name, value in variables.items():
        if name.startswith("__"):
            continue
        if isinstance(value, MatlabOpaque) and name == "None":  # Its real name is its first field.
            yield value["s0"].item().decode("latin1"), value
        elif value.dtype.names and value.size == 1 and not isinstance(value, MatlabOpaque | MatlabFunction):
            yield from ((field, value.flat[0][field]) for field in value.dtype.names)
        else:
            yield name, value


def _is_one_value(cell: Any) -> bool:
    """Return whether an element of a cell array is one number or one text, or is empty."""
    return isinstance(cell, np.ndarray) and cell.size <= 1 and not cell.dtype.names


def _to_matrix(value: Any) -> np.ndarray | None:
    """Convert a variable to a dense 2-D array of numbers or strings. Return None for a scalar or any other type."""
    if hasattr(value, "check_format"):  # SciPy trusts a sparse matrix's indices, and writes wherever they point.
        value.check_format(full_check=True)
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if array.dtype == object and all(map(_is_one_value, array.flat)):
        array = np.array([str(cell.item()) if cell.size else "" for cell in array.flat]).reshape(array.shape)
    if array.dtype.kind not in "biufU" or array.ndim > 2 or array.size < 2:
        return None
    return array.reshape(len(array), -1)
