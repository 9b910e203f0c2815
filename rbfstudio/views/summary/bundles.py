"""Bundles of units, each under a description: by the rows that they answer to, by class, by group, or one by one."""

import math
from dataclasses import dataclass

import numpy as np

from rbfstudio.core.group import UnitGroup
from rbfstudio.errors import counted, listed
from rbfstudio.plugin.basis import SIGNATURE_RADII
from rbfstudio.plugin.types import Array
from rbfstudio.views.summary.effects import Effect, Summary
from rbfstudio.views.summary.inputs import find_notable_class
from rbfstudio.views.units import format_symbol

_MIXED_PROBABILITY = 0.15
"""Rows whose likeliest class is less likely than this, on average, are said to be of mixed classes."""

_MAX_NAMED = 5
"""The bundle of the other classes names this many of them."""

_POINTED_DROP = 0.03
"""A basis that has fallen by this share of its height at a tenth of a width is pointed, not rounded."""

_LONG_TAIL = 0.01
"""A basis that still has this share of its height at five widths has long tails."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """Some units, the strongest first, and what to say of them.

    Attributes
    ----------
    title, claim, detail
        Such as `smoker = yes, bmi above 30`, `adds 28,000` and `145 training rows`.
    explanation
        The same in full sentences.
    strengths
        How strongly it raises or lowers each output, (outputs,), on a scale that is shared with the other bundles.
    effect
        Its rule and what happens on those rows, if it has one.
    is_unit, is_rest
        Whether it describes a single unit, and whether it gathers the units for which there is no room.
    """

    units: list[int]
    title: str
    claim: str
    detail: str
    explanation: str
    strengths: Array
    effect: Effect | None = None
    is_unit: bool = False
    is_rest: bool = False


def bundle_by_rows(summary: Summary, max_bundles: int) -> list[Bundle]:
    """Divide the rows by what the whole network predicts, and give each kind the units that answer to it most.

    Overlapping units cancel each other, so the claim is of the whole network, and not of the bundle's units alone.
    """
    # The first set has two rules, and each later one has one more.
    index = min(max_bundles - 2, len(summary.rule_sets) - 1)
    pairs = zip(summary.rule_sets[index], summary.members[index], strict=True)
    return [_bundle_rule(summary, effect, units, may_be_mixed=True) for effect, units in pairs]


def bundle_by_classes(summary: Summary, max_bundles: int, first: int = 0) -> list[Bundle]:
    """Give each class a bundle under its own rule, from the `first`. The last gathers those that have no room."""
    pairs = list(zip(summary.class_rules, summary.class_members, strict=True))
    if len(pairs) <= max_bundles:
        return [_bundle_rule(summary, *pair) for pair in pairs]
    stop = first + max_bundles - 1
    others, names = pairs[stop:] + pairs[:first], summary.model.target.outputs
    units = [unit for _, members in others for unit in members]
    title, detail = f"{len(others)} other classes", ", ".join(names[effect.output] for effect, _ in others[:_MAX_NAMED])
    detail += ", …" * (len(others) > _MAX_NAMED)
    rest = Bundle(units, title, "", detail, "", np.zeros(len(names)), is_rest=True)
    return [*(_bundle_rule(summary, *pair) for pair in pairs[first:stop]), rest]


def _bundle_rule(summary: Summary, effect: Effect, units: list[int], may_be_mixed: bool = False) -> Bundle:
    """Describe what the whole network does on the rows of a rule. Of two classes, every rule names the same one."""
    target = summary.model.target
    output = find_notable_class(summary.model) if len(target.labels) == 2 else effect.output
    name, mean, change = target.outputs[output], effect.mean[output], effect.change[output]
    if target.labels:
        is_mixed = may_be_mixed and effect.mean.max() < _MIXED_PROBABILITY
        claim = "mixed classes" if is_mixed else f"{mean:.0%} chance of {name}"
        averages = f"gives {name} a chance of {mean:.0%} on average, against {mean - change:.0%}"
    else:
        claim = format_claim(summary, effect)
        here, overall = (format_amount(summary, number, output) for number in (mean, mean - change))
        averages = f"predicts {name} = {here} on average, against {overall}"
    explanation = f"{effect.rule}\nFor these rows the network {averages} for all rows."
    if units:
        explanation += f"\nThat is the work of all the units. The card holds the {len(units):,} most active here."
    rows, strengths = summary.format_rows(effect), _compute_strengths(summary, effect)
    return Bundle(units, str(effect.rule), claim, rows, explanation, strengths, effect)


def bundle_singly(summary: Summary, units: list[int], max_bundles: int) -> list[Bundle]:
    """Give each of the first `units` a bundle of its own, and gather any for which there is no room in the last."""
    bundles, n_single = [], len(units) if len(units) <= max_bundles else max_bundles - 1
    for unit in units[:n_single]:
        effect = summary.describe_unit(unit)
        title = f"{format_symbol('φ', unit)}: {_format_unit_rule(effect)}"
        claim = _format_unit_claim(summary, effect)
        rows, strengths = summary.format_rows(effect), _compute_strengths(summary, effect)
        bundles.append(Bundle([unit], title, claim, rows, explain_unit(summary, unit), strengths, effect, is_unit=True))
    if rest := units[n_single:]:
        share = f"{format_share(summary.shares[rest].sum())} share"
        strengths = np.zeros(len(summary.scales))
        bundles.append(Bundle(rest, counted(len(rest), "other unit"), "", share, "", strengths, is_rest=True))
    return bundles


def bundle_by_groups(summary: Summary, max_bundles: int) -> list[Bundle]:
    """Give each kind of group a bundle, the largest share first. Groups that have the same description share one."""
    hidden = summary.model.network.hidden
    names = np.array(list(map(name_group, hidden.groups)))[hidden.group_indices]
    kinds = [(name, np.flatnonzero(names == name)) for name in dict.fromkeys(names.tolist())]
    kinds.sort(key=lambda kind: -summary.shares[kind[1]].sum())
    if len(kinds) > max_bundles:
        rest = [units for _, units in kinds[max_bundles - 1 :]]
        kinds[max_bundles - 1 :] = [(f"{len(rest)} other kinds of unit", np.hstack(rest))]
    bundles = []
    for name, units in kinds:
        share, groups = summary.shares[units].sum(), np.unique(hidden.group_indices[units])
        bases = listed(dict.fromkeys(str(hidden.groups[i].basis.method) for i in groups))
        explanation = f"Basis: {bases}.\nEach group has its own way to measure the distance from a row to a unit."
        claim, detail = (
            f"{format_share(share)} share",
            f"{counted(len(units), 'unit')}, {counted(len(groups), 'group')}",
        )
        strengths = np.full(len(summary.scales), share)
        bundles.append(Bundle(_sort_by_share(summary, units), name, claim, detail, explanation, strengths))
    return bundles


def name_group(group: UnitGroup) -> str:
    """Name a group by the shape of its basis and by what its units look at, such as `Bells on one input each`."""
    phi = dict(zip(SIGNATURE_RADII.tolist(), group.basis.signature, strict=True))
    if phi[1000] > phi[0]:
        shape = "Units that grow with distance,"
    elif phi[0.1] < (1 - _POINTED_DROP) * phi[0]:
        shape = "Sharp peaks"
    else:
        shape = "Wide-tailed bells" if phi[5] > _LONG_TAIL * phi[0] else "Bells"
    is_one_input = (np.isfinite(group.widths_by_dimension).sum(axis=1) == 1).all()
    return f"{shape} on {'one input each' if is_one_input else 'several inputs at once'}"


def caption_unit(summary: Summary, unit: int) -> str:
    """Describe a unit in one line, such as `smoker = yes, bmi above 30: 145 training rows, adds 19,000`."""
    effect = summary.describe_unit(unit)
    if not effect.rule.conditions:
        return "no one kind of row"
    facts = summary.format_rows(effect), _format_unit_claim(summary, effect)
    return f"{_format_unit_rule(effect)}: {', '.join(filter(None, facts))}"


def explain_unit(summary: Summary, unit: int) -> str:
    """Say which rows a unit answers to, and what it does to them."""
    effect = summary.describe_unit(unit)
    rows = summary.format_rows(effect)
    if not effect.rule.conditions:
        return "Answers to no one kind of row."
    text = f"Answers to {_format_unit_rule(effect)}{f' ({rows})' if rows else ''}. "
    text += f"There it {format_claim(summary, effect)}, compared with other rows"
    return text + (", but other units undo most of that." if effect.is_cancelled else ".")


def _format_unit_rule(effect: Effect) -> str:
    """Write a unit's rule, with a warning if it fits only roughly."""
    if not effect.rule.conditions:
        return "no one kind of row"
    return f"{effect.rule} (roughly)" if effect.is_loose else str(effect.rule)


def format_claim(summary: Summary, effect: Effect) -> str:
    """Write an effect as `adds 19,000`, `subtracts 2.5 from yield` or `favours Adelie`."""
    target, change = summary.model.target, effect.change[effect.output]
    name = target.outputs[effect.output]
    if not (effect.rule.conditions and effect.change.any()):
        return "little effect"
    if target.labels:
        return f"favours {name}"
    verb, preposition = ("adds", "to") if change >= 0 else ("subtracts", "from")
    claim = f"{verb} {format_amount(summary, abs(change), effect.output)}"
    return f"{claim} {preposition} {name}" if len(target.outputs) > 1 else claim


def format_amount(summary: Summary, number: float, output: int) -> str:
    """Format a mean of a numeric output, to the third digit of that output's standard deviation."""
    rounded = round(float(number), 2 - math.floor(math.log10(summary.scales[output]))) or float(f"{number:.1g}")
    return f"{rounded:,.12g}".replace("-", "−")


def format_means(summary: Summary) -> list[str]:
    """Give each output's mean prediction, from which the rules' effects are measured."""
    means, is_class = summary.predictions.mean(axis=0), summary.model.target.labels
    return [f"mean {f'{mean:.0%}' if is_class else format_amount(summary, mean, i)}" for i, mean in enumerate(means)]


def format_share(share: float) -> str:
    """Format a share as a percentage, with a decimal if it is small."""
    if share >= 0.095:
        return f"{share:.0%}"
    return f"{share:.1%}" if share >= 0.0005 else "<0.1%"


def _format_unit_claim(summary: Summary, effect: Effect) -> str:
    return format_claim(summary, effect) + (", largely cancelled" if effect.is_cancelled else "")


def _compute_strengths(summary: Summary, effect: Effect) -> Array:
    """Scale an effect's changes. One class gains what the others lose, so only the gains are kept."""
    return np.asarray(effect.change.clip(0) if summary.model.target.labels else effect.change / summary.scales)


def _sort_by_share(summary: Summary, units: Array) -> list[int]:
    return list(units[np.argsort(-summary.shares[units], kind="stable")].tolist())
