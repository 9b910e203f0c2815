import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator
from sklearn.gaussian_process.kernels import Matern

import rbfstudio as rbf
from rbfstudio.plugin.basis import Basis
from rbfstudio.plugin.contracts import check
from rbfstudio.plugin.discovery import current_registry

pytestmark = pytest.mark.usefixtures("plugin_folder")  # Other tests add plugins to the shared catalogue.


def basis(text):
    return Basis(current_registry().method("basis", text))


@pytest.mark.parametrize(
    ("ours", "theirs", "width", "tail"),
    [
        ("gaussian", "gaussian", 0.5**0.5, "none"),
        ("multiquadric", "multiquadric", 1, "bias"),
        ("inverse-multiquadric", "inverse_multiquadric", 1, "none"),
        ("inverse-quadratic", "inverse_quadratic", 1, "none"),
        ("thin-plate", "thin_plate_spline", 1, "linear"),
        ("cubic", "cubic", 1, "linear"),
        ("linear", "linear", 1, "bias"),
    ],
)
@pytest.mark.filterwarnings("ignore:`degree` should not be below")
def test_interpolation_equals_scipy(wave, ours, theirs, width, tail):
    x, y = wave
    model = rbf.train(
        x[:80], y[:80], centres=x[:80], widths=width, basis=ours, tail="none", scale="none", solver="pinv"
    )
    expected = RBFInterpolator(x[:80], y[:80], kernel=theirs, epsilon=1, degree=-1)(x[80:])
    assert_allclose(model.predict(x[80:]), expected, atol=2e-4)
    assert basis(ours).tail == tail


@pytest.mark.parametrize(("text", "nu"), [("laplacian", 0.5), *((f"matern:nu={nu}", nu) for nu in (0.5, 1.5, 2.5))])
def test_matern_equals_scikit_learn(text, nu):
    r = np.linspace(0, 5, 30)
    assert_allclose(basis(text).at(r), Matern(nu=nu)(r[:, None], [[0]])[:, 0])


def test_wendland_ends_at_its_reach():
    assert_allclose(basis("wendland:reach=2").at(np.array([0, 1, 2, 50])), [1, 3 / 16, 0, 0])


def test_only_powers_of_r_ignore_the_width():
    assert {p.name for p in current_registry().of_kind("basis") if basis(p.name).scale_free} == {"linear", "cubic"}


def test_every_built_in_keeps_its_contract_and_documents_itself():
    assert len(current_registry().plugins) >= 19
    assert not current_registry().failures
    for plugin in current_registry().plugins.values():
        check(plugin)
        assert plugin.help.endswith(".")
        assert plugin.formula


@pytest.mark.parametrize("preset", ["classic", "quick"])
def test_every_basis_learns(graded, preset):
    for plugin in current_registry().of_kind("basis"):
        model = rbf.train(graded[:220], preset=preset, basis=plugin.name, units=50)
        assert rbf.evaluate(model, graded[220:]).accuracy > 0.75, plugin.name


def test_a_basis_need_answer_only_as_far_as_it_is_checked(wave):
    @rbf.basis
    def near(r):
        if r.max() > 1001:
            raise ValueError("too far")
        return 1 / (1 + r**2)

    x, y = wave
    assert rbf.evaluate(rbf.train(x, y, preset="quick", units=40, basis=near), x, y).r2 > 0.9
