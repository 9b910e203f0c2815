"""What the diagram has in view, and in which order."""

from dataclasses import dataclass, field

from rbfstudio.gui.diagram.layer import Layer
from rbfstudio.views.readout import Readout
from rbfstudio.views.summary.bundles import Bundle, bundle_by_classes, bundle_by_groups, bundle_by_rows, bundle_singly
from rbfstudio.views.summary.effects import Summary
from rbfstudio.views.units import Order, Units

_MAX_UNRANKED_OUTPUTS = 6
"""Of more outputs than this, those that the cards favour come first."""


@dataclass
class Arrangement:
    """The layers of the inputs, the units and the outputs, and the bundles into which the units are gathered."""

    layers: list[Layer] = field(default_factory=lambda: [Layer(), Layer(), Layer()])
    _summary: Summary | None = None
    _order: Order = "auto"
    _room: int = 0
    _first_class: int = 0
    _bundles: list[Bundle] = field(default_factory=list)
    _opened: list[int] = field(default_factory=list)

    @property
    def bundles(self) -> list[Bundle]:
        """The bundles to show as cards, or none if the units in view are shown as plain tiles."""
        layer = self.layers[1]
        if not (self._bundles and self._summary and (layer.is_zoomed or self._is_open)):
            return self._bundles
        has_cards = self._is_open or layer.span <= self._room
        return bundle_singly(self._summary, layer.shown, self._room) if has_cards else []

    @property
    def is_zoomed(self) -> bool:
        """Whether only a part of the network is in view, or a bundle is open."""
        return self._is_open or bool(self._first_class) or any(layer.is_zoomed for layer in self.layers)

    @property
    def _is_open(self) -> bool:
        return bool(self._opened) and self.layers[1].shown == self._opened

    def refill(self, units: Units, order: Order, readout: Readout, room: int) -> None:
        """Put the members of the layers in order, with the units in at most `room` bundles if `order` calls for any."""
        input_layer, _, output_layer = self.layers
        order = units.resolve_order(order)
        if order != self._order or (self._is_open and units.summary is not self._summary):
            self.show_all()
        # Another size may give other bundles, which must not change the units that were zoomed in on.
        is_pinned = units.summary and units.summary is self._summary and (self._is_open or self.layers[1].is_zoomed)
        self._summary, self._order, self._room = units.summary, order, room
        if not is_pinned:
            self._bundle_units(units)

        input_layer.is_ranked = len(units.inputs) > 2  # Two inputs keep the order of the map's axes.
        n_inputs = len(units.model.encoder.used_fields)
        input_layer.set_members(units.rank_inputs() if input_layer.is_ranked else list(range(n_inputs)))

        outputs = list(range(len(readout.get_output_names(units.model.target))))
        favoured = [bundle.effect.output for bundle in self._bundles if bundle.effect]
        output_layer.is_ranked = bool(favoured) and len(outputs) > _MAX_UNRANKED_OUTPUTS
        output_layer.set_members(list(dict.fromkeys(favoured + outputs)) if output_layer.is_ranked else outputs)

    def open(self, bundle: Bundle) -> None:
        """Show a bundle's units: the strongest as cards of their own or, for the weak rest, all as tiles.

        The bundle of the other classes brings the next of them into view instead.
        """
        if self.holds_classes(bundle):
            self._first_class += len(self._bundles) - 1
        elif bundle.units and not bundle.is_unit:
            self._opened = [] if bundle.is_rest else bundle.units
            self.layers[1].zoom_to(bundle.units)

    def holds_classes(self, bundle: Bundle) -> bool:
        """Return whether this is the bundle of the classes for which there is no room."""
        return self._order == "profile" and bundle.is_rest and bundle in self._bundles

    def show_all(self) -> None:
        """Close any open bundle, and zoom every layer out."""
        self._opened, self._first_class = [], 0
        for layer in self.layers:
            layer.set_range(0, len(layer.members))

    def _bundle_units(self, units: Units) -> None:
        ranked = units.sort_indices(self._order).tolist()
        if not (units.summary and units.count) or self._order in ("class", "number"):
            self._bundles = []
        elif self._order == "importance":
            self._bundles = bundle_singly(units.summary, ranked, self._room)
        elif self._order == "profile":
            if not self._room < len(units.summary.class_rules) > self._first_class:
                self._first_class = 0
            self._bundles = bundle_by_classes(units.summary, self._room, self._first_class)
        else:
            self._bundles = (bundle_by_rows if self._order == "rows" else bundle_by_groups)(units.summary, self._room)
        self.layers[1].set_members([unit for bundle in self._bundles for unit in bundle.units] or ranked)
