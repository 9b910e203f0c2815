"""The Network menu."""

from functools import partial

from rbfstudio.gui.controllers.predictions import LEVELS
from rbfstudio.gui.shell.menus.entries import Entries, Entry, Submenu
from rbfstudio.gui.shell.workspace import Workspace

DIAGRAM_CONTEXT_MENU = ("select rows", "open card", "add unit", "delete unit", "prune", "solve", "signed", "threshold")


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Network menu."""
    studio, view_state = window.studio, window.studio.view_state
    network_editor, diagram = window.network_editor, window.diagram
    player, live_mode = window.player, window.live_mode

    def can_stop() -> bool:
        workers = studio.trainer, studio.study_worker, studio.search_worker, studio.refit_worker
        return any(worker.busy for worker in workers) or studio.predictor.is_explaining

    def stop() -> None:
        if studio.predictor.is_explaining:
            studio.predictor.set_reasons(False)
        studio.stop()

    def can_edit_network() -> bool:
        return bool(studio.state.model and not view_state.playback_frame)

    def has_rule() -> bool:
        summary = diagram.view.units.summary if diagram.view.units else None
        return bool(summary and len(summary.all_values) and view_state.unit is not None)

    def has_card() -> bool:
        return any(
            view_state.unit in bundle.units and not bundle.is_unit for bundle in diagram.view.arrangement.bundles
        )

    def has_two_classes() -> bool:
        model = studio.state.model
        return model is not None and len(model.target.labels) == 2

    return [
        Entry("train", "&Train", window.train, "Ctrl+R; F5", "play", lambda: studio.can_train),
        Entry("stop", "&Stop", stop, "Ctrl+.", "stop", can_stop),
        Entry("live", "&Live", live_mode.toggle, "Ctrl+L", "lightning", checked=lambda: live_mode.enabled),
        Entry("reset recipe", "&Reset Settings to Auto", lambda: studio.project.reset_recipe()),
        "-",
        Entry("step", "St&ep", partial(player.step, 1), "F8", "skip-forward", shows="Build"),
        Entry("step back", "Step &Back", partial(player.step, -1), "F7", shows="Build"),
        Entry("play", "Play or Pa&use the Steps", player.toggle, "F9", shows="Build"),
        Entry("close steps", "&Close the Steps", player.close, "Shift+F8", enabled=lambda: view_state.playback_frame),
        "-",
        Entry(
            "select rows",
            "Select the R&ows of the Unit's Rule",
            diagram.view.select_rows,
            enabled=has_rule,
            shows="Build",
        ),
        Entry("open card", "O&pen the Unit's Card", diagram.view.open_bundle, enabled=has_card, shows="diagram"),
        Entry(
            "show all",
            "Show the W&hole Network",
            diagram.view.zoom_to_fit,
            enabled=lambda: diagram.view.arrangement.is_zoomed,
        ),
        "-",
        Entry("add unit", "&Add Unit", window.map.mouse.add_unit, "Ctrl+U", enabled=can_edit_network, shows="Build"),
        Entry(
            "delete unit",
            "Delete U&nit",
            network_editor.delete_unit,
            enabled=lambda: can_edit_network() and view_state.unit is not None,
            shows="Build",
        ),
        Entry("prune", "Prune &Idle Units", network_editor.prune, enabled=can_edit_network, shows="Build"),
        Entry(
            "solve",
            "Solve the &Weights Again",
            network_editor.solve,
            "Ctrl+Shift+R",
            enabled=can_edit_network,
            shows="Build",
        ),
        Entry(
            "signed",
            "One Si&gned Output",
            diagram.toggle_signed,
            enabled=has_two_classes,
            checked=lambda: studio.state.readout.signed,
        ),
        Entry(
            "threshold",
            "Outputs Through a Threshol&d",
            diagram.toggle_threshold,
            enabled=lambda: studio.state.model,
            checked=lambda: studio.state.readout.threshold is not None,
        ),
        "-",
        Submenu(
            "explain", "E&xplain Predictions", _define_explaining_entries(window), enabled=lambda: studio.state.model
        ),
    ]


def _define_explaining_entries(window: Workspace) -> list[Entry]:
    """Return the entries for the controls of the Predict page."""
    studio, predictor, case = window.studio, window.studio.predictor, window.predict.case

    def count_outputs() -> int:
        return len(studio.state.model.target.outputs) if studio.state.model else 0

    def explain_next() -> None:
        shown = case.waterfall.output if case.waterfall else case.output or 0
        case.choose_output((shown + 1) % count_outputs())

    def define_level(level: float) -> Entry:
        return Entry(
            f"level {level:.0%}",
            f"{level:.0%} Intervals",
            partial(predictor.set_level, level),
            enabled=lambda: studio.state.model and studio.state.model.intervals,
            checked=lambda: predictor.level == level,
            shows="Predict",
        )

    return [
        Entry(
            "file reasons",
            "Add the Top Three &Reasons to the File",
            lambda: predictor.set_reasons(not predictor.wants_reasons),
            enabled=lambda: studio.predictions,
            checked=lambda: predictor.wants_reasons,
            shows="Predict",
        ),
        Entry(
            "explain next",
            "Explain the &Next Class or Target",
            explain_next,
            enabled=lambda: count_outputs() > 1,
            shows="Predict",
        ),
        Entry("reset row", "Reset the &Typed Row", case.reset, enabled=lambda: studio.state.model, shows="Predict"),
        *map(define_level, LEVELS),
    ]
