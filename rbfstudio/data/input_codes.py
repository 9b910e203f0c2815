"""The codes that say what an encoder's input holds. A code of 0 or more is a level of a category."""

from typing import NamedTuple

NUMBER = -1
"""The column's own number or date."""

GAP = -2
"""A missing indicator: 1 if the cell is missing or holds an unknown level, and otherwise 0."""

LEVEL_SCORE = -3
"""A target encoding: the smoothed mean target of the cell's level."""

DAY_SINE, DAY_COSINE = -4, -5
WEEK_SINE, WEEK_COSINE = -6, -7
YEAR_SINE, YEAR_COSINE = -8, -9

LOWEST_CODE = YEAR_COSINE


class Cycle(NamedTuple):
    """A cycle of the calendar. A date d, in days since 1970, has the angle 2π d / `days` in it.

    Attributes
    ----------
    name, days
        What a place in the cycle is called, and the length of one period.
    min_periods
        The training dates must span this many periods, or the cycle cannot be told from a trend.
    sine, cosine
        The codes of its two inputs.
    """

    name: str
    days: float
    min_periods: float
    sine: int
    cosine: int


CYCLES = (
    Cycle("time of day", 1.0, 2, DAY_SINE, DAY_COSINE),
    Cycle("day of week", 7.0, 2, WEEK_SINE, WEEK_COSINE),
    Cycle("time of year", 365.2425, 1.5, YEAR_SINE, YEAR_COSINE),
)

CYCLES_BY_CODE = {code: cycle for cycle in CYCLES for code in (cycle.sine, cycle.cosine)}
