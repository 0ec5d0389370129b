"""A warp's access to memory: finds the allocation, drops what is illegal, and tells the analyses."""

from ..state import (
    ALL_LANES,
    FIRST_GLOBAL,
    FRAME_ROW,
    LANES,
    LOCAL_MEMORY,
    LOCAL_ORIGIN,
    MOST_ALLOCATIONS,
    NO_ALLOCATION,
    REGION_BITS,
    SHARED_REGION_BITS,
    SHARED_WINDOW,
    Allocation,
    Instruction,
    Machine,
    Outcome,
    Space,
    Status,
    Strength,
    Trouble,
    Use,
    Warp,
    WarpOrder,
)
from .bits import (
    copy_row,
    count_bits,
    lanes_below,
    lanes_equal,
    lanes_with_bits,
    lowest_bit,
    unsigned_less,
    unsigned_shift,
)
from .pointers import call, compiled, inlined, lanes, stack_row
from .traffic import count_conflicts, count_sectors
from .warps import pc_of, raise_incident, row, set_lanes


@compiled
def fault(machine: Machine, warp: Warp, instruction: Instruction, mask: int, trouble: int) -> None:
    """An illegal access is dropped, and a read gives 0."""
    warp.faulting |= mask
    raise_incident(machine, warp, instruction, mask, trouble)
    if machine.sites[instruction.site].use != Use.WRITE:
        for part in range(instruction.count):
            set_lanes(row(warp, instruction.targets[part]), mask, 0)


@compiled
def keep_legal(machine: Machine, warp: Warp, instruction: Instruction, group: int, inside: int) -> int:
    misaligned = group & inside & lanes_with_bits(machine.offsets, instruction.size - 1)
    if group & ~inside:
        fault(machine, warp, instruction, group & ~inside, Trouble.OUT_OF_BOUNDS.value)
    if misaligned:
        fault(machine, warp, instruction, misaligned, Trouble.MISALIGNED.value)
    return group & inside & ~misaligned


@compiled
def access_local(machine: Machine, warp: Warp, instruction: Instruction, group: int) -> None:
    """Each lane has its own stack, and may use it up to the end of the running function's frame."""
    offsets = machine.offsets
    frames = row(warp, FRAME_ROW)
    inside = 0
    for lane in lanes(group):
        end = frames[lane] - LOCAL_ORIGIN + instruction.frame_size
        if offsets[lane] >= 0 and offsets[lane] + instruction.size <= end <= machine.stack_bytes:
            inside |= 1 << lane
    machine.subject = LOCAL_MEMORY
    legal = keep_legal(machine, warp, instruction, group, inside)
    for lane in lanes(legal):
        offsets[lane] += lane * machine.stack_bytes
    machine.data = warp.stack
    call(instruction.worker, machine, warp, instruction, legal)


@inlined
def access_allocation(
    machine: Machine, warp: Warp, instruction: Instruction, group: int, legal: int, target: Allocation
) -> None:
    site = machine.sites[instruction.site]
    machine.legal = legal
    if legal:
        machine.data = target.data
        machine.changed = call(instruction.worker, machine, warp, instruction, legal)
        if site.use != Use.READ:
            warp.working |= legal
            machine.version += machine.changed != 0
        if site.use != Use.UPDATE:
            if target.space == Space.SHARED:
                count_conflicts(machine, instruction, site, legal)
            elif target.space == Space.GLOBAL:
                count_sectors(machine, instruction, site, legal)
        if target.tracked:
            plain_read = site.use == Use.READ and site.strength < Strength.ATOMIC
            call(
                machine.track_reads if plain_read else machine.track_writes, machine, warp, instruction, legal
            )
        if site.strength != Strength.PLAIN:
            warp.polled |= instruction.polls
            if machine.synchronise:
                call(machine.synchronise, machine, warp, instruction, legal)
    if warp.block.serial == machine.recorded:
        call(machine.log_access, machine, warp, instruction, group)


@compiled
def legal_lanes(machine: Machine, size: int, room: int) -> int:
    offsets, last = machine.offsets, (room & -size) - size
    combined = 0
    for lane in range(LANES):
        combined |= offsets[lane] | last - offsets[lane]
    if combined >= 0 and not combined & size - 1:
        return ALL_LANES
    return lanes_below(offsets, max(last + 1, 0)) & ~lanes_with_bits(offsets, size - 1)


@compiled
def in_a_row(machine: Machine, size: int, mask: int, room: int) -> int:
    """The number of lanes, if they are neighbours that use neighbouring addresses, all legal. Otherwise 0."""
    offsets, lead, count = machine.offsets, lowest_bit(mask), count_bits(mask)
    start, end = offsets[lead], offsets[lead + count - 1] + size
    if end - start != count * size or mask >> lead + count or start & size - 1 or start < 0 or end > room:
        return 0
    bits, origins = lowest_bit(size), stack_row()
    for lane in range(LANES):
        origins[lane] = offsets[lane] - (lane << bits)
    return 0 if mask & ~lanes_equal(origins, start - (lead << bits)) else count


@compiled
def in_region(machine: Machine, bits: int) -> int:
    shifted = stack_row()
    for lane in range(LANES):
        shifted[lane] = machine.offsets[lane] + (1 << bits - 1)
    return lanes_below(shifted, 1 << bits)


def access(machine: Machine, warp: Warp, instruction: Instruction, mask: int) -> int:
    bases = row(warp, instruction.sources[0])
    offset = instruction.offset
    kept = 0xFFFFFFFF if instruction.shared else -1
    window = SHARED_WINDOW if instruction.shared else 0
    site = machine.sites[instruction.site]
    need = 1 << (Use.UPDATE.value if site.strength >= Strength.ATOMIC else site.use)
    outcome = Outcome.NEXT.value
    remaining = warp.pending or mask
    warp.pending = 0
    # Nearly always one pass, as the lanes all use one allocation.
    while remaining:
        first = (bases[lowest_bit(remaining)] + offset & kept) + window
        region = unsigned_shift(first, REGION_BITS)
        bits = REGION_BITS
        target = machine.allocations
        if unsigned_less(first - SHARED_WINDOW, (machine.shared_arrays + 1) << SHARED_REGION_BITS):
            bits = SHARED_REGION_BITS
            target = warp.block.shared[first - SHARED_WINDOW >> bits]
        elif FIRST_GLOBAL <= region < MOST_ALLOCATIONS:
            target = target[region]
        origin = (first >> bits << bits) + (1 << bits - 1)
        offsets, found = machine.offsets, stack_row()
        for lane in range(LANES):
            found[lane] = (bases[lane] + offset & kept) + window - origin
        copy_row(offsets, found)
        room = target.size if site.use == Use.READ or target.space != Space.CONSTANT else 0
        machine.in_a_row = in_a_row(machine, instruction.size, remaining, room)
        legal = remaining if machine.in_a_row else remaining & legal_lanes(machine, instruction.size, room)
        group = legal if legal == remaining else remaining & in_region(machine, bits)

        if origin == LOCAL_ORIGIN:
            access_local(machine, warp, instruction, group)
        elif not target.number:
            machine.subject = NO_ALLOCATION
            for lane in lanes(group):
                offsets[lane] += origin
            fault(machine, warp, instruction, group, Trouble.OUT_OF_BOUNDS.value)
        else:
            machine.allocation = target
            machine.subject = target.number
            too_coarse = (
                site.use != Use.READ and target.tracked and instruction.size < 1 << target.granule_bits
            )
            if too_coarse or not target.prepared & need:
                warp.pending = remaining
                machine.paused_mask = need
                machine.paused_pc = pc_of(machine, instruction)
                machine.status = Status.NEEDS_MEMORY.value
                return Outcome.RETRY.value
            if legal != group:
                starts = max(room - instruction.size + 1, 0)
                keep_legal(machine, warp, instruction, group, lanes_below(offsets, starts))
            access_allocation(machine, warp, instruction, group, legal, target)
            if target.space == Space.SHARED:
                if site.use == Use.WRITE and machine.order != WarpOrder.ONE_AT_A_TIME:
                    outcome = Outcome.YIELD.value
            elif target.internal and site.use == Use.READ and machine.resident > 1:
                # All blocks must see a grid sync end before any goes on and starts the next.
                warp.dozing |= mask
                outcome = Outcome.YIELD.value
        remaining &= ~group
    return outcome
