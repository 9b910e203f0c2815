"""The pages, the panes of the Build page, and the layout that is remembered."""

import shutil
from pathlib import Path

import pytest

from rbfstudio.gui.controllers.navigator import VIEWS
from rbfstudio.gui.inspector.table import VALUE
from rbfstudio.project.selection import Selection

PAGES = ["Build", "Results", "Explore", "Predict", "Plugins"]
DEFAULT_PANES = {"data", "diagram", "views", "training", "inspector"}


def visible_panes(window):
    return {name for name in (*DEFAULT_PANES, "steps") if getattr(window, name).isVisible()}


def test_each_tab_gives_its_page_the_window_and_messages_show_on_all(user):
    window = user.window
    assert window.pages.names == PAGES
    user.studio.failed.emit("Something is wrong.")
    for name in PAGES:
        page = user.go_to(name)
        assert page is getattr(window, name.lower())
        assert page.width() == window.width()
        assert [other for other in PAGES if window.commands[f"page {other}"].isChecked()] == [name]
        assert user.message == "Something is wrong."


def test_the_status_bar_leads_to_the_results(user):
    user.click(user.window.status.results_button)
    assert user.window.results.isVisible()
    assert not user.window.status.results_button.isVisible()


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080)])
def test_the_network_gets_the_most_room(user, size):
    window = user.window
    window.resize(*size)
    user.wait()
    assert visible_panes(window) == DEFAULT_PANES
    assert window.views.width() == window.diagram.width() > size[0] / 2
    assert min(window.diagram.view.height(), window.map.plot.height(), window.inspector.height()) >= 200


def test_the_steps_are_listed_during_playback_or_on_request(user):
    user.press("step")
    assert user.window.steps.isVisible()
    user.press("close steps")
    assert not user.window.steps.isVisible()
    user.press("pane steps")
    assert user.window.steps.topLevelItemCount() == len(user.window.player.frames) > 0


def test_a_limit_on_the_views_ends_with_the_users_own_page_and_panes(user):
    window = user.window
    user.press("pane inspector")
    user.go_to("Predict")
    window.navigator.show_only("Build", ["hidden space", "map", "inspector"])
    assert (visible_panes(window), window.views.current.accessibleName()) == ({"views", "inspector"}, "Hidden space")
    user.press("pane data")
    assert visible_panes(window) == {"views", "inspector", "data"}
    window.navigator.show_only("Results", VIEWS)
    assert window.results.isVisible()
    window.navigator.restore()
    assert window.predict.isVisible()
    user.go_to("Build")
    assert visible_panes(window) == DEFAULT_PANES - {"inspector"}
    with pytest.raises(ValueError, match="no view called 'mpa'"):
        window.navigator.show_only("Build", ["mpa"])


def test_presentation_mode_shows_only_the_network_in_larger_text(user):
    window = user.window
    before = window.diagram.view.fontMetrics().height()
    user.press("presentation")
    assert window.diagram.view.fontMetrics().height() > 1.2 * before
    assert visible_panes(window) == {"diagram", "views"}
    assert window.views.x() > window.diagram.x()
    assert window.commands.toolbar.widgetForAction(window.commands["lessons"]).isVisible()
    user.press("presentation")
    assert visible_panes(window) == DEFAULT_PANES
    assert (window.views.x(), window.width()) == (window.diagram.x(), 1366)


def test_the_users_own_layout_and_colours_are_remembered(launch):
    user = launch("xor")
    user.press("dark")
    user.press("pane inspector")
    user.window.build.moveSplitter(420, 1)
    user.press("presentation")
    assert user.window.close()
    user = launch("xor")
    assert user.window.grab().toImage().pixelColor(900, 5).lightness() < 50
    assert visible_panes(user.window) == DEFAULT_PANES - {"inspector"}
    assert user.window.data.width() == pytest.approx(420, abs=5)
    user.press("reset layout")
    assert visible_panes(user.window) == DEFAULT_PANES
    assert user.window.data.width() < 400


@pytest.mark.parametrize("release", ["0.2.0", "0.4.0"])
def test_a_layout_of_docks_from_an_earlier_release_gives_the_default_panes(launch, tmp_path, release):
    """Each file was saved by its release, in dark colours, with one dock closed and another floating."""
    (tmp_path / "home").mkdir()
    shutil.copy(Path(__file__).with_name("layouts") / f"{release}.ini", tmp_path / "home" / "window.ini")
    window = launch("xor").window
    assert window.appearance.scheme == "dark"
    assert visible_panes(window) == DEFAULT_PANES
    assert window.views.width() > window.width() / 2
    assert not window.lesson.isVisible()
    assert window.close()


def test_a_damaged_layout_gives_the_default_panes(launch, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "window.ini").write_text("[build]\ncolumns=@ByteArray(?)\nleft=3\npanes=a, b\ndiagram=x\n")
    window = launch("xor").window
    assert visible_panes(window) == DEFAULT_PANES
    assert window.diagram.height() > 200


def test_a_badge_never_pushes_a_button_off_the_toolbar(launch):
    user = launch("xor")
    commands = user.window.commands
    user.window.pages.tabs.addTab("Another page")
    user.window.navigator.set_badge("Plugins", "1,000 broken, and more")
    user.wait()
    assert user.window.pages.tabs.tabText(PAGES.index("Plugins")) == "Plugins (1,000 broken, and more)"
    assert commands.toolbar.sizeHint().width() <= commands.toolbar.width()
    assert commands.toolbar.widgetForAction(commands["lessons"]).isVisible()


@pytest.mark.parametrize("sample", ["xor", "curve"])
def test_no_page_or_section_makes_the_window_larger_than_a_small_screen(launch, sample):
    user = launch(sample)
    window = user.window
    window.resize(1366, 690)  # A title bar and a task bar take the rest.
    for name in PAGES:
        user.go_to(name)
    for section in window.results.sections:
        window.results.show_panel(section)
        user.wait()
    assert window.size().toTuple() == (1366, 690)


def test_a_lesson_fits_a_small_projector_in_presentation_mode(launch):
    user = launch("moons:rows=60")
    window = user.window
    user.press("presentation")
    user.press("lesson xor-two-units")
    for name in PAGES:
        user.go_to(name)
        assert window.lesson.isVisible()
        assert window.size().toTuple() == (1366, 768), name


def test_the_inspectors_columns_follow_the_width_of_its_pane(launch):
    """A pane that a lesson has hidden can be 0 pixels wide when its lines are filled."""
    user = launch("xor")
    inspector, size = user.window.inspector, user.window.inspector.size()
    inspector.resize(0, size.height())
    user.studio.select(Selection(rows=(0,)))
    inspector.resize(size)
    widest = max(inspector.fontMetrics().horizontalAdvance(line.value) for line in inspector.lines)
    assert inspector.table.columnWidth(VALUE) > widest + 10
