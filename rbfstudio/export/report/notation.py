"""Formatting the steps of a computation as HTML, in textbook notation."""

from html import escape

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from rbfstudio.export.printing import PositiveTermsFirst
from rbfstudio.export.symbolic.expressions import R2, Expression, R
from rbfstudio.export.symbolic.steps import (
    Distances,
    Formula,
    Gather,
    Lookup,
    Operation,
    Product,
    Reduce,
    SortedCumulativeSum,
)

_COMPARISON_SIGNS = {"==": "=", "!=": "≠", "<": "&lt;", ">": "&gt;", "<=": "≤", ">=": "≥"}
_SPECIAL_SYMBOLS = {"r2": "<var>r</var><sup>2</sup>", "phi": "<var>φ</var>"}


def format_operation(operation: Operation) -> str:
    """Format the right-hand side of a step as HTML."""
    match operation:
        case Formula(expression):
            printer = _HtmlPrinter()
            if isinstance(expression, sp.Piecewise):
                return printer.format_cases(expression, "<br>")
            return printer.format_expression(expression.subs(R2, R**2))
        case Gather(operand, indices):
            return f"{format_symbol(operand)}[{format_symbol(indices)}]"
        case Lookup(operand, table):
            return f"{format_symbol(table)}[{format_symbol(operand)}]"
        case Product(operand, matrix):
            return f"{format_symbol(operand)} · {format_symbol(matrix)}"
        case Distances(operand, centres, widths):
            return f"‖({format_symbol(operand)} − {format_symbol(centres)}) / {format_symbol(widths)}‖<sup>2</sup>"
        case Reduce(operand, reduction):
            return f"{'Σ' if reduction == 'sum' else reduction} {format_symbol(operand)}"
        case SortedCumulativeSum(operand):
            return f"the sums of the 1, 2, … largest {format_symbol(operand)}"


def format_symbol(name: str) -> str:
    """Format a name as HTML: bold for one of the model's tables, and italic for a computed vector."""
    if name.isupper():
        return f"<b>{name.lower()}</b>"
    return _SPECIAL_SYMBOLS.get(name, f"<var>{escape(name)}</var>")


class _HtmlPrinter(PositiveTermsFirst, StrPrinter):  # type: ignore[misc]
    """Prints an elementwise formula. SymPy calls `_print_<class>` for each node of that class."""

    def format_expression(self, expression: Expression) -> str:
        """Format an expression, with typographic signs for times and minus."""
        return str(self._print(expression).replace("*", "·").replace("-", "−"))

    def format_cases(self, piecewise: Expression, separator: str) -> str:
        """Format a piecewise expression as "a if condition, b otherwise"."""
        *cases, (default, _) = piecewise.args
        lines = [
            f"{self.format_expression(value)} <small>if</small> {self.format_expression(condition)},"
            for value, condition in cases
        ]
        lines.append(f"{self.format_expression(default)} <small>otherwise</small>")
        return separator.join(lines)

    def _print_Piecewise(self, piecewise: Expression) -> str:
        return f"({self.format_cases(piecewise, ' ')})"

    def _print_Symbol(self, symbol: Expression) -> str:
        return format_symbol(symbol.name)

    def _print_Float(self, number: Expression) -> str:
        return f"{float(number):.7g}"

    def _print_Pow(self, power: Expression) -> str:
        if power.exp.is_number and power.exp < 0:
            return f"1/{self.parenthesize(1 / power, PRECEDENCE['Mul'])}"
        base = self.parenthesize(power.base, PRECEDENCE["Pow"])
        return f"√{base}" if power.exp == sp.S.Half else f"{base}<sup>{self._print(power.exp)}</sup>"

    def _print_Relational(self, comparison: Expression) -> str:
        return f"{self._print(comparison.lhs)} {_COMPARISON_SIGNS[comparison.rel_op]} {self._print(comparison.rhs)}"

    def _print_And(self, condition: Expression) -> str:
        word = condition.func.__name__.lower()
        return str(self.stringify(condition.args, f" <small>{word}</small> ", PRECEDENCE["And"]))

    def _print_Max(self, call: Expression) -> str:
        return f"{call.func.__name__.lower()}({self.stringify(call.args, ', ')})"

    def _print_Abs(self, call: Expression) -> str:
        return f"|{self._print(call.args[0])}|"

    def _print_IsNaN(self, condition: Expression) -> str:
        return f"{self._print(condition.args[0])} <small>is missing</small>"

    _print_Or = _print_And
    _print_Min = _print_Max
