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

    def start(study: SweepPanel | ComparePanel) -> None:
        results.show_panel(study)
        study.start()

    return [
        Entry("plots", "Verdict and &Plots", results.show_score),
        Entry("diagnoses", "&Diagnoses", results.show_diagnoses),
        Entry("method", "Method and &Numbers", partial(results.show_panel, results.details)),
        Entry("copy verdict", "Copy the &Verdict", results.verdict.copy, enabled=is_trained),
        "-",
        Entry("split", "Choose the &Rows to Score On", results.choose_split),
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
