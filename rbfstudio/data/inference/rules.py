"""The rules that read a table as it was meant rather than as it was written, and the switches that turn them off."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from rbfstudio.data.notes import Note
from rbfstudio.data.table import Kind, KnownKind, name_key
from rbfstudio.errors import unknown

COLUMN_RULES = {
    "missing-codes": "Codes such as −999 are missing values",
    "missing-labels": "Labels such as NA and ? are missing values",
    "limits": "Limits such as <0.6 are numbers",
    "percent": "30% is 0.3",
    "spellings": "Yes, yes and YES are one label",
}
TABLE_RULES = {
    "subtotals": "Subtotal rows are skipped",
    "merged-cells": "A merged cell fills all the cells that it covers",
    "comment-names": "The last comment line names the columns",
}
RULES = COLUMN_RULES | TABLE_RULES

Switches = str | Iterable[str] | None
"""What the keyword `literal` takes: `all`, a rule's name, or `rule:column`; or several of those."""


@dataclass(frozen=True)
class Rules:
    """Which rules apply. `off` holds pairs of a rule and a column's name, which is empty for every column."""

    off: frozenset[tuple[str, str]] = frozenset()

    @staticmethod
    def without(switches: Switches) -> "Rules":
        off: set[tuple[str, str]] = set()
        for switch in [switches] if isinstance(switches, str) else switches or ():
            rule, _, column = str(switch).partition(":")
            known = COLUMN_RULES if column else RULES
            if rule != "all" and rule not in known:
                raise unknown("rule for one column" if column else "rule", rule, ["all", *known])
            off.update((each, column) for each in (known if rule == "all" else [rule]))
        return Rules(frozenset(off))

    @property
    def switches(self) -> tuple[str, ...]:
        """The value of `literal` that gives these rules."""
        return tuple(f"{rule}:{column}" if column else rule for rule, column in sorted(self.off))

    def as_learned(self, kinds: Mapping[str, Kind]) -> "Rules":
        """Also without the rules of the whole table that were off when a model learned these `kinds`."""
        learned = {
            rule for kind in kinds.values() if isinstance(kind, KnownKind) for rule in kind.column_format.literal
        }
        return Rules(self.off | {(rule, "") for rule in learned & TABLE_RULES.keys()})

    def apart_from(self, names: Collection[str]) -> "Rules":
        """Without the switches of these columns."""
        return Rules(frozenset((rule, column) for rule, column in self.off if column not in names))

    def applies(self, rule: str) -> bool:
        """Whether a rule of the whole table is on."""
        return (rule, "") not in self.off

    def off_for(self, name: str) -> tuple[str, ...]:
        """The rules that are off for the column of this name."""
        return tuple(sorted({rule for rule, column in self.off if name_key(column) in ("", name_key(name))}))

    def check_columns(self, names: Collection[str]) -> None:
        """Refuse a switch that names none of these columns."""
        for _, column in sorted(self.off):
            if column and name_key(column) not in map(name_key, names):
                raise unknown("column", column, names)


def switch_for(note: Note) -> str:
    """The value of `literal` that turns off what a note reports, such as `missing-codes:dose`; or an empty text."""
    if note.code not in RULES:
        return ""
    return f"{note.code}:{note.column}" if note.code in COLUMN_RULES else note.code


def describe_switch(switch: str) -> str:
    """The rule that a switch turns off, in words."""
    rule, _, column = switch.partition(":")
    return f"{column}: {RULES[rule]}" if column else RULES[rule]
