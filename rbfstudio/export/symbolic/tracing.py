"""Tracing a basis: finding its formula by calling its NumPy function on an array that records each operation."""

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.export.symbolic.expressions import PROBE_RADII, R2, Expression, R, evaluate_at_probes, to_exportable
from rbfstudio.export.symbolic.symbolic_array import SymbolicArray, make_traceable
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.method import describe_exception, find_error_line, format_location

_RELATIVE_TOLERANCE = 1e-9
"""How closely the traced formula must match the function, relative to the function's value."""
_ABSOLUTE_TOLERANCE = 1e-11
"""The same where that value is near 0, relative to the function's largest value within `_NEAR_RADIUS`."""
_NEAR_RADIUS = 3
"""Only near the centre is the size of a basis measured, because some bases grow without limit."""


def trace_basis(basis: Basis) -> Expression:
    """Find the formula of a basis, and check it against the function's own values.

    Returns
    -------
    Expression
        φ in terms of the symbols `R` and `R2`, with the basis's parameters filled in.

    Raises
    ------
    StudioError
        If the function uses something that cannot be traced. The message names the line.
    """
    plugin = basis.method.plugin
    distances = {"r": SymbolicArray(R), "r2": SymbolicArray(R2)}
    try:
        function = make_traceable(plugin.function)
        arguments = {name: distances[name] for name in plugin.engine_arguments}
        phi = to_exportable(function(**arguments, **basis.method.values))
        _check_formula(phi, basis)
    except Exception as error:
        reason = describe_exception(error) + format_location(plugin.file, find_error_line(error, plugin.file))
        raise StudioError(
            f"The {plugin} cannot be written as a formula: {reason}. To export it, use only "
            "arithmetic and NumPy's elementwise functions, with np.where for cases."
        ) from error
    return phi


def _check_formula(phi: Expression, basis: Basis) -> None:
    """Raise an error if the formula differs from the basis function at any of the `PROBE_RADII`."""
    expected = basis.at(PROBE_RADII)
    scale = abs(expected[PROBE_RADII < _NEAR_RADIUS]).max()
    matches = np.isclose(evaluate_at_probes(phi), expected, rtol=_RELATIVE_TOLERANCE, atol=_ABSOLUTE_TOLERANCE * scale)
    if not matches.all():
        radius = PROBE_RADII[~matches][0]
        raise StudioError(f"the formula that was traced differs from the function at r = {radius:.3g}")
