"""A model as one page that needs nothing else: no script, no font, no link. It holds no centre and no row."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

import numpy as np
import sympy as sp

from rbfstudio.errors import StudioError, counted, listed
from rbfstudio.export.columns import input_columns
from rbfstudio.export.printing import filled, headline
from rbfstudio.export.report.notation import symbol, written
from rbfstudio.export.report.summary import Evidence
from rbfstudio.export.report.svg import draw
from rbfstudio.export.symbolic.computation import computation
from rbfstudio.export.symbolic.expressions import R
from rbfstudio.export.symbolic.tracing import trace
from rbfstudio.model.model import Model
from rbfstudio.plugin.parameters import write as setting_text
from rbfstudio.views.charts import Chart, Series, charts

_UNSCORED = "No held-out score is known for this network, so nothing here says how well it predicts."


def write(model: Model, evidence: Evidence) -> bytes:
    settings = model.recipe.settings() | ({"centres": "given"} if model.recipe.centres else {})
    return filled(
        "report.html",
        title=escape(f"Model of {listed(model.target.names)}"),
        headline=headline(model),
        score="\n".join(_score(model, evidence)),
        plots="\n".join(map(draw, [*evidence.charts, *charts(model, None), *_of_basis(model)])),
        rows=counted(model.rows, "row"),
        data=_table(evidence.columns or _columns(model), figures=(3,)),
        notes="".join(f"<li>{escape(note)}</li>" for note in model.notes),
        recipe="".join(
            f"<div><dt>{n}</dt><dd>{escape(setting_text(value))}</dd></div>" for n, value in settings.items()
        ),
        formula="\n".join(_formula(model)),
    ).encode()


def _score(model: Model, evidence: Evidence) -> Iterator[str]:
    yield from (f'<p class="caution">{escape(remark)}</p>' for remark in evidence.cautions)
    if not evidence.details:
        yield f'<p class="caution">{_UNSCORED}</p>'
        return
    yield f'<div class="verdict"><p>{escape(evidence.verdict)}</p>{escape(evidence.comparison)}</div>'
    yield f'<p class="muted">{escape(evidence.method)}</p><div class="side">'
    yield _table(evidence.details, figures=range(1, 5))
    if evidence.confusion:
        names = [escape(name) for name in model.target.outputs]
        yield f'<div class="scroll"><table class="confusion{" dense" * (len(names) > 12)}">'
        yield "<tr><th>true&nbsp;↓ predicted&nbsp;→</th>"
        yield "".join(f"<th>{name}</th>" for name in names) + "</tr>"
        for name, counts in zip(names, evidence.confusion, strict=True):
            cells = (f'<td style="--share:{n / (sum(counts) or 1):.2f}">{f"{n:,}" if n else "·"}</td>' for n in counts)
            yield f"<tr><th>{name}</th>{''.join(cells)}</tr>"
        yield "</table></div>"
    yield "</div>"


def _columns(model: Model) -> Sequence[Sequence[str]]:
    """What the model itself knows of its table."""
    encoder, lines = model.encoder, [("column", "kind", "role", "", "values")]
    for i, column in enumerate(input_columns(encoder)):
        fills = encoder.fill[encoder.sources == i]
        about = listed(column.levels) or "".join(f"typically {column.text(fill)}" for fill in fills)
        lines.append((column.name, column.kind, "input" if len(fills) else "ignored", "", about))
    return lines + [(field.name, field.kind, "target", "", listed(field.levels)) for field in model.target.fields]


def _of_basis(model: Model) -> list[Chart]:
    if not model.network.units:
        return []
    basis, r = model.network.hidden.basis, np.linspace(0, 4, 161)
    line = Series("φ", "line", np.column_stack([r, basis.at(r)]))
    return [Chart(f"The basis, {basis.method}", "r, distance / width", "φ(r)", (line,))]


def _formula(model: Model) -> Iterator[str]:
    basis = model.network.hidden.basis
    try:
        phi = trace(basis) if model.network.units else None
    except StudioError as error:
        phi = sp.Function("basis")(R)
        yield f'<p class="caution">{escape(f"{error} {basis.method.plugin.formula}")}</p>'
    found = computation(model, phi)
    yield '<div class="scroll"><table class="formula">'
    for step in found:
        yield f'<tr class="{"first" * bool(step.about)}"><th>{symbol(step.name)} =</th>'
        yield f'<td>{written(step.operation)}</td><td class="muted">{escape(step.about)}</td></tr>'
    shapes = (f"{symbol(name)} {' × '.join(map(str, values.shape))}" for name, values in found.tables.items())
    yield f'</table></div><p class="muted">The tables, which the other exports hold: {", ".join(shapes)}.</p>'


def _table(rows: Sequence[Sequence[str]], figures: Iterable[int]) -> str:
    """The first row is the heading. The columns that hold `figures` stand to the right."""
    right = set(figures)

    def line(cells: Sequence[str], tag: str) -> str:
        style = ("", ' class="figure"')
        return "".join(f"<{tag}{style[i in right]}>{escape(cell)}</{tag}>" for i, cell in enumerate(cells))

    lines = (f"<tr>{line(cells, 'td' if i else 'th')}</tr>" for i, cells in enumerate(rows))
    return f'<div class="scroll"><table>{"".join(lines)}</table></div>'
