"""The rules that reinterpret a table's cells, such as reading −999 as missing, and the switches that turn them off."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from rbfstudio.data.notes import Note
from rbfstudio.data.table import Kind, LearnedKind, name_key
from rbfstudio.errors import unknown_name_error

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
    """The rules that are on for a table. By default, all are.

    Attributes
    ----------
    disabled
        Pairs of a rule that is off and a column's name. An empty name stands for every column.
    """

    disabled: frozenset[tuple[str, str]] = frozenset()

    @staticmethod
    def from_switches(switches: Switches) -> "Rules":
        """Parse the keyword `literal`, which names the rules to turn off. Raise an error for an unknown rule."""
        if isinstance(switches, str):
            switches = [switches]
        disabled: set[tuple[str, str]] = set()
        for switch in switches or ():
            rule, _, column = str(switch).partition(":")
            available = COLUMN_RULES if column else RULES
            if rule == "all":
                disabled.update((name, column) for name in available)
            elif rule in available:
                disabled.add((rule, column))
            else:
                raise unknown_name_error("rule for one column" if column else "rule", rule, ["all", *available])
        return Rules(frozenset(disabled))

    @property
    def switches(self) -> tuple[str, ...]:
        """The value of `literal` that gives these rules."""
        return tuple(f"{rule}:{column}" if column else rule for rule, column in sorted(self.disabled))

    def with_learned_switches(self, kinds: Mapping[str, Kind]) -> "Rules":
        """Return a copy that also turns off the `TABLE_RULES` that were off when a model learned these `kinds`."""
        off_in_training = {
            rule for kind in kinds.values() if isinstance(kind, LearnedKind) for rule in kind.column_format.literal
        }
        return Rules(self.disabled | {(rule, "") for rule in off_in_training & TABLE_RULES.keys()})

    def without_columns(self, names: Collection[str]) -> "Rules":
        """Return a copy without the switches that name one of these columns."""
        return Rules(frozenset((rule, column) for rule, column in self.disabled if column not in names))

    def applies(self, rule: str) -> bool:
        """Return whether `rule`, a name in `TABLE_RULES`, is on."""
        return (rule, "") not in self.disabled

    def disabled_for(self, name: str) -> tuple[str, ...]:
        """Return the rules that are off for the column of this name."""
        return tuple(sorted({rule for rule, column in self.disabled if name_key(column) in ("", name_key(name))}))

    def check_columns(self, names: Collection[str]) -> None:
        """Raise an error if a switch names a column that is not among `names`."""
        for _, column in sorted(self.disabled):
            if column and name_key(column) not in map(name_key, names):
                raise unknown_name_error("column", column, names)


def switch_for(note: Note) -> str:
    """Return the value of `literal` that turns off the rule behind a note, such as `missing-codes:dose`, or ""."""
    if note.code not in RULES:
        return ""
    return f"{note.code}:{note.column}" if note.code in COLUMN_RULES else note.code


def describe_switch(switch: str) -> str:
    """Describe, for the user, the rule that a switch turns off."""
    rule, _, column = switch.partition(":")
    return f"{column}: {RULES[rule]}" if column else RULES[rule]
