"""The size, noise and seed of a generated sample."""

from PySide6.QtWidgets import QWidget

from rbfstudio.data.table import Table
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import label, row
from rbfstudio.gui.widgets.fields import Field
from rbfstudio.plugin.parameters import Value
from rbfstudio.project.samples import samples


class GeneratorBar(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        # Every generator has the same three settings; only their defaults differ.
        self.fields = {name: Field(parameter) for name, parameter in samples()["moons"].parameters.items()}
        widgets = [widget for name, field in self.fields.items() for widget in (label(name, "hint"), field)]
        self.setLayout(row(*widgets, margins=(6, 2, 8, 2)))
        for name, field in self.fields.items():
            field.edited.connect(lambda value, name=name: self._generate(name, value))
        studio.opened.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        sample, given = self._studio.project.sample, self._studio.state.generated
        parameters = sample.parameters if sample else {}
        self.setVisible(bool(parameters))
        for name, parameter in parameters.items():
            self.fields[name].display(parameter.parse(given.get(name, parameter.default)))

    def _generate(self, name: str, value: Value) -> None:
        studio, sample = self._studio, self._studio.project.sample
        settings = {**studio.state.generated, name: value}

        def then(table: Table) -> None:
            studio.project.edit_table("Generate rows", table, settings)
            studio.train()

        if sample:
            studio.reader.start(lambda: sample.table(settings), then)
