"""A chart as SVG, to stand inside a page whose style sheet gives its classes their colours."""

from collections.abc import Iterator
from html import escape

import numpy as np

from rbfstudio.data.fields import figure
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import CLASS_COLOURS, Chart, Series

_WIDTH, _HEIGHT, _TOP, _RIGHT, _BOTTOM = 400, 290, 10, 16, 44
_MAX_BARS = 14


def draw(chart: Chart) -> str:
    """A `<figure>`, with the title and the key."""
    bars = chart.series[0].style == "bars"
    points = np.vstack([series.points[: _MAX_BARS if bars else None] for series in chart.series])
    across, along = _ticks(np.r_[points[:, 0], 0] if bars else points[:, 0]), _ticks(points[:, 1])
    rows = np.arange(len(points)) if bars else along
    names = [_cut(name, 22) for name in chart.ticks[: len(rows)]] if bars else _labels(along)
    left = 14 + 6.4 * max(map(len, names)) + 18 * (not bars)
    low = np.array([across[0], len(points) - 0.4 if bars else along[0]])
    high = np.array([across[-1], -0.6 if bars else along[-1]])
    corner, size = np.array([left, _HEIGHT - _BOTTOM]), np.array([_WIDTH - _RIGHT - left, _TOP + _BOTTOM - _HEIGHT])

    def place(points: Array) -> Array:
        return np.asarray(corner + (points - low) / (high - low) * size).round(1)

    marks = []
    for (x, y), text in zip(place(np.c_[across, np.full(len(across), low[1])]), _labels(across), strict=True):
        marks.append(f'<path class="grid" d="M{x} {y}V{_TOP}"/><text x="{x}" y="{y + 16}">{text}</text>')
    for (x, y), text in zip(place(np.c_[np.full(len(rows), low[0]), rows]), names, strict=True):
        if not bars:
            marks.append(f'<path class="grid" d="M{x} {y}H{_WIDTH - _RIGHT}"/>')
        marks.append(f'<text class="left" x="{x - 6:.1f}" y="{y + 4:.1f}">{escape(text)}</text>')
    marks.append(
        f'<text class="axis" x="{left + size[0] / 2:.0f}" y="{_HEIGHT - 6}">{escape(_cut(chart.x, 50))}</text>'
    )
    turned = f"translate(12 {corner[1] + size[1] / 2:.0f}) rotate(-90)"
    marks.append(f'<text class="axis" transform="{turned}">{escape(_cut(chart.y, 36))}</text>')

    lines, key = [series for series in chart.series if series.style == "line"], []
    for series in chart.series:
        turn = lines.index(series) if series in lines else 0
        colour = CLASS_COLOURS[(turn if series.place is None else series.place) % len(CLASS_COLOURS)]
        marks += _marks(series, place(series.points[: len(points)]), place(np.zeros(2))[0], colour)
        if series in lines and len(lines) > 1:
            key.append(f'<span><i style="background:{colour}"></i>{escape(series.name)}</span>')
    title = escape(chart.title)
    if bars and len(chart.ticks) > _MAX_BARS:
        title += f" (top {_MAX_BARS} of {len(chart.ticks)})"
    picture = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f'<figure><figcaption>{title}</figcaption>{picture}<p class="key">{"".join(key)}</p></figure>'


def _marks(series: Series, points: Array, zero: float, colour: str) -> Iterator[str]:
    if series.style == "bars":
        half = min(11, 80 / len(points))
        yield f'<path class="bars" stroke="{colour}" stroke-width="{2 * half:.1f}" d="'
        yield "".join(f"M{zero} {y}H{x}" for x, y in points) + '"/>'
        return
    if series.style != "dots":
        path = "L".join(f"{x} {y}" for x, y in points)
        yield f'<path class="{"guide" if series.style == "guide" else "line"}" stroke="{colour}" d="M{path}"/>'
    if series.style in ("dots", "joined"):
        radius, opacity = (np.interp(len(points), [20, 200, 2000], ends) for ends in ([3.5, 2.4, 1.6], [1, 0.6, 0.35]))
        dots = "".join(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}"/>' for x, y in points)
        yield f'<g fill="{colour}" fill-opacity="{opacity:.2f}">{dots}</g>'


def _ticks(values: Array) -> Array:
    """Round numbers, evenly spaced, that take in all the values."""
    low, high = float(values.min()), float(values.max())
    if not high - low > 1e-12 * abs(high):
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    steps = 10 ** np.floor(np.log10((high - low) / 7)) * np.array([1, 2, 5, 10])
    step = steps[steps >= (high - low) / 7][0]
    return np.asarray(np.arange(np.floor(low / step + 1e-6), np.ceil(high / step - 1e-6) + 1) * step + 0.0)


def _labels(ticks: Array) -> list[str]:
    texts = [figure(tick) for tick in ticks]
    return texts if len(set(texts)) == len(texts) else [f"{tick:.12g}" for tick in ticks]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
