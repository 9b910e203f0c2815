"""The stack of the window's pages, and the tabs in the toolbar that choose among them."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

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

    titles_changed = Signal()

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
            index = self.tabs.addTab(name)
            self.tabs.setTabToolTip(index, f"{name} ({self.get_shortcut(name)})")
        self.switcher = with_properties(QWidget(), layout=row(None, self.tabs, None))
        self.switcher.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.tabs.currentChanged.connect(lambda index: navigator.show(self.names[index]))
        navigator.changed.connect(self._refresh)

    def get_shortcut(self, name: str) -> str:
        """Return the keys that show the page."""
        return f"Alt+{self.menu_texts[name].partition('&')[2][0].upper()}"

    def turn(self, step: int) -> None:
        """Show the next page if `step` is 1, or the previous one if it is -1."""
        self._navigator.show(self.names[(self.currentIndex() + step) % self.count()])

    def minimumSizeHint(self) -> QSize:
        """Return the room that the visible page needs. Qt would leave room for the largest of the hidden ones too."""
        page = self.currentWidget()
        return page.minimumSizeHint() if page else QSize()

    def _refresh(self) -> None:
        index = self.names.index(self._navigator.page)
        self.setCurrentIndex(index)
        self.updateGeometry()
        self.tabs.setCurrentIndex(index)
        for i, name in enumerate(self.names):
            badge = self._navigator.badges.get(name)
            title = f"{name} ({badge})" if badge else name
            if title != self.tabs.tabText(i):
                self.tabs.setTabText(i, title)
                self.switcher.updateGeometry()  # Otherwise the toolbar would learn of the new width only later.
                self.titles_changed.emit()
