"""Preventing CSV injection, in which a spreadsheet runs the text of a cell as a formula.

Such text gets a leading apostrophe, which reading removes. Text that already looks escaped gets one more, so that
two different texts are never written the same.
"""

import polars as pl

from rbfstudio.data.inference.numbers import PLAIN_NUMBER

_FORMULA = r"'*\s*[-=+@][\s\S]"


def escape_formulas(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before each string that looks like a formula. A number, such as `-1`, is left alone."""
    is_formula = cells.str.contains(f"^{_FORMULA}") & ~cells.str.contains(PLAIN_NUMBER.pattern)
    return ("'" + cells).zip_with(is_formula.fill_null(False), cells).alias(cells.name)


def unescape_formulas(cells: pl.Series) -> pl.Series:
    """Remove the apostrophes that `escape_formulas` added."""
    return cells.str.replace(f"^'({_FORMULA})", "${1}")
