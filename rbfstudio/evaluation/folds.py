"""Assigning rows to folds, for the split that the user asked for or one that suits the data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from rbfstudio.core.geometry import hash_rows, is_among
from rbfstudio.data.dataset import Dataset
from rbfstudio.data.fields import Field, extract_values
from rbfstudio.data.forks import fork_safe
from rbfstudio.data.notes import Note
from rbfstudio.data.table import Table
from rbfstudio.errors import StudioError, collecting_warnings, counted
from rbfstudio.evaluation.splits import DEFAULT_FOLDS, DEFAULT_HOLD_OUT, Split
from rbfstudio.evaluation.structure.clumps import find_clumps
from rbfstudio.evaluation.structure.dependence import find_drift_column, find_subject_column
from rbfstudio.evaluation.structure.pure_error import compute_pure_error
from rbfstudio.evaluation.true_values import apply_weights, read_y_true
from rbfstudio.plugin.types import Array
from rbfstudio.training.repeats import Repeats

_MIN_ROWS_TO_HOLD_OUT = 5
"""With fewer distinct rows, such as the four of XOR, the others say nothing about one that is left out."""

_MIN_ROWS_FOR_FOLDS = 20
_MAX_LEAVE_ONE_OUT_ROWS = 30
"""Leave-one-out is used below the first number of distinct rows, and up to the second number of rows.

Such a small experiment cannot spare a fifth of its runs.
"""

_MIN_ROWS_FOR_ONE_FOLD = 2000
_MIN_GROUPS_FOR_ONE_FOLD = 100
"""With so many distinct rows, and groups if there are any, a single hold-out replaces k-fold cross-validation."""

_MIN_RARE_ROWS_FOR_ONE_FOLD = 100
"""With fewer rows outside the commonest class, a fifth of them says too little about how many are caught."""

_MIN_ROWS_FOR_CHOSEN_SPLIT = 4
"""A random split that the user asks for needs this many distinct rows."""

_MANY_REPEATS = 20
"""So many rows with the same inputs and differing targets are separate observations, not copies."""

_MIN_MEAN_REPEATS, _MIN_MIXED_SHARE = 8, 0.25
"""All rows are separate observations if inputs repeat this often on average, and targets differ in this share."""

_MIN_GROUPS_PER_TABLE = 10
"""A group of repeats that is larger than the table divided by this would dominate its fold, so it is split up."""


@dataclass(frozen=True, eq=False)
class Folds:
    """The assignment of a dataset's rows to folds.

    Attributes
    ----------
    fold
        Each row's fold. A row in fold −1 is only trained on.
    groups
        Each row's group. The rows of one group are not independent.
    n_tested
        The folds from 0 to `n_tested` − 1 are held out in turn.
    where, how
        Text for the user: a name for the held-out rows, and how they were chosen.
    forward
        Whether each fold is predicted from the earlier folds alone, as for a time series.
    repetitive
        Whether most rows repeat the inputs of another row.
    test
        A separate test set. With one, all of `dataset` is trained on.
    by_clump
        A second split that holds out whole clumps, if the rows form any.
    pure_error
        Each target's standard deviation among the repeated runs of a small experiment.
    n_seen
        The number of rows of `test` that have the same inputs as a training row.
    """

    dataset: Dataset
    fold: Array
    groups: Array
    n_tested: int
    where: str = ""
    how: str = ""
    forward: bool = False
    repetitive: bool = False
    test: Dataset | None = None
    by_clump: "Folds | None" = None
    pure_error: Array | None = None
    n_seen: int = 0

    def iter_parts(self) -> Iterator[tuple[Dataset, Dataset, Array]]:
        """Yield the parts of each fold in turn."""
        return map(self.take_parts, range(self.n_tested))

    def take_parts(self, fold: int) -> tuple[Dataset, Dataset, Array]:
        """Return one fold's training rows, its test rows, and the groups of the test rows."""
        if self.test is not None:
            return self.dataset, self.test, np.arange(len(self.test))
        is_held_out = self.fold == fold
        is_training = self.fold < fold if self.forward else ~is_held_out
        return self.dataset.take(is_training), self.dataset.take(is_held_out), self.groups[is_held_out]


@fork_safe
def make_folds(dataset: Dataset, split: Split, seed: int, thorough: bool = False) -> Folds:
    """Assign the rows to folds. Rows with the same inputs normally stay together.

    Parameters
    ----------
    split
        The split that the user asked for. If nothing is set, one is chosen to suit the rows.
    seed
        The seed of the random assignment.
    thorough
        Whether an automatic split uses several folds even on a table that is large enough for a single hold-out.

    Returns
    -------
    The folds. None of them is tested if the table has too few distinct rows.
    """
    groups = _group_repeated_rows(dataset)
    n_distinct = int(groups.max()) + 1
    folds = Folds(dataset, np.zeros(len(dataset), np.intp), groups, 0, repetitive=n_distinct < len(dataset) / 2)
    single_hold_out = n_distinct >= _MIN_ROWS_FOR_ONE_FOLD and not thorough and not _has_few_rare_rows(dataset)
    if split.test is not None:
        return _use_test_table(folds, split.test)
    if split.time:
        name = split.time if isinstance(split.time, str) else None
        times = _read_split_column(dataset, name, ordered=True) if name else dataset.rows
        if split.folds:
            shares = np.arange(1, split.folds + 1) / (split.folds + 1)
        else:
            shares = np.array([1 - (split.hold_out or DEFAULT_HOLD_OUT)])
        folds = _split_by_time(folds, name, times, shares)
    elif split.group:
        groups = _merge_linked_groups(
            np.unique(_read_split_column(dataset, split.group), return_inverse=True)[1], groups
        )
        n_groups, min_groups = int(groups.max()) + 1, split.folds or 2
        if n_groups < min_groups:
            raise StudioError(f"'{split.group}' makes {counted(n_groups, 'group')}: too few for {min_groups} folds.")
        folds = _split_by_group(folds, groups, split.folds, split.hold_out, seed, f"held-out groups of '{split.group}'")
    elif subjects := find_subject_column(dataset):
        name, subject_numbers = subjects
        groups = _merge_linked_groups(subject_numbers, groups)
        share = split.hold_out if split.settings() else _choose_group_share(groups, single_hold_out)
        folds = _split_by_group(folds, groups, split.folds, share, seed, f"held-out groups of '{name}'")
        folds = replace(folds, how=f"The rows of each '{name}' stayed together. {folds.how}")
    elif split.settings():
        if n_distinct < max(split.folds or 0, _MIN_ROWS_FOR_CHOSEN_SPLIT):
            raise StudioError(f"Only {n_distinct} rows have different inputs: too few for {split}.")
        folds = _split_stratified(folds, split.folds or 0, split.hold_out, seed)
    elif n_distinct >= _MIN_ROWS_TO_HOLD_OUT:
        folds = _split_automatically(folds, single_hold_out, seed)
    if not _has_enough_rows(folds):
        raise StudioError(f"The split ({split}) leaves a part with too few rows. Choose another.")
    return replace(folds, pure_error=compute_pure_error(dataset))


def _has_few_rare_rows(dataset: Dataset) -> bool:
    """Return whether nearly all the rows are of one class."""
    if not dataset.target.labels:
        return False
    return bool(len(dataset) - np.bincount(dataset.y_true).max() < _MIN_RARE_ROWS_FOR_ONE_FOLD)


def _split_automatically(folds: Folds, single_hold_out: bool, seed: int) -> Folds:
    """Choose a split for rows with no subject column: by time, leave-one-out, or stratified."""
    dataset, n_distinct = folds.dataset, int(folds.groups.max()) + 1
    if drift := find_drift_column(dataset):
        # The later half is tested in several blocks, because one block of a short series may be easy or hard by luck.
        shares = (
            np.array([1 - DEFAULT_HOLD_OUT])
            if single_hold_out
            else 0.5 + np.arange(DEFAULT_FOLDS) / (2 * DEFAULT_FOLDS)
        )
        for later in (_split_by_time(folds, *drift, shares), _split_by_time(folds, *drift, shares[-1:])):
            if _has_enough_rows(later):
                return replace(later, how=f"The target drifts in time. {later.how}")
    if n_distinct < _MIN_ROWS_FOR_FOLDS or len(dataset) <= _MAX_LEAVE_ONE_OUT_ROWS:
        repeats = ", with its repeats" if n_distinct < len(dataset) else ""
        return replace(folds, fold=folds.groups, n_tested=n_distinct, how=f"Each row was left out in turn{repeats}")
    stratified = _split_stratified(folds, DEFAULT_FOLDS, DEFAULT_HOLD_OUT if single_hold_out else None, seed)
    clumps = find_clumps(dataset)
    if clumps is None:
        return stratified
    by_clump = _split_by_group(
        folds, clumps, None, _choose_group_share(clumps, single_hold_out), seed, "new clumps of rows"
    )
    n_clumps = int(clumps.max()) + 1
    how = f"The rows come in {n_clumps:,} clumps of near copies, and the second score holds whole clumps out"
    return replace(stratified, by_clump=replace(by_clump, how=how))


def _split_by_group(
    folds: Folds, groups: Array, n_folds: int | None, share: float | None, seed: int, where: str
) -> Folds:
    """Make a stratified split that keeps each of these groups whole."""
    n_folds = min(n_folds or DEFAULT_FOLDS, int(groups.max()) + 1)
    return replace(_split_stratified(replace(folds, groups=groups), n_folds, share, seed), where=where)


def _choose_group_share(groups: Array, single_hold_out: bool) -> float | None:
    """Return the share of the groups to hold out, or None if they need k-fold cross-validation."""
    return DEFAULT_HOLD_OUT if single_hold_out and groups.max() + 1 >= _MIN_GROUPS_FOR_ONE_FOLD else None


def _has_enough_rows(folds: Folds) -> bool:
    """Return whether every fold has a row to test on, and two to train on."""
    for fold in range(folds.n_tested):
        is_held_out = folds.fold == fold
        is_training = folds.fold < fold if folds.forward else ~is_held_out
        if not is_held_out.any() or is_training.sum() < 2:
            return False
    return True


def _group_repeated_rows(dataset: Dataset) -> Array:
    """Return a group number for each row, shared by rows that must stay together because their inputs are equal."""
    repeats = Repeats.from_dataset(dataset)
    n_rows = len(dataset)
    is_split_up = repeats.has_mixed_targets & (repeats.sizes >= _MANY_REPEATS)
    if (
        repeats.sizes.mean() >= _MIN_MEAN_REPEATS
        and repeats.sizes[repeats.has_mixed_targets].sum() > _MIN_MIXED_SHARE * n_rows
    ):
        is_split_up[:] = True
    if len(repeats.sizes) >= _MIN_ROWS_FOR_FOLDS:
        is_split_up |= repeats.sizes > max(_MANY_REPEATS, n_rows / _MIN_GROUPS_PER_TABLE)
    groups = np.where(is_split_up[repeats.group], len(repeats.sizes) + np.arange(n_rows), repeats.group)
    return np.unique(groups, return_inverse=True)[1]


def _split_stratified(folds: Folds, n_folds: int, share: float | None, seed: int) -> Folds:
    """Make `n_folds` stratified folds, or one hold-out with this `share` of the groups.

    The groups are sorted by size and then by target, and go to bins in rotation, so that each bin gets its part of
    each class or range of values. A bin is a fold. For a share p/q, there are q bins and p of them are held out.
    """
    dataset = folds.dataset
    fraction = Fraction(float(share or 0)).limit_denominator(100)
    n_bins = fraction.denominator if share else n_folds
    _, first_rows, sizes = np.unique(folds.groups, return_index=True, return_counts=True)
    n_groups = len(first_rows)
    rng = np.random.default_rng(seed)
    target = dataset.y_true.reshape(len(dataset), -1)[first_rows, 0]
    order = np.lexsort((rng.random(n_groups), target, -np.log2(sizes).astype(int)))
    rounds = np.tile(np.arange(n_bins), (math.ceil(n_groups / n_bins), 1))
    if not dataset.target.labels:
        # Without shuffling, the first bin would get the lowest target of every round.
        n_full_rounds = n_groups // n_bins
        rounds[:n_full_rounds] = rng.permuted(rounds, axis=1)[:n_full_rounds]
    group_bins = np.empty(n_groups, np.intp)
    group_bins[order] = rounds.ravel()[:n_groups]
    bins = group_bins[folds.groups]
    if not share:
        return replace(folds, fold=bins, n_tested=n_folds, how=f"Each row was held out once, in {n_folds} folds")
    is_held_out = bins * fraction.numerator % n_bins < fraction.numerator  # This picks evenly spaced bins.
    how = f"{is_held_out.sum():,} rows were held out"
    return replace(folds, fold=np.where(is_held_out, 0, -1), n_tested=1, how=how)


def _merge_linked_groups(groups: Array, repeats: Array) -> Array:
    """Merge groups that share a repeated row, unless that would leave half of the groups or fewer."""
    from scipy.sparse import coo_array, csgraph  # SciPy is slow to load, and needed only here.

    n_groups, first_rows = int(groups.max()) + 1, np.unique(repeats, return_index=True)[1]
    links = coo_array((np.ones(len(groups)), (groups, groups[first_rows[repeats]])), shape=(n_groups, n_groups))
    n_merged, merged = csgraph.connected_components(links.tocsr(), directed=False)
    return np.asarray(merged[groups]) if n_merged > n_groups / 2 else groups


def _split_by_time(folds: Folds, name: str | None, times: Array, shares: Array) -> Folds:
    """Make a forward split, with a test block starting at each of these `shares` of the sorted `times`.

    `name` is the time column, or None for the rows' own order.
    """
    dataset, n_blocks = folds.dataset, len(shares)
    if not folds.repetitive:
        # A copy of an earlier row, target and all, tells nothing of the future, and would be too easy to predict.
        copies = np.unique(hash_rows(np.column_stack([dataset.values, dataset.y_true])), return_inverse=True)[1]
        earliest = np.full(len(times), np.inf)
        np.minimum.at(earliest, copies, times)
        times = earliest[copies]
    starts = np.sort(times)[np.minimum((shares * len(times)).round().astype(int), len(times) - 1)]
    fold = np.searchsorted(starts, times, side="right") - 1
    by = f" by '{name}'" if name else ""
    blocks = f", in {n_blocks} blocks," if n_blocks > 1 else ""
    how = f"The last {counted(int((fold >= 0).sum()), 'row')}{by}{blocks} were predicted from those before"
    return replace(folds, fold=fold, n_tested=n_blocks, where="later rows", how=how, forward=True)


def _read_split_column(dataset: Dataset, name: str, ordered: bool = False) -> Array:
    """Read a column to split by, as numbers. An `ordered` one needs a number or date in every row."""
    if (table := dataset.table) is None:
        raise StudioError(f"An array has no column '{name}' to split by. Give a table or a frame.")
    column = table.column(name)
    if ordered and column.kind not in ("number", "date"):
        raise StudioError(f"'{column.name}' holds neither dates nor numbers, so it cannot put the rows in order.")
    cells = table.frame[column.name][dataset.rows]
    values = Field.from_column(column, cells).to_numbers(cells)
    if ordered and np.isnan(values).any():
        row = dataset.rows[np.isnan(values).argmax()] + 1
        raise StudioError(f"Cannot put the rows in order by '{column.name}': it has a missing value in row {row}.")
    return values


def _use_test_table(folds: Folds, table: Table) -> Folds:
    """Make a split that trains on all the rows, and tests on another table."""
    dataset = folds.dataset
    with collecting_warnings() as warnings:
        rows, y_true = read_y_true(table, dataset.target)
        weight_names = dataset.table.names("weight") if dataset.table else []
        weight_name = next((name for name in weight_names if name in table.frame.columns), None)
        rows, y_true, weights = apply_weights(table, weight_name, rows, y_true)
        values = extract_values(table, dataset.fields)[rows]
    # The score goes into reports, so each note takes its public form.
    warnings = [note.public if isinstance(note, Note) else note for note in warnings]
    n_copies = int(is_among(hash_rows(values), hash_rows(dataset.values)).sum())
    if n_copies:
        warnings.append(f"{n_copies:,} of the test rows have the same inputs as a training row.")
    if dataset.weights is not None and weights is None:
        warnings.append("The test rows have no column of weights, so they count equally.")
    summary = f"The network was trained on the table, and tested on {counted(len(rows), 'other row')}."
    test = replace(dataset, values=values, y_true=y_true, rows=rows, weights=weights)
    return replace(folds, n_tested=1, where=table.name, how=" ".join([summary, *warnings]), test=test, n_seen=n_copies)
