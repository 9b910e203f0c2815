"""What a trained model is made of, and its record in a .rbf file."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rbfstudio.core.network import Network
from rbfstudio.core.training_domain import TrainingDomain
from rbfstudio.data.encoder import Encoder
from rbfstudio.data.notes import Note
from rbfstudio.data.ranges import Ranges
from rbfstudio.data.targets import Target
from rbfstudio.model import archive, decisions, records
from rbfstudio.model.distribution.summary import InputSummary, read_summary, write_summary
from rbfstudio.model.intervals import DEFAULT_LEVEL, Intervals
from rbfstudio.model.intervals_record import read_intervals, write_intervals
from rbfstudio.model.network_record import read_network, write_network
from rbfstudio.model.recipe import Recipe
from rbfstudio.model.schema import as_record, read_floats, read_indices, read_notes, read_value, require
from rbfstudio.plugin.cached import cached
from rbfstudio.plugin.types import Array
from rbfstudio.plugin.versions import SavedBasis


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    """A trained network, with the encoder for its inputs and the target that gives meaning to its outputs.

    Attributes
    ----------
    recipe
        The settings, with every choice that training made filled in.
    rows
        The number of training rows.
    baseline
        The best constant prediction for those rows: the index of the most frequent class, or each target's mean.
    domain
        The region around the centres in which the training rows lay. A row outside it gets a warning.
    curve
        The learning curve, with a row for each validation check of gradient descent: the passes over the data, the
        training loss and the validation loss. It is empty if the network was not refined.
    input_ranges, target_ranges
        The lowest and highest training values, which are also used for warnings.
    notes
        What the user should know about the data and the training.
    intervals
        What `predict_interval` needs, or None. They hold only for this network.
    measured_inputs
        The summary of the training inputs, or None if the model was saved without one. Use `input_summary`.
    """

    network: Network
    encoder: Encoder
    target: Target
    recipe: Recipe
    rows: int
    baseline: Array
    domain: TrainingDomain
    curve: Array
    input_ranges: Ranges
    target_ranges: Ranges
    notes: tuple[Note, ...] = ()
    intervals: Intervals | None = None
    measured_inputs: InputSummary | None = None

    @cached
    def input_summary(self) -> InputSummary:
        """How the inputs were distributed: as measured in training, or else as estimated from the network."""
        return self.measured_inputs or InputSummary.estimate(self.encoder, self.input_ranges, self.network.centres)

    @property
    def unusable_reason(self) -> str:
        """The reason why a loaded model cannot predict (a basis is missing or has changed), or an empty string."""
        networks = filter(None, [self.network, self.intervals.scale.draws if self.intervals else None])
        bases = (group.basis for network in networks for group in network.hidden.groups)
        return next(filter(None, (basis.unavailable_reason for basis in bases if isinstance(basis, SavedBasis))), "")

    def to_record(self) -> archive.Record:
        """Convert the model to the plain values and arrays that are saved in a file."""
        return {
            "recipe": self.recipe.settings(),
            "target": as_record(self.target),
            "rows": self.rows,
            "baseline": self.baseline,
            "reach": self.domain.reach,
            "curve": self.curve,
            "notes": self.notes,
            "note_codes": [note.code for note in self.notes],
            "input_ranges": self.input_ranges.to_array(),
            "target_ranges": self.target_ranges.to_array(),
            **records.write_encoder(self.encoder),
            **write_network(self.network),
            **write_intervals(self.intervals, self.network),
            **write_summary(self.measured_inputs),
        }

    @classmethod
    def from_record(cls, record: archive.Record, file: str) -> Self:
        """Rebuild a model from a saved record, and check it. `file` is the name to use in messages.

        The plugins of its bases need not be installed: see `unusable_reason`.
        """
        encoder, target = records.read_encoder(record), records.read_target(record)
        network = read_network(record, encoder, target, file)
        if target.labels:
            baseline = read_indices(record, "baseline", below=len(target.labels))
        else:
            baseline = read_floats(record, "baseline", len(target.names))
        model = cls(
            network,
            encoder,
            target,
            Recipe.from_settings(read_value(record, "recipe", dict[str, Any])),
            read_value(record, "rows", int),
            baseline,
            TrainingDomain(network.centres, read_value(record, "reach", float)),
            read_floats(record, "curve", None, 3, unchecked=True),
            Ranges(*read_floats(record, "input_ranges", 2, len(encoder.fields), unchecked=True)),
            Ranges(*read_floats(record, "target_ranges", 2, len(target.names), unchecked=True)),
            read_notes(record),
            read_intervals(record, network, encoder, target, file),
            read_summary(record, encoder),
        )
        decisions.name_costs(model.recipe.costs, target)
        require(0 <= model.domain.reach <= records.MAX_DISTANCE, "'reach' is out of range")
        require(np.isfinite(model.curve[:, 0]).all(), "'curve' has a missing value in its passes")
        if not model.unusable_reason:
            # Predicting a row of missing values reveals bad numbers on loading, instead of at the first use.
            typical = encoder.encode(np.full((1, len(encoder.fields)), np.nan))
            require(np.isfinite(network.outputs(typical)).all(), "its network gives no finite value for a typical row")
            if model.intervals:
                with np.errstate(all="ignore"):
                    bounds = model.intervals.compute_bounds(network, typical, DEFAULT_LEVEL)
                require(np.isfinite(bounds).all(), "its interval for a typical row is not finite")
        return model
