import polars as pl
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QToolButton

from rbfstudio.project.selection import Selection
from rbfstudio.views.units import format_symbol


def test_a_unit_chosen_in_the_diagram_shows_on_the_map_and_in_the_inspector(user):
    diagram = user.window.diagram.view
    unit = diagram.layers[1].shown[5]
    user.click(diagram, diagram.compute_layout().get_tile_rect(unit).center().toPoint())
    assert user.studio.selection == Selection(unit=unit)
    assert user.window.inspector.lines[0].name == f"Centre of {format_symbol('φ', unit)}"
    ring = user.window.map.plot.layers["selected"][0]
    model = user.studio.state.model
    assert ring.getData()[0][0] == pytest.approx(model.encoder.decode(model.network.centres)[unit, 0])


def test_a_row_chosen_on_the_map_is_highlighted_in_the_table(launch):
    user = launch("curve")
    plot, frame = user.window.map.plot, user.studio.state.table.frame
    row = frame["y"].arg_max()
    user.click(plot.viewport(), plot.mapFromScene(plot.box.mapViewToScene(QPointF(*frame.row(row)))))
    assert user.window.data.cells.cell_model.highlighted_rows.tolist() == [row]
    assert user.window.inspector.title.text() == f"Row {row + 1}: y"


@pytest.mark.usefixtures("cheap_samples")
def test_a_cell_of_the_confusion_matrix_finds_its_rows(launch):
    user = launch("iris")
    score = user.studio.state.run.score
    user.click_cell(user.go_to("Results").matrix, 1, 2)
    rows = sorted(user.window.data.cells.cell_model.highlighted_rows)
    assert len(rows) == score.confusion[1, 2] > 0
    assert set(user.studio.state.table.frame["species"][rows]) == {"versicolor"}


def test_the_map_follows_the_chosen_columns(user):
    panel = user.window.map
    user.pick(panel.axes.choices[0], "island")
    assert [field.name for field in panel.plane.fields] == ["island", "bill depth (mm)"]
    assert panel.plot.getAxis("bottom").tickStrings([0, 2], 1, 1) == ["Biscoe", "Torgersen"]
    assert panel.plot.layers["response"]


@pytest.mark.parametrize("target", ["<b>class</b>", "size"])
@pytest.mark.parametrize("inputs", [["<i>x</i>"], ["kind"], ["<i>x</i>", "kind"], ["day", "<i>x</i>"]])
def test_odd_tables_are_drawn_and_their_text_stays_text(user, tmp_path, rng, inputs, target):
    x = rng.normal(size=60)
    table = pl.DataFrame({"<i>x</i>": x, "kind": rng.choice(["a", "b"], 60), "<b>class</b>": x > 0, "size": x**2})
    table = table.with_columns(day=pl.date(2020, 1 + pl.int_range(60) % 12, 1))
    table.select(*inputs, target).write_csv(tmp_path / "odd.csv")
    user.open(tmp_path / "odd.csv")
    user.train(effort=0.02)
    user.click_cell(user.window.data.cells, 3, 0)
    user.window.grab()
    assert user.studio.scene.model
    assert "<i>" not in "".join(user.window.map.plot.getAxis(side).labelText for side in ("left", "bottom"))


@pytest.mark.parametrize("page", ["Build", "Results", "Explore", "Predict", "Plugins"])
def test_every_page_fits_a_small_screen_and_names_its_controls(user, page):
    window = user.window
    for fold in window.training.sections.values():
        fold.button.setChecked(True)
    user.go_to(page)
    assert window.minimumSizeHint().width() < 1100
    assert window.minimumSizeHint().height() < 700
    for kind in (QComboBox, QLineEdit, QAbstractButton):
        for widget in window.findChildren(kind):
            if widget.isVisible() and not widget.objectName().startswith("qt_") and type(widget) is not QAbstractButton:
                assert widget.accessibleName() or (isinstance(widget, QToolButton | QAbstractButton) and widget.text())
