"""A split made real: the parts of the rows that train, and the parts that test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from rbfstudio.core.geometry import row_keys
from rbfstudio.data.examples import Examples, Target
from rbfstudio.data.fields import Field, refuse_infinity, values_of
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, counted, listening, quoted, warn
from rbfstudio.model.repeats import Repeats
from rbfstudio.model.splits import FOLDS, SHARE, Split
from rbfstudio.plugin.types import Array

FEWEST_TO_HOLD_OUT = 20
ENOUGH_FOR_ONE_FOLD = 2500


@dataclass(frozen=True, eq=False)
class Folds:
    """The folds from 0 to `tested` − 1 are held out in turn; in a `forward` split only those before one train for it.

    `fold` and `groups` have a number for each of `examples`; rows of one group are not independent. With `test`, all
    of `examples` train. `where` names the held-out rows, and `how` tells how they were chosen.
    """

    examples: Examples
    fold: Array
    groups: Array
    tested: int
    where: str = ""
    how: str = ""
    forward: bool = False
    repetitive: bool = False
    test: Examples | None = None

    def parts(self) -> Iterator[tuple[Examples, Examples, Array]]:
        """For each fold, the rows that train, the rows that test, and the groups of those."""
        if self.test is not None:
            yield self.examples, self.test, np.arange(len(self.test))
            return
        for fold in range(self.tested):
            held = self.fold == fold
            yield (
                self.examples.take(self.fold < fold if self.forward else ~held),
                self.examples.take(held),
                self.groups[held],
            )


def divide(examples: Examples, split: Split, seed: int, table: Table | None = None) -> Folds:
    """`table` is where `examples` came from, and holds the column of times or groups."""
    groups = _repeats(examples)
    distinct = int(groups.max()) + 1
    folds = Folds(examples, np.zeros(len(examples), np.intp), groups, 0, repetitive=distinct < len(examples) / 2)
    if split.test is not None:
        return _on_file(folds, split.test)
    if split.time:
        folds = _in_order(folds, split, table)
    elif split.group:
        groups = _linked(np.unique(_column(examples, table, split.group), return_inverse=True)[1], groups)
        if (count := int(groups.max()) + 1) < (split.folds or 2):
            raise StudioError(f"'{split.group}' makes {counted(count, 'group')}: too few for {split.folds or 2} folds.")
        dealt = _dealt(replace(folds, groups=groups), split.folds or min(FOLDS, count), split.hold_out, seed)
        folds = replace(dealt, where=f"held-out groups of '{split.group}'")
    elif split.settings():
        if distinct < max(split.folds or 0, 4):
            raise StudioError(f"Only {distinct} rows have different inputs: too few for {split}.")
        folds = _dealt(folds, split.folds or 0, split.hold_out, seed)
    elif distinct >= FEWEST_TO_HOLD_OUT:
        folds = _dealt(folds, FOLDS, SHARE if distinct >= ENOUGH_FOR_ONE_FOLD else None, seed)
    for fold in range(folds.tested):
        if not (folds.fold == fold).any() or (folds.fold < fold if folds.forward else folds.fold != fold).sum() < 2:
            raise StudioError(f"The split ({split}) leaves a part with too few rows. Choose another.")
    return folds


def known_truth(table: Table, target: Target) -> tuple[Array, Array]:
    """The places of the rows that have the target, and their truth. A class that `target` lacks is −1."""
    truth = values_of(table, target.fields)
    refuse_infinity(truth, target.names)
    known = ~np.isnan(truth).any(axis=1)
    if target.labels:  # A class that the model has never seen is a wrong answer, and no gap.
        known = table.frame[table.column(target.names[0]).name].is_not_null().to_numpy()
        truth = np.nan_to_num(truth[:, 0], nan=-1).astype(np.intp)
    if not known.any():
        raise StudioError(f"No row has a value for {quoted(target.names)}, so there is nothing to score.")
    if not known.all():
        warn(f"Left out {counted(int((~known).sum()), 'row')} with no {quoted(target.names)}.")
    return np.flatnonzero(known), truth[known]


def _repeats(examples: Examples) -> Array:
    """A number for each row, the same for rows that stay together because they have the same inputs."""
    found = Repeats.of(examples)
    # Twenty rows whose targets differ are separate observations. Over a tenth of the rows would swamp a fold.
    apart = found.mixed & (found.sizes >= 20)
    # So are all the rows of a table that is made of such cells, however the few happen to fall.
    apart |= found.sizes.mean() >= 8 and found.sizes[found.mixed].sum() > len(examples) / 4
    if len(found.sizes) >= FEWEST_TO_HOLD_OUT:
        apart |= found.sizes > max(20, len(examples) / 10)
    group = np.where(apart[found.group], len(found.sizes) + np.arange(len(examples)), found.group)
    return np.unique(group, return_inverse=True)[1]


def _dealt(folds: Folds, count: int, share: float | None, seed: int) -> Folds:
    """Deal the groups by size and then by target, so that each fold gets its part of each class or range of values."""
    fraction, examples = Fraction(float(share or 0)).limit_denominator(100), folds.examples
    hands = fraction.denominator if share else count
    _, first, sizes = np.unique(folds.groups, return_index=True, return_counts=True)
    rng = np.random.default_rng(seed)
    target = examples.truth.reshape(len(examples), -1)[first, 0]
    order = np.lexsort((rng.random(len(first)), target, -np.log2(sizes).astype(int)))
    rounds = np.tile(np.arange(hands), (-(-len(first) // hands), 1))
    if not examples.target.labels:
        rounds[: len(first) // hands] = rng.permuted(rounds, axis=1)[: len(first) // hands]
    hand = np.empty(len(first), np.intp)
    hand[order] = rounds.ravel()[: len(first)]
    fold = hand[folds.groups]
    if not share:
        return replace(folds, fold=fold, tested=count, how=f"Each row was held out once, in {count} folds")
    held = fold * fraction.numerator % hands < fraction.numerator  # Hands at even intervals.
    return replace(folds, fold=np.where(held, 0, -1), tested=1, how=f"{held.sum():,} rows were held out")


def _linked(groups: Array, repeats: Array) -> Array:
    """Groups that share a repeated row become one, unless repeats are so common that few groups would be left."""
    from scipy.sparse import coo_array, csgraph  # Slow to load, and needed only here.

    count, first = int(groups.max()) + 1, np.unique(repeats, return_index=True)[1]
    links = coo_array((np.ones(len(groups)), (groups, groups[first[repeats]])), shape=(count, count))
    left, joined = csgraph.connected_components(links.tocsr(), directed=False)
    return np.asarray(joined[groups]) if left > count / 2 else groups


def _in_order(folds: Folds, split: Split, table: Table | None) -> Folds:
    examples, count = folds.examples, split.folds or 1
    times = _column(examples, table, split.time, ordered=True) if isinstance(split.time, str) else examples.rows
    if not folds.repetitive:
        # A copy of an earlier row, target and all, tells nothing of the future, and would be too easy to predict.
        copies = np.unique(row_keys(np.column_stack([examples.values, examples.truth])), return_inverse=True)[1]
        earliest = np.full(len(times), np.inf)
        np.minimum.at(earliest, copies, times)
        times = earliest[copies]
    shares = np.arange(1, count + 1) / (count + 1) if split.folds else np.array([1 - (split.hold_out or SHARE)])
    starts = np.sort(times)[np.minimum((shares * len(times)).round().astype(int), len(times) - 1)]
    fold = np.searchsorted(starts, times, side="right") - 1
    by = f" by '{split.time}'" if isinstance(split.time, str) else ""
    blocks = f", in {count} blocks," if split.folds else ""
    how = f"The last {counted(int((fold >= 0).sum()), 'row')}{by}{blocks} were predicted from those before"
    return replace(folds, fold=fold, tested=count, where="later rows", how=how, forward=True)


def _column(examples: Examples, table: Table | None, name: str, ordered: bool = False) -> Array:
    if table is None:
        raise StudioError(f"An array has no column '{name}' to split by. Give a table or a frame.")
    column = table.column(name)
    if ordered and column.kind not in ("number", "date"):
        raise StudioError(f"'{column.name}' holds neither dates nor numbers, so it cannot put the rows in order.")
    cells = table.frame[column.name][examples.rows]
    values = Field.of(column, cells).numbers(cells)
    if len(gaps := np.flatnonzero(np.isnan(values))):
        raise StudioError(f"'{column.name}' splits the rows, but has a gap in row {examples.rows[gaps[0]] + 1}.")
    return values


def _on_file(folds: Folds, table: Table) -> Folds:
    examples = folds.examples
    with listening() as heard:
        rows, truth = known_truth(table, examples.target)
        values = values_of(table, examples.fields)[rows]
    if copies := int(np.isin(row_keys(values), row_keys(examples.values)).sum()):
        heard.append(f"{copies:,} of the test rows have the same inputs as a training row.")
    how = " ".join([f"The network was trained on the table, and tested on {counted(len(rows), 'other row')}.", *heard])
    return replace(
        folds, tested=1, where=table.name, how=how, test=replace(examples, values=values, truth=truth, rows=rows)
    )
