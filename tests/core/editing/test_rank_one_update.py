import numpy as np
import pytest

import rbfstudio as rbf
from rbfstudio.core.editing import rank_one_update, unit_edits
from rbfstudio.core.editing.rank_one_update import RankOneUpdate
from rbfstudio.core.refine.softmax_refit import refit_softmax


@pytest.fixture
def problem(rng):
    x = rng.normal(size=(300, 2)) + np.array([50, 0])
    return x, np.c_[np.sin(x[:, 0]), x[:, 1] ** 2], rng.uniform(0.5, 2, 300)


@pytest.mark.parametrize("penalty", [0, 0.3])
@pytest.mark.parametrize("tail", ["none", "bias", "linear"])
def test_it_gives_the_weights_of_solving_afresh(problem, tail, penalty):
    x, y, row_weights = problem
    network = rbf.train(x, y, preset="classic", units=8, scale="none", tail=tail).network
    update = RankOneUpdate(network, 3, x, y, row_weights, penalty)
    changed = unit_edits.resize_unit(unit_edits.move_unit(network, 3, np.array([49.0, 1.0])), 3, 0.6)
    a = np.c_[changed.hidden.activations(x), x[:, : 2 * (tail == "linear")], np.ones((300, int(tail != "none")))]
    ridge = penalty * np.diag(np.r_[np.ones(a.shape[1] - 1), tail == "none"])
    exact = np.linalg.solve(a.T @ (row_weights[:, None] * a) + ridge, a.T @ (row_weights[:, None] * y))
    assert update(changed).coefficients == pytest.approx(exact, rel=1e-5, abs=1e-6)


def test_a_unit_dragged_onto_another_or_out_of_reach_gets_no_weight(problem):
    x, y, row_weights = problem
    network = rbf.train(x, y, preset="classic", units=8, scale="none", widths=1.0).network
    update = RankOneUpdate(network, 0, x, y, row_weights, 0)
    for centre in (network.centres[1], np.array([1e3, 1e3])):
        assert not update(unit_edits.move_unit(network, 0, centre)).weights[0].any()


def test_in_a_large_network_the_far_units_are_held(problem, monkeypatch):
    monkeypatch.setattr(rank_one_update, "MAX_FREE_UNITS", 5)
    x, y, _ = problem
    network = rbf.train(x, y, preset="classic", units=12, scale="none").network
    update = RankOneUpdate(network, 0, x, y, np.ones(300), 0)
    assert update(network).coefficients == pytest.approx(network.coefficients, abs=1e-6)
    moved = unit_edits.move_unit(network, 0, network.centres[0] + 0.5)
    assert (update(moved).weights == network.weights).all(axis=1).sum() == 7
    assert ((update(moved).outputs(x) - y) ** 2).sum() < ((moved.outputs(x) - y) ** 2).sum()


def test_a_softmax_refit_ends_where_its_gradient_is_zero(rng):
    x = rng.normal(size=(400, 2))
    classes = (x[:, 0] * x[:, 1] > 0).astype(int)
    network = rbf.train(x, classes, preset="classic", units=6, solver="logistic", tail="linear", scale="none").network
    moved, targets = unit_edits.move_unit(network, 0, network.centres[0] + 1), np.eye(2)[classes]
    result = refit_softmax(moved, x, targets, np.ones(400))
    errors = result.probabilities(result.outputs(x)) - targets
    gradient = result.hidden.activations(x).T @ errors + 10 * (result.weights - moved.weights)
    assert abs(gradient).max() < 0.02 < abs(result.weights - moved.weights).max()
