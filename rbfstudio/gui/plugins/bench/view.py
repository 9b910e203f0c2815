"""The bench: a plugin's plots beside other plugins of its kind, the results of checking it, and its ranking."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QSizePolicy, QStackedWidget, QTabBar, QToolButton

from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.bench.curves import CurvesView
from rbfstudio.gui.plugins.bench.findings import FindingsView
from rbfstudio.gui.plugins.bench.parameters import ParametersCard
from rbfstudio.gui.plugins.bench.ranking import RankingView
from rbfstudio.gui.plugins.bench.surfaces import SurfacesView
from rbfstudio.gui.widgets.basic import card, column, row, with_properties
from rbfstudio.plugin.basis_checks import Finding
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import KIND_NAMES, Kind, Method, Plugin
from rbfstudio.plugin.parameters import Value
from rbfstudio.views.bench.study import Study, get_default_method_name, study_method

_SHAPE_TAB, _SURFACE_TAB, _CHECKS_TAB, _RANKING_TAB = range(4)
_MIN_VIEW_HEIGHT = 160


class Bench(QFrame):
    """The tabs in which a plugin is tried out.

    Attributes
    ----------
    method
        The plugin that is shown, with its parameter values. `parameter_edited` is emitted when the user changes one.
    result
        The plots and findings that are shown. They are computed in the background, so they may lag behind `method`.
    parameters
        The card with the method's fields. It is not in the bench's own layout, since it belongs under the code.
    """

    parameter_edited = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.method: Method | None = None
        self.result: Study | None = None
        self._requested_key: object = None
        self._compared_names: dict[Kind, list[str]] = {kind: [get_default_method_name(kind)] for kind in KIND_NAMES}
        self._request: LatestRequest[Study] = LatestRequest(studio, self._on_computed, self._on_error)

        self.parameters = ParametersCard()
        self.curves = CurvesView(studio)
        self.surfaces = SurfacesView(studio)
        self.findings = FindingsView(studio)
        self.ranking = RankingView(studio)
        checks = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        checks.setWidget(card(column(self.findings, None, margins=(4, 6, 0, 0))))
        views = {"Shape": self.curves, "Surface": self.surfaces, "Checks": checks, "Ranking": self.ranking}
        self._pages = QStackedWidget()
        self.tabs = with_properties(QTabBar(), drawBase=False, expanding=False, accessibleName="The bench's views")
        for title, view in views.items():
            self.tabs.addTab(title)
            self._pages.addWidget(view)
        self.compare_menu = QMenu(self)
        self._compare_button = with_properties(
            QToolButton(),
            text="Compare with ▾",
            menu=self.compare_menu,
            accessibleName="Compare with",
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        heading = row(self.tabs, None, self._compare_button, self.ranking.button)
        self.setLayout(column(heading, self._pages, margins=(6, 4, 8, 4), spacing=2))
        self._pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.setMinimumHeight(_MIN_VIEW_HEIGHT)

        self.tabs.currentChanged.connect(self._on_tab_changed)
        self.ranking.button.clicked.connect(lambda: self.tabs.setCurrentIndex(_RANKING_TAB))
        self.ranking.values_chosen.connect(self._set_values)
        self.parameters.settings.edited.connect(lambda name, value: self._set_values({name: value}))
        self.compare_menu.aboutToShow.connect(self._fill_compare_menu)
        self.compare_menu.triggered.connect(self._on_compare_toggled)

    def display(self, method: Method | None) -> None:
        """Show a method, or an empty bench for None. Its plots are computed again only if something has changed."""
        previous = self.method
        self.method = method
        self.parameters.display(method)
        self.ranking.display(method)
        if not method:
            self._request.cancel()
            self._requested_key = None
            self._show_results(None, [Finding("Not loaded", "plain", "Its plots appear here once the file loads.")])
            return
        plugin = method.plugin
        if not previous or previous.plugin.kind != plugin.kind:
            is_basis = plugin.kind == "basis"
            self.tabs.setTabVisible(_SHAPE_TAB, is_basis)
            self.tabs.setCurrentIndex(_SHAPE_TAB if is_basis else _SURFACE_TAB)
        compared = [other for other in _list_alternatives(plugin) if other.name in self._compared_names[plugin.kind]]
        key = (plugin, str(method), compared)
        if key != self._requested_key:
            self._requested_key = key
            self._request.request(partial(study_method, method, [other.with_settings({}) for other in compared]))

    def _on_tab_changed(self, tab: int) -> None:
        self._pages.setCurrentIndex(tab)
        self._compare_button.setVisible(tab in (_SHAPE_TAB, _SURFACE_TAB))

    def _set_values(self, values: dict[str, Value]) -> None:
        if method := self.method:
            self.display(method.plugin.with_settings({**method.values, **values}))
            self.parameter_edited.emit()

    def _fill_compare_menu(self) -> None:
        """List the other plugins that this one can be compared with."""
        self.compare_menu.clear()
        if not self.method:
            return
        for other in _list_alternatives(self.method.plugin):
            action = self.compare_menu.addAction(other.name.replace("&", "&&"))
            action.setData(other.name)
            action.setCheckable(True)
            action.setChecked(other.name in self._compared_names[other.kind])

    def _on_compare_toggled(self, action: QAction) -> None:
        """Add the action's plugin to the comparison, or remove it."""
        if not self.method:
            return
        names = self._compared_names[self.method.plugin.kind]
        if action.isChecked():
            names.append(action.data())
        else:
            names.remove(action.data())
        self.display(self.method)

    def _on_computed(self, result: Study) -> None:
        self._show_results(result, result.findings)

    def _on_error(self, message: str) -> None:
        self._show_results(None, [Finding("Fails", "bad", message)])

    def _show_results(self, result: Study | None, findings: list[Finding]) -> None:
        self.result = result
        self.curves.display(result)
        self.surfaces.display(result)
        self.findings.display(findings)
        n_failed = sum(finding.verdict == "bad" for finding in findings)
        self.tabs.setTabText(_CHECKS_TAB, f"Checks ({n_failed} failed)" if n_failed else "Checks")
        if findings and not result:
            self.tabs.setCurrentIndex(_CHECKS_TAB)


def _list_alternatives(plugin: Plugin) -> list[Plugin]:
    """List the other plugins of the same kind."""
    return [other for other in current_registry().of_kind(plugin.kind) if other.name != plugin.name]
