"""How near `rbf.suggest` comes to a function's minimum, beside SMT's EGO with as many runs.

    python benchmarks/suggestions.py [--cache FILE] [--seeds 3] [FUNCTION ...]

It needs `pip install smt`. Both start from the same plan of 5 runs for each input, and then choose 10 more for each
input, one at a time. A distance is the best value found minus the minimum, and the median of the seeds is shown.
EGO is slow, so `--cache` keeps its results in a JSON file. `suggest` was designed on `DESIGNED_ON` and on no other.
Some bounds are shifted from the usual ones, since a minimum at round coordinates would favour our rounded runs.
"""

import argparse
import json
import time
import warnings
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
from scipy.optimize import differential_evolution

import rbfstudio as rbf

FLOOR = 1e-5
"""Added to both distances, as a share of the response's deviation, so that the last digits cannot swing a ratio."""


def branin(x, y):
    return (y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def hartmann3(*x):
    steepness = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]) / 1e4
    return -np.exp(-(steepness * (np.stack(x, axis=1)[:, None] - centres) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]


def rosenbrock(x, y):
    return 100 * (y - x**2) ** 2 + (1 - x) ** 2


def camel(x, y):
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def goldstein_price(x, y):
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y)
    return first * (30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y))


def ackley(x, y):
    ripples = (np.cos(2 * np.pi * x) + np.cos(2 * np.pi * y)) / 2
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x * x + y * y) / 2)) - np.exp(ripples)


def franke(x, y):
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def forrester(x):
    return (6 * x - 2) ** 2 * np.sin(12 * x - 4)


def himmelblau(x, y):
    return (x * x + y - 11) ** 2 + (x + y * y - 7) ** 2


def beale(x, y):
    return (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2


def mccormick(x, y):
    return np.sin(x + y) + (x - y) ** 2 - 1.5 * x + 2.5 * y + 1


def michalewicz(x, y):
    return -np.sin(x) * np.sin(x * x / np.pi) ** 20 - np.sin(y) * np.sin(2 * y * y / np.pi) ** 20


def levy(x, y):
    u, v = (x + 3) / 4, (y + 3) / 4
    first = np.sin(np.pi * u) ** 2 + (u - 1) ** 2 * (1 + 10 * np.sin(np.pi * u + 1) ** 2)
    return first + (v - 1) ** 2 * (1 + np.sin(2 * np.pi * v) ** 2)


def ishigami(x, y, z):
    return np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x)


def styblinski_tang(*inputs):
    return sum(x**4 - 16 * x**2 + 5 * x for x in inputs) / 2


def dette_pepelyshev(a, b, c):
    return 4 * (a - 2 + 8 * b - 8 * b * b) ** 2 + (3 - 4 * b) ** 2 + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2


DESIGNED_ON = {
    branin: [(-5, 10), (0, 15)],
    hartmann3: [(0, 1)] * 3,
    rosenbrock: [(-2, 2)] * 2,
    camel: [(-3, 3), (-2, 2)],
    goldstein_price: [(-2, 2)] * 2,
    ackley: [(-4.1, 6.2)] * 2,
    franke: [(0, 9)] * 2,
}
SET_ASIDE = {
    forrester: [(0, 1)],
    himmelblau: [(-5, 5)] * 2,
    beale: [(-4.5, 4.5)] * 2,
    mccormick: [(-1.5, 4), (-3, 4)],
    michalewicz: [(0, np.pi)] * 2,
    levy: [(-9.3, 10)] * 2,
    ishigami: [(-2.9, np.pi)] * 3,
    styblinski_tang: [(-5, 5)] * 3,
    dette_pepelyshev: [(0, 0.93)] * 3,
}


def on_unit_cube(function, bounds):
    low, high = np.array(bounds, float).T
    return lambda u: function(*(low + np.atleast_2d(u) * (high - low)).T)


def plan_start(n_inputs, seed):
    return rbf.plan({f"x{i + 1}": (0.0, 1.0) for i in range(n_inputs)}, runs=5 * n_inputs, seed=seed)


def by_us(answer, start, seed):
    table, bounds = start.with_columns(y=answer(start.to_numpy())), dict.fromkeys(start.columns, (0.0, 1.0))
    for _ in range(10 * start.width):
        run = rbf.suggest(table, target="y", minimise="y", bounds=bounds).select(start.columns)
        table = pl.concat([table, run.with_columns(y=answer(run.to_numpy()))])
    return table["y"].min()


def by_ego(answer, start, seed):
    from smt.applications import EGO
    from smt.design_space import DesignSpace
    from smt.surrogate_models import KRG

    surrogate = KRG(design_space=DesignSpace(np.array([[0.0, 1.0]] * start.width)), print_global=False)
    ego = EGO(n_iter=10 * start.width, criterion="EI", xdoe=start.to_numpy(), surrogate=surrogate, seed=seed)
    with redirect_stdout(StringIO()):
        return float(ego.optimize(fun=lambda u: answer(u)[:, None])[1][0])


def race(function, bounds, seeds, cache):
    """Return our median distance from the minimum, EGO's, their ratio, and our processor time for a suggestion."""
    answer, cube = on_unit_cube(function, bounds), [(0, 1)] * len(bounds)
    least = differential_evolution(lambda u: answer(u.T), cube, popsize=100, tol=1e-9, vectorized=True, rng=0).fun
    floor = FLOOR * answer(np.random.default_rng(0).random((2000, len(bounds)))).std()
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    ours, theirs, seconds = [], [], 0.0
    for seed in range(seeds):
        start, key = plan_start(len(bounds), seed), f"{function.__name__} {seed}"
        if key not in known:
            known[key] = by_ego(answer, start, seed)
            if cache:
                cache.write_text(json.dumps(known, indent=1))
        theirs.append(known[key])
        began = time.process_time()
        ours.append(by_us(answer, start, seed))
        seconds += time.process_time() - began
    our_distance, their_distance = (max(np.median(found) - least, 0) for found in (ours, theirs))
    ratio = (our_distance + floor) / (their_distance + floor)
    return our_distance, their_distance, ratio, seconds / (10 * len(bounds) * seeds)


def main(names, seeds, cache):
    print("| function | our distance | EGO's | ratio | our s a run |\n" + "| --- " * 5 + "|")
    for title, functions in (("designed on", DESIGNED_ON), ("set aside", SET_ASIDE)):
        ratios = []
        for function in (each for each in functions if not names or each.__name__ in names):
            ours, theirs, ratio, seconds = race(function, functions[function], seeds, cache)
            ratios.append(ratio)
            print(f"| {function.__name__} | {ours:.2g} | {theirs:.2g} | {ratio:.2f} | {seconds:.2f} |", flush=True)
        if ratios:
            print(f"| all {len(ratios)} {title} | | | {geometric_mean(ratios):.2f} | |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", metavar="FUNCTION")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path)
    main(**vars(parser.parse_args()))
