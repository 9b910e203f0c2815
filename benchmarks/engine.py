"""The engine against scikit-learn on the same work, as ratios of time: above 1, ours is faster.

python benchmarks/engine.py [ROWSxINPUTSxUNITS ...]
"""

import sys
from functools import cache
from statistics import geometric_mean

import numpy as np
from problems import problem
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPRegressor
from timing import seconds

import rbfstudio as rbf

SHAPES = ["4500x5x40", "25000x12x120", "60000x60x700", "150000x25x400", "800000x6x90"]


class Peer:
    """An RBF network from scikit-learn's parts."""

    def __init__(self, x, y, centres, width):
        self.features = lambda rows: rbf_kernel(rows, centres, gamma=0.5 / width**2)
        self.ridge = Ridge(alpha=1, copy_X=False).fit(self.features(x), y)

    def predict(self, rows):
        return self.ridge.predict(self.features(rows))


def compare(rows, inputs, units):
    x, y = problem(rows + 2000, inputs)
    (x, new), (y, answers), width = np.split(x, [rows]), np.split(y, [rows]), 0.4 * inputs**0.5

    def ours(**layer):
        return rbf.train(x, y, preset="classic", scale="none", widths=width, solver="ridge:alpha=1", **layer)

    def their_pipeline():
        return Peer(x, y, MiniBatchKMeans(units, n_init=1, random_state=1).fit(x).cluster_centers_, width)

    given = x[-units:]
    peer, model = Peer(x, y, given, width), ours(centres=given)
    np.testing.assert_allclose(model.predict(new), peer.predict(new), atol=3e-4 * y.std())
    singles = np.split(new[:100], 100)
    mlp = MLPRegressor(hidden_layer_sizes=(units,)).partial_fit(x[:500], y[:500])
    races = {
        "solve": (lambda: Peer(x, y, given, width), lambda: ours(centres=given)),
        "predict": (lambda: peer.predict(x), lambda: model.predict(x)),
        "MLP": (lambda: mlp.predict(x), lambda: model.predict(x)),
        "one row": (lambda: list(map(peer.predict, singles)), lambda: list(map(model.predict, singles))),
        "pipeline": (their_pipeline, lambda: ours(units=units)),
    }
    errors = [np.linalg.norm(m.predict(new) - answers) for m in (ours(units=units), their_pipeline())]
    times = {name: (seconds(a), seconds(b)) for name, (a, b) in races.items()}
    # The distances' product, and the half of the Gram matrix that must be computed.
    operations = 2 * rows * units * (inputs + 2) + rows * (units + 2) ** 2
    return {name: theirs / ours for name, (theirs, ours) in times.items()} | {
        "our error / theirs": errors[0] / errors[1],
        "share of the product rate": operations / times["solve"][1] / product_rate(),
    }


@cache
def product_rate():
    """Floating-point operations a second in a large float64 matrix product, on all cores."""
    a, b = np.random.default_rng(0).normal(size=(2, 2500, 2500))
    return 2 * len(a) ** 3 / seconds(lambda: a @ b)


if __name__ == "__main__":
    found = []
    print(f"matrix product: {product_rate() / 1e9:.0f} GFLOP/s in float64")
    for shape in sys.argv[1:] or SHAPES:
        found.append(compare(*map(int, shape.split("x"))))
        print(f"{shape:16}", *(f"{name} {ratio:.2f} " for name, ratio in found[-1].items()), flush=True)
    print(f"{'geometric mean':16}", *(f"{name} {geometric_mean(f[name] for f in found):.2f} " for name in found[0]))
