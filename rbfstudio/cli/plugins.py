"""`plugins list`, `plugins new` and `plugins check`."""

import json
import shlex
from pathlib import Path

from rbfstudio.cli.terminal import print_columns, say, working
from rbfstudio.errors import StudioError
from rbfstudio.plugin import authoring, contracts
from rbfstudio.plugin.discovery import current_registry, user_folder
from rbfstudio.plugin.method import NOUNS


def show(as_json: bool) -> None:
    with working():
        found = current_registry()
    if as_json:
        plugins = [
            {"kind": p.kind, "name": p.name, "help": p.help, "parameters": p.using({}).values, "file": p.file}
            for kind in NOUNS
            for p in found.of_kind(kind)
        ]
        failures = [{"file": failure.file, "error": failure.error, "line": failure.line} for failure in found.failures]
        print(json.dumps({"plugins": plugins, "failures": failures}))
        return
    for kind in NOUNS:
        print(f"--{kind}")
        print_columns([(plugin.using({}), plugin.help) for plugin in found.of_kind(kind)], indent="  ")
        print()
    for failure in found.failures:
        print(f"Not loaded: {failure.file}\n  {failure.error}\n")
    print(f"Your own plugins go in {user_folder()}")


def new(kind: str, name: str, copy: str | None = None) -> None:
    with working():
        path = authoring.create(authoring.kind_of(kind), name, copy)
    print(path)
    say(f"It works as it is. Edit it, and try it with: rbfstudio plugins check {shlex.quote(str(path))}")


def check(file: Path) -> None:
    with working():
        plugins = authoring.plugins_in(file)
    faults = []
    for plugin in plugins:
        try:
            with working():
                contracts.check(plugin)
        except StudioError as error:
            faults.append(str(error))
        else:
            print(f"The {plugin} keeps its contract.")
    if faults:
        raise StudioError("\n".join(faults))
