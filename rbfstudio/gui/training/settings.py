"""The recipe's own settings, described as a plugin's parameters are."""

from typing import get_args

from rbfstudio.model.recipe import MAX_UNITS
from rbfstudio.plugin.choices import Scale, Tail, Task
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.views.slider_range import SliderRange


def _setting(name: str, type: type, help: str, choices: object = None, most: float = 0) -> Parameter:
    return Parameter(name, type, None, Range(0, most), get_args(choices), optional=True, help=help)


TASK = _setting("task", str, "Whether the target is a class or a quantity.", Task)
SCALE = _setting(
    "scale",
    str,
    "Standard gives each input mean 0 and deviation 1; warped first tames skew and outliers; range fits it into 0 … 1.",
    Scale,
)
UNITS = _setting("units", int, "More units follow finer detail. With none, the network is one layer.", most=MAX_UNITS)
PER_CLASS = _setting("per_class", bool, "Cluster each class apart, so that every unit belongs to one.")
NORMALISED = _setting("normalised", bool, "Divide each row's activations by their sum.")
TAIL = _setting("tail", str, "What is added to the units: nothing, a bias, or a bias and links from the inputs.", Tail)
BALANCED = Parameter("balanced", bool, False, help="Give every class the same weight in all, however rare it is.")
EFFORT = Parameter(
    "effort", float, 1.0, Range(0.01, 1000), help="Work, relative to the usual. More may be more accurate."
)
SPREAD = Parameter(
    "spread",
    float,
    None,
    Range(1e-100, 1e100),
    optional=True,
    help="MATLAB's spread, the distance at which a Gaussian is ½, can replace the rule.",
)
SEED = Parameter("seed", int, 0, Range(0, 2**32 - 1), help="The same data, recipe and seed give the same network.")

SLIDER_RANGES = {
    "units": SliderRange(1, 300, whole=True),
    "spread": SliderRange(0.03, 10),
    "effort": SliderRange(0.1, 10),
}
