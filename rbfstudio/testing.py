"""For the tests of a plugin's author: the contract checks that `rbfstudio plugins check` runs."""

from rbfstudio.plugin.authoring import plugins_in
from rbfstudio.plugin.contracts import check

__all__ = ["check", "plugins_in"]
