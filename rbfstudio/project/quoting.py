"""Quoting the words of a command that the user may paste into a shell."""

import re
import shlex
import sys

_PLAIN_ON_WINDOWS = re.compile(r"(--[\w-]+|[\w\\/][\w\\/:.+-]*)", re.ASCII)
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'[$`%!"“”„\r\n]|\\$')
_SINGLE_QUOTE = re.compile("['‘’‚‛]")
"""PowerShell takes the typographic quotes for the plain ones."""


def quote_for_shell(word: str, platform: str = sys.platform) -> str:
    """Quote a word so that the shell passes it on as it is: a POSIX shell or, on Windows, PowerShell.

    Windows gets double quotes wherever they are enough, since Command Prompt understands those too.
    """
    if platform != "win32":
        return shlex.quote(word)
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if not _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
