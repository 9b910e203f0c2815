"""What the formats that are text share."""

from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

from rbfstudio.errors import counted
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.model.model import Model


class Natural:
    """Makes a SymPy printer write x − a, and not −a + x."""

    def _as_ordered_terms(self, total: Expression, order: object = None) -> list[Expression]:
        return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


class Floats(Natural):
    """Makes a SymPy printer give every constant as the float64 nearest to it, with all its digits."""

    def _print_Float(self, number: Expression) -> str:
        return repr(float(number))

    _print_Rational = _print_Half = _print_NumberSymbol = _print_Pi = _print_Exp1 = _print_Float


def filled(template: str, **parts: Any) -> str:
    text = files("rbfstudio_resources").joinpath("exports", template).read_text(encoding="utf-8")
    return Template(text).substitute(parts)


def headline(model: Model) -> str:
    """What the network is, with none of the user's own text."""
    network, target = model.network, model.target
    numbers = f"{len(target.names):,} numbers" if len(target.names) > 1 else "a number"
    gives = f"one of {len(target.labels):,} classes" if target.labels else numbers
    return f"An RBF network of {counted(network.units, 'unit')} that predicts {gives}, exported by RBF Studio."


def number_lines(numbers: Iterable[float], separator: str, indent: str = "    ") -> str:
    """Numbers with all their digits, four to a line."""
    texts = list(map(repr, numbers))
    return f"{separator.rstrip()}\n".join(indent + separator.join(texts[i : i + 4]) for i in range(0, len(texts), 4))
