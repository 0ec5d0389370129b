"""Global memory for one simulated launch: its buffers, and the history of their cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..model.plan import Buffer
from .records import address_of, reserve
from .state import DEFINED, MOST_ALLOCATIONS, REGION_BITS, Allocation, Space, Use, global_origin

# The planes of history that each kind of access needs.
PLANES = {
    Use.READ: ("readers", "far_readers"),
    Use.WRITE: ("flags", "writers"),
    Use.UPDATE: ("flags", "writers", "atomics", "far_atomics"),
}


@dataclass(frozen=True, eq=False)
class Contents:
    """What memory holds between launches. No launch changes these arrays."""

    arrays: Mapping[str, np.ndarray]  # the buffers, and any `__device__` variables that have been written
    defined: Mapping[
        str, np.ndarray | None
    ]  # for each `empty` buffer, the elements written so far; None for none
    heap: Mapping[int, "Region"] = field(default_factory=dict)


@dataclass(eq=False)
class Region:
    buffer: Buffer
    data: np.ndarray
    space: Space = Space.GLOBAL
    tracked: bool = True
    undefined: bool = False
    defined: np.ndarray | None = None
    internal: bool = False
    written: bool = False
    granule: int = 0  # the bytes in a cell
    planes: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.granule = self.granule or self.buffer.dtype.itemsize

    def by_element(self, plane: str) -> np.ndarray | None:
        """A plane of history, with a row of cells for each element."""
        cells = self.planes.get(plane)
        return (
            None
            if cells is None
            else cells.reshape(self.buffer.size, self.buffer.dtype.itemsize // self.granule)
        )


class Memory:
    """Copies a buffer only when it is first written, and makes a plane only when it is first needed."""

    def __init__(self, sampled: bool) -> None:
        self.table = reserve(Allocation, MOST_ALLOCATIONS)
        self.regions: dict[int, Region] = {}
        self._sampled = sampled

    def add(self, number: int, region: Region) -> int:
        self.regions[number] = region
        entry = self.table[number]
        entry["number"], entry["space"], entry["size"] = number, region.space, region.data.nbytes
        entry["tracked"], entry["internal"] = region.tracked, region.internal
        entry["undefined"] = region.undefined and region.tracked
        entry["prepared"] = 0 if region.tracked else 1 << Use.READ
        self._publish(number)
        return global_origin(number)

    def remove(self, number: int) -> None:
        self.table["size"][number] = 0

    def prepare(self, number: int, need: Use, size: int, writes: bool) -> None:
        region = self.regions[number]
        if need != Use.READ and not region.written:
            # In a sample, what an output holds at first can show nowhere, and zeros cost nothing.
            blank = self._sampled and region.undefined and region.defined is None
            region.data = np.zeros(region.data.shape, region.data.dtype) if blank else region.data.copy()
            region.written = True
        if region.tracked:
            if writes and size < region.granule:
                region.planes = {
                    name: np.repeat(cells, region.granule // size) for name, cells in region.planes.items()
                }
                region.granule = size
            for name in (*PLANES[need], *["flags"] * region.undefined):
                if name not in region.planes:
                    region.planes[name] = self._new_plane(region, name)
        self.table["prepared"][number] |= 1 << need
        self._publish(number)

    def _new_plane(self, region: Region, name: str) -> np.ndarray:
        if name == "flags" and region.defined is not None:
            return np.repeat(
                region.defined * np.uint8(DEFINED), region.buffer.dtype.itemsize // region.granule
            )
        return np.zeros(region.data.nbytes // region.granule, np.uint8 if name == "flags" else np.int64)

    def _publish(self, number: int) -> None:
        region, entry = self.regions[number], self.table[number]
        entry["data"], entry["granule_bits"] = address_of(region.data), region.granule.bit_length() - 1
        for name, cells in region.planes.items():
            entry[name] = address_of(cells)

    def bytes_at(self, address: int) -> np.ndarray:
        """From this address to the end of its allocation; empty if it lies in none."""
        number = address >> REGION_BITS
        offset = address - global_origin(number)
        if number not in self.regions or offset < 0:
            return np.empty(0, np.uint8)
        return self.regions[number].data.reshape(-1).view(np.uint8)[offset:]
