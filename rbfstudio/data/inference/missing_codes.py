"""Detecting sentinel values: numbers such as −999 that are codes for a missing value."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from rbfstudio.data.notes import Note
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.types import Array

_USUAL_CODES = re.compile(r"-?(9+[789]|88+|77+)(\.9+)?|-9(\.9+)?|-999\.25|-200|-3276[78]|32767|65535|-?214748364[78]")
_RARE_CODES = re.compile(r"-1|-[1-9]00+")
"""These are often real values too, so they need more evidence."""

_MIN_FILL_VALUE = 1e30
"""NetCDF and GIS programs mark a missing value with a number of at least this size."""

_MAX_CODES_PER_END = 4
"""The most codes at each end of a column. Surveys use up to four, such as 996 to 999."""

_MAX_DISCRETE_VALUES = 10
"""With no more distinct values than this, a column holds discrete settings, among which −200 or −1 is not unusual."""

_MIN_RATIO = 1.5
"""A positive code is at least this many times the largest other value. An octane of 98 after 91 is not a code."""

_GLANCE_ROWS = 1000
"""These first rows often show that a maximum such as 999 is an ordinary value, which spares sorting the column."""

_MIN_DISCRETE_DISTANCE = 5
"""A code lies this many ranges above discrete settings: 99 is a code after 1 to 5, but not after 10 to 30."""

_MIN_TAIL_WIDTHS = 3
"""A code lies this many times further out than the outer tenth of the values is wide, since heavy tails are sparse."""

_MIN_COUNT_OF_MINUS_200 = 5
"""Among amounts, −200 may be a refund, but not if it occurs this often."""

_MAX_CERTAIN_CODE = -97
"""Among amounts, a usual code at or below this is never a measurement."""

_MIN_CLEARANCE = 0.15
"""Any negative code counts if the other values stay this fraction of their range above 0, as ages from 18 to 90 do."""


def find_missing_codes(
    column_ranges: Iterable[tuple[int, float, float]], get_column: Callable[[int], Array]
) -> dict[int, tuple[float, ...]]:
    """Find the codes for a missing value in the columns of one table.

    Parameters
    ----------
    column_ranges
        Each numeric column's index, minimum and maximum. A column is read only if either end looks like a code.
    get_column
        Returns the numbers of a column, given its index.

    Returns
    -------
    The codes of each column that has any, by its index.
    """
    histograms = {}
    for index, low, high in column_ranges:
        if _looks_like_code(low) or _looks_like_code(high):
            values = get_column(index)
            if _looks_like_code(low) or not _has_ordinary_value_near(high, values[:_GLANCE_ROWS]):
                histograms[index] = np.unique(values[np.isfinite(values)], return_counts=True)
    # A code that is clear in one column needs less evidence in the others, so there are two passes.
    confirmed = {code for histogram in histograms.values() for code in _find_column_codes(*histogram, confirmed=())}
    codes_by_column = {index: _find_column_codes(*histogram, confirmed) for index, histogram in histograms.items()}
    return {index: codes for index, codes in codes_by_column.items() if codes}


def replace_codes_with_nan(values: Array, codes_by_column: Mapping[int, Sequence[float]]) -> Array:
    """Return `values`, (rows, columns), with NaN in place of each column's codes. It is copied only if it has codes."""
    if codes_by_column:
        values = values.copy()
    for column, codes in codes_by_column.items():
        values[np.isin(values[:, column], codes), column] = np.nan
    return values


def make_missing_codes_note(name: str, codes: Iterable[float], cell_count: int) -> Note:
    """Make the note that these codes were read as missing values, in `cell_count` cells of the column `name`."""
    texts = dict.fromkeys(f"{code:.10g}" if code % 1 == 0 else _format_code(code) for code in codes)
    cells = counted(cell_count, "cell")
    text = f"In column '{name}', {listed(texts)} was read as a code for a missing value, in {cells}."
    return Note("missing-codes", text, column=name)


def _format_code(number: float) -> str:
    """Write an integer in full, and any other number to the six digits on which float32 and float64 agree."""
    return f"{number:.0f}" if float(number).is_integer() else f"{number:.6g}"


def _looks_like_code(number: float) -> bool:
    text = _format_code(number)
    return abs(number) >= _MIN_FILL_VALUE or bool(_USUAL_CODES.fullmatch(text) or _RARE_CODES.fullmatch(text))


def _has_ordinary_value_near(high: float, values: Array) -> bool:
    """Return whether a value that is no code lies so close below the maximum that the maximum is none either."""
    return any(not _looks_like_code(value) for value in values[(values > high / _MIN_RATIO) & (values < high)])


def _find_column_codes(values: Array, counts: Array, confirmed: Collection[float]) -> tuple[float, ...]:
    """Find the codes among a column's sorted distinct values. Those `confirmed` by any column need less evidence."""
    max_low, max_high = _count_leading_codes(values), _count_leading_codes(values[::-1])
    codes: list[float] = []
    # The largest group at each end is tried first, because 998 is far from the rest only together with 999.
    for size in range(max_low, 0, -1):
        if _are_codes(values[:size], counts[:size], values[size : len(values) - max_high], confirmed):
            codes += values[:size].tolist()
            break
    for size in range(max_high, 0, -1):
        if _are_codes(values[-size:], counts[-size:], values[len(codes) : -size], confirmed):
            codes += values[-size:].tolist()
            break
    # A fraction such as −99.9 is another number in float32, and new rows may come in either type.
    variants = []
    for code in codes:
        if code % 1:
            variants += [float(_format_code(code)), float(np.float32(code))]
    return tuple(dict.fromkeys(map(float, [*codes, *variants])))


def _count_leading_codes(values: Array) -> int:
    """Count how many values in a row, from the first, look like codes."""
    count = 0
    for value in values[:_MAX_CODES_PER_END]:
        if not _looks_like_code(value):
            break
        count += 1
    return count


def _are_codes(candidates: Array, counts: Array, others: Array, confirmed: Collection[float]) -> bool:
    """Return whether the `candidates` at one end of a column recur, and lie far outside its `others`.

    Both are sorted distinct values, and `counts` says how often each candidate occurs.
    """
    is_confirmed = all(candidate in confirmed for candidate in candidates)
    if len(others) < 2 or (counts.sum() < 2 and not is_confirmed):
        return False
    width = others[-1] - others[0]
    is_discrete = len(others) <= _MAX_DISCRETE_VALUES
    if candidates[0] > others[0]:
        nearest = candidates[0]
        distance = nearest - others[-1]
        tail_width = others[-1] - np.quantile(others, 0.9)
        is_price = np.mean(np.floor(others) % 10 == 9) > 0.5  # After 199 and 299, 999 is one more price.
        if nearest < _MIN_RATIO * max(others[-1], 0) or nearest < 0 or is_price:
            return False
        min_distance = width * _MIN_DISCRETE_DISTANCE if is_discrete else width
    else:
        nearest = candidates[-1]
        distance = others[0] - nearest
        tail_width = np.quantile(others, 0.1) - others[0]
        is_rare = bool(_RARE_CODES.fullmatch(_format_code(nearest)))
        if nearest > 0 or (is_rare and is_discrete and not is_confirmed):
            return False
        if others[0] >= 0 and _is_code_among_amounts(nearest, int(counts.sum()), others[0] / width):
            return True
        min_distance = width if is_rare and nearest != -200 else width / 2
    if is_confirmed:
        return bool(distance > width / 2)
    return bool(distance > max(min_distance, _MIN_TAIL_WIDTHS * tail_width))


def _is_code_among_amounts(number: float, count: int, clearance: float) -> bool:
    """Return whether a negative number, which occurs `count` times, is a code in a column that has no other.

    `clearance` is how far the other values stay above 0, as a fraction of their range.
    """
    if number == -200:
        return count >= _MIN_COUNT_OF_MINUS_200
    is_never_measured = number <= _MAX_CERTAIN_CODE and not _RARE_CODES.fullmatch(_format_code(number))
    return is_never_measured or clearance > _MIN_CLEARANCE
