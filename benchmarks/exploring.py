"""How long profiles, Sobol shares and the optimiser take, as a Markdown table.

    python benchmarks/exploring.py [MODEL.rbf ...]

With no file, it trains the default preset on made-up tables. Each call starts from the model alone, as a user's does.
"""

import sys
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from problems import problem
from timing import seconds

import rbfstudio as rbf
from rbfstudio.explore.profiles import compute_profile
from rbfstudio.explore.space import Space

TABLES = (60, 3, 0), (1000, 10, 0), (1000, 10, 3), (1500, 80, 0)
"""The rows, inputs and classes of each made-up table."""


def time_model(name, model):
    space, label = Space(model), model.target.outputs[0]
    response = space.responses[0]
    number = next(space.factors[i].name for i in space.order if space.factors[i].field.kind == "number")
    high = np.quantile(space.predict(space.draw_settings(1000, np.random.default_rng(0)))[:, 0], 0.8)

    def optimise(**question):
        with suppress(rbf.InfeasibleError):
            rbf.optimise(model, **question)

    frame = seconds(lambda: compute_profile(space, space.typical, space.order[:10], interactions=1), repeat=20)
    calls = [
        lambda: rbf.sensitivity(model, label=label),
        lambda: optimise(maximise=response),
        lambda: optimise(minimise=number, subject_to=f"`{response}` >= {high}"),
        lambda: optimise(maximise=response, minimise=number),
    ]
    times = " | ".join(f"{seconds(call, repeat=2):.2f} s" for call in calls)
    print(f"| {name} | {len(space.factors)} | {model.network.units} | {1000 * frame:.1f} ms | {times} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| model | inputs | units | ten curves | shares | maximise | constrained | trade-off |")
    print("| --- " * 8 + "|")
    for path in map(Path, sys.argv[1:]):
        time_model(path.stem, rbf.load(path))
    for rows, inputs, classes in () if sys.argv[1:] else TABLES:
        name = f"{rows:,} rows" + (f", {classes} classes" if classes else "")
        time_model(name, rbf.train(*problem(rows, inputs, classes)))
