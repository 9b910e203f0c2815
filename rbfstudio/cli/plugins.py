"""`plugins list` and `plugins check`."""

import json
from dataclasses import asdict
from pathlib import Path

from rbfstudio.cli.terminal import print_columns, working
from rbfstudio.errors import StudioError
from rbfstudio.plugin import contracts
from rbfstudio.plugin.catalogue import catalogue, installed, user_folder
from rbfstudio.plugin.method import NOUNS


def show(as_json: bool) -> None:
    with working():
        found = catalogue()
    if as_json:
        plugins = [
            {"kind": p.kind, "name": p.name, "help": p.help, "parameters": p.using({}).values, "file": p.file}
            for kind in NOUNS
            for p in found.of_kind(kind)
        ]
        print(json.dumps({"plugins": plugins, "failures": [asdict(failure) for failure in found.failures]}))
        return
    for kind in NOUNS:
        print(f"--{kind}")
        print_columns([(plugin.using({}), plugin.help) for plugin in found.of_kind(kind)], indent="  ")
        print()
    for failure in found.failures:
        print(f"Not loaded: {failure.file}\n  {failure.error}\n")
    print(f"Your own plugins go in {user_folder()}")


def check(file: Path) -> None:
    if not file.is_file():
        raise StudioError(f"There is no file {file}.")
    with working():
        found = installed()
        # A file that is itself installed does not clash with its own names.
        found.plugins = {key: plugin for key, plugin in found.plugins.items() if Path(plugin.file) != file.resolve()}
        found.failures.clear()
        plugins = found.load_file(file)
    if found.failures:
        raise StudioError(f"{file} does not load. {found.failures[0].error}")
    if not plugins:
        raise StudioError(f"{file} has no function under @basis, @clustering, @width_rule or @solver.")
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
