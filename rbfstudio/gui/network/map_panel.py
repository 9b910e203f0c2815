"""The decision map over two columns, or the curve over one: what goes on the plot, and when."""

from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QFrame, QToolButton

from rbfstudio.data.fields import Field
from rbfstudio.errors import counted
from rbfstudio.gui.jobs import Worker
from rbfstudio.gui.network.canvas import Canvas
from rbfstudio.gui.network.legend import Legend
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.tools import Tools
from rbfstudio.gui.studio import Studio
from rbfstudio.gui.widgets import Choice, Line, column, having, label, row
from rbfstudio.model.maps import decision_map, response_curves
from rbfstudio.model.plane import Plane
from rbfstudio.project.selection import Selection

MOST_CIRCLES = 30


class MapPanel(QFrame):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.plane: Plane | None = None
        self.plot, self.legend, self.caption = Plot(), Legend(studio), Line("hint")
        self.choices = Choice("Column along the map"), Choice("Column up the map")
        self.worker = Worker(studio, studio.failed.emit)
        self._settle = QTimer(self, singleShot=True, interval=60)
        fit = having(
            QToolButton(), text="Fit", toolTip="Show all the rows. Drag the map to move it, and scroll to zoom."
        )
        self._against = label("against", "hint")
        heading = row(
            label("Map", "title"), None, self.choices[1], self._against, self.choices[0], fit, margins=(4, 0, 0, 0)
        )
        for choice in self.choices:
            choice.setMinimumContentsLength(15)
            choice.activated.connect(lambda _, choice=choice: self._on_axis(choice))
        self.setProperty("role", "card")
        self.tools = Tools(studio, self)
        self.canvas = Canvas(studio, self.plot, self.tools, lambda: self.plane)
        body = column(self.legend, self.plot, self.caption, self.tools.options, spacing=3)
        self.setLayout(column(heading, row(self.tools.strip, body, spacing=4), margins=(6, 5, 8, 5), spacing=3))
        self.plot.setMinimumHeight(120)

        fit.clicked.connect(self.fit)
        self._settle.timeout.connect(self._shade)
        self.plot.box.sigRangeChanged.connect(lambda *_: self._settle.start())
        self.plot.box.sigResized.connect(lambda *_: self._settle.start())
        self.plot.clicked.connect(self._pick)
        studio.surveyed.connect(self._on_scene)
        studio.restyled.connect(self._draw)
        studio.selected.connect(self._draw_selected)

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._settle.isActive()

    def fit(self) -> None:
        if self.plane:
            x, y = self.plane.spans()
            self.plot.box.setRange(xRange=x, yRange=y, padding=0)

    def _on_scene(self) -> None:
        scene, before = self._studio.scene, self.plane
        self.plane = None
        if scene and scene.axes:
            usable = {scene.fields[axis].name: axis for axis in scene.axes}
            same_target = before and before.scene.table.names("target") == scene.table.names("target")
            kept = (
                [usable.get(before.scene.fields[axis].name) for axis in before.axes] if before and same_target else []
            )
            axes = [axis for axis in kept if axis is not None]
            self.plane = Plane(scene, axes if len(axes) == 2 else scene.axes[:2])
        if not (before and self.plane and [f.name for f in before.fields] == [f.name for f in self.plane.fields]):
            self.fit()
            self.plot.put("response")
        self._draw()

    def _on_axis(self, changed: Choice) -> None:
        if self.plane and isinstance(axis := changed.value, int):
            axes, side = list(self.plane.axes), self.choices.index(changed)
            if axis in axes:
                axes[axes.index(axis)] = axes[side]
            axes[side] = axis
            self.plane = Plane(self.plane.scene, axes)
            self.plot.put("response")
            self.fit()
            self._draw()

    def _draw(self) -> None:
        plane, plot = self.plane, self.plot
        plot.theme = self._studio.theme
        plot.name_axes(*(plane.fields if plane else (Field(""), Field(""))))
        for widget in (*self.choices, self._against):
            widget.setVisible(bool(plane and len(plane.scene.axes) > 2))
        self.legend.scale = plane.scale if plane else None
        self.legend.update()
        self.caption.setText(_caption(plane) if plane else "")
        self.caption.setVisible(bool(self.caption.text()))
        for layer in ("rows", "centres", "widths"):
            plot.put(layer)
        if plane:
            scene = plane.scene
            for choice, axis in zip(self.choices, plane.axes, strict=False):
                choice.offer(((scene.fields[i].name, i) for i in sorted(scene.axes)), axis)
            plot.draw_rows(plane.rows(scene.drawn), scene.truth[scene.drawn, 0], bool(scene.classes), plane.scale)
            whole = len(scene.axes) == 2 and len(plane.centres) <= MOST_CIRCLES
            plot.draw_centres(plane.centres, plane.radii if whole else None)
        self._draw_selected()
        self._shade()

    def _draw_selected(self) -> None:
        plane, unit = self.plane, self._studio.selection.unit
        if not plane:
            self.plot.put("selected")
        elif unit is not None and unit < len(plane.centres):
            self.plot.draw_selected(plane.centres[[unit]], None if plane.radii is None else plane.radii[unit])
        else:
            rows = self._studio.selected_rows()
            self.plot.draw_selected(plane.rows(rows[rows < len(plane.scene.table)][:: 1 + len(rows) // 2000]))

    def _shade(self) -> None:
        self._settle.stop()
        plane, plot = self.plane, self.plot
        if not (plane and (model := plane.scene.model)):
            self.worker.cancel()
            plot.put("response")
            return
        spans, classes = [tuple(span) for span in plot.box.viewRange()], len(plane.scene.classes)
        if len(plane.axes) == 1:
            self.worker.start(
                lambda: response_curves(plane, model, spans[0]), lambda xy: plot.draw_curves(*xy, classes > 0)
            )
        else:
            size = max(16, int(plot.box.width())), max(16, int(plot.box.height()))
            self.worker.start(
                lambda: decision_map(plane, model, spans, size),
                lambda found: plot.draw_map(found, classes, plane.scale),
            )

    def _pick(self, at: QPointF) -> None:
        if plane := self.plane:
            unit, to_unit = self.plot.nearest(plane.centres, at)
            place, to_row = self.plot.nearest(plane.rows(plane.scene.drawn), at)
            if min(to_unit, to_row) > 10:
                self._studio.select(Selection())
            else:
                self._studio.select(
                    Selection(unit=unit)
                    if to_unit <= to_row + 0.5
                    else Selection(rows=(int(plane.scene.drawn[place]),))
                )


def _caption(plane: Plane) -> str:
    scene, parts = plane.scene, []
    if scene.model and (others := len(scene.axes) - len(plane.axes)):
        follow = "follows its" if others == 1 else "follow their"
        parts.append(f"The {counted(others, 'other input')} {follow} linear trend.")
    if not len(scene.table) and not scene.model:
        parts.append("Paint rows with the brush, or type or paste them into the table.")
    if len(scene.drawn) < len(scene.table):
        parts.append(f"{len(scene.drawn):,} of {len(scene.table):,} rows shown.")
    if any(plane.shaken):
        parts.append("Ties are shaken apart.")
    return " ".join(parts)
