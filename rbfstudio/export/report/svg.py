"""Drawing a chart as inline SVG. The report's style sheet colours the grid and the text, by their CSS classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from rbfstudio.data.fields import format_number
from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import CLASS_COLOURS, Chart, Series

_WIDTH, _HEIGHT = 400, 290
_TOP_MARGIN, _RIGHT_MARGIN, _BOTTOM_MARGIN = 10, 16, 44
_CHARACTER_WIDTH = 6.4
"""The approximate width of one character of a tick label, in pixels."""
_MARK_ABOVE, _MARK_BELOW = 10, 18
"""How far the baseline of a marked point's label lies above or below it, in pixels."""

_MAX_BARS = 14
"""A bar chart shows only its first bars, so that their labels do not overlap."""
_MAX_TICK_INTERVALS = 7
"""The step between ticks is the smallest round number that divides the data's range into at most this many parts."""
_MIN_RELATIVE_RANGE = 1e-12
"""Values that differ by less than this share of their size are drawn as constant."""
_TICK_TOLERANCE = 1e-6
"""A value that passes a tick by less than this share of a step, as rounding may cause, adds no further tick."""

# Dots get smaller and fainter as there are more of them. Sizes between these counts are interpolated.
_DOT_COUNTS = (20, 200, 2000)
_DOT_RADII = (3.5, 2.4, 1.6)
_DOT_OPACITIES = (1, 0.6, 0.35)


@dataclass(frozen=True, eq=False)
class _PlotArea:
    """The rectangle inside the axes.

    Attributes
    ----------
    low, high
        The data coordinates (x, y) of its bottom left and top right corners.
    left
        Its left edge, in pixels.
    """

    low: Array
    high: Array
    left: float

    def to_pixels(self, points: Array) -> Array:
        """Convert data coordinates to pixels, in which y grows downwards."""
        bottom_left = np.array([self.left, _HEIGHT - _BOTTOM_MARGIN])
        top_right = np.array([_WIDTH - _RIGHT_MARGIN, _TOP_MARGIN])
        shares = (points - self.low) / (self.high - self.low)
        return np.asarray(bottom_left + shares * (top_right - bottom_left)).round(1)


def draw_chart(chart: Chart, y_range: Array | None = None) -> str:
    """Draw a chart as an HTML `<figure>` with its title, plot and legend. Plots may share a vertical `y_range`."""
    has_bars = chart.series[0].style == "bars"
    max_points = _MAX_BARS if has_bars else None
    points = np.vstack([series.points[:max_points] for series in chart.series])
    if has_bars:
        # Bars are horizontal and start from x = 0. The first is at the top.
        x_ticks, y_ticks = _choose_ticks(np.append(points[:, 0], 0)), np.arange(len(points))
        y_labels = [_truncate(name, 22) for name in chart.ticks[: len(points)]]
        y_bottom, y_top = len(points) - 0.4, -0.6
        y_title_width = 0
    else:
        x_ticks, y_ticks = _choose_ticks(points[:, 0]), _choose_ticks(points[:, 1] if y_range is None else y_range)
        y_labels = _format_ticks(y_ticks)
        y_bottom, y_top = y_ticks[0], y_ticks[-1]
        y_title_width = 18
    left = 14 + _CHARACTER_WIDTH * max(map(len, y_labels)) + y_title_width
    x_left, x_right, x_labels = x_ticks[0], x_ticks[-1], _format_ticks(x_ticks)
    if chart.ticks and not has_bars:
        x_ticks, x_left, x_right = np.arange(len(chart.ticks)), -0.5, len(chart.ticks) - 0.5
        room = int((_WIDTH - _RIGHT_MARGIN - left) / len(chart.ticks) / _CHARACTER_WIDTH)
        x_labels = [_truncate(name, max(room, 2)) for name in chart.ticks]
    area = _PlotArea(np.array([x_left, y_bottom]), np.array([x_right, y_top]), left)

    elements = _draw_x_ticks(area, x_ticks, x_labels)
    elements += _draw_y_ticks(area, y_ticks, y_labels, with_grid=not has_bars)
    elements += _draw_axis_titles(area, chart)
    lines = [series for series in chart.series if series.style == "line"]
    legend = []
    for series in chart.series:
        colour = _choose_colour(series, lines)
        if series.spread is not None and series.style in ("guide", "dots"):
            elements.append(_draw_spread(area, series.points, series.spread, colour, series.style == "guide"))
        if series.style == "mark":
            elements.append(_draw_mark(area, series, points))
        else:
            elements += _draw_series(area, series.style, series.points[:max_points], colour)
        if series in lines and len(lines) > 1 and series.name:
            legend.append(f'<span><i style="background:{colour}"></i>{escape(series.name)}</span>')

    title = escape(chart.heading or chart.title)
    if has_bars and len(chart.ticks) > _MAX_BARS:
        title += f" (top {_MAX_BARS} of {len(chart.ticks)})"
    svg = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">{"".join(elements)}</svg>'
    caption = f"<figcaption>{title}<small>{escape(chart.caption)}</small></figcaption>"
    return f'<figure>{caption}{svg}<p class="key">{"".join(legend)}</p></figure>'


def _draw_mark(area: _PlotArea, series: Series, points: Array) -> str:
    """Ring a series's one point, and write its name on the side that has more room, clear of the other `points`."""
    x, y = area.to_pixels(series.points)[0]
    side, direction = ("left", -1) if x > (area.left + _WIDTH) / 2 else ("right", 1)
    across, down = (area.to_pixels(points) - [x, y]).T
    beside = down[(direction * across > 0) & (abs(across) < _CHARACTER_WIDTH * len(series.name))]
    is_below = (beside < 0).sum() > (beside > 0).sum() and y + _MARK_BELOW < _HEIGHT - _BOTTOM_MARGIN
    baseline = y + _MARK_BELOW if is_below else max(y - _MARK_ABOVE, _TOP_MARGIN)
    label = f'<text class="{side} note" x="{x}" y="{baseline:.1f}">{escape(series.name)}</text>'
    return f'<circle class="mark" cx="{x}" cy="{y}" r="5"/>{label}'


def _draw_spread(area: _PlotArea, points: Array, spread: Array, colour: str, is_band: bool) -> str:
    """Draw how far values reach below and above the points, (points, 2): as a band, or as a bar through each."""
    lows = area.to_pixels(points - spread[:, [0]] * [0, 1])
    highs = area.to_pixels(points + spread[:, [1]] * [0, 1])
    if is_band:
        outline = " ".join(f"{x},{y}" for x, y in [*lows, *highs[::-1]])
        return f'<polygon class="band" fill="{colour}" points="{outline}"/>'
    path = "".join(f"M{x} {low}V{high}" for (x, low), (_, high) in zip(lows, highs, strict=True))
    return f'<path class="band" stroke="{colour}" stroke-width="14" d="{path}"/>'


def _draw_x_ticks(area: _PlotArea, ticks: Array, labels: Sequence[str]) -> list[str]:
    """Draw a vertical grid line and a label at each tick."""
    positions = area.to_pixels(np.column_stack([ticks, np.full(len(ticks), area.low[1])]))
    return [
        f'<path class="grid" d="M{x} {y}V{_TOP_MARGIN}"/><text x="{x}" y="{y + 16}">{escape(text)}</text>'
        for (x, y), text in zip(positions, labels, strict=True)
    ]


def _draw_y_ticks(area: _PlotArea, ticks: Array, labels: Sequence[str], with_grid: bool) -> list[str]:
    """Draw a label, and optionally a horizontal grid line, at each tick."""
    positions = area.to_pixels(np.column_stack([np.full(len(ticks), area.low[0]), ticks]))
    elements = []
    for (x, y), text in zip(positions, labels, strict=True):
        if with_grid:
            elements.append(f'<path class="grid" d="M{x} {y}H{_WIDTH - _RIGHT_MARGIN}"/>')
        elements.append(f'<text class="left" x="{x - 6:.1f}" y="{y + 4:.1f}">{escape(text)}</text>')
    return elements


def _draw_axis_titles(area: _PlotArea, chart: Chart) -> list[str]:
    middle_x = (area.left + _WIDTH - _RIGHT_MARGIN) / 2
    middle_y = (_TOP_MARGIN + _HEIGHT - _BOTTOM_MARGIN) / 2
    rotated = f"translate(12 {middle_y:.0f}) rotate(-90)"
    return [
        f'<text class="axis" x="{middle_x:.0f}" y="{_HEIGHT - 6}">{escape(_truncate(chart.x, 50))}</text>',
        f'<text class="axis" transform="{rotated}">{escape(_truncate(chart.y, 36))}</text>',
    ]


def _choose_colour(series: Series, lines: list[Series]) -> str:
    """Return the colour that a series asks for, or else the one for its position among the chart's `lines`."""
    if series.place is not None:
        index = series.place
    elif series in lines:
        index = lines.index(series)
    else:
        index = 0
    return CLASS_COLOURS[index % len(CLASS_COLOURS)]


def _draw_series(area: _PlotArea, style: str, points: Array, colour: str) -> list[str]:
    """Draw one series as bars, or as a line, dots or both."""
    pixels = area.to_pixels(points)
    if style == "bars":
        zero_x = area.to_pixels(np.zeros(2))[0]
        thickness = min(22, 160 / len(pixels))
        path = "".join(f"M{zero_x} {y}H{x}" for x, y in pixels)
        return [f'<path class="bars" stroke="{colour}" stroke-width="{thickness:.1f}" d="{path}"/>']
    elements = []
    if style != "dots":
        css_class = "guide" if style == "guide" else "line"
        path = "L".join(f"{x} {y}" for x, y in pixels)
        elements.append(f'<path class="{css_class}" stroke="{colour}" d="M{path}"/>')
    if style in ("dots", "joined"):
        radius = np.interp(len(pixels), _DOT_COUNTS, _DOT_RADII)
        opacity = np.interp(len(pixels), _DOT_COUNTS, _DOT_OPACITIES)
        dots = "".join(f'<circle cx="{x}" cy="{y}" r="{radius:.1f}"/>' for x, y in pixels)
        elements.append(f'<g fill="{colour}" fill-opacity="{opacity:.2f}">{dots}</g>')
    return elements


def _choose_ticks(values: Array) -> Array:
    """Choose evenly spaced round numbers that cover all the values."""
    low, high = float(values.min()), float(values.max())
    if not high - low > _MIN_RELATIVE_RANGE * abs(high):
        low -= abs(low) or 1
        high += abs(high) or 1
    min_step = (high - low) / _MAX_TICK_INTERVALS
    round_steps = 10 ** np.floor(np.log10(min_step)) * np.array([1, 2, 5, 10])
    step = round_steps[round_steps >= min_step][0]
    first = np.floor(low / step + _TICK_TOLERANCE)
    last = np.ceil(high / step - _TICK_TOLERANCE)
    return np.asarray(np.arange(first, last + 1) * step + 0.0)  # Adding 0.0 turns −0.0 into 0.0.


def _format_ticks(ticks: Array) -> list[str]:
    """Format ticks briefly, or with more digits if some would otherwise look the same."""
    texts = [format_number(tick) for tick in ticks]
    return texts if len(set(texts)) == len(texts) else [f"{tick:.12g}" for tick in ticks]


def _truncate(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
