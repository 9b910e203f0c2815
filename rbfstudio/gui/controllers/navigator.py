"""Which page of the window is on screen, and which views a lesson has limited it to."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

HOME_PAGE = "Build"
VIEWS = ("data", "diagram", "map", "hidden space", "activations", "training", "inspector", "steps")
"""The views of the Build page."""
EXPLORE_VIEWS = {"Profiler": ("profiler", "best settings"), "Next runs": ("goal", "runs", "history")}
"""The views of the Explore page that a lesson can show, by their tab."""


class Navigator(QObject):
    """Lets any panel bring a page or a view on screen, without knowing the widgets that show it.

    Attributes
    ----------
    page
        The name of the page on screen.
    only_views
        The views that the Build page is limited to, or None while it has the user's own layout.
    explore_views
        The same for the Explore page.
    badges
        A short text to show after a page's name, by the page's name.
    """

    changed = Signal()
    """The page, the limit on the views or a badge has changed."""
    view_requested = Signal(str)
    """This view of the Build page must come on screen."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.page = self._previous_page = self._page_before_limit = HOME_PAGE
        self.only_views: tuple[str, ...] | None = None
        self.explore_views: tuple[str, ...] | None = None
        self.badges: dict[str, str] = {}

    def is_on(self, page: str) -> bool:
        """Return whether `page` is on screen."""
        return self.page == page

    def show(self, name: str) -> None:
        """Show a page, such as "Results", or one of the `VIEWS`, even if it was hidden."""
        page = HOME_PAGE if name in VIEWS else name
        if page != self.page:
            self._previous_page, self.page = self.page, page
        if name in VIEWS:
            self.view_requested.emit(name)
        self.changed.emit()

    def toggle(self, page: str) -> None:
        """Show `page`, or go back to the previous page if it is on screen already."""
        self.show(self._previous_page if self.is_on(page) else page)

    def show_only(self, page: str, views: Iterable[str]) -> None:
        """Show `page`, and limit the Build page to `views` until `restore` is called.

        The map, the hidden space and the activations share a pane, which turns to the first of them in `views`.
        If `page` is "Explore", the views are some of `EXPLORE_VIEWS`, and the Build page shows only the data.
        """
        views = tuple(views)
        self.explore_views, views = (views, ("data",)) if page == "Explore" else (None, views)
        if unknown := set(views) - set(VIEWS):
            raise ValueError(f"There is no view called {min(unknown)!r}. The views are {', '.join(VIEWS)}.")
        if self.only_views is None:
            self._page_before_limit = self.page
        self.only_views = views
        for view in reversed(views):
            self.view_requested.emit(view)
        self.show(page)

    def restore(self) -> None:
        """Bring back the page and the views from before `show_only`."""
        if self.only_views is not None:
            self.only_views = self.explore_views = None
            self.show(self._page_before_limit)

    def set_badge(self, page: str, text: str) -> None:
        """Show `text`, such as "1 broken", after the name of `page`. An empty text removes it."""
        if text != self.badges.get(page, ""):
            self.badges[page] = text
            self.changed.emit()
