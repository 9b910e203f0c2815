import numpy as np
import pytest

from rbfstudio.core.stream import map_steps, run_steps
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.samples import load_samples
from rbfstudio.project.state import State
from rbfstudio.training.pipeline import train_stepwise
from rbfstudio.views.history import History
from rbfstudio.views.playback import build_frames


def record(stage, **settings):
    """Train on 60 rows, and return them with the frames of one stage."""
    recipe = Recipe(**{"preset": "classic", "scale": "none", "units": 6} | settings)
    dataset = State(load_samples()["moons"].load_table({"rows": 60, "noise": 0.1}), recipe).build_dataset()
    history = History()
    model = run_steps(map_steps(train_stepwise(dataset, recipe), lambda step: history.add(step) or step))
    return dataset.values, [frame for frame in build_frames(history.steps, model) if frame.stage == stage]


@pytest.mark.parametrize("units", [6, 20])
def test_every_frame_of_kmeans_shows_what_its_caption_says(units):
    x, frames = record("centres", clustering="kmeans:start=partition", units=units)
    for frame in frames[1:]:
        before, after = frame.before, frame.after
        distances = np.linalg.norm(x[:, None] - after.centres, axis=2)
        if "no rows" in frame.caption:
            has_moved = (before.centres != after.centres).any(axis=1)
            assert (has_moved == (np.bincount(before.assignments, minlength=units) == 0)).all()
            assert not distances.min(axis=0)[has_moved].any()
            assert "mean" not in frame.formula
        elif frame.event == "place":
            means = [x[after.assignments == unit].mean(axis=0) for unit in range(units)]
            assert after.centres == pytest.approx(np.array(means))
            assert "mean" in frame.formula
        elif "restarted" in frame.caption:
            rows = before.assignments != after.assignments
            assert (x[rows] == after.centres[after.assignments[rows]]).all()
        else:
            assert (after.assignments == distances.argmin(axis=1)).all()
            n_changed = np.count_nonzero(before.assignments != after.assignments)
            assert (f": {n_changed} of 60 rows changed" if n_changed else "no row changed") in frame.caption
    assert any("no rows" in frame.caption for frame in frames)


@pytest.mark.parametrize(
    ("stage", "settings", "index", "formula"),
    [
        ("centres", {"clustering": "farthest"}, 0, "t₁ = a random row"),
        ("centres", {"clustering": "mixture"}, 0, "tᵢ = k-means centre i"),
        ("widths", {"widths": "neighbours:average=mean"}, -1, "σᵢ from the P = 2 nearest centres"),
        ("weights", {"solver": "logistic"}, 0, "w = 0"),
        ("weights", {"solver": "perceptron:passes=2", "units": 2}, -1, "averaged over the passes so far"),
        ("weights", {"solver": "targets", "normalised": True}, -1, "(textbook output − output)"),
    ],
)
def test_a_step_that_departs_from_its_methods_formula_has_its_own(stage, settings, index, formula):
    assert formula in record(stage, **settings)[1][index].formula
