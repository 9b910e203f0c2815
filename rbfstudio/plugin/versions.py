"""Telling versions of a basis apart by their values. A model predicts only with the version that trained it."""

from functools import lru_cache

from rbfstudio.errors import StudioError
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.calls import BackgroundTask
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager, user_folder
from rbfstudio.plugin.method import Method, Plugin, parse_method
from rbfstudio.plugin.types import Array


class SavedBasis(Basis):
    """The basis of a model that was loaded from a file.

    Calling it raises an error until the registry has a plugin with the saved values. From then on it uses that plugin.
    """

    _file: str
    """The model's file, for error messages. It is emptied once the plugin has been found."""

    def __init__(self, text: str, signature: Array, fingerprint: Array | None, file: str) -> None:
        name, settings = parse_method(text)
        super().__init__(Method(Plugin("basis", name, self.__call__, (), ()), settings))
        # The dataclass is frozen, and these values take the place of its cached properties.
        vars(self).update(signature=signature, fingerprint=fingerprint, _file=file)

    def __call__(self, r2: Array) -> Array:
        if reason := self.unavailable_reason:
            raise StudioError(reason)
        return super().__call__(r2)

    @property
    def unavailable_reason(self) -> str:
        """Why the basis cannot be called, or an empty string if it can. Reading this looks for the plugin again."""
        match = _find_matching_basis(self) if self._file else None
        if match:
            vars(self).update(method=match.method, _file="")
        if not self._file:
            return ""
        if plugin := current_registry().plugins.get(("basis", self.method.plugin.name)):
            remedy = f"Restore {plugin.file}, or train again."
            return f"The {plugin} has changed since {self._file} was trained with it. {remedy}"
        remedy = f"Put its plugin file in {user_folder()}. {current_registry().missing_reason}"
        return f"{self._file} needs the basis '{self.method}', which is missing. {remedy}".strip()


def is_superseded(basis: Basis) -> bool:
    """Return whether the registry now has a plugin of this basis's name that gives different values."""
    plugin = basis.method.plugin
    current = current_registry().plugins.get(("basis", plugin.name), plugin)
    return current is not plugin and not _find_matching_basis(basis)


def _find_matching_basis(basis: Basis) -> Basis | None:
    """Return the registry's basis with this name and these settings, if it gives the same values."""
    plugin = current_registry().plugins.get(("basis", basis.method.plugin.name))
    match = plugin and _start_probing(plugin, str(basis.method)).wait(get_plugin_manager().timeout)
    return match if match and match.matches(basis.signature, basis.fingerprint) else None


@lru_cache(256)
def _start_probing(plugin: Plugin, text: str) -> BackgroundTask[Basis | None]:
    """Start computing a basis's signature. The task's result is None if that fails.

    It runs in its own thread, because the window calls this too, and the plugin may hang with these settings.
    """

    def probe() -> Basis | None:
        try:
            basis = Basis(plugin.with_settings(parse_method(text)[1]))
            _ = basis.signature
        except StudioError:
            return None
        return basis

    return BackgroundTask(probe)
