"""Opening a table and setting its columns' kinds and roles, for the Python API and the command line."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.roles import with_targets, with_weight
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.inference.subtotals import find_subtotal_rows, make_subtotals_note
from rbfstudio.data.inference.type_inference import ParsingHints
from rbfstudio.data.sources import Source, as_table, has_column_names
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.edits import delete_rows, set_kind, set_role
from rbfstudio.project.files import open_document
from rbfstudio.project.state import Document, State

Names = str | Sequence[str]


@fork_safe
def open_table(
    name: Source,
    *,
    target: Names = (),
    kinds: Mapping[str, Kind] | None = None,
    ignore: Names = (),
    use: Names = (),
    weight: str | None = None,
    **reading: Any,
) -> Table:
    """Open the table of a file, a saved project, a sample or a data frame, and set its columns' kinds and roles.

    Parameters
    ----------
    name
        A path, the name of a sample, or a data frame.
    target
        The column or columns to predict.
    kinds
        The kind to convert a column to, by its name.
    ignore
        The columns to leave out of training.
    use
        The columns to use as inputs, although they would be ignored by default.
    weight
        The column of row weights.
    **reading
        The keywords of `read_table`. A data frame takes only `decimal`, `dates` and `literal`.

    Returns
    -------
    Table
        The table, ready for `train`.
    """
    document = _open_frame(name, **reading) if _is_frame(name) else open_document(name, **reading)
    return apply_column_options(document, target, kinds, ignore, use, weight)


def _is_frame(source: Source) -> bool:
    return has_column_names(source) and not isinstance(source, str | os.PathLike)


def _open_frame(
    frame: Source, decimal: str | None = None, dates: str | None = None, literal: Switches = None
) -> Document:
    """Make a document from a data frame. Subtotal rows are dropped, as they are from a file."""
    rules = Rules.from_switches(literal)
    table = as_table(frame, hints=ParsingHints(decimal, dates, rules))
    if rules.applies("subtotals") and (rows := find_subtotal_rows(table.frame.get_columns())):
        note = make_subtotals_note("row", [row + 1 for row in rows])
        table = replace(delete_rows(table, rows), notes=(*table.notes, note))
    return Document(State(table, Recipe()))


def apply_column_options(
    document: Document,
    target: Names = (),
    kinds: Mapping[str, Kind] | None = None,
    ignore: Names = (),
    use: Names = (),
    weight: str | None = None,
) -> Table:
    """Return the document's table with these kinds and roles set. The options are those of `open_table`."""
    table = document.state.table

    def resolve(names: Names) -> list[str]:
        """Return the columns' names as the table spells them. Raise an error for a name that it does not have."""
        return [table.column(name).name for name in ([names] if isinstance(names, str) else names)]

    for name, kind in (kinds or {}).items():
        if kind not in get_args(Kind):
            raise unknown_name_error("kind", kind, get_args(Kind))
        table = set_kind(table, table.column(name).name, kind, document.source)
    table = with_weight(table, weight)
    if target:
        table = with_targets(table, resolve(target))
    assigned = [name for names in (target, ignore, use, weight or ()) for name in set(resolve(names))]
    if len(assigned) > len(set(assigned)):
        raise StudioError(f"'{max(assigned, key=assigned.count)}' is given two roles. Choose one.")
    for name in resolve(ignore):
        table = set_role(table, name, "ignored")
    for name in resolve(use):
        table = set_role(table, name, "input")
    return table
