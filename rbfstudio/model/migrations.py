"""Bringing the records of an older .rbf file up to today's format."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.data.inference.rules import RULES
from rbfstudio.data.ranges import Ranges

_WITHOUT_CELLS = {
    r"(Skipped [\d,]+ lines? [^:]*): line .*": r"\1.",
    r"(Column '.*?' has [\d,]+ cells? with no readable \w+, left as missing): .*": r"\1.",
    r"In column ('.*?'), '.*' was read as .*decimal mark\.": r"The decimal mark of column \1 was a guess.",
    r"(The dates in column '.*?' could have the day or the month first): .*": r"\1.",
    r"(Column '.*?' has labels that are nearly the same, and were kept apart): .*": r"\1.",
    r"Read the sheet '.*', and not .*": "Read one of the workbook's sheets.",
}
"""Every note of format 1 that quotes the table, and what is left of it."""

_UNSEEN = r"(?s) In [\d,]+ rows?, '.*' holds what .*?(?=( [\d,]+ of the test rows .*| ± is one standard error.*)?\Z)"


def upgraded(name: str, record: dict[str, Any], format: int) -> dict[str, Any]:
    """The record `name` of a file of this `format`, as today's release would have written it."""
    if format >= 2:
        return record
    if name.endswith("model"):
        return _model(record)
    if name == "project" or name.startswith("tests/"):
        columns = [column | {"habit": _habit(column["habit"])} for column in record["columns"]]
        return record | {
            "columns": columns,
            "public_notes": _public(record["notes"]),
            "note_codes": _codes(record["notes"]),
        }
    if name.endswith("score") and "how" in record:
        return record | {"how": re.sub(_UNSEEN, "", record["how"])}
    if name == "evidence":
        columns = record["columns"] and [[*line[:-1], _rounded(line[-1])] for line in record["columns"]]
        changes = (re.fullmatch("The (.+) changed after the network was trained.*", text) for text in record["remarks"])
        outdated = next((change[1] for change in changes if change), "")
        remarks = [text for text in record["remarks"] if " changed after " not in text]
        method = re.sub(_UNSEEN, "", record["method"])
        return record | {"method": method, "columns": columns, "remarks": remarks, "outdated": outdated}
    return record


def _model(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept no ranges, and its models go on reading cells literally, as they did when they learned."""
    fields = [field | {"habit": _habit(field["habit"])} for field in record["fields"]]
    targets = len(record["target"]["names"])
    return record | {
        "fields": fields,
        "target": record["target"] | {"habits": [_habit({})] * targets},
        "notes": _public(record["notes"]),
        "note_codes": _codes(record["notes"]),
        "input_ranges": np.full((2, len(fields)), np.nan),
        "target_ranges": np.full((2, targets), np.nan),
    }


def _habit(saved: dict[str, Any]) -> dict[str, Any]:
    return saved | {"literal": sorted(RULES)}


def _public(notes: Iterable[str]) -> list[str]:
    def without_cells(note: str) -> str:
        for pattern, wording in _WITHOUT_CELLS.items():
            if found := re.fullmatch(pattern, note, re.DOTALL):
                return found.expand(wording)
        return note

    return list(map(without_cells, notes))


def _codes(notes: Iterable[str]) -> list[str]:
    """Format 1 knew two kinds of note by their endings."""
    endings = {"centres-are-rows": "the saved model can read.", "edited-by-hand": "its recipe alone does not give it."}
    return [next((code for code, ending in endings.items() if note.endswith(ending)), "other") for note in notes]


def _rounded(summary: str) -> str:
    """A column's summary, with its least and greatest cell rounded outwards."""
    if years := re.fullmatch(r"(\d{4})-\d\d-\d\d to (\d{4})-\d\d-\d\d", summary):
        return f"{years[1]} to {years[2]}"
    if not (found := re.fullmatch(r"([-+\d.,e]+) to ([-+\d.,e]+)(, mean .*)", summary)):
        return summary
    ranges = Ranges.of(np.array([[float(end.replace(",", ""))] for end in found.group(1, 2)]))
    return Field("").span(ranges.low[0], ranges.high[0]) + found[3]
