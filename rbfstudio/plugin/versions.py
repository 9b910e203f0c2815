"""Telling one version of a basis from another, by its values. A model predicts only with the one that trained it."""

from functools import lru_cache

from rbfstudio.errors import StudioError
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.calls import BackgroundTask
from rbfstudio.plugin.discovery import current_registry, shelf, user_folder
from rbfstudio.plugin.method import Method, Plugin, split
from rbfstudio.plugin.types import Array


class Saved(Basis):
    """The basis that a file names. It refuses to be called until that version is found, and from then on is it."""

    _file: str

    def __init__(self, text: str, signature: Array, fingerprint: Array | None, file: str) -> None:
        name, settings = split(text)
        super().__init__(Method(Plugin("basis", name, self.__call__, (), ()), settings))
        vars(self).update(signature=signature, fingerprint=fingerprint, _file=file)

    def __call__(self, r2: Array) -> Array:
        if lack := self.lack:
            raise StudioError(lack)
        return super().__call__(r2)

    @property
    def lack(self) -> str:
        """Why it cannot be called; empty if it can."""
        if self._file and (found := counterpart(self)):
            vars(self).update(method=found.method, _file="")
        if not self._file:
            return ""
        if plugin := current_registry().plugins.get(("basis", self.method.plugin.name)):
            remedy = f"Restore {plugin.file}, or train again."
            return f"The {plugin} has changed since {self._file} was trained with it. {remedy}"
        remedy = f"Put its plugin file in {user_folder()}. {current_registry().excuse}"
        return f"{self._file} needs the basis '{self.method}', which is missing. {remedy}".strip()


def superseded(basis: Basis) -> bool:
    """Whether its name now stands for other values."""
    plugin = basis.method.plugin
    return current_registry().plugins.get(("basis", plugin.name), plugin) is not plugin and not counterpart(basis)


def counterpart(basis: Basis) -> Basis | None:
    """The registry's basis of this name and these settings, if it has the same values."""
    plugin = current_registry().plugins.get(("basis", basis.method.plugin.name))
    found = plugin and _probed(plugin, str(basis.method)).wait(shelf().patience)
    return found if found and found.matches(basis.signature, basis.fingerprint) else None


@lru_cache(256)
def _probed(plugin: Plugin, text: str) -> BackgroundTask[Basis | None]:
    """In a thread of its own, since the window asks too, and these settings may be ones with which it hangs."""

    def probe() -> Basis | None:
        try:
            basis = Basis(plugin.using(split(text)[1]))
            _ = basis.signature
        except StudioError:
            return None
        return basis

    return BackgroundTask(probe)
