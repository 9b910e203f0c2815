"""How to train: each choice is set, or left as None to the preset."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

from rbfstudio.data.frames import as_matrix
from rbfstudio.data.sources import as_table, has_names
from rbfstudio.errors import StudioError, unknown
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.plugin.method import Plugin
from rbfstudio.plugin.parameters import write

PresetName = Literal["auto", "quick", "classic", "exact", "grow", "pnn", "grnn"]

MAX_UNITS = 10_000


@dataclass(frozen=True)
class Recipe:
    """A method is `name` or `name:key=value,…`. `centres` are rows in the table's units; a width is in scaled units."""

    preset: PresetName = "auto"
    task: Task | None = None
    scale: Scale | None = None
    units: int | None = None
    centres: tuple[Any, ...] | None = None
    clustering: str | None = None
    per_class: bool | None = None
    widths: str | float | None = None
    basis: str | None = None
    normalised: bool | None = None
    solver: str | None = None
    tail: Tail | None = None
    balanced: bool | None = None
    effort: float | None = None
    spread: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("preset", PresetName), ("task", Task), ("scale", Scale), ("tail", Tail)):
            if (value := getattr(self, name)) is not None and value not in get_args(choices):
                raise unknown(name, value, get_args(choices))
        for name, most in (("units", MAX_UNITS), ("seed", 2**63 - 1)):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and 0 <= value <= most):
                raise StudioError(f"'{name}' must be a whole number from 0 to {most:,}, not {value!r}.")
        for name in ("clustering", "basis", "solver"):
            if not isinstance(value := getattr(self, name), str | None):
                raise StudioError(f"'{name}' must be a method's name or a plugin, not {value!r}.")
        for name in ("per_class", "normalised", "balanced"):
            if not isinstance(value := getattr(self, name), bool | None):
                raise StudioError(f"'{name}' must be True or False, not {value!r}.")
        if not (
            isinstance(self.widths, str | None) or (isinstance(self.widths, Real) and 1e-150 < self.widths < 1e150)
        ):
            raise StudioError(f"'widths' must be a rule or one number above 0, not {self.widths!r}.")
        for name, low, high in (("effort", 0.01, 1000), ("spread", 1e-100, 1e100)):
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, int | float) and low <= value <= high
            ):
                raise StudioError(f"'{name}' must be a number from {low:g} to {high:g}, not {value!r}.")
        if self.spread and self.widths:
            raise StudioError("'spread' and 'widths' both set the widths. Give only one.")
        if self.centres is not None:
            if not 1 <= len(self.centres) <= MAX_UNITS:
                raise StudioError(f"Give from 1 to {MAX_UNITS:,} centres, not {len(self.centres):,}.")
            if self.units not in (None, len(self.centres)):
                raise StudioError(f"'units' is {self.units}, but {len(self.centres)} centres are given.")

    @staticmethod
    def of(settings: Mapping[str, object]) -> "Recipe":
        """From settings as callers and files give them: arrays, plugins and numbers as text are welcome."""
        names = [field.name for field in fields(Recipe)]
        given: dict[str, Any] = {}
        for name, value in settings.items():
            if name not in names:
                raise unknown("setting", name, names)
            if isinstance(value, Plugin):
                value = current_registry().adopt(value)
            if value is not None:
                given[name] = value.item() if isinstance(value, np.generic) else value
        if "centres" in given:
            rows = given["centres"]
            given["centres"] = tuple(
                as_table(rows).frame.to_dicts() if has_names(rows) else map(tuple, as_matrix(rows).tolist())
            )
        if isinstance(widths := given.get("widths"), str) and widths.lstrip("+-.")[:1].isdigit():
            try:
                given["widths"] = float(widths)
            except ValueError:
                raise StudioError(f"'widths' must be a rule or one number above 0, not '{widths}'.") from None
        return Recipe(**given)

    def settings(self) -> dict[str, Any]:
        """The choices that are set; `Recipe.of` and `train` take them back."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        shown = self.settings() | ({"centres": "given"} if self.centres else {})
        return " ".join(f"{name}={write(value)}" for name, value in shown.items())
