"""The commands and their options. Each imports its work only when run, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rbfstudio.cli.options import Names, Options, Weight, with_options

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
plugins = typer.Typer(no_args_is_help=True, help="List, start and check plugins.", rich_markup_mode=None)
app.add_typer(plugins, name="plugins")

Data = Annotated[
    str, Argument(metavar="DATA", help="A table's file, a sample's name such as iris, or - for piped text.")
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .rbf file.")]
ModelOutput = Annotated[Path | None, Option("--output", "-o", help="The .rbf file to write.")]
TableOutput = Annotated[Path | None, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Replace a file that is no earlier output, or is write-protected.")]
Label = Annotated[str | None, Option(metavar="NAME", help="The class, or one of several targets.")]
Level = Annotated[float, Option(metavar="SHARE", help="The share of new measurements that an interval should hold.")]
Maximise = Annotated[Names, Option(metavar="SUM", help="A target, an input, P(CLASS), or a sum of them.")]
Minimise = Annotated[Names, Option(metavar="SUM", help="The same. Two goals give their trade-off.")]
Match = Annotated[Names, Option(metavar="SUM=VALUE", help="A value to come as near to as possible.")]
SubjectTo = Annotated[Names, Option(metavar="CONSTRAINT", help="Such as 'strength >= 60'.")]
Fix = Annotated[Names, Option(metavar="INPUT=VALUE", help="An input to hold.")]
Bounds = Annotated[Names, Option(metavar="INPUT=LOW..HIGH", help="A range, or levels with commas between.")]
with_training_options = with_options("columns", "recipe", "split", "reading")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"RBF Studio {version('rbfstudio')}")
        raise typer.Exit


@app.callback()
def studio(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Radial basis function networks for tables.

    With no command, `rbfstudio [FILE]` opens the window. With or without one, `--skip-plugins` loads only the built-in
    plugins.
    """


@app.command()
@with_training_options
def train(
    options: Options,
    data: Data,
    output: ModelOutput = None,
    report: Annotated[
        bool, Option("--report", help="Also print the metrics, the confusion matrix and the importances.")
    ] = False,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Train a network, and say how well it predicts rows that it has not seen."""
    from rbfstudio.cli import models

    models.train(data, options, output, report, as_json, force)


@app.command()
@with_options("decision", "reading")
def predict(
    options: Options,
    model: ModelFile,
    data: Data,
    output: TableOutput = None,
    level: Annotated[
        float | None,
        Option(metavar="SHARE", help="The share of new measurements that an interval should hold; 0.9 if unset."),
    ] = None,
    reasons: Annotated[bool, Option("--reasons", help="Add the three main reasons for each prediction.")] = False,
    force: Force = False,
) -> None:
    """Write the rows with their predictions, as CSV by default."""
    from rbfstudio.cli import predictions

    predictions.predict(model, data, options, output, level, reasons, force)


@app.command()
@with_options("decision", "reading")
def explain(
    options: Options,
    model: ModelFile,
    data: Data,
    output: TableOutput = None,
    row: Annotated[int | None, Option(metavar="NUMBER", help="Print only this row's reasons, counting from 1.")] = None,
    label: Annotated[
        str | None, Option(metavar="NAME", help="The class or target to explain; the predicted class if unset.")
    ] = None,
    force: Force = False,
) -> None:
    """Show how much each column adds to a prediction."""
    from rbfstudio.cli import predictions

    predictions.explain(model, data, options, output, row, label, force)


@app.command()
@with_options("decision")
def decide(options: Options, model: ModelFile, output: ModelOutput = None, force: Force = False) -> None:
    """Show or change a model's costs or threshold, with no training."""
    from rbfstudio.cli import predictions

    predictions.decide(model, options, output, force)


@app.command()
def profile(
    model: ModelFile,
    at: Annotated[
        Names, Option(metavar="INPUT=VALUE", help="Where to hold an input; a typical value if unset.")
    ] = None,
    inputs: Annotated[Names, Option("--input", metavar="INPUT", help="Show only this input's curve.")] = None,
    label: Label = None,
    level: Level = 0.9,
    points: Annotated[int, Option(metavar="NUMBER", help="The most points on a curve.")] = 11,
    output: TableOutput = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Show how the prediction changes along each input."""
    from rbfstudio.cli import exploration

    exploration.profile(
        model,
        at=at,
        inputs=inputs,
        label=label,
        level=level,
        points=points,
        output=output,
        as_json=as_json,
        force=force,
    )


@app.command()
def sensitivity(
    model: ModelFile, label: Label = None, output: TableOutput = None, as_json: Json = False, force: Force = False
) -> None:
    """Show which inputs, and which pairs of them, matter most."""
    from rbfstudio.cli import exploration

    exploration.sensitivity(model, label, output, as_json, force)


@app.command()
def optimise(
    model: ModelFile,
    maximise: Maximise = None,
    minimise: Minimise = None,
    match: Match = None,
    subject_to: SubjectTo = None,
    fix: Fix = None,
    bounds: Bounds = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="The class that the target's name stands for.")] = None,
    extrapolate: Annotated[bool, Option("--extrapolate", help="Let the answers leave the data.")] = False,
    answers: Annotated[int, Option(metavar="NUMBER", help="The most distinct answers to give.")] = 5,
    level: Level = 0.9,
    seed: Annotated[int, Option(metavar="NUMBER", help="The seed of the search.")] = 0,
    output: TableOutput = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Find the settings of the inputs that best meet a goal."""
    from rbfstudio.cli import exploration

    exploration.optimise(
        model,
        maximise=maximise,
        minimise=minimise,
        match=match,
        subject_to=subject_to,
        fix=fix,
        bounds=bounds,
        label=label,
        extrapolate=extrapolate,
        answers=answers,
        level=level,
        seed=seed,
        output=output,
        as_json=as_json,
        force=force,
    )


@app.command()
def plan(
    factors: Annotated[
        list[str], Argument(metavar="FACTOR...", help="Such as heat=50.0..80.0, whole numbers stirs=1..8, or kind=A,B.")
    ],
    runs: Annotated[int | None, Option(metavar="NUMBER", help="How many runs; five for each factor if unset.")] = None,
    target: Annotated[Names, Option(metavar="NAME", help="An empty column for a result; repeat for several.")] = None,
    seed: Annotated[int, Option(metavar="NUMBER", help="Another seed gives another plan.")] = 0,
    output: TableOutput = None,
    force: Force = False,
) -> None:
    """Plan the first runs of an experiment, as a table to fill in."""
    from rbfstudio.cli import experiments

    experiments.plan(factors, runs, target, seed, output, force)


@app.command()
@with_options("reading")
def suggest(
    options: Options,
    data: Data,
    target: Annotated[Names, Option(metavar="COLUMN", help="A column of results; repeat for several.")] = None,
    maximise: Maximise = None,
    minimise: Minimise = None,
    match: Match = None,
    subject_to: SubjectTo = None,
    fix: Fix = None,
    bounds: Bounds = None,
    ignore: Annotated[Names, Option(metavar="COLUMN", help="A column that is no factor.")] = None,
    runs: Annotated[int, Option(metavar="NUMBER", help="How many different runs to suggest.")] = 1,
    seed: Annotated[int, Option(metavar="NUMBER", help="The seed of the search.")] = 0,
    add: Annotated[bool, Option("--add", help="Add the runs to the end of DATA, with empty results.")] = False,
    output: TableOutput = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Suggest the next runs of an experiment: for a goal, or to learn the most."""
    from rbfstudio.cli import experiments

    experiments.suggest(
        data,
        options,
        target=target,
        maximise=maximise,
        minimise=minimise,
        match=match,
        subject_to=subject_to,
        fix=fix,
        bounds=bounds,
        ignore=ignore,
        runs=runs,
        seed=seed,
        add=add,
        output=output,
        as_json=as_json,
        force=force,
    )


@app.command()
@with_options("decision", "reading")
def evaluate(options: Options, model: ModelFile, data: Data, weight: Weight = None, as_json: Json = False) -> None:
    """Score a model on rows whose target is known."""
    from rbfstudio.cli import models

    models.evaluate(model, data, options, weight, as_json)


@app.command()
def export(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", help="A .py, .c, .xlsx, .onnx or .html file.")],
    force: Force = False,
) -> None:
    """Write a model as Python, C, a workbook, ONNX or a report."""
    from rbfstudio.cli import models

    models.export(model, output, force)


@app.command()
@with_training_options
def sweep(
    options: Options,
    data: Data,
    setting: Annotated[str, Argument(help="Such as units, basis or solver.alpha.")],
    values: Annotated[list[str], Argument(help="The values to try.")],
    as_json: Json = False,
) -> None:
    """Score one setting at several values."""
    from rbfstudio.cli import studies

    studies.sweep(data, options, setting, values, as_json)


@app.command()
@with_training_options
def compare(options: Options, data: Data, as_json: Json = False) -> None:
    """Score a network beside regression, a random forest and other models."""
    from rbfstudio.cli import studies

    studies.compare(data, options, as_json)


@app.command()
def runs(
    project: Annotated[Path, Argument(help="A .rbf file that the window saved.")],
    python: Annotated[int | None, Option(metavar="RUN", help="Print Python that repeats this run.")] = None,
    command: Annotated[int | None, Option(metavar="RUN", help="Print a command that repeats this run.")] = None,
) -> None:
    """List a project's training runs, with their scores."""
    from rbfstudio.cli import studies

    studies.runs(project, python, command)


@app.command()
@with_options("reading")
def inspect(
    options: Options, file: Annotated[str, Argument(help="A table, a sample or a .rbf file.")], as_json: Json = False
) -> None:
    """Show how a table is read, or what a .rbf file holds and how good its model is."""
    from rbfstudio.cli import inspection

    inspection.show(file, options["reading"], as_json)


@plugins.command("list")
def list_plugins(as_json: Json = False) -> None:
    """List every plugin, and the files that did not load."""
    from rbfstudio.cli import plugins

    plugins.show(as_json)


@plugins.command()
def new(
    kind: Annotated[str, Argument(help="basis, clustering, widths or solver.")],
    name: Annotated[str, Argument(help="What to call it.")],
    copy: Annotated[str | None, Option(metavar="BUILT-IN", help="Start from a copy of this method.")] = None,
) -> None:
    """Start a plugin in your folder."""
    from rbfstudio.cli import plugins

    plugins.new(kind, name, copy)


@plugins.command()
def check(file: Annotated[Path, Argument(help="A Python file of plugins.")]) -> None:
    """Test each plugin in a file, and report what it gets wrong."""
    from rbfstudio.cli import plugins

    plugins.check(file)


@app.command()
def desktop(
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False, force: Force = False
) -> None:
    """Add the window to a Linux desktop's menu, and let it open .rbf files."""
    from rbfstudio.cli.desktop import run

    run(remove, force)
