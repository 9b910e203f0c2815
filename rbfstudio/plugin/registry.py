"""The plugins that can be named, as they are at one moment. A reload makes a new registry."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from rbfstudio.errors import StudioError, listed, unknown
from rbfstudio.plugin.contracts import probe
from rbfstudio.plugin.loading import Failure, Loaded
from rbfstudio.plugin.method import NOUNS, Fault, Kind, Method, Plugin, split
from rbfstudio.plugin.step import Steps

T = TypeVar("T")

pinned_registry: ContextVar["Registry | None"] = ContextVar("pinned_registry", default=None)


class _Adopted(str):
    """A name that goes on meaning this plugin, though another thread adopts one of the same name."""

    plugin: Plugin


@dataclass(eq=False)
class Registry:
    """`files` has the plugins in use from each file; for one with a failure, those of its last good version."""

    plugins: dict[tuple[Kind, str], Plugin] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    files: dict[str, tuple[Plugin, ...]] = field(default_factory=dict)
    adopted: set[Plugin] = field(default_factory=set)
    skipped: bool = False

    def of_kind(self, kind: Kind) -> list[Plugin]:
        return [plugin for key, plugin in sorted(self.plugins.items()) if key[0] == kind]

    def failure(self, file: str) -> Failure | None:
        return next((failure for failure in self.failures if failure.file == file), None)

    def method(self, kind: Kind, text: str) -> Method:
        """The method that `name` or `name:key=value,…` stands for."""
        name, settings = split(text)
        own = text.plugin if isinstance(text, _Adopted) and text.plugin.kind == kind else None
        if plugin := own or self.plugins.get((kind, name)):
            return plugin.using(settings)
        known = (plugin.name for plugin in self.of_kind(kind))
        raise StudioError(f"{unknown(NOUNS[kind], name, known)} {self.excuse}".strip())

    @property
    def excuse(self) -> str:
        """Why a plugin may be missing though its file is in place."""
        if self.skipped:
            return "Your own plugins were skipped."
        files = listed(Path(failure.file).name for failure in self.failures)
        return files and f"It may be in a file that did not load ({files}); 'rbfstudio plugins list' says why."

    def adopt(self, plugin: Plugin) -> str:
        """Add a plugin that the running program defined, in place of any earlier one of its own, and name it."""
        probe(plugin)
        if self.plugins.get((plugin.kind, plugin.name)) not in self.adopted:
            self._refuse_twin(plugin)
        self.adopted.add(plugin)
        self.plugins[plugin.kind, plugin.name] = plugin
        name = _Adopted(plugin.name)
        name.plugin = plugin
        return name

    def add(self, loaded: Loaded) -> None:
        """All the plugins of a module, or none of them and a failure."""
        trial, failure = Registry(dict(self.plugins)), loaded.failure
        try:
            for plugin in loaded.plugins:
                trial._refuse_twin(plugin)
                trial.plugins[plugin.kind, plugin.name] = plugin
        except Fault as error:
            failure = Failure(loaded.file, str(error), error.line)
        if failure:
            self.failures.append(failure)
        else:
            self.plugins, self.files[loaded.file] = trial.plugins, loaded.plugins

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Make `current_registry()` give this one, in this thread."""
        token = pinned_registry.set(self)
        try:
            yield
        finally:
            pinned_registry.reset(token)

    def keep(self, steps: Steps[T]) -> Steps[T]:
        """The same stream, which goes on finding these plugins whatever is reloaded meanwhile."""
        while True:
            try:
                with self.in_force():
                    step = next(steps)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            yield step

    def _refuse_twin(self, plugin: Plugin) -> None:
        twin = self.plugins.get((plugin.kind, plugin.name), plugin)
        if twin is not plugin:
            place = "built in" if twin.built_in else f"in {twin.file}"
            raise Fault(f"There is already a {twin}, {place}. Give this one another name.", plugin.first_line)
