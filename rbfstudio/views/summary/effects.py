"""What a network, or one of its units, does on the rows that a rule picks out."""

from dataclasses import dataclass, field, replace

import numpy as np

from rbfstudio.errors import StudioError, counted
from rbfstudio.model.model import Model
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.views.summary.inputs import (
    ROUNDING,
    InputEffect,
    compute_output_scales,
    find_notable_class,
    make_up_rows,
    measure_inputs,
    predict_from_sums,
)
from rbfstudio.views.summary.rules import Rule, RuleSearch

MAX_RULES = 9
"""No screen has room for more rules than this."""

_MAX_CELLS = 4_000_000
"""The sample is thinned until it has at most this many activations, and this many inputs."""

_UNITS_DESCRIBED_AHEAD = MAX_RULES
"""The strongest units are described in the worker. Any other takes a few milliseconds when it is first asked for."""

_MIN_PROFILED_CLASSES, _MAX_PROFILED_CLASSES = 3, 60
"""From the first number of classes, each gets a rule of its own. Beyond the second, only the commonest do."""

_LOOSE_FIT = 0.4
"""A rule that explains less than this share of the variance of a unit's activation describes it only roughly."""

_CANCELLED = 0.33
"""A unit's effect counts as cancelled if the whole network's, on the same rows, is under this share of it."""


def name_rows(model: Model, n_rows: int) -> str:
    """Return the noun for a table's rows. They are not all training rows if the model learned from another number."""
    return "training row" if n_rows == model.rows else "table row"


@dataclass(frozen=True, eq=False)
class Effect:
    """What is done to the predictions of the rows of a rule.

    Attributes
    ----------
    n_rows
        How many of the table's rows the rule holds for, or None if there is no table.
    mean
        The network's mean prediction for them, (outputs,), in the targets' units or as class probabilities.
    change
        For the whole network, `mean` less the mean for all rows. For a unit, `mean` less what it would be if the unit
        were only as active there as it is on the other rows.
    output
        The class that gains most, or the numeric target that changes most.
    is_loose, is_cancelled
        For a unit: whether the rule fits it only roughly, and whether the rest of the network undoes most of `change`.
    """

    rule: Rule
    n_rows: int | None
    mean: Array
    change: Array
    output: int
    is_loose: bool = False
    is_cancelled: bool = False


@dataclass(frozen=True, eq=False)
class Summary:
    """A network, measured on a sample of rows.

    Attributes
    ----------
    all_values
        All the rows of the table, (rows, fields). They are only counted.
    values
        The sample, which is made up if there is no table.
    """

    model: Model
    all_values: Array
    values: Array
    _unit_effects: dict[int, Effect] = field(default_factory=dict)

    @staticmethod
    def measure(model: Model, all_values: Array, rows: Array) -> "Summary | None":
        """Summarise a model on these `rows`, doing all the slow work now. Return None if it cannot be measured."""
        values = all_values[rows] if len(rows) else make_up_rows(model)
        n_rows = _MAX_CELLS // max(model.network.centres.shape)
        if len(values) > n_rows:
            values = np.random.default_rng(0).choice(values, n_rows, replace=False)
        summary = Summary(model, all_values, values)
        try:
            with np.errstate(all="ignore"):
                if not np.isfinite(summary.predictions.var(axis=0)).all():
                    return None
                _ = summary.inputs, summary.fits, summary.members, summary.class_members, summary._response_ranges
                for unit in np.argsort(-summary.shares)[:_UNITS_DESCRIBED_AHEAD].tolist():
                    summary.describe_unit(unit)
        except StudioError:  # A user's basis may fail away from the rows. The map then fails too, and reports it.
            return None
        return summary

    @cached
    def x(self) -> Array:
        """The sample, encoded."""
        return self.model.encoder.encode(self.values)

    @cached
    def sums(self) -> Array:
        """The network's sums for the sample, (rows, outputs)."""
        return self.model.network.sums(self.x)

    @cached
    def predictions(self) -> Array:
        """The predicted numbers or class probabilities for the sample, (rows, outputs)."""
        return predict_from_sums(self.model, self.sums)

    @cached
    def scales(self) -> Array:
        """The divisors that make the outputs comparable."""
        return compute_output_scales(self.model, self.predictions)

    @cached
    def inputs(self) -> tuple[InputEffect, ...]:
        """The effect of each of the encoder's `used_fields`."""
        return measure_inputs(self.model, self.values, self.predictions)

    @cached
    def ranked_sources(self) -> list[int]:
        """The indices of the used fields among all the fields, the most important first."""
        order = np.argsort([-effect.importance for effect in self.inputs], kind="stable")
        return list(np.unique(self.model.encoder.sources)[order].tolist())

    @cached
    def shares(self) -> Array:
        """Each unit's share of what the units do, (units,). They sum to 1.

        It is the size of the covariance between the unit's contribution and the network's sums. So a large weight
        counts for little if the unit is nearly constant, or if it only corrects other units' wiggles.
        """
        network, phi = self.model.network, self._activations
        sums = self.sums - self.sums.mean(axis=0)
        if self.model.target.labels:  # Raising every class alike changes nothing.
            sums -= sums.mean(axis=1, keepdims=True)
        else:
            sums /= self._sum_stds**2
        covariances = abs((phi.T @ sums * network.weights).sum(axis=1))
        return np.asarray(covariances / (covariances.sum() or 1))

    @cached
    def rule_sets(self) -> list[list[Effect]]:
        """Ever finer ways to divide the rows by what the network predicts. Each lists the largest effect first."""
        stages = self._search.grow_tree(self.predictions / self.scales, self.ranked_sources, MAX_RULES)
        effects = {rule: self._measure_rule(rule) for rule in {rule for stage in stages for rule in stage}}

        def rank(effect: Effect) -> float:
            output = find_notable_class(self.model) if len(self.model.target.labels) == 2 else effect.output
            return -float(effect.change[output] / self.scales[output])

        return [sorted((effects[rule] for rule in stage), key=rank) for stage in stages]

    @cached
    def members(self) -> list[list[list[int]]]:
        """For each rule of each of the `rule_sets`, the units that answer to its rows more than to the others'."""
        return [
            self._assign_units(effects, np.array([effect.rule.matches(self.values) for effect in effects]))
            for effects in self.rule_sets
        ]

    @cached
    def class_rules(self) -> list[Effect]:
        """For each of several classes, the rule that best picks out the rows that it is given. The best fit is first.

        Unlike the rules of a set, these may overlap, and need not cover every row.
        """
        if len(self.model.target.labels) < _MIN_PROFILED_CLASSES:
            return []
        fits = []
        for output in np.argsort(-self.predictions.mean(axis=0), kind="stable")[:_MAX_PROFILED_CLASSES].tolist():
            rule, fit = self._search.find_peak(self.predictions[:, output], self.ranked_sources)
            if rule.conditions and np.ptp(self.predictions[:, output]) > ROUNDING:
                fits.append((fit, replace(self._measure_rule(rule), output=output)))
        return [effect for _, effect in sorted(fits, key=lambda pair: -pair[0])]

    @cached
    def class_members(self) -> list[list[int]]:
        """For each of the `class_rules`, the units that answer to its class's rows more than to the other classes'."""
        effects = self.class_rules
        return self._assign_units(effects, self.predictions.T[[effect.output for effect in effects]]) if effects else []

    @cached
    def fits(self) -> list[float]:
        """The share of the variance of the predictions that each of the `rule_sets` explains."""
        total = (self.predictions / self.scales).var(axis=0).sum()
        return [
            sum(e.rule.matches(self.values).mean() * ((e.change / self.scales) ** 2).sum() for e in effects) / total
            for effects in self.rule_sets
        ]

    def rate_activations(self, activations: Array) -> Array:
        """Rate each unit's activation, (units,), from 0 for its least response in the sample to 1 for its most."""
        low, high = self._response_ranges
        return np.asarray(((activations * self._directions - low) / np.maximum(high - low, 1e-100)).clip(0, 1))

    def describe_unit(self, unit: int) -> Effect:
        """Find the rows that a unit answers to, and what it does to their predictions."""
        if unit not in self._unit_effects:
            with np.errstate(all="ignore"):
                self._unit_effects[unit] = self._measure_unit(unit)
        return self._unit_effects[unit]

    def format_rows(self, effect: Effect) -> str:
        """Return a text such as `145 training rows`, or "" if there is no table."""
        return "" if effect.n_rows is None else counted(effect.n_rows, name_rows(self.model, len(self.all_values)))

    def _measure_rule(self, rule: Rule) -> Effect:
        mean = self.predictions[rule.matches(self.values)].mean(axis=0)
        change = mean - self.predictions.mean(axis=0)
        return Effect(rule, self._count(rule), mean, change, self._choose_output(change))

    def _assign_units(self, effects: list[Effect], weights: Array) -> list[list[int]]:
        """Give each unit to the effect whose rows it answers to most. The rows' `weights` are (effects, rows).

        Those that do most to bring about the effect come first.
        """
        rises = weights @ self._activations / weights.sum(axis=1, keepdims=True) - self._activations.mean(axis=0)
        homes = (rises * self._directions).argmax(axis=0)
        changes = np.array([effect.change for effect in effects]) / self.scales
        scale = 1 if self.model.target.labels else self._sum_stds
        pushes = rises * (changes @ (self.model.network.weights / scale).T)
        return [order[homes[order] == i].tolist() for i, order in enumerate(np.argsort(-pushes))]

    def _measure_unit(self, unit: int) -> Effect:
        network, encoder = self.model.network, self.model.encoder
        phi = self._activations[:, unit]
        group, member = network.hidden.locate(unit)
        used = set(encoder.sources[network.hidden.groups[group].compute_gradient_norms(member, None) > 0].tolist())
        rule, fit = self._search.find_peak(phi * self._directions[unit], [i for i in self.ranked_sources if i in used])
        inside = rule.matches(self.values)
        outside = inside if inside.all() else ~inside
        rise, weights = phi[inside] - phi[outside].mean(), network.weights[unit]
        mean = self.predictions[inside].mean(axis=0)
        change = mean - predict_from_sums(self.model, self.sums[inside] - np.outer(rise, weights)).mean(axis=0)
        # A probability that is already near 1 cannot rise, so the sums decide which class a unit favours.
        output = self._choose_output(rise.mean() * weights if self.model.target.labels else change)
        is_cancelled = False
        if inside is not outside:
            whole = (mean - self.predictions[outside].mean(axis=0))[output]
            is_cancelled = bool(whole * np.sign(change[output]) < _CANCELLED * abs(change[output]))
        return Effect(rule, self._count(rule), mean, change, output, fit < _LOOSE_FIT, is_cancelled)

    def _choose_output(self, change: Array) -> int:
        return int((change if self.model.target.labels else abs(change) / self.scales).argmax())

    def _count(self, rule: Rule) -> int | None:
        return int(rule.matches(self.all_values).sum()) if len(self.all_values) else None

    @cached
    def _search(self) -> RuleSearch:
        return RuleSearch(self.model.encoder.fields, self.values)

    @cached
    def _response_ranges(self) -> tuple[Array, Array]:
        responses = self._activations * self._directions
        return responses.min(axis=0), responses.max(axis=0)

    @cached
    def _sum_stds(self) -> Array:
        return np.asarray(np.maximum(self.sums.std(axis=0), 1e-150))

    @cached
    def _activations(self) -> Array:
        return self.model.network.hidden.activations(self.x)

    @cached
    def _directions(self) -> Array:
        """For each unit, 1 if its activation is highest near its centre, or −1 if it grows with distance."""
        hidden = self.model.network.hidden
        grows = np.array([group.basis.signature[-1] > group.basis.signature[0] for group in hidden.groups])
        return np.asarray(np.where(grows, -1, 1)[hidden.group_indices])
