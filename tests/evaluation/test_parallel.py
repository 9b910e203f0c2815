"""Folds, sweeps, comparisons and rankings give the same results on every backend of joblib."""

import json
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pytest
from joblib import parallel_config

import rbfstudio as rbf
from rbfstudio.core import tiles
from rbfstudio.core.stopwatch import Stopwatch
from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.data.dataset import make_dataset
from rbfstudio.errors import collecting_warnings, warn
from rbfstudio.evaluation.baselines import run_comparison
from rbfstudio.evaluation.folds import make_folds
from rbfstudio.evaluation.parallel.tasks import start_tasks
from rbfstudio.evaluation.parallel.threads import count_threads
from rbfstudio.evaluation.splits import Split
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.evaluation.trials import Trials
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager
from rbfstudio.plugin.step import Step
from rbfstudio.views.bench.ranking import rank_methods

X = np.random.default_rng(0).uniform(-2, 2, (150, 2))
Y = np.sin(X[:, 0]) + X[:, 1]
CAUCHY = """
from rbfstudio import basis

def bump(r):
    return 1 + {} * r**2

@basis
def cauchy(r, power=1.0):
    return bump(r) ** -power
"""
ON_DASK = """
import json
import numpy as np
from distributed import Client, LocalCluster
from joblib import parallel_config
import rbfstudio as rbf

@rbf.basis
def tent(r, reach=4.0):
    return np.maximum(1 - r / reach, 0)

x = np.random.default_rng(0).uniform(-2, 2, (150, 2))
data = x, np.sin(x[:, 0]) + x[:, 1]

def predictions():
    score = rbf.cross_validate(*data, preset="classic", basis="cauchy:power=2", folds=3)
    trials = rbf.sweep(*data, preset="classic", basis=tent, setting="basis.reach", values=[2, 8], folds=2)
    return [each.predicted.tolist() for each in (score, *trials.scores.values())]

with LocalCluster(host="127.0.0.1", dashboard_address=None, n_workers=1, threads_per_worker=2) as cluster:
    with Client(cluster) as client, parallel_config(backend="dask"):
        far = predictions()
        (tasks,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
print(json.dumps([tasks, far, predictions()]))
"""


@pytest.fixture(scope="module", autouse=True)
def end_lokys_workers():
    yield
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown()


@pytest.fixture(params=["threading", "loky"])
def backend(request):
    return lambda: parallel_config(backend=request.param, n_jobs=2)


@pytest.fixture
def folds():
    return make_folds(make_dataset(X, Y, None, None), Split(2), 0)


def assert_same(score, other):
    assert score.summary() == other.summary()
    np.testing.assert_array_equal(score.predicted, other.predicted)
    np.testing.assert_array_equal(score.rises, other.rises)


def assert_same_trials(trials, others):
    assert (list(trials.scores), trials.skipped) == (list(others.scores), others.skipped)
    for value, score in trials.scores.items():
        assert_same(score, others.scores[value])


@pytest.mark.full_effort
@pytest.mark.parametrize("preset", ["quick", "auto"])
def test_folds_give_the_same_score(backend, preset):
    with backend():
        score = rbf.cross_validate(X[:60], Y[:60], preset=preset, folds=3)
    assert_same(score, rbf.cross_validate(X[:60], Y[:60], preset=preset, folds=3))
    assert score.intervals
    assert score.training_time > 0


def test_a_sweep_shows_its_values_in_order_as_they_end(backend, folds):
    partial, progress = [], []

    def on_step(step, fraction):
        progress.append(fraction)
        if isinstance(step.value, Trials) and list(step.value.scores) not in partial:
            partial.append(list(step.value.scores))

    with backend():
        trials = run_steps(run_sweep(folds, Recipe("classic"), "units", [40, 3, 9]), on_step)
    assert partial == [[40], [40, 3], [40, 3, 9]]
    assert len(set(progress)) >= 6
    assert progress[-1] == 1
    assert_same_trials(trials, run_steps(run_sweep(folds, Recipe("classic"), "units", [40, 3, 9])))


def test_a_comparison_is_the_same_and_leaves_the_warning_filters_alone(backend, folds):
    names = ["linear regression", "SVM", "single-layer perceptron"]
    expected, filters = run_steps(run_comparison(folds, Recipe("classic"), names)), list(warnings.filters)
    with backend():
        assert_same_trials(run_steps(run_comparison(folds, Recipe("classic"), names)), expected)
    assert warnings.filters == filters


def test_a_ranking_is_the_same(backend, folds):
    def rank():
        method = current_registry().method("widths", "neighbours:p=3")
        ranking = run_steps(rank_methods(folds, Recipe("classic"), Split(2), method))
        return [(line.name, line.outcome, line.settings, line.score.summary()) for line in ranking.methods]

    with backend():
        lines = rank()
    assert lines == rank()
    assert "p=3,average=rms" in [settings for _, _, settings, _ in lines]


def test_workers_use_the_plugins_of_the_pinned_registry(backend, plugin_folder):
    def score():
        return rbf.cross_validate(X, Y, preset="classic", basis="cauchy", folds=2)

    (plugin_folder / "cauchy.py").write_text(CAUCHY.format(1))
    registry, expected = get_plugin_manager().reload(), score()
    (plugin_folder / "cauchy.py").write_text(CAUCHY.format(50))
    get_plugin_manager().reload()
    with backend():
        with registry.pinned():
            assert_same(score(), expected)
        assert score().rmse != expected.rmse


def test_a_plugins_error_names_the_first_value_that_fails(backend):
    @rbf.width_rule
    def fussy(centres):
        if len(centres) in (21, 22):
            raise RuntimeError("no")
        return np.ones(len(centres))

    with backend(), pytest.raises(rbf.StudioError, match=r"Cannot try units 21\. The width rule 'fussy' failed.*line"):
        rbf.sweep(X, Y, preset="classic", widths=fussy, setting="units", values=[5, 21, 22, 6, 7, 8], folds=2)


def test_a_plugin_that_cannot_be_sent_is_explained():
    lock = threading.Lock()

    @rbf.basis
    def locked(r):
        with lock:
            return np.exp(-r)

    with parallel_config(backend="loky", n_jobs=2), pytest.raises(rbf.StudioError, match="cannot be sent to joblib"):
        rbf.cross_validate(X, Y, preset="classic", basis=locked, folds=2)


def test_warnings_come_in_order_and_an_error_stays_with_its_task(backend):
    def make_task(number):
        def task():
            yield Step()
            time.sleep(0.05 * (number == 0))
            warn(f"task {number}")
            if number == 1:
                raise rbf.StudioError("one failed")
            return number

        return task

    with backend(), collecting_warnings() as messages, start_tasks([make_task(i) for i in range(3)]) as streams:
        assert run_steps(streams[0]) == 0
        with pytest.raises(rbf.StudioError, match="one failed"):
            run_steps(streams[1])
        assert run_steps(streams[2]) == 2
    assert messages == ["task 0", "task 1", "task 2"]


def test_stop_ends_the_running_tasks_and_starts_no_more():
    together, ended = threading.Barrier(3), []

    def endless():
        try:
            together.wait(30)
            while True:  # A long pass over the rows, which yields no step.
                list(tiles.map_blocks(lambda block: time.sleep(0.001), 1, 1))
            yield
        finally:
            ended.append(threading.current_thread())

    def follow():
        with start_tasks([endless] * 6, threads=2) as streams:
            together.wait(30)
            yield from streams[0]

    def stop(_step, _progress):
        raise Stopped

    with pytest.raises(Stopped):
        run_steps(follow(), stop)
    assert len(ended) == len(set(ended)) == 2


def test_one_job_keeps_the_tasks_in_the_calling_thread():
    def task():
        yield Step()
        return threading.current_thread()

    with parallel_config(n_jobs=1), start_tasks([task, task], threads=2) as streams:
        assert {run_steps(stream) for stream in streams} == {threading.current_thread()}


@pytest.mark.parametrize(
    ("n_rows", "settings", "threads"),
    [
        (500, {"preset": "quick"}, 1),
        (20_000, {"preset": "quick"}, 4),
        (20_000, {"preset": "quick", "solver": "lms"}, 1),
        (20_000, {"preset": "quick", "units": 4000}, 1),
        (1_000_000, {"preset": "classic"}, 1),
        (200, {}, 1),
        (2000, {}, 2),
    ],
)
def test_threads_are_for_fits_that_are_neither_small_nor_large(n_rows, settings, threads, monkeypatch):
    monkeypatch.setattr(tiles, "THREADS", 4)
    dataset = make_dataset(X, Y, None, None).take(np.arange(n_rows) % len(X))
    assert count_threads(dataset, [Recipe.from_settings(settings)]) == threads


def test_a_stopwatch_counts_the_work_of_helper_threads_but_no_waiting():
    def work(_block):
        end = time.thread_time() + 0.1
        while time.thread_time() < end:
            pass

    with Stopwatch() as working:
        list(tiles.map_blocks(work, 2, 1))
    with Stopwatch() as waiting:
        time.sleep(0.3)
    assert working.seconds >= 0.1
    assert waiting.seconds <= 0.1


def test_a_small_run_does_not_import_joblib():
    script = """
import sys, rbfstudio as rbf
rbf.sweep([[i] for i in range(9)], [i**0.5 for i in range(9)], preset="classic", setting="units", values=[2, 3])
assert "joblib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_dask_cluster_takes_folds_and_sweeps_with_a_users_plugins(plugin_folder, needs_dask):
    (plugin_folder / "cauchy.py").write_text(CAUCHY.format(1))
    done = subprocess.run([sys.executable, "-c", ON_DASK], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    tasks, far, near = json.loads(done.stdout)
    assert tasks == 3 + 2 * 2
    assert far == near
    assert far[1] != far[2]
