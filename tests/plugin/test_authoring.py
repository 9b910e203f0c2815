import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rbfstudio as rbf
from rbfstudio.plugin.authoring import create_plugin_file
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.basis_checks import examine_basis
from rbfstudio.plugin.discovery import current_registry, get_plugin_manager, make_built_in_registry
from rbfstudio.plugin.method import KIND_NAMES
from rbfstudio.plugin.parameters import Parameter, Range
from rbfstudio.testing import check, plugins_in
from rbfstudio.views.slider_range import choose_slider_range


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_each_template_keeps_its_contract_and_learns(plugin_folder, graded, kind):
    (plugin,) = plugins_in(create_plugin_file(kind, "My Idea"))
    check(plugin)
    get_plugin_manager().reload()
    assert plugin.formula
    assert rbf.cross_validate(graded, preset="classic", units=40, **{kind: "my-idea"}).accuracy > 0.8


def test_every_built_in_passes_and_so_does_a_copy_of_it(plugin_folder):
    originals = plugins_in("rbfstudio_plugins")
    assert set(originals) == set(make_built_in_registry().plugins.values())
    for original in originals:
        (copy,) = plugins_in(create_plugin_file(original.kind, f"my-{original.name}", copy=original.name))
        check(original)
        check(copy)
        assert (copy.name, copy.parameters, copy.built_in) == (f"my-{original.name}", original.parameters, False)


@pytest.mark.parametrize("name", ["np", "lambda", "range", "means", "clustering", "x"])
def test_a_name_may_be_one_that_python_or_the_file_uses(plugin_folder, name):
    (plugin,) = plugins_in(create_plugin_file("clustering", name, copy="kmeans"))
    check(plugin)
    assert plugin.name == name


@pytest.mark.parametrize("name", ["", "../up", "2nd", "a:b", "é", "auto", "gaussian", "taken", "n" * 300])
def test_a_bad_name_is_refused_and_nothing_is_overwritten(plugin_folder, name):
    (plugin_folder / "taken.py").write_text("# Mine.")
    with pytest.raises(rbf.StudioError, match=r"cannot be a plugin's name|already"):
        create_plugin_file("basis", name)
    assert [file.read_text() for file in plugin_folder.iterdir()] == ["# Mine."]


def examine_by_topic(function, **traits):
    basis, gaussian = (
        Basis(rbf.basis(**traits)(function).with_settings({})),
        Basis(current_registry().method("basis", "gaussian")),
    )
    return {finding.topic: finding for finding in examine_basis(basis, gaussian)}


@pytest.mark.parametrize(
    ("function", "reach", "definite"),
    [
        (lambda r: np.exp(-r * r / 2), "Local: under 1% of its peak from about r = 3", "Yes"),
        (lambda r: np.maximum(1 - r, 0), "Local: exactly 0 from about r = 1", "No: a negative eigenvalue .* 2-D"),
        (lambda r: np.sqrt(1 + r * r), "Global: .* bias tail", "No: a negative eigenvalue .* 1-D"),
        (lambda r: r**3, "Global: .* linear tail", "No"),
    ],
)
def test_the_properties_of_known_bases_are_found(function, reach, definite):
    by_topic = examine_by_topic(function)
    assert re.match(reach, by_topic["Reach"].text)
    assert re.match(definite, by_topic["Positive definite"].text)
    assert "bad" not in {finding.verdict for finding in by_topic.values()}


@pytest.mark.parametrize(
    ("function", "traits", "topic"),
    [
        (lambda r: np.exp(np.negative(r, out=r)), {}, "Input"),
        (lambda r: np.exp(-r / (1 + r.max())), {}, "Pointwise"),
        (lambda r: np.sqrt((r - 1.1) * (r - 1.4)), {}, "Finite"),
        (lambda r2: np.exp(-r2), {"derivative": lambda r2, phi: phi}, "Derivative"),
        (lambda r2: np.exp(-r2), {"derivative": lambda r2: r2}, "Derivative"),
    ],
)
def test_each_broken_requirement_is_found_by_examine_and_by_check(function, traits, topic):
    finding = examine_by_topic(function, **traits)[topic]
    assert finding.verdict == "bad"
    with pytest.raises(rbf.StudioError, match=re.escape(finding.text)):
        check(rbf.basis(**traits)(function))


def test_a_declared_derivative_may_be_infinite_at_a_cusp():
    cusp = rbf.basis(derivative=lambda r2, phi: -phi / (2 * np.sqrt(r2)))(lambda r: np.exp(-r))
    with np.errstate(all="ignore"):
        assert_allclose(Basis(cusp.with_settings({})).with_slope(np.array([[0.0, 1.0]]))[1], [[0, -0.5 / np.e]])


def test_a_slider_offers_only_valid_values_and_includes_the_default():
    ranges = [Range(), Range(0), Range(0, 3), Range(-5, 5), Range(high=0), Range(1e-9, 3), Range(1e3), Range(2, 2.75)]
    ranges += [Range(bounds.low, bounds.high, exclusive=True) for bounds in ranges]
    parameters = [p for plugin in make_built_in_registry().plugins.values() for p in plugin.parameters]
    for default in (None, 0, 1, -3, 2000, 1e-7, 0.5, 2.5, -0.25, 1e6):
        valid = [bounds for bounds in ranges if default is None or default in bounds]
        parameters += [Parameter("p", int if isinstance(default, int) else float, default, bounds) for bounds in valid]
    for parameter in parameters:
        slider = choose_slider_range(parameter)
        assert bool(slider) == (parameter.type in (int, float) and not parameter.choices), parameter
        if slider:
            values = [parameter.parse(slider.to_value(share)) for share in np.linspace(0, 1, 21).tolist()]
            assert values == sorted(values), parameter
            assert values[0] < values[-1], parameter
            assert parameter.default is None or slider.low <= parameter.default <= slider.high, parameter


def test_the_package_of_the_docs_installs_and_is_found_by_its_entry_point(plugin_folder, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name, text in re.findall(
        r"`(\w+\.(?:py|toml))`[^`]*```\w+\n(.*?)```", page.partition("## In a package")[2], re.S
    ):
        (source / name).write_text(text, encoding="utf-8")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)
    program = (source / "test_ripples.py").read_text(encoding="utf-8") + (
        "import rbfstudio\n"
        "print(rbfstudio.train([[0], [1]], [0, 1], basis='mexican-hat').network.hidden.bases[0].method.plugin.file)\n"
        "test_the_contracts_are_kept()\n"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", program],
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (done.stdout.strip(), done.returncode) == (str(site / "ripples.py"), 0), done.stderr
