import inspect
import json
import pickle
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rbfstudio as rbf
from rbfstudio.model.recipe import Recipe
from rbfstudio.sklearn import RBFClassifier, RBFRegressor

CAUCHY = "from rbfstudio import basis\n\n@basis\ndef cauchy(r, power=1.0):\n    return (1 + r**2) ** -power\n"
# The worker finds one basis in the user's folder, and is sent the other.
ON_DASK = """
import json
import numpy as np
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV
from rbfstudio import basis
from rbfstudio.sklearn import RBFRegressor

@basis
def tent(r):
    return np.maximum(1 - r / 4, 0)

x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
search = GridSearchCV(RBFRegressor("classic"), {"basis": ["cauchy:power=2", tent]}, cv=2, error_score="raise")

def scores():
    return search.fit(x, np.sin(x[:, 0]) + x[:, 1]).cv_results_["mean_test_score"].tolist()

with LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=1, threads_per_worker=2) as cluster:
    with Client(cluster) as client, parallel_config(backend="dask"):
        far = scores()
        (tasks,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
print(json.dumps([tasks, far, scores()]))
"""


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")
@pytest.mark.parametrize("kind", [RBFClassifier, RBFRegressor])
def test_they_pass_scikit_learns_checks(kind):
    results = check_estimator(kind(effort=0.01), on_skip=None, on_fail=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # A row that is repeated and one that is weighted are drawn differently as centres and as validation rows.
    assert {name: error for name, error in failures.items() if "sample_weight_equivalence" not in name} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.filterwarnings("ignore::rbfstudio.StudioWarning")
def test_a_weight_equals_repeating_the_row_where_nothing_is_drawn_at_random(wave, rng):
    (x, y), weights = wave, rng.integers(4, size=300)
    estimator = RBFRegressor("classic", scale="none", centres=x[:9], widths=1.0, solver="pinv")
    weighted = estimator.fit(x, y, sample_weight=weights).predict(x)
    np.testing.assert_allclose(estimator.fit(x.repeat(weights, axis=0), y.repeat(weights)).predict(x), weighted)


def test_a_class_of_no_weight_is_not_a_class(wave):
    x, labels = wave[0], np.array(["a", "b", "c"] * 100)
    fitted = RBFClassifier("classic").fit(x, labels, sample_weight=labels != "a")
    assert fitted.classes_.tolist() == ["b", "c"]
    assert set(fitted.predict(x)) == {"b", "c"}


def test_costs_decide_a_classifiers_predictions(wave):
    x, y = wave[0], wave[1] > 0
    fitted = RBFClassifier("quick", units=4, costs={True: 9}).fit(x, y)
    np.testing.assert_array_equal(fitted.predict(x), fitted.predict_proba(x)[:, 1] > 0.1)
    assert fitted.score(x, y) == np.mean(fitted.predict(x) == y)


@pytest.mark.parametrize("shape", [(), (1,), (2,)])
def test_a_regressors_intervals_take_the_shape_of_its_predictions(wave, shape):
    x, y = wave[0], np.c_[wave[1], wave[0][:, 0] ** 2][:, : sum(shape) or 1].reshape(-1, *shape)
    fitted = RBFRegressor("quick", units=9).fit(x, y)
    bounds = fitted.predict_interval(x, level=0.5)
    assert bounds.shape == (300, *shape, 2)
    assert 0.4 < np.mean((bounds[..., 0] <= y) & (y <= bounds[..., 1])) < 0.7


def test_they_take_every_setting_of_a_recipe():
    defaults = {name: given.default for name, given in inspect.signature(RBFRegressor).parameters.items()}
    assert defaults.pop("literal") is None
    assert defaults == {field.name: field.default for field in fields(Recipe) if field.name != "task"}


def test_they_find_the_model_that_train_does(wave):
    x, y = wave
    settings = {"preset": "quick", "units": 12, "basis": "matern:nu=2.5", "seed": 3}
    np.testing.assert_array_equal(RBFRegressor(**settings).fit(x, y).predict(x), rbf.train(x, y, **settings).predict(x))
    classifier = pickle.loads(pickle.dumps(RBFClassifier(**settings).fit(x, y > 0)))
    np.testing.assert_array_equal(classifier.predict_proba(x), rbf.train(x, y > 0, **settings).predict_proba(x))
    assert classifier.predict(x).dtype == bool


def test_a_search_over_a_pipeline(wave):
    grid = {"rbfregressor__units": np.array([2, 40]), "rbfregressor__basis": ["gaussian", "cubic"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), RBFRegressor("classic")), grid, cv=3).fit(*wave)
    assert search.best_params_["rbfregressor__units"] == 40
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("form", [as_pandas, lambda frame: frame, lambda frame: frame.to_numpy()])
def test_categories_and_gaps_need_no_encoder(graded, form):
    rows = form(graded.drop("grade").with_columns(graded["heat"].clone().scatter([3, 9], None)))
    search = GridSearchCV(RBFClassifier("quick"), {"units": [2, 30]}, cv=3).fit(rows, graded["grade"].to_numpy())
    assert search.best_score_ > 0.85
    assert search.classes_.tolist() == ["high", "low"]
    assert search.best_estimator_.model_.encoder.fields[2].levels == ("NE", "north", "south")


def test_a_frames_names_reach_the_model(plant):
    frame = as_pandas(plant)
    fitted = RBFRegressor("classic").fit(frame[["flow", "site"]], frame[["amount", "heat"]])
    assert fitted.feature_names_in_.tolist() == ["flow", "site"]
    assert fitted.model_.target.names == ("amount", "heat")
    assert fitted.predict(frame[["flow", "site"]]).shape == (300, 2)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[["site", "flow"]])


def test_bad_input_is_named(wave):
    x, y = wave
    with pytest.raises(rbf.StudioError, match="Did you mean 'gaussian'"):
        RBFRegressor(basis="gausian").fit(x, y)
    with pytest.raises(rbf.StudioError, match="empty label"):
        RBFClassifier().fit(x, ["a", "b", " "] * 100)


def test_a_plugin_itself_survives_cloning(wave, plugin_folder):
    @rbf.basis
    def hump(r2):
        return 1 / (1 + r2) ** 2

    assert cross_val_score(RBFRegressor("quick", basis=hump, units=40), *wave, cv=2).min() > 0.8


def test_a_search_on_a_dask_cluster_with_a_users_plugins(plugin_folder, needs_dask):
    (plugin_folder / "cauchy.py").write_text(CAUCHY)
    done = subprocess.run([sys.executable, "-c", ON_DASK], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    tasks, far, near = json.loads(done.stdout)
    assert tasks > 0
    np.testing.assert_allclose(far, near)
    assert min(far) > 0.8
    assert far[0] != far[1]


def test_a_column_that_counts_the_rows_is_an_input_as_in_an_array(wave):
    frame, y = pd.DataFrame(wave[0], columns=["a", "b", "c"]).reset_index(), np.sin(np.arange(300) / 50)
    fits = [RBFRegressor("classic").fit(rows, y).predict(rows) for rows in (frame, frame.to_numpy())]
    np.testing.assert_allclose(*fits, atol=1e-6)


def test_columns_with_no_names_count_by_place(wave):
    x, y = wave
    fitted = RBFRegressor("classic").fit(pd.DataFrame(x, columns=[2, 1, 0]), y)
    np.testing.assert_allclose(fitted.predict(pd.DataFrame(x)), fitted.predict(x))


@pytest.mark.filterwarnings("ignore:Rows .* no usable input")
def test_sparse_rows_and_pandas_own_gaps_are_taken(plant):
    sites, y = as_pandas(plant)[["site"]], plant["amount"].to_numpy()
    sparse, dense = (make_pipeline(OneHotEncoder(sparse_output=s), RBFRegressor("classic")) for s in (True, False))
    np.testing.assert_allclose(sparse.fit(sites, y).predict(sites), dense.fit(sites, y).predict(sites))

    frame = as_pandas(plant)[["flow", "site"]].convert_dtypes()
    frame.iloc[::7] = pd.NA
    for rows in (frame, frame[["flow"]]):
        fits = [RBFRegressor("classic").fit(x, y).predict(x) for x in (rows, rows.astype(object).to_numpy())]
        np.testing.assert_allclose(*fits, atol=1e-6)


def test_a_worker_is_not_sent_the_folders_plugin_for_the_scripts_own(plugin_folder):
    (plugin_folder / "cauchy.py").write_text(CAUCHY)

    @rbf.basis
    def cauchy(r):
        return np.exp(-r)

    assert pickle.loads(pickle.dumps(RBFRegressor(basis=cauchy))).basis(1.0) == np.exp(-1.0)
