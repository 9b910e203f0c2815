"""Colours and sizes. One class has one colour and one marker, everywhere."""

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

# Seven markers against ten colours: a pair comes round again only after seventy classes.
_MARKERS = ("o", "s", "t1", "d", "t", "p", "star")
# Stops along viridis, which grows lighter evenly.
_RAMP = np.array([(68, 1, 84), (65, 68, 135), (42, 120, 142), (34, 168, 132), (122, 209, 81), (253, 231, 37)])


@dataclass(frozen=True)
class Theme:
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

    def apply(self, base_points: float) -> None:
        roles = QPalette.ColorRole
        palette = QPalette(QColor(self.surface), QColor(self.surface))
        for colour, group in {
            self.text: (roles.WindowText, roles.Text, roles.ButtonText, roles.HighlightedText),
            self.surface: (roles.Base, roles.Window),
            self.stripe: (roles.AlternateBase,),
            self.muted: (roles.PlaceholderText,),
            self.selected: (roles.Highlight,),
        }.items():
            for role in group:
                palette.setColor(role, QColor(colour))
        for role in (roles.WindowText, roles.Text, roles.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(self.faint))
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(palette)
        sheet = Template((RESOURCES / "window.qss").read_text(encoding="utf-8"))
        rules = sheet.substitute(asdict(self), icons=(RESOURCES / "icons").as_posix())
        app.setStyleSheet(f"* {{ font-size: {base_points * self.zoom:.1f}pt; }}\n{rules}")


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


def class_colour(place: int, alpha: float = 1.0) -> QColor:
    return faded(CLASS_COLOURS[place % len(CLASS_COLOURS)], alpha)


def class_marker(place: int) -> str:
    return _MARKERS[place % len(_MARKERS)]


def faded(colour: str | QColor, alpha: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(alpha)
    return result


def ramp(shares: Array) -> Array:
    """Red, green and blue, along a last axis, for numbers from 0 to 1."""
    return np.stack([np.interp(shares, np.linspace(0, 1, len(_RAMP)), channel) for channel in _RAMP.T], axis=-1)


def ramp_colour(along: float) -> QColor:
    return QColor(*ramp(np.array(along)).astype(int).tolist())


def share(values: Array, scale: tuple[float, float]) -> Array:
    """How far along `scale` each value lies, from 0 to 1."""
    return np.asarray(((values - scale[0]) / (scale[1] - scale[0] or 1)).clip(0, 1))


def rgb(colour: str) -> Array:
    made = QColor(colour)
    return np.array([made.red(), made.green(), made.blue()], np.float32)


def palette(places: Array) -> Array:
    """Red, green and blue, along a last axis, for places among the classes."""
    return np.take([rgb(colour) for colour in CLASS_COLOURS], places, axis=0, mode="wrap")


def image_of(pixels: Array) -> QImage:
    """From (down, across, 4) bytes: red, green, blue and alpha."""
    down, across, _ = pixels.shape
    return QImage(pixels.astype(np.uint8).tobytes(), across, down, QImage.Format.Format_RGBA8888).copy()
