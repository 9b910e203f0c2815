"""The cards of the diagram. Each shows a bundle of units: its description, and pictures of its strongest units."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from rbfstudio.gui.theme import Theme, with_alpha
from rbfstudio.views.summary.bundles import Bundle
from rbfstudio.views.summary.effects import MAX_RULES

_MIN_PITCH, _MAX_PITCH = 2.6, 4.2
"""The least and the most height that a card and the gap under it take, in lines of text."""

_MAX_SMALL_TILES = 4
"""After the strongest unit, a card has pictures of at most this many more."""

_MIN_FONT_SCALE = 0.85
"""A long title is set smaller, down to this scale, before it is cut short."""

_PADDING = 4
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Card:
    """The place of a bundle.

    Attributes
    ----------
    tiles
        The rectangle of each unit that is pictured.
    title_box, claim_box
        Its two lines of text.
    fold_box
        The label that counts the other units, and opens the bundle. It is empty if all are pictured.
    """

    bundle: Bundle
    box: QRectF
    tiles: dict[int, QRectF]
    title_box: QRectF
    claim_box: QRectF
    fold_box: QRectF


def count_cards(height: float, line_height: int) -> int:
    """Return how many cards there is room for."""
    return max(2, min(MAX_RULES, int(height / (_MIN_PITCH * line_height))))


def lay_out_cards(area: QRectF, metrics: QFontMetrics, bundles: list[Bundle], selected: int | None) -> list[Card]:
    """Stack the cards in `area`. The `selected` unit is always pictured."""
    line_height = metrics.height()
    pitch = min(area.height() / len(bundles), _MAX_PITCH * line_height)
    height = round(pitch - max(3, 0.45 * (pitch - 2.3 * line_height)))
    top = area.center().y() - (pitch * (len(bundles) - 1) + height) / 2
    return [
        _lay_out_card(QRectF(area.left(), round(top + i * pitch), area.width(), height), metrics, bundle, selected)
        for i, bundle in enumerate(bundles)
    ]


def _lay_out_card(box: QRectF, metrics: QFontMetrics, bundle: Bundle, selected: int | None) -> Card:
    """Put the strongest unit at the left, the text beside it, and as many more units as fit after the claim."""
    line_height, side = metrics.height(), box.height() - _PADDING
    large = QRectF(box.left() + _PADDING / 2, box.top() + _PADDING / 2, side, side)
    left, right = large.right() + 1.5 * _PADDING, box.right() - _PADDING
    title_box = QRectF(left, box.center().y() - line_height - 1, right - left, line_height)
    claim_box = title_box.translated(0, line_height + 1)
    fold_width = metrics.horizontalAdvance(f"+{len(bundle.units):,}") + 2 * _PADDING
    free = claim_box.width() - 1.15 * metrics.horizontalAdvance(f"{bundle.claim} · {bundle.detail}")
    n_small = len(bundle.units) - 1
    if n_small > min(_MAX_SMALL_TILES, free // line_height):
        n_small = int(max(0, min(_MAX_SMALL_TILES, (free - fold_width) // line_height)))
    pictured = bundle.units[: 1 + n_small]
    if selected in bundle.units and selected not in pictured:
        pictured[-1] = selected
    fold_box = QRectF()
    if len(pictured) < len(bundle.units):
        right -= fold_width
        fold_box = QRectF(right, claim_box.top(), fold_width, line_height)
    right -= line_height * len(pictured[1:])
    small = [QRectF(right + i * line_height, claim_box.top(), line_height, line_height) for i in range(n_small)]
    claim_box.setRight(right)
    return Card(bundle, box, dict(zip(pictured, [large, *small], strict=False)), title_box, claim_box, fold_box)


def draw_card(painter: QPainter, theme: Theme, card: Card, colour: QColor, strength: float, is_marked: bool) -> None:
    """Draw a card without its units' pictures. It is tinted with `colour` by its `strength`, from 0 to 1."""
    bundle, font = card.bundle, painter.font()
    painter.setPen(QPen(QColor(theme.text), 1.5) if is_marked else QPen(QColor(theme.border), 1))
    for fill in (QColor(theme.surface), with_alpha(colour, 0.02 + 0.16 * strength)):
        painter.setBrush(fill)
        painter.drawRoundedRect(card.box.adjusted(-0.5, -0.5, 0.5, 0.5), 6, 6)

    painter.setFont(_shrink_to_fit(font, bundle.title, card.title_box.width()))
    _draw_line(painter, card.title_box, bundle.title, theme.muted if bundle.is_rest else theme.text)
    detail = f" · {bundle.detail}" if bundle.claim and bundle.detail else bundle.detail
    bold = QFont(font)
    bold.setBold(True)
    width = QFontMetrics(bold).horizontalAdvance(bundle.claim) + QFontMetrics(font).horizontalAdvance(detail) + 2
    scale = max(_MIN_FONT_SCALE, min(1, card.claim_box.width() / width))
    painter.setFont(_scale(bold, scale))
    used = _draw_line(painter, card.claim_box, bundle.claim, theme.text)
    painter.setFont(_scale(font, scale))
    if used + painter.fontMetrics().horizontalAdvance(detail) <= card.claim_box.width():  # A count is never cut.
        _draw_line(painter, card.claim_box.adjusted(used, 0, 0, 0), detail, theme.muted)
    painter.setFont(font)
    if not card.fold_box.isEmpty():
        painter.setPen(QColor(theme.accent))
        painter.drawText(card.fold_box, Qt.AlignmentFlag.AlignCenter, f"+{len(bundle.units) - len(card.tiles):,}")


def _draw_line(painter: QPainter, box: QRectF, text: str, colour: str) -> int:
    """Draw one line of text, cut short if need be, and return its width."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text.replace("\n", " "), Qt.TextElideMode.ElideRight, int(box.width()) + 1)
    painter.setPen(QColor(colour))
    painter.drawText(box, _LEFT | Qt.TextFlag.TextDontClip, text)
    return metrics.horizontalAdvance(text)


def _shrink_to_fit(font: QFont, text: str, width: float) -> QFont:
    ratio = width / (QFontMetrics(font).horizontalAdvance(text) + 1)
    return font if ratio >= 1 else _scale(font, max(_MIN_FONT_SCALE, 0.96 * ratio))


def _scale(font: QFont, scale: float) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * scale)
    return scaled
