"""Which candidates a blend takes."""

from types import SimpleNamespace

import numpy as np
import pytest

from rbfstudio.core.link import Link
from rbfstudio.training.auto.problem import Candidate, Problem
from rbfstudio.training.auto.stacking import stack


def blend_names(rng, is_logarithmic, linear_error, radial_error):
    """Stack a linear and a radial candidate whose errors are independent, and of these sizes."""
    link = Link(np.array([True]), np.zeros(1), np.zeros(1)) if is_logarithmic else None
    y = np.exp(rng.normal(size=(500, 1)))
    problem = Problem(SimpleNamespace(), None, None, False, y, y, np.ones(len(y)), np.arange(1), link)
    linear, radial = (problem.targets + rng.normal(0, size, y.shape) for size in (linear_error, radial_error))
    candidates = [Candidate("linear", linear, None, None, np.ones((1, 1))), Candidate("radial", radial, None, None)]
    return [each.name for each in stack(problem, candidates).candidates]


def test_a_linear_model_joins_a_blend_that_it_improves(rng):
    assert blend_names(rng, False, 0.19, 0.2) == ["linear", "radial"]


def test_on_a_logarithmic_scale_a_linear_model_joins_no_blend(rng):
    assert blend_names(rng, True, 0.19, 0.2) == ["radial"]


@pytest.mark.parametrize("is_logarithmic", [False, True])
def test_a_linear_model_is_used_alone_if_nothing_adds_to_it(rng, is_logarithmic):
    assert blend_names(rng, is_logarithmic, 0.1, 0.5) == ["linear"]
