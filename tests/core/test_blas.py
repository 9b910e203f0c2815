import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rbfstudio as rbf
from rbfstudio.core import blas
from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.core.tiles import map_blocks
from rbfstudio.plugin.step import Step


def counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    """The main thread sets a limit of its own, so threadpoolctl ignores those of other threads."""
    with threadpool_limits(2, "blas"):
        yield


@pytest.mark.parametrize("first_to_end", [0, 1])
@pytest.mark.parametrize("ending", [StopIteration, ValueError, Stopped])
def test_overlapping_runs_are_limited_until_the_last_ends(first_to_end, ending):
    started, may_end = threading.Semaphore(0), [threading.Event(), threading.Event()]

    def steps(run):
        started.release()
        may_end[run].wait(30)
        if ending is not StopIteration:
            raise ending
        yield Step()

    seen, runs = [], []
    with ThreadPoolExecutor(2) as pool:
        for run in (0, 1):
            runs.append(pool.submit(run_steps, steps(run)))
            started.acquire()
            seen.append(counts())
        for run in (first_to_end, 1 - first_to_end):
            may_end[run].set()
            with suppress(ending):
                runs[run].result()
            seen.append(counts())
    assert seen == [{1}, {1}, {1}, {2}]


def test_a_generator_that_a_traceback_keeps_alive_does_not_keep_the_limit(rng, plugin_folder):
    @rbf.solver
    def gives_up(design):
        tiles = design.tiles()
        next(tiles)
        raise ValueError("gave up")

    x = rng.normal(size=(6000, 2))
    with pytest.raises(rbf.StudioError) as kept:
        rbf.train(x, x[:, 0], centres=x[:200], widths=1, solver=gives_up)
    assert "gave up" in str(kept.value)
    assert counts() == {2}


def test_map_blocks_is_limited_outside_a_run_too():
    assert list(map_blocks(lambda block: counts(), 2, 1)) == [{1}, {1}]
    assert counts() == {2}


def test_a_library_with_a_count_for_each_thread_is_limited_in_each(monkeypatch):
    class Mkl(threading.local):
        user_api, internal_api, filepath, num_threads = "blas", "mkl", "mkl", 4

        def set_num_threads(self, count):
            self.num_threads = count

    def run():
        with blas.single_blas():
            inside = mkl.num_threads
        return inside, mkl.num_threads

    mkl = Mkl()
    monkeypatch.setattr(blas, "get_cached_controller", lambda: SimpleNamespace(lib_controllers=[mkl]))
    with blas.single_blas(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(run).result() == (1, 4)
        assert mkl.num_threads == 1
    assert mkl.num_threads == 4


LOADED_LATER = """
from threadpoolctl import threadpool_info
from rbfstudio.core.stream import run_steps
from rbfstudio.plugin.step import Step

def counts():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]

def steps():
    import scipy.linalg
    yield Step()
    return counts()

before = counts()
assert set(run_steps(steps())) == {1}
assert set(counts()) == set(before)
"""


def test_a_library_that_is_loaded_during_a_run_is_limited_too(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    result = subprocess.run([sys.executable, "-c", LOADED_LATER], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
