import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from rbfstudio.project.lessons import load_lessons

EXPECTED_TEXT = {
    "single-layer": ["0 of the 4 corners are wrong", "and 0 corners are wrong", "gets 2 of the 4 corners wrong"],
    "bases": ["is 1 at the centre, 0.6065 one width away and 0.0111", "1.4142 at one width, 3.1623", "0.7071 at one"],
    "xor-two-units": ["φ₁ = 1 and φ₂ = 0.1353", "φ₁ = 0.3679 and φ₂ = 0.3679", "0 rows are wrong", "2 of the 4 rows"],
    "xor-four-units": [
        "σ = 1.",
        "to 0.6065, and the opposite one to 0.3679",
        "−0.1548, +0.1548, +0.1548 and −0.1548",
        "",
    ],
    "kmeans": ["the 60 rows at random into 6", "", "", "", "", "σ = 0.919", "gets 1 of its 60 training rows wrong"],
    "pseudo-inverse": ["", "", "−3.0359, 3.4233, 3.4233 and −3.0359", "−3.0359, 3.4233, 3.4233 and −3.0359"],
    "separability": ["With 2 units", "With 30 units", "in 0% of the draws with 2 units, 25% with 8 and 100% with 24"],
    "widths": ["With σ = 0.1,", "With σ = 40", "1 does best, with a held-out RMSE of 0.1"],
    "smoothing": [
        "is 0.000 on the training rows",
        "is 2.430, worse than the 0.444",
        "risen to 0.188",
        "0.01 does best",
    ],
    "rivals": ["", "The network scores 9"],
    "auto": ["held-out rows is 0.71", "", "", "", "", "centres, 0 are copies of a training row"],
}


def list_visible_views(window):
    panes = {name: getattr(window, name) for name in ("data", "diagram", "training", "inspector", "steps")}
    panes[window.views.tabs.tabText(window.views.tabs.currentIndex()).lower()] = window.views
    return {name for name, pane in panes.items() if pane.isVisible()}


@pytest.mark.parametrize("name", [name for name, lesson in load_lessons().items() if not lesson.pages[0].experiment])
def test_a_lesson_runs_to_its_end_with_the_numbers_of_the_theory(user, name):
    panel, window = user.window.lesson, user.window
    user.press(f"lesson {name}")
    for page_index, (page, expected) in enumerate(zip(load_lessons()[name].pages, EXPECTED_TEXT[name], strict=True)):
        if page_index:
            user.click(panel.next_button)
        window.grab()
        assert (panel.page_index, user.message) == (page_index, "")
        assert expected in panel.text.text()
        if "{score.rmse:.3f}" in page.text:
            assert f"is {user.studio.state.run.score.rmse:.3f}" in panel.text.text()
        assert list_visible_views(window) == set(page.views)
        assert window.step_bar.isVisible() == bool(page.step)
        assert window.map.plot.layers["centres"] or not page.centres
    assert panel.next_button.text() in ("Next Lesson", "Finish")


def test_a_lesson_goes_back_and_ends_when_something_else_is_opened(user):
    panel = user.window.lesson
    user.press("lesson single-layer")
    user.click(panel.next_button)
    assert user.frame["or"].to_list() == [0, 1, 1, 1]
    user.click(panel.back_button)
    assert user.frame["and"].to_list() == [0, 0, 0, 1]
    user.sample("xor")
    assert not panel.isVisible()


def test_closing_a_lesson_brings_back_the_users_page_and_views(user):
    window = user.window
    views = list_visible_views(window)
    user.go_to("Results")
    user.press("lesson bases")
    assert list_visible_views(window) == {"map"}
    window.lesson.close()
    assert window.results.isVisible()
    user.go_to("Build")
    assert list_visible_views(window) == views


def test_the_kmeans_lesson_tells_a_restart_from_a_move_to_the_mean(user):
    panel, view_state = user.window.lesson, user.studio.view_state
    user.press("lesson kmeans")
    user.click(panel.next_button)
    user.click(panel.next_button)
    assert "starts again" in panel.text.text()
    assert "a centre has no rows, so it restarts" in view_state.playback_frame.caption
    user.click(panel.next_button)
    assert "moves to the mean" in panel.text.text()
    assert "mean" in view_state.playback_frame.formula


def test_what_the_auto_lesson_claims_holds_by_a_wide_margin(user):
    panel, studio = user.window.lesson, user.studio

    def read_curves():
        return {series.name: series.points.T for series in panel.chart.chart.series}

    user.press("lesson auto")
    textbook_rmse = studio.state.run.score.rmse
    spans = [distance[-1] for _, distance in read_curves().values()]
    assert max(spans) < 1.2 * min(spans)
    user.click(panel.next_button)
    run, curves = studio.state.run, read_curves()
    assert run.score.rmse < 0.6 * textbook_rmse
    assert curves["x3"][1][-1] < 0.3 * curves["x1"][1][-1]
    assert len(run.model.network.hidden.groups) > 1
    user.click(panel.next_button)
    first_fifth = np.interp(2, *read_curves()["learned"])
    assert first_fifth > 1.5 * np.interp(2, *read_curves()["textbook"])
    assert studio.state.run.model is run.model  # Pages with the same settings share one training.


def test_a_page_that_quotes_a_score_says_why_it_is_out_of_date(user):
    mark = user.window.lesson.outdated
    user.press("lesson widths")
    assert not mark.isVisible()
    user.studio.project.edit_recipe(units=5)
    assert (mark.isVisible(), mark.text()) == (True, "Out of date: the settings changed.")


def test_a_lesson_asks_before_it_replaces_unsaved_work(user):
    user.type_over(0, 0, "40")
    user.will_answer(QMessageBox.StandardButton.Cancel)
    user.press("lesson bases")
    assert user.frame[0, 0] == 40
    assert not user.window.lesson.isVisible()


def test_presentation_mode_enlarges_the_text_of_a_lesson(user):
    user.press("lesson bases")
    text = user.window.lesson.text
    before = text.fontMetrics().height()
    assert not user.window.map.plot.layers["interval"]
    user.press("presentation")
    assert text.fontMetrics().height() > 1.2 * before
