"""What a menu is made of."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    """One command in a menu.

    Attributes
    ----------
    name
        The key by which the toolbar, the context menus and the tests find the command.
    text
        The text in the menu, with & before the mnemonic letter.
    shortcut
        One or more key sequences, separated by "; ".
    icon
        The name of a Phosphor icon, for the toolbar.
    enabled
        Returns a true value while the command can be used.
    checked
        Returns whether the entry is ticked. It is None for a command that is not a toggle.
    shows
        The page, or the view of the Build page, that is brought on screen before the command runs.
    """

    name: str
    text: str
    run: Callable[[], object]
    shortcut: str = ""
    icon: str = ""
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    shows: str = ""


@dataclass(frozen=True)
class Submenu:
    """A menu of `entries` inside another menu. Its other attributes are as in `Entry`."""

    name: str
    text: str
    entries: list[Entry]
    icon: str = ""
    enabled: Callable[[], object] = lambda: True


Entries = list[Entry | Submenu | str]
"""A menu's contents. A string is "-" for a separator, or the name of a submenu that `Actions` builds itself."""
