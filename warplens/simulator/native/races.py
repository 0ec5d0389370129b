"""Checks each access against the history of its cells: races, and reads of what nobody wrote."""

import numpy as np

from ..records import Array
from ..state import (
    ALL_LANES,
    DEFINED,
    DISTANCE_BITS,
    LANES,
    RACING,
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
from .ordering import has_seen_signal, is_ordered, thread_of
from .pointers import address, compiled, inlined, lanes, offset_by
from .stamps import (
    DISTANCE,
    Moment,
    all_defined,
    all_harmless,
    count_writes,
    is_harmless,
    moment_of,
    span_of,
    stamp_all,
    written_again,
)
from .strips import fits_strip, spell_out, strip_of
from .warps import raise_incident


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


@inlined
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
    too_old, everywhere = 0, apart
    for lane in lanes(mask):
        stamp = far[offsets[lane] >> bits]
        too_old, everywhere = too_old | stamp - since, everywhere & stamp
    return everywhere != 0 and too_old >= 0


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
    span = span_of(machine, instruction, now, mask)
    plain = (
        span.length
        and not address(target.atomics)
        and (not target.undefined or all_defined(span, target.flags))
    )
    if plain and fits_strip(target, now, span):
        strip_of(target, span.cell).readers = span.stamp
        return 0
    distinct = mask
    if target.reread and not now.intricate:
        # Of neighbouring lanes that read one cell, two stand for all, unless something is wrong with it.
        repeats = lanes_equal(offsets, offset_by(offsets, -1)) & mask & mask << 1
        distinct &= ~(repeats & repeats << 1)
        if (
            distinct == ALL_LANES
            and cells == 1
            and not machine.synchronise
            and is_settled(machine, now, mask)
        ):
            return 0
    if address(target.strips):
        spell_out(machine, instruction, mask)
    if plain and all_harmless(now, span, target.writers) and all_harmless(now, span, target.readers):
        stamp_all(span, target.readers)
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
    span = span_of(machine, instruction, now, mask)
    plain = span.length and not (atomic or address(atomics))
    if plain and fits_strip(target, now, span):
        strip_of(target, span.cell).writers = span.stamp
        count_writes(span, flags)
        return 0
    if address(target.strips):
        spell_out(machine, instruction, mask)
    if (
        plain
        and all_harmless(now, span, writers)
        and all_harmless(now, span, near)
        and (not reread or all_harmless(now, span, far))
    ):
        stamp_all(span, writers)
        count_writes(span, flags)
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
                flags[cell] = written_again(flags[cell])
    if undefined:
        raise_incident(machine, warp, instruction, undefined, Trouble.UNINITIALIZED.value)
    return 0
