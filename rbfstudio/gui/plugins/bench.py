"""The bench: a plugin's sliders, its plots over others of its kind, and what is found out about it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QScrollArea, QSizePolicy, QStackedWidget, QTabBar, QToolButton

from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.curves import Curves
from rbfstudio.gui.plugins.findings import Findings
from rbfstudio.gui.plugins.ranking import Ranking
from rbfstudio.gui.plugins.surfaces import Surfaces
from rbfstudio.gui.widgets.basic import Line, card, column, having, row
from rbfstudio.gui.widgets.fields import Settings, form
from rbfstudio.plugin.basis_checks import Finding
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import NOUNS, Kind, Method, Plugin
from rbfstudio.plugin.parameters import Value
from rbfstudio.views import bench


class Bench(QScrollArea):
    """`tuned` is emitted when the user changes a parameter of its `method`."""

    tuned = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        having(self, widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus, minimumWidth=360)
        self.method: Method | None = None
        self.study: bench.Study | None = None
        self._studied: object = None
        self._compared: dict[Kind, list[str]] = {kind: [bench.usual(kind)] for kind in NOUNS}
        self._studying: LatestRequest[bench.Study] = LatestRequest(studio, self._on_study, self._on_failure)
        self.formula, self.help = Line("title"), Line("hint")
        self.curves, self.surfaces, self.ranking = Curves(studio), Surfaces(studio), Ranking(studio)
        self.findings, pages = Findings(studio), QStackedWidget()
        self.tabs = having(QTabBar(), drawBase=False, expanding=False, accessibleName="The bench's views")
        for title, page in (("1-D", self.curves), ("2-D", self.surfaces), ("Ranking", self.ranking)):
            self.tabs.addTab(title)
            pages.addWidget(page)
        self.others = QMenu(self)
        compare = having(QToolButton(), text="Compare with ▾", menu=self.others, accessibleName="Compare with")
        having(compare, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup, focusPolicy=Qt.FocusPolicy.TabFocus)
        fields = form()
        self.settings = Settings(fields, self.ranking.button)
        layout = column(
            row(column(self.formula, self.help, spacing=1), self.ranking.button),
            fields,
            row(self.tabs, None, compare),
            pages,
            self.findings,
            margins=(12, 8, 10, 10),
        )
        layout.setStretch(3, 1)
        # The plots take what room is left; where many parameters leave too little, the whole scrolls.
        pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        pages.setMinimumHeight(240)
        self.setWidget(card(layout))
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda tab: self.findings.setVisible(tab != 2))
        self.ranking.button.clicked.connect(lambda: self.tabs.setCurrentIndex(2))
        self.settings.edited.connect(self._on_setting)
        self.others.aboutToShow.connect(self._offer_others)
        self.others.triggered.connect(self._on_other)

    def display(self, method: Method | None) -> None:
        before, self.method = self.method, method
        plugin = method.plugin if method else None
        self.formula.setText(plugin.formula or plugin.name if plugin else "Nothing to try yet")
        self.help.setText(plugin.help if plugin else "The bench follows the file, once it loads.")
        self.settings.display(plugin.parameters if plugin else (), method.values if method else {})
        self.ranking.display(method)
        if not (method and plugin):
            self._studying.cancel()
            self._studied = None
            self._show(None, [])
            return
        if not before or before.plugin.kind != plugin.kind:
            self.tabs.setTabVisible(0, plugin.kind == "basis")
            self.tabs.setCurrentIndex(0 if plugin.kind == "basis" else 1)
        others = [other for other in _peers(plugin) if other.name in self._compared[plugin.kind]]
        if (wanted := (plugin, str(method), others)) != self._studied:
            self._studied = wanted
            self._studying.ask(partial(bench.study, method, [other.using({}) for other in others]))

    def _on_setting(self, name: str, value: Value) -> None:
        if method := self.method:
            self.display(method.plugin.using({**method.values, name: value}))
            self.tuned.emit()

    def _offer_others(self) -> None:
        self.others.clear()
        for other in _peers(self.method.plugin) if self.method else ():
            action = self.others.addAction(other.name.replace("&", "&&"))
            action.setData(other.name)
            action.setCheckable(True)
            action.setChecked(other.name in self._compared[other.kind])

    def _on_other(self, action: QAction) -> None:
        if self.method:
            compared = self._compared[self.method.plugin.kind]
            (compared.append if action.isChecked() else compared.remove)(action.data())
            self.display(self.method)

    def _on_study(self, study: bench.Study) -> None:
        self._show(study, study.findings)

    def _on_failure(self, message: str) -> None:
        self._show(None, [Finding("Fails", "bad", message)])

    def _show(self, study: bench.Study | None, findings: list[Finding]) -> None:
        self.study = study
        self.curves.display(study)
        self.surfaces.display(study)
        self.findings.display(findings)


def _peers(plugin: Plugin) -> list[Plugin]:
    return [other for other in current_registry().of_kind(plugin.kind) if other.name != plugin.name]
