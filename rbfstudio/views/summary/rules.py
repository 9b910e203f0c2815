"""Rules that pick out rows in the table's words, such as `smoker = yes, bmi above 30`, and the search for them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from rbfstudio.data.fields import Field
from rbfstudio.plugin.types import Array
from rbfstudio.views.summary.inputs import ROUNDING

_MAX_CUTS = 32
"""A number is cut between this many quantiles."""

_MAX_CONDITIONS = 3
"""A rule names at most this many columns, so that it can be read at a glance."""

_MAX_SEARCHED_COLUMNS = 24
"""Only this many columns, the most important, may appear in a rule."""

_MIN_ROWS, _MIN_ROW_SHARE = 2, 0.01
"""A rule holds for at least this many rows, and at least this share of them."""

_MIN_GAIN = 0.04
"""A further condition must add this share to the variance that the earlier ones explain."""

_MIN_UNIT_GAIN = 0.1
"""The same for the rule of a single unit, in which a column that hardly matters would mislead more."""


@dataclass(frozen=True)
class Condition:
    """A test of the field with the index `source`.

    It holds for low < value ≤ high or, for a category, for the codes in `levels`. A missing value passes only if
    `is_missing`, and then nothing else does. For its wording it knows whether the field `is_whole`, and
    the field's `lowest` value.
    """

    source: int
    field: Field
    low: float = -np.inf
    high: float = np.inf
    levels: frozenset[int] | None = None
    is_missing: bool = False
    is_whole: bool = False
    lowest: float = -np.inf

    def matches(self, values: Array) -> Array:
        """Return a mask of the rows, (rows, fields), for which it holds."""
        column = values[:, self.source]
        if self.is_missing:
            return np.asarray(np.isnan(column))
        if self.levels is not None:
            # A missing value takes the code after the last level. A look-up stays fast with many rows and levels.
            n_levels = len(self.field.levels)
            passes = np.isin(np.arange(n_levels + 1), list(self.levels))
            return np.asarray(passes[np.fmin(column, n_levels).astype(int)])
        return np.asarray((self.low < column) & (column <= self.high))

    def intersect(self, other: "Condition") -> "Condition":
        """Return the condition that both this one and another of the same field hold."""
        levels = other.levels if self.levels is None or other.levels is None else self.levels & other.levels
        return replace(other, low=max(self.low, other.low), high=min(self.high, other.high), levels=levels)

    def __str__(self) -> str:
        name, levels = self.field.name, self.field.levels
        if self.is_missing:
            return f"{name} missing or rare" if "" in levels else f"{name} missing"
        if self.levels is not None:
            chosen = [levels[code] for code in sorted(self.levels)]
            others = [level for code, level in enumerate(levels) if level and code not in self.levels]
            if len(chosen) <= len(others):
                return f"{name} = {' or '.join(chosen)}"
            return f"{name} ≠ {' or '.join(others)}" if others else f"{name} known"
        if self.high == self.lowest:
            return f"{name} = {self._format(self.high)}"
        if self.is_whole and math.isfinite(self.high - self.low):
            first, last = self._format(math.floor(self.low) + 1), self._format(math.floor(self.high))
            return f"{name} = {first}" if first == last else f"{name} {first} to {last}"
        above = "after" if self.field.kind == "date" else "above"
        bounds = [f"{word} {self._format(end)}" for word, end in ((above, self.low), ("up to", self.high))]
        bounds = [text for text, end in zip(bounds, (self.low, self.high), strict=True) if math.isfinite(end)]
        return f"{name} {' '.join(bounds) or 'known'}"

    def _format(self, value: float) -> str:
        if self.field.kind == "date":
            return self.field.format_value(value)
        return format(value + 0.0, ",.12g" if abs(value) >= 10_000 else ".12g").replace("-", "−")


@dataclass(frozen=True)
class Rule:
    """Conditions that all hold, with at most one for each field."""

    conditions: tuple[Condition, ...] = ()

    @property
    def sources(self) -> list[int]:
        """The indices of the fields that it names."""
        return [condition.source for condition in self.conditions]

    def matches(self, values: Array) -> Array:
        """Return a mask of the rows, (rows, fields), for which it holds."""
        mask = np.ones(len(values), bool)
        for condition in self.conditions:
            mask &= condition.matches(values)
        return mask

    def narrow(self, condition: Condition) -> "Rule":
        """Return the rule with one more condition."""
        by_source = dict(zip(self.sources, self.conditions, strict=True))
        earlier = by_source.get(condition.source)
        by_source[condition.source] = earlier.intersect(condition) if earlier else condition
        return Rule(tuple(by_source.values()))

    def __str__(self) -> str:
        return ", ".join(map(str, self.conditions)) or "all rows"


@dataclass(frozen=True, eq=False)
class _Column:
    """The ways to split the rows in two by one field.

    Each row is in one of the `bins`: a level or an interval or, last, missing. `sides` has shape (splits, 2, bins), and
    is 1 where a bin is on that side. `conditions` has the same two sides for each split.
    """

    bins: Array
    sides: Array
    conditions: list[tuple[Condition, Condition]]

    def sum_sides(self, rows: Array, y: Array) -> tuple[Array, Array]:
        """Count the `rows` on each side, (splits, 2), and sum their `y`, (splits, 2, outputs)."""
        bins, n_bins = self.bins[rows], self.sides.shape[2]
        sums = np.column_stack([np.bincount(bins, column, n_bins) for column in y.T])
        return self.sides @ np.bincount(bins, minlength=n_bins), self.sides @ sums


@dataclass(frozen=True, eq=False)
class RuleSearch:
    """A greedy search for rules on a sample of rows, whose `values` have shape (rows, fields)."""

    fields: tuple[Field, ...]
    values: Array
    _columns: dict[int, _Column] = field(default_factory=dict)

    def grow_tree(self, y: Array, sources: Sequence[int], max_rules: int) -> list[list[Rule]]:
        """Fit a regression tree to `y`, (rows, outputs), best split first. Return its leaves after each split."""
        leaves = {Rule(): self._find_split(Rule(), y, sources)}
        stages, explained = [], 0.0
        while len(leaves) < max_rules:
            rule = max(leaves, key=lambda leaf: leaves[leaf][0])
            gain, children = leaves.pop(rule)
            if gain <= max(_MIN_GAIN * explained, ROUNDING * len(y)):
                break
            explained += gain
            leaves |= {child: self._find_split(child, y, sources) for child in children}
            stages.append(list(leaves))
        return stages

    def find_peak(self, y: Array, sources: Sequence[int]) -> tuple[Rule, float]:
        """Find the rule that best picks out the rows where `y`, (rows,), is high, and the R² with which it does."""
        y, rule, explained = y - y.mean(), Rule(), 0.0
        while True:
            rows = np.flatnonzero(rule.matches(self.values))
            best, best_score = None, (1 + _MIN_UNIT_GAIN) * explained
            for column in self._get_columns(rule, sources):
                counts, sums = column.sum_sides(rows, y[rows, None])
                scores = sums[..., 0].clip(0) ** 2 * len(y) / np.maximum(counts * (len(y) - counts), 1)
                scores[(counts < self._min_rows) | (counts == len(rows))] = 0
                split, side = np.unravel_index(scores.argmax(), scores.shape)
                if scores[split, side] > best_score:
                    best, best_score = column.conditions[split][side], scores[split, side]
            if not best:
                return rule, float(explained / (y @ y or 1))
            rule, explained = rule.narrow(best), best_score

    @property
    def _min_rows(self) -> float:
        return max(_MIN_ROWS, _MIN_ROW_SHARE * len(self.values))

    def _find_split(self, rule: Rule, y: Array, sources: Sequence[int]) -> tuple[float, list[Rule]]:
        """Find the split of a rule's rows that explains the largest sum of squares. Return that, and the two rules."""
        rows = np.flatnonzero(rule.matches(self.values))
        centred = y[rows] - y[rows].mean(axis=0)
        gain, children = 0.0, []
        for column in self._get_columns(rule, sources):
            counts, sums = column.sum_sides(rows, centred)
            gains = ((sums**2).sum(axis=2) / np.maximum(counts, 1)).sum(axis=1) * (counts.min(axis=1) >= self._min_rows)
            if gains.max() > gain:
                gain, children = float(gains.max()), list(map(rule.narrow, column.conditions[gains.argmax()]))
        return gain, children

    def _get_columns(self, rule: Rule, sources: Sequence[int]) -> Iterator[_Column]:
        """Yield the columns by which a rule may be narrowed."""
        for source in rule.sources if len(rule.sources) == _MAX_CONDITIONS else sources[:_MAX_SEARCHED_COLUMNS]:
            if source not in self._columns:
                self._columns[source] = _bin_column(Condition(source, self.fields[source]), self.values[:, source])
            yield self._columns[source]


def _bin_column(known: Condition, column: Array) -> _Column:
    """List a column's splits: at each cut or by each common level, and by whether it is missing."""
    is_missing = np.isnan(column)
    if known.field.levels:
        codes, counts = np.unique(column[~is_missing].astype(int), return_counts=True)
        common = np.sort(codes[np.argsort(-counts, kind="stable")[:_MAX_CUTS]])
        bins = np.where(np.isin(column, common), np.searchsorted(common, column), len(common))
        first_sides = np.eye(len(common), len(common) + 1)
        every = frozenset(np.flatnonzero(known.field.is_known_level).tolist())
        pairs = [
            (replace(known, levels=frozenset({code})), replace(known, levels=every - {code}))
            for code in common.tolist()
        ]
    else:
        numbers = column[~is_missing]
        cuts = _choose_cuts(numbers)
        known = replace(known, is_whole=not (numbers % 1).any(), lowest=numbers.min() if len(numbers) else -np.inf)
        bins, first_sides = np.searchsorted(cuts, column), np.tri(len(cuts), len(cuts) + 1)
        pairs = [(replace(known, high=cut), replace(known, low=cut)) for cut in cuts]
    sides = np.zeros((len(pairs) + 1, 2, len(pairs) + 2))
    sides[:-1, 0, :-1], sides[:-1, 1, :-1] = first_sides, 1 - first_sides
    sides[-1, 0, -1] = sides[-1, 1, :-1] = 1
    pairs.append((replace(known, is_missing=True), known))
    return _Column(np.where(is_missing, len(pairs), bins), sides, pairs)


def _choose_cuts(numbers: Array) -> list[float]:
    """Choose a round number between each two quantiles. A few whole numbers, such as counts, are their own cuts."""
    distinct = np.unique(numbers)
    if len(distinct) > _MAX_CUTS:
        distinct = np.unique(np.quantile(numbers, np.linspace(0, 1, _MAX_CUTS + 1), method="nearest"))
    elif (distinct % 1 == 0).all():
        return list(map(float, distinct[:-1]))
    return [_find_roundest(low, high) for low, high in pairwise(distinct.tolist())]


def _find_roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from `low` up to, but not including, `high`."""
    if low <= 0 < high:
        return 0.0
    first_digit = -math.floor(math.log10(max(abs(low), abs(high))))
    candidates = (round(end, first_digit + digits) for digits in range(12) for end in (low / 2 + high / 2, low))
    return next((number for number in candidates if low <= number < high), low)
