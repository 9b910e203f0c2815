"""What can be found out about a basis by calling it: the duties that it must keep, and its character."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rbfstudio.errors import StudioError
from rbfstudio.plugin.basis import BETWEEN, PROBES, Basis


@dataclass(frozen=True)
class Finding:
    topic: str
    verdict: Literal["good", "plain", "bad"]
    text: str


def _finite(basis: Basis) -> str:
    near, far = basis.signature[[0, -1]] + 0.0  # Never −0.
    r = np.r_[PROBES, BETWEEN]
    for precision, phi in (("", basis.at(r)), (" in float32", basis(np.square(r, dtype=np.float32)[None])[0])):
        if (wrong := ~np.isfinite(phi)).any():
            what = f"gives {phi[wrong][0]} at r = {r[wrong][0]:g}{precision}"
            raise basis.method.plugin.fault(what, "It must be finite there.")
    return f"At 0 and far away: φ(0) = {near:.3g}, φ(1000) = {far:.3g}."


def _pointwise(basis: Basis) -> str:
    for r, expected in zip(PROBES, basis.signature, strict=True):
        if not np.isclose(basis.at(np.array([r]))[0], expected):
            raise basis.method.plugin.fault(f"must treat each r by itself, but at r = {r:g} it depends on the rest")
    return "Each r is treated by itself."


def _untouched(basis: Basis) -> str:
    r, r2 = PROBES[None].copy(), PROBES[None] ** 2
    basis.method(r=r, r2=r2)
    if (r != PROBES).any() or (r2 != PROBES**2).any():
        raise basis.method.plugin.fault("changes its input", "Make a new array, as in 'r = 2 * r' for 'r *= 2'.")
    return "Left unchanged."


def _derivative(basis: Basis) -> str:
    if not basis.method.plugin.derivative:
        return "Not declared, so a finite difference is used."
    r2 = BETWEEN[None, 1:320:8] ** 2
    declared, measured = basis.with_slope(r2.copy())[1], basis.by_difference(r2.copy())[1]
    if (wrong := ~np.isclose(declared, measured, rtol=2e-3, atol=1e-5 * abs(measured).max() + 1e-12)).any():
        raise basis.method.plugin.fault(
            f"declares a derivative that is not dφ/d(r²) at r = {r2[wrong][0] ** 0.5:g}",
            f"It gives {declared[wrong][0]:.4g} for {measured[wrong][0]:.4g}.",
        )
    return "Declared, and right."


DUTIES: dict[str, Callable[[Basis], str]] = {
    "Finite": _finite,
    "Pointwise": _pointwise,
    "Input": _untouched,
    "Derivative": _derivative,
}
"""Each says what it found, or raises a StudioError."""


def _reach(basis: Basis) -> str:
    r = np.sort(np.r_[PROBES, BETWEEN])
    size = abs(basis.at(r))
    if not size.any():
        return "None: it is 0 everywhere."
    if (last := np.flatnonzero(~(size <= 0.01 * np.nanmax(size)))[-1]) == len(r) - 1:
        return "Global: it does not fade" + (f", and needs a {basis.tail} tail." if basis.tail_degree >= 0 else ".")
    end = np.flatnonzero(size)[-1]
    if end < len(r) - 1 and size[end] > 1e-30:  # Rather than by underflow.
        return f"Local: exactly 0 from about r = {r[end + 1]:.2g}."
    return f"Local: under 1% of its peak from about r = {r[last + 1]:.2g}."


def _definite(basis: Basis) -> str:
    """One negative eigenvalue of [φ(‖xᵢ − xⱼ‖)] disproves it; none is evidence, not proof."""
    rng = np.random.default_rng(0)
    for dimensions in (1, 2, 3, 10):
        x = rng.normal(size=(80, dimensions))
        distances = np.linalg.norm(x[:, None] - x, axis=2) / dimensions**0.5
        matrices = np.stack([basis.at(scale * distances) for scale in (0.1, 0.3, 1, 3, 10)])
        if not np.isfinite(matrices).all():
            raise basis.method.plugin.fault("gave NaN or an infinity on sample points")
        values = np.linalg.eigvalsh(matrices)
        if (values[:, 0] <= -1e-9 * abs(values).max(axis=1)).any():
            return f"No: a negative eigenvalue on sample points in {dimensions}-D."
    return "Yes, on sample points in 1, 2, 3 and 10 dimensions."


def _speed(basis: Basis, reference: Basis) -> str:
    tile = np.linspace(0, 25, 2**15).reshape(128, -1)
    r2 = tile.copy()

    def seconds(each: Basis) -> float:
        return min(timeit.repeat(lambda: each(r2), lambda: np.copyto(r2, tile), number=1, repeat=4))

    own, other = np.min([(seconds(basis), seconds(reference)) for _ in range(3)], axis=0)
    return f"{own / other:,.1f} × the time of {reference.method.plugin.name}, for φ alone."


def examine(basis: Basis, reference: Basis) -> list[Finding]:
    """All that can be said of a basis. Its speed is given against that of `reference`."""
    character = {"Reach": _reach, "Positive definite": _definite, "Speed": lambda basis: _speed(basis, reference)}
    found = []
    for topic, test in (DUTIES | character).items():
        try:
            with np.errstate(all="ignore"):
                found.append(Finding(topic, "good" if topic in DUTIES else "plain", test(basis)))
        except StudioError as error:
            if str(error) not in (finding.text for finding in found):
                found.append(Finding(topic, "bad", str(error)))
    return found
