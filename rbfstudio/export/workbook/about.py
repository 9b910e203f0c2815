"""The content of the workbook's first sheet: what the model predicts, how well, and from what."""

from collections.abc import Iterator
from typing import NamedTuple

from rbfstudio.data.ranges import MARGIN
from rbfstudio.errors import listed
from rbfstudio.export.columns import format_training_range, list_input_columns
from rbfstudio.export.printing import format_headline, format_remark
from rbfstudio.export.report.summary import ReportSummary
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model

_NO_RANGE = "no range is recorded"
_MAX_NAMED_LEVELS = 12
"""More levels than this are only counted. The drop-down lists on the sheet Predict have them all."""


class Line(NamedTuple):
    """One row of the sheet: a label, the value beside it, and the names of their styles."""

    label: str = ""
    value: str | float = ""
    label_style: str = "label"
    value_style: str = "prose"


def list_about_lines(model: Model, summary: ReportSummary, rows: int) -> Iterator[Line]:
    """Yield the lines of the sheet About. `rows` is how many rows of the sheet Predict have formulas."""
    yield Line(f"Model of {listed(model.target.names)}", label_style="title")
    yield Line(format_headline(model), label_style="subtitle")
    yield Line()
    yield from _describe_quality(model, summary)
    yield Line("To predict", "Go to the sheet Predict", value_style="link")
    yield Line()
    yield from _describe_columns(model)
    yield Line()
    yield from _describe_sheets(rows)


def _describe_quality(model: Model, summary: ReportSummary) -> Iterator[Line]:
    """Yield the verdict and the score, and then the costs or the intervals."""
    if summary.outdated:
        yield Line("Caution", summary.outdated_warning, value_style="caution")
    is_doubtful = summary.verdict.grade in ("poor", "unknown")
    yield Line("Verdict", "\n".join(summary.verdict.sentences), value_style="caution" if is_doubtful else "verdict")
    if summary.score_line:
        yield Line("Score", summary.score_sentence)
    if remark := format_remark(model):
        yield Line("Costs" if model.target.labels else "Intervals", remark)
    if model.intervals:
        meaning = "A new measurement should fall between a row's low and high ends as often as the level below says."
        yield Line("Intervals", f"{meaning} {summary.coverage_text}".strip())
        yield Line("Level (you may change it)", DEFAULT_LEVEL, value_style="level")


def _describe_columns(model: Model) -> Iterator[Line]:
    """Yield the range or the levels of each target and each input."""
    target, used_names = model.target, {field.name for field in model.encoder.used_fields}
    yield _make_heading("Target", "Classes" if target.labels else "Range in the training rows")
    for i, field in enumerate(target.fields):
        values = listed(field.levels, _MAX_NAMED_LEVELS) or format_training_range(field, model.target_ranges, i)
        yield Line(field.name, values or _NO_RANGE, "prose")
    yield Line()
    yield _make_heading("Input", "Valid range: that of the training rows")
    for i, field in enumerate(list_input_columns(model.encoder)):
        values = listed(field.levels, _MAX_NAMED_LEVELS) or format_training_range(field, model.input_ranges, i)
        yield Line(field.name, (values or _NO_RANGE) if field.name in used_names else "not used", "prose")
    rule = (
        f"Beyond these ranges the model guesses. A row gets a warning once a value is outside by {MARGIN:.0%} of the "
        "range's width, or an input is negative where none was."
    )
    yield Line("", rule, value_style="note")


def _describe_sheets(rows: int) -> Iterator[Line]:
    yield _make_heading("Sheet", "What it is for")
    yield Line(
        "Predict",
        "Type or paste rows under the yellow headings, in place of the examples. The answers appear under the blue "
        "headings. An empty cell is a missing value, and is replaced by a typical value. "
        f"{rows} rows have formulas; for more, copy a whole row downwards. The grey columns hold the working.",
        "prose",
    )
    yield Line(
        "Check",
        'The same formulas on made-up rows, beside what RBF Studio itself predicted. Each row should say "ok".',
        "prose",
    )
    yield Line("Network", "The tables of numbers that the formulas read.", "prose")
    yield Line("", "If the answers are blank, enable editing or recalculate. There are no macros.", value_style="note")


def _make_heading(label: str, value: str) -> Line:
    return Line(label, value, "table heading", "table heading")
