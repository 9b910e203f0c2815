"""The Network menu."""

from functools import partial

from rbfstudio.gui.shell.menus.entries import Entries, Entry
from rbfstudio.gui.shell.workspace import Workspace

DIAGRAM_CONTEXT_MENU = ("select rows", "open card", "add unit", "delete unit", "prune", "solve", "signed", "threshold")


def define_entries(window: Workspace) -> Entries:
    """Return the entries of the Network menu."""
    studio, view_state = window.studio, window.studio.view_state
    network_editor, diagram = window.network_editor, window.diagram
    player, live_mode = window.player, window.live_mode

    def can_stop() -> bool:
        return studio.trainer.busy or studio.study_worker.busy or studio.refit_worker.busy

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
        Entry(
            "train", "&Train", window.train, "Ctrl+R; F5", "play", lambda: not studio.trainer.busy or studio.is_scoring
        ),
        Entry("stop", "&Stop", studio.stop, "Ctrl+.", "stop", can_stop),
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
    ]
