"""What the bench shows of a method, beside others of its kind, as numbers and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfstudio.core.hidden import HiddenLayer
from rbfstudio.core.tiles import single_blas
from rbfstudio.data.generators import GENERATORS
from rbfstudio.errors import StudioError, listening
from rbfstudio.evaluation.cross_validation import learner_of
from rbfstudio.evaluation.folds import Folds
from rbfstudio.evaluation.sweep import varied
from rbfstudio.evaluation.trials import Trials, trying
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.basis_checks import Finding, examine
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Kind, Method
from rbfstudio.plugin.step import Steps
from rbfstudio.plugin.types import Array
from rbfstudio.training.api import train
from rbfstudio.training.presets import PRESETS
from rbfstudio.views.charts import Chart, Series

REACH = 4.0
"""How many widths the plots of a basis go out from the centre."""

_SIDE = np.linspace(-1, 1, 112)
_GRID = np.stack(np.meshgrid(_SIDE, _SIDE[::-1]), axis=-1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Picture:
    """A function over the square from −1 to 1. `shade` goes from 0 to 1; where it is None, `caption` says why.

    `rows` is (rows, 3): x, y and a shade. `units` is (units, 4): x, y and the width along each.
    """

    caption: str
    shade: Array | None = None
    rows: Array | None = None
    units: Array | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """For each of the methods `names`, the first being the one studied: a series in each chart, and its pictures."""

    names: list[str]
    charts: list[Chart]
    pictures: list[list[Picture]]
    findings: list[Finding]


def usual(kind: Kind) -> str:
    """The method to compare with, unless others are chosen."""
    return str(getattr(PRESETS["classic"], kind))


def study(method: Method, others: Sequence[Method]) -> Study:
    methods = [method, *others]
    names = [each.plugin.name for each in methods]
    with single_blas(), np.errstate(all="ignore"), listening():
        if method.plugin.kind != "basis":
            return Study(names, [], [[_example(each)] for each in methods], [_contract(method)])
        bases = [Basis(each) for each in methods]
        findings = examine(bases[0], Basis(current_registry().method("basis", usual("basis"))))
        return Study(names, _curves(bases), [_surfaces(basis) for basis in bases], findings)


def ranking(folds: Folds, recipe: Recipe, method: Method) -> Steps[Trials]:
    """The recipe with this method, and then with each built-in one of its kind that can be used in its place."""
    kind = method.plugin.kind
    rivals = [p.name for p in current_registry().of_kind(kind) if p.built_in and p.name != str(method)]
    recipe = varied(recipe, "spread", None) if kind == "widths" else recipe
    learners = [(text, learner_of(varied(recipe, kind, text))) for text in (str(method), *rivals)]
    return trying(folds, kind, learners, optional=rivals)


def _curves(bases: list[Basis]) -> list[Chart]:
    r = np.linspace(1e-4, REACH, 401)
    values: list[Series] = []
    slopes: list[Series] = []
    for place, basis in enumerate(bases):
        phi, name = basis.at(r), basis.method.plugin.name
        for series, y in ((values, phi), (slopes, _slope(basis, r, phi))):
            series.append(Series(name, "line", np.column_stack([r, y])[np.isfinite(y)], place))
    return [Chart("φ(r)", "r, in widths", "", tuple(values)), Chart("dφ/dr", "r, in widths", "", tuple(slopes))]


def _slope(basis: Basis, r: Array, phi: Array) -> Array:
    """The declared derivative, so that a wrong one can be seen; if there is none that works, the curve's own."""
    try:
        if basis.method.plugin.derivative:
            return np.asarray(2 * r * basis.with_slope(r[None] ** 2)[1][0])
    except StudioError:
        pass
    return np.asarray(np.gradient(phi, r, edge_order=2))


def _surfaces(basis: Basis) -> list[Picture]:
    """One unit, and the surface that a unit on each of 16 points, with a bias, lays through them."""
    turns = np.arange(16)
    points = (0.9 * np.sqrt((turns + 0.5) / 16) * [np.cos(2.4 * turns), np.sin(2.4 * turns)]).T
    heights = 0.5 + 0.4 * np.sin(3 * points[:, 0]) * np.cos(2.5 * points[:, 1])

    def activate(x: Array, centres: Array) -> Array:
        hidden = HiddenLayer(centres, np.full(len(centres), 1 / REACH), basis)
        return np.nan_to_num(hidden.activations(x), posinf=0, neginf=0)

    unit = activate(_GRID, np.zeros((1, 2)))[:, 0]
    surface = 0.5 + activate(_GRID, points) @ np.linalg.lstsq(activate(points, points), heights - 0.5)[0]
    return [
        Picture("One unit", _square((unit - unit.min()) / (np.ptp(unit) or 1))),
        Picture("Through 16 points", _square(surface), np.column_stack([points, heights])),
    ]


def _example(method: Method) -> Picture:
    """The classic network of two moons, with this one method changed."""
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
    return Picture(f"Two moons, {len(centres)} units", _square(shade), np.column_stack([x, y]), units)


def _contract(method: Method) -> Finding:
    try:
        check(method.plugin, **method.values)
    except StudioError as error:
        return Finding("Contract", "bad", str(error))
    return Finding("Contract", "good", "Kept: the right shape, finite, and the same each time.")


def _square(shade: Array) -> Array:
    return np.asarray(np.nan_to_num(shade).clip(0, 1).reshape(len(_SIDE), -1))
