"""The error of `rbf.train` on small designed experiments, as a ratio to that of SMT's kriging.

    python benchmarks/designs.py [FUNCTION ...]

It needs `pip install smt`. The functions are standard tests of surrogate models, and none was used to design `auto`.
Each gets six Latin hypercubes: two of 10 and two of 25 exact runs for each input, and two of 15 with 5% noise.
"""

import sys
import time
import warnings
from statistics import geometric_mean

import numpy as np
from scipy.stats import qmc
from smt.surrogate_models import KRG

import rbfstudio as rbf

FLOOR = 0.001
"""Added to both errors, as shares of the response's deviation, so that the last digits cannot swing a ratio."""


def wing_weight(area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint):
    cosine = np.cos(np.radians(sweep))
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49 + area * paint


def goldstein_price(x, y):
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x * x - 14 * y + 6 * x * y + 3 * y * y)
    return first * (30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x * x + 48 * y - 36 * x * y + 27 * y * y))


def dette_pepelyshev(a, b, c):
    return 4 * (a - 2 + 8 * b - 8 * b * b) ** 2 + (3 - 4 * b) ** 2 + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2


def ackley(*inputs):
    x = np.array(inputs)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x * x).mean(axis=0))) - np.exp(np.cos(2 * np.pi * x).mean(axis=0))


def robot_arm(upper, lower, shoulder, elbow):
    return abs(upper * np.exp(1j * shoulder) + lower * np.exp(1j * (shoulder + elbow)))


def corner_peak(*inputs):
    return (1 + np.array([0.9, 0.7, 0.5, 0.3, 0.2]) @ np.array(inputs)) ** -6.0


def forrester(x):
    return (6 * x - 2) ** 2 * np.sin(12 * x - 4)


def himmelblau(x, y):
    return (x * x + y - 11) ** 2 + (x + y * y - 7) ** 2


BOUNDS = {
    wing_weight: (
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    goldstein_price: ([-2] * 2, [2] * 2),
    dette_pepelyshev: ([0] * 3, [1] * 3),
    ackley: ([-2] * 3, [2] * 3),
    robot_arm: ([0] * 4, [1, 1, 2 * np.pi, 2 * np.pi]),
    corner_peak: ([0] * 5, [1] * 5),
    forrester: ([0], [1]),
    himmelblau: ([-5] * 2, [5] * 2),
}


def by_us(x, y, new, noise):
    return rbf.train(x, y, task="regression").predict(new)


def by_kriging(x, y, new, noise):
    model = KRG(print_global=False, eval_noise=bool(noise))
    model.set_training_values(x, y)
    model.train()
    return model.predict_values(new)[:, 0]


def race(function):
    """Yield our error over kriging's, and both times, for each design."""
    n_inputs = len(BOUNDS[function][0])
    new = qmc.scale(np.random.default_rng(0).random((2000, n_inputs)), *BOUNDS[function])
    y_true = function(*new.T)
    for runs_per_input, noise in ((10, 0), (25, 0), (15, 0.05)):
        for seed in (1, 2):
            x = qmc.scale(qmc.LatinHypercube(n_inputs, seed=seed).random(runs_per_input * n_inputs), *BOUNDS[function])
            y = function(*x.T) + noise * y_true.std() * np.random.default_rng(seed).normal(size=len(x))
            errors, seconds = [], []
            for learn in (by_us, by_kriging):
                start = time.perf_counter()
                errors.append(np.sqrt(np.mean((learn(x, y, new, noise) - y_true) ** 2)) / y_true.std() + FLOOR)
                seconds.append(time.perf_counter() - start)
            yield errors[0] / errors[1], *seconds


def main(names):
    print("| function | error ÷ kriging's | worst | our s | kriging's s |\n" + "| --- " * 5 + "|")
    every = []
    for function in (each for each in BOUNDS if not names or each.__name__ in names):
        ratios, ours, theirs = np.array([*race(function)]).T
        every += list(ratios)
        figures = f"{geometric_mean(ratios):.2f} | {ratios.max():.2f} | {ours.mean():.1f} | {theirs.mean():.1f}"
        print(f"| {function.__name__} | {figures} |", flush=True)
    print(f"| all | {geometric_mean(every):.2f} | {max(every):.2f} | | |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
