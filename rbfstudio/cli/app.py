"""The commands and their options. Each imports its work only when run, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
plugins = typer.Typer(no_args_is_help=True, help="List and check plugins.", rich_markup_mode=None)
app.add_typer(plugins, name="plugins")

Data = Annotated[
    str, Argument(metavar="DATA", help="A table's file, a sample's name such as iris, or - for piped text.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .rbf file.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Sheet = Annotated[str | None, Option(metavar="NAME|NUMBER", help="The sheet of a workbook to read.")]
Header = Annotated[int | None, Option(metavar="LINE", help="The header's line, from 1; 0 for none.")]
Separator = Annotated[str | None, Option(metavar="CHARACTER|tab|space", help="What sets fields apart.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as cp1252.")]
METHOD = "NAME[:KEY=VALUE,...]"


_READING = ("sheet", "header", "separator", "decimal", "encoding")


def _reading(arguments: dict[str, object]) -> dict[str, object]:
    return {name: arguments.get(name) for name in _READING}


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"RBF Studio {version('rbfstudio')}")
        raise typer.Exit


@app.callback()
def studio(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """Radial basis function networks for tables.

    With no command, `rbfstudio [FILE]` opens the window.
    """


@app.command()
def train(
    data: Data,
    target: Annotated[list[str] | None, Option(metavar="COLUMN", help="What to predict; repeat for several.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The .rbf file to write.")] = None,
    task: Annotated[str | None, Option(metavar="classification|regression", help="Guessed if unset.")] = None,
    preset: Annotated[str | None, Option(metavar="auto|quick|classic", help="Fills in what is unset.")] = None,
    units: Annotated[int | None, Option(help="The number of hidden units.")] = None,
    basis: Annotated[str | None, Option(metavar=METHOD, help="See 'rbfstudio plugins list'.")] = None,
    clustering: Annotated[str | None, Option(metavar=METHOD, help="How centres are placed.")] = None,
    per_class: Annotated[bool | None, Option(help="Cluster each class apart.")] = None,
    widths: Annotated[str | None, Option(metavar=METHOD, help="A rule, or one number in scaled units.")] = None,
    normalised: Annotated[bool | None, Option(help="Divide the activations by their sum.")] = None,
    solver: Annotated[str | None, Option(metavar=METHOD, help="How weights are found.")] = None,
    scale: Annotated[str | None, Option(metavar="standard|range|none", help="How inputs are scaled.")] = None,
    tail: Annotated[str | None, Option(metavar="none|bias|linear", help="What is added to the units.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same model.")] = None,
    sheet: Sheet = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Train a network and score it on held-out rows."""
    given = {name: value for name, value in locals().items() if value is not None}
    from rbfstudio.cli import models

    settings = {name: value for name, value in given.items() if name not in ("data", "target", "output", *_READING)}
    models.train(data, _reading(given), target, output, settings)


@app.command()
def predict(
    model: ModelFile,
    data: Data,
    output: Annotated[Path | None, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file.")] = None,
    sheet: Sheet = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Write the rows with their predictions, as CSV by default."""
    from rbfstudio.cli import models

    models.predict(model, data, _reading(locals()), output)


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    as_json: Json = False,
    sheet: Sheet = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Score a model on rows whose target is known."""
    from rbfstudio.cli import models

    models.evaluate(model, data, _reading(locals()), as_json)


@app.command()
def inspect(
    file: Annotated[str, Argument(help="A table, a sample or a .rbf file.")],
    as_json: Json = False,
    sheet: Sheet = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Show how a table is read, or what a .rbf file holds."""
    from rbfstudio.cli import inspection

    inspection.show(file, _reading(locals()), as_json)


@plugins.command("list")
def list_plugins(as_json: Json = False) -> None:
    """List every plugin, and the files that did not load."""
    from rbfstudio.cli import plugins

    plugins.show(as_json)


@plugins.command()
def check(file: Annotated[Path, Argument(help="A Python file of plugins.")]) -> None:
    """Try each plugin of a file against its contract."""
    from rbfstudio.cli import plugins

    plugins.check(file)
