"""A plot as numbers and labels. The code that draws it chooses only the colours."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rbfstudio.evaluation.score import Score
from rbfstudio.plugin.types import Array

# Okabe and Ito's colours, then some of Paul Tol's: both sets are made for colour-blind eyes.
CLASS_COLOURS = (
    "#2a8fd4",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#7f6fd0",
    "#999933",
    "#56c4e0",
    "#b0456f",
    "#8c96a5",
)


@dataclass(frozen=True, eq=False)
class Series:
    """One line, set of dots or set of bars in a chart.

    Attributes
    ----------
    style
        How it is drawn. "joined" is dots joined by lines, and "guide" is a reference line that marks the ideal.
        "mark" is one point that is picked out, with the series's name as its label.
        "ranges" is a dot with a horizontal error bar for each of the chart's ticks.
    points
        The x and y of each point, (points, 2).
    place
        The index of the class that it stands for, if any. This chooses its colour.
    spread
        How far each point's error bar reaches: (points,), or (points, 2) for below and above its value.
    """

    name: str
    style: Literal["line", "dots", "joined", "bars", "ranges", "guide", "mark"]
    points: Array
    place: int | None = None
    spread: Array | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """A plot of one or more series.

    Attributes
    ----------
    title
        The plot's usual name in the field, such as "ROC". It is also its key in JSON.
    x, y
        The labels of the axes.
    ticks
        Labels for the positions 0, 1, … of the bars, or along x. Empty if the axis is numeric.
    heading, caption
        What it shows in plain words, and how to read it. The caption says which rows were plotted.
    """

    title: str
    x: str
    y: str
    series: tuple[Series, ...]
    ticks: tuple[str, ...] = ()
    heading: str = ""
    caption: str = ""

    def summary(self) -> dict[str, Any]:
        """Return the points of each series by name, as lists for JSON. Reference lines and marks are left out."""
        return {each.name: each.points.tolist() for each in self.series if each.style not in ("guide", "mark")}


def name_scored_rows(score: Score) -> str:
    """Say in a few words which rows a score is of, such as "held-out rows"."""
    return "given rows" if score.on == "given" else f"{score.on} rows"


def make_guide(start: tuple[float, ...], end: tuple[float, ...]) -> Series:
    """Make a straight reference line between two points."""
    return Series("ideal", "guide", np.array([start, end], float))
