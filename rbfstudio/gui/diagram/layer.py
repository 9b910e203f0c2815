"""One layer of the diagram, zoomed and panned by itself."""

from dataclasses import dataclass, field


@dataclass
class Layer:
    """`span` of the `members` are in view, from the place `start` on."""

    members: list[int] = field(default_factory=list)
    start: float = 0
    span: float = 0

    @property
    def shown(self) -> list[int]:
        return self.members[round(self.start) :][: round(self.span)]

    @property
    def zoomed(self) -> bool:
        return round(self.span) < len(self.members)

    def hold(self, members: list[int]) -> None:
        """The view stays where it is, unless their number changes."""
        if len(members) != len(self.members):
            self.start, self.span = 0, len(members)
        self.members = members

    def frame(self, start: float, span: float) -> None:
        self.span = min(max(span, 1), len(self.members))
        self.start = min(max(start, 0), len(self.members) - round(self.span))

    def zoom(self, factor: float, about: float) -> None:
        """`about` is the share of the way down the view that stays in place."""
        span = min(max(self.span / factor, 1), len(self.members))
        self.frame(self.start + about * (self.span - span), span)

    def pan(self, share: float) -> None:
        self.frame(self.start + share * self.span, self.span)

    def open(self, some: list[int]) -> None:
        """Show just these neighbours."""
        self.frame(self.members.index(some[0]), len(some))

    def reveal(self, member: int) -> None:
        if member in self.members and member not in self.shown:
            self.frame(self.members.index(member) - self.span // 2, self.span)
