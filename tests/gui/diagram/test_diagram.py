"""The network diagram: its cards, its folded inputs and its zoom."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from rbfstudio.gui.controllers.progress import TrainingProgress
from rbfstudio.project.selection import Selection


def scroll(widget, at, notches):
    at, none = QPointF(at), Qt.KeyboardModifier.NoModifier
    turn = QPoint(), QPoint(0, 120 * notches)
    QApplication.sendEvent(
        widget, QWheelEvent(at, at, *turn, Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False)
    )


@pytest.fixture
def open_trained(launch, tmp_path):
    def open_trained(frame, **recipe):
        frame.write_parquet(tmp_path / "table.parquet")
        user = launch(str(tmp_path / "table.parquet"))
        user.studio.project.edit_recipe(**recipe)
        user.studio.project.add_run(TrainingProgress(user.studio.state).run_unscored())
        user.wait()
        return user

    return open_trained


@pytest.fixture
def insurer(open_trained, make_claims):
    return open_trained(make_claims(), preset="quick", units=60)


def test_the_interaction_shows_with_no_click_and_a_click_selects_its_rows(insurer):
    diagram, frame = insurer.window.diagram.view, insurer.frame
    layout = diagram.compute_layout()
    card = layout.cards[0]
    assert card.bundle.title.startswith("smoker = yes, bmi above")
    assert diagram.fontMetrics().horizontalAdvance(card.bundle.title) < card.title_box.width()
    assert card.bundle.title in diagram.accessibleDescription()
    assert all(diagram.rect().contains(node.box.toRect()) for node in (*layout.inputs, *layout.units))
    at = layout.inputs[0].box.center().toPoint()
    QApplication.sendEvent(diagram, QHelpEvent(QEvent.Type.ToolTip, at, diagram.mapToGlobal(at)))
    assert QToolTip.text().startswith("<qt>smoker: ")
    QToolTip.hideText()
    assert diagram.compute_links(layout)[-1].bundle is card.bundle
    assert [field.name for field in insurer.window.map.plane.fields] == ["age", "bmi"]

    insurer.click(diagram, card.title_box.center().toPoint())
    rows = ((frame["smoker"] == "yes") & (frame["bmi"] > card.bundle.effect.rule.conditions[1].low)).arg_true()
    assert insurer.studio.selection.rows == tuple(rows)
    assert insurer.window.inspector.title.text() == f"{len(rows)} training rows"
    assert insurer.window.inspector.lines[1].value == f"{frame['cost'][rows].mean():,.0f}"
    only_first = [True] + [False] * (len(layout.cards) - 1)
    assert diagram.compute_layout().marked == only_first
    insurer.click_cell(insurer.window.data.cells, rows[0], 0)
    assert diagram.compute_layout().marked == only_first


def test_every_folded_unit_can_be_reached_and_says_what_it_answers_to(insurer):
    diagram, inspector = insurer.window.diagram.view, insurer.window.inspector
    layout = diagram.compute_layout()
    card = max(layout.cards, key=lambda card: len(card.bundle.units))
    insurer.click(diagram, card.fold_box.center().toPoint())
    *singles, rest = diagram.compute_layout().cards
    assert [unit for opened in (*singles, rest) for unit in opened.bundle.units] == card.bundle.units
    insurer.double_click(diagram, rest.title_box.center().toPoint())
    unit = card.bundle.units[-1]
    insurer.click(diagram, diagram.compute_layout().get_tile_rect(unit).center().toPoint())
    effect = diagram.units.summary.describe_unit(unit)
    assert inspector.caption.isVisible()
    assert inspector.caption.text().startswith(str(effect.rule))

    insurer.keys(Qt.Key.Key_Escape)
    assert [card.bundle.title for card in diagram.compute_layout().cards] == [c.bundle.title for c in layout.cards]
    assert diagram.compute_layout().get_tile_rect(unit)
    insurer.keys(Qt.Key.Key_Return)
    assert diagram.layers[1].shown == card.bundle.units
    insurer.press("select rows")
    assert len(insurer.studio.selection.rows) == effect.n_rows


def test_a_drag_keeps_the_cards_and_its_end_measures_them_again(open_trained, make_claims):
    user = open_trained(make_claims().drop("smoker", "region"), preset="classic", units=14)
    diagram = user.window.diagram.view
    summary, unit = diagram.units.summary, diagram.layers[1].members[0]
    user.studio.select(Selection(unit=unit))
    user.wait()
    centre = user.window.map.plane.centres[unit]
    user.hold(centre, centre + 2, centre + 3)
    assert user.studio.view_state.is_preview
    assert diagram.compute_layout().cards
    assert diagram.units.summary is summary
    assert not user.window.inspector.caption.isEnabled()
    user.let_go()
    assert diagram.units.summary.model is user.studio.state.model is not summary.model


def test_a_small_network_is_drawn_unit_by_unit_and_sorts_by_class_or_by_share(user):
    diagram = user.window.diagram.view
    assert not diagram.compute_layout().cards
    assert (np.diff(diagram.units.centre_predictions[diagram.layers[1].shown]) >= 0).all()
    user.pick(user.window.diagram.order, "by share")
    assert (np.diff(diagram.units.importance[diagram.layers[1].shown]) <= 0).all()
    assert diagram.compute_layout().cards[0].bundle.claim.startswith("favours ")


def test_thousands_of_units_and_hundreds_of_inputs_are_grouped_and_zoom_apart(open_trained, rng):
    x = rng.normal(size=(2000, 500)).round(2)
    frame = pl.DataFrame(x).with_columns(target=pl.Series(rng.choice(list("abc"), 2000)))
    user = open_trained(frame, preset="pnn", widths=5.0)
    diagram = user.window.diagram.view
    user.pick(user.window.diagram.order, "by class")
    layout = diagram.compute_layout()
    assert sorted(unit for node in layout.units for unit in node.members) == list(range(2000))
    assert sum(len(node.members) for node in layout.inputs) == 500
    assert all(len(node.members) == 1 for node in layout.inputs[:-1])
    assert all(diagram.rect().contains(node.box.toRect()) for node in (*layout.inputs, *layout.units))

    unit = diagram.layers[1].shown[1234]
    user.click(diagram, layout.get_tile_rect(unit).center().toPoint())
    assert user.studio.selection == Selection(unit=unit)
    scroll(diagram, layout.get_tile_rect(unit).center(), 18)
    assert [unit] in [node.members for node in diagram.compute_layout().units]
    shown = diagram.layers[1].shown
    user.qtbot.mousePress(diagram, Qt.MouseButton.LeftButton, pos=diagram.rect().center())
    user.qtbot.mouseMove(diagram, diagram.rect().center() - QPoint(0, 90))
    user.qtbot.mouseRelease(diagram, Qt.MouseButton.LeftButton)
    assert diagram.layers[1].shown[0] in shown[1:]
    user.double_click(diagram, layout.inputs[-1].box.center().toPoint())
    assert diagram.layers[0].shown == layout.inputs[-1].members
    scroll(diagram, layout.inputs[0].box.center(), -1)
    user.keys(Qt.Key.Key_PageDown)
    assert diagram.layers[0].shown == layout.inputs[-1].members[6:]
    user.click(user.window.diagram.fit_button)
    assert diagram.compute_layout() == layout


def test_of_many_classes_those_that_the_cards_favour_come_first(open_trained, rng):
    x = rng.uniform(0, 1, (600, 3))
    letters = np.array(list("abcdefghijkl"))[(4 * x[:, 0]).astype(int) * 3 + (3 * x[:, 1]).astype(int)]
    user = open_trained(pl.DataFrame(x).with_columns(target=pl.Series(letters)), preset="quick", units=36)
    user.pick(user.window.diagram.order, "by kind of row")
    layout = user.window.diagram.view.compute_layout()
    assert [[card.bundle.effect.output] for card in layout.cards] == [node.members for node in layout.outputs][
        : len(layout.cards)
    ]
    assert sum(len(node.members) for node in layout.outputs) == 12


def test_many_classes_get_a_rule_each_and_the_last_card_turns_to_the_next_ones(open_trained, rng):
    x = rng.uniform(0, 1, (700, 14))
    classes = np.arange(700) % 14
    x[np.arange(700), classes] += 3
    frame = pl.DataFrame(x).with_columns(target=pl.Series([f"class {i}" for i in classes]))
    user = open_trained(frame, preset="quick", units=28)
    diagram, seen = user.window.diagram.view, []
    assert user.window.diagram.order.currentText() == "by class's rule"
    while len(seen) < 14:
        *cards, rest = diagram.compute_layout().cards
        assert sorted(diagram.layers[1].members) == list(range(28))
        assert rest.bundle.title == f"{14 - len(cards)} other classes"
        seen += [card.bundle for card in cards]
        user.click(diagram, rest.title_box.center().toPoint())
    numbers = [bundle.claim.rpartition(" chance of class ")[2] for bundle in seen]
    assert sorted(map(int, numbers)) == list(range(14))
    assert all(bundle.title.startswith(f"column_{i} above") for bundle, i in zip(seen, numbers, strict=True))
    user.click(diagram, diagram.compute_layout().cards[-1].title_box.center().toPoint())
    user.keys(Qt.Key.Key_Escape)
    assert diagram.compute_layout().cards[0].bundle.title == seen[0].title


def test_the_inputs_take_the_order_of_the_verdict_when_the_score_arrives(insurer):
    diagram, state = insurer.window.diagram.view, insurer.studio.state
    names = [field.name for field in state.model.encoder.used_fields]
    before = [names[i] for i in diagram.layers[0].members]
    score = TrainingProgress(state).run().score
    rises = np.array([[1.0 + before.index(name)] for name in score.inputs])
    insurer.studio.project.amend(replace(state, run=replace(state.run, score=replace(score, rises=rises))))
    insurer.wait()
    assert [names[i] for i in diagram.layers[0].members] == before[::-1]


def test_a_long_rule_takes_two_lines_and_is_not_cut(open_trained, make_claims):
    names = {"smoker": "has smoked in the last five years", "bmi": "body mass index (kg per m²)"}
    diagram = open_trained(make_claims().rename(names), preset="quick", units=60).window.diagram.view
    cards = diagram.compute_layout().cards
    assert cards[0].title_lines[0] == "has smoked in the last five years = yes,"
    assert not any(card.is_title_cut(diagram.fontMetrics()) for card in cards)


def test_playback_shows_plain_tiles_and_keeps_the_order_of_the_inputs(insurer):
    diagram = insurer.window.diagram.view
    inputs = diagram.layers[0].members
    for _ in range(3):
        insurer.press("step")
    assert insurer.studio.view_state.playback_frame
    assert not diagram.compute_layout().cards
    assert diagram.layers[0].members == inputs
    insurer.press("close steps")
    assert diagram.compute_layout().cards


def test_a_sum_loses_digits_rather_than_being_cut(launch, monkeypatch):
    user, texts, draw_text = launch("xor"), [], QPainter.drawText  # One sum of each corner is 0 but for rounding.
    user.press("presentation")
    monkeypatch.setattr(QPainter, "drawText", lambda *given: (texts.append(given[-1]), draw_text(*given)))
    for row in range(4):
        user.studio.select(Selection(rows=(row,)))
        user.wait()
        user.window.diagram.view.grab()
    sums = [text for text in texts if text.startswith("Σ")]
    assert len(sums) >= 8
    assert not any("…" in text for text in sums)
