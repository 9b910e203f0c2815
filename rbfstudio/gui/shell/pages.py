"""The stack of the window's pages, and the tabs in the toolbar that choose among them."""

from collections.abc import Mapping

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from rbfstudio.gui.controllers.navigator import Navigator
from rbfstudio.gui.widgets.basic import row, with_properties


class Pages(QStackedWidget):
    """Shows the navigator's page.

    Parameters
    ----------
    pages
        Each page by its name, with & before the letter that shows it when pressed with Alt.

    Attributes
    ----------
    menu_texts
        Each page's name with the &, by its plain name.
    switcher
        The widget for the toolbar, with the `tabs` in its middle.
    """

    def __init__(self, navigator: Navigator, pages: Mapping[str, QWidget]) -> None:
        super().__init__()
        self._navigator = navigator
        self.menu_texts = {text.replace("&", ""): text for text in pages}
        self.names = list(self.menu_texts)
        self.tabs = with_properties(
            QTabBar(), objectName="pages", accessibleName="Pages", drawBase=False, usesScrollButtons=False
        )
        for name, page in zip(self.names, pages.values(), strict=True):
            self.addWidget(page)
            self.tabs.addTab(name)
        self.switcher = with_properties(QWidget(), layout=row(None, self.tabs, None))
        self.tabs.currentChanged.connect(lambda index: navigator.show(self.names[index]))
        navigator.changed.connect(self._refresh)

    def turn(self, step: int) -> None:
        """Show the next page if `step` is 1, or the previous one if it is -1."""
        self._navigator.show(self.names[(self.currentIndex() + step) % self.count()])

    def _refresh(self) -> None:
        index = self.names.index(self._navigator.page)
        self.setCurrentIndex(index)
        self.tabs.setCurrentIndex(index)
        for i, name in enumerate(self.names):
            badge = self._navigator.badges.get(name)
            self.tabs.setTabText(i, f"{name} ({badge})" if badge else name)
