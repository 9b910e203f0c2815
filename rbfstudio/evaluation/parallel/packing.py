"""Sending tasks to other processes, together with the user's plugins as the sender has them."""

import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rbfstudio.errors import StudioError
from rbfstudio.evaluation.parallel.outcomes import Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.loading import USER_MODULE_PREFIX
from rbfstudio.plugin.method import Plugin, describe_exception
from rbfstudio.plugin.step import Steps


def pack_tasks(tasks: Sequence[Task[Any]]) -> bytes:
    """Pickle the tasks, and each plugin that is not built in. The table that they share is there once."""
    import cloudpickle

    plugins = [_pack_plugin(plugin) for plugin in current_registry().plugins.values() if not plugin.built_in]
    try:
        return pickle.dumps((plugins, cloudpickle.dumps(tasks)))
    except Exception as error:
        raise StudioError(
            f"The work cannot be sent to joblib's workers: {describe_exception(error)}. "
            "A plugin may refer to something that cannot be pickled, such as an open file or a lock."
        ) from error


def unpack_task(packed: memoryview, index: int) -> Steps[Any]:
    """Run one of the packed tasks, with the sender's plugins in the place of any of this process's own."""
    plugins, tasks = pickle.loads(packed)
    registry = replace(current_registry(), plugins=dict(current_registry().plugins))
    for pickled in plugins:
        with suppress(Exception):  # It may need a library that is missing here, and yet not be used by the task.
            rebuild, arguments = pickle.loads(pickled)
            plugin = rebuild(*arguments)
            registry.plugins[plugin.kind, plugin.name] = plugin
    with registry.pinned():
        task = pickle.loads(tasks)[index]
        del tasks
        return (yield from task())


def _pack_plugin(plugin: Plugin) -> bytes:
    """Pickle a plugin's code. If that fails, the result is empty, and a worker needs the plugin in its own folder."""
    import cloudpickle

    # No process can import a file of the user's folder, so its functions must not be pickled by name.
    module = sys.modules.get(plugin.package) if plugin.package.startswith(USER_MODULE_PREFIX) else None
    if module:
        cloudpickle.register_pickle_by_value(module)
    with suppress(Exception):
        return pickle.dumps(plugin.__reduce__())
    return b""
