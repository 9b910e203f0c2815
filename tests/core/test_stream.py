import numpy as np
import pytest
from threadpoolctl import threadpool_info

from rbfstudio.core.stream import Stopped, run_steps
from rbfstudio.core.tiles import map_blocks, split_rows
from rbfstudio.data.dataset import make_dataset
from rbfstudio.evaluation.cross_validation import train_and_score
from rbfstudio.model.model import Model
from rbfstudio.model.recipe import Recipe


def stream(x, y, **settings):
    return train_and_score(make_dataset(x, y, None, None), Recipe.from_settings(settings))


@pytest.mark.parametrize(("rows", "height"), [(0, 5), (1, 5), (10, 5), (11, 5), (7, 0)])
def test_slices_cover_every_row_once(rows, height):
    pieces = [list(range(rows))[piece] for piece in split_rows(rows, height)]
    assert [row for piece in pieces for row in piece] == list(range(rows))
    assert all(0 < len(piece) <= max(1, height) for piece in pieces)


def test_map_blocks_keeps_the_order():
    assert list(map_blocks(lambda block: block.start, 1000, 10)) == list(range(0, 1000, 10))


def test_progress_rises_through_the_stages(wave):
    reports = []
    run_steps(stream(*wave), lambda step, progress: reports.append((step.stage, progress)))
    stages, progress = zip(*reports, strict=True)
    assert list(dict.fromkeys(stages)) == ["inputs", "widths", "weights", "choice", "centres", "score"]
    assert list(progress) == sorted(progress)
    assert 0.95 < progress[-1] <= 1


def test_a_run_can_be_stopped_inside_one_long_pass_over_the_rows(rng):
    x, threads, reports = rng.normal(size=(60_000, 2)), threadpool_info(), []

    def on_step(step, progress):
        reports.append(step)
        if step.stage == "weights" and reports[-3] is step:
            raise Stopped

    with pytest.raises(Stopped):
        run_steps(stream(x, x[:, 0], preset="classic", centres=x[:100]), on_step)
    assert reports[-1].value is None
    assert threadpool_info() == threads


def test_steps_carry_a_model_that_predicts(wave):
    x, y = wave
    best = next(step.value for step in stream(x, y, preset="quick") if isinstance(step.value, Model))
    assert np.std(best.predict(x) - y) < 0.2 * y.std()
