"""Plots, pictures and checks that compare a plugin with others of its kind, for the plugin test bench."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfstudio.core.blas import single_blas
from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.data.generators import GENERATORS
from rbfstudio.errors import StudioError, collecting_warnings
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.basis_checks import Finding, examine_basis
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Kind, Method
from rbfstudio.plugin.types import Array
from rbfstudio.training.api import train
from rbfstudio.training.presets import PRESETS
from rbfstudio.views.charts import Chart, Series

MAX_PLOT_RADIUS = 4.0
"""How many widths the plots of a basis go out from the centre."""

_GRID_TICKS = np.linspace(-1, 1, 112)
_GRID = np.stack(np.meshgrid(_GRID_TICKS, _GRID_TICKS[::-1]), axis=-1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Picture:
    """An image of a function over the square from −1 to 1.

    Attributes
    ----------
    caption
        What the image shows, or the error message if there is no image.
    shade
        The pixels, from 0 to 1, top row first. None if the function could not be computed.
    rows
        Data points to draw on top, (rows, 3): x, y and a shade.
    units
        Units to draw on top, (units, 4): x, y and the width along each.
    """

    caption: str
    shade: Array | None = None
    rows: Array | None = None
    units: Array | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """A comparison of one method with others of its kind.

    Attributes
    ----------
    names
        The names of the methods, starting with the one that is studied.
    charts
        Plots with one series for each method. Only bases have them.
    pictures
        One list for each method.
    findings
        The results of the checks on the studied method.
    """

    names: list[str]
    charts: list[Chart]
    pictures: list[list[Picture]]
    findings: list[Finding]


def get_default_method_name(kind: Kind) -> str:
    """Return the name of the default method to compare with, which is that of the classic preset."""
    return str(getattr(PRESETS["classic"], kind))


def study_method(method: Method, others: Sequence[Method]) -> Study:
    """Check `method`, and plot it beside `others` of the same kind."""
    methods = [method, *others]
    names = [each.plugin.name for each in methods]
    with single_blas(), np.errstate(all="ignore"), collecting_warnings():
        if method.plugin.kind != "basis":
            return Study(names, [], [[_make_moons_picture(each)] for each in methods], [_check_contract(method)])
        bases = [Basis(each) for each in methods]
        findings = examine_basis(bases[0], Basis(current_registry().method("basis", get_default_method_name("basis"))))
        return Study(names, _plot_bases(bases), [_make_basis_pictures(basis) for basis in bases], findings)


def _plot_bases(bases: list[Basis]) -> list[Chart]:
    """Plot φ(r) and dφ/dr, with one line for each basis."""
    r = np.linspace(1e-4, MAX_PLOT_RADIUS, 401)
    values: list[Series] = []
    slopes: list[Series] = []
    for index, basis in enumerate(bases):
        phi, name = basis.at(r), basis.method.plugin.name
        for series, y in ((values, phi), (slopes, _compute_slope(basis, r, phi))):
            series.append(Series(name, "line", np.column_stack([r, y])[np.isfinite(y)], index))
    return [
        Chart("A unit's response, φ(r)", "r, the distance in widths", "", tuple(values)),
        Chart("Its slope, dφ/dr", "r, the distance in widths", "", tuple(slopes)),
    ]


def _compute_slope(basis: Basis, r: Array, phi: Array) -> Array:
    """Compute dφ/dr from the declared derivative, so that a wrong one can be seen.

    If the basis declares none, or it fails, use finite differences of `phi`.
    """
    try:
        if basis.method.plugin.derivative:
            return np.asarray(2 * r * basis.with_slope(r[None] ** 2)[1][0])
    except StudioError:
        pass
    return np.asarray(np.gradient(phi, r, edge_order=2))


def _make_basis_pictures(basis: Basis) -> list[Picture]:
    """Make pictures of one unit, and of a surface that interpolates 16 points with a unit on each."""
    # A sunflower spiral spreads the points evenly; 2.4 radians is the golden angle.
    indices = np.arange(16)
    points = (0.9 * np.sqrt((indices + 0.5) / 16) * [np.cos(2.4 * indices), np.sin(2.4 * indices)]).T
    heights = 0.5 + 0.4 * np.sin(3 * points[:, 0]) * np.cos(2.5 * points[:, 1])

    def activate(x: Array, centres: Array) -> Array:
        hidden = HiddenLayer.single(centres, np.full(len(centres), 1 / MAX_PLOT_RADIUS), basis)
        return np.nan_to_num(hidden.activations(x), posinf=0, neginf=0)

    unit = activate(_GRID, np.zeros((1, 2)))[:, 0]
    surface = 0.5 + activate(_GRID, points) @ np.linalg.lstsq(activate(points, points), heights - 0.5)[0]
    return [
        Picture("One unit", _to_image((unit - unit.min()) / (np.ptp(unit) or 1))),
        Picture("A surface through 16 points", _to_image(surface), np.column_stack([points, heights])),
    ]


def _make_moons_picture(method: Method) -> Picture:
    """Train the classic preset on the two moons data with `method` swapped in, and picture its output."""
    frame = GENERATORS["moons"]()
    x, y = frame[:, :2].to_numpy(), (frame[:, 2] != frame[:, 2].min()).to_numpy().astype(float)
    x = (x - (x.min(axis=0) + x.max(axis=0)) / 2) * 1.7 / np.ptp(x, axis=0)
    settings: dict[str, Any] = {"preset": "classic", "scale": "none", "units": 12, method.plugin.kind: str(method)}
    try:
        model = train(x, y, task=method.plugin.task or "regression", **settings)
        shade = model.predict_proba(_GRID)[:, 1] if method.plugin.task == "classification" else model.predict(_GRID)
    except StudioError as error:
        return Picture(str(error))
    centres, widths = model.network.centres, model.network.widths
    units = np.column_stack([centres, np.broadcast_to(widths.reshape(len(centres), -1), centres.shape)])
    return Picture(f"Two moons, {len(centres)} units", _to_image(shade), np.column_stack([x, y]), units)


def _check_contract(method: Method) -> Finding:
    """Run the contract checks for the plugin's kind, and report the result."""
    try:
        check(method.plugin, **method.values)
    except StudioError as error:
        return Finding("Trial run", "bad", str(error))
    return Finding("Trial run", "good", "Passed: the result has the right shape, is finite, and is repeatable.")


def _to_image(shade: Array) -> Array:
    """Reshape values at the grid's points into a square image, clipped to the range from 0 to 1."""
    return np.asarray(np.nan_to_num(shade).clip(0, 1).reshape(len(_GRID_TICKS), -1))
