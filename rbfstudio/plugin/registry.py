"""The registry: a snapshot of the available plugins, by kind and name. A reload makes a new one."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from rbfstudio.errors import StudioError, listed, unknown_name_error
from rbfstudio.plugin.contracts import check_on_load
from rbfstudio.plugin.loading import LoadedModule, LoadFailure
from rbfstudio.plugin.method import KIND_NAMES, Kind, Method, Plugin, PluginError, parse_method
from rbfstudio.plugin.step import Steps

T = TypeVar("T")

pinned_registry: ContextVar["Registry | None"] = ContextVar("pinned_registry", default=None)


class _AdoptedName(str):
    """A name that stays bound to its plugin, even if another thread adopts a plugin of the same name."""

    plugin: Plugin


@dataclass(eq=False)
class Registry:
    """The available plugins.

    Attributes
    ----------
    failures
        The modules that did not load.
    files
        The plugins in use from each file. For a file that failed, they are those of its last good version.
    adopted
        The plugins that the running program defined and passed in, which no reload could find.
    skipped
        Whether all but the built-in plugins were skipped.
    """

    plugins: dict[tuple[Kind, str], Plugin] = field(default_factory=dict)
    failures: list[LoadFailure] = field(default_factory=list)
    files: dict[str, tuple[Plugin, ...]] = field(default_factory=dict)
    adopted: set[Plugin] = field(default_factory=set)
    skipped: bool = False

    def of_kind(self, kind: Kind) -> list[Plugin]:
        """Return the plugins of one kind, sorted by name."""
        return [plugin for key, plugin in sorted(self.plugins.items()) if key[0] == kind]

    def find_failure(self, file: str) -> LoadFailure | None:
        """Return the failure of this file, or None if it loaded."""
        return next((failure for failure in self.failures if failure.file == file), None)

    def method(self, kind: Kind, text: str) -> Method:
        """Return the method that `name` or `name:key=value,…` stands for, or raise a StudioError."""
        name, settings = parse_method(text)
        if isinstance(text, _AdoptedName) and text.plugin.kind == kind:
            return text.plugin.with_settings(settings)
        if plugin := self.plugins.get((kind, name)):
            return plugin.with_settings(settings)
        known = (plugin.name for plugin in self.of_kind(kind))
        raise StudioError(f"{unknown_name_error(KIND_NAMES[kind], name, known)} {self.missing_reason}".strip())

    @property
    def missing_reason(self) -> str:
        """A sentence on why a plugin may be missing though its file is in place, or an empty string."""
        if self.skipped:
            return "Your own plugins were skipped."
        if not self.failures:
            return ""
        files = listed(Path(failure.file).name for failure in self.failures)
        return f"It may be in a file that did not load ({files}); 'rbfstudio plugins list' says why."

    def adopt(self, plugin: Plugin) -> str:
        """Add a plugin that the running program defined, and return its name for use in a recipe.

        It replaces an adopted plugin of the same name, but may not take the name of any other.
        """
        check_on_load(plugin)
        if self.plugins.get((plugin.kind, plugin.name)) not in self.adopted:
            self._check_name_is_free(plugin)
        self.adopted.add(plugin)
        self.plugins[plugin.kind, plugin.name] = plugin
        name = _AdoptedName(plugin.name)
        name.plugin = plugin
        return name

    def add(self, loaded: LoadedModule) -> None:
        """Add all the plugins of a module. If it failed to load, or a name is taken, add only a failure."""
        trial, failure = Registry(dict(self.plugins)), loaded.failure
        try:
            for plugin in loaded.plugins:
                trial._check_name_is_free(plugin)
                trial.plugins[plugin.kind, plugin.name] = plugin
        except PluginError as error:
            failure = LoadFailure(loaded.file, str(error), error.line)
        if failure:
            self.failures.append(failure)
        else:
            self.plugins = trial.plugins
            self.files[loaded.file] = loaded.plugins

    def restore(self, file: str, last_good: tuple[Plugin, ...]) -> None:
        """Put back the earlier plugins of a file that now fails, except those whose names have been taken."""
        restored = []
        for plugin in last_good:
            owner = self.plugins.setdefault((plugin.kind, plugin.name), plugin)
            if owner is plugin:
                restored.append(plugin)
        self.files[file] = tuple(restored)

    @contextmanager
    def pinned(self) -> Iterator[None]:
        """Make `current_registry()` return this registry inside the block, in this thread."""
        token = pinned_registry.set(self)
        try:
            yield
        finally:
            pinned_registry.reset(token)

    def run_pinned(self, steps: Steps[T]) -> Steps[T]:
        """Run a stream of steps with this registry pinned, so that a reload does not affect it."""
        while True:
            try:
                with self.pinned():
                    step = next(steps)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            yield step

    def _check_name_is_free(self, plugin: Plugin) -> None:
        existing = self.plugins.get((plugin.kind, plugin.name), plugin)
        if existing is not plugin:
            location = "built in" if existing.built_in else f"in {existing.file}"
            raise PluginError(
                f"There is already a {existing}, {location}. Give this one another name.", plugin.first_line
            )
