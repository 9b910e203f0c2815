"""The zoom and pan of one layer of the diagram."""

from dataclasses import dataclass, field


@dataclass
class Layer:
    """The inputs, the units or the outputs of the diagram, and which of them are in view.

    Attributes
    ----------
    members
        Their indices, in display order.
    start, span
        The position of the first one in view, and the number in view. They are fractional so that panning is smooth.
    is_ranked
        Whether the most important come first, so that the last ones are folded together where there is no room.
    """

    members: list[int] = field(default_factory=list)
    start: float = 0
    span: float = 0
    is_ranked: bool = False

    @property
    def shown(self) -> list[int]:
        """The members that are in view."""
        return self.members[round(self.start) :][: round(self.span)]

    @property
    def is_zoomed(self) -> bool:
        return round(self.span) < len(self.members)

    def set_members(self, members: list[int]) -> None:
        """Replace the members. The zoom is reset only if their number changes."""
        if len(members) != len(self.members):
            self.start, self.span = 0, len(members)
        self.members = members

    def set_range(self, start: float, span: float) -> None:
        """Show `span` members from the position `start`, as far as the layer has them."""
        self.span = min(max(span, 1), len(self.members))
        self.start = min(max(start, 0), len(self.members) - round(self.span))

    def zoom(self, factor: float, anchor: float) -> None:
        """Zoom in by `factor`. The point at the fraction `anchor` of the view's height stays in place."""
        span = min(max(self.span / factor, 1), len(self.members))
        self.set_range(self.start + anchor * (self.span - span), span)

    def pan(self, fraction: float) -> None:
        """Scroll down by a fraction of the view's height."""
        self.set_range(self.start + fraction * self.span, self.span)

    def skip(self, count: float) -> None:
        """Scroll a ranked layer down by `count` members, keeping all the later ones in view."""
        start = min(max(self.start + count, 0), len(self.members) - 1)
        self.set_range(start, len(self.members) - round(start))

    def zoom_to(self, members: list[int]) -> None:
        """Show only these adjacent members."""
        self.set_range(self.members.index(members[0]), len(members))

    def reveal(self, member: int) -> None:
        """Scroll a member to the middle, unless it is already in view."""
        if member in self.members and member not in self.shown:
            self.set_range(self.members.index(member) - self.span // 2, self.span)
