"""The commands `profile`, `sensitivity` and `optimise`, which ask a saved model questions."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rbfstudio.cli.arguments import check_table_output, split_pair
from rbfstudio.cli.terminal import capturing_output, print_columns, say, say_notes, with_progress
from rbfstudio.data.fields import format_number
from rbfstudio.data.writers.tables import write_frame
from rbfstudio.errors import StudioError, counted, listed
from rbfstudio.explore import api
from rbfstudio.explore.factors import find_factor, to_frame
from rbfstudio.explore.optimiser.problem import read_problem
from rbfstudio.explore.optimiser.search import find_best_settings
from rbfstudio.explore.sensitivity import measure_labelled_sensitivity, measure_sensitivity
from rbfstudio.explore.space import Space
from rbfstudio.model.model import load

Texts = Sequence[str] | None


def profile(
    model_file: Path,
    *,
    at: Texts,
    inputs: Texts,
    label: str | None,
    level: float,
    points: int,
    output: Path | None,
    as_json: bool,
    force: bool,
) -> None:
    """Print each input's curve as a table, or write them all as one."""
    check_table_output(output, force, model_file)
    with capturing_output():
        space = Space(load(model_file))
        given = _parse_values(space, at, "--at")
        curves = api.profile(space.model, given, label=label, level=level, points=points)
        setting = space.read_setting(given)
    if inputs:
        names = [space.factors[find_factor(space.factors, name)].name for name in inputs]
        if constant := [name for name in names if name not in curves]:
            raise StudioError(f"'{constant[0]}' did not vary in training, so it has no curve.")
        curves = {name: curves[name] for name in names}
    if not curves:
        raise StudioError("No input of this model varies, so there is no curve.")
    if output:
        _write(_stack_curves(curves), output)
    if as_json:
        held = to_frame(space.factors, setting[None]).row(0, named=True)
        _print_json({"at": held, "curves": {name: curve.to_dicts() for name, curve in curves.items()}})
    elif not output:
        cells = (f"{f.name} = {f.field.format_value(value)}" for f, value in zip(space.factors, setting, strict=True))
        say(f"Each input varies in turn, from {listed(cells, 12)}.")
        if label is None and len(space.model.target.labels) == 2:
            say(f"The prediction is {space.responses[space.find_response()]}.")
        for curve in curves.values():
            print()
            _print_frame(curve)


def sensitivity(model_file: Path, label: str | None, output: Path | None, as_json: bool, force: bool) -> None:
    """Print the Sobol shares of the target or class `label`, or else of every target."""
    check_table_output(output, force, model_file)
    with capturing_output():
        space = Space(load(model_file))
        if label is None and len(space.model.target.names) > 1:
            results = with_progress(measure_sensitivity(space))
        else:
            results = (with_progress(measure_labelled_sensitivity(space, label)),)
    say_notes(list(dict.fromkeys(note for result in results for note in result.notes)))
    if output:
        frames = [result.to_frame().select(pl.lit(result.response).alias("response"), pl.all()) for result in results]
        _write(pl.concat(frames), output)
    if as_json:
        _print_json([result.summary() for result in results])
    elif not output:
        print("\n\n".join(result.format_tables() for result in results))


def optimise(
    model_file: Path,
    *,
    match: Texts,
    fix: Texts,
    bounds: Texts,
    answers: int,
    seed: int,
    output: Path | None,
    as_json: bool,
    force: bool,
    **arguments: Any,
) -> None:
    """Print the best settings. If none meets the constraints, print the nearest, write nothing, and fail.

    The other `arguments` go to `read_problem` as they are.
    """
    check_table_output(output, force, model_file)
    with capturing_output():
        space = Space(load(model_file))
        problem = read_problem(
            space,
            match=dict(split_pair(text, "--match as NAME=VALUE") for text in match or ()),
            fix=_parse_values(space, fix, "--fix"),
            bounds=_parse_bounds(space, bounds),
            **arguments,
        )
        best = with_progress(find_best_settings(problem, answers, seed))
        frame = best.to_frame()
    if as_json:
        _print_json({"feasible": best.is_feasible, "answers": frame.to_dicts(), "notes": best.notes})
    elif not (output and best.is_feasible):
        _print_frame(frame, transposed=not problem.is_trade_off)
    sys.stdout.flush()
    if not best.is_feasible:
        raise StudioError(" ".join(best.notes))
    say_notes(best.notes)
    if output:
        _write(frame, output)


def _parse_values(space: Space, texts: Texts, option: str) -> dict[str, str | None]:
    """Parse each `INPUT=VALUE`. An empty value is missing."""
    names = [factor.name for factor in space.factors]
    pairs = (split_pair(text, f"{option} as INPUT=VALUE", names) for text in texts or ())
    return {name: value or None for name, value in pairs}


def _parse_bounds(space: Space, texts: Texts) -> dict[str, Any]:
    """Parse each `INPUT=LOW..HIGH`, where an end may be left out, or `INPUT=LEVEL,LEVEL`."""
    bounds: dict[str, Any] = {}
    usage = "--bounds as INPUT=LOW..HIGH or INPUT=LEVEL,LEVEL"
    for text in texts or ():
        name, value = split_pair(text, usage, (factor.name for factor in space.factors))
        factor = space.factors[find_factor(space.factors, name)]
        if factor.is_category:
            levels = [value] if value in factor.field.levels else [level.strip() for level in value.split(",")]
            bounds[factor.name] = bounds.get(factor.name, []) + levels
        elif len(ends := value.split("..")) == 2:
            bounds[name] = tuple(end.strip() or None for end in ends)
        else:
            raise StudioError(f"Write {usage}, not '{text}'.")
    return bounds


def _stack_curves(curves: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Join the curves into one table, with each input's name in `input` and its values, as text, in `value`."""
    rows = [(name, str(value), *rest) for name, curve in curves.items() for value, *rest in curve.rows()]
    names = ["input", "value", *next(iter(curves.values())).columns[1:]]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


def _print_frame(frame: pl.DataFrame, transposed: bool = False) -> None:
    """Print a frame's columns, except empty ones, with short numbers. If `transposed`, each column is a line."""
    columns = [[column.name, *map(_format_cell, column)] for column in frame if column.null_count() < len(column)]
    if transposed:
        print_columns([["answer", *range(1, len(frame) + 1)], *columns])
    else:
        print_columns(list(zip(*columns, strict=True)))


def _format_cell(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return format_number(cell) if isinstance(cell, float) else str(cell)


def _print_json(value: object) -> None:
    print(json.dumps(value, default=str))


def _write(frame: pl.DataFrame, output: Path) -> None:
    write_frame(frame, output)
    say(f"Wrote {counted(len(frame), 'row')} to {output}.")
