"""The settings of a training run, declared once.

The window's form, the command line and the scikit-learn estimators are all made from the fields of `Recipe`. This
module does not import NumPy, so that `--help` stays instant.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from inspect import signature
from numbers import Real
from typing import Annotated, Any, Literal

from rbfstudio.errors import StudioError, unknown_name_error
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.method import KIND_NAMES, Plugin
from rbfstudio.plugin.parameters import Parameter, Range, format_value, from_signature

PresetName = Literal["auto", "quick", "classic", "exact", "grow", "pnn", "grnn"]

MAX_UNITS = 10_000
_WIDTH_RANGE = Range(1e-150, 1e150, exclusive=True)
"""Outside it, the square of a width overflows or vanishes."""

COST_RANGE = 1e-12, 1e12
"""A probability is not precise enough for costs beyond these to mean anything."""


@dataclass(frozen=True)
class Recipe:
    """How to train. A setting that is None is left to the preset.

    Attributes
    ----------
    centres
        Rows in the table's own units, to use as the centres.
    clustering, widths, basis, solver
        A method each, written `name` or `name:key=value,…`. `widths` may instead be one number, in scaled units.
    costs
        What it costs to miss each class, by its label as text. A class that is left out costs 1. Costs change which
        class is predicted, and never the network or its probabilities.

    The other settings carry their own descriptions.
    """

    preset: Annotated[PresetName, "A way of training, which chooses every setting that is left unset."] = "auto"
    task: Annotated[Task | None, "Whether the target is a class or a number. It is guessed if unset."] = None
    scale: Annotated[
        Scale | None,
        "How inputs are scaled. Standard gives each a mean of 0 and a standard deviation of 1. Warped first reduces "
        "skew and outliers. Range fits each into 0 … 1.",
    ] = None
    units: Annotated[
        int | None,
        Range(0, MAX_UNITS),
        "The number of units. Each responds to rows near its centre. More follow finer detail; 0 gives a linear model.",
    ] = None
    centres: tuple[Any, ...] | None = None
    clustering: str | None = None
    per_class: Annotated[
        bool | None, "Place the centres within each class, so that every unit belongs to one class."
    ] = None
    widths: str | float | None = None
    basis: str | None = None
    normalised: Annotated[
        bool | None,
        "Divide the units' responses by their sum, so that the nearest units decide even far from every centre.",
    ] = None
    solver: str | None = None
    tail: Annotated[
        Tail | None,
        "A trend that is added to the units: none, a constant (bias), a straight line (linear), or a curve.",
    ] = None
    balanced: Annotated[bool | None, "Give every class the same total weight, however rare it is."] = None
    effort: Annotated[
        float | None, Range(0.01, 1000), "How much work the auto preset does. More than 1 may be more accurate."
    ] = None
    spread: Annotated[
        float | None,
        Range(1e-100, 1e100),
        "One width for all units, in place of the rule: the distance at which a Gaussian falls to ½, as in MATLAB.",
    ] = None
    seed: Annotated[int, Range(0, 2**63 - 1), "The same data, settings and seed give the same network."] = 0
    costs: Mapping[str, float] | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        for name, parameter in SETTINGS.items():
            if (value := getattr(self, name)) is not None:
                parameter.check(value)
        for name in ("clustering", "basis", "solver"):
            if not isinstance(value := getattr(self, name), str | None):
                raise StudioError(f"'{name}' must be a method's name or a plugin, not {value!r}.")
        self._check_widths()
        self._check_centres()
        object.__setattr__(self, "costs", read_costs(self.costs))

    @staticmethod
    def from_settings(settings: Mapping[str, object]) -> "Recipe":
        """Make a recipe from settings as callers and files give them.

        Parameters
        ----------
        settings
            Values by name. NumPy scalars, plugins, any form of rows for `centres` and a width as text are converted.
        """
        names = [each.name for each in fields(Recipe)]
        for name in settings:
            if name not in names:
                raise unknown_name_error("setting", name, names)
        return Recipe(**{name: _plain(name, value) for name, value in settings.items() if value is not None})

    def settings(self) -> dict[str, Any]:
        """Return the settings that are set, in the form that `Recipe.from_settings` and `train` take."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        shown = self.settings()
        if self.centres:
            shown["centres"] = "given"
        if self.costs:
            shown["costs"] = ",".join(f"{label}:{cost:.4g}" for label, cost in self.costs.items())
        return " ".join(f"{name}={format_value(value)}" for name, value in shown.items())

    def _check_widths(self) -> None:
        is_number = isinstance(self.widths, Real) and self.widths in _WIDTH_RANGE
        if not (is_number or isinstance(self.widths, str | None)):
            raise StudioError(f"'widths' must be a rule or one number above 0, not {self.widths!r}.")
        if self.spread and self.widths:
            raise StudioError("'spread' and 'widths' both set the widths. Give only one.")

    def _check_centres(self) -> None:
        if self.centres is None:
            return
        if not 1 <= len(self.centres) <= MAX_UNITS:
            raise StudioError(f"Give from 1 to {MAX_UNITS:,} centres, not {len(self.centres):,}.")
        if self.units not in (None, len(self.centres)):
            raise StudioError(f"'units' is {self.units}, but {len(self.centres)} centres are given.")


SETTINGS: dict[str, Parameter] = {
    name: from_signature(declared)
    for name, declared in signature(Recipe).parameters.items()
    if name not in ("centres", "costs") and name not in KIND_NAMES
}
"""The settings that are one plain value each, with their types, limits and descriptions."""


def read_costs(costs: Any) -> dict[str, float] | None:
    """Check a mapping of costs, and return a copy whose labels are text, as in a file. No costs give None."""
    if costs is None:
        return None
    if not hasattr(costs, "items"):
        raise StudioError(f"'costs' must give a cost for each class by name, such as {{'bad': 5}}, not {costs!r}.")
    result = {}
    for label, given in costs.items():
        name, cost = format_label(label), _as_scalar(given)
        if isinstance(cost, bool) or not isinstance(cost, int | float) or not cost > 0:
            raise StudioError(f"The cost of missing '{name}' must be a number above 0, not {cost!r}.")
        if not COST_RANGE[0] <= cost <= COST_RANGE[1]:
            raise StudioError(f"The cost of missing '{name}' must be from {COST_RANGE[0]:g} to {COST_RANGE[1]:g}.")
        if name in result:
            raise StudioError(f"The class '{name}' is given two costs.")
        result[name] = float(cost)
    return result or None


def format_label(label: object) -> str:
    """Write a class's label as a table's cell shows it: True as `true`, and both 2 and 2.0 as `2`."""
    label = _as_scalar(label)
    if isinstance(label, bool):
        return str(label).lower()
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _as_scalar(value: Any) -> Any:
    """Convert a NumPy scalar to Python's own, and leave anything else as it is."""
    return value.item() if getattr(value, "shape", None) == () else value


def _plain(name: str, value: Any) -> Any:
    """Convert one setting to the plain Python value that a recipe holds."""
    if isinstance(value, Plugin):
        from rbfstudio.plugin.discovery import current_registry

        return current_registry().adopt(value)
    if name == "centres":
        from rbfstudio.data.frames import as_matrix
        from rbfstudio.data.sources import as_table, has_column_names

        return tuple(
            as_table(value).frame.to_dicts() if has_column_names(value) else map(tuple, as_matrix(value).tolist())
        )
    value = _as_scalar(value)
    if name == "widths" and isinstance(value, str) and value.lstrip("+-.")[:1].isdigit():
        try:
            return float(value)
        except ValueError:
            raise StudioError(f"'widths' must be a rule or one number above 0, not '{value}'.") from None
    return value
