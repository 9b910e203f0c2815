"""The open project. Every change passes through `apply`, which is what makes it undoable and tells the views."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from rbfstudio.data.table import Table
from rbfstudio.evaluation.diagnoses import Diagnosis
from rbfstudio.evaluation.splits import Split
from rbfstudio.model.recipe import Recipe
from rbfstudio.project.edits import set_role
from rbfstudio.project.state import Document, Run, State
from rbfstudio.views.readout import Readout


@dataclass(frozen=True)
class Edit:
    """States are immutable and share what they have in common, so an edit is just the two of them."""

    description: str
    before: State
    after: State


class Project:
    def __init__(self, document: Document, changed: Callable[[], None] = lambda: None) -> None:
        self.state = document.state
        self.runs = list(document.runs)
        self.source, self.sample = document.source, document.sample
        self.path, self.checksum = document.path, document.checksum
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._changed = changed
        self._gesture: int | None = None
        self._saved = (self.state, -1 if document.unsaved else len(self.runs))
        self._revisions = max([self.state.revision, *(run.revision for run in self.runs)])

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.state.table.name

    @property
    def unsaved(self) -> bool:
        """Whether closing would lose work. Trying settings on a sample is play, until it has been saved once."""
        saved, runs = self._saved
        if self.sample and not self.path:
            edited = self.state.run is not saved.run and bool(self.state.run and self.state.run.by_hand)
            return edited or self.state.table.frame is not saved.table.frame
        return self.state is not saved or len(self.runs) != runs

    @property
    def all_runs(self) -> list[Run]:
        """With the current one, which joins `runs` only when it is replaced if it was made by hand or in Live mode."""
        return list(dict.fromkeys([*self.runs, *filter(None, [self.state.run])]))

    def document(self, run: Run | None = None) -> Document:
        """The project, safe to hand to another thread: with the table that `run` learned from, if undo still has it."""
        states = [self.state, *(state for edit in self.done + self.undone for state in (edit.before, edit.after))]
        state = next((state for state in states if run and state.revision == run.revision), self.state)
        return Document(state, tuple(self.runs), self.source, self.sample, self.path, self.unsaved, self.checksum)

    def apply(self, description: str, after: State) -> None:
        if self._gesture is None or len(self.done) <= self._gesture:
            self.done.append(Edit(description, self.state, after))
        self.undone.clear()
        self.amend(after)

    def amend(self, after: State) -> None:
        """Make `after` the outcome of the latest edit, so that undo takes back both at once."""
        if self.done:
            self.done[-1] = replace(self.done[-1], after=after)
        self._become(after)

    def begin_gesture(self) -> None:
        """Until `end_gesture`, all edits are one step of undo, as those of one drag of a slider should be."""
        self._gesture = len(self.done)

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        if self.done:
            self.undone.append(self.done.pop())
            self._become(self.undone[-1].before)

    def redo(self) -> None:
        if self.undone:
            self.done.append(self.undone.pop())
            self._become(self.done[-1].after)

    def edit_table(self, description: str, table: Table, generated: Mapping[str, object] | None = None) -> None:
        if table is not self.state.table:
            self._revisions += 1
            recipe = self.state.recipe
            if table.names("target") != self.state.table.names("target"):
                recipe = replace(recipe, task=None)  # It was a choice about the former target.
            after = replace(self.state, table=table, recipe=recipe, revision=self._revisions)
            self.apply(description, replace(after, generated=generated or after.generated))

    def edit_recipe(self, **settings: object) -> None:
        recipe = Recipe.of(self.state.recipe.settings() | settings)
        self.use_recipe(f"Change {' and '.join(settings).replace('_', ' ')}", recipe)

    def edit_split(self, split: Split) -> None:
        if split != self.state.split:
            self.apply("Change split", replace(self.state, split=split))

    def edit_readout(self, readout: Readout) -> None:
        if readout != self.state.readout:
            self.apply("Change how outputs are shown", replace(self.state, readout=readout))

    def fix(self, diagnosis: Diagnosis) -> None:
        table = self.state.table
        for name in diagnosis.ignore:
            table = set_role(table, table.column(name).name, "ignored")
        self.edit_table(diagnosis.fix, table)
        self.use_recipe(diagnosis.fix, Recipe.of(self.state.recipe.settings() | dict(diagnosis.settings)))

    def use_recipe(self, description: str, recipe: Recipe) -> None:
        if recipe != self.state.recipe:
            self.apply(description, replace(self.state, recipe=recipe))

    def reset_recipe(self) -> None:
        self.use_recipe("Reset settings", Recipe())

    def overtaken(self, since: State) -> bool:
        """Whether a run that began then would now undo the user's later work: another network, or edits to redo."""
        return self.state is not since and (self.state.run is not since.run or bool(self.undone))

    def add_run(self, run: Run, use: bool = True) -> None:
        self.runs = [*(self.all_runs if use else self.runs), run]
        if not use:
            self._changed()
        elif self.sample and not self.state.run and not self.done:
            self._become(replace(self.state, run=run))  # A sample opens trained: there is nothing to undo.
        else:
            self.apply("Train", replace(self.state, run=run))

    def restore(self, run: Run) -> None:
        """Make an earlier run the current one, with its recipe and its split."""
        if run is not self.state.run or (run.recipe, run.split) != (self.state.recipe, self.state.split):
            self.runs = self.all_runs
            self.apply("Restore run", replace(self.state, run=run, recipe=run.recipe, split=run.split))

    def mark_saved(self, path: Path, state: State, runs: int, checksum: str) -> None:
        self.path, self.checksum, self._saved = path, checksum, (state, runs)
        self._changed()

    def _become(self, state: State) -> None:
        self.state = state
        self._changed()
