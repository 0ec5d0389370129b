"""Checks each access against the history of its cells: races, and reads of what nobody wrote."""

from typing import NamedTuple

import numpy as np

from ..records import Array
from ..state import (
    ALL_LANES,
    DEFINED,
    DISTANCE_BITS,
    LANES,
    RACING,
    WRITES,
    Distance,
    Instruction,
    Machine,
    Space,
    Strength,
    Trouble,
    Use,
    Warp,
)
from .bits import lanes_equal
from .ordering import first_stamp, has_seen_signal, is_ordered, thread_of
from .pointers import address, compiled, lanes, offset_by
from .warps import raise_incident

DISTANCE = (1 << DISTANCE_BITS) - 1


@compiled
def check(machine: Machine, warp: Warp, instruction: Instruction, lane: int, cell: int, earlier: int) -> None:
    """Reports a race unless the earlier access is ordered before this one, or is harmless beside it."""
    if not earlier or is_ordered(machine, warp, lane, earlier):
        return
    target = machine.allocation
    machine.other_site = (earlier & (1 << machine.time_shift) - 1) >> machine.site_shift
    machine.other_thread = thread_of(machine, earlier)
    mine, theirs = machine.sites[instruction.site], machine.sites[machine.other_site]
    if mine.use == Use.READ and theirs.use == Use.READ:
        return
    if mine.use == Use.WRITE and theirs.use == Use.WRITE and not machine.changed >> lane & 1:
        return
    if mine.strength >= Strength.ATOMIC and theirs.strength >= Strength.ATOMIC:
        other_block = machine.other_thread >> machine.thread_bits != warp.block.serial
        if not (other_block and (mine.block_scope or theirs.block_scope)):
            return
    elif theirs.strength != Strength.PLAIN:
        is_flag = mine.strength != Strength.PLAIN and (mine.waits or theirs.waits)
        if is_flag or (theirs.use != Use.READ and has_seen_signal(machine, warp, lane, earlier)):
            return
    reader, writer = (mine, theirs) if mine.use == Use.READ else (theirs, mine)
    trouble = Trouble.RACE.value
    if reader.use == Use.READ and reader.strength < Strength.ATOMIC <= writer.strength:
        deliberate = reader.strength == Strength.VOLATILE or writer.strength == Strength.COMPARE_AND_SWAP
        if deliberate or not target.writers[cell]:
            trouble = Trouble.PLAIN_READ_OF_ATOMIC.value
    if trouble == Trouble.RACE:
        target.flags[cell] |= RACING
        warp.racing |= 1 << lane
    offset = machine.offsets[lane]
    machine.offsets[lane] = max(offset, cell << target.granule_bits)
    raise_incident(machine, warp, instruction, 1 << lane, trouble)
    machine.offsets[lane] = offset


class Moment(NamedTuple):
    """What settles most accesses with no look at memory. Read once for a request, it stays in registers."""

    stamp: int  # lane 0's
    thread_bits: int  # these two pick parts of a stamp
    block_bits: int
    barrier: int  # a stamp below this is from before the block's last barrier
    intricate: bool  # whether anything but barriers may order this warp's accesses


@compiled
def moment_of(machine: Machine, warp: Warp, instruction: Instruction) -> Moment:
    thread_bits = (1 << machine.site_shift) - 1 - DISTANCE
    return Moment(
        first_stamp(machine, warp, instruction.site),
        thread_bits,
        thread_bits & -1 << machine.thread_bits + DISTANCE_BITS,
        warp.block.barrier_time << machine.time_shift,
        (warp.last_synced | warp.horizon) != 0,
    )


@compiled
def is_harmless(now: Moment, stamp: int, earlier: int) -> bool:
    """Whether there is no earlier access, or it is the thread's own, or a barrier lies between."""
    apart = stamp ^ earlier
    behind_barrier = (apart & now.block_bits == 0) & (earlier < now.barrier)
    return (earlier == 0) | (apart & now.thread_bits == 0) | behind_barrier


@compiled
def remember(
    machine: Machine, warp: Warp, now: Moment, lane: int, near: Array[np.int64], far: Array[np.int64]
) -> bool:
    """Keeps two unordered accesses as far apart as any: a write that races with a third races with one.

    Says whether the second place was needed.
    """
    stamp = now.stamp + (lane << DISTANCE_BITS)
    first = near[0]
    if is_harmless(now, stamp, first) or (now.intricate and is_ordered(machine, warp, lane, first)):
        near[0] = stamp
        return False
    differing = (first ^ stamp) & now.thread_bits
    apart = Distance.SAME_BLOCK.value if differing >= LANES << DISTANCE_BITS else Distance.SAME_WARP.value
    if differing & now.block_bits:
        apart = Distance.OTHER_BLOCK.value
    second = far[0]
    if (
        apart > second & DISTANCE
        or is_harmless(now, stamp, second)
        or (now.intricate and is_ordered(machine, warp, lane, second))
    ):
        far[0] = stamp | apart
    return True


@compiled
def is_undefined(machine: Machine, instruction: Instruction, lane: int, cell: int) -> bool:
    target = machine.allocation
    if target.flags[cell] & DEFINED:
        return False
    # NVIDIA's block primitives read their own padding, and a wide load may have parts that go unused.
    if target.space == Space.SHARED and machine.sites[instruction.site].in_library:
        return False
    return instruction.used_bytes >> max((cell << target.granule_bits) - machine.offsets[lane], 0) & 1 == 1


@compiled
def is_settled(machine: Machine, now: Moment, mask: int) -> bool:
    """Whether all these cells have two far-apart readers already, so that another read tells nothing new."""
    target, offsets = machine.allocation, machine.offsets
    far, bits = target.far_readers, target.granule_bits
    if target.space == Space.SHARED:
        since, apart = now.barrier, Distance.SAME_BLOCK.value
    elif address(target.writers) or target.undefined:
        return False
    else:
        since, apart = 0, Distance.OTHER_BLOCK.value
    if mask == ALL_LANES:
        too_old, everywhere = 0, apart
        for lane in range(LANES):
            stamp = far[offsets[lane] >> bits]
            too_old, everywhere = too_old | stamp - since, everywhere & stamp
        return everywhere != 0 and too_old >= 0
    return False


@compiled
def first_of_run(machine: Machine, instruction: Instruction, mask: int) -> int:
    """If the whole warp is on neighbouring cells, one each, the first of them; otherwise -1."""
    offsets, bits = machine.offsets, machine.allocation.granule_bits
    if mask != ALL_LANES or instruction.size != 1 << bits:
        return -1
    gaps = 0
    for lane in range(LANES):
        gaps |= offsets[lane] - (lane << bits) - offsets[0]
    return -1 if gaps else offsets[0] >> bits


@compiled
def claim_run(now: Moment, stamps: Array[np.int64]) -> bool:
    """Stamps 32 neighbouring cells at once, if none has a stamp yet. Most global accesses are like that."""
    taken = 0
    for lane in range(LANES):
        taken |= stamps[lane]
    if not taken:
        for lane in range(LANES):
            stamps[lane] = now.stamp + (lane << DISTANCE_BITS)
    return not taken


@compiled
def check_read(machine: Machine, warp: Warp, instruction: Instruction, lane: int, cell: int) -> bool:
    """Says whether the cell is undefined."""
    target = machine.allocation
    if address(target.writers):
        check(machine, warp, instruction, lane, cell, target.writers[cell])
    if address(target.atomics):
        check(machine, warp, instruction, lane, cell, target.atomics[cell])
        check(machine, warp, instruction, lane, cell, target.far_atomics[cell])
    return target.undefined != 0 and is_undefined(machine, instruction, lane, cell)


def track_reads(machine: Machine, warp: Warp, instruction: Instruction, mask: int) -> int:
    target, offsets = machine.allocation, machine.offsets
    now = moment_of(machine, warp, instruction)
    bits = target.granule_bits
    cells = (instruction.size - 1 >> bits) + 1
    if not (address(target.writers) or target.undefined):
        run = first_of_run(machine, instruction, mask)
        if run >= 0 and claim_run(now, offset_by(target.readers, run)):
            return 0
    distinct = mask
    if target.reread and not now.intricate:
        # Of neighbouring lanes that read one cell, two stand for all, unless something is wrong with it.
        repeats = lanes_equal(offsets, offset_by(offsets, -1)) & mask & mask << 1
        distinct &= ~(repeats & repeats << 1)
        if distinct == mask and cells == 1 and not machine.synchronise and is_settled(machine, now, mask):
            return 0
    near, far, writers, atomics, flags = (
        target.readers,
        target.far_readers,
        target.writers,
        target.atomics,
        target.flags,
    )
    undefined_at_first = target.undefined
    undefined = 0
    for part in range(cells):
        suspect = False
        reread = False
        for lane in lanes(distinct):
            cell = (offsets[lane] >> bits) + part
            if address(writers):
                suspect |= not is_harmless(now, now.stamp + (lane << DISTANCE_BITS), writers[cell])
            if address(atomics):
                suspect |= atomics[cell] != 0
            if undefined_at_first:
                suspect |= not flags[cell] & DEFINED
            reread |= remember(machine, warp, now, lane, offset_by(near, cell), offset_by(far, cell))
        target.reread |= reread
        for lane in lanes(mask if suspect else 0):
            undefined |= check_read(machine, warp, instruction, lane, (offsets[lane] >> bits) + part) << lane
    if undefined:
        raise_incident(machine, warp, instruction, undefined, Trouble.UNINITIALIZED.value)
    return 0


@compiled
def check_write(machine: Machine, warp: Warp, instruction: Instruction, lane: int, cell: int) -> None:
    target = machine.allocation
    check(machine, warp, instruction, lane, cell, target.writers[cell])
    if address(target.readers):
        check(machine, warp, instruction, lane, cell, target.readers[cell])
        check(machine, warp, instruction, lane, cell, target.far_readers[cell])
    if address(target.atomics):
        check(machine, warp, instruction, lane, cell, target.atomics[cell])
        check(machine, warp, instruction, lane, cell, target.far_atomics[cell])


def track_writes(machine: Machine, warp: Warp, instruction: Instruction, mask: int) -> int:
    """Plain writes, and atomic accesses of every kind."""
    target, offsets = machine.allocation, machine.offsets
    site = machine.sites[instruction.site]
    now = moment_of(machine, warp, instruction)
    atomic, writes, reread = site.strength >= Strength.ATOMIC, site.use != Use.READ, target.reread
    bits = target.granule_bits
    flags, writers, near, far, atomics = (
        target.flags,
        target.writers,
        target.readers,
        target.far_readers,
        target.atomics,
    )
    if not (atomic or address(near) or address(atomics)):
        run = first_of_run(machine, instruction, mask)
        if run >= 0 and claim_run(now, offset_by(writers, run)):
            for cell in range(run, run + LANES):
                flags[cell] = DEFINED | 1
            return 0
    undefined = 0
    for part in range((instruction.size - 1 >> bits) + 1):
        for lane in lanes(mask):
            cell = (offsets[lane] >> bits) + part
            stamp = now.stamp + (lane << DISTANCE_BITS)
            harmless = is_harmless(now, stamp, writers[cell])
            if address(near):
                harmless &= is_harmless(now, stamp, near[cell])
            if reread:
                harmless &= is_harmless(now, stamp, far[cell])
            if not harmless or (address(atomics) and (machine.block_scopes or not atomic) and atomics[cell]):
                check_write(machine, warp, instruction, lane, cell)
            if atomic:
                # An exchange whose result is dropped is only a store.
                if target.undefined and instruction.used_bytes and not flags[cell] & DEFINED:
                    undefined |= 1 << lane
                remember(
                    machine, warp, now, lane, offset_by(atomics, cell), offset_by(target.far_atomics, cell)
                )
            else:
                writers[cell] = stamp
            if writes:
                flags[cell] = flags[cell] + (flags[cell] & WRITES < 2) | DEFINED
    if undefined:
        raise_incident(machine, warp, instruction, undefined, Trouble.UNINITIALIZED.value)
    return 0
