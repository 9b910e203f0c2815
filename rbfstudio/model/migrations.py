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

_QUOTED_TEST_CELLS = (
    r"(?s) In [\d,]+ rows?, '.*' holds what .*?(?=( [\d,]+ of the test rows .*| ± is one standard error.*)?\Z)"
)

_GROUP_KEYS = ("centres", "widths", "projection", "signature", "fingerprint")


def upgrade_record(name: str, record: dict[str, Any], format: int) -> dict[str, Any]:
    """Convert the record `name`, from a file of this `format`, to what today's release would have written."""
    if name.endswith("model") and "groups" not in record:
        record = _as_one_group(record)
    if format >= 2:
        lacks_codes = "notes" in record and "note_codes" not in record
        return record | {"note_codes": _codes(record["notes"])} if lacks_codes else record
    if name.endswith("model"):
        return _model(record)
    if name == "project" or name.startswith("tests/"):
        columns = [column | {"habit": _literal_format(column["habit"])} for column in record["columns"]]
        return record | {
            "columns": columns,
            "public_notes": _public(record["notes"]),
            "note_codes": _codes(record["notes"]),
        }
    if name.endswith("score") and "how" in record:
        return record | {"how": re.sub(_QUOTED_TEST_CELLS, "", record["how"])}
    if name == "evidence":
        return _evidence(record)
    return record


def _as_one_group(record: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a model that has no list of groups, and so has one group, with no curves, link or level scores."""
    upgraded = {f"group0_{key}" if key in _GROUP_KEYS else key: value for key, value in record.items()}
    groups = [{"basis": upgraded.pop("basis"), "curves": False}]
    return upgraded | {"groups": groups, "link_is_exponential": None, "score_names": []}


def _model(record: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a model. Format 1 kept no ranges, and its models go on reading cells literally, as in training."""
    fields = [field | {"habit": _literal_format(field["habit"])} for field in record["fields"]]
    targets = len(record["target"]["names"])
    return record | {
        "fields": fields,
        "target": record["target"] | {"habits": [_literal_format({})] * targets},
        "notes": _public(record["notes"]),
        "note_codes": _codes(record["notes"]),
        "input_ranges": np.full((2, len(fields)), np.nan),
        "target_ranges": np.full((2, targets), np.nan),
    }


def _evidence(record: dict[str, Any]) -> dict[str, Any]:
    """Upgrade the summary for a report. Format 1 quoted cells, and said only in a sentence that it was out of date."""
    columns = record["columns"] and [[*line[:-1], _rounded(line[-1])] for line in record["columns"]]
    changes = (re.fullmatch("The (.+) changed after the network was trained.*", text) for text in record["remarks"])
    outdated = next((change[1] for change in changes if change), "")
    remarks = [text for text in record["remarks"] if " changed after " not in text]
    method = re.sub(_QUOTED_TEST_CELLS, "", record["method"])
    return record | {"method": method, "columns": columns, "remarks": remarks, "outdated": outdated}


def _literal_format(saved: dict[str, Any]) -> dict[str, Any]:
    """Turn off every rule of reading, since format 1 had none."""
    return saved | {"literal": sorted(RULES)}


def _public(notes: Iterable[str]) -> list[str]:
    """Remove the cells that notes quote."""

    def without_cells(note: str) -> str:
        for pattern, wording in _WITHOUT_CELLS.items():
            if match := re.fullmatch(pattern, note, re.DOTALL):
                return match.expand(wording)
        return note

    return list(map(without_cells, notes))


def _codes(notes: Iterable[str]) -> list[str]:
    """Give codes to notes that were saved with none. Two kinds are recognised by their endings."""
    endings = {"centres-are-rows": "the saved model can read.", "edited-by-hand": "its recipe alone does not give it."}
    return [next((code for code, ending in endings.items() if note.endswith(ending)), "other") for note in notes]


def _rounded(summary: str) -> str:
    """Round the minimum and maximum in a column's summary outwards."""
    if years := re.fullmatch(r"(\d{4})-\d\d-\d\d to (\d{4})-\d\d-\d\d", summary):
        return f"{years[1]} to {years[2]}"
    if not (match := re.fullmatch(r"([-+\d.,e]+) to ([-+\d.,e]+)(, mean .*)", summary)):
        return summary
    ranges = Ranges.from_values(np.array([[float(end.replace(",", ""))] for end in match.group(1, 2)]))
    return Field("").format_range(ranges.low[0], ranges.high[0]) + match[3]
