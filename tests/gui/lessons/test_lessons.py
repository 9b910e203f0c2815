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
    "kmeans": ["the 60 rows at random into 6", "", "", "", "σ = 0.919", "gets 1 of its 60 rows wrong"],
    "pseudo-inverse": ["", "", "−3.0359, 3.4233, 3.4233 and −3.0359", "−3.0359, 3.4233, 3.4233 and −3.0359"],
    "separability": ["With 2 units", "With 30 units", "in 0% of the draws with 2 units, 25% with 8 and 100% with 24"],
    "widths": ["With σ = 0.1,", "With σ = 40", "1 does best, with an RMSE of 0.1"],
    "rivals": ["", "The network scores 9"],
}


@pytest.mark.parametrize("name", load_lessons())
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
        assert window.views.current.accessibleName() == page.view
        assert window.step_bar.isVisible() == bool(page.step)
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


def test_a_lesson_asks_before_it_replaces_unsaved_work(user):
    user.type_over(0, 0, "40")
    user.will_answer(QMessageBox.StandardButton.Cancel)
    user.press("lesson bases")
    assert user.frame[0, 0] == 40
    assert not user.window.lesson.isVisible()
