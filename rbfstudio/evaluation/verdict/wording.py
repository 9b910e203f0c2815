"""Figures as a verdict writes them: few digits, and never rounded so as to flatter."""

import math
from decimal import ROUND_CEILING, Context

_BOUND_CONTEXT = Context(prec=2, rounding=ROUND_CEILING)
_PLAIN_RANGE = 1e-4, 1e12
"""Numbers outside this range are written with an exponent."""


def format_bound(error: float) -> str:
    """Write an error as `±7.2` or `±4,600`, rounded up to two digits."""
    rounded = float(_BOUND_CONTEXT.create_decimal(f"{error:.6g}"))
    if not _PLAIN_RANGE[0] <= rounded < _PLAIN_RANGE[1]:
        return f"±{rounded:.2g}"
    return f"±{rounded:,.{max(0, 1 - math.floor(math.log10(rounded)))}f}"


def format_share(share: float, precise: bool = False) -> str:
    """Write a share as `75%`, with a decimal if `precise` or near either end. Nothing rounds to `100%` or `0%`."""
    if share in (0, 1) or (0.095 < share < 0.975 and not precise):
        return f"{share:.0%}"
    if share < 0.001:
        return "under 0.1%"
    return "over 99.9%" if share > 0.999 else f"{share:.1%}"


def format_index(value: float) -> str:
    """Write an R² or an AUC, for which 1 is perfect, with a third decimal near 1."""
    if value <= -1:
        return "far below 0"
    return f"{value:z.{3 if 0.985 < value < 0.9995 else 2}f}".replace("-", "−")
