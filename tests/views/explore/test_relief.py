"""The solid surface, against the camera's own projection."""

import numpy as np
import pytest

from rbfstudio.views.explore.relief import Camera, render_relief

SCALE = 200


def find_pixel(camera, point):
    (right, up, _), (half_width, _, top) = camera.project(np.array(point)), camera.measure_bounds()
    return int((top - up) * SCALE), int((right + half_width) * SCALE)


@pytest.mark.parametrize("azimuth", [0, 35, 90, 160, 180, 250, 333])
def test_a_pixel_sees_the_point_that_is_projected_onto_it(azimuth):
    x, y = np.meshgrid(*[np.linspace(0, 1, 60)] * 2)
    camera = Camera(azimuth, 50)
    relief = render_relief(0.2 + 0.5 * x + 0.25 * y, 1.0 * (x > 0.5), camera, SCALE)
    for x, y in [(0.2, 0.2), (0.8, 0.3), (0.3, 0.9)]:
        height = 0.2 + 0.5 * x + 0.25 * y
        pixel = find_pixel(camera, (x, y, height))
        assert relief.is_top[pixel]
        assert (relief.heights[pixel], relief.outside[pixel]) == pytest.approx((height, float(x > 0.5)), abs=0.015)
    assert not (relief.is_top[0, 0] or relief.is_wall[0, 0])


def test_a_ridge_hides_what_is_behind_it_and_a_wall_stands_in_front():
    heights = np.full((60, 60), 0.2)
    heights[20:30] = 1
    camera = Camera(0, 20)
    relief = render_relief(heights, 0 * heights, camera, SCALE)
    assert relief.heights[find_pixel(camera, (0.5, 0.9, 0.2))] > 0.5
    assert relief.is_wall[find_pixel(camera, (0.5, 0, 0.1))]
