"""What each thread of a launch did."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..model.geometry import WARP_SIZE


class ThreadState(IntEnum):
    UNKNOWN = 0  # not simulated
    IDLE = 1
    WORKING = 2
    FAULTING = 3
    RACING = 4  # working, and part of a race
    UNFINISHED = 5  # still running when the simulator left its block


def rows_of(known: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Where each of `blocks` is in the ascending array `known`, or -1."""
    blocks = np.asarray(blocks)
    if not len(known):
        return np.full(blocks.shape, -1)
    if known[-1] == len(known) - 1:
        return np.where((blocks >= 0) & (blocks < len(known)), blocks, -1)
    rows = np.minimum(np.searchsorted(known, blocks), len(known) - 1)
    return np.where(known[rows] == blocks, rows, -1)


def pick(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, missing: float) -> np.ndarray:
    """`table[rows, columns]`, with `missing` where a row is -1."""
    if not len(table):
        return np.full(np.broadcast(rows, columns).shape, missing)
    return np.where(rows >= 0, table[rows, columns], missing)


def lane_bits(masks: np.ndarray, rows: np.ndarray, threads: np.ndarray) -> np.ndarray:
    """Each thread's own bit from a [block, warp] table of lane masks."""
    threads = np.asarray(threads)
    return pick(masks, rows, threads // WARP_SIZE, 0).astype(np.int64) >> (threads % WARP_SIZE) & 1 == 1


@dataclass(frozen=True, eq=False)
class Activity:
    """Every simulated block has totals. The first few million threads, and blocks in focus, have detail.

    The methods take arrays of linear block and thread numbers that broadcast together.
    """

    threads_per_block: int
    blocks: np.ndarray  # ascending; the next six have a value for each
    working: np.ndarray  # threads
    faulting: np.ndarray
    racing: np.ndarray
    finished: np.ndarray
    steps: np.ndarray  # instructions that its warps issued
    lane_steps: np.ndarray  # instructions that its threads ran
    detailed_blocks: np.ndarray  # ascending; the rest have a row for each
    warps: (
        np.ndarray
    )  # [block, warp] records: lane masks `working`, `faulting`, `racing`, `unfinished`; `steps`
    thread_steps: np.ndarray  # [block, thread]

    def states(self, blocks: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """A ThreadState for each thread, as uint8. A mixed block that has no detail is UNKNOWN."""
        rows = rows_of(self.detailed_blocks, blocks)
        states = np.full(np.broadcast(rows, threads).shape, ThreadState.IDLE, np.uint8)
        for name in ("unfinished", "working", "racing", "faulting"):
            states[lane_bits(self.warps[name], rows, threads)] = ThreadState[name.upper()]
        if (rows >= 0).all():
            return states
        return np.where(rows >= 0, states, self._uniform_states(blocks)).astype(np.uint8)

    def _uniform_states(self, blocks: np.ndarray) -> np.ndarray:
        rows = rows_of(self.blocks, blocks)
        if not len(self.blocks):
            return np.full(rows.shape, ThreadState.UNKNOWN)
        working, faulting, everyone = self.working[rows], self.faulting[rows], self.threads_per_block
        cases = {
            ThreadState.UNKNOWN: rows < 0,
            ThreadState.UNFINISHED: ~self.finished[rows],
            ThreadState.FAULTING: faulting == everyone,
            ThreadState.WORKING: working == everyone,
            ThreadState.IDLE: (working == 0) & (faulting == 0),
        }
        return np.select(list(cases.values()), [int(state) for state in cases], ThreadState.UNKNOWN)

    def work(self, blocks: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """The instructions that each thread ran; NaN without detail."""
        return pick(self.thread_steps, rows_of(self.detailed_blocks, blocks), threads, np.nan)

    def divergence(self, blocks: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """The share of its warp's instructions that each thread sat out; NaN without detail."""
        rows = rows_of(self.detailed_blocks, blocks)
        issued = pick(self.warps["steps"], rows, np.asarray(threads) // WARP_SIZE, np.nan)
        return 1 - self.work(blocks, threads) / np.maximum(issued, 1)
