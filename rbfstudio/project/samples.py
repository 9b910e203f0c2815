"""The sample tables that ship with RBF Studio."""

import inspect
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

from rbfstudio.data.generators import GENERATORS
from rbfstudio.data.inference.roles import infer_table, with_targets
from rbfstudio.data.table import Table
from rbfstudio.errors import unknown_name_error
from rbfstudio.plugin.parameters import Parameter, from_signature

_FOLDER = files("rbfstudio_resources") / "samples"


@dataclass(frozen=True)
class Sample:
    """One entry of `load_samples.toml`. Its table comes from the generator or the CSV file of the same name.

    Attributes
    ----------
    about
        A description for the user.
    credit
        Where the data came from.
    recipe
        The settings that the sample opens with.
    targets
        The columns to predict, if not just the last.
    """

    name: str
    title: str
    about: str
    credit: str
    recipe: dict[str, Any] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The settings of its generator, if it has one."""
        declared = inspect.signature(GENERATORS[self.name]).parameters if self.name in GENERATORS else {}
        return {name: from_signature(parameter) for name, parameter in declared.items()}

    def load_table(self, settings: Mapping[str, object] | None = None) -> Table:
        """Load the sample's table, or generate it with `settings`."""
        parameters = self.parameters
        values = {}
        for name, value in (settings or {}).items():
            if name not in parameters:
                raise unknown_name_error(f"setting of the sample '{self.name}'", name, parameters)
            values[name] = parameters[name].parse(value)
        if self.name in GENERATORS:
            frame = GENERATORS[self.name](**values)
        else:
            frame = pl.read_csv((_FOLDER / f"{self.name}.csv").read_bytes(), infer_schema_length=None)
        return with_targets(infer_table(frame, self.title), self.targets or frame.columns[-1:])


@cache
def load_samples() -> dict[str, Sample]:
    """Load the list of samples, by name."""
    entries = tomllib.loads((_FOLDER / "samples.toml").read_text(encoding="utf-8"))
    return {name: Sample(name, **entry) for name, entry in entries.items()}
