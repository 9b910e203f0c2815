from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QPushButton, QWidget

from rbfstudio.gui.theme import LIGHT
from rbfstudio.gui.widgets import pictures
from rbfstudio.gui.widgets.basic import column, label
from rbfstudio.gui.widgets.rendering import render_image, render_svg
from rbfstudio.gui.widgets.slide import lay_out_slide
from rbfstudio.project.selection import Selection

TITLES = {
    "Network diagram": "Network diagram",
    "Map": "Predicted species by bill length (mm) and bill depth (mm)",
    "Hidden space": "The rows as the output layer sees them",
    "Activations": "How strongly each unit responds to each row",
    "Inspector": "Inspector",
}


def read_texts(svg):
    return [text.text.strip() for text in ElementTree.fromstring(svg).iterfind(".//{*}text") if text.text]


@pytest.mark.parametrize("name", TITLES)
def test_every_view_saves_and_copies_as_a_slide(user, tmp_path, name):
    user.studio.select(Selection(unit=1))
    if name in user.window.views.names:
        user.turn_to(name)
    user.wait()
    view = user.window.pictures.visible_views()[name]
    geometry = view.geometry()

    def use_context_menu(text):
        view.customContextMenuRequested.emit(QPoint(5, 5))
        user.choose_from_menu(text)
        user.studio.notified.emit("")  # The banner takes some of the view's height.
        user.wait()

    use_context_menu("Copy Picture")
    for suffix in ("png", "svg"):
        user.will_answer(tmp_path / f"view.{suffix}")
        use_context_menu("Save Picture As…")
    image, svg = QImage(str(tmp_path / "view.png")), (tmp_path / "view.svg").read_bytes()
    assert QApplication.clipboard().image().size() == image.size()
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 1
    texts = read_texts(svg)
    assert texts[0] == TITLES[name]
    if name == "Inspector":
        assert image.width() > 3 * view.width()
    else:
        assert image.size().toTuple() == (2560, 1440)
        assert "Adelie" in texts
        assert not any(hint in text for text in texts for hint in ("drag", "double-click"))
    assert len(ElementTree.fromstring(svg).findall(".//{*}image")) < 20
    assert view.geometry() == geometry


def test_a_picture_of_the_map_has_its_key_axes_and_caption_and_leaves_the_screen_as_it_was(user):
    view = user.window.map.picture
    before = view.grab().toImage()
    with lay_out_slide(view, user.studio.theme) as slide:
        texts = read_texts(render_svg(slide))
        render_image(slide)
    assert {"Gentoo", "centres", "bill length (mm)", "bill depth (mm)", "40", "90%"} <= set(texts)
    assert "outlines" not in texts
    assert any(text.startswith("Held at a typical row") for text in texts)
    user.wait()
    assert view.grab().toImage() == before


def test_a_picture_has_no_controls_and_only_one_title(qtbot):
    view, button, choice = QWidget(), QPushButton("Run"), QComboBox()
    choice.addItem("Choice")
    view.setLayout(column(label("Heading", "title"), button, choice, QLabel("Body")))
    pictures.register_view(view, "Name")
    qtbot.addWidget(view)
    view.show()
    with lay_out_slide(view, LIGHT, "Footnote") as slide:
        assert read_texts(render_svg(slide)) == ["Heading", "Footnote", "Body"]
    assert button.isVisible()
    assert choice.isVisible()


def test_lines_are_as_thick_in_a_picture_as_on_the_screen(launch):
    user = launch("curve")
    for layer in ("rows", "centres"):
        user.press(layer)
    plot = user.window.map.plot
    with lay_out_slide(user.window.map.picture, LIGHT) as slide:
        image = render_image(slide)
        x = round((slide.origin.x() + plot.width() / 2) * image.width() / slide.size.width())
    assert sum(image.pixelColor(x, y).name() == LIGHT.accent for y in range(image.height())) >= 6
    assert plot.layers["response"][0].opts["pen"].widthF() == 2.4
