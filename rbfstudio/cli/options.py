"""The options that several commands share, declared once as the signatures of functions."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Options = dict[str, Any]
Columns = list[str] | None
_METHOD = "NAME[:KEY=VALUE,...]"
_RULES = "missing-codes, missing-labels, limits, percent, spellings, subtotals, merged-cells, comment-names or all"
_PRESETS = "auto|quick|classic|exact|grow|pnn|grnn"


def reading(
    sheet: Annotated[str | None, Option(metavar="NAME|NUMBER", help="The sheet of a workbook to read.")] = None,
    header: Annotated[int | None, Option(metavar="LINE", help="The header's line, from 1; 0 for none.")] = None,
    separator: Annotated[str | None, Option(metavar="CHARACTER|tab|space", help="What sets fields apart.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as cp1252.")] = None,
    dates: Annotated[str | None, Option(metavar="day-first|month-first", help="How to read 03/04/2024.")] = None,
    literal: Annotated[Columns, Option(metavar="RULE[:COLUMN]", help=f"Turn off a rule of reading: {_RULES}.")] = None,
) -> None:
    """How a file is read."""


def columns(
    target: Annotated[Columns, Option(metavar="COLUMN", help="What to predict; repeat for several.")] = None,
    ignore: Annotated[Columns, Option(metavar="COLUMN", help="A column that is to be no input.")] = None,
    use: Annotated[Columns, Option(metavar="COLUMN", help="An input that would otherwise be ignored.")] = None,
    kind: Annotated[Columns, Option(metavar="COLUMN=KIND", help="KIND is number, category, date or text.")] = None,
    weight: Annotated[str | None, Option(metavar="COLUMN", help="How much each row counts in training.")] = None,
) -> None:
    """What the columns are, and are for."""


def recipe(
    task: Annotated[str | None, Option(metavar="classification|regression", help="Guessed if unset.")] = None,
    preset: Annotated[str | None, Option(metavar=_PRESETS, help="Fills in what is unset.")] = None,
    effort: Annotated[float | None, Option(help="How much work auto does; 1 by default.")] = None,
    balanced: Annotated[bool | None, Option(help="Let each class count alike, however rare.")] = None,
    units: Annotated[int | None, Option(help="The number of hidden units.")] = None,
    basis: Annotated[str | None, Option(metavar=_METHOD, help="See 'rbfstudio plugins list'.")] = None,
    clustering: Annotated[str | None, Option(metavar=_METHOD, help="How centres are placed.")] = None,
    per_class: Annotated[bool | None, Option(help="Cluster each class apart.")] = None,
    widths: Annotated[str | None, Option(metavar=_METHOD, help="A rule, or one number in scaled units.")] = None,
    spread: Annotated[float | None, Option(help="The width as MATLAB gives it.")] = None,
    normalised: Annotated[bool | None, Option(help="Divide the activations by their sum.")] = None,
    solver: Annotated[str | None, Option(metavar=_METHOD, help="How weights are found.")] = None,
    scale: Annotated[str | None, Option(metavar="standard|range|warped|none", help="How inputs are scaled.")] = None,
    tail: Annotated[str | None, Option(metavar="none|bias|linear", help="What is added to the units.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same model.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Drop the recipe and split of a sample or a project.")] = False,
) -> None:
    """How to train."""


def split(
    folds: Annotated[int | None, Option(help="Score in so many folds.")] = None,
    hold_out: Annotated[float | None, Option(metavar="SHARE", help="Score on this share, such as 0.2.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="Score on the latest rows by this column.")] = None,
    in_order: Annotated[bool, Option("--in-order", help="Score on the table's last rows.")] = False,
    group: Annotated[str | None, Option(metavar="COLUMN", help="Hold out whole groups of rows.")] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Score on the rows of this file.")] = None,
) -> None:
    """Which rows to score on."""


def taking(*groups: Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of `groups` in place of its parameter `options`.

    That parameter is then handed, under each group's name, those of its options that were set.
    """
    declared = {group.__name__: inspect.signature(group).parameters for group in groups}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            options = {
                group: {name: value for name in names if (value := given.pop(name)) is not None}
                for group, names in declared.items()
            }
            command(options=options, **given)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "options"]
        parameters = [*own, *(parameter for group in declared.values() for parameter in group.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
