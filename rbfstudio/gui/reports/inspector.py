"""The selected unit or row, in numbers."""

import numpy as np
from PySide6.QtWidgets import QFrame, QHeaderView

from rbfstudio.data.fields import figure
from rbfstudio.errors import counted
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Listing, column, label
from rbfstudio.model.scene import Reading, Units

Lines = list[tuple[str, str]]


class Inspector(QFrame):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.listing, self._hint = Listing("Inspector"), label(role="hint", wrap=True)
        self._hint.setContentsMargins(6, 2, 6, 2)
        self.setProperty("role", "card")
        self.setLayout(column(self.listing, self._hint, None, margins=(4, 0, 0, 2), spacing=0))
        self.layout().setStretchFactor(self.listing, 100)  # type: ignore[union-attr]
        studio.selected.connect(self._refresh)
        studio.surveyed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        studio, selection = self._studio, self._studio.selection
        units = studio.scene and studio.scene.units
        title, lines = "", []
        if units and selection.unit is not None and selection.unit < len(units.ranking):
            title, lines = f"Unit {selection.unit + 1}", _of_unit(units, selection.unit)
        elif units and selection.row is not None and (reading := studio.reading):
            title, lines = f"Row {selection.row + 1:,}", _of_row(units, reading)
        elif units and selection.cell:
            true, predicted = (units.model.target.outputs[place] for place in selection.cell)
            title, lines = (
                counted(len(studio.selected_rows()), "scored row"),
                [("class", true), ("taken for", predicted)],
            )
        elif selection.rows:
            title, lines = "Selection", [("rows", f"{len(selection.rows):,}")]
        self.listing.fill((title, ""), lines)
        header = self.listing.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.listing.setVisible(bool(lines))
        self._hint.setText("" if lines else "Click a unit or a row, in any view, to see its numbers here.")
        self._hint.setVisible(not lines)


def _of_unit(units: Units, unit: int) -> Lines:
    encoder, network = units.model.encoder, units.model.network
    centre = [(f.name, f.text(v)) for f, v in zip(encoder.fields, units.centres[unit], strict=True) if not np.isnan(v)]
    weights = zip(units.model.target.outputs, network.weights[unit], strict=True)
    return [
        (
            "width" if units.model.recipe.scale == "none" else "width, in scaled units",
            figure(network.widths[unit].mean()),
        ),
        *((f"centre: {name}", text) for name, text in centre),
        *((f"weight to {name}", figure(weight)) for name, weight in weights),
    ]


def _of_row(units: Units, reading: Reading) -> Lines:
    target, answers = units.model.target, reading.answers
    if target.labels:
        lines = [(f"probability of {target.outputs[i]}", f"{answers[i]:.1%}") for i in np.argsort(-answers)[:4]]
    else:
        lines = [(f"predicted {name}", figure(answer)) for name, answer in zip(target.names, answers, strict=True)]
    liveliest = np.argsort(-abs(reading.activations))[:5]
    return lines + [(f"activation of unit {unit + 1}", figure(reading.activations[unit])) for unit in liveliest]
