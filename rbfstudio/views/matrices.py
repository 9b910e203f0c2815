"""The matrices of the output layer, cut to a size that can be looked at."""

from dataclasses import dataclass, replace

import numpy as np

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.plugin.types import Array
from rbfstudio.views.inspector import column_name
from rbfstudio.views.readout import Readout
from rbfstudio.views.scene import Scene
from rbfstudio.views.units import Order, Units

MAX_ROWS = 400
MAX_LINKS = 12
_HANDFUL = 12


@dataclass(frozen=True, eq=False)
class Side:
    """What a matrix's rows or columns stand for: their numbers, their names, and their classes' `places` or −1."""

    numbers: Array
    names: list[str]
    places: Array

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True, eq=False)
class Matrix:
    title: str
    values: Array
    down: Side
    across: Side


@dataclass(frozen=True, eq=False)
class Matrices:
    """The design for some rows, or if `inverse` the transpose of its pseudo-inverse; those rows' outputs; and the
    weights, (outputs, columns). Only a design that is `whole` can be inverted. A draft has no outputs.
    """

    phi: Matrix
    sums: Matrix
    weights: Matrix
    whole: bool
    inverse: bool

    @staticmethod
    def of(scene: Scene, order: Order, readout: Readout, chosen: int | None, inverse: bool) -> "Matrices":
        """The `chosen` row is among the rows."""
        assert scene.model and scene.units
        target, network = scene.model.target, scene.model.network
        (rows, which), columns = _rows(scene, chosen), _columns(scene.units, order)
        names = list(readout.names(target)) if scene.weighted else []
        places = (readout.place(target, output) for output in range(len(names)))
        outputs = Side(
            np.arange(len(names)), names, np.array([-1 if place is None else place for place in places], int)
        )

        design = network.design_matrix(scene.encoded(rows.numbers))
        weights = readout.shown(target, network.coefficients)[:, outputs.numbers]
        whole = len(rows) == len(scene.values) > 0
        tail = ", then the tail" * (len(columns) > network.units + 1)
        name, phi = ("Φ⁺, transposed", np.linalg.pinv(design).T) if inverse and whole else ("Φ", design)
        return Matrices(
            Matrix(f"{name}: {which} × {counted(network.units, 'unit')}{tail}", phi[:, columns.numbers], rows, columns),
            _through(readout.threshold, Matrix("Σ w·φ", design @ weights, rows, outputs)),
            Matrix("Weights; double-click one to type it", weights[columns.numbers].T, outputs, columns),
            whole,
            inverse and whole,
        )


def _rows(scene: Scene, chosen: int | None) -> tuple[Side, str]:
    """Sorted, unless they are a handful; and which they are, in words."""
    rows = scene.drawn[:: max(1, -(-len(scene.drawn) // MAX_ROWS))]
    if chosen is not None and chosen < len(scene.values):
        rows = np.union1d(rows, [chosen])
    which = (
        counted(len(rows), "row") if len(rows) == len(scene.values) else f"{len(rows):,} of {len(scene.values):,} rows"
    )
    if len(rows) > _HANDFUL:
        by = "class" if scene.classes else "input" if scene.seen.shape[1] == 1 else "target"
        keys = scene.encoded(rows)[:, 0] if by == "input" else scene.truth[rows, scene.output]
        rows, which = rows[np.argsort(keys, kind="stable")], f"{which} by {by}"
    places = np.nan_to_num(scene.truth[rows, 0], nan=-1).astype(int) if scene.classes else np.full(len(rows), -1)
    return Side(rows, [_label(scene, row) for row in rows.tolist()], places), which


def _label(scene: Scene, row: int) -> str:
    """One of a handful of rows with one or two inputs is known by them."""
    values = scene.values[row]
    if len(values) > 2 or len(scene.values) > _HANDFUL or np.isnan(values).any():
        return f"row {row + 1:,}"
    return ", ".join(field.text(value) for field, value in zip(scene.fields, values, strict=True))


def _columns(units: Units, order: Order) -> Side:
    """The units, then the tail; of a long one, only the bias."""
    tail = np.arange(units.count, len(units.model.network.coefficients))
    columns = np.r_[units.ordered(order), tail[-1:] if len(tail) > MAX_LINKS + 1 and units.count else tail]
    places = np.full(units.count + len(tail), -1)
    if units.classed:
        places[: units.count] = units.leaning
    return Side(columns, [column_name(units.model, column) for column in columns.tolist()], places[columns])


def _through(threshold: float | None, sums: Matrix) -> Matrix:
    """Several outputs give way to their 0s and 1s; a single one stands beside its own."""
    if len(sums.across) != 1:
        return (
            sums
            if threshold is None
            else replace(sums, title=f"above {figure(threshold)}", values=1.0 * (sums.values > threshold))
        )
    values = sums.values if threshold is None else np.c_[sums.values, sums.values > threshold]
    count = values.shape[1]
    return Matrix("", values, sums.down, Side(np.arange(count), [sums.title, "output"][:count], np.full(count, -1)))
