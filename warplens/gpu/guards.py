"""The bands of known bytes round each buffer, in which a stray write leaves its mark."""

import numpy as np

from ..model.finding import Element, Finding, Kind
from ..model.plan import Buffer

GUARD_BYTES = 256 * 1024  # a multiple of 256, so that the buffer stays aligned


def guard_byte(position: int) -> int:
    """Unlike its neighbours', so that a copy shows; a float of middling size, so that arithmetic shows."""
    return 0x3C + position % 8


def overrun(buffer: Buffer, before: np.ndarray, after: np.ndarray, byte: int) -> Finding | None:
    """What the bytes of the two bands say."""
    offsets = np.concatenate(
        [np.flatnonzero(before != byte) - len(before), np.flatnonzero(after != byte) + buffer.nbytes]
    )
    if not len(offsets):
        return None
    indices = np.unique(offsets // buffer.dtype.itemsize)
    first, last = (buffer.name_of(int(index)) for index in indices[[0, -1]])
    which = f"{len(indices):,} elements, from {first} to {last}" if len(indices) > 1 else first
    return Finding(
        Kind.OUT_OF_BOUNDS,
        f"The GPU wrote outside {buffer.name}, which has {buffer.size:,} elements: {which}.",
        count=len(indices),
        element=Element(buffer.name, int(indices[0])),
        elements=indices[:4096],
    )
