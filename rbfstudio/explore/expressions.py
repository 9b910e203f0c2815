"""Linear expressions of columns, and constraints on them. Their text is parsed, and never evaluated as code.

    constraint = sum comparison sum [comparison sum]
    sum        = product {("+" | "-") product}
    product    = operand {("*" | "/") operand}
    operand    = {"+" | "-"} (number [name] | name | "(" sum ")")

A name may hold spaces and symbols: the longest column name that fits the text is taken. A name in quotes or backticks
is never mistaken for anything else.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from reprlib import repr as short_repr
from typing import NamedTuple

import numpy as np

from rbfstudio.data.fields import MAX_MAGNITUDE
from rbfstudio.data.table import name_key
from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.plugin.types import Array

_MAX_LENGTH, _MAX_DEPTH = 10_000, 20
"""The most characters in a text, and the most brackets inside each other."""

_MAX_QUOTED = 80
"""An error quotes this many characters of the text."""

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_SYMBOL = re.compile(r"<=|>=|==|[-+*/()<>=≤≥−×·]")
_QUOTED = re.compile(r"`([^`]*)`|'([^']*)'|\"([^\"]*)\"")
_WORDS = re.compile(r"P\([^()]*\)|\w[\w .]*")
_SPELLINGS = {"≤": "<=", "≥": ">=", "==": "=", "−": "-", "×": "*", "·": "*"}
_COMPARISONS = ("<=", ">=", "=", "<", ">")


@dataclass(frozen=True)
class Expression:
    """A weighted sum of columns, plus a constant. `terms` gives each column's weight by its name."""

    text: str
    terms: dict[str, float]
    constant: float = 0.0

    def evaluate(self, columns: Mapping[str, Array]) -> Array:
        """Compute its value from the values of the columns."""
        return np.asarray(sum(weight * columns[name] for name, weight in self.terms.items()) + self.constant)


@dataclass(frozen=True)
class Constraint:
    """A requirement that low ≤ expression ≤ high. An end may be infinite, and equal ends make an equality.

    Attributes
    ----------
    is_strict
        Whether it was written with < or >, so that the expression should stay off the ends.
    """

    text: str
    expression: Expression
    low: float
    high: float
    is_strict: bool = False

    def shortfall(self, columns: Mapping[str, Array]) -> Array:
        """Compute how far the expression lies outside the ends, which is 0 where the constraint is met."""
        values = self.expression.evaluate(columns)
        return np.asarray(abs(values - np.clip(values, self.low, self.high)))


def parse_expression(text: str, names: Iterable[str]) -> Expression:
    """Parse a linear expression of the columns `names`, such as `cement + 0.5 * slag`."""
    names = list(names)
    if isinstance(text, str) and text in names:
        return Expression(text, {text: 1.0})
    parser = _Parser(text, names)
    expression = parser.read_sum()
    parser.require_end()
    return parser.finish(expression)


def parse_constraint(text: str, names: Iterable[str]) -> Constraint:
    """Parse a constraint on the columns `names`, such as `water <= 0.5 * cement` or `1 <= a + b <= 2`."""
    parser = _Parser(text, names)
    sides, comparisons = [parser.read_sum()], []
    while comparison := parser.take(*_COMPARISONS):
        comparisons.append(comparison)
        sides.append(parser.read_sum())
    parser.require_end()
    directions = "".join(comparison[0] for comparison in comparisons)
    if len(sides) == 1:
        raise parser.fail("It needs a comparison: <=, >= or =.")
    if len(sides) == 2:
        expression, low, high = _compare(sides[0], sides[1], directions)
    elif directions in ("<<", ">>") and not (sides[0].terms or sides[2].terms):
        first, expression, last = sides if directions == "<<" else sides[::-1]
        low, high = first.constant, last.constant
        if low > high:
            raise parser.fail("Its low end is above its high end.")
    else:
        raise parser.fail("Write a range between two numbers, as in 1 <= a + b <= 2, or write separate constraints.")
    return Constraint(parser.text, parser.finish(expression), low, high, "<" in comparisons or ">" in comparisons)


def _compare(left: Expression, right: Expression, direction: str) -> tuple[Expression, float, float]:
    """Rewrite a comparison of two sides as an expression, and its low and high ends."""
    if not left.terms:
        left, right, direction = right, left, {"<": ">", ">": "<", "=": "="}[direction]
    if right.terms:
        difference = _add(left, _multiply(right, -1))
        left = Expression(f"{left.text} − ({right.text})", difference.terms, difference.constant)
    limit = 0.0 if right.terms else right.constant
    return left, -math.inf if direction == "<" else limit, math.inf if direction == ">" else limit


def _add(first: Expression, second: Expression) -> Expression:
    terms = {name: first.terms.get(name, 0) + second.terms.get(name, 0) for name in first.terms | second.terms}
    return Expression("", terms, first.constant + second.constant)


def _multiply(expression: Expression, number: float) -> Expression:
    terms = {name: weight * number for name, weight in expression.terms.items()}
    return Expression("", terms, expression.constant * number)


class _Token(NamedTuple):
    """A piece of the text. Its kind is `name`, `number`, `end`, or the symbol itself."""

    kind: str
    value: str
    start: int
    end: int


class _Parser:
    """A recursive descent parser, with a method for each rule of the grammar."""

    def __init__(self, text: str, names: Iterable[str]) -> None:
        if not isinstance(text, str):
            raise StudioError(f"A goal or a constraint must be text, not {short_repr(text)}.")
        self.text = " ".join(text.split())
        if len(self.text) > _MAX_LENGTH:
            raise self.fail(f"It is longer than {_MAX_LENGTH:,} characters.")
        self._names = {name_key(name): name for name in names}
        self._name_lengths = sorted({len(" ".join(name.split())) for name in self._names.values()}, reverse=True)
        self._token = self._scan(0)
        self._read_to = 0

    def fail(self, reason: str) -> StudioError:
        """Make the error for a fault in the text."""
        shown = "".join(character if character.isprintable() else "?" for character in self.text[:_MAX_QUOTED])
        return StudioError(f"Cannot read '{shown}{'…' if len(self.text) > _MAX_QUOTED else ''}'. {reason}")

    def take(self, *kinds: str) -> str:
        """If the next token is of one of these kinds, move past it and return its value."""
        token = self._token
        if token.kind not in kinds:
            return ""
        self._token, self._read_to = self._scan(token.end), token.end
        return token.value

    def require_end(self) -> None:
        """Raise an error if any text is left."""
        if self._token.kind != "end":
            raise self.fail(f"'{self._token.value[:_MAX_QUOTED]}' is out of place.")

    def finish(self, expression: Expression) -> Expression:
        """Drop the terms that cancel, and check that some remain."""
        terms = {name: weight for name, weight in expression.terms.items() if weight}
        if not terms:
            raise self.fail("It depends on no column.")
        return self._check_size(Expression(expression.text, terms, expression.constant))

    def read_sum(self, depth: int = 0) -> Expression:
        """Read products that are added and subtracted."""
        start, total = self._token.start, self._read_product(depth)
        while sign := self.take("+", "-"):
            total = _add(total, _multiply(self._read_product(depth), 1 if sign == "+" else -1))
        return self._check_size(Expression(self.text[start : self._read_to], total.terms, total.constant))

    def _read_product(self, depth: int) -> Expression:
        product = self._read_operand(depth)
        while operator := self.take("*", "/"):
            other = self._read_operand(depth)
            if operator == "/" and other.terms:
                raise self.fail("It divides by a column. Write a ratio as a product: a <= 0.5 * b for a / b <= 0.5.")
            if product.terms and other.terms:
                raise self.fail("It multiplies two columns. A column can be multiplied only by a number.")
            if operator == "/" and not other.constant:
                raise self.fail("It divides by zero.")
            if other.terms:
                product, other = other, product
            product = _multiply(product, other.constant if operator == "*" else 1 / other.constant)
        return product

    def _read_operand(self, depth: int) -> Expression:
        weight = 1.0
        while sign := self.take("+", "-"):
            weight *= 1 if sign == "+" else -1
        if number := self.take("number"):
            weight *= float(number)
        if name := self.take("name"):
            return Expression("", {name: weight})
        if number:
            return self._check_size(Expression("", {}, weight))
        if not self.take("("):
            place = "at its end" if self._token.kind == "end" else f"before '{self._token.value}'"
            raise self.fail(f"A column or a number is missing {place}.")
        if depth == _MAX_DEPTH:
            raise self.fail("It has too many brackets inside each other.")
        inner = self.read_sum(depth + 1)
        if not self.take(")"):
            raise self.fail("A bracket is not closed.")
        return _multiply(inner, weight)

    def _check_size(self, expression: Expression) -> Expression:
        if not all(abs(number) < MAX_MAGNITUDE for number in (expression.constant, *expression.terms.values())):
            raise self.fail("A number in it is too large.")
        return expression

    def _scan(self, start: int) -> _Token:
        """Find the token that begins at `start`, or just after a space there."""
        text = self.text
        if text.startswith(" ", start):
            start += 1
        if start == len(text):
            return _Token("end", "", start, start)
        tokens = []
        if number := _NUMBER.match(text, start):
            tokens.append(_Token("number", number[0], *number.span()))
        if symbol := _SYMBOL.match(text, start):
            spelling = _SPELLINGS.get(symbol[0], symbol[0])
            tokens.append(_Token(spelling, spelling, *symbol.span()))
        for end in (start + length for length in self._name_lengths):
            piece = text[start:end]
            splits_word = re.fullmatch(r"\w\w", text[end - 1 : end + 1])
            if end <= len(text) and piece == piece.strip() and name_key(piece) in self._names and not splits_word:
                tokens.append(_Token("name", self._names[name_key(piece)], start, end))
        if tokens:
            return max(tokens, key=lambda token: token.end)
        unknown = _QUOTED.match(text, start) or _WORDS.match(text, start)
        if not unknown:
            character = text[start] if text[start].isprintable() else f"U+{ord(text[start]):04X}"
            raise self.fail(f"'{character}' has no meaning here. Use columns, numbers, + - * / and <=, >= or =.")
        name = unknown[unknown.lastindex or 0].strip()
        if name_key(name) not in self._names:
            message = str(unknown_name_error("numeric column", name[:_MAX_QUOTED], self._names.values()))
            if text[:start].rstrip().endswith("="):
                message += " To hold a category at a level, fix it instead."
            raise self.fail(message)
        return _Token("name", self._names[name_key(name)], *unknown.span())
