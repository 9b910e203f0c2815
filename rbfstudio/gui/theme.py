"""The colours and sizes of the window. A class has the same colour and marker in every view."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np
from PySide6.QtGui import QColor, QImage, QPalette
from PySide6.QtWidgets import QApplication

from rbfstudio.plugin.types import Array
from rbfstudio.views.charts import CLASS_COLOURS

RESOURCES = Path(str(files("rbfstudio_resources")))

_HEADING_SCALE = 1.4
"""How much larger than other text the heading of an empty page is."""

# With seven markers and ten colours, a combination repeats only after seventy classes.
_MARKERS = ("o", "s", "t1", "d", "t", "p", "star")
# These colours are evenly spaced along viridis, a perceptually uniform colour map.
_VIRIDIS_STOPS = np.array([(68, 1, 84), (65, 68, 135), (42, 120, 142), (34, 168, 132), (122, 209, 81), (253, 231, 37)])


@dataclass(frozen=True)
class Theme:
    """The window's colours as hex strings, which the style sheet refers to by name, and its zoom.

    Attributes
    ----------
    frame, surface, stripe
        The backgrounds of the window, of its panels, and of every second row of a table.
    line, border
        The colours of dividing lines, and of the outlines of controls.
    faint, muted, text
        The colours of disabled, secondary and normal text.
    accent, tint, selected
        The highlight colour, a pale background of the same hue, and the background of a selection.
    caution, alarm, danger
        The background of a warning, the background of an error, and the text of an error.
    heat
        The colour of high values in a heat map.
    zoom
        The factor by which text, lines and markers are enlarged.
    """

    frame: str
    surface: str
    stripe: str
    line: str
    border: str
    faint: str
    muted: str
    text: str
    accent: str
    tint: str
    selected: str
    caution: str
    alarm: str
    danger: str
    heat: str
    zoom: float = 1.0

    def apply(self, base_font_points: float) -> None:
        """Set the application's palette and style sheet. `base_font_points` is the font size before the zoom."""
        roles = QPalette.ColorRole
        palette = QPalette(QColor(self.surface), QColor(self.surface))
        roles_by_colour = {
            self.text: (roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText),
            self.surface: (roles.Base, roles.Window),
            self.stripe: (roles.AlternateBase,),
            self.muted: (roles.PlaceholderText,),
            self.selected: (roles.Highlight,),
        }
        for colour, colour_roles in roles_by_colour.items():
            for role in colour_roles:
                palette.setColor(role, QColor(colour))
        for role in (roles.WindowText, roles.Text, roles.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(self.faint))
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(palette)
        sheet = Template((RESOURCES / "window.qss").read_text(encoding="utf-8"))
        points, icons = base_font_points * self.zoom, (RESOURCES / "icons").as_posix()
        rules = sheet.substitute(asdict(self), icons=icons, heading_size=f"{_HEADING_SCALE * points:.1f}pt")
        app.setStyleSheet(f"* {{ font-size: {points:.1f}pt; }}\n{rules}")


LIGHT = Theme(
    frame="#eceff4", surface="#ffffff", stripe="#f7f9fb", line="#dfe3ea", border="#c8ced9", faint="#a3abb8",
    muted="#626c7c", text="#1c2330", accent="#2f62d9", tint="#e9effd", selected="#d3e0fc", caution="#fdeec4",
    alarm="#fde4e1", danger="#c02d1f", heat="#6f4fd8",
)  # fmt: skip
DARK = Theme(
    frame="#14171d", surface="#1f242c", stripe="#242a33", line="#2f3642", border="#434c5b", faint="#667082",
    muted="#9ba5b5", text="#e6eaf0", accent="#4a7cf0", tint="#273350", selected="#30467a", caution="#57461a",
    alarm="#542926", danger="#ff8f83", heat="#9d86f5",
)  # fmt: skip


def class_colour(class_index: int, alpha: float = 1.0) -> QColor:
    """Return the colour of a class, with the opacity `alpha`."""
    return with_alpha(CLASS_COLOURS[class_index % len(CLASS_COLOURS)], alpha)


def class_marker(class_index: int) -> str:
    """Return the name of the pyqtgraph symbol of a class."""
    # Each round of the colours skips a marker, so that no two of the first 26 classes that share a marker look alike
    # to colour-blind eyes.
    return _MARKERS[(class_index + class_index // len(CLASS_COLOURS)) % len(_MARKERS)]


def with_alpha(colour: str | QColor, alpha: float) -> QColor:
    """Return `colour` with the opacity `alpha`, from 0 to 1."""
    result = QColor(colour)
    result.setAlphaF(alpha)
    return result


def viridis_rgb(fractions: Array) -> Array:
    """Map numbers from 0 to 1 to viridis colours, as RGB from 0 to 255 along a new last axis."""
    stops = np.linspace(0, 1, len(_VIRIDIS_STOPS))
    return np.stack([np.interp(fractions, stops, channel) for channel in _VIRIDIS_STOPS.T], axis=-1)


def viridis_colour(fraction: float) -> QColor:
    """Return the viridis colour for one number from 0 to 1."""
    return QColor(*viridis_rgb(np.array(fraction)).astype(int).tolist())


def scale_to_unit(values: Array, scale: tuple[float, float]) -> Array:
    """Rescale `values` so that the (low, high) of `scale` become 0 and 1, and clip them to that range."""
    low, high = scale
    return np.asarray(((values - low) / (high - low or 1)).clip(0, 1))


def rgb(colour: str) -> Array:
    """Convert a colour's name or hex string to an array of red, green and blue from 0 to 255."""
    parsed = QColor(colour)
    return np.array([parsed.red(), parsed.green(), parsed.blue()], np.float32)


def class_rgb(class_indices: Array) -> Array:
    """Map class indices to their colours, as RGB from 0 to 255 along a new last axis."""
    return np.take([rgb(colour) for colour in CLASS_COLOURS], class_indices, axis=0, mode="wrap")


def to_qimage(pixels: Array) -> QImage:
    """Convert an array of RGBA bytes, shape (height, width, 4), to an image."""
    height, width, _ = pixels.shape
    return QImage(pixels.astype(np.uint8).tobytes(), width, height, QImage.Format.Format_RGBA8888).copy()
