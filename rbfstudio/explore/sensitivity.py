"""Sobol shares: how much of the variance of a response each input causes, alone and with the others.

A and B are two samples of settings, with every input drawn independently. Aᵢ is A with column i taken from B. With the
predictions f centred, and V their variance (Saltelli's and Jansen's estimators):

    firstᵢ  = mean(f(B) · (f(Aᵢ) − f(A))) / V
    totalᵢ  = mean((f(Aᵢ) − f(A))²) / 2V
    pairᵢⱼ  = mean(f(B) · (f(Aᵢⱼ) − f(Aᵢ) − f(Aⱼ) + f(A))) / V
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from rbfstudio.data.notes import Note
from rbfstudio.errors import listed
from rbfstudio.evaluation.trials import format_columns
from rbfstudio.explore.space import Space
from rbfstudio.plugin.step import Step, Steps
from rbfstudio.plugin.types import Array

MIN_NOTABLE_SHARE = 0.005
"""A smaller share than this is too small to mention."""

_LEADING_COLUMNS, _LEADING_ROWS = 12, 4096
"""This many of the most important columns are measured on this many settings."""

_MAX_NARROW_COLUMNS = 30
"""A wider table is slow to predict, so its leading columns and their pairs get half as many."""

_MAX_SAMPLE_CELLS = 10_000_000
"""With thousands of columns the settings are halved again, until they hold no more numbers than this."""

_MINOR_COLUMNS, _MINOR_ROWS, _TRAILING_ROWS = 100, 256, 16
"""The columns after them, up to this rank, get fewer, and the rest fewer still. A small share has a small error."""

_PAIRED_COLUMNS, _PAIR_SAMPLES = 10, 16
"""The pairs among this many columns share as many predictions as this many leading columns would take."""

_STRONG_CORRELATION, _CHANCE_STDS = 0.6, 3.0
"""A correlation is strong above this, if it is also this many standard errors from 0."""

_MAX_SHOWN_PAIRS = 5

_MIN_RELATIVE_STD = 1e-13
"""A response whose standard deviation is less than this share of its size is constant."""


@dataclass(frozen=True)
class Sensitivity:
    """The shares of one response's variance, each from 0 to 1.

    Attributes
    ----------
    response
        The target, or the probability, such as `P(bad)`.
    first
        By column, the share that it causes on its own. The most important column is first.
    total
        By column, that share together with all its interactions.
    pairs
        By (column, later column), the share that the two cause together beyond their own, with the strongest first.
        A wide table has only the pairs among the ten columns that interact most.
    correlated
        By (column, later column), the strong correlations in the training rows, which the shares ignore.
    notes
        What to beware of, as sentences.
    """

    response: str
    first: dict[str, float]
    total: dict[str, float]
    pairs: dict[tuple[str, str], float]
    correlated: dict[tuple[str, str], float]
    notes: tuple[Note, ...]

    @property
    def strongest_pairs(self) -> dict[tuple[str, str], float]:
        """The few pairs that are worth mentioning."""
        return {
            pair: share for pair, share in list(self.pairs.items())[:_MAX_SHOWN_PAIRS] if share >= MIN_NOTABLE_SHARE
        }

    def __str__(self) -> str:
        return "\n\n".join([self.format_tables(), *self.notes])

    def format_tables(self) -> str:
        """Format the shares, and any strong pairs, as tables of text."""
        shares = [(name, f"{self.first[name]:.1%}", f"{total:.1%}") for name, total in self.total.items()]
        tables = [format_columns([(f"share of {self.response}", "first", "total"), *shares])]
        if pairs := [(" × ".join(pair), f"{share:.1%}") for pair, share in self.strongest_pairs.items()]:
            tables.append(format_columns([("pair", "together"), *pairs]))
        return "\n\n".join(tables)

    def to_frame(self) -> pl.DataFrame:
        """Return `column`, `first` and `total`, with a row for each input."""
        rows = [(name, self.first[name], total) for name, total in self.total.items()]
        return pl.DataFrame(rows, {"column": pl.String, "first": pl.Float64, "total": pl.Float64}, orient="row")

    def pairs_to_frame(self) -> pl.DataFrame:
        """Return `column`, `other` and `share`, with a row for each pair."""
        rows = [(*pair, share) for pair, share in self.pairs.items()]
        return pl.DataFrame(rows, {"column": pl.String, "other": pl.String, "share": pl.Float64}, orient="row")

    def summary(self) -> dict[str, Any]:
        """Return everything as values for JSON."""
        return {
            "response": self.response,
            "first": self.first,
            "total": self.total,
            "pairs": [{"columns": list(pair), "share": share} for pair, share in self.pairs.items()],
            "correlated": [{"columns": list(pair), "correlation": r} for pair, r in self.correlated.items()],
            "notes": list(map(str, self.notes)),
        }


@dataclass(frozen=True, eq=False)
class _Variances:
    """The variance of each response: in all, (responses,), by field, (fields, responses), and by pair of fields."""

    overall: Array
    first: Array
    total: Array
    pairs: dict[tuple[int, int], Array]


def measure_sensitivity(space: Space) -> Steps[tuple[Sensitivity, ...]]:
    """Measure the shares of each of the space's responses, all from the same settings."""
    variances = yield from _measure_variances(space)
    return tuple(_to_shares(space, variances, [i], name) for i, name in enumerate(space.responses))


def measure_labelled_sensitivity(space: Space, label: object = None) -> Steps[Sensitivity]:
    """Measure the shares of one target or class. With no label, the variances of many classes are pooled."""
    target = space.model.target
    if label is None and len(target.labels) > 2:
        responses, name = list(range(len(target.labels))), target.names[0]
    else:
        responses = [space.find_response(label)]
        name = space.responses[responses[0]]
    return _to_shares(space, (yield from _measure_variances(space)), responses, name)


def _measure_variances(space: Space) -> Steps[_Variances]:
    """Estimate the variances by the formulas at the top of this file."""
    yield Step(caption="Ranking the inputs", progress=0)
    ranked = np.argsort(-space.rough_shares.sum(axis=1), kind="stable").tolist()
    sources, used = space.model.encoder.sources, set(space.model.explainer.used_columns.tolist())
    a, b = _draw_samples(space, ranked)
    from_a, from_b = space.predict_encoded(a), space.predict_encoded(b)
    both = np.vstack([from_a, from_b])
    overall = np.where(both.std(axis=0) > _MIN_RELATIVE_STD * abs(both).max(axis=0), both.var(axis=0), 0)
    centred_b = from_b - both.mean(axis=0)

    def compute_changes(columns: list[int], rows: int) -> Array:
        """Compute f(Aᵢ) − f(A) for the first rows, with all these columns taken from B."""
        return space.predict_encoded(np.where(np.isin(sources, columns), b[:rows], a[:rows])) - from_a[:rows]

    first, total = np.zeros((2, len(ranked), len(overall)))
    changes = {}
    for rank, column in enumerate(ranked):
        if column in used:
            yield Step(caption=f"Varying {space.factors[column].name}", progress=0.6 * rank / len(ranked))
            rows = len(a) if rank < _LEADING_COLUMNS else _MINOR_ROWS if rank < _MINOR_COLUMNS else _TRAILING_ROWS
            changes[column] = compute_changes([column], rows)
            first[column] = (centred_b[:rows] * changes[column]).mean(axis=0)
            total[column] = np.square(changes[column]).mean(axis=0) / 2
    first = first.clip(0, total)

    interactions = ((total - first) / np.where(overall > 0, overall, np.inf)).max(axis=1)
    paired = sorted(ranked[:_LEADING_COLUMNS], key=lambda column: -interactions[column])[:_PAIRED_COLUMNS]
    pairs = {pair: np.zeros(len(overall)) for pair in combinations(sorted(paired), 2)}
    measured = [pair for pair in pairs if used.issuperset(pair)]
    rows = min(len(a), 2 ** int(np.log2(_PAIR_SAMPLES * len(a) / max(len(measured), 1))))
    for done, (i, j) in enumerate(measured):
        yield Step(caption="Varying pairs of inputs", progress=0.6 + 0.4 * done / len(measured))
        joint = compute_changes([i, j], rows) - changes[i][:rows] - changes[j][:rows]
        # All the interactions that hold both columns make mean(joint²) / 4, which bounds the pair's own.
        pairs[i, j] = (centred_b[:rows] * joint).mean(axis=0).clip(0, np.square(joint).mean(axis=0) / 4)
    return _Variances(overall, first, total, pairs)


def _draw_samples(space: Space, ranked: list[int]) -> tuple[Array, Array]:
    """Draw and encode A and B. The important columns get the first dimensions of a Sobol sequence, its most even."""
    from scipy.stats import qmc  # It is slow to import.

    rng, leading = np.random.default_rng(0), ranked[:_MINOR_COLUMNS]
    rows = _LEADING_ROWS // 2 if len(ranked) > _MAX_NARROW_COLUMNS else _LEADING_ROWS
    while rows > _MINOR_ROWS and rows * len(ranked) > _MAX_SAMPLE_CELLS:
        rows //= 2
    fractions = rng.random((2, rows, len(ranked)))
    sequence = qmc.Sobol(2 * len(leading), seed=rng).random(rows)
    fractions[0][:, leading], fractions[1][:, leading] = sequence[:, ::2], sequence[:, 1::2]
    encoder, marginals = space.model.encoder, space.model.input_summary.marginals
    a, b = (encoder.encode(marginals.compute_values(encoder, sample)) for sample in fractions)
    return a, b


def _to_shares(space: Space, variances: _Variances, responses: list[int], name: str) -> Sensitivity:
    """Convert the variances of some responses, added together, to shares by name."""
    overall, names = variances.overall[responses].sum(), [factor.name for factor in space.factors]

    def to_share(variance: Array) -> float:
        return min(1.0, float(variance[responses].sum() / overall)) if overall else 0.0

    first, total = list(map(to_share, variances.first)), list(map(to_share, variances.total))
    order = sorted(range(len(names)), key=lambda i: -total[i])
    pairs = {(names[i], names[j]): to_share(variance) for (i, j), variance in variances.pairs.items()}
    correlated = _find_correlated(space, np.array(total) >= MIN_NOTABLE_SHARE)
    notes = _note_dependence(space, correlated)
    if not overall:
        notes.append(Note("constant-response", f"The model gives the same {name} at every setting."))
    return Sensitivity(
        name,
        {names[i]: first[i] for i in order},
        {names[i]: total[i] for i in order},
        dict(sorted(pairs.items(), key=lambda item: -item[1])),
        correlated,
        tuple(notes),
    )


def _find_correlated(space: Space, matters: Array) -> dict[tuple[str, str], float]:
    """Find the strongly correlated pairs of which at least one column matters, with the strongest first."""
    if not (region := space.region):
        return {}
    names = [space.factors[i].name for i in region.columns]
    threshold = max(_STRONG_CORRELATION, np.tanh(_CHANCE_STDS / np.sqrt(max(region.rows - 3, 1))))
    matters = matters[region.columns]
    is_strong = np.triu(abs(region.correlation) >= threshold, 1) & (matters | matters[:, None])
    pairs = {(names[i], names[j]): float(region.correlation[i, j]) for i, j in np.argwhere(is_strong)}
    return dict(sorted(pairs.items(), key=lambda item: -abs(item[1])))


def _note_dependence(space: Space, correlated: dict[tuple[str, str], float]) -> list[Note]:
    """Say that the inputs were drawn independently, if the training rows show that they are not."""
    if correlated:
        pairs = listed((f"'{first}' with '{second}' ({r:.2f})" for (first, second), r in correlated.items()), 4)
        fact = f"Some inputs are strongly correlated in the data: {pairs}."
    elif space.region and space.region.relations.size:
        fact = "Some inputs follow from the others in the data, as the parts of a fixed total do."
    else:
        return []
    caution = (
        "The shares vary each input independently, so they rest partly on combinations that the model has not seen."
    )
    return [Note("correlated-inputs", f"{fact} {caution}")]
