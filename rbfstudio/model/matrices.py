"""The matrices of the output layer, cut to a size that can be looked at."""

from dataclasses import dataclass

import numpy as np

from rbfstudio.core.weights import design_of
from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.model.model import Model
from rbfstudio.model.readout import Readout
from rbfstudio.model.scene import Scene
from rbfstudio.model.units import Order
from rbfstudio.plugin.types import Array

MOST_ROWS = 400
MOST_LINKS = 12


@dataclass(frozen=True, eq=False)
class Matrices:
    """`phi` is the design, or if `inverse` the transpose of its pseudo-inverse, for some `rows` of the table and some
    of its `columns`. Only where it is `whole` can it be inverted.

    `sums` are those rows' outputs, and `weights` is (outputs, columns); neither is there before the weights are.
    The `places` of rows, columns and outputs are their classes, or −1.
    """

    model: Model
    rows: Array
    columns: Array
    phi: Array
    sums: Array
    weights: Array
    whole: bool
    inverse: bool
    title: str
    labels: list[str]
    places: Array
    leanings: Array
    outputs: list[str]
    output_places: Array
    sums_title: str
    sum_names: list[str]
    sum_places: Array

    @staticmethod
    def of(scene: Scene, order: Order, readout: Readout, chosen: int | None, inverse: bool) -> "Matrices":
        """The rows are sorted, unless they are a handful, and the `chosen` one is among them."""
        assert scene.model and scene.units
        model, units, network = scene.model, scene.units, scene.model.network
        rows = scene.drawn[:: 1 + (len(scene.drawn) - 1) // MOST_ROWS] if len(scene.drawn) else scene.drawn
        if chosen is not None and chosen < len(scene.values):
            rows = np.union1d(rows, [chosen])
        by = "class" if scene.classes else "input" if scene.seen.shape[1] == 1 else "target"
        if len(rows) > 12:
            rows = rows[
                np.argsort(
                    scene.encoded(rows)[:, 0] if by == "input" else scene.truth[rows, scene.output], kind="stable"
                )
            ]
        tail = np.arange(network.units, len(network.coefficients))
        columns = np.r_[units.ordered(order), tail if len(tail) <= MOST_LINKS + 1 or not units.count else tail[-1:]]
        whole = len(rows) == len(scene.values) > 0
        design = design_of(network.hidden, network.tail, scene.encoded(rows), np.empty((len(rows), 0))).matrix()
        sums, weights = (readout.shown(model.target, a) for a in (design @ network.coefficients, network.coefficients))
        inverse = inverse and whole
        phi = np.linalg.pinv(design).T if inverse else design

        outputs = list(readout.names(model.target))[: None if scene.weighted else 0]
        output_places = np.array(
            [-1 if (p := readout.place(model.target, i)) is None else p for i in range(len(outputs))], int
        )
        sums, sums_title, sum_names, sum_places = sums[:, : len(outputs)], "Σ w·φ", outputs, output_places
        if readout.threshold is not None and len(outputs) == 1:
            sums, sums_title = np.c_[sums, sums > readout.threshold], ""
            sum_names, sum_places = ["Σ w·φ", "output"], np.array([-1, -1])
        elif readout.threshold is not None:
            sums, sums_title = 1.0 * (sums > readout.threshold), f"above {figure(readout.threshold)}"
        elif len(outputs) == 1:
            sums_title, sum_names = "", ["Σ w·φ"]
        some = counted(len(rows), "row") if whole else f"{len(rows):,} of {len(scene.values):,} rows"
        sorting = f" by {by}" * (len(rows) > 12)
        return Matrices(
            model,
            rows,
            columns,
            phi[:, columns],
            sums,
            weights[columns, : len(outputs)].T,
            whole,
            inverse,
            f"{'Φ⁺, transposed' if inverse else 'Φ'}: {some}{sorting} × {counted(units.count, 'unit')}",
            [_label(scene, row) for row in rows[:60]],
            np.nan_to_num(scene.truth[rows, 0], nan=-1).astype(int) if scene.classes else np.full(len(rows), -1),
            np.r_[units.leaning, np.full(len(tail), -1)][columns].astype(int)
            if units.classed
            else np.full(len(columns), -1),
            outputs,
            output_places,
            sums_title,
            sum_names,
            sum_places,
        )


def _label(scene: Scene, row: int) -> str:
    """A row of one or two inputs is known by them."""
    values = scene.values[row]
    if len(values) > 2 or np.isnan(values).any():
        return f"row {row + 1:,}"
    return ", ".join(field.text(value) for field, value in zip(scene.fields, values, strict=True))
