"""`rbfstudio`: the window, or one of the commands."""

import io
import os
import signal
import sys
from difflib import get_close_matches
from pathlib import Path

from rbfstudio.data.writers.atomic import remove_own_drafts
from rbfstudio.errors import StudioError, unknown_name_error

COMMANDS = (
    "train",
    "predict",
    "explain",
    "decide",
    "profile",
    "sensitivity",
    "optimise",
    "plan",
    "suggest",
    "evaluate",
    "export",
    "sweep",
    "compare",
    "runs",
    "inspect",
    "plugins",
    "desktop",
)
_TYPO_SIMILARITY = 0.75
"""A word this like a command is taken for a typing mistake, unless a file has that name."""


def main() -> None:
    """Open the window if no command is named, or else run the command."""
    arguments = [word for word in sys.argv[1:] if word != "--skip-plugins"]
    if "--skip-plugins" in sys.argv[1:]:
        os.environ["RBFSTUDIO_SKIP_PLUGINS"] = "1"
    try:
        names_a_file = len(arguments) == 1 and arguments[0] not in COMMANDS and not arguments[0].startswith("-")
        if not arguments or names_a_file:
            if (
                arguments
                and get_close_matches(arguments[0], COMMANDS, cutoff=_TYPO_SIMILARITY)
                and not Path(arguments[0]).exists()
            ):
                raise unknown_name_error("command or file", arguments[0], COMMANDS)
            from rbfstudio.gui.shell.launch import launch

            sys.exit(launch(*arguments))
        from rbfstudio.cli.app import app

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Windows would write redirected output in its ANSI code page, which lacks most letters.
                encoding = "utf-8" if sys.platform == "win32" else None
                stream.reconfigure(encoding=encoding, errors="replace", line_buffering=True)
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _terminate)
        app(arguments, prog_name="rbfstudio")
    except StudioError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Otherwise Python flushes the failed output again at exit.
        sys.exit(f"Error: {error}")


def _terminate(number: int, _frame: object) -> None:
    """Handle SIGTERM: remove half-written files, then die of the signal. A plugin could catch an exception."""
    remove_own_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


if __name__ == "__main__":
    main()
