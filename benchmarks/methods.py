"""Each built-in method and preset against its twin in scikit-learn or SciPy, as their time over ours.

In brackets is our result over theirs, where lower is better: the loss of a solver, the squared distance to the nearest
centre for a clustering method, and the error on new rows for a preset.

python benchmarks/methods.py [ROWSxINPUTSxUNITSxCLASSES ...]
"""

import sys
import warnings
from collections import defaultdict, deque

import numpy as np
from problems import problem
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist, pdist
from scipy.special import log_softmax
from sklearn import cluster, linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import LinearSVC
from timing import seconds

import rbfstudio as rbf
from rbfstudio.plugin.discovery import current_registry

SHAPES = ["600x4x40x3", "4000x8x150x2", "12000x16x300x10"]
KERNELS = {
    "gaussian": "gaussian",
    "multiquadric": "multiquadric",
    "inverse-multiquadric": "inverse_multiquadric",
    "inverse-quadratic": "inverse_quadratic",
    "thin-plate": "thin_plate_spline",
    "cubic": "cubic",
    "linear": "linear",
}


def race(ours, theirs, cost=None):
    results = {}
    their_time = seconds(lambda: results.update(theirs=theirs()), repeat=2, budget=2)
    our_time = seconds(lambda: results.update(ours=ours()), repeat=2, budget=2)
    return f"{their_time / our_time:.1f}" + (
        f" ({cost(results['ours']) / cost(results['theirs']):.2f})" if cost else ""
    )


def bases(x, y, units):
    """Predicting with a unit on each of some rows."""
    centres, values = x[:units], y[:units] * 1.0
    for name in (*KERNELS, "laplacian", "matern", "wendland"):
        model = rbf.train(centres, values, task="regression", preset="exact", scale="none", widths=1.0, basis=name)
        if name in KERNELS:
            twin = RBFInterpolator(centres, values, kernel=KERNELS[name], epsilon=1)
        else:  # Wendland's has no twin, and costs about what Matérn's does.
            kernel = Matern(nu=0.5 if name == "laplacian" else 1.5)

            def twin(rows, kernel=kernel):
                return kernel(rows, centres) @ values

        yield f"basis {name}", race(lambda model=model: model.predict(x), lambda twin=twin: twin(x))


def clusterings(x, y, units):
    def ward():
        groups = cluster.AgglomerativeClustering(units).fit_predict(x)
        return np.array([x[groups == group].mean(axis=0) for group in range(units)])

    twins = {
        "kmeans": lambda: cluster.KMeans(units, n_init=1, random_state=0).fit(x).cluster_centers_,
        "mixture": lambda: GaussianMixture(units, covariance_type="spherical", random_state=0).fit(x).means_,
        "ward": ward,
    }
    for name, twin in twins.items():

        def ours(name=name):
            steps = current_registry().method("clustering", name).steps(x=x, k=units, rng=np.random.default_rng(0))
            return deque(steps, maxlen=1)[0].value

        yield f"clustering {name}", race(ours, twin, lambda centres: rbf.nearest_centres(x, centres)[1].sum())


def widths(x, y, units):
    centres = x[:units]
    twins = {
        "neighbours": lambda: np.sqrt((NearestNeighbors(n_neighbors=2).fit(centres).kneighbors()[0] ** 2).mean(axis=1)),
        "cluster": lambda: np.bincount((d2 := cdist(x, centres, "sqeuclidean")).argmin(axis=1), d2.min(axis=1)),
        "global": lambda: pdist(centres).max(),
    }
    for name, twin in twins.items():
        rule = current_registry().method("widths", name)
        yield f"widths {name}", race(lambda rule=rule: rule(centres=centres, x=x), twin)


def solvers(x, y, units):
    """Both sides start from the rows and the centres."""
    centres, width, truth = x[:units], 0.4 * x.shape[1] ** 0.5, np.eye(y.max() + 1)[y]
    two = truth.shape[1] == 2

    def features():
        return rbf_kernel(x, centres, gamma=0.5 / width**2)

    def squares(outputs, _):
        return ((outputs - truth) ** 2).sum()

    def logistic(outputs, w):
        return -(truth * log_softmax(outputs, axis=1)).sum() + (1 + two) * (w**2).sum() / 2

    def hinge(outputs, w):
        return (np.maximum(1 - (2 * truth - 1) * outputs, 0) ** 2).sum() + (w**2).sum() / 2

    def wrong(outputs, _):
        return (outputs.argmax(axis=1) != y).sum() + 1

    def lms(phi):
        rule = {"penalty": None, "learning_rate": "constant", "eta0": 1 / (phi**2).sum(axis=1).max(), "tol": None}
        fits = [linear_model.SGDRegressor(max_iter=5, **rule).fit(phi, column) for column in truth.T]
        return np.array([[*fit.coef_, *fit.intercept_] for fit in fits]).T

    def of(twin, targets=y, share=1):
        def weights(phi):
            w = np.vstack([twin.fit(phi, targets).coef_.T, twin.intercept_])
            return np.c_[-w, w] * share if w.shape[1] == 1 else w

        return weights

    twins = {
        "pinv": (of(linear_model.LinearRegression(), truth), squares),
        "ridge": (of(linear_model.RidgeCV(np.geomspace(1e-6, 1e3, 25)), truth), squares),
        "lms:passes=5": (lms, squares),
        "perceptron:passes=5": (of(linear_model.Perceptron(max_iter=5, tol=None)), wrong),
        "logistic": (of(linear_model.LogisticRegression(max_iter=1000), share=0.5), logistic),
        "svm": (of(LinearSVC()), hinge),
    }
    layer = {"task": "classification", "preset": "classic", "scale": "none", "centres": centres, "widths": width}
    for name, (twin, loss) in twins.items():
        yield (
            f"solver {name}",
            race(
                lambda name=name: rbf.train(x, y, solver=name, **layer).network.coefficients,
                lambda twin=twin: twin(features()),
                lambda w, loss=loss: loss(features() @ w[:-1] + w[-1], w[:-1]),
            ),
        )


def presets(x, y, units):
    """Training on at most 2,000 rows, and predicting 500 others."""
    (x, new), (y, answers) = (np.split(a[:2500], [min(2000, len(a) - 100)]) for a in (x, y))
    truth, width = np.eye(y.max() + 1)[y], 0.1 * x.shape[1] ** 0.5

    def kernel(rows, centres=x, width=width):
        return rbf_kernel(rows, centres, gamma=0.5 / width**2)

    def clustered(solver, widths):
        centres = cluster.KMeans(units, n_init=1, random_state=0).fit(x).cluster_centers_
        fits = {w: solver().fit(kernel(x, centres, w), truth) for w in widths}
        best = max(fits, key=lambda w: getattr(fits[w], "best_score_", 0))
        return fits[best].predict(kernel(new, centres, best))

    def grow():
        fit = linear_model.OrthogonalMatchingPursuit(n_nonzero_coefs=units).fit(kernel(x, x, 4 * width), truth)
        return fit.predict(kernel(new, x, 4 * width))

    twins = {
        "classic": ({"units": units}, lambda: clustered(linear_model.LinearRegression, [4 * width])),
        "quick": ({"units": units}, lambda: clustered(linear_model.RidgeCV, width * 2.0 ** np.arange(5))),
        "exact": (
            {"widths": width},
            lambda: RBFInterpolator(x, truth, kernel="gaussian", epsilon=0.5**0.5 / width)(new),
        ),
        "grow": ({"units": units, "widths": 4 * width}, grow),
        "pnn": ({"widths": width}, lambda: kernel(new) @ truth),
    }
    for name, (recipe, twin) in twins.items():
        yield (
            f"preset {name}",
            race(
                lambda name=name, recipe=recipe: rbf.train(
                    x, y, task="classification", preset=name, scale="none", **recipe
                ).outputs(new),
                twin,
                lambda outputs: (outputs.argmax(axis=1) != answers).sum() + 1,
            ),
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", rbf.StudioWarning)
    shapes, found = sys.argv[1:] or SHAPES, defaultdict(list)
    for shape in shapes:
        rows, inputs, units, classes = map(int, shape.split("x"))
        for races in (bases, clusterings, widths, solvers, presets):
            for name, result in races(*problem(rows, inputs, classes), units):
                found[name].append(result)
    print(f"| | {' | '.join(shapes)} |\n{'| --- ' * (len(shapes) + 1)}|")
    print(*(f"| {name} | {' | '.join(results)} |" for name, results in found.items()), sep="\n")
