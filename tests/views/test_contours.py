import numpy as np
import pytest

from rbfstudio.views.maps.contours import choose_levels, format_round_number, trace_boundaries
from rbfstudio.views.maps.responses import Map


@pytest.mark.parametrize(
    ("surface", "colours", "texts"),
    [
        ((1200, 17_000), (1200, 48_000), ["5,000", "10,000", "15,000"]),
        ((-0.25, 0.35), (-0.5, 0.5), ["−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]),
        ((70.1, 70.7), (60, 90), ["70.2", "70.4", "70.6"]),
        ((-1e300, 1e300), (0, 20), [str(level).replace("-", "−") for level in range(-10, 31, 2)]),
        ((1e-5, 7e-5), (0, 2e-4), ["0.00002", "0.00004", "0.00006"]),
        ((3, 3 + 1e-12), (0, 10), []),
        ((0, 1), (5, 5), []),
    ],
)
def test_contours_are_at_round_levels(surface, colours, texts):
    assert [format_round_number(level) for level in choose_levels(*surface, colours)] == texts


def test_each_boundary_is_traced_once_where_two_outputs_tie():
    x = np.tile((np.arange(30) + 0.5) / 10, (4, 1))
    outputs = np.stack([1.23 - x, 0 * x, x - 2.07])
    lowest, second, first = np.sort(outputs, axis=0)
    lines = trace_boundaries(Map([(0, 3), (0, 1)], False, outputs.argmax(axis=0), lowest, first - second))
    assert [line[:, 0] for line in lines] == [pytest.approx([1.23] * 4), pytest.approx([2.07] * 4)]
