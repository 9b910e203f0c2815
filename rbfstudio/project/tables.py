"""A table as the window would have it after a few clicks, for callers that have no window."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from rbfstudio.data.roles import with_targets
from rbfstudio.data.table import Kind, Table
from rbfstudio.errors import StudioError, unknown
from rbfstudio.project.edits import set_kind, set_role
from rbfstudio.project.files import open_document
from rbfstudio.project.state import Document

Names = str | Sequence[str]


def open_table(
    name: str | Path,
    *,
    target: Names = (),
    kinds: Mapping[str, Kind] | None = None,
    ignore: Names = (),
    use: Names = (),
    **reading: Any,
) -> Table:
    """The table of a file, a saved project or a sample, with these columns' kinds and roles changed.

    `use` makes inputs of columns that would be ignored. `reading` are the keywords of `read_table`.
    """
    return arranged(open_document(name, **reading), target, kinds, ignore, use)


def arranged(
    document: Document, target: Names = (), kinds: Mapping[str, Kind] | None = None, ignore: Names = (), use: Names = ()
) -> Table:
    table = document.state.table

    def found(names: Names) -> list[str]:
        return [table.column(name).name for name in ([names] if isinstance(names, str) else names)]

    for name, kind in (kinds or {}).items():
        if kind not in get_args(Kind):
            raise unknown("kind", kind, get_args(Kind))
        table = set_kind(table, table.column(name).name, kind, document.source)
    if target:
        table = with_targets(table, found(target))
    if len(named := [*{*found(target)}, *{*found(ignore)}, *{*found(use)}]) > len(set(named)):
        raise StudioError(f"'{max(named, key=named.count)}' is given two roles. Choose one.")
    for name in found(ignore):
        table = set_role(table, name, "ignored")
    for name in found(use):
        table = set_role(table, name, "input")
    return table
