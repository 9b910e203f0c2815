"""The cards of the diagram. Each shows a bundle of units: its description, and pictures of its strongest units."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QPainter, QPen

from rbfstudio.gui.theme import Theme, with_alpha
from rbfstudio.views.summary.bundles import Bundle
from rbfstudio.views.summary.effects import MAX_RULES

_MIN_PITCH, _MAX_PITCH = 2.6, 4.2
"""The least and the most height that a card and the gap under it take, in lines of text."""

_TALL_PITCH, _TALL_HEIGHT = 3.5, 3.1
"""The same pitch for cards whose titles take two lines, and the least height of such a card."""

_MAX_TILE_SIDE = 2.6
"""The strongest unit's picture is at most this many lines high."""

_MAX_SMALL_TILES = 4
"""After the strongest unit, a card has pictures of at most this many more."""

_MIN_FONT_SCALE = 0.85
"""A long title is set smaller, down to this scale, before it is wrapped or cut short."""

_FIT_MARGIN = 0.98
"""Text does not shrink quite in step with its font, so it is fitted to this share of the room."""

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
        The first line of its title, and its last line of text.
    title_lines
        The title, in two lines if it is long and there is room.
    fold_box
        The label that counts the other units, and opens the bundle. It is empty if all are pictured.
    """

    bundle: Bundle
    box: QRectF
    tiles: dict[int, QRectF]
    title_box: QRectF
    claim_box: QRectF
    title_lines: list[str]
    fold_box: QRectF

    def is_title_cut(self, metrics: QFontMetrics) -> bool:
        """Return whether a line of the title is too long, even in small type."""
        return any(_is_too_long(line, metrics, self.title_box.width()) for line in self.title_lines)


def count_cards(height: float, line_height: int, are_tall: bool) -> int:
    """Return how many cards there is room for. Tall ones have two lines for their titles."""
    return max(2, min(MAX_RULES, int(height / ((_TALL_PITCH if are_tall else _MIN_PITCH) * line_height))))


def lay_out_cards(area: QRectF, metrics: QFontMetrics, bundles: list[Bundle], selected: int | None) -> list[Card]:
    """Stack the cards in `area`. The `selected` unit is always pictured."""
    line_height = metrics.height()
    pitch = min(area.height() / len(bundles), _MAX_PITCH * line_height)
    height = round(pitch - max(3, 0.3 * (pitch - 2.3 * line_height)))
    top = area.center().y() - (pitch * (len(bundles) - 1) + height) / 2
    return [
        _lay_out_card(QRectF(area.left(), round(top + i * pitch), area.width(), height), metrics, bundle, selected)
        for i, bundle in enumerate(bundles)
    ]


def _lay_out_card(box: QRectF, metrics: QFontMetrics, bundle: Bundle, selected: int | None) -> Card:
    """Put the strongest unit at the left, the text beside it, and as many more units as fit after the claim."""
    line_height = metrics.height()
    side = round(min(box.height() - _PADDING, _MAX_TILE_SIDE * line_height))
    margin = (box.height() - side) // 2
    large = QRectF(box.left() + min(margin, _PADDING), box.top() + margin, side, side)
    left, right = large.right() + 1.5 * _PADDING, box.right() - _PADDING
    lines = [bundle.title]
    if _is_too_long(bundle.title, metrics, right - left) and box.height() >= _TALL_HEIGHT * line_height:
        lines = _wrap(bundle.title, metrics)
    step = min(line_height + 1, (box.height() - _PADDING) / (len(lines) + 1))
    title_box = QRectF(left, box.center().y() - step * (len(lines) + 1) / 2, right - left, step)
    claim_box = QRectF(left, round(title_box.top() + len(lines) * step), right - left, step)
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
    return Card(bundle, box, dict(zip(pictured, [large, *small], strict=False)), title_box, claim_box, lines, fold_box)


def _is_too_long(text: str, metrics: QFontMetrics, width: float) -> bool:
    return _FIT_MARGIN * width < _MIN_FONT_SCALE * metrics.horizontalAdvance(text)


def _wrap(title: str, metrics: QFontMetrics) -> list[str]:
    """Break a title into two lines that are as even as may be, between its conditions if it has several."""
    separator = ", " if ", " in title else " "
    parts = title.split(separator)
    ways = [[separator.join(parts[:i]) + separator.strip(), separator.join(parts[i:])] for i in range(1, len(parts))]
    return min(ways, key=lambda lines: max(map(metrics.horizontalAdvance, lines)), default=[title])


def draw_card(painter: QPainter, theme: Theme, card: Card, colour: QColor, strength: float, is_marked: bool) -> None:
    """Draw a card without its units' pictures. It is tinted with `colour` by its `strength`, from 0 to 1."""
    bundle, font = card.bundle, painter.font()
    painter.setPen(QPen(QColor(theme.text), 1.5) if is_marked else QPen(QColor(theme.border), 1))
    for fill in (QColor(theme.surface), with_alpha(colour, 0.02 + 0.16 * strength)):
        painter.setBrush(fill)
        painter.drawRoundedRect(card.box.adjusted(-0.5, -0.5, 0.5, 0.5), 6, 6)

    widest = max(map(QFontMetrics(font).horizontalAdvance, card.title_lines))
    painter.setFont(_shrink_to_fit(font, widest, card.title_box.width()))
    for i, line in enumerate(card.title_lines):
        box = card.title_box.translated(0, i * card.title_box.height())
        _draw_line(painter, box, line, theme.muted if bundle.is_rest else theme.text)
    detail = f" · {bundle.detail}" if bundle.claim and bundle.detail else bundle.detail
    bold = QFont(font)
    bold.setBold(True)
    width = QFontMetrics(bold).horizontalAdvance(bundle.claim) + QFontMetrics(font).horizontalAdvance(detail) + 2
    painter.setFont(_shrink_to_fit(bold, width, card.claim_box.width()))
    used = _draw_line(painter, card.claim_box, bundle.claim, theme.text)
    painter.setFont(_shrink_to_fit(font, width, card.claim_box.width()))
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


def _shrink_to_fit(font: QFont, text_width: float, width: float) -> QFont:
    """Return the font, made smaller if a text that is `text_width` wide in it must fit in `width`."""
    scaled = QFont(font)
    if text_width > width:  # Type is set in whole pixels, so the size is rounded down.
        size = QFontInfo(font).pixelSize()
        scaled.setPixelSize(max(round(_MIN_FONT_SCALE * size), int(size * _FIT_MARGIN * width / max(1, text_width))))
    return scaled
