"""The engine against scikit-learn on the same work, as ratios of time: above 1, ours is faster.

python benchmarks/engine.py [ROWSxINPUTSxUNITS ...]
"""

import sys
from statistics import geometric_mean

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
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
    rng = np.random.default_rng(1)
    causes = rng.uniform(-2, 2, (rows + 2000, 3))
    x = np.tanh(causes @ rng.normal(size=(3, inputs)) / 2) + 0.1 * rng.normal(size=(rows + 2000, inputs))
    y = np.cos(causes[:, 0] * causes[:, 1]) + causes[:, 2] + 0.2 * rng.normal(size=rows + 2000)
    (x, new), (y, answers), width = np.split(x, [rows]), np.split(y, [rows]), 0.4 * inputs**0.5

    def ours(**layer):
        return rbf.train(x, y, preset="classic", scale="none", widths=width, solver="ridge:alpha=1", **layer)

    def their_pipeline():
        return Peer(x, y, MiniBatchKMeans(units, n_init=1, random_state=1).fit(x).cluster_centers_, width)

    given = x[-units:]
    peer, model = Peer(x, y, given, width), ours(centres=given)
    np.testing.assert_allclose(model.predict(new), peer.predict(new), atol=3e-4 * y.std())
    singles = np.split(new[:100], 100)
    races = {
        "solve": (lambda: Peer(x, y, given, width), lambda: ours(centres=given)),
        "predict": (lambda: peer.predict(x), lambda: model.predict(x)),
        "one row": (lambda: list(map(peer.predict, singles)), lambda: list(map(model.predict, singles))),
        "pipeline": (their_pipeline, lambda: ours(units=units)),
    }
    errors = [np.linalg.norm(m.predict(new) - answers) for m in (ours(units=units), their_pipeline())]
    return {name: seconds(a) / seconds(b) for name, (a, b) in races.items()} | {
        "our error / theirs": errors[0] / errors[1]
    }


if __name__ == "__main__":
    found = []
    for shape in sys.argv[1:] or SHAPES:
        found.append(compare(*map(int, shape.split("x"))))
        print(f"{shape:16}", *(f"{name} {ratio:.2f} " for name, ratio in found[-1].items()), flush=True)
    print(f"{'geometric mean':16}", *(f"{name} {geometric_mean(f[name] for f in found):.2f} " for name in found[0]))
