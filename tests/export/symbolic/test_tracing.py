import math
from functools import reduce

import numpy as np
import pytest
import sympy as sp
from numpy import asarray
from scipy import special

import rbfstudio as rbf
from rbfstudio.export.symbolic.expressions import R2, IsNaN, R
from rbfstudio.export.symbolic.tracing import trace_basis
from rbfstudio.plugin.basis import Basis


def trace_function(function, **settings):
    return trace_basis(Basis(rbf.basis(function, name="mine").with_settings(settings)))


def in_place(r):
    r *= 2
    np.negative(r, out=r)
    return np.exp(r, out=r)


def with_helper(r):
    return np.array(in_place(r), dtype=float).astype(r.dtype) / 2


def with_shape_and_mask(r):
    phi, ones, near = np.zeros(r.shape), np.ones(r.shape, dtype=r.dtype), r < 2
    if near.any():
        phi[near] = ones[near] - r[near] / 2
    phi[...] = phi**2
    return phi.ravel().reshape(r.shape)


def overwritten(r):
    phi, floor = 2 - r, np.empty_like(r)
    floor.fill(0.1)
    np.clip(phi, None, 1.5, out=phi)
    np.putmask(phi, phi < 0, 0)
    np.copyto(phi, floor, where=r > 4)
    return phi


def test_a_basis_becomes_its_formula_with_its_settings():
    assert trace_function(lambda r, power=1.0: (1 + r**2) ** -power, power=2) == 1 / (1 + R**2) ** 2
    assert trace_function(lambda r2: np.exp(-0.5 * r2)) == sp.exp(-R2 / 2)
    assert trace_function(with_helper) == sp.exp(-2 * R) / 2


@pytest.mark.parametrize(
    "function",
    [
        with_shape_and_mask,
        overwritten,
        lambda r: np.nan_to_num(r**2 * np.log(r)),
        lambda r: r**2 * np.nan_to_num(np.log(r)) + np.nan_to_num(1 / r, posinf=0.0),
        lambda r: np.where(np.isfinite(np.log(r)) & ~np.isclose(r, 5), r, 1.0),
        lambda r: np.where((r > 0.5) * (r < 2) + ((r < 3) ^ (r < 4)), r, (r < 1).astype(int)),
        lambda r: np.arccos(np.minimum(r, 1)) + np.arctan2(1, r) + np.arccosh(2 + r) + np.arctanh(1 / (2 + r)),
        lambda r: np.round(r) + np.round(r, 1) + r // 2 + r.astype(int) + np.copysign(r, 1 - r) + special.ndtr(r),
        lambda r: np.divide(np.sin(r), r, out=np.ones_like(r), where=r > 0),
        lambda r: np.piecewise(r, [r < 2, r < 1], [lambda r: 2 - r, 1, 0]),
        lambda r: np.select([r < 1, r < 2], [1, 2 - r], default=np.full_like(r, 0.25)),
        lambda r: np.polynomial.polynomial.polyval(np.minimum(asarray(r), 1), [1, 0, -3, 2]),
        lambda r: np.polyval([1, -2, 0.1], r.clip(max=2)) + (r <= 1).astype(float),
        lambda r: np.where(np.where(r < 1, r, 2 - r) > 0.5, 1.0, np.heaviside(3 - r, 0.5) / 3),
        lambda r: special.xlogy(r, r) + np.hypot(r, 2) + np.cbrt(r - 1) + r % 3 + np.ceil(r) + np.logaddexp(0, -r),
        lambda r: np.where(np.logical_and(r > 1, ~np.isnan(r)) | (r == 0.5), np.trunc(r), +np.sign(1 - r)),
        lambda r: np.arcsin(1 / (1 + r)) + np.arcsinh(r) + np.power(np.square(r), 0.3) + np.copy(r).astype(bool),
        lambda r: np.full(r.shape, 2.0) * np.reshape(np.ravel(r), r.shape) if np.any(r > 1) else np.empty(r.shape),
        lambda r: np.log2(1 + r) + np.log10(1 + r) + np.exp2(-r) + np.expm1(-r) + np.reciprocal(1 + r),
    ],
)
def test_numpys_idioms_are_traced(function):
    r = np.array([0.3, 0.9, 1.7, 2.5, 4.2])
    phi = trace_function(function).replace(IsNaN, lambda _: sp.false)
    np.testing.assert_allclose([float(phi.subs(R, at)) for at in r], function(r.copy()), atol=1e-12)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda r: special.j0(r), r"uses 'j0'.* \(test_tracing.py, line \d+\)"),
        (lambda r: np.interp(r, [0, 1], [1, 0]), "uses 'interp'"),
        (lambda r: np.vectorize(math.exp)(-r), "needs the value of r"),
        (lambda r: reduce(lambda root, _: (root + r / root) / 2, range(40), r + 1), "more than 5,000 terms"),
        (lambda r: np.fmax(1 - r, 0), "uses 'fmax'"),
        (lambda r: r / np.max(r), "uses 'max'"),
        (lambda r: np.exp(-r) if isinstance(r, np.ndarray) else r, "differs from the function at r = 0"),
    ],
)
def test_what_cannot_be_traced_is_named(function, reason):
    with pytest.raises(rbf.StudioError, match=f"The basis 'mine' cannot be written as a formula: .*{reason}"):
        trace_function(function)
