"""A model's inputs as factors, and its predictions as responses to them.

A *setting* is one row of values, with an entry for each of the encoder's fields. Nothing here needs the training table.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rbfstudio.core.blas import single_blas
from rbfstudio.core.stream import allow_stop
from rbfstudio.data.ranges import MARGIN
from rbfstudio.data.table import make_unique_name
from rbfstudio.errors import StudioError, quoted, unknown_name_error
from rbfstudio.explore.factors import MAX_WHOLE, Factor, find_factor
from rbfstudio.explore.goals import as_mapping
from rbfstudio.model.decisions import find_class
from rbfstudio.model.distribution.marginals import QUANTILE_LEVELS
from rbfstudio.model.distribution.region import Region
from rbfstudio.model.intervals import DEFAULT_LEVEL
from rbfstudio.model.model import Model
from rbfstudio.model.prediction_warnings import require_finite
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

_SCREENING_PREDICTIONS, _MIN_SCREENING_ROWS, _MAX_SCREENING_ROWS = 4096, 8, 256
"""The inputs are ranked on about this many predictions in all, with between so many for each input."""

_FILL_TRIALS, _MIN_FILLED_SHARE = 512, 0.7
"""The training rows fill their ranges, as a planned experiment does, if this share of uniform draws is near them."""

_WELL_INSIDE = 0.5
"""Within this share of the region's reach, a setting has room to move in every direction."""

_ROUNDING = 1e-9
"""A value that is within this share of its range from the low end is at that end, which is often 0."""

_EDGE_TOLERANCE = 1e-3
"""A setting that passes the edge of the region by less than this share, as an optimum may, is still inside."""


@dataclass(frozen=True, eq=False)
class Space:
    """The settings that a model can be asked about. It caches what it finds, so keep one for each model."""

    model: Model

    def __post_init__(self) -> None:
        if not isinstance(self.model, Model):
            given = type(self.model).__name__
            raise StudioError(f"This takes a model from rbf.train or rbf.load, and was given a {given}.")
        if self.model.unusable_reason:
            raise StudioError(self.model.unusable_reason)

    @cached
    def factors(self) -> tuple[Factor, ...]:
        """A factor for each of the encoder's fields. Its range lies within that of the training rows."""
        return tuple(map(self._describe_factor, range(len(self.model.encoder.fields))))

    @cached
    def responses(self) -> tuple[str, ...]:
        """The names of the targets or, such as `P(bad)`, of the probabilities of the classes."""
        target = self.model.target
        return tuple(self._make_unique(f"P({name})" if target.labels else name) for name in target.outputs)

    @cached
    def bound_names(self) -> tuple[tuple[str, str], ...]:
        """The names of the low and the high end of each response's interval, if the model has intervals."""
        names = self.responses if self.model.intervals else ()
        return tuple(
            (self._make_unique(f"{name}_low", *names), self._make_unique(f"{name}_high", *names)) for name in names
        )

    @cached
    def names(self) -> tuple[str, ...]:
        """What a goal or a constraint may name: the numeric inputs, the responses and the ends of their intervals."""
        numbers = (
            factor.name for factor in self.factors if factor.field.kind == "number" and factor.low <= factor.high
        )
        return (*numbers, *self.responses, *(name for ends in self.bound_names for name in ends))

    @cached
    def response_ranges(self) -> Array:
        """The low and the high end of each response, (responses, 2): those in training, or 0 and 1."""
        if self.model.target.labels:
            return np.tile([0.0, 1.0], (len(self.responses), 1))
        saved = self.model.target_ranges.to_array().T
        if np.isfinite(saved).all():
            return saved
        predictions = self.predict(self.draw_settings(_MAX_SCREENING_ROWS, np.random.default_rng(0)))
        return np.column_stack([predictions.min(axis=0), predictions.max(axis=0)])

    def find_response(self, label: object = None) -> int:
        """Return the index of a target or a class. None is the only target, or the second of two classes."""
        target = self.model.target
        if label is None:
            if len(self.responses) > (2 if target.labels else 1):
                kind = "classes" if target.labels else "targets"
                raise StudioError(f"This model has several {kind}. Name one as the label: {quoted(target.outputs)}.")
            return len(self.responses) - 1
        if str(label) in self.responses:
            return self.responses.index(str(label))
        if target.labels:
            return find_class(target, label)
        raise unknown_name_error("target", label, self.responses)

    def predict(self, values: Array) -> Array:
        """Predict the responses, (rows, responses), at some settings, (rows, fields)."""
        return self._convert_outputs(self.model.compute_outputs_from_values(values))

    def predict_encoded(self, x: Array) -> Array:
        """Predict the responses at settings that are already encoded, (rows, inputs)."""
        outputs = self.model.network.outputs(x)
        if not np.isfinite(outputs).all():
            raise StudioError("The network gives no finite value for some combinations of its inputs.")
        return self._convert_outputs(outputs)

    def predict_bounds(self, values: Array, level: float = DEFAULT_LEVEL) -> Array | None:
        """Predict the intervals, (rows, responses, 2), or return None if the model has none."""
        return self.predict_with_bounds(values, level)[1]

    def predict_with_bounds(self, values: Array, level: float = DEFAULT_LEVEL) -> tuple[Array, Array | None]:
        """Predict both the responses and any intervals, with one pass through the network."""
        model, network = self.model, self.model.network
        if not model.intervals:
            return self.predict(values), None
        x = model.encoder.encode(values)
        sums = network.sums(x)
        outputs = network.link.apply(sums) if network.link else sums
        require_finite(network, model.domain, x, outputs)
        return outputs, model.intervals.compute_bounds(network, x, level, sums)

    def read_setting(self, given: Mapping[str, Any] | None = None) -> Array:
        """Convert values by name to a setting. The factors that are not named are typical."""
        setting = self.typical.copy()
        for name, value in as_mapping(given, "at").items():
            index = find_factor(self.factors, name)
            setting[index] = self.factors[index].read(value)
        return setting

    def draw_settings(self, count: int, rng: np.random.Generator) -> Array:
        """Draw settings, (count, fields), with each input independent and distributed as in training."""
        fractions = rng.random((count, len(self.factors)))
        return self.model.input_summary.marginals.compute_values(self.model.encoder, fractions)

    @cached
    def typical(self) -> Array:
        """The medians and the commonest levels or, if those lie outside the data, the nearest setting inside."""
        setting = np.array([factor.typical for factor in self.factors], float)
        if self.region and self.is_outside(setting[None])[0]:
            setting = self._move_inside(self.region, setting)
        setting.flags.writeable = False
        return setting

    @property
    def region(self) -> Region | None:
        """The region that the training rows filled, or None if only their ranges are known."""
        return self.model.input_summary.region

    @cached
    def fills_ranges(self) -> bool:
        """Whether the rows spread over all of their ranges, so that the data vouch even for the corners."""
        if not (region := self.region):
            return True
        fractions = np.random.default_rng(0).random((len(self.factors), _FILL_TRIALS))
        values = np.column_stack([factor.from_unit(row) for factor, row in zip(self.factors, fractions, strict=True)])
        values = region.keep_relations(values)
        values = values[~self._is_beyond_ranges(values)]
        return bool(len(values) and (region.measure_distances(values) <= 1).mean() >= _MIN_FILLED_SHARE)

    @cached
    def limits(self) -> tuple[Array, Array]:
        """The lowest and the highest value of each factor that the data vouch for: a row's spacing beyond its range."""
        low, high = np.array([(factor.low, factor.high) for factor in self.factors]).T
        spacing = (high - low) * min(1 / max(self.model.rows, 1), MARGIN)
        floor = np.where(low >= 0, np.maximum(low - spacing, 0), low - spacing)
        return np.fmin(floor, self.model.input_ranges.low), np.fmax(high + spacing, self.model.input_ranges.high)

    def is_outside(self, values: Array) -> Array:
        """Return a mask of the settings that are beyond a range, or combine values as no training rows did."""
        is_outside = self._is_beyond_ranges(values)
        if self.region:
            is_outside |= (abs(self.region.measure_relations(values)) > 1 + _EDGE_TOLERANCE).any(axis=1)
            if not self.fills_ranges:
                is_outside |= self.region.measure_distances(values) > 1 + _EDGE_TOLERANCE
        return is_outside

    @cached
    def rough_shares(self) -> Array:
        """Each factor's total Sobol share of each response, (fields, responses), from a small sample."""
        encoder, used = self.model.encoder, self.model.explainer.used_columns
        count = np.clip(_SCREENING_PREDICTIONS // max(len(used), 1), _MIN_SCREENING_ROWS, _MAX_SCREENING_ROWS)
        x = encoder.encode(self.draw_settings(2 * count, np.random.default_rng(0)))
        changes = np.zeros((len(self.factors), len(self.responses)))
        with single_blas():
            predictions = self.predict_encoded(x)
            for source in used:
                allow_stop()
                mixed = self.predict_encoded(np.where(encoder.sources == source, x[count:], x[:count]))
                changes[source] = np.square(mixed - predictions[:count]).mean(axis=0) / 2
        variances = predictions.var(axis=0)
        return np.asarray(changes / np.where(variances > 0, variances, np.inf))

    @cached
    def order(self) -> tuple[int, ...]:
        """The indices of the factors that vary, with the most important first."""
        ranked = np.argsort(-self.rough_shares.sum(axis=1), kind="stable").tolist()
        return tuple(i for i in ranked if self.factors[i].varies)

    def _describe_factor(self, source: int) -> Factor:
        field, marginals = self.model.encoder.fields[source], self.model.input_summary.marginals
        if field.kind == "category":
            shares = marginals.level_shares[source]
            codes = np.flatnonzero(field.is_known_level)
            commonest = float(codes[shares[codes].argmax()]) if len(codes) else np.nan
            return Factor(field, np.nan, np.nan, commonest, codes=tuple(codes.tolist()))
        low, median, high = marginals.quantiles[[0, len(QUANTILE_LEVELS) // 2, -1], source].tolist()
        if is_whole := bool(marginals.is_whole[source] and max(-low, high) < MAX_WHOLE):
            low, median, high = np.round([low, median, high]).tolist()
        return Factor(field, low, high, median, is_whole)

    def _move_inside(self, region: Region, setting: Array) -> Array:
        """Move a setting to the nearest cluster of rows, and then give it back those of its values that fit there."""
        count = len(region.anchors)
        anchors = region.place_at_anchors(np.tile(setting, (count, 1)), np.arange(count))
        candidates = np.vstack([region.keep_relations(setting[None]), anchors])
        for i, factor in enumerate(self.factors):
            column = candidates[:, i]
            is_allowed = not factor.is_category or np.isin(column, factor.codes)
            column = np.where(column - factor.low < _ROUNDING * (factor.high - factor.low), factor.low, column)
            candidates[:, i] = np.where(is_allowed, factor.snap(column), factor.typical)
        steps = (candidates - setting)[:, region.columns] / region.std
        moved = candidates[np.lexsort([np.square(steps).sum(axis=1), self.is_outside(candidates)])[:1]]
        for i in region.columns:
            restored = np.where(np.arange(len(setting)) == i, setting, moved)
            if region.measure_distances(restored)[0] < _WELL_INSIDE and not self.is_outside(restored)[0]:
                moved = restored
        return np.asarray(moved[0])

    def _convert_outputs(self, outputs: Array) -> Array:
        return self.model.network.probabilities(outputs) if self.model.target.labels else outputs

    def _is_beyond_ranges(self, values: Array) -> Array:
        low, high = self.limits
        return np.asarray(((values < low) | (values > high)).any(axis=1))

    def _make_unique(self, name: str, *taken: str) -> str:
        return make_unique_name(name, [*(factor.name for factor in self.factors), *taken])
