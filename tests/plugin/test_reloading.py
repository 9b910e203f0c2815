import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.core.stream import run_steps
from rbfstudio.evaluation.sweep import run_sweep
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager
from rbfstudio.project.files import open_document
from rbfstudio.project.project import Project

BUMP = "from rbfstudio import basis\n\n@basis\ndef bump(r):\n    return {}\n"


@pytest.fixture
def save(plugin_folder):
    def save(source, name="bump"):
        (plugin_folder / f"{name}.py").write_text(source)
        return get_plugin_manager().reload()

    return save


def bump_at_zero():
    return current_registry().method("basis", "bump").plugin(0.0)


def make_moons_project(**settings):
    project = Project(open_document("moons:rows=60"))
    project.edit_recipe(preset="classic", **settings)
    return project


def test_a_quick_edit_is_loaded_and_an_unchanged_file_is_not_run_again(save):
    first = save(BUMP.format("1 / (1 + r)"))
    assert get_plugin_manager().reload() is first
    save(BUMP.format("2 / (1 + r)"))
    assert (bump_at_zero(), first.method("basis", "bump").plugin(0.0)) == (2, 1)


@pytest.mark.parametrize("bad", ["(1 +", "1 / r", "r.nothing", "r.sum()", "__import__('sys').exit()"])
def test_a_bad_edit_keeps_the_last_good_version_and_points_at_the_line(save, bad):
    save(BUMP.format("3 / (1 + r)"))
    for again in ("", "\n"):
        (failure,) = save(BUMP.format(bad) + again).failures
        assert (bump_at_zero(), failure.line) == (3, 5)
        assert "bump.py, line 5" in failure.error
    assert not save(BUMP.format("4 / (1 + r)")).failures
    assert bump_at_zero() == 4


def test_a_name_belongs_to_its_first_file_until_that_file_is_deleted(save, plugin_folder):
    save(BUMP.format("1 + r"))
    (failure,) = save(BUMP.format("2 + r"), "another").failures
    assert (bump_at_zero(), failure.line) == (1, 3)
    (plugin_folder / "bump.py").unlink()
    assert not get_plugin_manager().reload().failures
    assert bump_at_zero() == 2


def test_a_programs_own_plugin_outlives_a_reload(save):
    current_registry().adopt(mine := rbf.basis(lambda r: r, name="mine"))
    assert save(BUMP.format("r")).plugins["basis", "mine"] is mine


def test_a_file_that_hangs_blocks_no_other_and_can_be_interrupted(save):
    get_plugin_manager().timeout = 0.2
    save(BUMP.format("5 + r"), "later")
    (failure,) = save("import time\nwhile True: time.sleep(0.01)\n", "endless").failures
    assert (failure.is_hanging, failure.line, bump_at_zero()) == (True, 2, 5)
    get_plugin_manager().interrupt_loading()
    get_plugin_manager().timeout = 30
    assert "was interrupted (endless.py, line 2)" in get_plugin_manager().reload().failures[0].error


def test_a_slow_file_is_used_once_it_has_loaded(save, monkeypatch):
    monkeypatch.setattr(threading, "gate", threading.Event(), raising=False)
    get_plugin_manager().timeout = 0
    assert save("import threading\nthreading.gate.wait()\n" + BUMP.format("6 + r")).failures[0].is_hanging
    threading.gate.set()
    get_plugin_manager().timeout = 30
    assert not get_plugin_manager().reload().failures
    assert bump_at_zero() == 6


def test_a_file_may_train_as_it_loads(save):
    assert not save("import rbfstudio\nrbfstudio.train([[0], [1]], [0, 1])\n" + BUMP.format("r")).failures


@pytest.mark.parametrize("job", ["train", "sweep"])
def test_a_running_job_keeps_its_version_in_every_fold(save, job):
    def predicted(watch):
        save(BUMP.format("1 / (1 + r)"))
        state = make_moons_project(basis="bump").state
        if job == "train":
            return run_steps(state.train(), watch).score.probabilities
        return run_steps(run_sweep(state.build_folds(), state.recipe, "units", [3, 4]), watch).scores[4].probabilities

    assert_array_equal(predicted(lambda *_: save(BUMP.format("r**3"))), predicted(lambda *_: None))


def test_a_model_is_out_of_date_by_its_basis_values_and_keeps_its_own(save):
    formula = "1 / (1 + r) * (r < {})"
    save(BUMP.format(formula.format(1.2)))
    project = make_moons_project(basis="bump")
    project.add_run(run_steps(project.state.train()))
    state = project.state
    outputs, pickled = state.model.outputs(state.table), pickle.dumps(state.model)
    save("# A remark.\n" + BUMP.format(formula.format(1.2)))
    assert not state.outdated_reason
    assert_array_equal(pickle.loads(pickled).outputs(state.table), outputs)
    save(BUMP.format(formula.format(1.3)))
    assert state.outdated_reason == "basis"
    assert_array_equal(state.model.outputs(state.table), outputs)
    with pytest.raises(rbf.StudioError, match="basis 'bump' has changed"):
        pickle.loads(pickled)


def test_an_edit_of_another_kind_makes_the_run_out_of_date_too(save):
    rule = "from rbfstudio import width_rule\n@width_rule\ndef wide(x):\n    return {}\n"
    save(rule.format(1))
    project = make_moons_project(widths="wide")
    project.add_run(run_steps(project.state.train()))
    assert not project.state.outdated_reason
    save(rule.format(2))
    assert project.state.outdated_reason == "width rule"


@pytest.mark.parametrize("preset", ["auto", "quick", "classic", "grow", "exact", "grnn"])
@pytest.mark.parametrize("fault", ["r * float('nan')", "r[:1]", "r.nothing"])
def test_a_basis_that_goes_wrong_in_mid_run_is_named_with_its_line(save, preset, fault):
    save(BUMP.format(f"1 / (1 + r) if len(r) == 1 else {fault}"))
    x = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(rbf.StudioError, match=r"basis 'bump'.*\(bump.py, line 5\)"):
        rbf.train(x, x[:, 0], preset=preset, basis="bump").predict(x)
