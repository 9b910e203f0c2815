"""The form that edits the recipe. A newcomer needs only the target and Train."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QLabel, QPushButton, QScrollArea, QWidget

from rbfstudio.gui.controllers.latest_request import LatestRequest
from rbfstudio.gui.controllers.studio import Studio
from rbfstudio.gui.training import hints, row_weights
from rbfstudio.gui.training.basis_preview import BasisPreview, Shape
from rbfstudio.gui.training.collapsible import Collapsible
from rbfstudio.gui.training.method_form import MethodForm
from rbfstudio.gui.training.targets import TargetChooser
from rbfstudio.gui.widgets.basic import ComboBox, ElidedLabel, card, column, escape_html, label, row, with_properties
from rbfstudio.gui.widgets.fields import ParameterField, make_form_layout
from rbfstudio.model.recipe import SETTINGS, Recipe
from rbfstudio.plugin.choices import Task
from rbfstudio.plugin.method import Kind
from rbfstudio.project.state import State
from rbfstudio.training.presets import PRESETS, list_settings_blocking_search
from rbfstudio.views.slider_range import SliderRange

_SECTIONS = {
    "Scaling": "scale",
    "Centres": "units",
    "Widths": "widths",
    "Basis": "basis",
    "Weights": "solver",
    "Effort": "effort",
}
"""Each collapsible section's title, with the setting that its heading shows."""

_SLIDER_RANGES = {
    "units": SliderRange(1, 300, is_integer=True),
    "spread": SliderRange(0.03, 10),
    "effort": SliderRange(0.1, 10),
}
_SHOWN_WHEN_UNSET = {"effort": 1.0, "balanced": False}
"""These settings mean the same for every preset when unset, so the form shows that value and not "auto"."""


class TrainingPanel(QFrame):
    """The target, the preset, a collapsible section for each stage of training, and the Train button."""

    decision_requested = Signal()
    """The user wants to change the costs, which is done on the Results page."""

    def __init__(self, studio: Studio, train: Callable[[], None]) -> None:
        super().__init__()
        self._studio = studio
        self.fields: dict[str, ParameterField] = {}
        self.methods: dict[Kind, MethodForm] = {}
        self.helps: dict[str, QLabel] = {}
        self.targets, self.preset = TargetChooser(studio), ComboBox("Preset")
        self.target = self.targets.choice
        self._guess_hint, self._preset_hint = label("", "hint", True), label("", "hint", True)
        self.costs, self.weight = ElidedLabel(), row_weights.WeightChooser(studio)
        self.costs_button = with_properties(QPushButton("Change"), accessibleName="Change the costs")
        self.costs_button.setProperty("role", "link")
        self.costs_button.clicked.connect(self.decision_requested)
        self._costs_row = row(self.costs, self.costs_button)
        self._shows_all_presets = False
        top = self._top = self._build_top()

        self.basis_preview, self._heading_preview = BasisPreview(studio, 76, 40), BasisPreview(studio, 26, 15)
        self._shape_request: LatestRequest[Shape | None] = LatestRequest(
            studio, self._on_shape, lambda _: self._on_shape(None)
        )
        self._previewed: object = None
        self.sections = self._build_sections()

        scroll = with_properties(QScrollArea(), widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(card(column(top, *self.sections.values(), None, margins=(8, 2, 8, 0), spacing=0)))
        for section in self.sections.values():
            section.expanded.connect(partial(scroll.ensureWidgetVisible, section, 0, 0))
        self.button = QPushButton("Train")
        self.button.setProperty("role", "lead")
        self.button.clicked.connect(train)
        self.setProperty("role", "card")
        self.button.setMinimumWidth(110)
        self.setLayout(column(row(label("Training", "title"), None, self.button, margins=(10, 6, 10, 0)), scroll))
        self.setMinimumWidth(260)
        studio.changed.connect(self._refresh)
        studio.plugins_reloaded.connect(self._refresh)
        studio.opened.connect(self._clear_errors)
        studio.trainer.ticked.connect(lambda: self.button.setEnabled(studio.can_train))

    def input_error(self) -> str:
        """Return the error of the first enabled field that holds an invalid value, or an empty text."""
        errors = (field.error_label.text() for field in self._all_fields() if field.isEnabled())
        return next(filter(None, errors), "")

    def _build_top(self) -> QFormLayout:
        """Build the part of the form that is always shown: the target, the task, any costs, and the preset."""
        top = make_form_layout()
        top.setContentsMargins(2, 2, 2, 8)
        top.addRow("Target", self.targets)
        self._add_fields(top, "task")
        top.addRow(self._guess_hint)
        top.addRow("Costs", self._costs_row)
        top.addRow("Preset", self.preset)
        top.addRow(self._preset_hint)
        self.preset.activated.connect(self._on_preset)
        return top

    def _build_sections(self) -> dict[str, Collapsible]:
        """Build a collapsible section for each stage of training, by its title."""
        sections = {
            title: Collapsible(title, self._heading_preview if title == "Basis" else None)
            for title in ("Rows", *_SECTIONS)
        }
        rows, scaling, centres, widths, basis, weights, effort = (section.form for section in sections.values())
        rows.addRow("Weighted by", self.weight)
        rows.addRow(label(row_weights.HELP, "hint", wrap=True))
        self._add_fields(scaling, "scale")
        self._add_fields(centres, "units")
        self._add_method(centres, "clustering", "Method")
        self._add_fields(centres, "per_class", "seed")
        self._add_method(widths, "widths", "Rule")
        self._add_fields(widths, "spread")
        self._add_method(basis, "basis", "Function", self.basis_preview)
        self._add_fields(basis, "normalised")
        self._add_method(weights, "solver", "Solver")
        self._add_fields(weights, "tail", "balanced")
        self._add_fields(effort, "effort")
        return sections

    def _add_fields(self, layout: QFormLayout, *names: str) -> None:
        """Add a field for each of the named settings of the recipe, with its sentence of help."""
        for name in names:
            parameter = SETTINGS[name]
            if name in _SHOWN_WHEN_UNSET:
                parameter = replace(parameter, default=_SHOWN_WHEN_UNSET[name], optional=False)
            field = self.fields[name] = ParameterField(parameter, _SLIDER_RANGES.get(name))
            field.held.connect(self._on_slider_held)
            field.edited.connect(partial(self._edit, name))
            layout.addRow(name.replace("_", " ").capitalize(), field)
            if name != "task":  # The reason for the guess stands under it instead.
                self.helps[name] = label(parameter.help, "hint", wrap=True)
                layout.addRow(self.helps[name])

    def _add_method(self, layout: QFormLayout, kind: Kind, title: str, picture: QWidget | None = None) -> None:
        self.methods[kind] = MethodForm(kind, title, layout, picture)
        self.methods[kind].settings.held.connect(self._on_slider_held)
        self.methods[kind].edited.connect(partial(self._edit, kind))

    def _all_fields(self) -> list[ParameterField]:
        return [*self.fields.values(), *(field for method in self.methods.values() for field in method.fields.values())]

    def _clear_errors(self) -> None:
        for field in self._all_fields():
            field.show_error("")

    def _on_slider_held(self, held: bool) -> None:
        """Make all the edits of one drag a single step of undo."""
        if held:
            self._studio.project.begin_gesture()
        else:
            self._studio.project.end_gesture()

    def _on_shape(self, shape: Shape | None) -> None:
        self.basis_preview.display(shape)
        self._heading_preview.display(shape)
        self._refresh()

    def _edit(self, name: str, value: object) -> None:
        """Change one setting of the recipe. A value that stands for the default unsets it."""
        changes = {name: None if value == _SHOWN_WHEN_UNSET.get(name) else value}
        if value and name in ("spread", "widths"):  # Each replaces the other.
            changes = {"spread": None, "widths": None} | changes
        self._studio.attempt(lambda: self._studio.project.edit_recipe(**changes))

    def _on_preset(self) -> None:
        """Change to the chosen preset and keep the user's own settings, or list the advanced presets."""
        project = self._studio.project
        if not self.preset.value:  # The entry "More…".
            self._shows_all_presets = True
            self._refresh()
            QTimer.singleShot(0, self, self.preset.showPopup)
        elif self.preset.value != project.state.recipe.preset:
            # A sample's own settings were made for its own preset, so they go with it.
            of_sample = project.sample.recipe if project.sample else {}
            current = project.state.recipe.settings()
            kept = {name: value for name, value in current.items() if of_sample.get(name) != value}
            project.use_recipe("Change preset", Recipe.from_settings(kept | {"preset": self.preset.value}))

    def _refresh(self) -> None:
        """Show the recipe in the form, with what training chose for each automatic setting."""
        state = self._studio.state
        recipe, preset = state.recipe, PRESETS[state.recipe.preset]
        searches = recipe.preset == "auto" and not list_settings_blocking_search(recipe)
        self._list_presets(recipe, state.task)
        self._guess_hint.setText(hints.explain_guesses(state))
        # Once there is a network, the guesses have been accepted, and their reasons only take up room.
        self._guess_hint.setVisible(bool(self._guess_hint.text()) and not state.run)
        self.target.setToolTip(escape_html(f"The column to predict. {self._guess_hint.text()}".strip()))
        self.costs.setText(hints.summarise_costs(recipe.costs))
        self._top.setRowVisible(self._costs_row, bool(recipe.costs))
        self.sections["Rows"].summary.setText(hints.summarise_weights(state))

        chosen = hints.automatic_choices(state)
        for name, field in self.fields.items():
            value = getattr(recipe, name)
            automatic = state.table.task if name == "task" else chosen.get(name)
            field.display(field.parameter.default if value is None else value, automatic)
        for kind, method in self.methods.items():
            search = hints.describe_search(kind, state, chosen.get(kind)) if searches else None
            method.display(getattr(recipe, kind), getattr(preset, kind), chosen.get(kind), state.task, search)
        if searches:
            clustering_help = self.methods["clustering"].help
            clustering_help.setText(f"{clustering_help.text()} {hints.CLUSTERING_IN_SEARCH}")
        for title, name in _SECTIONS.items():
            self.sections[title].summary.setText(self._summary(name, state, chosen, searches))
        self._preview_basis()
        self._disable_irrelevant(recipe, state.task, searches)

    def _list_presets(self, recipe: Recipe, task: Task) -> None:
        """List the presets, and disable those that do not serve `task`."""
        show_all = self._shows_all_presets or PRESETS[recipe.preset].is_advanced
        names = [name for name in PRESETS if show_all or not PRESETS[name].is_advanced]
        options: list[tuple[str, str]] = [(n.upper() if n.endswith("nn") else n.capitalize(), n) for n in names]
        if not show_all:
            options.append(("More…", ""))
        self.preset.set_options(options, recipe.preset)
        for index, name in enumerate(names):
            only_task = PRESETS[name].task
            self.preset.set_option_enabled(
                index,
                only_task in (None, task),
                PRESETS[name].help if only_task in (None, task) else f"Only for {only_task}.",
            )
        self._preset_hint.setText(hints.describe_preset(recipe))

    def _summary(self, name: str, state: State, chosen: Mapping[str, object], searches: bool) -> str:
        """Write a section's heading: the setting's value, or else "auto" with what that comes to."""
        recipe = state.recipe
        if name == "effort":
            return f"{recipe.effort or 1:g} × normal" if searches else "only for Auto"
        if (value := getattr(recipe, name)) is not None:
            return hints.summarise_setting(name, value)
        if name == "widths" and recipe.spread:
            return f"spread {hints.short_text(recipe.spread)}"
        if name == "units" and recipe.centres:
            return f"{len(recipe.centres):,} given"
        if name in self.methods:
            return self.methods[name].choice.itemText(0)
        return "auto" if name not in chosen else f"auto ({hints.summarise_setting(name, chosen[name])})"

    def _preview_basis(self) -> None:
        """Compute the picture of the chosen basis in the background, if the basis has changed."""
        method = self.methods["basis"].described
        key = (method.plugin, str(method)) if method else None
        if key != self._previewed:
            self._previewed = key
            self._shape_request.request(partial(Shape.from_method, method) if method else lambda: None)

    def _disable_irrelevant(self, recipe: Recipe, task: Task, searches: bool) -> None:
        """Grey out the settings that cannot apply, and say why."""
        reasons: dict[Kind, str] = {"clustering": "", "widths": "", "basis": ""}
        if recipe.centres:
            reasons["clustering"] = "The centres are given."
        shape = self.basis_preview.shape if self.methods["basis"].method else None
        if recipe.widths is None and shape and shape.scale_free:
            reasons["widths"] = "This basis is the same at any width."
        if recipe.units == 0:
            reasons = dict.fromkeys(reasons, "There are no units.")
        for kind, reason in reasons.items():
            method = self.methods[kind]
            for widget in (method.choice, *method.fields.values()):
                widget.setEnabled(not reason)
            if reason:
                method.help.setText(reason)
        no_classes = "A numeric target has no classes." if task == "regression" else ""
        field_reasons = {
            "per_class": reasons["clustering"] or no_classes,
            "balanced": no_classes,
            "spread": "" if recipe.spread else reasons["widths"],
            "normalised": "" if recipe.normalised else reasons["basis"],
            "effort": "" if searches else "Only the search of the Auto preset has an effort.",
        }
        for name, reason in field_reasons.items():
            self.fields[name].setEnabled(not reason)
            self.helps[name].setText(reason or SETTINGS[name].help)
