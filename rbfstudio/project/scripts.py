"""A run as Python, or as a command, that repeats it."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rbfstudio.data.inference.roles import describe
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, listening
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import join
from rbfstudio.plugin.parameters import write
from rbfstudio.project.files import open_document
from rbfstudio.project.state import Document, Run, State
from rbfstudio.project.tables import arranged

_UNSAVED = "edited.parquet"
_SAVE_FIRST = f"# No file holds this table as it is. First write it with File › Save Table As, as {_UNSAVED}.\n"


@dataclass(frozen=True)
class _Origin:
    """What `open_table` needs to give the run's table, and whether `name` `brings` a recipe or a split of its own."""

    name: str
    options: dict[str, Any]
    brings: bool = False
    remark: str = ""


def as_python(document: Document, run: Run) -> str:
    """`document` has the table that `run` learned from. Its file is read again, to see that it still gives that."""
    origin, split = _origin(document, run), run.split.settings()
    if run.split.test is not None:
        split = {"test": run.split.file}
    elif run.score and run.score.folds == 1 and not split:
        split = {"folds": "auto"}
    scoring = f"rbf.cross_validate(table{_keywords(split)}, **recipe)"
    return (
        f"{origin.remark}import rbfstudio as rbf\n\n"
        f"table = rbf.open_table({origin.name!r}{_keywords(origin.options)})\n"
        f"recipe = {run.recipe.settings()!r}\n"
        "model = rbf.train(table, **recipe)\n"
        f"print({'rbf.evaluate(model, table)' if run.score and run.score.on == 'training' else scoring})\n"
    )


def as_command(document: Document, run: Run) -> str:
    """As `as_python`, for a POSIX shell."""
    if run.recipe.centres:
        raise StudioError("This run was given its centres, which no command takes. Copy it as Python.")
    origin = _origin(document, run)
    options = origin.options | run.recipe.settings() | run.split.settings()
    options["test"] = run.split.file or None
    options["kind"] = [f"{name}={kind}" for name, kind in options.pop("kinds", {}).items()]
    if options.get("time") is True:
        options["in_order"] = options.pop("time")
    words = ["rbfstudio", "train", origin.name, *["--fresh"] * origin.brings]
    for name, values in options.items():
        for value in values if isinstance(values, list | tuple) else [] if values is None else [values]:
            flag = name.replace("_", "-")
            words += (
                [f"--{flag}" if value else f"--no-{flag}"] if isinstance(value, bool) else [f"--{flag}", write(value)]
            )
    return f"{origin.remark}{shlex.join(words)}\n"


def _keywords(options: dict[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items())


def _origin(document: Document, run: Run) -> _Origin:
    if run.by_hand:
        raise StudioError("This network was edited by hand, so no recipe gives it. Save or export the model instead.")
    if run.revision != document.state.revision:
        raise StudioError("That run learned from an earlier version of the table, which is no longer at hand.")
    wanted = run.split.without_group(document.state.table)
    if not len(wanted):
        raise StudioError("This model was saved without its table, so its training cannot be repeated.")
    for name, reading in _candidates(document):
        with suppress(StudioError), listening():  # The file may have gone, or have changed since.
            read = open_document(name, **reading)
            options = _differences(read, wanted)
            if arranged(read, **options).frame.equals(wanted.frame):
                return _Origin(name, reading | options, (read.state.recipe, read.state.split) != (Recipe(), Split()))
    return _Origin(
        _UNSAVED, _differences(Document(State(describe(wanted.frame), Recipe())), wanted), remark=_SAVE_FIRST
    )


def _candidates(document: Document) -> Iterator[tuple[str, dict[str, Any]]]:
    if document.sample:
        yield join(document.sample.name, document.state.generated), {}
    for path in filter(None, dict.fromkeys([document.source, document.path])):
        yield (name := str(path.absolute())), {}
        if decided := document.state.table.decided:
            yield name, decided.options()


def _differences(document: Document, wanted: Table) -> dict[str, Any]:
    """The keywords of `arranged` that give the document's table the kinds and roles of `wanted`."""
    read = document.state.table
    kinds = {column.name: column.kind for column in wanted.columns if read.column(column.name).kind != column.kind}
    weight = next((name for name in wanted.names("weight") if read.column(name).role != "weight"), None)
    read = arranged(document, wanted.names("target"), kinds, weight=weight)
    ignore, use = (
        [name for name in wanted.names(role) if read.column(name).role != role] for role in ("ignored", "input")
    )
    options = {"target": wanted.names("target"), "kinds": kinds, "ignore": ignore, "use": use, "weight": weight}
    return {name: value for name, value in options.items() if value}
