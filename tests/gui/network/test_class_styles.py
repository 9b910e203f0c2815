from itertools import combinations

import numpy as np
import pytest

from rbfstudio.gui.theme import class_marker, class_rgb

# Machado, Oliveira and Fernandes's (2009) matrices for full dichromacy, which act on linear RGB.
EYES = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


@pytest.mark.parametrize("eyes", EYES)
def test_of_26_classes_those_that_share_a_marker_differ_in_colour(eyes):
    linear = ((class_rgb(np.arange(26)) / 255 + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt((linear @ np.transpose(EYES[eyes])).clip(0, 1) @ RGB_TO_XYZ.T / RGB_TO_XYZ.sum(axis=1)).T
    lab = np.c_[116 * y, 500 * (x - y), 200 * (y - z)]
    pairs = [(i, j) for i, j in combinations(range(26), 2) if class_marker(i) == class_marker(j)]
    assert min(np.linalg.norm(lab[i] - lab[j]) for i, j in pairs) > 12
