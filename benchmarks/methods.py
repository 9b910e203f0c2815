"""The built-in methods against their scikit-learn twins, as ratios of time: above 1, ours is faster.

In brackets is our result over theirs, where lower is better: the penalised loss for a solver, and the squared distance
to the nearest centre for a clustering method. Both solvers start from the rows and the centres.

python benchmarks/methods.py [ROWSxINPUTSxUNITSxCLASSES ...]
"""

import sys
import warnings
from collections import deque

import numpy as np
from scipy.special import log_softmax
from sklearn.cluster import AgglomerativeClustering
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC
from timing import seconds

import rbfstudio as rbf
from rbfstudio.plugin.catalogue import catalogue

SHAPES = ["600x4x40x3", "4000x8x150x2", "10000x16x300x10", "50000x12x700x3"]


def race(ours, theirs, cost):
    results = {}
    their_time = seconds(lambda: results.update(theirs=theirs()), repeat=1)
    our_time = seconds(lambda: results.update(ours=ours()), repeat=1)
    return f"{their_time / our_time:.2f} ({cost(results['ours']) / cost(results['theirs']):.3f})"


def solver(name, c, x, y, units):
    centres, width, truth = x[:units], 0.4 * x.shape[1] ** 0.5, np.eye(y.max() + 1)[y]
    two = truth.shape[1] == 2

    def features():
        return rbf_kernel(x, centres, gamma=0.5 / width**2)

    def ours():
        layer = {"preset": "classic", "scale": "none", "centres": centres, "widths": width}
        w = rbf.train(x, y, task="classification", solver=f"{name}:c={c}", **layer).network.coefficients
        return w[:, 1:] * (2 if name == "logistic" else 1) if two else w

    def theirs():
        twin = (LogisticRegression(C=c, max_iter=1000) if name == "logistic" else LinearSVC(C=c)).fit(features(), y)
        return np.vstack([twin.coef_.T, twin.intercept_])

    def cost(w):
        outputs = features() @ w[:-1] + w[-1]
        if name == "logistic":
            losses = -truth * log_softmax(np.c_[0 * outputs, outputs] if two else outputs, axis=1)
        else:
            losses = np.maximum(1 - (2 * truth[:, int(two) :] - 1) * outputs, 0) ** 2
        return c * losses.sum() + (w[:-1] ** 2).sum() / 2

    return race(ours, theirs, cost)


def clustering(name, x, units):
    def ours():
        steps = catalogue().method("clustering", name).steps(x=x, k=units, rng=np.random.default_rng(0))
        return deque(steps, maxlen=1)[0].value

    def theirs():
        if name == "mixture":
            return GaussianMixture(units, covariance_type="spherical", random_state=0).fit(x).means_
        groups = AgglomerativeClustering(units).fit_predict(x)
        return np.array([x[groups == group].mean(axis=0) for group in range(units)])

    return race(ours, theirs, lambda centres: rbf.nearest_centres(x, centres)[1].sum())


def compare(rows, inputs, units, classes):
    rng = np.random.default_rng(1)
    causes = rng.uniform(-2, 2, (rows, 3))
    x = np.tanh(causes @ rng.normal(size=(3, inputs)) / 2) + 0.1 * rng.normal(size=(rows, inputs))
    y = (np.sin(causes @ rng.normal(size=(3, classes))) + 0.2 * rng.normal(size=(rows, classes))).argmax(axis=1)
    for name in ("logistic", "svm"):
        for c in (1, 100):
            yield f"{name}:c={c}", solver(name, c, x, y, units)
    if rows <= 10_000:  # Beyond, the twins take minutes or gigabytes.
        for name in ("mixture", "ward"):
            yield name, clustering(name, x, units)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    for shape in sys.argv[1:] or SHAPES:
        for name, result in compare(*map(int, shape.split("x"))):
            print(f"{shape:18}{name:16}{result}", flush=True)
