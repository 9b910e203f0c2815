"""The entries of the plugin list: one for each plugin, and one for each file that provides none."""

from dataclasses import dataclass
from pathlib import Path

from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.discovery import current_registry, read_file_stamps, user_folder
from rbfstudio.plugin.loading import LoadFailure
from rbfstudio.plugin.method import KIND_NAMES, Plugin, parse_method_name
from rbfstudio.training.presets import PRESETS


@dataclass(frozen=True)
class PluginEntry:
    """One line of the plugin list.

    Attributes
    ----------
    file
        The path of the source file.
    plugin
        The plugin, or None if the file provides none. With a `failure`, it is the last version that loaded.
    failure
        Why the file did not load, if it did not.
    is_skipped
        Whether the file was not run, because the user's plugins are being skipped.
    """

    file: str
    plugin: Plugin | None = None
    failure: LoadFailure | None = None
    is_skipped: bool = False

    @property
    def name(self) -> str:
        """The plugin's name, or else the file's."""
        return self.plugin.name if self.plugin else Path(self.file).name

    @property
    def key(self) -> tuple[str, str]:
        """What identifies the entry across reloads: (kind, name) for a plugin, and ("", path) for a file."""
        return (self.plugin.kind, self.name) if self.plugin else ("", self.file)

    @property
    def is_built_in(self) -> bool:
        return bool(self.plugin and self.plugin.built_in)

    @property
    def is_editable(self) -> bool:
        """Whether the file is in the user's own plugin folder."""
        return Path(self.file).parent == user_folder()

    @property
    def origin(self) -> str:
        """Where it comes from: "built in", a package, or a file's name."""
        if self.plugin and not self.is_editable:
            return "built in" if self.plugin.built_in else f"package {self.plugin.package}"
        return Path(self.file).name

    @property
    def status(self) -> str:
        """A word or two on whether it can be used, such as "ready" or "broken"."""
        if self.plugin:
            return "last good version" if self.failure else "ready"
        if self.failure:
            return "loading" if self.failure.is_hanging else "broken"
        return "skipped" if self.is_skipped else "empty"

    @property
    def problem(self) -> str:
        """A sentence on what is wrong with it, or ""."""
        if self.failure:
            return self.failure.error
        if self.plugin:
            return ""
        if self.is_skipped:
            return "Your own plugins are skipped. To load them, press Reload."
        return "It has no function that is decorated with @basis, @clustering, @width_rule or @solver."


def list_entries() -> list[PluginEntry]:
    """List the entries: first the broken ones, then the user's, then the built-in ones, each group ordered by kind."""
    registry = current_registry()
    files = dict.fromkeys([*(failure.file for failure in registry.failures), *map(str, read_file_stamps())])
    entries = [
        PluginEntry(file, None, registry.find_failure(file), registry.skipped)
        for file in files
        if not registry.files.get(file)
    ]
    file_by_plugin = {plugin: file for file, plugins in registry.files.items() for plugin in plugins}
    for kind in KIND_NAMES:
        for plugin in registry.of_kind(kind):
            file = file_by_plugin.get(plugin, plugin.file)
            entries.append(PluginEntry(file, plugin, registry.find_failure(file)))
    return sorted(entries, key=lambda entry: (not entry.failure, entry.is_built_in))


def find_recipe_basis(recipe: Recipe) -> PluginEntry | None:
    """Find the entry of the basis that the recipe names, or else of its preset's basis."""
    entries = {entry.key: entry for entry in list_entries()}
    named = entries.get(("basis", parse_method_name(recipe.basis or "")))
    return named or entries.get(("basis", PRESETS[recipe.preset].basis))


def find_after_reload(old: PluginEntry, entries: list[PluginEntry]) -> PluginEntry | None:
    """Find the same plugin among reloaded entries or, if it was renamed or broke, the first entry from its file."""
    from_same_file = [entry for entry in entries if entry.file == old.file]
    for entry in from_same_file:
        if entry.key == old.key:
            return entry
    return from_same_file[0] if from_same_file else None
