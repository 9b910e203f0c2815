"""The toolbar: the commonest commands, with the pages' tabs among them."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton, QWidget

from rbfstudio.gui.widgets.basic import with_properties

_BEFORE_PAGES = (("open", "samples", "save"), ("undo", "redo"), ("train", "stop", "step", "live"))
"""A separator is drawn between the groups."""
_AFTER_PAGES = ("export", "lessons")
_TEXTS_TO_DROP = (("undo", "redo"), ("open", "save", "stop"), ("samples", "export", "lessons"), ("step", "live"))
"""The buttons that give up their texts, group by group, until the toolbar fits the window."""


class Toolbar(QToolBar):
    """Shows each command as an icon with its text, or as the icon alone where the pages' tabs need the room."""

    def __init__(self, commands: Mapping[str, QAction], page_switcher: QWidget) -> None:
        super().__init__("Toolbar")
        self._commands = commands
        with_properties(self, objectName="toolbar", movable=False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for names in _BEFORE_PAGES:
            if self.actions():
                self.addSeparator()
            self.addActions([commands[name] for name in names])
        self.addWidget(page_switcher)
        self.addActions([commands[name] for name in _AFTER_PAGES])
        for button in self.findChildren(QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            action = button.defaultAction()
            menu = action.menu() if action else None
            if isinstance(menu, QMenu):
                # The menu takes the event that would have told the button that the mouse has left.
                menu.aboutToHide.connect(partial(button.setAttribute, Qt.WidgetAttribute.WA_UnderMouse, False))

    def fit_texts(self) -> None:
        """Show as many of the buttons' texts as there is room for."""
        for names in _TEXTS_TO_DROP:
            self._set_style(names, Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for names in _TEXTS_TO_DROP:
            if self.sizeHint().width() > self.width():
                self._set_style(names, Qt.ToolButtonStyle.ToolButtonIconOnly)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_texts()

    def _set_style(self, names: tuple[str, ...], style: Qt.ToolButtonStyle) -> None:
        for name in names:
            if isinstance(button := self.widgetForAction(self._commands[name]), QToolButton):
                button.setToolButtonStyle(style)
