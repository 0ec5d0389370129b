"""Grids and blocks."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

WARP_SIZE = 32

Index = TypeVar("Index", int, np.ndarray)
Side = TypeVar("Side")


def ceil_div(total: int, part: int) -> int:
    return -(-total // part)


def trimmed(sides: Iterable[Side]) -> list[Side]:
    """Less any at the end that are 1."""
    kept = list(sides)
    while len(kept) > 1 and kept[-1] == 1:
        kept.pop()
    return kept


def lanes_of(mask: int) -> np.ndarray:
    return np.flatnonzero(mask >> np.arange(WARP_SIZE) & 1)


class Dim3(NamedTuple):
    x: int = 1
    y: int = 1
    z: int = 1

    @property
    def volume(self) -> int:
        return self.x * self.y * self.z

    def linear(self, x: Index, y: Index, z: Index) -> Index:
        """Numbers a position as CUDA does, with x running fastest."""
        return (z * self.y + y) * self.x + x

    def position(self, linear: Index) -> tuple[Index, Index, Index]:
        return linear % self.x, linear // self.x % self.y, linear // (self.x * self.y)

    def name_of(self, linear: int) -> str:
        """A position as people write it: `232` along one axis, `(2, 1)` over two."""
        x, y, z = self.position(linear)
        if self.z > 1:
            return f"({x}, {y}, {z})"
        return f"({x}, {y})" if self.y > 1 else str(x)

    @property
    def trimmed(self) -> list[int]:
        return trimmed(self)

    def __str__(self) -> str:
        return " × ".join(f"{side:,}" for side in self.trimmed)
