"""Rendering a surface as a solid block, seen from any side, with NumPy alone.

The view is orthographic, so each column of pixels sees one vertical cut through the block. Going along that cut away
from the viewer, a point is visible if it stands higher on the screen than every point before it.
"""

import math
from dataclasses import dataclass

import numpy as np

from rbfstudio.plugin.types import Array

BLOCK_HEIGHT = 0.52
"""The height of the highest point above the floor, in lengths of a side."""
_MIN_ELEVATION, _MAX_ELEVATION = 8.0, 85.0
_LIGHT = np.array([-0.45, -0.35, 0.82])
"""The direction of the light: to the viewer's right, away from the viewer, and up."""
_AMBIENT, _WALL_LIGHTS = 0.55, (1.03, 0.94)
"""The brightness of a slope that faces away from the light, and those of the left and the right wall."""
_SAMPLES_PER_PIXEL = 0.4
"""The number of points along a cut, for each pixel of a side of the block."""


@dataclass(frozen=True)
class Camera:
    """Where the block is seen from, in degrees: how far it is turned, and how far the viewer looks down on it."""

    azimuth: float = 35.0
    elevation: float = 28.0

    def turn(self, sideways: float, down: float) -> "Camera":
        """Return the camera after turning by these angles. It stays above the floor."""
        return Camera((self.azimuth + sideways) % 360, min(max(self.elevation + down, _MIN_ELEVATION), _MAX_ELEVATION))

    def project(self, points: Array) -> Array:
        """Convert points of the unit cube, (..., 3), to how far right, up and away from the floor's middle they are."""
        (cos, sin), (cos_down, sin_down) = _turn(self.azimuth), _turn(self.elevation)
        x, y, z = np.moveaxis(points, -1, 0)
        right, away = (x - 0.5) * cos - (y - 0.5) * sin, (x - 0.5) * sin + (y - 0.5) * cos
        return np.stack([right, BLOCK_HEIGHT * z * cos_down + away * sin_down, away], axis=-1)

    def measure_bounds(self) -> tuple[float, float, float]:
        """Return how far the block reaches to either side, down and up, at whatever azimuth it reaches furthest."""
        cos_down, sin_down = _turn(self.elevation)
        radius = math.sqrt(0.5)
        return radius, -radius * sin_down, radius * sin_down + BLOCK_HEIGHT * cos_down


@dataclass(frozen=True, eq=False)
class Relief:
    """What each pixel sees, as arrays of (rows, columns) that fill the camera's bounds, with the top row first.

    Attributes
    ----------
    is_top, is_wall
        Whether it sees the surface, or a side of the block. Otherwise it sees the background.
    heights, outside, light
        The height of the point that it sees, how far outside the data that is, and its brightness, each from 0 to 1.
    """

    is_top: Array
    is_wall: Array
    heights: Array
    outside: Array
    light: Array


def render_relief(heights: Array, outside: Array, camera: Camera, scale: float) -> Relief:
    """Render a grid of heights from 0 to 1, (y, x), at `scale` pixels to a side of the block."""
    (cos, sin), (cos_down, sin_down) = _turn(camera.azimuth), _turn(camera.elevation)
    half_width, bottom, top = camera.measure_bounds()
    columns, rows = (max(round(length * scale), 2) for length in (2 * half_width, top - bottom))
    right = ((np.arange(columns) + 0.5) / columns * 2 - 1) * half_width

    # A cut enters and leaves the floor where x = right·cos + away·sin or y = away·cos − right·sin passes ±½.
    edges = np.array([[-0.5], [0.5]])
    x_ends, y_ends = (edges - right * cos) / (sin or 1e-9), (edges + right * sin) / (cos or 1e-9)
    near, far = np.maximum(x_ends.min(axis=0), y_ends.min(axis=0)), np.minimum(x_ends.max(axis=0), y_ends.max(axis=0))
    is_cut = near < far
    near, far = np.where(is_cut, near, 0), np.where(is_cut, far, 0)
    # The first two points of a cut are the foot and the top of the wall.
    along = np.r_[0, np.linspace(0, 1, max(int(_SAMPLES_PER_PIXEL * scale), 2))]
    away = near[:, None] + (far - near)[:, None] * along
    x, y = 0.5 + right[:, None] * cos + away * sin, 0.5 + away * cos - right[:, None] * sin
    z, light, beyond = _sample(np.stack([heights, _shade(heights, cos, sin), outside]).astype(np.float32), x, y)
    z[:, 0] = 0
    up = ((BLOCK_HEIGHT * cos_down * z + sin_down * away - bottom) / (top - bottom) * rows).astype(np.float32)

    # For each pixel, count the points of its cut that come before the first one to reach its height.
    reached = np.floor(np.maximum.accumulate(up, axis=1) + 0.5).clip(0, rows).astype(np.intp)
    counts = np.bincount((reached + (rows + 1) * np.arange(columns)[:, None]).ravel(), minlength=columns * (rows + 1))
    before = counts.reshape(columns, rows + 1)[:, :rows].cumsum(axis=1)
    is_wall, is_top = (before == 1) & is_cut[:, None], (before > 1) & (before < len(along)) & is_cut[:, None]
    index = before.clip(1, len(along) - 1) + len(along) * np.arange(columns)[:, None]
    previous, middles = index - 1, np.arange(rows, dtype=np.float32) + 0.5
    lower = up.take(previous)
    fractions = ((middles - lower) / np.maximum(up.take(index) - lower, 1e-6)).clip(0, 1)

    def blend(values: Array) -> Array:
        start = values.take(previous)
        return np.asarray(start + fractions * (values.take(index) - start))

    is_right = np.arange(columns) > np.where(is_cut, near, np.inf).argmin()
    walls = np.array(_WALL_LIGHTS, np.float32)[is_right.astype(int)]
    lights = np.where(is_wall, walls[:, None], blend(light))
    return Relief(*(array.T[::-1] for array in (is_top, is_wall, blend(z), beyond.take(index), lights)))


def _turn(degrees: float) -> tuple[float, float]:
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def _shade(heights: Array, cos: float, sin: float) -> Array:
    """Return each cell's brightness by Lambert's law, with the light over the viewer's left shoulder."""
    rise_y, rise_x = (BLOCK_HEIGHT * n * slope for n, slope in zip(heights.shape, np.gradient(heights), strict=True))
    rise_right, rise_away = rise_x * cos - rise_y * sin, rise_x * sin + rise_y * cos
    facing = (_LIGHT[2] - _LIGHT[0] * rise_right - _LIGHT[1] * rise_away) / np.sqrt(1 + rise_x**2 + rise_y**2)
    return np.asarray(_AMBIENT + (1 - _AMBIENT) * (facing / _LIGHT[2]).clip(0, 1.1))


def _sample(grids: Array, x: Array, y: Array) -> list[Array]:
    """Interpolate each of several grids, (grids, rows, columns), bilinearly at points of the unit square."""
    _, rows, columns = grids.shape
    across, down = ((place * (n - 1)).clip(0, n - 1.001).astype(np.float32) for place, n in ((x, columns), (y, rows)))
    corner = down.astype(np.intp) * columns + across.astype(np.intp)
    across, down = across - np.floor(across), down - np.floor(down)
    results = []
    for grid in grids:
        a, b, c, d = (grid.take(corner + offset) for offset in (0, 1, columns, columns + 1))
        first, second = a + across * (b - a), c + across * (d - c)
        results.append(first + down * (second - first))
    return results
