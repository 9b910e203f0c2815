"""How the plots share the Results page."""

from itertools import combinations

import pytest
from PySide6.QtWidgets import QWidget

from rbfstudio.gui.results.cards import CardGrid, GridCard

SMALL_SCREEN = 1330, 522


def arrange(qtbot, kinds, size):
    grid = CardGrid()
    qtbot.addWidget(grid)
    cards = [GridCard(QWidget(grid), is_large=kind == "L", n_bars={"B": 20, "b": 2}.get(kind, 0)) for kind in kinds]
    grid.setFixedWidth(size[0])
    grid.arrange(cards, *size, zoom=1)
    grid.show()
    return grid, [card.widget.geometry() for card in cards]


@pytest.mark.parametrize("kinds", ["-", "--B", "--B-", "-b--", "-B---", "-B----"])
def test_up_to_six_plots_fill_a_small_screen_with_no_scrolling(qtbot, kinds):
    grid, boxes = arrange(qtbot, kinds, SMALL_SCREEN)
    assert not grid.more_button.isVisible()
    assert all(box.height() >= 250 and box.bottom() < SMALL_SCREEN[1] for box in boxes)
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
    assert sum(box.width() * box.height() for box in boxes) > 0.9 * SMALL_SCREEN[0] * SMALL_SCREEN[1]
    if "b" in kinds:
        assert boxes[kinds.index("b")].height() < boxes[0].height()
    if "B" in kinds:
        assert boxes[kinds.index("B")].height() == max(box.height() for box in boxes)


@pytest.mark.parametrize(("kinds", "size", "n_below"), [("LB---", SMALL_SCREEN, 3), ("-B---", (1330, 440), 2)])
def test_the_plots_that_do_not_fit_are_counted_and_none_is_cut(qtbot, kinds, size, n_below):
    grid, boxes = arrange(qtbot, kinds, size)
    assert grid.more_button.text() == f"{n_below} more plots below ↓"
    assert grid.more_button.geometry().bottom() < size[1]
    assert sum(box.top() > grid.more_button.y() for box in boxes) == n_below
    assert sum(box.bottom() < grid.more_button.y() for box in boxes) == len(kinds) - n_below
