"""A response's Sobol shares, as bars, as a sentence and as a table."""

from dataclasses import dataclass

import polars as pl

from rbfstudio.errors import counted
from rbfstudio.explore.sensitivity import MIN_NOTABLE_SHARE, Sensitivity

_MAX_NAMED_INPUTS, _LEADING_SHARE = 3, 0.75
"""The sentence names at most this many inputs, and no more than make up this much of the inputs' own shares."""
_MIN_NOTABLE_INTERACTIONS = 0.05
_MAX_PAIRS, _MIN_PAIR_SHARE = 5, 0.001


@dataclass(frozen=True)
class Bar:
    """A share that is drawn solid as far as `first`, and pale from there to `total`.

    Attributes
    ----------
    columns
        The input, or the pair, that it stands for. A bar that sums up the weak inputs has none.
    """

    text: str
    columns: tuple[str, ...]
    first: float
    total: float


def list_input_bars(shares: Sensitivity, limit: int) -> list[Bar]:
    """Return at most `limit` bars, the largest first. The last one sums up any inputs that have no room."""
    bars = [Bar(name, (name,), shares.first[name], total) for name, total in shares.total.items()]
    if len(bars) <= limit:
        return bars
    kept, others = bars[: limit - 1], bars[limit - 1 :]
    first = min(sum(bar.first for bar in others), 1)  # Total shares overlap, so they have no sum.
    return [*kept, Bar(counted(len(others), "other"), (), first, first)]


def list_pair_bars(shares: Sensitivity) -> list[Bar]:
    """Return a bar for each of the strongest pairs. All of it is interaction, so all of it is pale."""
    strongest = list(shares.pairs.items())[:_MAX_PAIRS]
    return [Bar(" × ".join(pair), pair, 0, share) for pair, share in strongest if share >= _MIN_PAIR_SHARE]


def choose_surface(shares: Sensitivity) -> tuple[str, ...]:
    """Return the columns whose surface says most, best first: a strong pair, or else those that matter most."""
    pair, share = next(iter(shares.pairs.items()), ((), 0.0))
    return pair if share >= _MIN_NOTABLE_INTERACTIONS else tuple(shares.total)


def format_share(share: float) -> str:
    """Write a share as a percentage, with a decimal if it is small."""
    return f"{share:.1%}" if 0.0005 <= share < 0.0995 else f"{share:.0%}"


def describe_shares(shares: Sensitivity) -> str:
    """Say which inputs drive the response, and how much of its variance comes from interactions."""
    if max(shares.total.values(), default=0) < MIN_NOTABLE_SHARE:
        return ""
    own, named = min(sum(shares.first.values()), 1), list[str]()
    for name in sorted(shares.first, key=lambda name: -shares.first[name])[:_MAX_NAMED_INPUTS]:
        if sum(shares.first[each] for each in named) < _LEADING_SHARE * own:
            named.append(name)
    share = min(sum(shares.first[name] for name in named), 1)
    if share < _MIN_NOTABLE_INTERACTIONS:
        return f"No input does much on its own: {shares.response} depends on how they are combined."
    subject = f"{', '.join(named[:-1])} and {named[-1]} cause" if named[1:] else f"{named[0]} causes"
    text = f"On {'their' if named[1:] else 'its'} own, {subject} {share:.0%} of the variance in {shares.response}."
    if len(shares.first) == 1:
        return text
    if 1 - own < _MIN_NOTABLE_INTERACTIONS:
        return f"{text} The inputs' effects mostly add up."
    return f"{text} Interactions cause {1 - own:.0%}."


def build_shares_table(shares: Sensitivity) -> pl.DataFrame:
    """Return a row for each input, with its `first` and `total` shares, and one for each pair, with its `together`."""
    pairs = shares.pairs_to_frame().rename({"share": "together"})
    return pl.concat([shares.to_frame(), pairs], how="diagonal").select("column", "other", "first", "total", "together")
