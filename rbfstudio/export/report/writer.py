"""Exporting a report: one self-contained HTML page, with no script, font or link. It holds no centre and no row."""

from collections.abc import Container, Iterator, Sequence
from html import escape

import numpy as np
import sympy as sp

from rbfstudio.errors import StudioError, counted, listed
from rbfstudio.explore.space import Space
from rbfstudio.export.columns import list_input_columns
from rbfstudio.export.printing import fill_template, format_headline
from rbfstudio.export.report.description import describe_network, tabulate_groups
from rbfstudio.export.report.input_effects import MAX_RESPONSES, describe_profiles, measure_effects
from rbfstudio.export.report.intervals_and_costs import COST_TITLE
from rbfstudio.export.report.notation import format_operation, format_symbol
from rbfstudio.export.report.summary import ReportSummary
from rbfstudio.export.report.svg import draw_chart
from rbfstudio.export.symbolic.computation import build_prediction
from rbfstudio.export.symbolic.expressions import Expression, R
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.model.decisions import describe_costs
from rbfstudio.model.model import Model
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.parameters import format_value as setting_text
from rbfstudio.views.charts import Chart, Series, build_charts
from rbfstudio.views.charts.decision import THRESHOLD_TITLE
from rbfstudio.views.charts.intervals import HELD_TITLE, WIDTH_TITLE

_METRICS_HELP = {
    "classification": "Precision is how often that answer is right, and recall is how much of the class is found. "
    "AUC is how often a row of the class gets a higher probability of it than another row does.",
    "regression": "MAE is the average size of an error. R² is the share of the variation that is explained: "
    "1 is perfect, and 0 is no better than the average.",
}
_SECTION_CHARTS = (COST_TITLE, THRESHOLD_TITLE, HELD_TITLE, WIDTH_TITLE)
"""The titles of the plots that stand in the section Costs or Intervals."""
_MAX_FULL_SIZE_CLASSES = 12
"""The confusion matrix of more classes than this is set in a smaller font."""
_BASIS_PLOT_RADII = np.linspace(0, 4, 161)
"""The distances at which the basis is plotted, in widths."""


def render(model: Model, summary: ReportSummary) -> bytes:
    """Return the report's HTML: the verdict, intervals or costs, score, effects, plots, data and the network itself."""
    plots = [*(chart for chart in summary.charts if chart.title not in _SECTION_CHARTS), *build_charts(model, None)]
    if model.network.units:
        plots += map(_make_basis_chart, model.network.hidden.bases)
    return fill_template(
        "report.html",
        title=escape(f"Model of {listed(model.target.names)}"),
        headline=format_headline(model),
        verdict="\n".join(_format_verdict(summary)),
        intervals_or_costs="\n".join((_format_costs if model.target.labels else _format_intervals)(model, summary)),
        score="\n".join(_format_score(model, summary)),
        effects="\n".join(_format_effects(model)),
        plots="\n".join(map(draw_chart, plots)),
        rows=counted(model.rows, "row"),
        data=_format_table(summary.columns or _summarise_columns(model), numeric_columns=(3,)),
        notes="".join(f"<li>{escape(note)}</li>" for note in model.notes),
        recipe="".join(_format_recipe(model)),
        network=escape(" ".join(describe_network(model))),
        groups=_format_table(tabulate_groups(model), numeric_columns=(1,)) if model.network.units else "",
        formula="\n".join(_format_formula(model)),
    ).encode()


def _format_verdict(summary: ReportSummary) -> Iterator[str]:
    """Yield the HTML of the verdict, under a warning if the model is out of date."""
    if summary.outdated:
        yield f'<p class="caution">{escape(summary.outdated_warning)}</p>'
    yield f'<div class="verdict grade-{summary.verdict.grade}">'
    yield from (f"<p>{escape(sentence)}</p>" for sentence in summary.verdict.sentences)
    yield "</div>"


def _format_intervals(model: Model, summary: ReportSummary) -> Iterator[str]:
    """Yield the HTML of the section Intervals: their record, or why there is none."""
    yield "<h2>Intervals</h2>"
    if not model.intervals:
        yield f"<p>{escape(model.no_intervals_reason)}</p>"
        return
    record = summary.coverage_text or "No score says how often they held."
    yield f"<p>Each prediction comes with an interval in which a new measurement should fall. {escape(record)}</p>"
    yield from _format_section_charts(summary)
    if summary.coverage:
        yield _format_table(summary.coverage, numeric_columns=range(1, len(summary.coverage[0])))
        yield '<p class="muted"><small>The share that held is given ± one standard error.</small></p>'


def _format_costs(model: Model, summary: ReportSummary) -> Iterator[str]:
    """Yield the HTML of the section Costs, if there are costs or a threshold to choose."""
    costs = describe_costs(model.class_costs, model.target)
    is_current = summary.outdated != "costs"
    if costs or (summary.decision and is_current):
        yield "<h2>Costs</h2>"
        yield f"<p>{escape(costs or 'All mistakes cost the same, so the likeliest class is predicted.')}</p>"
    if summary.decision and is_current:
        yield f"<p>{escape(' '.join(summary.decision))}</p>"
        yield from _format_section_charts(summary)


def _format_section_charts(summary: ReportSummary) -> Iterator[str]:
    charts = [chart for chart in summary.charts if chart.title in _SECTION_CHARTS]
    if charts:
        charts.sort(key=lambda chart: chart.title != COST_TITLE)
        yield f'<div class="plots">{"".join(map(draw_chart, charts))}</div>'


def _format_score(model: Model, summary: ReportSummary) -> Iterator[str]:
    """Yield the HTML of the section Score, if there is one: the method, the metrics and the confusion matrix."""
    if not summary.details:
        return
    yield "<h2>Score</h2>"
    if summary.score_line:
        yield f"<p>{escape(summary.score_sentence)}</p>"
    yield f'<p class="muted">{escape(summary.method)}</p><div class="side">'
    yield _format_table(summary.details, numeric_columns=range(1, len(summary.details[0])))
    if summary.confusion:
        yield from _format_confusion_matrix(model.target.outputs, summary.confusion)
    yield f'</div><p class="muted"><small>{_METRICS_HELP[model.target.task]}</small></p>'


def _format_effects(model: Model) -> Iterator[str]:
    """Yield the HTML of the section on the inputs: for each response, the Sobol shares and the profiles."""
    yield "<h2>What the inputs do</h2>"
    try:
        space = Space(model)
        responses, help_text = list(measure_effects(space)), describe_profiles(space)
    except StudioError as error:  # A user's basis may fail away from the rows.
        yield f'<p class="caution">{escape(str(error))}</p>'
        return
    yield f"<p>The tables share out the prediction's variance (Sobol indices). {escape(help_text)}</p>"
    for note in dict.fromkeys(note for effects in responses for note in effects.shares.notes):
        yield f'<p class="caution">{escape(note)}</p>'
    for effects in responses:
        yield f'<h3>{escape(effects.shares.response)}</h3><div class="side">'
        tables = filter(None, [effects.tabulate_shares(), effects.tabulate_pairs()])
        yield from (_format_table(table, numeric_columns=(1, 2)) for table in tables)
        charts = "".join(draw_chart(chart, effects.y_range) for chart in effects.charts)
        yield f'</div><div class="plots profiles">{charts}</div>'
    if len(space.responses) > MAX_RESPONSES:
        kind = "classes" if model.target.labels else "targets"
        yield f'<p class="muted">These are the first {MAX_RESPONSES} of {len(space.responses):,} {kind}.</p>'


def _format_confusion_matrix(class_names: Sequence[str], matrix: Sequence[Sequence[int]]) -> Iterator[str]:
    """Yield the HTML of the confusion matrix. Each cell is shaded by its share of the row."""
    names = [escape(name) for name in class_names]
    css_classes = "confusion dense" if len(names) > _MAX_FULL_SIZE_CLASSES else "confusion"
    yield f'<div class="scroll"><table class="{css_classes}">'
    yield "<tr><th>true&nbsp;↓ predicted&nbsp;→</th>"
    yield "".join(f"<th>{name}</th>" for name in names) + "</tr>"
    for name, counts in zip(names, matrix, strict=True):
        total = sum(counts) or 1
        cells = []
        for count in counts:
            text = f"{count:,}" if count else "·"
            cells.append(f'<td style="--share:{count / total:.2f}">{text}</td>')
        yield f"<tr><th>{name}</th>{''.join(cells)}</tr>"
    yield "</table></div>"


def _summarise_columns(model: Model) -> Sequence[Sequence[str]]:
    """Summarise each column from the model alone, for a report that is made without the training table."""
    encoder = model.encoder
    rows = [("column", "kind", "role", "", "values")]
    for i, column in enumerate(list_input_columns(encoder)):
        is_own = encoder.sources == i
        fill_values = encoder.fill[is_own & encoder.is_number]
        role = "input" if is_own.any() else "ignored"
        values = listed(column.levels) or "".join(f"typically {column.format_value(value)}" for value in fill_values)
        rows.append((column.name, column.kind, role, "", values))
    return rows + [(field.name, field.kind, "target", "", listed(field.levels)) for field in model.target.fields]


def _make_basis_chart(basis: Basis) -> Chart:
    line = Series("φ", "line", np.column_stack([_BASIS_PLOT_RADII, basis.at(_BASIS_PLOT_RADII)]))
    caption = "How strongly one unit responds to a row, by the row's distance from the unit's centre."
    return Chart(f"The basis, {basis.method}", "r, distance / width", "φ(r)", (line,), caption=caption)


def _format_recipe(model: Model) -> Iterator[str]:
    """Yield the HTML of each setting. Centres that the user gave are not listed, since they may be training rows."""
    settings = dict(model.recipe.settings())
    settings.pop("costs", None)  # They have a section of their own.
    if model.recipe.centres:
        settings["centres"] = "given"
    for name, value in settings.items():
        yield f"<div><dt>{name}</dt><dd>{escape(setting_text(value))}</dd></div>"


def _format_formula(model: Model) -> Iterator[str]:
    """Yield the HTML of the section Formula. A basis that cannot be traced is shown as basis(r), under a caution."""
    cautions = []

    def trace_or_name(basis: Basis) -> Expression:
        try:
            return trace_basis(basis)
        except StudioError as error:
            cautions.append(f"{error} {basis.method.plugin.formula}")
            return sp.Function("basis")(R)

    forward_pass = build_prediction(model, trace_or_name)
    for caution in cautions:
        yield f'<p class="caution">{escape(caution)}</p>'
    yield '<div class="scroll"><table class="formula">'
    for step in forward_pass:
        css_class = "first" if step.description else ""  # A step with a description starts a group of steps.
        yield f'<tr class="{css_class}"><th>{format_symbol(step.name)} =</th>'
        yield f'<td>{format_operation(step.operation)}</td><td class="muted">{escape(step.description)}</td></tr>'
    shapes = ", ".join(
        f"{format_symbol(name)} {' × '.join(map(str, values.shape))}" for name, values in forward_pass.tables.items()
    )
    yield f'</table></div><p class="muted">Sizes of the tables, whose values are in the other exports: {shapes}.</p>'


def _format_table(rows: Sequence[Sequence[str]], numeric_columns: Container[int]) -> str:
    """Format rows as an HTML table. The first row is the heading, and the `numeric_columns` are aligned right."""
    lines = []
    for row_index, row in enumerate(rows):
        tag = "th" if row_index == 0 else "td"
        cells = []
        for column_index, text in enumerate(row):
            attributes = ' class="figure"' if column_index in numeric_columns else ""
            cells.append(f"<{tag}{attributes}>{escape(text)}</{tag}>")
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f'<div class="scroll"><table>{"".join(lines)}</table></div>'
