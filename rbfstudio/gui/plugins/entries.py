"""What is listed of the plugins: each of them, and each file that gives none."""

from dataclasses import dataclass
from pathlib import Path

from rbfstudio.plugin.discovery import current_registry, stamps, user_folder
from rbfstudio.plugin.loading import Failure
from rbfstudio.plugin.method import NOUNS, Plugin


@dataclass(frozen=True)
class Entry:
    file: str
    plugin: Plugin | None = None
    failure: Failure | None = None
    skipped: bool = False

    @property
    def name(self) -> str:
        return self.plugin.name if self.plugin else Path(self.file).name

    @property
    def key(self) -> tuple[str, str]:
        return (self.plugin.kind, self.name) if self.plugin else ("", self.file)

    @property
    def own(self) -> bool:
        """Whether it is in the user's folder, and so theirs to edit."""
        return Path(self.file).parent == user_folder()

    @property
    def source(self) -> str:
        if self.plugin and not self.own:
            return "built in" if self.plugin.built_in else f"package {self.plugin.package}"
        return Path(self.file).name

    @property
    def state(self) -> str:
        if self.failure:
            return "last good version" if self.plugin else "loading" if self.failure.hangs else "broken"
        return "ready" if self.plugin else "skipped" if self.skipped else "empty"

    @property
    def remark(self) -> str:
        """What is wrong with it, if anything."""
        if self.failure or self.plugin:
            return self.failure.error if self.failure else ""
        if self.skipped:
            return "Your own plugins are skipped. Reload, in the Plugins tab, loads them."
        return "It has no function under @basis, @clustering, @width_rule or @solver."


def entries() -> list[Entry]:
    """What is broken, then the user's own, then the built-in ones; each by kind."""
    found = current_registry()
    homes = {plugin: file for file, plugins in found.files.items() for plugin in plugins}
    files = dict.fromkeys([*(failure.file for failure in found.failures), *map(str, stamps())])
    listed = [Entry(file, None, found.failure(file), found.skipped) for file in files if not found.files.get(file)]
    for kind in NOUNS:
        for plugin in found.of_kind(kind):
            file = homes.get(plugin, plugin.file)
            listed.append(Entry(file, plugin, found.failure(file)))
    return sorted(listed, key=lambda entry: (not entry.failure, bool(entry.plugin and entry.plugin.built_in)))


def successor(entry: Entry | None, among: list[Entry]) -> Entry | None:
    """The same plugin after a reload or, if it was renamed or broke, whatever its file gives now."""
    same = (each for each in among if entry and each.file == entry.file)
    return min(same, key=lambda each: not entry or each.key != entry.key, default=None)
