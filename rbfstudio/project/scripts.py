"""Writing a Python script, or a shell command, that repeats a run."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rbfstudio.data.inference.roles import infer_table
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.method import format_method
from rbfstudio.plugin.parameters import format_value
from rbfstudio.project.files import open_document
from rbfstudio.project.quoting import quote_for_shell
from rbfstudio.project.state import Document, Run, State
from rbfstudio.project.tables import apply_column_options

_PLACEHOLDER_FILE = "edited.parquet"
_SAVE_FIRST_COMMENT = (
    f"# No file holds this table as it is. First write it with File › Save Table As, as {_PLACEHOLDER_FILE}.\n"
)


@dataclass(frozen=True)
class _TableOrigin:
    """How a script can open the table that a run was trained on.

    Attributes
    ----------
    name, options
        The arguments for `open_table`.
    has_own_settings
        Whether the file or sample comes with a recipe or a split, which a command must then be told to ignore.
    comment
        A line for the top of the script.
    """

    name: str
    options: dict[str, Any]
    has_own_settings: bool = False
    comment: str = ""


def to_python_script(document: Document, run: Run) -> str:
    """Return a Python script that repeats a run.

    `document` must have the table that `run` was trained on. Its file is read again, to check that it still gives
    that table.
    """
    origin = _find_table_origin(document, run)
    split = run.split.settings()
    if run.split.test is not None:
        split = {"test": run.split.file}
    elif run.score and run.score.folds == 1 and not split:
        split = {"folds": "auto"}
    if run.score and run.score.on == "training":
        scoring = "rbf.evaluate(model, table)"
    else:
        scoring = f"rbf.cross_validate(table{_format_keywords(split)}, **recipe)"
    return (
        f"{origin.comment}import rbfstudio as rbf\n\n"
        f"table = rbf.open_table({origin.name!r}{_format_keywords(origin.options)})\n"
        f"recipe = {run.recipe.settings()!r}\n"
        "model = rbf.train(table, **recipe)\n"
        f"print({scoring})\n"
    )


def to_shell_command(document: Document, run: Run) -> str:
    """Return a command for this system's shell that repeats a run. The arguments are those of `to_python_script`."""
    if run.recipe.centres:
        raise StudioError("The command line has no option for a list of centres. Copy this run as Python instead.")
    origin = _find_table_origin(document, run)
    options = origin.options | run.recipe.settings() | run.split.settings()
    options["test"] = run.split.file or None
    options["kind"] = [f"{name}={kind}" for name, kind in options.pop("kinds", {}).items()]
    options["costs"] = [f"{label}={cost!r}".removesuffix(".0") for label, cost in options.pop("costs", {}).items()]
    if options.get("time") is True:
        options["in_order"] = options.pop("time")
    arguments = ["rbfstudio", "train", origin.name]
    if origin.has_own_settings:
        arguments.append("--fresh")
    for name, value in options.items():
        if value is not None:
            arguments += _format_option(name, value)
    return f"{origin.comment}{' '.join(map(quote_for_shell, arguments))}\n"


def _format_option(name: str, value: Any) -> list[str]:
    """Return the command-line arguments for one option. A list repeats the flag for each of its items."""
    flag = name.replace("_", "-")
    items = value if isinstance(value, list | tuple) else [value]
    arguments = []
    for item in items:
        if isinstance(item, bool):
            arguments.append(f"--{flag}" if item else f"--no-{flag}")
        else:
            arguments += [f"--{flag}", format_value(item)]
    return arguments


def _format_keywords(options: dict[str, Any]) -> str:
    """Return options as Python keyword arguments, each with a comma before it."""
    return "".join(f", {name}={value!r}" for name, value in options.items())


def _find_table_origin(document: Document, run: Run) -> _TableOrigin:
    """Find a file or sample that still gives the run's table. If none does, the script asks for it to be saved."""
    if run.by_hand:
        raise StudioError(
            "This network was edited by hand, so training cannot repeat it. Save or export the model instead."
        )
    if run.revision != document.state.revision:
        raise StudioError("That run was trained on an earlier version of the table, which is no longer available.")
    expected = run.split.without_group(document.state.table)
    if not len(expected):
        raise StudioError("This model was saved without its table, so its training cannot be repeated.")
    for name, read_options in _list_candidate_origins(document):
        with suppress(StudioError), collecting_warnings():  # The file may have gone, or have changed since.
            reopened = open_document(name, **read_options)
            column_options = _find_column_options(reopened, expected)
            if apply_column_options(reopened, **column_options).frame.equals(expected.frame):
                has_own_settings = reopened.state.recipe != Recipe() or reopened.state.split != Split()
                return _TableOrigin(name, read_options | column_options, has_own_settings)
    as_if_saved = Document(State(infer_table(expected.frame), Recipe()))
    return _TableOrigin(_PLACEHOLDER_FILE, _find_column_options(as_if_saved, expected), comment=_SAVE_FIRST_COMMENT)


def _list_candidate_origins(document: Document) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each name, with keywords for `read_table`, that may open the document's table. The simplest come first."""
    if document.sample:
        yield format_method(document.sample.name, document.state.generator_settings), {}
    for path in filter(None, dict.fromkeys([document.source, document.path])):
        name = str(path.absolute())
        yield name, {}
        if decided := document.state.table.decided:
            yield name, decided.options()


def _find_column_options(document: Document, expected: Table) -> dict[str, Any]:
    """Return the keywords of `open_table` that give the document's table the kinds and roles of `expected`."""
    table = document.state.table
    targets = expected.names("target")
    kinds = {column.name: column.kind for column in expected.columns if table.column(column.name).kind != column.kind}
    weight = next((name for name in expected.names("weight") if table.column(name).role != "weight"), None)
    table = apply_column_options(document, targets, kinds, weight=weight)
    ignore = [name for name in expected.names("ignored") if table.column(name).role != "ignored"]
    use = [name for name in expected.names("input") if table.column(name).role != "input"]
    options = {"target": targets, "kinds": kinds, "ignore": ignore, "use": use, "weight": weight}
    return {name: value for name, value in options.items() if value}
