"""The bench: a plugin's sliders, its plots beside other plugins of its kind, and the results of checking it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QScrollArea, QSizePolicy, QStackedWidget, QTabBar, QToolButton

from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.plugins.curves import CurvesView
from rbfstudio.gui.plugins.findings import FindingsView
from rbfstudio.gui.plugins.ranking import RankingView
from rbfstudio.gui.plugins.surfaces import SurfacesView
from rbfstudio.gui.widgets.basic import ElidedLabel, card, column, row, with_properties
from rbfstudio.gui.widgets.fields import ParameterFields, make_form_layout
from rbfstudio.plugin.basis_checks import Finding
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import KIND_NAMES, Kind, Method, Plugin
from rbfstudio.plugin.parameters import Value
from rbfstudio.views import bench

_CURVES_TAB, _SURFACES_TAB, _RANKING_TAB = range(3)


class Bench(QScrollArea):
    """The right half of the workshop, where a plugin is tried out.

    Attributes
    ----------
    method
        The plugin that is shown, with its parameter values. `parameter_edited` is emitted when the user changes one.
    result
        The plots and findings that are shown. They are computed in the background, so they may lag behind `method`.
    """

    parameter_edited = Signal()

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        with_properties(self, widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus, minimumWidth=360)
        self.method: Method | None = None
        self.result: bench.Study | None = None
        self._requested_key: object = None
        self._compared_names: dict[Kind, list[str]] = {
            kind: [bench.get_default_method_name(kind)] for kind in KIND_NAMES
        }
        self._request: LatestRequest[bench.Study] = LatestRequest(studio, self._on_computed, self._on_error)

        self.formula, self.help = ElidedLabel("title"), ElidedLabel("hint")
        self.curves = CurvesView(studio)
        self.surfaces = SurfacesView(studio)
        self.ranking = RankingView(studio)
        self.findings = FindingsView(studio)
        pages = QStackedWidget()
        self.tabs = with_properties(QTabBar(), drawBase=False, expanding=False, accessibleName="The bench's views")
        for title, page in (("1-D", self.curves), ("2-D", self.surfaces), ("Ranking", self.ranking)):
            self.tabs.addTab(title)
            pages.addWidget(page)
        self.compare_menu = QMenu(self)
        compare_button = with_properties(
            QToolButton(),
            text="Compare with ▾",
            menu=self.compare_menu,
            accessibleName="Compare with",
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup,
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        fields = make_form_layout()
        self.settings = ParameterFields(fields, self.ranking.button)
        layout = column(
            row(column(self.formula, self.help, spacing=1), self.ranking.button),
            fields,
            row(self.tabs, None, compare_button),
            pages,
            self.findings,
            margins=(12, 8, 10, 10),
        )
        layout.setStretch(3, 1)
        # The plots take the room that is left. If many parameters leave too little, the whole bench scrolls.
        pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        pages.setMinimumHeight(240)
        self.setWidget(card(layout))

        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda tab: self.findings.setVisible(tab != _RANKING_TAB))
        self.ranking.button.clicked.connect(lambda: self.tabs.setCurrentIndex(_RANKING_TAB))
        self.settings.edited.connect(self._on_parameter_edited)
        self.compare_menu.aboutToShow.connect(self._fill_compare_menu)
        self.compare_menu.triggered.connect(self._on_compare_toggled)

    def display(self, method: Method | None) -> None:
        """Show a method, or an empty bench for None. Its plots are computed again only if something has changed."""
        previous = self.method
        self.method = method
        if not method:
            self._clear()
            return
        plugin = method.plugin
        self.formula.setText(plugin.formula or plugin.name)
        self.help.setText(plugin.help)
        self.settings.display(plugin.parameters, method.values)
        self.ranking.display(method)
        if not previous or previous.plugin.kind != plugin.kind:
            is_basis = plugin.kind == "basis"
            self.tabs.setTabVisible(_CURVES_TAB, is_basis)
            self.tabs.setCurrentIndex(_CURVES_TAB if is_basis else _SURFACES_TAB)
        compared = [other for other in _list_alternatives(plugin) if other.name in self._compared_names[plugin.kind]]
        key = (plugin, str(method), compared)
        if key != self._requested_key:
            self._requested_key = key
            self._request.request(partial(bench.study_method, method, [other.with_settings({}) for other in compared]))

    def _clear(self) -> None:
        """Show that there is no plugin to try, and cancel any work on the last one."""
        self.formula.setText("Nothing to try yet")
        self.help.setText("The plugin appears here once its file loads.")
        self.settings.display((), {})
        self.ranking.display(None)
        self._request.cancel()
        self._requested_key = None
        self._show_results(None, [])

    def _on_parameter_edited(self, name: str, value: Value) -> None:
        if method := self.method:
            self.display(method.plugin.with_settings({**method.values, name: value}))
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

    def _on_computed(self, result: bench.Study) -> None:
        self._show_results(result, result.findings)

    def _on_error(self, message: str) -> None:
        self._show_results(None, [Finding("Fails", "bad", message)])

    def _show_results(self, result: bench.Study | None, findings: list[Finding]) -> None:
        self.result = result
        self.curves.display(result)
        self.surfaces.display(result)
        self.findings.display(findings)


def _list_alternatives(plugin: Plugin) -> list[Plugin]:
    """List the other plugins of the same kind."""
    return [other for other in current_registry().of_kind(plugin.kind) if other.name != plugin.name]
