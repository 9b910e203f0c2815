from rbfstudio.gui.lessons.panel import LessonPanel
from rbfstudio.gui.plugins.ranking import RankingView
from rbfstudio.plugin.discovery import current_registry
from rbfstudio.project.lessons import load_lessons


def test_a_ranking_says_why_it_is_out_of_date(launch):
    user = launch("moons:rows=40")
    user.studio.project.edit_recipe(preset="classic", units=4)
    ranking = RankingView(user.studio)
    ranking.setParent(user.window)
    ranking.display(current_registry().method("basis", "gaussian"))
    ranking.button.click()
    user.wait()
    assert ranking.caption.text().startswith("gaussian is number")
    user.studio.project.edit_recipe(units=5)
    assert ranking.caption.text().startswith("Out of date: the settings changed. gaussian is number")


def test_a_lesson_that_quotes_a_score_says_why_it_is_out_of_date(launch):
    user = launch("xor")
    panel = user.window.findChild(LessonPanel)
    panel.start_lesson(next(lesson for lesson in load_lessons().values() if "{score" in lesson.pages[0].text))
    user.wait()
    assert not panel.outdated.isVisible()
    user.studio.project.edit_recipe(units=5)
    assert (panel.outdated.isVisible(), panel.outdated.text()) == (True, "Out of date: the settings changed.")
