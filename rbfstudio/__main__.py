"""`rbfstudio`: the window, or one of the commands."""

import sys

from rbfstudio.errors import StudioError

COMMANDS = ("train", "predict", "evaluate", "inspect", "plugins")


def main() -> None:
    words = sys.argv[1:]
    try:
        if not words or (len(words) == 1 and words[0] not in COMMANDS and not words[0].startswith("-")):
            from rbfstudio.gui.launch import launch

            sys.exit(launch(*words))
        from rbfstudio.cli.app import app

        app(words, prog_name="rbfstudio")
    except StudioError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
