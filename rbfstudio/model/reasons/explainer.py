"""The reasons for a prediction: each column's Shapley share of its difference from that of typical rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from rbfstudio.core.blas import single_blas
from rbfstudio.core.network import Network
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.fields import Field
from rbfstudio.data.table import make_unique_name
from rbfstudio.data.targets import Target
from rbfstudio.errors import StudioError, quoted, unknown_name_error
from rbfstudio.model.decisions import find_class
from rbfstudio.model.distribution.marginals import Marginals
from rbfstudio.model.reasons.mixed_rows import RowMixer
from rbfstudio.model.reasons.shapley import ShapleySampler
from rbfstudio.model.reasons.typical_rows import make_typical_rows
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array

TOP_REASONS = 3
"""How many reasons a row gets as text."""

_MAX_TYPICAL_ROWS, _MIN_TYPICAL_ROWS = 32, 16
"""More rows are more precise, and slower in proportion."""

_MAX_NARROW_COLUMNS = 10
"""Up to this many columns, the larger number of typical rows is affordable."""


@dataclass(frozen=True, eq=False)
class Reasons:
    """Why some rows have their predictions. For each row, `base` and the `shares` add up to it.

    Attributes
    ----------
    fields, values
        The input columns, and the rows' values in them, (rows, fields).
    base
        The mean prediction for typical rows, (rows,).
    shares
        What each column adds to it, (rows, fields).
    is_probability
        Whether the prediction is the probability of a class.
    """

    fields: tuple[Field, ...]
    values: Array
    base: Array
    shares: Array
    is_probability: bool

    def to_frame(self) -> pl.DataFrame:
        """Return `base`, and then the shares under their columns' names. A column named `base` becomes `base_2`."""
        names = [field.name for field in self.fields]
        names = [make_unique_name(name, names) if name == "base" else name for name in names]
        return pl.DataFrame({"base": self.base, **dict(zip(names, self.shares.T, strict=True))})

    def describe_largest(self, row: int) -> list[str | None]:
        """Describe a row's largest shares, such as `smoker = yes: +23,600`, with None for any that it lacks."""
        shares = self.shares[row]
        largest = [i for i in np.argsort(-abs(shares), kind="stable")[:TOP_REASONS].tolist() if shares[i]]
        texts = [
            f"{describe_value(self.fields[i], self.values[row, i])}: {format_share(shares[i], self.is_probability)}"
            for i in largest
        ]
        return [*texts, *[None] * (TOP_REASONS - len(texts))]


@dataclass(frozen=True, eq=False)
class Explainer:
    """Finds the reasons for a model's predictions. It needs no training row."""

    network: Network
    encoder: Encoder
    target: Target
    marginals: Marginals

    def choose_outputs(self, label: object, decisions: Array | None) -> Array | int:
        """Return the index of the output that `label` names or, with no label, that of each row's predicted class."""
        names = self.target.names
        if label is None:
            if decisions is not None:
                return decisions
            if len(names) > 1:
                raise StudioError(f"This model has several targets. Name one with label=: {quoted(names)}.")
            return 0
        if self.target.labels:
            return find_class(self.target, label)
        if str(label) not in names:
            raise unknown_name_error("target", str(label), names)
        return names.index(str(label))

    def explain(self, values: Array, outputs: Array, chosen: Array | int) -> Reasons:
        """Explain one output of each row.

        Parameters
        ----------
        values
            The rows as the encoder has read them, (rows, fields).
        outputs
            The network's outputs for them, (rows, outputs).
        chosen
            The index of the target or class to explain: one for each row, or one for all.
        """
        chosen = np.broadcast_to(chosen, len(values))
        end = self._convert_outputs(outputs)[np.arange(len(values)), chosen]
        x, start = self.encoder.encode(values), self._typical_predictions.T[chosen]

        def prepare(rows: slice) -> Callable[[Array, Array], Array]:
            compute_outputs, n_rows = self._mixer.prepare(x[rows]), rows.stop - rows.start

            def predict(is_own: Array, backgrounds: Array) -> Array:
                predictions = self._convert_outputs(compute_outputs(is_own, backgrounds))
                return np.asarray(predictions.reshape(n_rows, len(is_own), -1)[np.arange(n_rows), :, chosen[rows]])

            return predict

        shares = np.zeros(values.shape)
        with single_blas():
            shares[:, self.used_columns] = self._sampler.compute_shares(prepare, start, end, self._mixer.width)
        base = start.mean(axis=1)
        if len(failed := np.flatnonzero(~np.isfinite(base + shares.sum(axis=1)))):
            raise StudioError(
                f"Row {failed[0] + 1} cannot be explained: the network gives no finite value between it and a "
                "typical row."
            )
        return Reasons(self.encoder.fields, values, base, shares, bool(self.target.labels))

    def build_reason_columns(self, values: Array, outputs: Array, decisions: Array | None) -> list[pl.Series]:
        """Build `reason_1` to `reason_3` for the predicted classes, or for each target with its name after them."""
        names, columns = self.target.names, []
        for index, name in enumerate(names):
            reasons = self.explain(values, outputs, index if decisions is None else decisions)
            texts = [reasons.describe_largest(row) for row in range(len(values))]
            suffix = f"_{name}" if len(names) > 1 else ""
            for i in range(TOP_REASONS):
                columns.append(pl.Series(f"reason_{i + 1}{suffix}", [row[i] for row in texts], pl.String))
        return columns

    @cached
    def used_columns(self) -> Array:
        """The indices of the fields that the network depends on. The others have a share of exactly 0."""
        return np.unique(self.encoder.sources[_find_used_inputs(self.network)])

    @cached
    def _sampler(self) -> ShapleySampler:
        n_columns = len(self.used_columns)
        return ShapleySampler(_MAX_TYPICAL_ROWS if n_columns <= _MAX_NARROW_COLUMNS else _MIN_TYPICAL_ROWS, n_columns)

    @cached
    def _mixer(self) -> RowMixer:
        """What mixes rows with the typical ones. An unused input goes with the first column, where it does nothing."""
        used, sources = self.used_columns, self.encoder.sources
        typical = make_typical_rows(self.encoder, self.marginals, self._sampler.n_background)
        columns = np.where(np.isin(sources, used), np.searchsorted(used, sources), 0)
        return RowMixer(self.network, self.encoder.encode(typical), columns)

    @cached
    def _typical_predictions(self) -> Array:
        return self._convert_outputs(self.network.outputs(self._mixer.background))

    def _convert_outputs(self, outputs: Array) -> Array:
        return self.network.probabilities(outputs) if self.target.labels else outputs


def format_cell_value(field: Field, value: float) -> str:
    """Format one cell. A level that the model did not learn is unknown to it, just as a missing value is."""
    return ("" if np.isnan(value) else field.format_value(value)) or "unknown"


def describe_value(field: Field, value: float) -> str:
    """Describe one cell, such as `smoker = yes`."""
    return f"{field.name} = {format_cell_value(field, value)}"


def format_share(share: float, is_probability: bool) -> str:
    """Format a share with its sign, to three digits. That of a probability is in percentage points."""
    if is_probability:
        return f"{100 * share:+.1f} points"
    rounded = float(f"{share:.3g}")
    return f"{rounded:+,.0f}" if 1000 <= abs(rounded) < 1e12 else f"{rounded:+.3g}"


def _find_used_inputs(network: Network) -> Array:
    """Return a mask of the inputs that a unit measures distances along, or that the tail has a term for."""
    is_used = np.zeros(network.tail.n_inputs, bool)
    for group in network.hidden.groups:
        dimensions = np.isfinite(group.widths_by_dimension).any(axis=0)
        features = dimensions if group.projection is None else group.projection[:, dimensions].any(axis=1)
        is_used[features if group.curves is None else group.curves.inputs[features]] = True
    if network.links is not None:
        is_used |= network.links.any(axis=1)
    if network.quadratic is not None:
        for factors in network.tail.factors:
            is_used[factors[network.quadratic.any(axis=1)]] = True
    return is_used
