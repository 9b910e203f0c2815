"""The settings that a search may try, and the ways in which it proposes them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rbfstudio.explore.factors import Factor
from rbfstudio.explore.optimiser.problem import Problem
from rbfstudio.model.distribution.region import Region
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

REACH = 0.8
"""An optimum lies on the very edge of the region, where few rows do, so it is kept within this share of the reach."""

_END_SHARE = 0.15
"""Of the uniform draws, this share lies at each end of a range, where optima often are."""

_MIN_STEP, _MAX_STEP = 0.01, 0.4
"""A mutation's standard deviation lies between these shares of a factor's range."""

_MUTATED_FACTORS = 1.5
"""A mutation changes about this many factors, or else all the numbers at once."""

_PULL = 0.99
"""A mutation that leaves the region is pulled back to this share of its edge."""

_PROJECTIONS = 8
"""Settings are projected on the equalities and clipped to the bounds this many times in turn."""

_MAX_PAIRED = 10
"""Among this many whole numbers, the neighbours of a setting include steps in two at once."""

_MAX_NEIGHBOURS = 1024

_MAX_NARROW_FACTORS = 30

_MIN_SHARE = 1e-3
"""An input that causes less than this share of a response's variance does not matter to it."""

_FEW_VALUES = 10
"""A whole number with a range of at most this is searched much as a category is."""


@dataclass(frozen=True, eq=False)
class Box:
    """The settings within a problem's bounds and locks. What it proposes also keeps the linear equalities, if it can.

    Attributes
    ----------
    keeps_relations
        Whether the linear relations of the training rows count among those equalities.
    """

    problem: Problem
    rng: np.random.Generator
    keeps_relations: bool

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The factors, of which only some vary."""
        return self.problem.factors

    @cached
    def numbers(self) -> Array:
        """The indices of the numbers and dates that vary: first those that are named, and then by importance."""
        varying = [i for i, factor in enumerate(self.factors) if factor.low < factor.high]
        return np.array(sorted(varying, key=lambda i: -self._importance[i]), int)

    @cached
    def categories(self) -> Array:
        """The indices of the categories that vary."""
        return np.flatnonzero([len(factor.codes) > 1 for factor in self.factors])

    @property
    def is_wide(self) -> bool:
        """Whether so many factors vary that every prediction and gradient is slow, and a search must do less."""
        return len(self.numbers) + len(self.categories) > _MAX_NARROW_FACTORS

    @cached
    def low(self) -> Array:
        """The low end of each of `numbers`."""
        return np.array([self.factors[i].low for i in self.numbers])

    @cached
    def high(self) -> Array:
        """The high end of each of `numbers`."""
        return np.array([self.factors[i].high for i in self.numbers])

    @cached
    def width(self) -> Array:
        """The width of the range of each of `numbers`."""
        return self.high - self.low

    @cached
    def is_whole(self) -> Array:
        """A mask of the whole ones among `numbers`."""
        return np.array([self.factors[i].is_whole for i in self.numbers], bool)

    @cached
    def typical(self) -> Array:
        """The setting with every factor at its typical value."""
        return np.array([factor.typical for factor in self.factors], float)

    @cached
    def matters(self) -> Array:
        """A mask of the factors that the goals and the constraints depend on."""
        return np.asarray(self._importance > _MIN_SHARE)

    @cached
    def choices(self) -> Array:
        """The indices of the factors that matter and have few values, between which a gradient cannot lead."""
        indices = np.concatenate([self.categories, self.numbers[self.is_whole & (self.width <= _FEW_VALUES)]])
        return np.asarray(indices[self.matters[indices]])

    @cached
    def clusters(self) -> Region | None:
        """The region, if settings must stay near its clusters."""
        space = self.problem.space
        return None if self.problem.extrapolate or space.fills_ranges else space.region

    def draw(self, count: int) -> Array:
        """Draw settings: as the training rows were distributed, near their clusters, and uniformly."""
        space, rng = self.problem.space, self.rng
        fractions = rng.random((len(self.factors), count // 2))
        stretched = np.clip((fractions - _END_SHARE) / (1 - 2 * _END_SHARE), 0, 1)
        fractions[self.numbers, ::2] = stretched[self.numbers, ::2]
        uniform = np.column_stack([factor.from_unit(row) for factor, row in zip(self.factors, fractions, strict=True)])
        usual = space.draw_settings(count - len(uniform), rng)
        parts = [self.typical[None], uniform, usual]
        if region := space.region:
            anchors = np.arange(len(usual)) % len(region.anchors)
            parts.append(region.place_at_anchors(usual, anchors)[: len(region.anchors)])
            if not space.fills_ranges:
                parts.append(region.place_at_anchors(usual, anchors, rng))
        values = np.vstack(parts)
        for i, factor in enumerate(self.factors):
            is_allowed = np.isin(values[:, i], factor.codes) if factor.is_category else ~np.isnan(values[:, i])
            replaced = np.flatnonzero(~(is_allowed & factor.varies))
            values[replaced, i] = factor.from_unit(rng.random(len(replaced)))
        return self.repair(values)

    def mutate(self, parents: Array) -> Array:
        """Make a random change to each setting."""
        rng, children, shape = self.rng, parents.copy(), (len(parents), len(self.numbers))
        rate = _MUTATED_FACTORS / max(len(self.numbers) + len(self.categories), 3)
        moves_all = rng.random((len(parents), 1)) < 0.5
        sizes = _MIN_STEP * (_MAX_STEP / _MIN_STEP) ** rng.random((len(parents), 1))
        spreads = (
            np.where(moves_all, sizes / np.sqrt(max(shape[1], 1)), sizes * (rng.random(shape) < rate)) * self.width
        )
        spreads = np.where(self.is_whole & (spreads > 0) & ~moves_all, np.maximum(spreads, 1), spreads)
        children[:, self.numbers] += spreads * rng.normal(size=shape)
        for i in self.categories:
            changed = np.flatnonzero(rng.random(len(parents)) < rate / 2)
            children[changed, i] = self.factors[i].from_unit(rng.random(len(changed)))
        return self.repair(self._pull_into_region(children))

    def list_neighbours(self, setting: Array) -> Array:
        """List the settings that differ from this one in one level, or by a step in one or two whole numbers."""
        wholes, categories = self.numbers[self.is_whole], self.categories
        if self.is_wide:
            wholes, categories = wholes[self.matters[wholes]], categories[self.matters[categories]]
        steps: list[dict[int, float]] = [{i: step} for i in wholes for step in (-1, 1)]
        steps += [{i: code - setting[i]} for i in categories for code in self.factors[i].codes if code != setting[i]]
        paired = () if self.is_wide else wholes[:_MAX_PAIRED]
        steps += [{i: a, j: b} for i, j in combinations(paired, 2) for a in (-1, 1) for b in (-1, 1)]
        if len(steps) > _MAX_NEIGHBOURS:
            steps = [steps[i] for i in self.rng.choice(len(steps), _MAX_NEIGHBOURS, replace=False)]
        neighbours = np.tile(setting, (len(steps), 1))
        for neighbour, step in zip(neighbours, steps, strict=True):
            neighbour[list(step)] += list(step.values())
        neighbours[:, self.numbers] = self._project(neighbours[:, self.numbers], ~self.is_whole)
        return neighbours

    def repair(self, values: Array) -> Array:
        """Return the settings moved into their bounds and on to the equalities, with whole numbers rounded."""
        is_free = np.ones(len(self.numbers), bool)
        numbers = self._project(values[:, self.numbers], is_free)
        # Whole numbers are rounded one at a time, so that the others can make up for each.
        tied = np.flatnonzero(self.is_whole & self._equalities[0].any(axis=0))
        for i in tied[np.argsort(self.width[tied], kind="stable")]:
            numbers[:, i], is_free[i] = numbers[:, i].round(), False
            numbers = self._project(numbers, is_free)
        values = values.copy()
        values[:, self.numbers] = np.where(self.is_whole, numbers.round(), numbers)
        return values

    def measure_differences(self, values: Array, others: Array) -> Array:
        """Compute the distances, (values, others), in the factors that matter. A whole range, or a level, counts 1."""
        is_used, categories = self.matters[self.numbers], self.categories[self.matters[self.categories]]
        steps = (values[:, None, self.numbers[is_used]] - others[:, self.numbers[is_used]]) / self.width[is_used]
        changes = values[:, None, categories] != others[:, categories]
        return np.asarray(np.sqrt(np.square(steps).sum(axis=2) + changes.sum(axis=2)))

    def find_parts(self, values: Array) -> Array:
        """Label each setting, (rows, labels), by its choices and its cluster, which a local search seldom changes."""
        if not self.clusters:
            return values[:, self.choices]
        return np.column_stack([values[:, self.choices], self.clusters.find_nearest_anchors(values)[0]])

    def _pull_into_region(self, values: Array) -> Array:
        """Move the numbers of each setting that has left the region towards its cluster, to about the region's edge."""
        if self.clusters:
            values[:, self.numbers] = values[:, self.numbers].clip(self.low, self.high)
            nearest, distances = self.clusters.find_nearest_anchors(values)
            inner = values.copy()
            inner[:, self.numbers] = self.clusters.place_at_anchors(values, nearest)[:, self.numbers]
            # The locks and the levels keep even `inner` at some distance, which adds to that of the numbers.
            floors = self.clusters.measure_distances(inner) ** 2
            room, used = (_PULL * REACH) ** 2 - floors, np.maximum(distances**2 - floors, 1e-12)
            shares = np.sqrt(np.where(room > 0, np.minimum(room / used, 1), 1))[:, None]
            values[:, self.numbers] += (1 - shares) * (inner - values)[:, self.numbers]
        return values

    def _project(self, numbers: Array, is_free: Array) -> Array:
        """Clip `numbers` to the bounds, and move the free ones towards the equalities, each by its range."""
        matrix, totals = self._equalities
        numbers = np.clip(numbers, self.low, self.high)
        if matrix[:, is_free].any():
            if (key := is_free.tobytes()) not in self._inverses:
                self._inverses[key] = np.linalg.pinv(matrix * self.width * is_free).T * self.width * is_free
            for _ in range(_PROJECTIONS):
                moved = numbers - (numbers @ matrix.T - totals) @ self._inverses[key]
                numbers = np.clip(moved, self.low, self.high)
                if (numbers == moved).all():
                    break
        return numbers

    @cached
    def _inverses(self) -> dict[bytes, Array]:
        """What `_project` has computed for each mask of free numbers."""
        return {}

    @cached
    def _equalities(self) -> tuple[Array, Array]:
        """The matrix and the totals for which settings should have matrix @ numbers = totals."""
        problem, region = self.problem, self.problem.space.region
        equalities = [each for each in problem.constraints if each.low == each.high and problem.is_on_inputs(each)]
        matrix, totals = np.zeros((len(equalities), len(self.factors))), np.zeros(len(equalities))
        for row, each in enumerate(equalities):
            terms = each.expression.terms
            matrix[row, [problem.input_indices[name] for name in terms]] = list(terms.values())
            totals[row] = each.low - each.expression.constant
        if region and self.keeps_relations:
            weights = np.where(abs(region.relations) > 1e-6 * abs(region.relations).max(axis=0), region.relations, 0)
            relations = np.zeros((weights.shape[1], len(self.factors)))
            relations[:, region.columns] = weights.T / region.std
            totals = np.append(totals, relations[:, region.columns] @ region.mean)
            matrix = np.vstack([matrix, relations])
        fixed = np.nan_to_num(self.typical)
        fixed[self.numbers] = 0
        totals, matrix = totals - matrix @ fixed, matrix[:, self.numbers]
        norms = np.linalg.norm(matrix * self.width, axis=1)
        return matrix[norms > 0] / norms[norms > 0, None], totals[norms > 0] / norms[norms > 0]

    @cached
    def _importance(self) -> Array:
        """Each factor's largest share of the responses that are named, or infinity if it is named itself."""
        problem, space = self.problem, self.problem.space
        is_named = np.array([name in problem.named for name in space.responses])
        for i, ends in enumerate(space.bound_names):
            is_named[i] |= not problem.named.isdisjoint(ends)
        importance = space.rough_shares[:, is_named].max(axis=1, initial=0)
        importance[list(problem.input_indices.values())] = np.inf
        return np.asarray(importance)
