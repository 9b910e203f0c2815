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


def piston(mass, area, volume, spring, pressure, ambient, gas):
    force, work = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume * ambient / gas
    stroke = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * work / stroke**2))


def cantilever(width, thickness, modulus, horizontal, vertical):
    return 4e6 / (modulus * width * thickness) * np.hypot(vertical / thickness**2, horizontal / width**2)


def park(a, b, c, d):
    return a / 2 * (np.sqrt(1 + (b + c * c) * d / (a * a)) - 1) + (a + 3 * d) * np.exp(1 + np.sin(c))


def currin(x, y):
    return (1 - np.exp(-0.5 / y)) * np.polyval([2300, 1900, 2092, 60], x) / np.polyval([100, 500, 4, 20], x)


def lim(x, y):
    return ((30 + 5 * x * np.sin(5 * x)) * (4 + np.exp(-5 * y)) - 100) / 6


def gramacy_lee(a, b, c, d):
    return np.exp(np.sin((0.9 * (a + 0.48)) ** 10)) + b * c + d


def short_column(strength, moment, force):
    return 1 - 4 * moment / (1125 * strength) - (force / (75 * strength)) ** 2


def damped_cosine(x):
    return np.exp(-1.4 * x) * np.cos(3.5 * np.pi * x)


BOUNDS = {
    piston: ([30, 0.005, 0.002, 1000, 90_000, 290, 340], [60, 0.02, 0.01, 5000, 110_000, 296, 360]),
    cantilever: ([2, 2, 2.6e7, 300, 800], [4, 4, 3.2e7, 700, 1200]),
    park: ([0.01, 0, 0, 0], [1] * 4),
    currin: ([0, 0.01], [1] * 2),
    lim: ([0] * 2, [1] * 2),
    gramacy_lee: ([0] * 4, [1] * 4),
    short_column: ([3.5, 1200, 300], [6.5, 2800, 700]),
    damped_cosine: ([0], [1]),
}


def by_us(x, y, new, noise):
    return rbf.train(x, y, task="regression").predict(new)


def by_kriging(x, y, new, noise):
    model = KRG(print_global=False, eval_noise=bool(noise))
    model.set_training_values(x, y)
    model.train()
    return model.predict_values(new)[:, 0]


def race(function):
    """Yield our error over kriging's, both times and the number of runs, for each design."""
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
            yield errors[0] / errors[1], *seconds, len(x)


def main(names):
    print("| function | error ÷ kriging's | worst | our s | kriging's s |\n" + "| --- " * 5 + "|")
    every, speeds = [], []
    for function in (each for each in BOUNDS if not names or each.__name__ in names):
        ratios, ours, theirs, runs = np.array([*race(function)]).T
        every += list(ratios)
        speeds += list((theirs / ours)[runs >= 100])
        figures = f"{geometric_mean(ratios):.2f} | {ratios.max():.2f} | {ours.mean():.1f} | {theirs.mean():.1f}"
        print(f"| {function.__name__} | {figures} |", flush=True)
    print(f"| all | {geometric_mean(every):.2f} | {max(every):.2f} | | |")
    if speeds:
        spread = f"{min(speeds):.1f} to {max(speeds):.1f} on {len(speeds)} designs"
        print(f"\nFrom 100 runs up, kriging takes {geometric_mean(speeds):.1f} times as long ({spread}).")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
