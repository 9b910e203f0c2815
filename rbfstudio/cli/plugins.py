"""The commands `plugins list`, `plugins new` and `plugins check`."""

import json
from pathlib import Path

from rbfstudio.cli.terminal import capturing_output, print_columns, say
from rbfstudio.errors import StudioError
from rbfstudio.plugin import authoring, contracts
from rbfstudio.plugin.discovery import current_registry, user_folder
from rbfstudio.plugin.method import KIND_NAMES
from rbfstudio.project.quoting import quote_for_shell


def show(as_json: bool) -> None:
    """List the plugins by kind, and the files that failed to load."""
    with capturing_output():
        registry = current_registry()
    if as_json:
        plugins = [
            {"kind": p.kind, "name": p.name, "help": p.help, "parameters": p.with_settings({}).values, "file": p.file}
            for kind in KIND_NAMES
            for p in registry.of_kind(kind)
        ]
        failures = [
            {"file": failure.file, "error": failure.error, "line": failure.line} for failure in registry.failures
        ]
        print(json.dumps({"plugins": plugins, "failures": failures}))
        return
    for kind in KIND_NAMES:
        print(f"--{kind}")
        print_columns([(plugin.with_settings({}), plugin.help) for plugin in registry.of_kind(kind)], indent="  ")
        print()
    for failure in registry.failures:
        print(f"Not loaded: {failure.file}\n  {failure.error}\n")
    print(f"Your own plugins go in {user_folder()}")


def new(kind: str, name: str, copy: str | None = None) -> None:
    """Write a new plugin file, from a template or as a `copy` of a built-in, and print its path."""
    with capturing_output():
        path = authoring.create_plugin_file(authoring.parse_kind(kind), name, copy)
    print(path)
    say(f"It works as it is. Edit it, and try it with: rbfstudio plugins check {quote_for_shell(str(path))}")


def check(file: Path) -> None:
    """Test each plugin of a file against its contract, and raise one error that lists the failures."""
    with capturing_output():
        plugins = authoring.plugins_in(file)
    errors = []
    for plugin in plugins:
        try:
            with capturing_output():
                contracts.check(plugin)
        except StudioError as error:
            errors.append(str(error))
        else:
            print(f"The {plugin} keeps its contract.")
    if errors:
        raise StudioError("\n".join(errors))
