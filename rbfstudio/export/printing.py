"""Helpers that the formats share for producing text: templates, the headline, and mixins for SymPy's printers."""

from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

from rbfstudio.errors import counted
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.model.decisions import describe_costs
from rbfstudio.model.model import Model

CODE_WIDTH = 116
"""The length at which a line of generated code is wrapped. With its indent, that makes 120."""
_NUMBERS_PER_LINE = 4
"""This many numbers with all their digits fit on one line."""


class PositiveTermsFirst:
    """A mixin that makes a SymPy printer write x − a, and not −a + x."""

    def _as_ordered_terms(self, total: Expression, order: object = None) -> list[Expression]:
        return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


class FullPrecisionFloats:
    """A mixin that makes a SymPy printer write every constant as the nearest float64, with all its digits."""

    def _print_Float(self, number: Expression) -> str:
        return repr(float(number))

    _print_Rational = _print_Half = _print_NumberSymbol = _print_Pi = _print_Exp1 = _print_Float


def fill_template(template: str, **parts: Any) -> str:
    """Read a template from the resources' `exports` folder, and replace each `$name` in it by that part."""
    text = files("rbfstudio_resources").joinpath("exports", template).read_text(encoding="utf-8")
    return Template(text).substitute(parts)


def format_headline(model: Model) -> str:
    """Return the sentence that opens an export. It has none of the user's text, so it never needs escaping."""
    network, target = model.network, model.target
    if target.labels:
        predicted = f"one of {len(target.labels):,} classes"
    elif len(target.names) > 1:
        predicted = f"{len(target.names):,} numbers"
    else:
        predicted = "a number"
    return f"An RBF network of {counted(network.units, 'unit')} that predicts {predicted}, exported by RBF Studio."


def format_remark(model: Model) -> str:
    """Return what to know before using an export, if anything: its costs, or why it has no intervals.

    It may hold the user's labels, so it needs escaping.
    """
    return describe_costs(model.class_costs, model.target) if model.target.labels else model.no_intervals_reason


def format_numbers(numbers: Iterable[float], separator: str, indent: str = "    ") -> str:
    """Format numbers with all their digits, a few to a line."""
    texts = list(map(repr, numbers))
    starts = range(0, len(texts), _NUMBERS_PER_LINE)
    lines = (indent + separator.join(texts[start : start + _NUMBERS_PER_LINE]) for start in starts)
    return f"{separator.rstrip()}\n".join(lines)
