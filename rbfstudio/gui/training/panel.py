"""The recipe as a form. A newcomer needs only the target and Train."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFormLayout, QFrame, QPushButton, QScrollArea, QWidget

from rbfstudio.data.inference.roles import with_targets
from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.training import hints, settings
from rbfstudio.gui.training.basis_preview import BasisPreview, Shape
from rbfstudio.gui.training.collapsible import Collapsible
from rbfstudio.gui.training.method_form import MethodForm
from rbfstudio.gui.widgets.basic import Choice, card, column, having, label, plain
from rbfstudio.gui.widgets.fields import Field, form
from rbfstudio.model.recipe import Recipe
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.method import Kind
from rbfstudio.plugin.parameters import Parameter
from rbfstudio.training.presets import PRESETS, pinned

_SUMMED_UP = {"Inputs": "scale", "Centres": "units", "Widths": "widths", "Basis": "basis", "Weights": "solver"}
"""Each fold, with the setting that its heading shows."""


class TrainingPanel(QFrame):
    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.fields: dict[str, Field] = {}
        self.methods: dict[Kind, MethodForm] = {}
        self.target, self.preset, self._help = Choice("Column to predict"), Choice("Preset"), label("", "hint", True)
        self.target.activated.connect(self._on_target)
        self.preset.activated.connect(self._on_preset)
        top = form()
        top.addRow("Predict", self.target)
        self._add(top, settings.TASK)
        self._why = label("", "hint", wrap=True)
        top.addRow(self._why)
        top.addRow("Preset", self.preset)
        self._add(top, settings.EFFORT)
        top.addRow(self._help)
        self._top, self._all_presets = top, False
        top.setContentsMargins(2, 2, 2, 10)

        self.basis_preview, self._emblem = BasisPreview(studio, 76, 40), BasisPreview(studio, 26, 15)
        self._shaping: LatestRequest[Shape | None] = LatestRequest(
            studio, self._on_shape, lambda _: self._on_shape(None)
        )
        self._shaped: object = None
        self.folds = {title: Collapsible(title, *[self._emblem] * (title == "Basis")) for title in _SUMMED_UP}
        inputs, centres, widths, basis, weights = (fold.form for fold in self.folds.values())
        self._add(inputs, settings.SCALE)
        inputs.addRow(label(settings.SCALE.help, "hint", wrap=True))
        self._add(centres, settings.UNITS, settings.PER_CLASS, settings.SEED)
        self._add_method(centres, "clustering", "Method")
        self._add(widths, settings.SPREAD)
        widths.addRow(label(settings.SPREAD.help, "hint", wrap=True))
        self._add_method(widths, "widths", "Rule")
        self._add(basis, settings.NORMALISED)
        self._add_method(basis, "basis", "Function", self.basis_preview)
        self._add(weights, settings.BALANCED, settings.TAIL)
        self._add_method(weights, "solver", "Solver")

        scroll = having(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(card(column(top, *self.folds.values(), None, margins=(8, 2, 8, 0), spacing=0)))
        for fold in self.folds.values():
            fold.unfolded.connect(lambda fold=fold: scroll.ensureWidgetVisible(fold, 0, 0))
        self.button = QPushButton("Train")
        self.button.setProperty("role", "primary")
        self.button.clicked.connect(train)
        self.setProperty("role", "card")
        self.setLayout(column(scroll, column(self.button, margins=(10, 2, 10, 10))))
        self.setMinimumWidth(260)
        studio.changed.connect(self._refresh)
        studio.reloaded.connect(self._refresh)
        studio.opened.connect(self._forget_faults)
        studio.trainer.ticked.connect(lambda: self.button.setEnabled(not studio.trainer.busy))

    def fault(self) -> str:
        """What is wrong with a value that was typed, if anything."""
        return next(
            (field.fault.text() for field in self._all_fields() if field.fault.text() and field.isEnabled()), ""
        )

    def _all_fields(self) -> list[Field]:
        return [*self.fields.values(), *(field for method in self.methods.values() for field in method.fields.values())]

    def _forget_faults(self) -> None:
        for field in self._all_fields():
            field.complain("")

    def _add(self, layout: QFormLayout, *parameters: Parameter) -> None:
        for parameter in parameters:
            field = self.fields[parameter.name] = Field(parameter, settings.SLIDER_RANGES.get(parameter.name))
            field.held.connect(self._hold)
            field.edited.connect(lambda value, name=parameter.name: self._edit(name, value))
            layout.addRow(parameter.name.replace("_", " ").capitalize(), field)

    def _add_method(self, layout: QFormLayout, kind: Kind, title: str, picture: QWidget | None = None) -> None:
        self.methods[kind] = MethodForm(kind, title, layout, picture)
        self.methods[kind].settings.held.connect(self._hold)
        self.methods[kind].edited.connect(lambda value: self._edit(kind, value))

    def _hold(self, held: bool) -> None:
        (self._studio.project.begin_gesture if held else self._studio.project.end_gesture)()

    def _on_shape(self, shape: Shape | None) -> None:
        self.basis_preview.display(shape)
        self._emblem.display(shape)
        self._refresh()

    def _follow_basis(self) -> None:
        method = self.methods["basis"].method
        if (wanted := method and (method.plugin, str(method))) != self._shaped:
            self._shaped = wanted
            self._shaping.ask(partial(Shape.of, method) if method else lambda: None)

    def _edit(self, name: str, value: object) -> None:
        changes = {
            name: None if name in ("effort", "balanced") and value == self.fields[name].parameter.default else value
        }
        if value and name in ("spread", "widths"):  # Each replaces the other.
            changes = {"spread": None, "widths": None} | changes
        self._studio.attempt(lambda: self._studio.project.edit_recipe(**changes))

    def _on_preset(self) -> None:
        if self.preset.value:
            # A sample's own settings were made for its own preset.
            project = self._studio.project
            brought, now = project.sample.recipe if project.sample else {}, project.state.recipe.settings()
            dropped = {name: None for name, value in brought.items() if now.get(name) == value}
            if self.preset.value != now["preset"]:
                project.use_recipe("Change preset", Recipe.of(now | dropped | {"preset": self.preset.value}))
        else:
            self._all_presets = True
            self._refresh()
            QTimer.singleShot(0, self, self.preset.showPopup)

    def _on_target(self) -> None:
        studio, names = self._studio, self.target.value
        if isinstance(names, tuple) and list(names) != studio.state.table.names("target"):
            studio.edit("Change target", lambda table: with_targets(table, names))

    def _refresh(self) -> None:
        state = self._studio.state
        recipe, preset = state.recipe, PRESETS[state.recipe.preset]
        targets = tuple(state.table.names("target"))
        choices = dict.fromkeys([targets] * (len(targets) > 1) + [(name,) for name in state.table.frame.columns])
        self.target.offer(((", ".join(names), names) for names in choices), targets)
        shown = [name for name in PRESETS if self._all_presets or preset.rare or not PRESETS[name].rare]
        options = [(name.upper() if name.endswith("nn") else name.capitalize(), name) for name in shown]
        self.preset.offer([*options, *[("More…", "")] * (len(shown) < len(PRESETS))], recipe.preset)
        self._help.setText(hints.about_preset(recipe))
        for place, only in enumerate(PRESETS[name].task for name in shown):
            self.preset.allow(place, only in (None, state.task), f"Only for {only}." * bool(only))
        refines = recipe.preset == "auto" and not pinned(recipe)
        self._top.setRowVisible(self.fields["effort"], refines)
        self._why.setText(hints.why(state))
        self._why.setVisible(bool(self._why.text()))

        picked = hints.picks(state)
        for name, field in self.fields.items():
            value = getattr(recipe, name)
            field.display(
                field.parameter.default if value is None else value,
                state.table.task if name == "task" else picked.get(name),
            )
        for kind, method in self.methods.items():
            method.display(getattr(recipe, kind), getattr(preset, kind), picked.get(kind), state.task)
        for title, name in _SUMMED_UP.items():
            value, came_to = (
                getattr(recipe, name),
                picked.get(name, getattr(preset, name) if name in self.methods else None),
            )
            came_to = "refined" if refines and name in ("widths", "solver") and name not in picked else came_to
            auto = "auto" if came_to is None else f"auto ({hints.brief(came_to)})"
            if name == "widths" and recipe.spread:
                auto = f"spread {hints.brief(recipe.spread)}"
            elif name == "units" and recipe.centres:
                auto = f"{len(recipe.centres):,} given"
            self.folds[title].summary.setText(auto if value is None else hints.brief(value))
        self._follow_basis()
        self._grey_out(recipe, state.task)

    def _grey_out(self, recipe: Recipe, task: Task) -> None:
        no_units = "There are no units." if recipe.units == 0 else ""
        ignores_width = recipe.widths is None and self.basis_preview.shape and self.basis_preview.shape.scale_free
        reasons: dict[Kind, str] = {
            "clustering": no_units or ("The centres are given." if recipe.centres else ""),
            "widths": no_units or ("This basis is the same at any width." if ignores_width else ""),
            "basis": no_units,
        }
        for kind, reason in reasons.items():
            method = self.methods[kind]
            for widget in (method.choice, *method.fields.values()):
                widget.setEnabled(not reason)
            if reason:
                method.help.setText(reason)
        reason = reasons["clustering"] or ("A quantity has no classes." if task == "regression" else "")
        self.fields["balanced"].setEnabled(task == "classification")
        self.fields["per_class"].setEnabled(not reason)
        self.fields["per_class"].setToolTip(plain(reason or settings.PER_CLASS.help))
