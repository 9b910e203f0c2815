"""The Evaluate menu."""

from functools import partial

from rbfstudio.gui.results.studies import ComparePanel, SweepPanel
from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Evaluate menu."""
    studio, results = window.studio, window.results

    def is_trained() -> bool:
        return studio.state.run is not None

    def has_numbers() -> bool:
        return not results.has_classes

    def has_costs() -> bool:
        return bool(studio.state.recipe.costs and studio.state.can_decide)

    def can_score() -> bool:
        return studio.state.can_be_scored and not studio.trainer.busy

    def start(study: SweepPanel | ComparePanel) -> None:
        results.show_panel(study)
        study.start()

    return [
        Entry("plots", "Verdict and &Plots", results.show_score),
        Entry("diagnoses", "&Diagnoses", results.show_diagnoses),
        Entry("intervals", "&Intervals", partial(results.show_panel, results.intervals), enabled=has_numbers),
        Entry("method", "Method and &Numbers", partial(results.show_panel, results.details)),
        Entry("copy verdict", "Copy the &Verdict", results.verdict.copy, enabled=is_trained),
        "-",
        Entry("decision", "Decision: Costs and T&hreshold", results.show_decision, enabled=lambda: results.has_classes),
        Entry("equal costs", "Make the Costs &Equal", results.decision.reset, enabled=has_costs),
        "-",
        Entry("score", "Score This Networ&k", studio.score, enabled=can_score),
        Entry("choose split", "Choose the &Rows to Score On", results.choose_split),
        Entry("test file", "Score on a &Test File…", results.split_form.choose_test_file, shows="Results"),
        "-",
        Entry("sweep", "&Sweep a Setting", partial(results.show_panel, results.sweep)),
        Entry("start sweep", "Start the S&weep", partial(start, results.sweep)),
        Entry("compare", "&Compare with Other Models", partial(results.show_panel, results.compare)),
        Entry("start comparison", "Start the C&omparison", partial(start, results.compare)),
        "-",
        Entry("runs", "R&uns", partial(results.show_panel, results.runs_panel)),
        Entry("copy as python", "Copy as P&ython", results.runs_panel.copy_python, enabled=is_trained),
        Entry("copy as command", "Copy as a Co&mmand", results.runs_panel.copy_command, enabled=is_trained),
    ]
