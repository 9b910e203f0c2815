"""The groups of options that several commands share."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rbfstudio.model.recipe import SETTINGS
from rbfstudio.plugin.method import KIND_NAMES
from rbfstudio.plugin.parameters import format_value

Options = dict[str, Any]
"""For each group's name, the options of that group that the user set."""

Group = Mapping[str, inspect.Parameter]
Names = list[str] | None

_RULES = "missing-codes, missing-labels, limits, percent, spellings, subtotals, merged-cells, comment-names or all"


Costs = Annotated[
    Names,
    Option(
        metavar="CLASS=COST",
        help="What missing a class costs, where other errors cost 1, such as bad=5. Repeat for several, or give none.",
    ),
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="The column that says how much each row counts.")]


def _reading(
    sheet: Annotated[str | None, Option(metavar="NAME|NUMBER", help="The sheet of a workbook to read.")] = None,
    header: Annotated[int | None, Option(metavar="LINE", help="The header's line, from 1; 0 for none.")] = None,
    separator: Annotated[str | None, Option(metavar="CHARACTER|tab|space", help="What separates fields.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as cp1252.")] = None,
    dates: Annotated[str | None, Option(metavar="day-first|month-first", help="How to read 03/04/2024.")] = None,
    literal: Annotated[Names, Option(metavar="RULE[:COLUMN]", help=f"Turn off a rule of reading: {_RULES}.")] = None,
) -> None:
    """Declare the options that say how a file is read."""


def _columns(
    target: Annotated[Names, Option(metavar="COLUMN", help="The column to predict; repeat for several.")] = None,
    ignore: Annotated[Names, Option(metavar="COLUMN", help="A column not to learn from.")] = None,
    use: Annotated[Names, Option(metavar="COLUMN", help="An input that would otherwise be ignored.")] = None,
    kind: Annotated[Names, Option(metavar="COLUMN=KIND", help="KIND is number, category, date or text.")] = None,
    weight: Weight = None,
) -> None:
    """Declare the options that set the columns' kinds and roles."""


def _decision(
    costs: Costs = None,
    threshold: Annotated[
        str | None,
        Option(metavar="CLASS=PROBABILITY", help="Of two classes, predict this one above this probability."),
    ] = None,
) -> None:
    """Declare the options that change how a saved model chooses a class."""


def _split(
    folds: Annotated[int | None, Option(help="Score by cross-validation with this many folds.")] = None,
    hold_out: Annotated[
        float | None, Option(metavar="SHARE", help="Score on this share of the rows, such as 0.2.")
    ] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="Score on the latest rows by this column.")] = None,
    in_order: Annotated[bool, Option("--in-order", help="Score on the table's last rows.")] = False,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out together the rows that share a value.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Score on the rows of this file.")] = None,
) -> None:
    """Declare the options that choose the rows to score on."""


def _recipe() -> Iterator[inspect.Parameter]:
    """Declare an option for each setting of a recipe, and `--fresh`."""
    for name, setting in SETTINGS.items():
        choices = "|".join(map(format_value, setting.choices))
        yield _option(name, setting.type | None, Option(metavar=choices or None, help=setting.help))
    for kind, noun in KIND_NAMES.items():
        help = f"The {noun}; see 'rbfstudio plugins list'."
        if kind == "widths":
            help += " Or a number: one width for all units, on the scale of the scaled inputs."
        yield _option(kind, str | None, Option(metavar="NAME[:KEY=VALUE,...]", help=help))
    yield inspect.signature(_decision).parameters["costs"]
    yield _option("fresh", bool, Option("--fresh", help="Ignore the recipe and split of a sample or a project."), False)


def _option(name: str, value_type: Any, option: Any, default: object = None) -> inspect.Parameter:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, kind, default=default, annotation=Annotated[value_type, option])


_GROUPS: dict[str, Group] = {
    "reading": inspect.signature(_reading).parameters,
    "columns": inspect.signature(_columns).parameters,
    "recipe": {parameter.name: parameter for parameter in _recipe()},
    "decision": inspect.signature(_decision).parameters,
    "split": inspect.signature(_split).parameters,
}


def with_options(*groups: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Make a decorator that gives a command the options of these groups.

    Typer reads a command's options from its signature, so the decorator rewrites that. The command receives the values
    in its parameter `options`, as `Options`.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            options = {}
            for group in groups:
                values = {name: arguments.pop(name) for name in _GROUPS[group]}
                options[group] = {name: value for name, value in values.items() if value is not None}
            command(options=options, **arguments)

        parameters = [own for name, own in inspect.signature(command).parameters.items() if name != "options"]
        for group in groups:
            parameters += _GROUPS[group].values()
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
