"""A basis as a formula, found by calling the plugin's own NumPy function on a stand-in that records what is done."""

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.export.symbolic.expressions import R2, RADII, Expression, R, at_radii, plain
from rbfstudio.export.symbolic.symbolic_array import SymbolicArray, accepting_stand_ins
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.method import at, cause, line_in


def trace(basis: Basis) -> Expression:
    """φ in terms of `R` and `R2`, checked against the function's own values."""
    plugin, offered = basis.method.plugin, {"r": SymbolicArray(R), "r2": SymbolicArray(R2)}
    try:
        function = accepting_stand_ins(plugin.function)
        phi = plain(function(**{name: offered[name] for name in plugin.needs}, **basis.method.values))
        actual = basis.at(RADII)
        wrong = ~np.isclose(at_radii(phi), actual, rtol=1e-9, atol=1e-11 * abs(actual[RADII < 3]).max())
        if wrong.any():
            raise StudioError(f"the formula that was traced differs from the function at r = {RADII[wrong][0]:.3g}")
    except Exception as error:
        why = cause(error) + at(plugin.file, line_in(error, plugin.file))
        raise StudioError(
            f"The {plugin} cannot be written as a formula: {why}. To export it, use only "
            "arithmetic and NumPy's elementwise functions, with np.where for cases."
        ) from error
    return phi
