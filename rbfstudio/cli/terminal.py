"""Results go to the standard output; messages and progress go to the standard error."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import BinaryIO, TypeVar

from rbfstudio.core.stream import run_steps
from rbfstudio.data.inference.rules import switch_for
from rbfstudio.data.notes import Note, public_notes
from rbfstudio.errors import collecting_warnings
from rbfstudio.evaluation.trials import format_columns
from rbfstudio.plugin.step import Steps
from rbfstudio.project.quoting import quote_for_shell

T = TypeVar("T")


def input_source(data: str) -> str | BinaryIO:
    """Return the standard input for `-`, and any other argument as it is."""
    return sys.stdin.buffer if data == "-" else data


def say(message: str) -> None:
    """Print a message to the standard error."""
    print(message, file=sys.stderr)


def say_notes(of_table: Sequence[Note], of_model: Sequence[str] = ()) -> None:
    """Print a table's notes in full, each with the option that overrules it, and then what a model adds to them."""
    for note in of_table:
        switch = switch_for(note)
        say(f"Note: {note}" + (f" To turn that off: --literal {quote_for_shell(switch)}" if switch else ""))
    already_printed = public_notes(of_table)
    for text in of_model:
        if text not in already_printed:
            say(f"Note: {text}")


@contextmanager
def capturing_output() -> Iterator[None]:
    """Send what plugins print to the standard error, and print warnings there as plain lines afterwards."""
    with redirect_stdout(sys.stderr), collecting_warnings() as warnings:
        yield
    for warning in warnings:
        say(f"Warning: {warning}")


def with_progress(steps: Steps[T]) -> T:
    """Run a stream of steps to its result, with a progress bar if the standard error is a terminal."""
    if not sys.stderr.isatty():
        return run_steps(steps)
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        return run_steps(steps, lambda step, progress: bar.update(task, completed=progress, description=step.caption))


def print_columns(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Print rows of cells as aligned columns."""
    print(format_columns(rows, indent))
