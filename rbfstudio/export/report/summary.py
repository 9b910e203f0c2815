"""What a report says of a model's data and score, as plain values that hold no row of the table.

`rbfstudio train` and Save Model Only keep it beside the model, so that a report can be made without the table.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rbfstudio.data.fields import Field, format_number
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import StudioError, listed, quoted
from rbfstudio.evaluation.score import Score
from rbfstudio.evaluation.verdict import Verdict, make_verdict
from rbfstudio.export.report.intervals_and_costs import build_cost_charts, describe_score_decisions, tabulate_coverage
from rbfstudio.model import archive
from rbfstudio.model.model import Model
from rbfstudio.model.schema import read_dataclass, read_floats, read_value, require
from rbfstudio.views.charts import Chart, Series, build_charts

Rows = Sequence[tuple[str, ...]]
"""A heading, then lines of text."""

_GRID_STEPS = 250
"""About as fine as the eye can tell apart in a plot."""

_MAX_MATRIX_CLASSES = 40
"""A larger confusion matrix does not fit on the page."""

_MAX_PLOTTED_TARGETS = 4
_RECORD_NAME = "evidence"
_OUTDATED = "Out of date. The {} changed after the network was trained. This page is of the network as it was trained."
_OUTDATED_COSTS = (
    "Out of date. The costs changed after the score was measured. "
    "The verdict and the score are of the earlier costs, and not of the decisions that this model now makes."
)


@dataclass(frozen=True, eq=False)
class ReportSummary:
    """The texts, tables and charts of a report.

    Attributes
    ----------
    verdict
        Whether the model can be trusted, in plain words.
    score_line, method, details, confusion, charts, metrics
        The score, if there is one: as a line of text, how it was measured, its tables and plots, and `Score.summary`.
    columns
        A line on each column, if the table was at hand.
    outdated
        What has changed since training.
    coverage_text, coverage
        How often the intervals held, if the score says: as a sentence, and as a table with a column for each level.
    decision
        For classes, sentences on what the score's decisions catch and what they cost.
    """

    verdict: Verdict
    score_line: str = ""
    method: str = ""
    details: Rows | None = None
    confusion: tuple[tuple[int, ...], ...] | None = None
    charts: tuple[Chart, ...] = ()
    columns: Rows | None = None
    outdated: str = ""
    metrics: dict[str, Any] | None = None
    coverage_text: str = ""
    coverage: Rows | None = None
    decision: tuple[str, ...] = ()

    @property
    def score_sentence(self) -> str:
        """The `score_line` as a sentence, or an empty text."""
        return self.score_line and f"{self.score_line[0].upper()}{self.score_line[1:]}."

    @property
    def outdated_warning(self) -> str:
        """The sentences that go above the verdict if something has changed since training, or an empty text."""
        if self.outdated == "costs":
            return _OUTDATED_COSTS
        return _OUTDATED.format(self.outdated) if self.outdated else ""


def summarise(
    model: Model,
    score: Score | None = None,
    table: Table | None = None,
    edited: bool = False,
    outdated: str = "",
    source: Path | None = None,
    verdict: Verdict | None = None,
) -> ReportSummary:
    """Summarise a model's data and score for a report.

    Parameters
    ----------
    score, table
        What the model scored, and what it learned from, as far as they are known.
    edited
        Whether the network was edited by hand. It then has no held-out score.
    outdated
        What has changed since training, such as "data"; or an empty text.
    source
        The model's .rbf file, whose saved summary is used if there is no `score`.
    verdict
        The run's verdict, which knows its diagnoses. By default one is made from the score alone.
    """
    if score is None and not edited and (kept := load_summary(model, source)):
        return replace(kept, outdated=outdated or kept.outdated)
    if score and score.target == model.target and score.probabilities is not None:
        costs = () if model.class_costs is None else tuple(model.class_costs.tolist())
        score = score if score.costs == costs else score.with_costs(costs)
    summary = ReportSummary(verdict or make_verdict(score, edited=edited), outdated=outdated)
    if table and outdated != "data":
        heading = ("column", "kind", "role", "missing", "values")
        summary = replace(summary, columns=[heading, *(_column_line(model, table, column) for column in table.columns)])
    if score is None or (edited and score.on != "training"):
        return summary
    if score.target != model.target:
        raise StudioError(f"That score is not of this model, which predicts {quoted(model.target.names)}.")
    outputs = range(len(model.target.names))
    plots = [
        _snapped_to_grid(chart)
        for i in outputs[:_MAX_PLOTTED_TARGETS]
        for chart in build_charts(replace(model, curve=np.empty((0, 3))), score, i)
    ]
    method = score.method
    if score.on == "given":
        method += " These rows may include some that it learned from."
    has_matrix = 0 < len(model.target.labels) <= _MAX_MATRIX_CLASSES
    return replace(
        summary,
        score_line=str(score),
        metrics={name: value for name, value in score.summary().items() if has_matrix or name != "confusion"},
        method=method,
        details=score.details(),
        confusion=tuple(map(tuple, score.confusion.tolist())) if has_matrix else None,
        charts=(*plots, *build_cost_charts(score)),
        coverage_text=score.coverage_text,
        coverage=tabulate_coverage(score),
        decision=describe_score_decisions(score),
    )


def save_with_summary(model: Model, summary: ReportSummary, path: Path) -> None:
    """Save a model as `Model.save` does, together with its summary."""
    with archive.writing(path, model="model") as writer:
        writer.put("model", model.to_record())
        write_summary(writer, _RECORD_NAME, model, summary)


def load_summary(model: Model, path: Path | None) -> ReportSummary | None:
    """Read the summary of a model that was saved alone. Return None if `path` holds none of this very network."""
    if not (path and archive.is_rbf_file(path) and path.is_file()):
        return None
    with archive.reading(path) as reader:
        return read_summary(reader, _RECORD_NAME, model)


def write_summary(writer: archive.Writer, name: str, model: Model, summary: ReportSummary) -> None:
    """Write a model's summary as the record `name`."""
    plots = [
        vars(chart) | {"series": [(s.name, s.style, s.points.tolist(), s.place) for s in chart.series]}
        for chart in summary.charts
    ]
    record = asdict(replace(summary, charts=())) | {"charts": plots, "of": _fingerprint(model)}
    record["plain_verdict"] = record.pop("verdict")  # In files from 0.2.0, "verdict" is a line of text.
    writer.put(name, record)


def read_summary(reader: archive.Reader, name: str, model: Model) -> ReportSummary | None:
    """Read the summary in the record `name`, if there is one and it is of this very network."""
    kept = reader.get(name) if reader.has(name) else {}
    if kept.pop("of", None) != _fingerprint(model):
        return None
    if "plain_verdict" in kept:
        kept["verdict"] = kept.pop("plain_verdict")
    else:
        kept = _upgrade_summary(kept)
    summary = read_dataclass(ReportSummary, kept, charts=tuple(map(_read_chart, kept["charts"])))
    if counts := summary.confusion:
        square = {len(counts), *map(len, counts)} == {len(model.target.labels)}
        require(square and min(map(min, counts)) >= 0, "'confusion' does not fit the classes")
    if summary.columns:  # Format 1 named levels that the model had dropped.
        lines = [
            (*line[:-1], _learned_levels(model, line[0])) if line[1:3] == ("category", "input") else line
            for line in summary.columns
        ]
        summary = replace(summary, columns=lines)
    return summary


def _upgrade_summary(kept: archive.Record) -> archive.Record:
    """Make a verdict for a summary from 0.2.0, out of its lines of text."""
    line, baseline = (read_value(kept, key, str) for key in ("verdict", "comparison"))
    remarks = read_value(kept, "remarks", tuple[str, ...])
    verdict = make_verdict(None, edited=bool(remarks))
    if line:
        comparison = f"For comparison, {baseline}."
        verdict = Verdict(line, f"{line}.", comparison, caution=" ".join(remarks))
    others = {key: value for key, value in kept.items() if key not in ("comparison", "remarks")}
    return others | {"verdict": asdict(verdict)}


def _read_chart(saved: archive.Record) -> Chart:
    """Read a saved chart, checking that its series fit together."""
    series = []
    for name, style, pairs, place in saved["series"]:
        points = read_floats({"points": np.array(pairs)}, "points", None, 2)
        series.append(read_dataclass(Series, {"name": name, "style": style, "place": place}, points=points))
    chart = read_dataclass(Chart, saved, series=tuple(series))
    require(
        series and all(len(s.points) == len(chart.ticks) for s in series if s.style == "bars"), "a chart is incomplete"
    )
    require(len(series) == 1 or all(s.style != "bars" for s in series), "a chart mixes bars with other plots")
    return chart


def _fingerprint(model: Model) -> str:
    """Hash the network, to tell whether a saved summary is of it."""
    network = model.network
    parts = (network.centres, network.widths, network.coefficients, model.encoder.offset)
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def _column_line(model: Model, table: Table, column: Column) -> tuple[str, ...]:
    """Summarise a column. Its range is rounded outwards, so that neither end is someone's exact number."""
    cells = table.frame[column.name]
    given, values = cells.drop_nulls(), column.why
    if column.role != "ignored" and len(given):
        values = _learned_levels(model, column.name)
        if column.kind in ("number", "date") and not values:
            field = Field.from_column(column, given)
            numbers = field.to_numbers(given)
            ranges = Ranges.from_values(numbers[:, None])
            values = (
                field.format_range(ranges.low[0], ranges.high[0]) if ranges.low[0] < ranges.high[0] else "one value"
            )
            if column.kind == "number" and ranges.low[0] < ranges.high[0]:
                values += f", mean {format_number(float(np.nanmean(numbers)))}"
    return column.name, column.kind, column.role, f"{cells.null_count():,}", values


def _learned_levels(model: Model, name: str) -> str:
    """List the first levels that the model kept of a column. Those that it dropped are never named."""
    fields = (*model.encoder.fields, *model.target.fields)
    return listed(level for field in fields if field.name == name for level in field.levels if level)


def _snapped_to_grid(chart: Chart) -> Chart:
    """Snap a chart's points to a grid and drop their order, so that no dot gives a row away and curves are small."""

    def snapped(series: Series) -> Series:
        low, step = series.points.min(axis=0), np.ptp(series.points, axis=0) / _GRID_STEPS
        cells = np.unique(((series.points - low) / np.where(step > 0, step, 1)).round(), axis=0)
        return replace(series, points=low + cells * step)

    return replace(
        chart, series=tuple(snapped(s) if s.style == "dots" or len(s.points) > _GRID_STEPS else s for s in chart.series)
    )
