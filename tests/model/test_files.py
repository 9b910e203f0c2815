import json
import pickle
import zipfile
from dataclasses import replace

import pytest
from numpy.testing import assert_array_equal

import rbfstudio as rbf
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.discovery import current_registry

BUMP = "from rbfstudio import basis\n@basis\ndef bump(r, power={}):\n    return (1 + {} * r**2) ** -power\n"


@pytest.fixture
def saved(graded, tmp_path):
    rbf.train(graded, effort=0.02).save(tmp_path / "m.rbf")
    return tmp_path / "m.rbf"


@pytest.mark.parametrize(
    "settings", [{}, {"units": 0}, {"basis": "thin-plate"}, {"normalised": True}, {"centres": [[0, 0, "NE"]]}]
)
def test_a_loaded_model_is_the_same_model(graded, tmp_path, settings):
    model = rbf.train(graded, effort=0.02, **settings)
    model.save(tmp_path / "m.rbf")
    loaded = rbf.load(tmp_path / "m.rbf")
    assert_array_equal(loaded.predict_proba(graded), model.predict_proba(graded))
    assert (loaded.recipe, loaded.notes, loaded.target) == (model.recipe, model.notes, model.target)


@pytest.mark.parametrize("table", ["sales", "two targets", "classes"])
def test_groups_a_link_and_derived_inputs_are_saved_and_pickled(train_grouped, sales, plant, graded, tmp_path, table):
    frame, target = {
        "sales": (sales, "sold"),
        "two targets": (plant, ["amount", "heat"]),
        "classes": (graded, "grade"),
    }[table]
    model = train_grouped(frame, target, derive=True)
    model.save(tmp_path / "m.rbf")
    loaded = rbf.load(tmp_path / "m.rbf")
    for copy in (loaded, pickle.loads(pickle.dumps(loaded)), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.outputs(frame), model.outputs(frame))
        assert (copy.recipe, copy.encoder.score_names) == (model.recipe, model.encoder.score_names)
    with zipfile.ZipFile(tmp_path / "m.rbf") as archive:
        assert "model/centres.npy" not in archive.namelist()  # A release that knows no groups would read this.


def test_a_model_needs_the_basis_of_every_group(train_grouped, plant, plugin_folder, tmp_path, monkeypatch):
    (plugin_folder / "bump.py").write_text(BUMP.format(1.0, 1))
    model = train_grouped(plant, "amount")
    hidden = model.network.hidden
    hidden = hidden.replace_group(2, replace(hidden.groups[2], basis=Basis(current_registry().method("basis", "bump"))))
    replace(model, network=replace(model.network, hidden=hidden)).save(tmp_path / "m.rbf")
    monkeypatch.setenv("RBFSTUDIO_PLUGINS", str(tmp_path / "gone"))
    with pytest.raises(rbf.StudioError, match="needs the basis 'bump:power=1'"):
        rbf.load(tmp_path / "m.rbf")


def test_the_same_recipe_gives_the_same_file_of_json_and_arrays(graded, saved, tmp_path):
    rbf.train(graded, effort=0.02).save(tmp_path / "again.rbf")
    assert saved.read_bytes() == (tmp_path / "again.rbf").read_bytes()
    with zipfile.ZipFile(saved) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b"", lambda b: b[:3000] + b"\xff" * 40 + b[3040:]])
def test_a_damaged_file_is_named(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(rbf.StudioError, match=r"m\.rbf is damaged"):
        rbf.load(saved)


def test_a_newer_format_is_named(saved):
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("rbf.json", json.dumps({"format": 99}))
    with pytest.raises(rbf.StudioError, match="format 99, from a newer RBF Studio"):
        rbf.load(saved)


def test_a_model_predicts_only_with_the_basis_that_it_was_trained_with(graded, tmp_path, monkeypatch):
    def use(name, source):
        (tmp_path / name).mkdir()
        (tmp_path / name / "bump.py").write_text(source)
        monkeypatch.setenv("RBFSTUDIO_PLUGINS", str(tmp_path / name))

    use("first", BUMP.format(1.0, 1))
    model = rbf.train(graded, basis="bump", effort=0.02)
    model.save(tmp_path / "m.rbf")
    use("new default", BUMP.format(3.0, 1))
    assert_array_equal(rbf.load(tmp_path / "m.rbf").outputs(graded), model.outputs(graded))
    use("new formula", BUMP.format(1.0, 2))
    with pytest.raises(rbf.StudioError, match="basis 'bump' has changed"):
        rbf.load(tmp_path / "m.rbf")
    use("gone", "")
    with pytest.raises(rbf.StudioError, match="needs the basis 'bump:power=1'"):
        rbf.load(tmp_path / "m.rbf")
