"""What a report says of a model's data and score, as plain values that hold no row of the table.

`rbfstudio train` and Save Model Only keep it beside the model, so that a report can be made without the table.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from rbfstudio.data.fields import Field, figure
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.table import Column, Table
from rbfstudio.errors import StudioError, listed, quoted
from rbfstudio.evaluation.score import Score
from rbfstudio.model import archive
from rbfstudio.model.model import Model
from rbfstudio.model.schema import built, numbers, require
from rbfstudio.views.charts import Chart, Series, charts

Rows = Sequence[Sequence[str]]
"""A heading, then lines of text."""

_GRID = 250
_MAX_CONFUSED = 40
_EDITED = "The network was edited by hand after it was trained."
_OUTDATED = "Out of date. The {} changed after the network was trained. This page is of the network as it was trained."


@dataclass(frozen=True, eq=False)
class Evidence:
    """There are no `details` without a score, and no `columns` without a table."""

    verdict: str = ""
    comparison: str = ""
    method: str = ""
    details: Rows | None = None
    confusion: Sequence[Sequence[int]] | None = None
    charts: tuple[Chart, ...] = ()
    columns: Rows | None = None
    remarks: tuple[str, ...] = ()
    outdated: str = ""

    @property
    def cautions(self) -> tuple[str, ...]:
        """The sentences that go above the score."""
        return (*self.remarks, _OUTDATED.format(self.outdated)) if self.outdated else self.remarks


def gather(
    model: Model,
    score: Score | None = None,
    table: Table | None = None,
    edited: bool = False,
    outdated: str = "",
    source: Path | None = None,
) -> Evidence:
    """From the `score` and the `table`, or else from the file that was the model's `source`.

    A network that was `edited` by hand has earned no held-out score. `outdated` says what has changed since training.
    """
    found = Evidence(remarks=(_EDITED,) if edited else (), outdated=outdated)
    if score is None and not edited and (kept := _saved_for(model, source)):
        return replace(kept, outdated=outdated or kept.outdated)
    if table and outdated != "data":
        heading = ("column", "kind", "role", "gaps", "values")
        found = replace(found, columns=[heading, *(_line(model, table, column) for column in table.columns)])
    if score is None or (edited and score.on != "training"):
        return found
    if score.target != model.target:
        raise StudioError(f"That score is not of this model, which predicts {quoted(model.target.names)}.")
    outputs = range(len(model.target.names))
    plots = [_blurred(chart) for i in outputs[:4] for chart in charts(replace(model, curve=np.empty((0, 3))), score, i)]
    return replace(
        found,
        verdict=score.verdict,
        comparison=score.comparison,
        method=score.method + " These rows may include some that it learned from." * (score.on == "given"),
        details=score.details(),
        confusion=score.confusion.tolist() if 0 < len(model.target.labels) <= _MAX_CONFUSED else None,
        charts=tuple(plots),
    )


def save_with(model: Model, evidence: Evidence, path: Path) -> None:
    """As `Model.save`, with the record `evidence` added."""
    plots = [
        vars(chart) | {"series": [(s.name, s.style, s.points.tolist(), s.place) for s in chart.series]}
        for chart in evidence.charts
    ]
    with archive.writing(path, model="model") as writer:
        writer.put("model", model.record())
        writer.put("evidence", asdict(replace(evidence, charts=())) | {"charts": plots, "of": _fingerprint(model)})


def _saved_for(model: Model, path: Path | None) -> Evidence | None:
    """The evidence that a .rbf file keeps, if it is of this very network."""
    if not (path and archive.holds(path) and path.is_file()):
        return None
    with archive.reading(path) as reader:
        kept = reader.get("evidence") if reader.has("evidence") else {}
        if kept.pop("of", None) != _fingerprint(model):
            return None
        evidence = built(Evidence, kept, charts=tuple(map(_chart_from, kept["charts"])))
        if counts := evidence.confusion:
            square = {len(counts), *map(len, counts)} == {len(model.target.labels)}
            require(square and min(map(min, counts)) >= 0, "'confusion' does not fit the classes")
        if evidence.columns:  # Format 1 named levels that the model had dropped.
            lines = [
                (*line[:-1], _learned_levels(model, line[0])) if line[1:3] == ("category", "input") else line
                for line in evidence.columns
            ]
            evidence = replace(evidence, columns=lines)
        return evidence


def _chart_from(saved: archive.Record) -> Chart:
    series = []
    for name, style, pairs, place in saved["series"]:
        points = numbers({"points": np.array(pairs)}, "points", None, 2)
        series.append(built(Series, {"name": name, "style": style, "place": place}, points=points))
    chart = built(Chart, saved, series=tuple(series))
    require(series and all(len(s.points) == len(chart.ticks) for s in series if s.style == "bars"), "a chart has gaps")
    require(len(series) == 1 or all(s.style != "bars" for s in series), "a chart mixes bars with other plots")
    return chart


def _fingerprint(model: Model) -> str:
    network = model.network
    parts = (network.centres, network.widths, network.coefficients, model.encoder.offset)
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def _line(model: Model, table: Table, column: Column) -> tuple[str, ...]:
    """A column's summary. Its range is rounded outwards, so that no end is someone's exact number."""
    cells = table.frame[column.name]
    given, values = cells.drop_nulls(), column.why
    if column.role != "ignored" and len(given):
        values = _learned_levels(model, column.name)
        if column.kind in ("number", "date") and not values:
            field = Field.of(column, given)
            numbers = field.numbers(given)
            ranges = Ranges.of(numbers[:, None])
            values = field.span(ranges.low[0], ranges.high[0]) if ranges.low[0] < ranges.high[0] else "one value"
            if column.kind == "number" and ranges.low[0] < ranges.high[0]:
                values += f", mean {figure(float(np.nanmean(numbers)))}"
    return column.name, column.kind, column.role, f"{cells.null_count():,}", values


def _learned_levels(model: Model, name: str) -> str:
    """The first of the levels that the model kept of this column. Those that it dropped are never named."""
    fields = (*model.encoder.fields, *model.target.fields)
    return listed(level for field in fields if field.name == name for level in field.levels if level)


def _blurred(chart: Chart) -> Chart:
    """Dots are rows, so they move to a grid about as fine as the eye, and lose their order. Long curves shrink."""

    def snapped(series: Series) -> Series:
        low, step = series.points.min(axis=0), np.ptp(series.points, axis=0) / _GRID
        places = np.unique(((series.points - low) / np.where(step > 0, step, 1)).round(), axis=0)
        return replace(series, points=low + places * step)

    return replace(
        chart, series=tuple(snapped(s) if s.style == "dots" or len(s.points) > _GRID else s for s in chart.series)
    )
