"""What the user has picked. Every view lights up its own part of it."""

from dataclasses import dataclass

from warplens.model.finding import Element, Finding, ThreadId


@dataclass(frozen=True)
class Selection:
    thread: ThreadId | None = None
    element: Element | None = None
    line: int | None = None
    finding: Finding | None = None
