"""The open project. Every edit passes through `apply`, which makes it undoable and notifies the views."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rbfstudio.data.table import Table
from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.decisions import Costs, name_costs
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.edits import set_role
from rbfstudio.project.state import Document, Run, State, Study, StudyKind, merge_runs
from rbfstudio.views.readout import Readout


@dataclass(frozen=True)
class Edit:
    """One step of undo. It stores both states whole, which is cheap because they share what is unchanged."""

    description: str
    before: State
    after: State


class Project:
    """The open document, with its undo history. `on_change` is called after every change.

    Attributes
    ----------
    state
        The current state.
    runs
        The history of training runs, which undo does not change.
    studies
        The latest sweep and the latest comparison, which undo does not change either.
    source, sample, path, checksum
        Where the project came from and where it is saved; see `Document`.
    undo_stack, redo_stack
        The edits that can be undone and redone. The next one is last.
    """

    def __init__(self, document: Document, on_change: Callable[[], None] = lambda: None) -> None:
        self.state = document.state
        self.runs = list(document.runs)
        self.studies = dict(document.studies)
        self.source, self.sample = document.source, document.sample
        self.path, self.checksum = document.path, document.checksum
        self.undo_stack: list[Edit] = []
        self.redo_stack: list[Edit] = []
        self._on_change = on_change
        self._gesture_start: int | None = None  # The length of the undo stack when the gesture began.
        self._saved = document
        revisions = [run.revision for run in self.runs] + [study.revision for study in self.studies.values()]
        self._last_revision = max([self.state.revision, *revisions])

    @property
    def name(self) -> str:
        """The name of the project's file, or of its table if it has not been saved."""
        return self.path.name if self.path else self.state.table.name

    @property
    def is_unsaved(self) -> bool:
        """Whether closing would lose work. Until a sample is saved, only edits to its cells or network count."""
        state, saved = self.state, self._saved.state
        if self.sample and not self.path:
            is_network_edited = state.run is not saved.run and bool(state.run and state.run.by_hand)
            return is_network_edited or state.table.frame is not saved.table.frame
        has_new_results = tuple(self.runs) != self._saved.runs or self.studies != self._saved.studies
        return self._saved.is_unsaved or state is not saved or has_new_results

    @property
    def all_runs(self) -> list[Run]:
        """The runs, including the current one. A run made by hand or in Live mode joins `runs` only when replaced."""
        return merge_runs(self.runs, self.state.run)

    def to_document(self, run: Run | None = None) -> Document:
        """Return an immutable snapshot of the project, which is safe to pass to another thread.

        If `run` is given, the snapshot has the table that it was trained on, provided the undo history still has that.
        """
        state = self.state
        if run and run.revision != state.revision:
            history = (other for edit in self.undo_stack + self.redo_stack for other in (edit.before, edit.after))
            state = next((other for other in history if other.revision == run.revision), state)
        runs, studies = tuple(self.runs), dict(self.studies)
        return Document(state, runs, self.source, self.sample, self.path, self.is_unsaved, self.checksum, studies)

    def apply(self, description: str, after: State) -> None:
        """Make `after` the current state, as a new step of undo. During a gesture, the steps are merged."""
        if after.recipe.costs and (after.task != "classification" or _has_other_target(self.state.table, after.table)):
            after = replace(after, recipe=replace(after.recipe, costs=None))
        if self._gesture_start is None or len(self.undo_stack) <= self._gesture_start:
            self.undo_stack.append(Edit(description, self.state, after))
        self.redo_stack.clear()
        self.amend(after)

    def amend(self, after: State) -> None:
        """Make `after` the result of the latest edit, so that one undo takes back both changes."""
        if self.undo_stack:
            self.undo_stack[-1] = replace(self.undo_stack[-1], after=after)
        self._set_state(after)

    def begin_gesture(self) -> None:
        """Merge all edits until `end_gesture` into one step of undo, as for one drag of a slider."""
        self._gesture_start = len(self.undo_stack)

    def end_gesture(self) -> None:
        """Make each edit its own step of undo again."""
        self._gesture_start = None

    def undo(self) -> None:
        """Undo the latest edit, if there is one."""
        if self.undo_stack:
            self.redo_stack.append(self.undo_stack.pop())
            self._set_state(self.redo_stack[-1].before)

    def redo(self) -> None:
        """Redo the latest edit that was undone, if there is one."""
        if self.redo_stack:
            self.undo_stack.append(self.redo_stack.pop())
            self._set_state(self.undo_stack[-1].after)

    def edit_table(self, description: str, table: Table, generated: Mapping[str, object] | None = None) -> None:
        """Replace the table, as a new revision. `generated` holds the settings, if a sample's generator made it."""
        if table is not self.state.table:
            self._last_revision += 1
            recipe = self.state.recipe
            if table.names("target") != self.state.table.names("target"):
                recipe = replace(recipe, task=None)  # The task was chosen for the former target.
            goal = self.state.goal.follow_rename(self.state.table.frame.columns, table.frame.columns)
            after = replace(self.state, table=table, recipe=recipe, revision=self._last_revision, goal=goal)
            self.apply(description, replace(after, generator_settings=generated or after.generator_settings))

    def edit_recipe(self, **settings: object) -> None:
        """Change some settings of the recipe, and keep the others."""
        recipe = Recipe.from_settings(self.state.recipe.settings() | settings)
        self.use_recipe(f"Change {' and '.join(settings).replace('_', ' ')}", recipe)

    def edit_costs(self, costs: Costs, description: str = "Change costs") -> None:
        """Change what missing each of the current model's classes costs. The run follows by `use_costed_run`."""
        assert self.state.run
        self.use_recipe(description, replace(self.state.recipe, costs=name_costs(costs, self.state.run.model.target)))

    def use_costed_run(self, run: Run) -> None:
        """Replace the current run by `run`, its form for the recipe's costs. This is not a step of undo."""
        old = self.state
        new = replace(old, run=run, recipe=replace(old.recipe, costs=run.recipe.costs))
        self._update_states(lambda state: new if state is old else state)

    def edit_split(self, split: Split) -> None:
        """Change how the rows are split for scoring."""
        if split != self.state.split:
            self.apply("Change split", replace(self.state, split=split))

    def edit_readout(self, readout: Readout) -> None:
        """Change how the outputs are shown."""
        if readout != self.state.readout:
            self.apply("Change how outputs are shown", replace(self.state, readout=readout))

    def apply_fix(self, diagnosis: Diagnosis) -> None:
        """Apply the fix that a diagnosis suggests: ignore its columns, and use its settings."""
        table = self.state.table
        for name in diagnosis.ignore:
            table = set_role(table, table.column(name).name, "ignored")
        self.edit_table(diagnosis.fix, table)
        self.use_recipe(diagnosis.fix, Recipe.from_settings(self.state.recipe.settings() | dict(diagnosis.settings)))

    def use_recipe(self, description: str, recipe: Recipe) -> None:
        """Replace the whole recipe."""
        if recipe != self.state.recipe:
            self.apply(description, replace(self.state, recipe=recipe))

    def reset_recipe(self) -> None:
        """Return every setting to its default."""
        self.use_recipe("Reset settings", Recipe())

    def has_newer_work(self, since: State) -> bool:
        """Return whether using a run that started in the state `since` would discard the user's later work.

        That work is another network, or edits that can be redone.
        """
        run = self.state.run
        has_same_network = run.has_network_of(since.run) if run else since.run is None
        return self.state is not since and (not has_same_network or bool(self.redo_stack))

    def add_run(self, run: Run, use: bool = True) -> None:
        """Add a run to the history. If `use` is true, also make it the current one."""
        self.runs = [*(self.all_runs if use else self.runs), run]
        if not use:
            self._on_change()
        elif self.sample and not self.state.run and not self.undo_stack:
            self._set_state(replace(self.state, run=run))  # A sample opens trained: there is nothing to undo.
        else:
            self.apply("Train", replace(self.state, run=run))

    def replace_run(self, old: Run, new: Run) -> None:
        """Put `new` wherever `old` is, undo history included, as when its score arrives. This is not a step of undo."""

        @cache  # A state that two edits share must stay one object.
        def update(state: State) -> State:
            return replace(state, run=new) if old.has_network_of(state.run) else state

        self.runs = [new if old.has_network_of(run) else run for run in self.runs]
        self._update_states(update)

    def set_study(self, kind: StudyKind, study: Study) -> None:
        """Keep a sweep or a comparison, in place of the previous one."""
        self.studies[kind] = study
        self._on_change()

    def restore_run(self, run: Run) -> None:
        """Make an earlier run the current one, with its recipe and its split."""
        if run is not self.state.run or (run.recipe, run.split) != (self.state.recipe, self.state.split):
            self.runs = self.all_runs
            after = replace(self.state, run=run, recipe=run.recipe, split=run.split)
            if not after.can_decide:  # Its costs are of another target's classes.
                after = replace(after, recipe=replace(run.recipe, costs=None))
            self.apply("Restore run", after)

    def record_save(self, path: Path, document: Document, checksum: str) -> None:
        """Record that the snapshot `document` was saved to `path`. The project may have changed since."""
        self.path, self.checksum = path, checksum
        self._saved = replace(document, is_unsaved=False)
        self._on_change()

    def _update_states(self, update: Callable[[State], State]) -> None:
        """Pass the current state, and each one in the undo history, through `update`."""
        for stack in (self.undo_stack, self.redo_stack):
            stack[:] = [Edit(edit.description, update(edit.before), update(edit.after)) for edit in stack]
        self._set_state(update(self.state))

    def _set_state(self, state: State) -> None:
        self.state = state
        self._on_change()


def _has_other_target(before: Table, after: Table) -> bool:
    """Return whether another column has become the target. A target that was only renamed is the same one."""
    added = set(after.names("target")) - set(before.names("target"))
    return not after.names("target") or bool(added & set(before.frame.columns))
