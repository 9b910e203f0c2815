"""Printing `rbf_predict_batch`, which computes the network's sums for a block of rows at once.

Each vector gets a last axis, `k`, for the rows of the block. The innermost loops run along it, so they have the same
length for any network, and hold no sum that a compiler would have to reorder. A group's steps from `r2` to its weighted
sum become one loop over its units, so the stack does not grow with their number.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from rbfstudio.export.c.statements import BYTES_PER_DOUBLE, CPrinter, find_largest_sizes, format_comment
from rbfstudio.export.printing import fill_template
from rbfstudio.export.symbolic.expressions import Expression
from rbfstudio.export.symbolic.steps import Distances, Formula, Gather, Product, Step
from rbfstudio.export.symbolic.units import MIN_ACTIVATION_SUM

_MAX_BLOCK = 32
"""So many sums fit in a processor's vector registers, and keep it busy."""

_MAX_STACK_BYTES = 2**18
"""A very wide network gets a smaller block, to stay within a quarter of a thread's stack on Windows."""

_UNIT_VECTORS = ("r2", "r", "phi", "total", "nearest")
"""The vectors of a group's units. They are never stored for more than one unit."""


def format_batch(steps: Sequence[Step], sizes: Mapping[str, int]) -> str:
    """Format the part of the file that predicts many rows. `steps` are those from `x` to `sums`."""
    stored = {name: size for name, size in find_largest_sizes(steps).items() if name not in _UNIT_VECTORS}
    row_bytes = BYTES_PER_DOUBLE * (sizes["x"] + sum(stored.values()) + len(_UNIT_VECTORS))
    block = _MAX_BLOCK
    while block > 1 and block * row_bytes > _MAX_STACK_BYTES:
        block //= 2
    lines = [f"double {name}[{size}][RBF_BLOCK];" for name, size in stored.items() if name != "sums"]
    body = textwrap.indent("\n".join([*lines, *_format_steps(steps, dict(sizes))]), "    ")
    return fill_template(
        "batch.c.txt",
        block=block,
        stack_bytes=f"{block * row_bytes:,}",
        functions=_select_functions(body),
        sum_steps=body,
        encoded=sizes["x"],
        sums=sizes["sums"],
    )


class _BlockPrinter(CPrinter):
    """Prints element `i` of a formula for row `k` of the block, with the stand-ins for functions of math.h."""

    def format(self, expression: Expression) -> str:
        return re.sub(r"\b(exp|log|asinh|fmin|fmax)\(", r"rbf_\1(", self._print(expression))

    def _print_Symbol(self, symbol: Expression) -> str:
        if symbol.name in _UNIT_VECTORS:
            return f"{symbol.name}[k]"
        return super()._print_Symbol(symbol) + ("[k]" if symbol.name.islower() else "")

    def _print_Pow(self, power: Expression) -> str:
        """Print a small whole or half power as a product, since `pow` is not vectorised."""
        base, halves = f"({self._print(power.base)})", 2 * abs(power.exp)
        if not (halves.is_number and float(halves) in range(1, 17)):
            return str(super()._print_Pow(power))
        product = "*".join([base] * (int(halves) // 2) + [f"sqrt{base}"] * (int(halves) % 2))
        return f"({product})" if power.exp > 0 else f"(1.0/({product}))"


def _format_steps(steps: Sequence[Step], sizes: dict[str, int]) -> Iterator[str]:
    """Yield the lines for all the steps. `sizes` follows the lengths of the vectors as they are assigned."""
    unit_steps: list[Step] = []
    for step in steps:
        if step.name in _UNIT_VECTORS:
            unit_steps.append(step)
            continue
        if unit_steps:
            yield from _format_units(unit_steps, step, sizes)
            unit_steps = []
        else:
            yield from format_comment(step.description)
            yield from _format_step(step, sizes)
        sizes[step.name] = step.size


def _format_step(step: Step, sizes: Mapping[str, int]) -> list[str]:
    """Return the lines of C for one step. The index `i` runs over its result, and `j` over its operand."""
    for_i, result = f"for (int i = 0; i < {step.size}; i++)", f"RBF_EACH_ROW {step.name}[i][k]"
    match step.operation:
        case Formula(expression):
            return [for_i, f"    {result} = {_BlockPrinter(sizes).format(expression)};"]
        case Gather(operand, indices):
            return [for_i, f"    {result} = {operand}[{indices}[i]][k];"]
        case Product(operand, matrix):
            return [
                f"{for_i} {{",
                "    double sum[RBF_BLOCK] = {0};",
                f"    for (int j = 0; j < {sizes[operand]}; j++)",
                f"        RBF_EACH_ROW sum[k] += {operand}[j][k] * {matrix}[j][i];",
                f"    {result} = sum[k];",
                "}",
            ]
    raise NotImplementedError(step.operation)


def _format_units(steps: Sequence[Step], weighted_sum: Step, sizes: Mapping[str, int]) -> list[str]:
    """Return the loop over a group's units: each one's distance, its activation and its part of the weighted sum."""
    first, *others = steps
    assert isinstance(first.operation, Distances) and isinstance(weighted_sum.operation, Product)
    formulas = list(takewhile(lambda step: isinstance(step.operation, Formula), others))
    is_normalised = len(formulas) < len(others)
    for_outputs, weighted = f"for (int j = 0; j < {weighted_sum.size}; j++)", f"RBF_EACH_ROW {weighted_sum.name}[j][k]"

    unit = _format_distance(first.operation, sizes)
    for step in formulas:
        assert isinstance(step.operation, Formula)
        value = _BlockPrinter(sizes).format(step.operation.expression)
        unit += [f"double {step.name}[RBF_BLOCK];", f"RBF_EACH_ROW {step.name}[k] = {value};"]
    unit += [for_outputs, f"    {weighted} += phi[k] * {weighted_sum.operation.matrix}[i][j];"]
    before, after = [for_outputs, f"    {weighted} = 0;"], []
    if is_normalised:
        # The NAN sends a row whose activations all underflow to rbf_predict, which finds its nearest unit.
        total = f"total_{weighted_sum.name}"
        before.append(f"double {total}[RBF_BLOCK] = {{0}};")
        unit.append(f"RBF_EACH_ROW {total}[k] += phi[k];")
        after = [for_outputs, f"    {weighted} /= fabs({total}[k]) >= {MIN_ACTIVATION_SUM} ? {total}[k] : NAN;"]
    comment = format_comment(f"{formulas[-1].description} Each unit's activation goes straight into the weighted sum.")
    loop = [f"for (int i = 0; i < {first.size}; i++) {{", textwrap.indent("\n".join(unit), "    "), "}"]
    return [*comment, *before, *loop, *after]


def _format_distance(distances: Distances, sizes: Mapping[str, int]) -> list[str]:
    """Return the lines that find `r2` for unit `i`. A width that serves every direction is applied once, at the end."""
    inverse = f"INVERSE_{distances.widths}"
    has_one_width = sizes[inverse] == 1
    difference = f"{distances.operand}[j][k] - {distances.centres}[j][i]"
    return [
        "double r2[RBF_BLOCK] = {0};",
        f"for (int j = 0; j < {sizes[distances.operand]}; j++)",
        "    RBF_EACH_ROW {",
        f"        double d = {difference if has_one_width else f'({difference}) * {inverse}[j][i]'};",
        "        r2[k] += d * d;",
        "    }",
        *([f"RBF_EACH_ROW r2[k] = r2[k] * {inverse}[0][i] * {inverse}[0][i];"] if has_one_width else []),
    ]


def _select_functions(code: str) -> str:
    """Return the definitions of the stand-ins that the code needs, since a compiler would warn of the others."""
    selected = ""
    for definition in reversed(fill_template("vector_maths.c.txt").strip().split("\n\n")):
        name = re.findall(r"\brbf_\w+", definition)[0]
        if name in code + selected:
            selected = f"{definition}\n\n{selected}"
    return selected
