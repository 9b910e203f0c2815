"""The controls for the size, noise and seed of a generated sample."""

from PySide6.QtWidgets import QWidget

from rbfstudio.data.table import Table
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.widgets.basic import label, row
from rbfstudio.gui.widgets.fields import ParameterField
from rbfstudio.plugin.parameters import Value
from rbfstudio.project.samples import load_samples


class GeneratorBar(QWidget):
    """A row of settings that is shown only while the table comes from a generator."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        # Every generator has the same three settings; only their defaults differ.
        self.fields = {
            name: ParameterField(parameter) for name, parameter in load_samples()["moons"].parameters.items()
        }
        widgets: list[QWidget] = []
        for name, field in self.fields.items():
            widgets += [label(name, "hint"), field]
            field.edited.connect(lambda value, name=name: self._generate(name, value))
        self.setLayout(row(*widgets, margins=(6, 2, 8, 2)))
        studio.opened.connect(self._refresh)
        studio.changed.connect(self._refresh)

    def _refresh(self) -> None:
        """Show the settings of a generated sample, or hide the bar for any other table."""
        sample, settings = self._studio.project.sample, self._studio.state.generator_settings
        parameters = sample.parameters if sample else {}
        self.setVisible(bool(parameters))
        for name, parameter in parameters.items():
            self.fields[name].display(parameter.parse(settings.get(name, parameter.default)))

    def _generate(self, name: str, value: Value) -> None:
        """Generate the table again with one setting changed, then train on it."""
        studio, sample = self._studio, self._studio.project.sample
        settings = {**studio.state.generator_settings, name: value}

        def on_done(table: Table) -> None:
            studio.project.edit_table("Generate rows", table, settings)
            studio.train()

        if sample:
            studio.reader.start(lambda: sample.load_table(settings), on_done)
