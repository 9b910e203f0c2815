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

_CURVE_POINTS, _SAVED_POINTS = 41, 101
_INTERACTING_INPUTS = 2
"""Each curve is drawn again for a low and a high value of this many other inputs."""
_MAX_ROWS = 400
"""The plots share this many rows."""
_MARGIN = 0.04
"""The room above and below a vertical axis's range, as a fraction of it."""
_MAX_GROWTH = 1.0
"""An axis grows to follow the curves by at most this multiple of its first length, at each end."""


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
    spans
        The usual range of each target, or of a probability, (responses, 2).
    """

    scene: Scene
    space: Space
    near_rows: NearRows
    spans: Array

    @staticmethod
    def from_scene(scene: Scene) -> "Profiler":
        """Prepare a scene that has a model. This is slow enough to belong in a background job."""
        assert scene.model
        space = Space(scene.model)
        return Profiler(scene, space, NearRows.from_scene(scene, space.order), _measure_spans(scene, space))

    @property
    def has_classes(self) -> bool:
        """Whether the responses are the probabilities of classes."""
        return bool(self.scene.classes)

    def get_axis(self, factor: int) -> Axis:
        """Return an input's axis."""
        return Axis(self.space.factors[factor])

    def compute_frame(self, setting: Array, factors: Sequence[int], level: float, has_interactions: bool) -> Frame:
        """Compute the curves of some inputs through a setting, with intervals at `level`."""
        interactions = _INTERACTING_INPUTS if has_interactions else 0
        profile = compute_profile(self.space, setting, factors, _CURVE_POINTS, level, interactions)
        limit = _MAX_ROWS // max(len(factors), 1) // (1 if self.has_classes else min(len(self.spans), 2))
        return Frame(profile, level, self.near_rows.find(setting, [[factor] for factor in factors], limit))

    def fit_ranges(self, frame: Frame, ranges: Array | None = None) -> Array:
        """Return the vertical axes' ranges, (responses, 2), which hold the prediction and the curves within the data.

        Any earlier `ranges` only grow, so that the axes stand still during a drag.
        """
        low, high = self.spans.T
        profile, length = frame.profile, high - low
        shown = [self.spans.T]
        if not self.has_classes:
            shown += [profile.prediction[None], *(curve.predictions[~curve.is_outside] for curve in profile.curves)]
            shown += [] if profile.bounds is None or profile.is_outside else [profile.bounds.T]
        values = np.vstack(shown).clip(low - _MAX_GROWTH * length, high + _MAX_GROWTH * length)
        low, high = np.fmin.reduce(values) - _MARGIN * length, np.fmax.reduce(values) + _MARGIN * length
        if ranges is not None:
            low, high = np.minimum(low, ranges[:, 0]), np.maximum(high, ranges[:, 1])
        return np.column_stack([low, high])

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
        for curve in compute_profile(space, setting, factors, _SAVED_POINTS, level).curves:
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


def align_interactions(curve: Curve, value: float, response: int) -> Array:
    """Shift a curve's interaction curves to meet it at the input's `value`, (curves, points).

    Where two inputs only add up, the curves then coincide. What fans out is the interaction alone.
    """
    others, own = curve.interactions[:, :, response], curve.predictions[:, response]
    gaps = own - others
    shifts = gaps.mean(axis=1) if np.isnan(value) else np.array([np.interp(value, curve.grid, gap) for gap in gaps])
    return np.asarray(others + shifts[:, None])


def _measure_spans(scene: Scene, space: Space) -> Array:
    """Return each response's range without its rare extremes, which would flatten the curves. None is empty."""
    spans = np.nan_to_num(np.array(space.response_ranges, float))
    for span, column in zip(spans, () if scene.classes else scene.y_true[scene.plotted_rows].T, strict=False):
        if len(known := column[np.isfinite(column)]):
            usual = np.quantile(known, [0.01, 0.99], method="nearest")
            span[:] = usual if usual[0] < usual[1] else span
    for span in spans:
        if not span[1] - span[0] > 1e-12 * abs(span[1]):
            span += np.array([-0.5, 0.5]) * (abs(span[1]) or 1)
    return spans
