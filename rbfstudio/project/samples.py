"""The tables that ship with RBF Studio."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

from rbfstudio.data.generators import GENERATORS
from rbfstudio.data.roles import describe, with_targets
from rbfstudio.data.table import Table

_FOLDER = files("rbfstudio_resources") / "samples"


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    about: str
    credit: str
    recipe: dict[str, Any] = field(default_factory=dict)

    def table(self) -> Table:
        if self.name in GENERATORS:
            frame = GENERATORS[self.name]()
        else:
            frame = pl.read_csv((_FOLDER / f"{self.name}.csv").read_bytes(), infer_schema_length=None)
        return with_targets(describe(frame, self.title), frame.columns[-1:])


@cache
def samples() -> dict[str, Sample]:
    entries = tomllib.loads((_FOLDER / "samples.toml").read_text(encoding="utf-8"))
    return {name: Sample(name, **entry) for name, entry in entries.items()}
