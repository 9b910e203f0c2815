"""The parts of the map that the user can hide, and which of them are shown at first."""

from typing import Literal

from rbfstudio.views.scene import Scene

Layer = Literal["rows", "errors", "centres", "widths", "contours", "split"]
"""The "widths" are the units' outlines, and "split" is the second map for another level of a category."""

_MAX_CENTRES, _MAX_OUTLINES, _MAX_ERRORS = 60, 20, 40
"""With more of these, they would hide the rows and the surface."""


def is_shown_by_default(layer: Layer, scene: Scene | None, is_playback: bool) -> bool:
    """Return whether a layer is shown until the user says otherwise. Playback is about the units, so it shows them."""
    if not (scene and scene.model):
        return True
    network = scene.model.network
    if layer == "centres":
        # Centres that outnumber the rows would hide the few rows of an experiment.
        return is_playback or network.units <= min(_MAX_CENTRES, max(_MAX_OUTLINES, len(scene.values) or _MAX_CENTRES))
    if layer == "widths":
        # Under learned curves the outlines run right across the map. With more inputs they lie outside its slice.
        has_curves = any(group.curves for group in network.hidden.groups)
        return is_playback or (network.units <= _MAX_OUTLINES and len(scene.axes) <= 2 and not has_curves)
    return layer != "errors" or len(scene.wrong_rows) <= _MAX_ERRORS
