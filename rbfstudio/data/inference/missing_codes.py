"""Numbers such as −999 that stand for a missing value."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from rbfstudio.data.notes import Note
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.types import Array

_USUAL_CODES = re.compile(r"-?(9+[789]|88+|77+)(\.9+)?|-9(\.9+)?|-999\.25|-200|-3276[78]|32767|65535|-?214748364[78]")
_RARE_CODES = re.compile(r"-1|-[1-9]00+")
_FILL_VALUE = 1e30
"""NetCDF and GIS programs mark a gap with a number of at least this size."""

_MAX_CODES = 4
"""At each end of a column. Surveys use up to four, such as 996 to 999."""

_FEW_VALUES = 10
"""With no more distinct values than this, a column holds settings, among which −200 or −1 is nothing odd."""

_MIN_RATIO = 1.5
"""A positive code is at least so many times the greatest other value. An octane of 98 after 91 is none."""

_SETTINGS_GAP = 5
"""Among a few settings, it lies at least so many times their range away: 99 after 1 to 5, but not after 10 to 30."""


def find_codes(
    extremes: Iterable[tuple[int, float, float]], column: Callable[[int], Array]
) -> dict[int, tuple[float, ...]]:
    """Find the codes for a missing value in the columns of one table.

    Parameters
    ----------
    extremes
        Each numeric column's index, minimum and maximum. A column is read only if one of those looks like a code.
    column
        Gives the numbers of a column by its index.

    Returns
    -------
    The codes of each column that has any, by its index.
    """
    histograms = {}
    for index, low, high in extremes:
        if _looks_like_code(low) or _looks_like_code(high):
            values = column(index)
            histograms[index] = np.unique(values[np.isfinite(values)], return_counts=True)
    proven = {code for histogram in histograms.values() for code in _codes(*histogram, proven=())}
    found = {index: _codes(*histogram, proven) for index, histogram in histograms.items()}
    return {index: codes for index, codes in found.items() if codes}


def blank_codes(values: Array, codes: Mapping[int, Sequence[float]]) -> Array:
    """(rows, columns) with NaN in place of each column's `codes`. With no codes, it is the same array."""
    if codes:
        values = values.copy()
    for column, own in codes.items():
        values[np.isin(values[:, column], own), column] = np.nan
    return values


def codes_note(name: str, codes: Iterable[float], cells: int) -> Note:
    shown = listed(dict.fromkeys(f"{code:.10g}" if code % 1 == 0 else _spelled(code) for code in codes))
    text = f"In column '{name}', {shown} was read as a code for a missing value, in {counted(cells, 'cell')}."
    return Note("missing-codes", text, column=name)


def _spelled(number: float) -> str:
    return f"{number:.0f}" if float(number).is_integer() else f"{number:.6g}"


def _looks_like_code(number: float) -> bool:
    text = _spelled(number)
    return abs(number) >= _FILL_VALUE or bool(_USUAL_CODES.fullmatch(text) or _RARE_CODES.fullmatch(text))


def _codes(values: Array, counts: Array, proven: Collection[float]) -> tuple[float, ...]:
    """The codes among a column's sorted distinct values. Those `proven` by another column need less evidence."""
    below, above = _leading_codes(values), _leading_codes(values[::-1])
    codes: list[float] = []
    # The most at each end come first, since 998 is far from the rest only together with 999.
    for taken in range(below, 0, -1):
        if _are_codes(values[:taken], counts[:taken], values[taken : len(values) - above], proven):
            codes += values[:taken].tolist()
            break
    for taken in range(above, 0, -1):
        if _are_codes(values[-taken:], counts[-taken:], values[len(codes) : -taken], proven):
            codes += values[-taken:].tolist()
            break
    # A fraction such as −99.9 is another number in float32, and new rows may come in either type.
    twins = [twin for code in codes for twin in (float(_spelled(code)), float(np.float32(code))) if code % 1]
    return tuple(dict.fromkeys(map(float, [*codes, *twins])))


def _leading_codes(values: Array) -> int:
    looks = [_looks_like_code(value) for value in values[:_MAX_CODES]]
    return [*looks, False].index(False)


def _are_codes(suspects: Array, counts: Array, others: Array, proven: Collection[float]) -> bool:
    """Whether the `suspects` at one end of a column recur, far outside its `others`."""
    known = all(suspect in proven for suspect in suspects)
    if len(others) < 2 or (counts.sum() < 2 and not known):
        return False
    span, few = others[-1] - others[0], len(others) <= _FEW_VALUES
    if suspects[0] > others[0]:
        nearest, gap, tail = suspects[0], suspects[0] - others[-1], others[-1] - np.quantile(others, 0.9)
        is_price = np.mean(np.floor(others) % 10 == 9) > 0.5  # Such as 999 after 199 and 299.
        if nearest < _MIN_RATIO * max(others[-1], 0) or nearest < 0 or is_price:
            return False
        least_gap = span * (_SETTINGS_GAP if few else 1)
    else:
        nearest, gap, tail = suspects[-1], others[0] - suspects[-1], np.quantile(others, 0.1) - others[0]
        rare = bool(_RARE_CODES.fullmatch(_spelled(nearest)))
        if nearest > 0 or (rare and few and not known):
            return False
        if others[0] >= 0 and _is_code_among_amounts(nearest, int(counts.sum()), others[0] / span):
            return True
        least_gap = span if rare and nearest != -200 else span / 2
    # A heavy tail, as of incomes, leaves wide gaps of its own.
    return bool(gap > span / 2 if known else gap > max(least_gap, 3 * tail))


def _is_code_among_amounts(number: float, count: int, clearance: float) -> bool:
    """Whether a negative number is a code, in a column whose others stay `clearance` times their range above 0."""
    if number == -200:  # It may be a refund, but not time after time.
        return count >= 5
    never_a_measurement = number <= -97 and not _RARE_CODES.fullmatch(_spelled(number))
    return never_a_measurement or clearance > 0.15  # Such as −1 among ages from 18 to 90.
