"""A split made real: the parts of the rows that train, and the parts that test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import polars as pl

from rbfstudio.core.geometry import row_keys
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.fields import Field, refuse_infinity, values_of
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.inference.missing_codes import blank_codes, codes_note, find_codes
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import extremes
from rbfstudio.data.table import Table
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, counted, listening, quoted, warn
from rbfstudio.evaluation.clumps import find_clumps
from rbfstudio.evaluation.dependence import drifting_column, subject_column
from rbfstudio.evaluation.splits import FOLDS, SHARE, Split
from rbfstudio.plugin.types import Array
from rbfstudio.training.repeats import Repeats

MIN_TO_HOLD_OUT = 5
"""With fewer distinct rows, such as the four of XOR, the others say nothing about one that is left out."""

MIN_FOR_FOLDS = 20
MAX_TO_LEAVE_OUT = 30
"""So many rows or fewer are a small design, which cannot spare a fifth of its runs."""

MAX_FOR_PURE_ERROR = 200
ENOUGH_FOR_ONE_FOLD = 2500
ENOUGH_GROUPS_FOR_ONE_FOLD = 100


@dataclass(frozen=True, eq=False)
class Folds:
    """The folds from 0 to `tested` − 1 are held out in turn; in a `forward` split only those before one train for it.

    `fold` and `groups` have a number for each of `dataset`; rows of one group are not independent. With `test`, all
    of `dataset` train. `where` names the held-out rows, and `how` tells how they were chosen.
    `by_clump` is a second split, for rows that come in clumps. `pure_error` is that of a small design's repeated runs.
    """

    dataset: Dataset
    fold: Array
    groups: Array
    tested: int
    where: str = ""
    how: str = ""
    forward: bool = False
    repetitive: bool = False
    test: Dataset | None = None
    by_clump: "Folds | None" = None
    pure_error: Array | None = None

    def parts(self) -> Iterator[tuple[Dataset, Dataset, Array]]:
        """For each fold, the rows that train, the rows that test, and the groups of those."""
        if self.test is not None:
            yield self.dataset, self.test, np.arange(len(self.test))
            return
        for fold in range(self.tested):
            held = self.fold == fold
            yield (
                self.dataset.take(self.fold < fold if self.forward else ~held),
                self.dataset.take(held),
                self.groups[held],
            )


@fork_safe
def divide(dataset: Dataset, split: Split, seed: int, thorough: bool = False) -> Folds:
    """Make the split that is asked for, or else the one that suits the rows.

    A `thorough` automatic split uses several folds even on a table that is large enough for one.
    """
    groups = _repeats(dataset)
    distinct = int(groups.max()) + 1
    folds = Folds(dataset, np.zeros(len(dataset), np.intp), groups, 0, repetitive=distinct < len(dataset) / 2)
    once = distinct >= ENOUGH_FOR_ONE_FOLD and not thorough
    if split.test is not None:
        return _on_file(folds, split.test)
    if split.time:
        name = split.time if isinstance(split.time, str) else None
        times = _column(dataset, name, ordered=True) if name else dataset.rows
        blocks = split.folds or 1
        shares = np.arange(1, blocks + 1) / (blocks + 1) if split.folds else np.array([1 - (split.hold_out or SHARE)])
        folds = _in_order(folds, name, times, shares)
    elif split.group:
        groups = _linked(np.unique(_column(dataset, split.group), return_inverse=True)[1], groups)
        if (count := int(groups.max()) + 1) < (split.folds or 2):
            raise StudioError(f"'{split.group}' makes {counted(count, 'group')}: too few for {split.folds or 2} folds.")
        folds = _by_group(folds, groups, split.folds, split.hold_out, seed, f"held-out groups of '{split.group}'")
    elif subjects := subject_column(dataset):
        name, groups = subjects[0], _linked(subjects[1], groups)
        share = split.hold_out if split.settings() else _share_of_groups(groups, once)
        folds = _by_group(folds, groups, split.folds, share, seed, f"held-out groups of '{name}'")
        folds = replace(folds, how=f"The rows of each '{name}' stayed together. {folds.how}")
    elif split.settings():
        if distinct < max(split.folds or 0, 4):
            raise StudioError(f"Only {distinct} rows have different inputs: too few for {split}.")
        folds = _dealt(folds, split.folds or 0, split.hold_out, seed)
    elif distinct >= MIN_TO_HOLD_OUT:
        folds = _automatic(folds, once, seed)
    if not _is_sound(folds):
        raise StudioError(f"The split ({split}) leaves a part with too few rows. Choose another.")
    return replace(folds, pure_error=_pure_error(dataset))


def _automatic(folds: Folds, once: bool, seed: int) -> Folds:
    """The split for rows that name no subject. With `once`, one part is held out, and not each in turn."""
    dataset, distinct = folds.dataset, int(folds.groups.max()) + 1
    if drift := drifting_column(dataset):
        # The later half in blocks: one block of a short series may be calm or wild by luck.
        shares = np.array([1 - SHARE]) if once else 0.5 + np.arange(FOLDS) / (2 * FOLDS)
        for later in (_in_order(folds, *drift, shares), _in_order(folds, *drift, shares[-1:])):
            if _is_sound(later):
                return replace(later, how=f"The target drifts in time. {later.how}")
    if distinct < MIN_FOR_FOLDS or len(dataset) <= MAX_TO_LEAVE_OUT:
        repeats = ", with its repeats" if distinct < len(dataset) else ""
        return replace(folds, fold=folds.groups, tested=distinct, how=f"Each row was left out in turn{repeats}")
    dealt = _dealt(folds, FOLDS, SHARE if once else None, seed)
    if (clumps := find_clumps(dataset)) is None:
        return dealt
    by_clump = _by_group(folds, clumps, None, _share_of_groups(clumps, once), seed, "new clumps of rows")
    how = (
        f"The rows come in {int(clumps.max()) + 1:,} clumps of near copies, and the second score holds whole clumps out"
    )
    return replace(dealt, by_clump=replace(by_clump, how=how))


def _by_group(folds: Folds, groups: Array, count: int | None, share: float | None, seed: int, where: str) -> Folds:
    count = min(count or FOLDS, int(groups.max()) + 1)
    return replace(_dealt(replace(folds, groups=groups), count, share, seed), where=where)


def _share_of_groups(groups: Array, once: bool) -> float | None:
    return SHARE if once and groups.max() + 1 >= ENOUGH_GROUPS_FOR_ONE_FOLD else None


def _is_sound(folds: Folds) -> bool:
    """Whether every fold has a row to test on, and two to train on."""
    return all(
        (folds.fold == fold).any() and (folds.fold < fold if folds.forward else folds.fold != fold).sum() >= 2
        for fold in range(folds.tested)
    )


def _pure_error(dataset: Dataset) -> Array | None:
    """The pooled standard deviation of each target among runs with the same inputs, which no model can beat."""
    if dataset.target.labels or len(dataset) > MAX_FOR_PURE_ERROR:
        return None
    repeats = Repeats.of(dataset)
    if not repeats.mixed.any():
        return None
    means = np.column_stack([np.bincount(repeats.group, truth) / repeats.sizes for truth in dataset.truth.T])
    squares = np.square(dataset.truth - means[repeats.group]).sum(axis=0)
    return np.asarray(np.sqrt(squares / (len(dataset) - len(repeats.sizes))))


def known_truth(table: Table, target: Target) -> tuple[Array, Array]:
    """The places of the rows that have the target, and their truth. A class that `target` lacks is −1."""
    truth = values_of(table, target.fields)
    refuse_infinity(truth, target.names)
    if not target.labels:
        truth = _without_new_codes(truth, target)
    known = ~np.isnan(truth).any(axis=1)
    if target.labels:  # A class that the model has never seen is a wrong answer, and no gap.
        cells = table.frame[table.column(target.names[0]).name]
        known |= target.fields[0].unplaced(cells, pl.Series(np.isnan(truth[:, 0]))).to_numpy()
        truth = np.nan_to_num(truth[:, 0], nan=-1).astype(np.intp)
    if not known.any():
        raise StudioError(f"No row has a value for {quoted(target.names)}, so there is nothing to score.")
    if not known.all():
        warn(f"Left out {counted(int((~known).sum()), 'row')} with no {quoted(target.names)}.")
    return np.flatnonzero(known), truth[known]


def _without_new_codes(truth: Array, target: Target) -> Array:
    """Rows to score on may have codes for a missing target that the training rows did not."""
    low, high = extremes(truth) if len(truth) else (np.zeros(len(target.names)),) * 2
    searched = [i for i, field in enumerate(target.fields) if "missing-codes" not in field.column_format.literal]
    codes = find_codes(((i, low[i], high[i]) for i in searched), lambda i: truth[:, i])
    for i, own in codes.items():
        warn(codes_note(target.names[i], own, int(np.isin(truth[:, i], own).sum())))
    return blank_codes(truth, codes)


def _repeats(dataset: Dataset) -> Array:
    """A number for each row, the same for rows that stay together because they have the same inputs."""
    found = Repeats.of(dataset)
    # Twenty rows whose targets differ are separate observations. Over a tenth of the rows would swamp a fold.
    apart = found.mixed & (found.sizes >= 20)
    # So are all the rows of a table that is made of such cells, however the few happen to fall.
    apart |= found.sizes.mean() >= 8 and found.sizes[found.mixed].sum() > len(dataset) / 4
    if len(found.sizes) >= MIN_FOR_FOLDS:
        apart |= found.sizes > max(20, len(dataset) / 10)
    group = np.where(apart[found.group], len(found.sizes) + np.arange(len(dataset)), found.group)
    return np.unique(group, return_inverse=True)[1]


def _dealt(folds: Folds, count: int, share: float | None, seed: int) -> Folds:
    """Deal the groups by size and then by target, so that each fold gets its part of each class or range of values."""
    fraction, dataset = Fraction(float(share or 0)).limit_denominator(100), folds.dataset
    hands = fraction.denominator if share else count
    _, first, sizes = np.unique(folds.groups, return_index=True, return_counts=True)
    rng = np.random.default_rng(seed)
    target = dataset.truth.reshape(len(dataset), -1)[first, 0]
    order = np.lexsort((rng.random(len(first)), target, -np.log2(sizes).astype(int)))
    rounds = np.tile(np.arange(hands), (-(-len(first) // hands), 1))
    if not dataset.target.labels:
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


def _in_order(folds: Folds, name: str | None, times: Array, shares: Array) -> Folds:
    """A block of rows starts at each of these `shares` of the way through the `times` of the column `name`."""
    dataset, count = folds.dataset, len(shares)
    if not folds.repetitive:
        # A copy of an earlier row, target and all, tells nothing of the future, and would be too easy to predict.
        copies = np.unique(row_keys(np.column_stack([dataset.values, dataset.truth])), return_inverse=True)[1]
        earliest = np.full(len(times), np.inf)
        np.minimum.at(earliest, copies, times)
        times = earliest[copies]
    starts = np.sort(times)[np.minimum((shares * len(times)).round().astype(int), len(times) - 1)]
    fold = np.searchsorted(starts, times, side="right") - 1
    by = f" by '{name}'" if name else ""
    blocks = f", in {count} blocks," if count > 1 else ""
    how = f"The last {counted(int((fold >= 0).sum()), 'row')}{by}{blocks} were predicted from those before"
    return replace(folds, fold=fold, tested=count, where="later rows", how=how, forward=True)


def _column(dataset: Dataset, name: str, ordered: bool = False) -> Array:
    if (table := dataset.table) is None:
        raise StudioError(f"An array has no column '{name}' to split by. Give a table or a frame.")
    column = table.column(name)
    if ordered and column.kind not in ("number", "date"):
        raise StudioError(f"'{column.name}' holds neither dates nor numbers, so it cannot put the rows in order.")
    cells = table.frame[column.name][dataset.rows]
    values = Field.of(column, cells).numbers(cells)
    if ordered and len(gaps := np.flatnonzero(np.isnan(values))):
        raise StudioError(f"'{column.name}' splits the rows, but has a gap in row {dataset.rows[gaps[0]] + 1}.")
    return values


def _on_file(folds: Folds, table: Table) -> Folds:
    dataset = folds.dataset
    with listening() as heard:
        rows, truth = known_truth(table, dataset.target)
        values = values_of(table, dataset.fields)[rows]
    heard = [note.public if isinstance(note, Note) else note for note in heard]  # The score goes into reports.
    if copies := int(np.isin(row_keys(values), row_keys(dataset.values)).sum()):
        heard.append(f"{copies:,} of the test rows have the same inputs as a training row.")
    how = " ".join([f"The network was trained on the table, and tested on {counted(len(rows), 'other row')}.", *heard])
    return replace(
        folds, tested=1, where=table.name, how=how, test=replace(dataset, values=values, truth=truth, rows=rows)
    )
