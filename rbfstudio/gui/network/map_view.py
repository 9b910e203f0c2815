"""The decision map over two columns, or the curve over one: what goes on the plot, and when."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QToolButton, QWidget

from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.gui import pictures
from rbfstudio.gui.hands import Hands
from rbfstudio.gui.jobs import Worker
from rbfstudio.gui.marks import unit_colours
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.canvas import Canvas
from rbfstudio.gui.network.grip import Grip
from rbfstudio.gui.network.legend import Legend
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.tools import Tools
from rbfstudio.gui.network.view import View
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Choice, Line, column, having, label, row
from rbfstudio.model.found import Draft
from rbfstudio.model.maps import FINE, ROUGH, decision_map, response_curves
from rbfstudio.model.plane import Plane
from rbfstudio.model.readout import Readout

MOST_OUTLINED = 400
_PROJECTION = "a projection"


class MapView(View):
    """Along one column, the plot of the `parts` lies beneath. `shows` says which of the optional layers are wanted."""

    def __init__(self, studio: Studio, hands: Hands, live: Callable[[], bool]) -> None:
        super().__init__(studio, "Map")
        self.plot, self.legend, self.caption = Plot("Decision map"), Legend(studio), Line("hint")
        self.parts: Plot | None = None
        self.shows = {"widths": True, "errors": True}
        self.worker = Worker(studio, studio.failed.emit)
        self._settle = QTimer(self, singleShot=True, interval=100)
        self._fitted: tuple[list[str], bool] | None = None
        self._rows_of: tuple[object, ...] = ()
        self._reach = 1.0
        self.choices = Choice("Column along the map"), Choice("Column up the map")
        self._against, self.output = label("against", "hint"), Choice("Target to map")
        fit = having(
            QToolButton(), text="Fit", toolTip="Show all the rows. Drag the map to move it, and scroll to zoom."
        )
        self.controls.setLayout(row(self.output, self.choices[1], self._against, self.choices[0], fit))
        for choice in self.choices:
            choice.setMinimumContentsLength(13)
            choice.setMinimumWidth(70)
            choice.activated.connect(lambda _, choice=choice: self._on_axis(choice))
        self.tools = Tools(studio, self)
        self.canvas = Canvas(studio, self.plot, self.tools, live)
        self.grip = Grip(studio, hands, self.plot)
        self._stack = column(self.legend, self.plot, self.caption, spacing=2)
        self._stack.setStretchFactor(self.plot, 5)
        self.picture = having(QWidget(), layout=self._stack)
        self.setLayout(row(self.tools.strip, column(self.picture, self.tools.options, spacing=3), spacing=4))
        pictures.offer(self.picture, "Map")

        fit.clicked.connect(self.fit)
        self.output.activated.connect(self._sight.turn_to)
        self._settle.timeout.connect(self._shade)
        self.plot.box.sigRangeChanged.connect(lambda *_: self._settle.start())
        self.plot.box.sigResized.connect(lambda *_: self._settle.start())
        studio.opened.connect(self._start_over)

    @property
    def plane(self) -> Plane | None:
        return self._sight.plane

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._settle.isActive()

    def fit(self) -> None:
        if self.plane:
            self.plot.frame(self.plane.spans())

    def toggle(self, layer: str) -> None:
        self.shows[layer] = not self.shows[layer]
        self.draw()

    def draw(self) -> None:
        plane, plot, theme = self.plane, self.plot, self._studio.theme
        names = [field.name for field in plane.fields] if plane else []
        # Where distances are measured in the table's own units, a circle should look like one.
        model = plane.scene.model if plane and plane.flat and len(plane.scene.axes) == 2 else None
        true = bool(
            plane and model and model.recipe.scale == "none" and 0.1 < np.divide(*np.ptp(plane.spans(), axis=1)) < 10
        )
        if (names, true) != self._fitted and not (self._sight.passing and self._fitted and names == self._fitted[0]):
            self._fitted = names, true
            plot.box.setAspectLocked(true)
            self.fit()
            plot.put("response")
        # Thousands of markers are slow to make, and stay as they are while a network is dragged or stepped through.
        rows_of = (plane.scene.values, plane.axes or plane.section, plane.scene.output, theme) if plane else (theme,)
        if list(map(id, rows_of)) != list(map(id, self._rows_of)):
            self._rows_of = rows_of
            self._draw_rows(plane)
        if not plane:
            plot.clear_layers()
            self.legend.show_key(None)
            self.worker.cancel()
        else:
            self._draw_network(plane)
            self.draw_selected()
            self._shade(rough=self._sight.passing)
        self.caption.setText(_caption(plane, self._sight.readout) if plane else "")
        self.caption.setVisible(bool(self.caption.text()))

    def draw_selected(self) -> None:
        plane, unit, theme, moment = self.plane, self._sight.unit, self._studio.theme, self._sight.moment
        if not plane:
            return
        if unit is not None and unit < len(plane.centres):
            near = plane.centres[moment.neighbours()[0] if moment else []]
            items = layers.rings(plane.centres[[unit]], theme) + layers.spokes(
                near, plane.centres[[unit] * len(near)], theme
            )
            self.plot.put("selected", items + layers.rim(self.plot.within(plane.outlines(np.array([unit]))), theme))
        else:
            rows = self._studio.selected_rows()
            rows = rows[rows < len(plane.scene.table)][:: 1 + len(rows) // 2000]
            self.plot.put("selected", layers.rings(plane.rows(rows), theme))
        if self.parts and self.parts.isVisible():
            self._shade()

    def _start_over(self) -> None:
        self._fitted = None

    def _on_axis(self, changed: Choice) -> None:
        if not (plane := self.plane):
            return
        if not isinstance(axis := changed.value, int):
            self._sight.look(())
            return
        axes, side = list(plane.axes or plane.scene.axes[:2]), self.choices.index(changed)
        if axis in axes:
            axes[axes.index(axis)] = axes[side]
        axes[side] = axis
        self._sight.look(tuple(axes))

    def _draw_rows(self, plane: Plane | None) -> None:
        theme = self._studio.theme
        self.plot.name_axes(theme, *(plane.fields if plane else (Field(""), Field(""))))
        targets = plane.scene.table.names("target") if plane and not plane.scene.classes else []
        self.output.offer(zip(targets, range(len(targets)), strict=True), plane and plane.scene.output)
        self.output.setVisible(len(targets) > 1)
        many = bool(plane and len(plane.scene.axes) > 2)
        self.choices[1].setVisible(many)
        for widget in (self.choices[0], self._against):
            widget.setVisible(many and bool(plane and plane.axes))
        if plane:
            scene = plane.scene
            columns: list[tuple[str, object]] = [(scene.fields[i].name, i) for i in sorted(scene.axes)]
            projection: list[tuple[str, object]] = [(_PROJECTION, None)] * bool(scene.model)
            for choice, axis in zip(self.choices, plane.axes or (None, None), strict=False):
                choice.offer(projection + columns, axis)
            self.plot.put("rows", layers.rows(plane.rows(scene.drawn), scene, theme, shaded=plane.flat))

    def _draw_network(self, plane: Plane) -> None:
        scene, plot, theme, moment = plane.scene, self.plot, self._studio.theme, self._sight.moment
        # Along one column, the parts beneath show the widths better.
        outlined = self.shows["widths"] and len(plane.centres) <= MOST_OUTLINED and (plane.flat or not scene.weighted)
        units = np.arange(len(plane.centres) * outlined)
        if moment or not self._sight.passing:
            self._reach = plane.uncluttered(units)
        if moment and moment.unit is not None:
            units = units[: moment.unit]
        outlines, wrong = plane.outlines(units, self._reach), scene.wrong[: None if self.shows["errors"] else 0]
        classes = scene.units.leaning if scene.units and scene.units.classed else None
        plot.put("widths", layers.outlines(plot.within(outlines), classes, theme))
        plot.put("centres", layers.centres(plane.centres, theme))
        plot.put("errors", layers.errors(plane.rows(wrong), theme, len(scene.drawn)))
        draft, spokes = moment.now if moment else None, []
        if isinstance(draft, Draft) and draft.rows is not None and draft.groups is not None:
            drawn = np.isin(draft.rows, scene.drawn)
            groups = draft.groups[drawn]
            spokes = layers.spokes(plane.rows(draft.rows[drawn]), plane.centres[groups], theme, groups)
        plot.put("spokes", spokes)
        self.legend.show_key(
            scene, plane.flat, len(wrong), (self._reach if len(outlines) else 0) if len(plane.centres) else None
        )

    def _shade(self, rough: bool = False) -> None:
        """A rough map is made at once, so that it keeps up; the fine one follows when things come to rest."""
        self._settle.stop()
        self.worker.cancel()
        plane, plot, theme, readout = self.plane, self.plot, self._studio.theme, self._sight.readout
        weighted = bool(plane and plane.scene.weighted)
        self._show_parts(weighted and bool(plane and not plane.flat and plane.scene.units and plane.scene.units.count))
        if not (plane and weighted and (model := plane.scene.model) and (section := plane.section)):
            plot.put("response")
            return
        scene, spans = plane.scene, plot.spans
        if not plane.flat:
            curves = response_curves(section, scene, readout, spans[0])
            plot.put("response", layers.curves(curves, bool(scene.classes), readout.threshold, theme))
            if self.parts and scene.units:
                self.parts.name_axes(theme, plane.fields[0], Field("w·φ"))
                self.parts.put(
                    "response", layers.parts(curves, unit_colours(scene.units, scene, theme), self._sight.unit, theme)
                )
                self.parts.box.setYRange(min(0, curves.parts.min(initial=0)), max(0, curves.parts.max(initial=1e-9)))
            return
        size = max(16, int(plot.box.width())), max(16, int(plot.box.height()))
        work = partial(
            decision_map, lambda points: model.network.outputs(section.lift(points)), scene, readout, spans, size
        )
        if rough:
            plot.put("response", layers.regions(work(ROUGH), scene, theme))
            self._settle.start()
        else:
            self.worker.start(
                lambda: work(FINE), lambda found: plot.put("response", layers.regions(found, scene, theme))
            )

    def _show_parts(self, shown: bool) -> None:
        if shown and not self.parts:
            self.parts = Plot("Each unit's part")
            self.parts.box.setXLink(self.plot.box)
            self.parts.box.setMouseEnabled(y=False)
            self.parts.setMinimumHeight(70)
            self._stack.insertWidget(2, self.parts, 4)
        if self.parts and shown != (not self.parts.isHidden() and not self.plot.getAxis("bottom").isVisible()):
            self.parts.setVisible(shown)
            self.plot.showAxis("bottom", not shown)
            for plot in (self.plot, self.parts):  # As wide as each other, or they would not line up.
                plot.getAxis("left").setWidth(4 * self.fontMetrics().height() if shown else None)


def _caption(plane: Plane, readout: Readout) -> str:
    scene, parts = plane.scene, [plane.holding]
    if not len(scene.table) and not scene.model:
        parts.append("Paint rows with the brush, or type or paste them into the table.")
    if len(scene.drawn) < len(scene.table):
        parts.append(f"{len(scene.drawn):,} of {len(scene.table):,} rows shown.")
    if gaps := int(np.isnan(scene.values[np.ix_(scene.drawn, np.array(plane.axes, int))]).any(axis=1).sum()):
        parts.append(f"{counted(gaps, 'row')} with a gap here not shown.")
    if readout.threshold is not None and scene.weighted:
        parts.append("The threshold changes what is shown, not what is predicted.")
    if any(plane.shaken):
        parts.append("Ties are shaken apart.")
    return " ".join(parts).strip()
