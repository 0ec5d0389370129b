"""Which points may be held against each other: those that ran at the same sizes."""

from collections.abc import Sequence

from warplens.model.expression import Number
from warplens.model.sweep_results import Point


def contests(points: Sequence[Point]) -> list[list[Point]]:
    """Goes by the points' own sizes and not by their axes, since single runs lie on no axis."""
    shared = sorted(set.intersection(*(set(point.sizes) for point in points))) if points else []
    groups: dict[tuple[Number, ...], list[Point]] = {}
    for point in points:
        groups.setdefault(tuple(point.sizes[name] for name in shared), []).append(point)
    return list(groups.values())


def rivals_of(point: Point, points: Sequence[Point]) -> list[Point]:
    return next((group for group in contests(points) if point in group), [point])
