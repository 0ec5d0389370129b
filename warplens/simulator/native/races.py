"""Checks each access against the history of its cells: races, and reads of what nobody wrote."""

import numpy as np

from ..records import Array
from ..state import (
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
from .ordering import first_stamp, is_ordered, thread_of
from .pointers import address, compiled, lanes
from .warps import raise_incident

DISTANCE = (1 << DISTANCE_BITS) - 1


@compiled
def check(machine: Machine, warp: Warp, instruction: Instruction, lane: int, cell: int, earlier: int) -> None:
    """Reports a race unless the earlier access is ordered before this one, or is harmless beside it."""
    if is_ordered(machine, warp, lane, earlier):
        return
    target = machine.allocation
    machine.other_site = (earlier & (1 << machine.time_shift) - 1) >> machine.site_shift
    machine.other_thread = thread_of(machine, earlier)
    mine, theirs = machine.sites[instruction.site], machine.sites[machine.other_site]
    if mine.use == Use.READ and theirs.use == Use.READ:
        return
    if mine.use == Use.WRITE and theirs.use == Use.WRITE and not machine.changed >> lane & 1:
        return
    reader, writer = (mine, theirs) if mine.use == Use.READ else (theirs, mine)
    trouble = Trouble.RACE.value
    if reader.use == Use.READ and writer.strength >= Strength.ATOMIC:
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


@compiled
def distance(machine: Machine, first: int, second: int) -> int:
    apart = ((first ^ second) & (1 << machine.site_shift) - 1) >> DISTANCE_BITS
    if apart >> machine.thread_bits:
        return Distance.OTHER_BLOCK.value
    return Distance.SAME_BLOCK.value if apart >= LANES else Distance.SAME_WARP.value


@compiled
def remember(
    machine: Machine,
    warp: Warp,
    lane: int,
    near: Array[np.int64],
    far: Array[np.int64],
    cell: int,
    stamp: int,
) -> None:
    """Keeps two unordered accesses as far apart as any: a write that races with a third races with one."""
    if not near[cell] or is_ordered(machine, warp, lane, near[cell]):
        near[cell] = stamp
        return
    apart = distance(machine, near[cell], stamp)
    if not far[cell] or apart > far[cell] & DISTANCE or is_ordered(machine, warp, lane, far[cell]):
        far[cell] = stamp | apart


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
def unsettled(machine: Machine, warp: Warp, mask: int) -> int:
    """Drops the lanes whose read can tell nothing new: most of them, where data is read many times."""
    target, offsets = machine.allocation, machine.offsets
    far, bits = target.far_readers, target.granule_bits
    if target.space == Space.SHARED:
        since, apart = warp.block.barrier_time << machine.time_shift, Distance.SAME_BLOCK.value
    elif machine.synchronise or address(target.writers):
        return mask
    else:
        since, apart = 0, Distance.OTHER_BLOCK.value
    settled = 0
    for lane in lanes(mask):
        stamp = far[offsets[lane] >> bits]
        settled |= ((stamp >= since) & (stamp & apart != 0)) << lane
    return mask & ~settled


def track_reads(machine: Machine, warp: Warp, instruction: Instruction, mask: int) -> int:
    target, offsets = machine.allocation, machine.offsets
    bits = target.granule_bits
    near, far, writers, atomics = target.readers, target.far_readers, target.writers, target.atomics
    cells = (instruction.size - 1 >> bits) + 1
    if cells == 1 and target.reread and not (machine.synchronise and target.space == Space.SHARED):
        mask = unsettled(machine, warp, mask)
    stamp = first_stamp(machine, warp, instruction.site)
    undefined = 0
    previous = before_previous = -1
    for lane in lanes(mask):
        start = offsets[lane] >> bits
        # Of lanes that read one cell together, two stand for all, unless it is being written.
        repeated = start == previous and start == before_previous
        before_previous, previous = previous, start
        if repeated and not (undefined | warp.racing) and warp.last_synced == warp.all_synced:
            continue
        for cell in range(start, start + cells):
            if target.undefined and is_undefined(machine, instruction, lane, cell):
                undefined |= 1 << lane
            if address(writers) and writers[cell]:
                check(machine, warp, instruction, lane, cell, writers[cell])
            if address(atomics) and atomics[cell]:
                check(machine, warp, instruction, lane, cell, atomics[cell])
                if target.far_atomics[cell]:
                    check(machine, warp, instruction, lane, cell, target.far_atomics[cell])
            if near[cell]:
                target.reread = 1
                remember(machine, warp, lane, near, far, cell, stamp + (lane << DISTANCE_BITS))
            else:
                near[cell] = stamp + (lane << DISTANCE_BITS)
    if undefined:
        raise_incident(machine, warp, instruction, undefined, Trouble.UNINITIALIZED.value)
    return 0


@compiled
def check_pair(
    machine: Machine, warp: Warp, instruction: Instruction, lane: int, cell: int, near: int, far: int
) -> None:
    check(machine, warp, instruction, lane, cell, near)
    if far:
        check(machine, warp, instruction, lane, cell, far)


def track_writes(machine: Machine, warp: Warp, instruction: Instruction, mask: int) -> int:
    """Plain writes, and atomic accesses of every kind."""
    target, offsets = machine.allocation, machine.offsets
    site = machine.sites[instruction.site]
    atomic, writes = site.strength >= Strength.ATOMIC, site.use != Use.READ
    bits = target.granule_bits
    flags, writers, readers, atomics = target.flags, target.writers, target.readers, target.atomics
    cells = (instruction.size - 1 >> bits) + 1
    stamp = first_stamp(machine, warp, instruction.site)
    undefined = 0
    for lane in lanes(mask):
        start = offsets[lane] >> bits
        for cell in range(start, start + cells):
            if writers[cell]:
                check(machine, warp, instruction, lane, cell, writers[cell])
            if address(readers) and readers[cell]:
                far = target.far_readers[cell] if target.reread else 0
                check_pair(machine, warp, instruction, lane, cell, readers[cell], far)
            if atomic:
                # An exchange whose result is dropped is only a store.
                if target.undefined and instruction.used_bytes and not flags[cell] & DEFINED:
                    undefined |= 1 << lane
                remember(
                    machine, warp, lane, atomics, target.far_atomics, cell, stamp + (lane << DISTANCE_BITS)
                )
            else:
                if address(atomics) and atomics[cell]:
                    check_pair(
                        machine, warp, instruction, lane, cell, atomics[cell], target.far_atomics[cell]
                    )
                writers[cell] = stamp + (lane << DISTANCE_BITS)
            if writes:
                flags[cell] = flags[cell] + (flags[cell] & WRITES < 2) | DEFINED
    if undefined:
        raise_incident(machine, warp, instruction, undefined, Trouble.UNINITIALIZED.value)
    return 0
