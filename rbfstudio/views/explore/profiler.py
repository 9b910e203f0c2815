"""What the profiler draws: a model prepared once, and a frame for each setting of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.explore.profiles import Curve, Profile, compute_profile
from rbfstudio.explore.space import Space
from rbfstudio.model.decisions import choose_classes
from rbfstudio.plugin.types import Array
from rbfstudio.views.explore.axis import Axis
from rbfstudio.views.explore.near_rows import NearRows
from rbfstudio.views.predict.answer import count_decimals, format_decimals
from rbfstudio.views.scene import Scene

_ALL_POINTS, _MAX_CURVE_POINTS = 520, 101
"""The curves share this many points, so a few wide plots are as smooth as many narrow ones."""
_WIDE_TABLE, _WIDE_CURVE_POINTS = 1000, 21
"""With more columns than this, a curve has only this many points."""
_INTERACTING_INPUTS = 2
"""Each curve is drawn again for a low and a high value of this many other inputs."""
_MAX_ROWS = 400
"""The plots share this many rows."""
_RUG_HEIGHT = 0.03
"""How far from the top or the bottom of a plot the rows of a class lie, as a fraction of its height."""
_GOLDEN_RATIO = 0.6180339887
_MIN_ODDS = 1e-9
_MARGIN = 0.05
"""The room above and below the curves, as a fraction of their range."""
_MIN_LENGTH, _MIN_TOP_PROBABILITY = 0.3, 0.1
"""An axis spans at least this fraction of its target's usual range, or this probability, so weak effects look weak."""
_MAX_GROWTH = 1.0
"""An axis follows the curves to at most this multiple of its target's usual range beyond either end of that."""


@dataclass(frozen=True, eq=False)
class Frame:
    """The curves through one setting, and for each the rows near it with their opacities."""

    profile: Profile
    level: float
    near_rows: list[tuple[Array, Array]]

    @property
    def factors(self) -> tuple[int, ...]:
        """The inputs that have a curve."""
        return tuple(curve.factor for curve in self.profile.curves)


@dataclass(frozen=True, eq=False)
class Profiler:
    """A model and its table, ready to be profiled.

    Attributes
    ----------
    order
        The inputs that vary, the most important first.
    spans
        The usual range of each target, or of a probability, (responses, 2).
    """

    scene: Scene
    space: Space
    order: tuple[int, ...]
    near_rows: NearRows
    spans: Array

    @staticmethod
    def from_scene(scene: Scene) -> "Profiler":
        """Prepare a scene that has a model. This is slow enough to belong in a background job."""
        assert scene.model
        space = Space(scene.model)
        _ = space.responses  # On a wide table, naming them would stall the first painting.
        if len(space.factors) <= _WIDE_TABLE:
            order = space.order
        else:  # Ranking every input takes a pass through the network for each. The scene has screened them already.
            order = tuple(i for i in np.argsort(-scene.importances, kind="stable").tolist() if space.factors[i].varies)
        return Profiler(scene, space, order, NearRows.from_scene(scene, order), _measure_spans(scene, space))

    @property
    def has_classes(self) -> bool:
        """Whether the responses are the probabilities of classes."""
        return bool(self.scene.classes)

    @property
    def has_many_classes(self) -> bool:
        """Whether there are more than two classes. Each then has a curve, which leaves no room for interactions."""
        return self.has_classes and len(self.space.responses) > 2

    @property
    def can_show_interactions(self) -> bool:
        """Whether there are interactions, and the plots and the memory have room for them."""
        return len(self.order) > 1 and len(self.space.factors) <= _WIDE_TABLE and not self.has_many_classes

    def get_axis(self, factor: int) -> Axis:
        """Return an input's axis."""
        return Axis(self.space.factors[factor])

    def compute_frame(self, setting: Array, factors: Sequence[int], level: float, has_interactions: bool) -> Frame:
        """Compute the curves of some inputs through a setting, with intervals at `level`."""
        interactions = _INTERACTING_INPUTS if has_interactions and self.can_show_interactions else 0
        points = min(_ALL_POINTS // len(factors), _count_points(setting))
        profile = compute_profile(self.space, setting, factors, points, level, interactions)
        limit = _MAX_ROWS // len(factors) // (1 if self.has_classes else min(len(self.spans), 2))
        return Frame(profile, level, self.near_rows.find(setting, [[factor] for factor in factors], limit))

    def fit_ranges(self, frame: Frame, marked: Array | None = None, ranges: Array | None = None) -> Array:
        """Return the vertical axes' ranges, (responses, 2), which hold the curves and their bands within the data.

        They also hold the prediction, any `marked` ones, (settings, responses), and the curves' usual values outside
        the data. Any earlier `ranges` only grow, so that the axes stand still during a drag.
        A probability's range starts at 0.
        """
        (low, high), length, profile = self.spans.T, np.ptp(self.spans, axis=1), frame.profile
        shown = [profile.prediction[None], *([] if marked is None else [marked])]
        for curve in profile.curves:
            shown += [curve.predictions[~curve.is_outside], curve.predictions.clip(low, high)]
            if curve.bounds is not None:
                shown += [curve.bounds[~curve.is_outside, :, end] for end in (0, 1)]
        values = np.vstack(shown).clip(low - _MAX_GROWTH * length, high + _MAX_GROWTH * length)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if self.has_classes:
            high = np.ones(len(high)) if self.has_many_classes else np.clip(1.15 * high, _MIN_TOP_PROBABILITY, 1)
            low, high = -2 * _RUG_HEIGHT * high, (1 + 2.5 * _RUG_HEIGHT) * high
        else:
            margin = np.maximum(_MARGIN * (high - low), (_MIN_LENGTH * length - (high - low)) / 2)
            low, high = low - margin, high + margin
        if ranges is not None:
            low, high = np.minimum(low, ranges[:, 0]), np.maximum(high, ranges[:, 1])
        return np.column_stack([low, high])

    def align_interactions(self, curve: Curve, value: float, response: int) -> Array:
        """Shift a curve's interaction curves to meet it at the input's `value`, (curves, points).

        Where two inputs only add up, the curves then coincide, so what fans out is the interaction alone. A
        probability is shifted in log odds.
        """
        others, own = curve.interactions[:, :, response], curve.predictions[:, response]
        if self.has_classes:
            others, own = (
                np.log((p + _MIN_ODDS) / (1 - p + _MIN_ODDS)) for p in (others.astype(float), own.astype(float))
            )
        gaps = own - others
        shifts = gaps.mean(axis=1) if np.isnan(value) else np.array([np.interp(value, curve.grid, gap) for gap in gaps])
        shifted = others + shifts[:, None]
        return np.asarray(1 / (1 + np.exp(-shifted)) if self.has_classes else shifted)

    def place_rows(self, rows: Array, response: int, span: tuple[float, float]) -> tuple[Array, Array]:
        """Return the heights at which to draw rows on an axis's `span`, and their classes, or −1 for a numeric target.

        Of two classes, the plotted one lies along the top and the other along the bottom. More all lie along the top.
        """
        if not self.has_classes:
            return self.scene.y_true[rows, response], np.full(len(rows), -1)
        classes = self.scene.y_true[rows, 0]
        inset = _RUG_HEIGHT * (0.9 + 0.4 * spread_evenly(7 * rows)) * (span[1] - span[0])
        heights = np.where((classes == response) | self.has_many_classes, span[1] - inset, span[0] + inset)
        return np.where(np.isnan(classes), np.nan, heights), np.nan_to_num(classes).astype(int)

    def decide(self, probabilities: Array) -> int:
        """Return the class that the model predicts, given each class's probability."""
        costs = self.space.model.class_costs
        return int(probabilities.argmax() if costs is None else choose_classes(probabilities[None], costs)[0])

    def list_leading_classes(self, frame: Frame, chosen: int, count: int) -> list[int]:
        """Return at most `count` classes, in their own order: the chosen one, and those whose curves rise highest."""
        if not self.has_classes:
            return []
        peaks = np.vstack([curve.predictions for curve in frame.profile.curves]).max(axis=0)
        return sorted(list(dict.fromkeys([chosen, *np.argsort(-peaks).tolist()]))[:count])

    def format_response(self, response: int, value: float, bounds: Array | None = None) -> str:
        """Write a probability, or a target with enough digits to tell apart the ends of its interval, `bounds`."""
        if self.has_classes:
            return f"{value:.1%}" if 0.0005 <= min(value, 1 - value) < 0.01 else f"{value:.0%}"
        decimals = count_decimals(float(np.ptp(self.spans[response])), 3)
        if bounds is not None:
            decimals = int(np.clip(count_decimals(float(np.ptp(bounds)), 1), decimals, decimals + 2))
        return format_decimals(value, decimals)

    def build_table(self, setting: Array, factors: Sequence[int], level: float) -> pl.DataFrame:
        """Return the curves as one long table, with a row for each point of each input's curve."""
        space, parts = self.space, []
        for curve in compute_profile(space, setting, factors, _count_points(setting), level).curves:
            factor = space.factors[curve.factor]
            columns = {"input": [factor.name] * len(curve.grid), "value": factor.to_series(curve.grid).cast(pl.String)}
            for i, name in enumerate(space.responses):
                columns[f"predicted {name}"] = curve.predictions[:, i]
                if curve.bounds is not None:
                    columns |= {f"low {name}": curve.bounds[:, i, 0], f"high {name}": curve.bounds[:, i, 1]}
            parts.append(pl.DataFrame(columns | {"outside the data": curve.is_outside}))
        table = pl.concat(parts)
        are_numbers = all(space.factors[i].field.kind == "number" for i in factors)
        return table.cast({"value": pl.Float64}) if are_numbers else table


def spread_evenly(rows: Array) -> Array:
    """Return a jitter from −1 to 1 for each of these rows of the table, which is always the same for a row."""
    return np.asarray(2 * (rows * _GOLDEN_RATIO % 1) - 1)


def _count_points(setting: Array) -> int:
    return _MAX_CURVE_POINTS if len(setting) <= _WIDE_TABLE else _WIDE_CURVE_POINTS


def _measure_spans(scene: Scene, space: Space) -> Array:
    """Return each response's range without its rare extremes. None is empty."""
    spans: Array = np.nan_to_num(np.array(space.response_ranges, float))
    for span, column in zip(spans, () if scene.classes else scene.y_true[scene.plotted_rows].T, strict=False):
        if len(known := column[np.isfinite(column)]):
            usual = np.quantile(known, [0.01, 0.99], method="nearest")
            span[:] = usual if usual[0] < usual[1] else span
    for span in spans:
        if not span[1] - span[0] > 1e-12 * abs(span[1]):
            span += np.array([-0.5, 0.5]) * (abs(span[1]) or 1)
    return spans
