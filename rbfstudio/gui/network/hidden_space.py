"""The rows plotted by their activations, where a straight line can part what it could not before."""

import numpy as np
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QToolButton

from rbfstudio.data.fields import Field
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.network import layers
from rbfstudio.gui.network.legend import Legend
from rbfstudio.gui.network.plot import Plot
from rbfstudio.gui.network.view import View
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import Choice, Line, column, having, label, row
from rbfstudio.project.selection import Selection
from rbfstudio.views.hidden_space import HiddenSpace, Way
from rbfstudio.views.maps import FINE, ROUGH, decision_map
from rbfstudio.views.plane import spans_of
from rbfstudio.views.units import named

_PROJECTIONS: list[tuple[str, object]] = [("along the weights", "weights"), ("main directions", "variance")]


class HiddenSpaceView(View):
    """`way` is what the user chose, if anything. `points` are the drawn rows'."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio, "Hidden space")
        self.way: Way | None = None
        self.space: HiddenSpace | None = None
        self.points = np.empty((0, 2))
        self.plot, self.legend, self.caption = Plot("Hidden space"), Legend(studio), Line("hint")
        self.choices = Choice("Unit along the plot"), Choice("Unit up the plot")
        self._against, fit = label("against", "hint"), having(QToolButton(), text="Fit", toolTip="Show all the rows.")
        self.controls.setLayout(row(self.choices[1], self._against, self.choices[0], fit))
        self.choices[1].setMinimumContentsLength(14)
        self.setLayout(column(self.legend, self.plot, self.caption, margins=(8, 0, 0, 0), spacing=2))
        pictures.offer(self, "Hidden space")
        self._settle = QTimer(self, singleShot=True, interval=60)
        self._settle.timeout.connect(self._shade)
        for choice in self.choices:
            choice.activated.connect(self._on_choice)
        fit.clicked.connect(self.fit)
        self.plot.clicked.connect(self._pick)
        self.plot.box.sigRangeChanged.connect(lambda *_: self._settle.start())
        self.plot.box.sigResized.connect(lambda *_: self._settle.start())
        studio.opened.connect(self._start_over)

    def fit(self) -> None:
        self.plot.frame(spans_of(self.points))

    def draw(self) -> None:
        scene, theme, plot = self._view_state.scene, self._studio.theme, self.plot
        model = scene.model if scene and scene.sized and len(scene.seen) else None
        units = model.network.units if model else 0
        for widget in (*self.choices, self._against):
            widget.setVisible(units > 2)
        if not (scene and model and units):
            self.space, self.points = None, np.empty((0, 2))
            plot.clear_layers()
            plot.name_axes(theme, Field(""), Field(""))
            self.legend.show_key(None)
            self.caption.setText(
                "Once there are rows and hidden units, the rows are plotted here by their activations."
            )
            return
        way = self._way(units, scene.weighted)
        phi = model.network.hidden.activations(scene.seen)
        self.space = space = HiddenSpace.of(model, phi, way)
        self.points = space.locate(phi)
        if not self._view_state.passing or self._view_state.moment or not space.whole:
            self.fit()
        plot.name_axes(theme, *map(Field, space.names))
        plot.put("rows", layers.rows(self.points, scene, theme))
        plot.put("errors", layers.errors(self.points[scene.drawn.searchsorted(scene.wrong)], theme, len(phi)))
        self.legend.show_key(scene, True, len(scene.wrong))
        self.caption.setText(space.about)
        each: list[tuple[str, object]] = [(named("φ", unit), unit) for unit in range(units)]
        pair = way if isinstance(way, tuple) else (None, way)
        self.choices[1].offer(_PROJECTIONS[not scene.weighted :] + each, pair[1])
        self.choices[0].offer(each, pair[0])
        for widget in (self.choices[0], self._against):
            widget.setVisible(units > 2 and isinstance(way, tuple))
        self.draw_selected()
        self._shade()

    def draw_selected(self) -> None:
        scene, space, unit, theme = self._view_state.scene, self.space, self._view_state.unit, self._studio.theme
        if not (scene and space):
            return
        network, rows = space.model.network, self._studio.selected_rows()
        x = (
            scene.encoded(rows[rows < len(scene.values)][:: 1 + len(rows) // 500])
            if unit is None
            else network.centres[[unit]]
        )
        points = space.locate(network.hidden.activations(x))
        self.plot.put("selected", layers.rings(points, theme) + layers.centres(points[: unit is not None], theme))

    def _way(self, units: int, weighted: bool) -> Way:
        if units <= 2:
            return 0, units - 1
        if isinstance(self.way, tuple):
            return self.way if max(self.way) < units else (0, 1)
        return self.way or "weights" if weighted else "variance"

    def _on_choice(self) -> None:
        along, up = (choice.value for choice in self.choices)
        if isinstance(up, int):
            self.way = (along if isinstance(along, int) else int(not up)), up
        else:
            self.way = "weights" if up == "weights" else "variance"
        self.draw()

    def _start_over(self) -> None:
        self.way = None

    def _shade(self) -> None:
        self._settle.stop()
        scene, space, box = self._view_state.scene, self.space, self.plot.box
        if not (scene and scene.weighted and space and space.whole):
            self.plot.put("response")
            return
        size, work = (
            (max(16, int(box.width())), max(16, int(box.height()))),
            ROUGH if self._view_state.passing else FINE / 5,
        )
        found = decision_map(space.respond, scene, self._view_state.readout, self.plot.spans, size, work)
        self.plot.put("response", layers.regions(found, scene, self._studio.theme))

    def _pick(self, at: QPointF) -> None:
        place, distance = self.plot.nearest(self.points, at)
        scene = self._view_state.scene
        self._studio.select(Selection(rows=(int(scene.drawn[place]),)) if scene and distance <= 10 else Selection())
