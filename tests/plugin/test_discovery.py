import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.discovery import current_registry

IMPORTS = "import numpy as np\nfrom rbfstudio import basis, clustering, solver, width_rule, Step\n"
GOOD = "@basis\ndef good(r):\n    return 1 / (1 + r)\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f(:\n", "SyntaxError"),
        ("raise SystemExit(3)\n", "SystemExit: 3 (bad.py, line 6)"),
        ("raise KeyboardInterrupt\n", "KeyboardInterrupt (bad.py, line 6)"),
        ("import no_such_module\n", "no_such_module"),
        ("@basis\ndef pole(r):\n    return 1 / r\n", "inf at r = 0"),
        ("@basis\ndef soar(r):\n    return np.exp(r)\n", "inf at r = 1000"),
        ("@basis\ndef flat(r):\n    return 1.0\n", "in the shape of r"),
        ("@basis\ndef gaussian(r):\n    return r\n", "already a basis 'gaussian'"),
    ],
)
def test_a_broken_file_adds_no_plugin_and_does_not_affect_other_files(plugin_folder, source, message):
    (plugin_folder / "bad.py").write_text(IMPORTS + GOOD.replace("good", "innocent") + source)
    (plugin_folder / "good.py").write_text(IMPORTS + GOOD)
    (failure,) = current_registry().failures
    assert Path(failure.file).name == "bad.py"
    assert message in failure.error
    names = {plugin.name for plugin in current_registry().of_kind("basis")}
    assert {"good", "gaussian"} <= names
    assert "innocent" not in names


def test_plugins_are_never_taken_from_the_working_directory(plugin_folder, tmp_path, monkeypatch):
    (tmp_path / "good.py").write_text(IMPORTS + GOOD)
    monkeypatch.chdir(tmp_path)
    assert ("basis", "good") not in current_registry().plugins


def test_an_installed_package_is_found_by_its_entry_point(plugin_folder, tmp_path, monkeypatch):
    (tmp_path / "extra_bases.py").write_text(IMPORTS + GOOD)
    info = tmp_path / "extra-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[rbfstudio.plugins]\nextra = extra_bases\ngone = no_such_package\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert ("basis", "good") in current_registry().plugins
    assert [failure.file for failure in current_registry().failures] == ["no_such_package"]


def test_a_program_can_pass_its_own_plugins(plugin_folder, wave):
    x, y = wave

    @rbf.clustering
    def liveliest(x, k, activate, targets):
        order = np.argsort(-abs(activate(x).T @ targets)[:, 0])
        yield rbf.Step(x[order[:1]], "The first")
        return x[order[:k]]

    @rbf.width_rule
    def per_input(centres):
        return np.ones_like(centres) * [1, 2, 3]

    @rbf.solver
    def tiled(design):
        assert_allclose(sum(a.T @ design.targets[rows] for rows, a in design.tiles()), design.cross())
        return np.linalg.solve(design.gram(), design.cross())[:, 0]

    model = rbf.train(x, y, preset="quick", units=6, clustering=liveliest, widths=per_input, solver=tiled, scale="none")
    phi = np.c_[np.exp(-(((x[:, None] - model.network.centres) / [1, 2, 3]) ** 2).sum(axis=2) / 2), np.ones(len(x))]
    assert model.network.units == 6
    assert_allclose(model.predict(x), phi @ np.linalg.lstsq(phi, y)[0], atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "source", "message"),
    [
        ("clustering", "@clustering\ndef mine(x):\n    return 1 / 0\n", r"'mine' failed: ZeroDivision.*line 5"),
        ("clustering", "@clustering\ndef mine(x, k):\n    return x[:k, :1]\n", "shape"),
        ("clustering", "@clustering\ndef mine(x, k):\n    x += 1\n    return x[:k]\n", "read-only"),
        ("clustering", "@clustering\ndef mine(x):\n    yield Step(caption='hm')\n", "as numbers"),
        ("widths", "@width_rule\ndef mine(centres):\n    return 0\n", "above 0"),
        ("solver", "@solver\ndef mine(design):\n    return design.cross() * np.nan\n", "NaN"),
        ("solver", "@solver\ndef mine(design):\n    raise SystemExit\n", "SystemExit"),
    ],
)
def test_a_plugin_that_breaks_its_contract_is_named(plugin_folder, wave, kind, source, message):
    (plugin_folder / "mine.py").write_text(IMPORTS + source)
    with pytest.raises(rbf.StudioError, match=message):
        rbf.train(*wave, **{kind: "mine"})
    with pytest.raises(rbf.StudioError, match=message):
        check(current_registry().plugins[kind, "mine"])


def test_a_basis_that_fails_between_the_probes_is_named(plugin_folder, wave):
    (plugin_folder / "mine.py").write_text(
        IMPORTS + "@basis\ndef mine(r):\n    return np.sqrt((r - 1.1) * (r - 1.4))\n"
    )
    with pytest.raises(rbf.StudioError, match="basis 'mine' gave NaN"):
        rbf.train(*wave, basis="mine")


def test_importing_the_package_and_training_need_neither_qt_nor_scikit_learn():
    code = "import sys, rbfstudio as r; assert 'numpy' not in sys.modules; r.train([[0], [1]], [0, 1], preset='quick')"
    code += "; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "rbfstudio_plugins" in loaded
    assert not {"PySide6", "sklearn", "scipy"} & set(loaded)


def test_plugins_made_in_a_loop_all_load_and_duplicate_names_are_refused(plugin_folder):
    loop = "for p in (1, 2):\n    basis(lambda r, n=np.int64(p): 1 / (1 + r) ** n, name={})\n"
    (plugin_folder / "family.py").write_text(IMPORTS + loop.format("f'power{p}'"))
    (plugin_folder / "twins.py").write_text(IMPORTS + loop.format("'twin'"))
    assert [str(current_registry().method("basis", f"power{p}")) for p in (1, 2)] == ["power1:n=1", "power2:n=2"]
    assert "already a basis 'twin'" in current_registry().failures[0].error


def test_a_recipe_keeps_its_own_plugin_when_another_takes_the_name(plugin_folder):
    first, second = (rbf.basis(lambda r: r, name="mine") for _ in range(2))
    recipe = Recipe.from_settings({"basis": first})
    Recipe.from_settings({"basis": second})
    assert current_registry().method("basis", recipe.basis).plugin is first


def test_a_basis_with_a_step_predicts_in_float64(plugin_folder, wave):
    box = rbf.basis(lambda r: (r < 1.3) * 1.0, name="box")
    assert not rbf.train(*wave, basis=box, widths=1).network.uses_float32


def test_a_solver_may_sweep_inside_a_sweep(plugin_folder, rng):
    x = rng.normal(size=(9000, 2))

    @rbf.solver
    def nested(design):
        counts = design.map(lambda tile: len(rbf.nearest_centres(tile[:, :2], x[:900])[0]))
        return rbf.Solution(np.full(design.columns, sum(counts)), sharpness=np.float32(2))

    network = rbf.train(x, x[:, 0], preset="classic", units=90, solver=nested).network
    assert (network.bias, type(network.sharpness)) == (9000, float)
