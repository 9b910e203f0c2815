"""`rbfstudio`: the window, or one of the commands."""

import io
import os
import signal
import sys
from difflib import get_close_matches
from pathlib import Path

from rbfstudio.data.writers.atomic import remove_own_drafts
from rbfstudio.errors import StudioError, unknown

COMMANDS = ("train", "predict", "evaluate", "export", "sweep", "compare", "runs", "inspect", "plugins", "desktop")


def main() -> None:
    words = [word for word in sys.argv[1:] if word != "--skip-plugins"]
    if "--skip-plugins" in sys.argv[1:]:
        os.environ["RBFSTUDIO_SKIP_PLUGINS"] = "1"
    try:
        if not words or (len(words) == 1 and words[0] not in COMMANDS and not words[0].startswith("-")):
            if words and get_close_matches(words[0], COMMANDS, cutoff=0.75) and not Path(words[0]).exists():
                raise unknown("command or file", words[0], COMMANDS)
            from rbfstudio.gui.shell.launch import launch

            sys.exit(launch(*words))
        from rbfstudio.cli.app import app

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace", line_buffering=True)
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _terminate)
        app(words, prog_name="rbfstudio")
    except StudioError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python would try to flush a full output again as it ends.
        sys.exit(f"Error: {error}")


def _terminate(number: int, _frame: object) -> None:
    """End as the signal would have, but leave no half-written file. An exception could be caught by a plugin."""
    remove_own_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


if __name__ == "__main__":
    main()
