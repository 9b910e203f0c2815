"""A table as the window would have it after a few clicks, for callers that have no window."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.roles import with_targets, with_weight
from rbfstudio.data.inference.rules import Rules, Switches
from rbfstudio.data.inference.subtotals import subtotal_rows, subtotals_note
from rbfstudio.data.inference.type_inference import Hints
from rbfstudio.data.sources import Source, as_table, has_names
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import StudioError, unknown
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
    """The table of a file, a saved project, a sample or a frame, with these columns' kinds and roles changed.

    `use` makes inputs of columns that would be ignored, and `weight` names a column of row weights. `reading` are the
    keywords of `read_table`; a frame takes `decimal`, `dates` and `literal`.
    """
    document = _of_frame(name, **reading) if _is_frame(name) else open_document(name, **reading)
    return arranged(document, target, kinds, ignore, use, weight)


def _is_frame(source: Source) -> bool:
    return has_names(source) and not isinstance(source, str | os.PathLike)


def _of_frame(
    frame: Source, decimal: str | None = None, dates: str | None = None, literal: Switches = None
) -> Document:
    rules = Rules.without(literal)
    table = as_table(frame, hints=Hints(decimal, dates, rules))
    if rules.applies("subtotals") and (rows := subtotal_rows(table.frame.get_columns())):
        note = subtotals_note("row", [row + 1 for row in rows])
        table = replace(delete_rows(table, rows), notes=(*table.notes, note))
    return Document(State(table, Recipe()))


def arranged(
    document: Document,
    target: Names = (),
    kinds: Mapping[str, Kind] | None = None,
    ignore: Names = (),
    use: Names = (),
    weight: str | None = None,
) -> Table:
    table = document.state.table

    def found(names: Names) -> list[str]:
        return [table.column(name).name for name in ([names] if isinstance(names, str) else names)]

    for name, kind in (kinds or {}).items():
        if kind not in get_args(Kind):
            raise unknown("kind", kind, get_args(Kind))
        table = set_kind(table, table.column(name).name, kind, document.source)
    table = with_weight(table, weight)
    if target:
        table = with_targets(table, found(target))
    if len(named := [*{*found(target)}, *{*found(ignore)}, *{*found(use)}, *found(weight or ())]) > len(set(named)):
        raise StudioError(f"'{max(named, key=named.count)}' is given two roles. Choose one.")
    for name in found(ignore):
        table = set_role(table, name, "ignored")
    for name in found(use):
        table = set_role(table, name, "input")
    return table
