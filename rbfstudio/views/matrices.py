"""The matrices of the output layer, cut to a size that can be looked at."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted
from rbfstudio.plugin.types import Array
from rbfstudio.views.inspector import get_design_column_name
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Order, Units

_MAX_ROWS = 400
"""A larger table is sampled down to this many rows."""

_MAX_TAIL_TERMS = 12
"""If the tail has more terms than this beside the bias, only the bias is shown."""

_MAX_SMALL_TABLE_ROWS = 12
"""Up to this many rows stay in the table's order, and may be labelled by their values."""


@dataclass(frozen=True, eq=False)
class MatrixAxis:
    """What the rows or the columns of a matrix stand for.

    Attributes
    ----------
    indices
        Their indices among the table's rows, the design matrix's columns or the outputs.
    names, class_indices
        The label of each, and its class or −1.
    """

    indices: Array
    names: list[str]
    class_indices: Array

    def __len__(self) -> int:
        return len(self.indices)


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix with a title and labelled rows and columns."""

    title: str
    values: Array
    rows: MatrixAxis
    columns: MatrixAxis


@dataclass(frozen=True, eq=False)
class Matrices:
    """The three matrices that the Activations tab shows.

    Attributes
    ----------
    phi
        The design matrix for some rows or, if `is_inverse`, the transpose of its pseudo-inverse.
    sums
        The weighted sums for those rows. There are none until the weights have been learned.
    weights
        The weights, (outputs, columns).
    has_all_rows
        Whether every row of the table is included. Only then can the pseudo-inverse be shown.
    """

    phi: Matrix
    sums: Matrix
    weights: Matrix
    has_all_rows: bool
    is_inverse: bool

    @staticmethod
    def from_scene(scene: Scene, order: Order, readout: Readout, selected_row: int | None, inverse: bool) -> "Matrices":
        """Compute the matrices for a sample that includes `selected_row`. `inverse` asks for the pseudo-inverse."""
        assert scene.model and scene.units
        target, network = scene.model.target, scene.model.network
        rows, row_description = _choose_rows(scene, selected_row)
        columns = _choose_columns(scene.units, order)
        names = list(readout.get_output_names(target)) if scene.has_weights else []
        classes = (readout.get_class_index(target, output) for output in range(len(names)))
        outputs = MatrixAxis(np.arange(len(names)), names, np.array([-1 if i is None else i for i in classes], int))

        design = network.design_matrix(scene.encode_rows(rows.indices))
        weights = readout.to_displayed(target, network.coefficients)[:, outputs.indices]
        has_all_rows = len(rows) == len(scene.values) > 0
        is_inverse = inverse and has_all_rows
        name, phi = (
            ("Pseudo-inverse Φ⁺, transposed", np.linalg.pinv(design).T) if is_inverse else ("Responses Φ", design)
        )
        title = f"{name}: {row_description} × {counted(network.units, 'unit')}"
        if len(columns) > network.units + 1:
            title += ", then the direct terms"
        sums = design @ weights
        predictions = network.link.apply(sums) if network.link else sums
        return Matrices(
            Matrix(title, phi[:, columns.indices], rows, columns),
            _apply_threshold(readout.threshold, Matrix("Σ w·φ", sums, rows, outputs), predictions),
            Matrix("Weights w", weights[columns.indices].T, outputs, columns),
            has_all_rows,
            is_inverse,
        )


def _choose_rows(scene: Scene, selected_row: int | None) -> tuple[MatrixAxis, str]:
    """Sample the rows and, unless they are few, sort them. Also return a description of them for the title."""
    step = max(1, math.ceil(len(scene.plotted_rows) / _MAX_ROWS))
    rows = scene.plotted_rows[::step]
    if selected_row is not None and selected_row < len(scene.values):
        rows = np.union1d(rows, [selected_row])
    if len(rows) == len(scene.values):
        description = counted(len(rows), "row")
    else:
        description = f"{len(rows):,} of {len(scene.values):,} rows"
    if len(rows) > _MAX_SMALL_TABLE_ROWS:
        if not scene.classes and scene.plotted_inputs.shape[1] == 1:
            keys = scene.encode_rows(rows)[:, 0]
            description += " in input order"
        else:
            keys = scene.y_true[rows, scene.output]
            description += " in class order" if scene.classes else " in target order"
        rows = rows[np.argsort(keys, kind="stable")]
    classes = np.nan_to_num(scene.y_true[rows, 0], nan=-1).astype(int) if scene.classes else np.full(len(rows), -1)
    return MatrixAxis(rows, [_label_row(scene, row) for row in rows.tolist()], classes), description


def _label_row(scene: Scene, row: int) -> str:
    """Label a row by its values in a small table with one or two inputs, or else by its number."""
    values = scene.values[row]
    if len(values) > 2 or len(scene.values) > _MAX_SMALL_TABLE_ROWS or np.isnan(values).any():
        return f"row {row + 1:,}"
    return ", ".join(field.format_value(value) for field, value in zip(scene.fields, values, strict=True))


def _choose_columns(units: Units, order: Order) -> MatrixAxis:
    """Choose the design matrix's columns: the sorted units, and then the tail, or only the bias of a long tail."""
    tail = np.arange(units.count, len(units.model.network.coefficients))
    columns = np.r_[units.sort_indices(order), tail[-1:] if len(tail) > _MAX_TAIL_TERMS + 1 and units.count else tail]
    classes = np.full(units.count + len(tail), -1)
    if units.has_classes:
        classes[: units.count] = units.centre_predictions
    return MatrixAxis(
        columns, [get_design_column_name(units.model, column) for column in columns.tolist()], classes[columns]
    )


def _apply_threshold(threshold: float | None, sums: Matrix, outputs: Array) -> Matrix:
    """Replace several sums by the thresholded 0s and 1s of their `outputs`. A single sum gets a second column."""
    if len(sums.columns) != 1:
        if threshold is None:
            return sums
        return replace(sums, title=f"above {format_number(threshold)}", values=(outputs > threshold).astype(float))
    values, names = sums.values, [sums.title]
    if threshold is not None:
        values = np.c_[values, outputs > threshold]
        names.append("output")
    return Matrix("", values, sums.rows, MatrixAxis(np.arange(len(names)), names, np.full(len(names), -1)))
