"""The parts of the map that the user can hide, and which of them are shown at first."""

from typing import Literal

from rbfstudio.views.scene import Scene

Layer = Literal["rows", "errors", "centres", "widths", "contours", "interval", "split"]
"""The "widths" are the units' outlines, and "split" is the second map for another level of a category."""

_MAX_CENTRES, _MAX_OUTLINES, _MAX_ERRORS = 100, 20, 40
"""With more of these, they would hide the rows and the surface."""

_MAX_CENTRES_OFF_SLICE = 30
"""With more than two inputs, the centres lie outside the slice and say less about it, so fewer are worth the room."""


def is_shown_by_default(layer: Layer, scene: Scene | None, is_playback: bool) -> bool:
    """Return whether a layer is shown until the user says otherwise. Playback is about the units, so it shows them."""
    if not (scene and scene.model):
        return True
    if layer not in ("centres", "widths"):
        return layer != "errors" or len(scene.wrong_rows) <= _MAX_ERRORS
    network, is_slice = scene.model.network, len(scene.axes) > 2
    if is_playback:
        return True
    if layer == "centres":
        return network.units <= (_MAX_CENTRES_OFF_SLICE if is_slice else _MAX_CENTRES)
    # Under learned curves the outlines are open, and run right across the map.
    has_curves = any(group.curves for group in network.hidden.groups)
    return network.units <= _MAX_OUTLINES and not (is_slice or has_curves)
