"""Keeping a spreadsheet from running text in a CSV file as a formula, in a way that reading undoes.

Such text gets a leading apostrophe. Text that already looks guarded gets one more, so that no two texts
are written alike.
"""

import polars as pl

from rbfstudio.data.inference.numbers import PLAIN

_FORMULA = r"'*\s*[-=+@][\s\S]"


def guarded(cells: pl.Series) -> pl.Series:
    """Strings as they are safe to write. One that is a number, such as `-1`, is left alone."""
    risky = cells.str.contains(f"^{_FORMULA}") & ~cells.str.contains(PLAIN.pattern)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).alias(cells.name)


def unguarded(cells: pl.Series) -> pl.Series:
    """Strings as they were before `guarded`."""
    return cells.str.replace(f"^'({_FORMULA})", "${1}")
