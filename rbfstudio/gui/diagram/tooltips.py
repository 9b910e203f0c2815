"""The tooltips of the diagram's cards, inputs and links."""

from PySide6.QtCore import QPointF

from rbfstudio.data.fields import format_number
from rbfstudio.errors import counted, listed
from rbfstudio.gui.diagram.cards import Card
from rbfstudio.gui.diagram.layout import Node
from rbfstudio.gui.diagram.links import Link
from rbfstudio.views.inspector import get_design_column_name
from rbfstudio.views.units import ForwardPass, Units

_MAX_NAMES = 12
"""How many members of a shared node its tooltip lists."""


def describe_card(card: Card, point: QPointF) -> str:
    """Explain a card, and say what the mouse can do with it."""
    bundle = card.bundle
    if card.fold_box.contains(point):
        return f"Click to open these {len(bundle.units):,} units."
    lines = [bundle.explanation]
    if bundle.effect and bundle.effect.n_rows:
        lines.append("Click to select the rows.")
    if len(bundle.units) > 1:
        lines.append("Double-click to open the units.")
    return "\n".join(filter(None, lines))


def describe_input(units: Units, node: Node, reading: ForwardPass | None) -> str:
    """Give an input's importance, the ends of its curve and its current value, or the names that share its node."""
    if units.inputs and len(node.members) == 1:
        effect = units.inputs[node.members[0]]
        text = effect.describe(units.model)
        if reading:
            value = reading.values[units.model.encoder.fields.index(effect.field)]
            text += f"\nHere it is {effect.field.format_value(value)}."
        return text
    return list_members([field.name for field in units.model.encoder.used_fields], node)


def list_members(names: list[str] | tuple[str, ...], node: Node) -> str:
    """List the names of the members of a node."""
    text = listed((names[i] for i in node.members), _MAX_NAMES)
    return f"{text}\nDouble-click to open." if len(node.members) > 1 else text


def describe_link(units: Units, link: Link, output_name: str, has_point: bool) -> str:
    """Give a link's weight, or what it adds for the current point."""
    if link.bundle:
        hint = "\nDouble-click to type its weight." if link.columns else ""
        return f"{link.bundle.title} → {link.bundle.claim or link.bundle.detail}{hint}"
    effect = f"{output_name}: {'adds' if has_point else 'weight'} {format_number(link.value)}"
    if len(link.columns) == 1:
        return f"{get_design_column_name(units.model, link.columns[0])} → {effect}\nDouble-click to type the weight."
    return f"{counted(len(link.columns), 'link')} together → {effect}"
