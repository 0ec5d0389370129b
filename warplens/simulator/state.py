"""The layout of the simulated machine, shared by Python and the compiled code."""

from __future__ import annotations

from enum import IntEnum
from typing import Annotated

import numpy as np

from .records import Array, Count16, Int32, Mask32, Record

LANES = 32
ALL_LANES = 2**LANES - 1
Row = Annotated[Array[np.int64], LANES]

# An address names its allocation in its high bits. Each allocation starts in the middle of its region,
# so that even a wild index, in either direction, still names the buffer that it was meant for.
REGION_BITS = 40
SHARED_REGION_BITS = 24
SHARED_WINDOW = 1 << REGION_BITS
LOCAL_ORIGIN = (2 << REGION_BITS) + (1 << REGION_BITS - 1)
FIRST_GLOBAL = 3
MOST_ALLOCATIONS = 1 << 16
MOST_SHARED_ARRAYS = 255

MOST_INCIDENTS = 256
INCIDENT_SAMPLES = 4096
PUBLICATIONS = 1 << 18
POSTPONED_READS = 4096
BARRIERS = 16

FRAME_ROW = 0  # the register that points to the running function's frame
SINK_ROW = 1  # takes the results that nobody wants

# The flags of a cell of memory. Its low bits count the writes: none, one, many.
WRITES = 3
DEFINED = 4
RACING = 8

# A stamp records one access. From its high bits down: time, site, thread, and two bits of Distance.
DISTANCE_BITS = 2
SPELT_OUT = -1  # in place of a strip's reader, once its cells have stamps of their own


def global_origin(number: int) -> int:
    return (number << REGION_BITS) + (1 << REGION_BITS - 1)


def shared_origin(number: int) -> int:
    return (number << SHARED_REGION_BITS) + (1 << SHARED_REGION_BITS - 1)


class WarpOrder(IntEnum):
    ASCENDING = 0  # warps take turns at each store to shared memory
    DESCENDING = 1
    ONE_AT_A_TIME = 2  # each warp runs on to its next barrier


class Control(IntEnum):
    CALL_HANDLER = 0
    BRANCH = 1
    LOOP = 2  # the one backward branch of a loop
    EXIT = 3


class Outcome(IntEnum):
    """What a handler tells the scheduler."""

    NEXT = 0
    MOVED = 1  # it has set its lanes' program counters itself
    YIELD = 2  # go on to the next instruction, but let other warps run first
    YIELD_MOVED = 3
    RETRY = 4  # Python must act, then the instruction runs again
    HOST = 5  # Python must act, then the next instruction runs


class Status(IntEnum):
    """Why the compiled loop returned."""

    RUNNING = 0
    OUT_OF_STEPS = 1
    DRAINED = 2  # every queued block has ended
    STARVED = 3  # the resident blocks wait for blocks that are not queued
    STOPPED = 4  # a deadlock
    NEEDS_SLOT = 5
    NEEDS_MEMORY = 6
    HOST_CALL = 7


class Use(IntEnum):
    READ = 0
    WRITE = 1
    UPDATE = 2  # an atomic read-modify-write
    OTHER = 3  # not a memory access


class Strength(IntEnum):
    PLAIN = 0
    VOLATILE = 1
    ATOMIC = 2
    COMPARE_AND_SWAP = 3


class Scope(IntEnum):
    NONE = 0
    BLOCK = 1
    DEVICE = 2


class Distance(IntEnum):
    SAME_WARP = 0
    SAME_BLOCK = 1
    OTHER_BLOCK = 2


class Space(IntEnum):
    GLOBAL = 0
    SHARED = 1
    CONSTANT = 2  # parameters too


class Trouble(IntEnum):
    OUT_OF_BOUNDS = 0
    MISALIGNED = 1
    RACE = 2
    PLAIN_READ_OF_ATOMIC = 3
    UNINITIALIZED = 4
    BARRIER_DIVERGENCE = 5
    CALLER_NOT_IN_MASK = 6
    LANE_NEVER_COMES = 7
    MASKS_DIFFER = 8
    BARRIER_BYPASSED = 9
    MEETING_BYPASSED = 10
    ENDLESS_WAIT = 11
    DEADLOCK = 12
    TRAP = 13
    STACK_OVERFLOW = 14
    BAD_JUMP = 15


class Happening(IntEnum):
    LINE = 0
    ACCESS = 1
    ASSIGNMENT = 2
    BARRIER = 3


class Reduction(IntEnum):
    NONE = 0
    COUNT = 1
    ALL = 2
    ANY = 3


# What an incident names in place of an allocation.
NO_ALLOCATION = -1
LOCAL_MEMORY = -2


class Instruction(Record):
    handler: int
    worker: int  # the part of a memory or warp operation that depends on its type; a branch's own test
    offset: int  # added to an address; a branch's target; a frame's size; an index
    bypass: int  # a barrier's or meeting's own bit; for `go_past`, the bits of those left behind
    control: Int32
    weight: Int32  # 0 for what the decoder added
    guard: Int32  # a predicate's row, or -1
    guard_flip: Mask32
    targets: Annotated[Array[np.int32], 4]  # rows; for a store, its values
    sources: Annotated[Array[np.int32], 4]
    site: Int32
    count: Int32  # the parts of a vector
    size: Int32  # bytes for each lane
    shared: Int32  # whether its address is in the shared window already
    frame_size: Int32
    used_bytes: Int32  # a bit for each byte loaded that the program goes on to use
    request_size: Int32  # as the assembler issues it in shared memory; 0 if merged into another
    request_shift: Int32
    release: Int32  # a Scope
    whole_block: Int32  # whether a barrier is a plain __syncthreads
    polls: Int32  # whether a loop might be waiting on its result
    entry: Int32  # whether a function starts here
    calls: Int32
    first_loop_row: Int32  # a loop's `count` steering rows start here in `Machine.loop_rows`


class Site(Record):
    """A line's accesses of one kind, with their traffic."""

    line: int
    use: int
    strength: int
    in_library: int
    block_scope: int
    waits: int  # whether a loop waits on what it reads
    global_requests: int
    sectors: int
    least_sectors: int
    shared_requests: int
    least_passes: int
    conflicts: int


class Strip(Record):
    """The history of 32 cells, as lane 0's stamps. Each further cell has the next lane's."""

    writers: int
    readers: int


class Allocation(Record):
    """A buffer, with a cell of history for each granule. Python supplies each plane on first need."""

    data: int
    size: int
    number: int  # shared arrays count on from MOST_ALLOCATIONS
    space: int
    prepared: int  # a bit for each Use
    tracked: int
    undefined: int
    internal: int  # the runtime's own, used only to synchronise
    reread: int  # whether any cell has a second reader
    written_at: int  # this and the next two: times, for postponing a shared array's reads
    postponed_at: int
    looked_at: int
    wholly_written: int
    granule_bits: int
    strips: Strip  # for global memory only
    flags: Array[np.uint8]
    writers: Array[np.int64]  # the last plain write
    readers: Array[np.int64]  # this and the next: two reads, as far apart as can be
    far_readers: Array[np.int64]
    atomics: Array[np.int64]
    far_atomics: Array[np.int64]


class Warp(Record):
    registers: Array[np.int64]
    stack: int
    lines_run: Array[np.uint32]  # a lane mask for each source line
    block: Block
    index: int
    born: int  # the lanes that it starts with
    live: int
    at_barrier: int
    meeting: int  # lanes that wait in a warp operation
    dozing: int  # lanes that let others run, since they seem to wait for them
    pending: int  # the lanes that an access to be retried has still to serve
    working: int
    faulting: int
    racing: int
    steps: int
    full_steps: int
    lane_total: int
    laps: int
    polled: int
    seen_version: int
    checkpoint: int  # a loop's branch, where the lanes' state was `checkpoint_state`; or 0
    checkpoint_state: int
    ran: int
    stuck: int  # lanes that go round a loop with no change, while memory is at `stuck_version`
    stuck_version: int
    stuck_pc: int
    all_synced: int  # the time of its last whole __syncwarp
    last_synced: int  # and of its last of any lanes
    horizon: int  # the time of the latest release that it has acquired
    known: int  # a bit for each address through which it has acquired
    bypassed: int  # the barriers and meetings that `bypassers` have gone past, last at `bypass_pc`
    bypassers: int
    bypass_pc: int
    logged: int
    has_reported: int
    has_marked: int
    moved: int  # lanes known to be at `moved_to`, which saves a search of `pcs`
    moved_to: int
    pcs: Annotated[Array[np.int32], LANES]
    lane_steps: Annotated[Array[np.uint32], LANES]  # beyond `full_steps`
    members: Row
    offers: Row
    block_fences: Row  # these hold times, which need no clearing: an old one orders nothing new
    device_fences: Row
    reported: Annotated[Array[np.uint32], MOST_INCIDENTS]
    synced: Annotated[Array[np.int64], LANES * LANES]  # [lane][other lane]: when they last met


class Block(Record):
    """A slot in which one block at a time is resident."""

    warps: Warp
    shared: Allocation
    arena: int
    serial: int  # its place in the queue
    turn: int
    barrier_time: int
    barriers_passed: int
    block_fence: int
    device_fence: int
    abandoned: int
    arrivals: Annotated[Array[np.int64], BARRIERS]


class PostponedRead(Record):
    warp: Warp
    instruction: Instruction
    allocation: Allocation
    mask: int
    offsets: Annotated[Array[np.int32], LANES]


class BlockTotals(Record):
    steps: int
    lane_steps: int
    working: Count16
    faulting: Count16
    racing: Count16
    finished: Count16


class WarpDetail(Record):
    steps: int
    working: Mask32
    faulting: Mask32
    racing: Mask32
    unfinished: Mask32


class Incident(Record):
    """All the trouble of one kind at one site, or pair of sites, in one allocation."""

    trouble: int
    site: int
    other_site: int
    allocation: int
    threads: int
    thread: int  # this and the next three: the first time that it happened
    other_thread: int
    detail: int  # a byte offset, or a mask
    size: int
    sampled: int
    sample_threads: Annotated[Array[np.int64], INCIDENT_SAMPLES]
    sample_others: Annotated[Array[np.int64], INCIDENT_SAMPLES]
    sample_details: Annotated[Array[np.int64], INCIDENT_SAMPLES]


class Publication(Record):
    """For a thread, warp or block: up to when its accesses are released. For an address: its releases."""

    block_time: int
    device_time: int
    addresses: int


class Assignment(Record):
    first: int
    last: int
    count: int


class Event(Record):
    happening: int
    warp: int
    pc: int
    mask: int
    waiting: int
    live: int
    interval: int
    subject: int  # an allocation's number, or a variable's
    legal: int
    cost: int
    payload: int  # where its rows start in the log's values


class Machine(Record):
    program: Instruction
    program_size: int
    entry: int
    sites: Site
    allocations: Allocation
    shared_arrays: int
    arena_bytes: int
    stack_bytes: int
    loop_rows: Array[np.int32]
    block_index_rows: Annotated[Array[np.int64], 3]  # 0 if unused
    grid_x: int
    grid_y: int
    warps_per_block: int
    threads_per_block: int
    thread_bits: int
    order: int
    block_scopes: int  # whether any site has one

    # Separately compiled parts; 0 if the program has no need of one.
    run_block: int
    summarise: int
    report: int
    serve_strays: int
    track: int
    read_by_lane: int
    write_by_lane: int
    catch_up: int
    settle_barriers: int
    settle_meetings: int
    synchronise: int
    log_access: int

    slots: Array[np.int64]  # Blocks, the resident ones first
    slot_count: int
    most_resident: int
    resident: int
    current: int
    to_admit: int
    round_version: int
    round_moved: int
    round_ends: int
    queue: Array[np.int64]  # block numbers; null for 0, 1, 2, …
    only_warps: Array[np.int64]  # for each, the one warp to run; null for all
    queued: int
    admitted: int
    more_to_come: int
    step_cap: int  # a block is abandoned once a warp passes it

    muted: int
    status: int
    steps: int
    step_limit: int
    version: int  # grows with each change to memory, and each exit
    clock: int  # grows with each synchronisation
    last_time: int  # the most that a stamp can hold
    site_shift: int
    time_shift: int
    publications: Publication
    postponed: PostponedRead  # the running block's, since its last barrier
    postponed_count: int

    totals: BlockTotals
    detailed: int
    details: WarpDetail
    sat_out: Array[np.uint32]  # for each detailed thread, the steps that its warp took without it
    incidents: Incident
    incident_count: int
    incident_keys: Annotated[Array[np.int64], MOST_INCIDENTS]

    lines: int
    line_threads: Array[np.int64]
    line_masks: Array[np.uint32]  # [block][warp][line], for the detailed blocks
    assignments: Assignment

    recorded: int  # a block's serial, or -1
    warp_quota: int
    events: Event
    event_count: int
    values: Array[np.int64]
    value_count: int
    truncated: int

    # The access or the incident in hand.
    allocation: Allocation
    origin: int
    data: int
    in_a_row: int  # how many lanes, if they and their addresses are all neighbours; otherwise 0
    changed: int
    request_cost: int  # sectors, or conflicts
    legal: int
    subject: int
    trouble: int
    other_site: int
    other_thread: int
    paused_warp: int
    paused_pc: int
    paused_mask: int
    offsets: Row  # compared with itself a lane or two along, so it must not be first or last
    scratch: Row
