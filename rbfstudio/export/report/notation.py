"""A computation in the notation of a textbook, as HTML."""

from html import escape

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from rbfstudio.export.printing import Natural
from rbfstudio.export.symbolic.expressions import R2, Expression, R
from rbfstudio.export.symbolic.steps import Distances, Formula, Leading, Operation, Pick, Product, Reduce

_SIGNS = {"==": "=", "!=": "≠", "<": "&lt;", ">": "&gt;", "<=": "≤", ">=": "≥"}


def written(operation: Operation) -> str:
    match operation:
        case Formula(expression):
            printer = _Printer()
            if isinstance(expression, sp.Piecewise):
                return printer.cases(expression, "<br>")
            return printer.text(expression.subs(R2, R**2))
        case Pick(of, places):
            return f"{symbol(of)}[{symbol(places)}]"
        case Product(of, matrix):
            return f"{symbol(of)} · {symbol(matrix)}"
        case Distances(of, centres, widths):
            return f"‖({symbol(of)} − {symbol(centres)}) / {symbol(widths)}‖<sup>2</sup>"
        case Reduce(of, how):
            return f"{'Σ' if how == 'sum' else how} {symbol(of)}"
        case Leading(of):
            return f"the sums of the 1, 2, … largest {symbol(of)}"


def symbol(name: str) -> str:
    if name.isupper():
        return f"<b>{name.lower()}</b>"
    return {"r2": "<var>r</var><sup>2</sup>", "phi": "<var>φ</var>"}.get(name, f"<var>{escape(name)}</var>")


class _Printer(Natural, StrPrinter):  # type: ignore[misc]
    def text(self, expression: Expression) -> str:
        return str(self._print(expression).replace("*", "·").replace("-", "−"))

    def cases(self, cases: Expression, between: str) -> str:
        *first, (last, _) = cases.args
        lines = [f"{self.text(value)} <small>if</small> {self.text(test)}," for value, test in first]
        return between.join([*lines, f"{self.text(last)} <small>otherwise</small>"])

    def _print_Piecewise(self, cases: Expression) -> str:
        return f"({self.cases(cases, ' ')})"

    def _print_Symbol(self, name: Expression) -> str:
        return symbol(name.name)

    def _print_Float(self, number: Expression) -> str:
        return f"{float(number):.7g}"

    def _print_Pow(self, power: Expression) -> str:
        base = self.parenthesize(power.base, PRECEDENCE["Pow"])
        if power.exp.is_number and power.exp < 0:
            return f"1/{self.parenthesize(1 / power, PRECEDENCE['Mul'])}"
        return f"√{base}" if power.exp == sp.S.Half else f"{base}<sup>{self._print(power.exp)}</sup>"

    def _print_Relational(self, test: Expression) -> str:
        return f"{self._print(test.lhs)} {_SIGNS[test.rel_op]} {self._print(test.rhs)}"

    def _print_And(self, test: Expression) -> str:
        return self.stringify(test.args, f" <small>{test.func.__name__.lower()}</small> ", PRECEDENCE["And"])  # type: ignore[no-any-return]

    def _print_Max(self, call: Expression) -> str:
        return f"{call.func.__name__.lower()}({self.stringify(call.args, ', ')})"

    def _print_Abs(self, call: Expression) -> str:
        return f"|{self._print(call.args[0])}|"

    def _print_Gap(self, gap: Expression) -> str:
        return f"{self._print(gap.args[0])} <small>is a gap</small>"

    _print_Or, _print_Min = _print_And, _print_Max
