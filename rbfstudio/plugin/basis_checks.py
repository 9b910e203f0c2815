"""Testing a basis function by calling it: the requirements that it must meet, and the properties that it has."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin.basis import FINGERPRINT_RADII, SIGNATURE_RADII, Basis

_DERIVATIVE_RTOL, _DERIVATIVE_ATOL = 2e-3, 1e-5
"""These allow for the error of the finite difference. The second is relative to the largest slope."""

_NEGLIGIBLE_SHARE = 0.01
"""A local basis falls below this share of its peak."""

_UNDERFLOW_LEVEL = 1e-30
"""A basis that drops to 0 from below this has underflowed, and does not have compact support."""

_EIGENVALUE_TOLERANCE = 1e-9
"""A negative eigenvalue that is smaller than this share of the largest is taken for a rounding error."""


@dataclass(frozen=True)
class Finding:
    """The result of one test. The `verdict` is "good" or "bad" for a requirement, and "plain" for a property."""

    topic: str
    verdict: Literal["good", "plain", "bad"]
    text: str


def _check_finite(basis: Basis) -> str:
    """Check that φ is finite at every sampled r, in float64 and in float32."""
    near, far = basis.signature[[0, -1]] + 0.0  # Adding 0 turns −0 into 0.
    r = np.r_[SIGNATURE_RADII, FINGERPRINT_RADII]
    phi64 = basis.at(r)
    phi32 = basis(np.square(r, dtype=np.float32)[None])[0]
    for precision, phi in (("", phi64), (" in float32", phi32)):
        is_wrong = ~np.isfinite(phi)
        if is_wrong.any():
            problem = f"gives {phi[is_wrong][0]} at r = {r[is_wrong][0]:g}{precision}"
            raise basis.method.plugin.make_error(problem, "It must be finite there.")
    return f"At 0 and far away: φ(0) = {near:.3g}, φ(1000) = {far:.3g}."


def _check_pointwise(basis: Basis) -> str:
    """Check that each φ depends only on its own r, and not on the rest of the array."""
    for r, expected in zip(SIGNATURE_RADII, basis.signature, strict=True):
        if not np.isclose(basis.at(np.array([r]))[0], expected):
            raise basis.method.plugin.make_error(
                f"must treat each r by itself, but at r = {r:g} it depends on the rest"
            )
    return "Each r is treated by itself."


def _check_input_unchanged(basis: Basis) -> str:
    """Check that the basis does not write to `r` or `r2`."""
    r, r2 = SIGNATURE_RADII[None].copy(), SIGNATURE_RADII[None] ** 2
    basis.method(r=r, r2=r2)
    if (r != SIGNATURE_RADII).any() or (r2 != SIGNATURE_RADII**2).any():
        raise basis.method.plugin.make_error("changes its input", "Make a new array, as in 'r = 2 * r' for 'r *= 2'.")
    return "Left unchanged."


def _check_derivative(basis: Basis) -> str:
    """Check a declared derivative against a finite difference."""
    if not basis.method.plugin.derivative:
        return "Not declared, so a finite difference is used."
    r2 = FINGERPRINT_RADII[None, 1:320:8] ** 2
    _, declared = basis.with_slope(r2.copy())
    _, measured = basis.with_numeric_slope(r2.copy())
    atol = _DERIVATIVE_ATOL * abs(measured).max() + 1e-12
    is_wrong = ~np.isclose(declared, measured, rtol=_DERIVATIVE_RTOL, atol=atol)
    if is_wrong.any():
        raise basis.method.plugin.make_error(
            f"declares a derivative that is not dφ/d(r²) at r = {r2[is_wrong][0] ** 0.5:g}",
            f"It gives {declared[is_wrong][0]:.4g}, but a finite difference gives {measured[is_wrong][0]:.4g}.",
        )
    return "Declared, and right."


REQUIREMENTS: dict[str, Callable[[Basis], str]] = {
    "Finite": _check_finite,
    "Pointwise": _check_pointwise,
    "Input": _check_input_unchanged,
    "Derivative": _check_derivative,
}
"""The checks that every basis must pass. Each returns a sentence about its result, or raises a StudioError."""


def _describe_reach(basis: Basis) -> str:
    """Say whether the basis is global or local, and how far a local one extends."""
    r = np.sort(np.r_[SIGNATURE_RADII, FINGERPRINT_RADII])
    size = abs(basis.at(r))
    if not size.any():
        return "None: it is 0 everywhere."
    is_negligible = size <= _NEGLIGIBLE_SHARE * np.nanmax(size)
    last_large = np.flatnonzero(~is_negligible)[-1]
    if last_large == len(r) - 1:
        if basis.tail_degree >= 0:
            return f"Global: it does not fade, and needs a {basis.tail} tail."
        return "Global: it does not fade."
    last_nonzero = np.flatnonzero(size)[-1]
    if last_nonzero < len(r) - 1 and size[last_nonzero] > _UNDERFLOW_LEVEL:
        return f"Local: exactly 0 from about r = {r[last_nonzero + 1]:.2g}."
    return f"Local: under {_NEGLIGIBLE_SHARE:.0%} of its peak from about r = {r[last_large + 1]:.2g}."


def _describe_definiteness(basis: Basis) -> str:
    """Say whether the matrix [φ(‖xᵢ − xⱼ‖)] is positive definite on sample points.

    One negative eigenvalue proves that the basis is not positive definite. Finding none is evidence, not proof.
    """
    rng = np.random.default_rng(0)
    for dimensions in (1, 2, 3, 10):
        x = rng.normal(size=(80, dimensions))
        distances = np.linalg.norm(x[:, None] - x, axis=2) / dimensions**0.5
        matrices = np.stack([basis.at(scale * distances) for scale in (0.1, 0.3, 1, 3, 10)])
        if not np.isfinite(matrices).all():
            raise basis.method.plugin.make_error("gave NaN or an infinity on sample points")
        eigenvalues = np.linalg.eigvalsh(matrices)
        if (eigenvalues[:, 0] <= -_EIGENVALUE_TOLERANCE * abs(eigenvalues).max(axis=1)).any():
            return f"No: a negative eigenvalue on sample points in {dimensions}-D."
    return "Yes, on sample points in 1, 2, 3 and 10 dimensions."


def _describe_speed(basis: Basis, reference: Basis) -> str:
    """Say how long φ takes on one tile, relative to the `reference` basis."""
    tile = np.linspace(0, 25, 2**15).reshape(128, -1)
    r2 = tile.copy()

    def measure_seconds(timed: Basis) -> float:
        return min(timeit.repeat(lambda: timed(r2), lambda: np.copyto(r2, tile), number=1, repeat=4))

    own, other = np.min([(measure_seconds(basis), measure_seconds(reference)) for _ in range(3)], axis=0)
    return f"{own / other:,.1f} × the time of {reference.method.plugin.name}, for φ alone."


def examine_basis(basis: Basis, reference: Basis) -> list[Finding]:
    """Check every requirement of a basis, and describe its properties.

    Parameters
    ----------
    reference
        The basis that its speed is compared with.

    Returns
    -------
    A finding for each test. An error that several tests raise is listed once.
    """
    properties = {
        "Reach": _describe_reach,
        "Positive definite": _describe_definiteness,
        "Speed": lambda basis: _describe_speed(basis, reference),
    }
    findings = []
    for topic, test in (REQUIREMENTS | properties).items():
        try:
            with np.errstate(all="ignore"):
                findings.append(Finding(topic, "good" if topic in REQUIREMENTS else "plain", test(basis)))
        except StudioError as error:
            if str(error) not in (finding.text for finding in findings):
                findings.append(Finding(topic, "bad", str(error)))
    return findings
