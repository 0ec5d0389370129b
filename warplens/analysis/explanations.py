"""Puts a fault into a learner's words: what happened, who did it first, how many more, and the usual remedy."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..model.finding import Finding, Kind, ThreadId
from ..model.geometry import WARP_SIZE
from ..model.plan import Launch
from ..simulator.state import Strength, Trouble, Use
from .incidents import Incident
from .survey import VariableValue

_VERBS = {Use.READ: "reads", Use.WRITE: "writes", Use.UPDATE: "atomically updates", Use.OTHER: "uses"}
_MOST_VALUES = 3
_NEAR_NULL = 1 << 32


@dataclass(frozen=True)
class Scene:
    """Where a fault took place."""

    position: int
    launch: Launch
    scalars: dict[str, int]  # the kernel's whole-number arguments
    source_lines: Sequence[str]
    variables: Callable[[ThreadId], list[VariableValue]]
    sampled: bool

    def who(self, thread: ThreadId) -> str:
        return f"thread {self.launch.block.name_of(thread.thread)} of block {self.launch.grid.name_of(thread.block)}"

    def indices(self, incident: Incident) -> dict[str, int]:
        """The thread's whole-number variables that keep one value: those on the line, else its first few."""
        steady = {
            value.name: value.first
            for value in self.variables(incident.thread)
            if type(value.first) is int and value.assignments == 1 and value.line <= incident.site.line
        }
        text = "".join(self.source_lines[incident.site.line - 1 : incident.site.line])
        on_line = {name: value for name, value in steady.items() if name in re.findall(r"\w+", text)}
        return dict(list((on_line or steady).items())[:_MOST_VALUES])

    def values(self, incident: Incident) -> str:
        pairs = ", ".join(f"{name} = {value}" for name, value in self.indices(incident).items())
        return f" ({pairs})" if pairs else ""

    def how_many(self, count: int, verb: str = "do") -> str:
        if self.sampled:
            return f" {count:,} of the sampled threads {verb}." if count > 1 else ""
        return f" {count:,} threads {verb}." if count > 1 else ""


def _listed(words: Sequence[object]) -> str:
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


def _element(incident: Incident) -> str:
    assert incident.buffer and incident.element
    return incident.buffer.name_of(incident.element.index)


def _out_of_bounds(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    start = f"{scene.who(lead.thread)} {_VERBS[lead.site.use]}"
    tail = f"{scene.values(lead)}.{scene.how_many(count)}"
    if lead.local:
        return f"{start} outside a local array{tail} Check the index against the array's length."
    if not (lead.buffer and lead.element):
        place = (
            "through a null pointer" if 0 <= lead.detail < _NEAR_NULL else f"address {lead.detail % 2**64:#x}"
        )
        return (
            f"{start} {place}, which lies in no buffer{tail} Check where the pointer and its index come from."
        )
    index, size = lead.element.index, lead.buffer.size
    if 0 <= index < size:
        if lead.constant and lead.site.use != Use.READ:
            return f"{start} {_element(lead)}, which is constant{tail}"
        if lead.detail + lead.size <= lead.buffer.nbytes:
            return f"{start} memory that has been freed{tail}"
        where = f"a {lead.size}-byte access that runs over the end"
    else:
        distance = -index if index < 0 else index - size + 1
        where = f"{'one' if distance == 1 else f'{distance:,}'} {'before the start' if index < 0 else 'past the end'}"
    others = sorted({each.buffer.name for each in group if each.buffer} - {lead.buffer.name})
    also = f" They go outside {_listed(others)} too." if others else ""
    return f"{start} {_element(lead)}, {where}{tail}{also} {_bounds_remedy(scene, lead)}"


def _bounds_remedy(scene: Scene, incident: Incident) -> str:
    assert incident.buffer and incident.element
    index, buffer, indices = incident.element.index, incident.buffer, scene.indices(incident)
    if abs(index) >= 2**30 and abs(index) > 2 * buffer.size:
        return "An index this far off has usually overflowed: compute it in long long or size_t."
    if index < 0:
        return "Guard the lower edge too, so that the index is never below 0."
    if incident.shared:
        if buffer.size == 0:
            return "The launch gives no dynamic shared memory: set its shared bytes."
        return f"{buffer.name} holds {buffer.size:,} elements: make it larger, or the block smaller."
    for side in (buffer.size, *reversed(buffer.shape)):
        limit = next((name for name, value in scene.scalars.items() if value == side), None)
        names = [name for name, value in indices.items() if value == (index if side == buffer.size else side)]
        if limit and names:
            return f"Guard with {names[0]} < {limit}."
    return (
        f"{buffer.name} holds {buffer.size:,} elements: guard the access so that its index stays below that."
    )


def _misaligned(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    name = lead.buffer.name if lead.buffer else "a local array"
    return (
        f"{scene.who(lead.thread)} {_VERBS[lead.site.use]} {lead.size} bytes at byte {lead.detail:,} of {name}, "
        f"which is no multiple of {lead.size}{scene.values(lead)}.{scene.how_many(count)} "
        "Cast to a wider type only where the address is a multiple of its size, and do the rest one by one."
    )


def _race(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    assert lead.other_thread
    more = sorted({line for each in group for line in each.lines} - lead.lines)
    also = f" The same happens on line{'s' * (len(more) > 1)} {_listed(more)}." if more else ""
    return (
        f"{scene.who(lead.thread)} {_VERBS[lead.site.use]} {_element(lead)} on line {lead.site.line}"
        f"{scene.values(lead)}, and {scene.who(lead.other_thread)} {_VERBS[lead.other_site.use]} it on line "
        f"{lead.other_site.line}, with nothing to say which comes first.{scene.how_many(count, 'race like this')}"
        f"{also} {_race_remedy(group)}"
    )


def _race_remedy(group: Sequence[Incident]) -> str:
    lead = group[0]
    pairs = [(each.thread, each.other_thread) for each in group if each.other_thread]
    overwrites = [each for each in group if each.site.use == each.other_site.use == Use.WRITE]
    if overwrites and len(overwrites[0].lines) == 1:
        return "Several threads store to one element: give each its own, or combine them with an atomic."
    if any(first.block != second.block for first, second in pairs):
        return (
            "__syncthreads() cannot order different blocks: write to a second buffer, "
            "or split the kernel into two launches."
        )
    if any(first.thread // WARP_SIZE != second.thread // WARP_SIZE for first, second in pairs):
        return "Put __syncthreads() between the two."
    volatile = ", even with volatile" if lead.site.strength == Strength.VOLATILE else ""
    return (
        f"A warp's lanes need not run in step{volatile}: put __syncwarp() between the two, or use a shuffle."
    )


def _plain_read(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    read, update = (lead.site, lead.other_site) if lead.site.use == Use.READ else (lead.other_site, lead.site)
    return (
        f"line {read.line} reads {_element(lead)} plainly while line {update.line} updates it atomically, so the "
        "value may be out of date. That is fine as the start of a compare-and-swap loop. If the final value is "
        "meant, read it after a barrier or in a later launch."
    )


def _uninitialized(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    if lead.shared:
        remedy = "Shared memory starts with leftovers: fill every element that is read, then __syncthreads()."
    else:
        remedy = "An output starts undefined: write it first, or start it as zeros."
    return (
        f"{scene.who(lead.thread)} {_VERBS[lead.site.use]} {_element(lead)} before anything has written it"
        f"{scene.values(lead)}.{scene.how_many(count)} {remedy}"
    )


def _barrier_divergence(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    assert lead.other_thread
    return (
        f"{scene.who(lead.thread)} waits at the barrier on line {lead.site.line}{scene.values(lead)}, while "
        f"{scene.who(lead.other_thread)} waits at another, on line {lead.other_site.line}.{scene.how_many(count)} "
        "A block's threads must all reach the same barrier: move it out of the branch."
    )


def _caller_not_in_mask(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    return (
        f"{scene.who(lead.thread)} is lane {lead.thread.thread % WARP_SIZE}, but its mask {lead.detail:#010x} leaves "
        f"that lane out{scene.values(lead)}.{scene.how_many(count)} The mask must name every lane that makes the call."
    )


def _lane_never_comes(scene: Scene, group: Sequence[Incident], count: int) -> str:
    lead = group[0]
    lane = (lead.detail & -lead.detail).bit_length() - 1
    return (
        f"{scene.who(lead.thread)} waits for lane {lane}, which its mask names but which never makes this call"
        f"{scene.values(lead)}.{scene.how_many(count)} Move the call out of the branch, or make the mask with "
        "__ballot_sync() before it."
    )


def _plainly(what: str, remedy: str) -> Callable[[Scene, Sequence[Incident], int], str]:
    def explain(scene: Scene, group: Sequence[Incident], count: int) -> str:
        lead = group[0]
        return f"{scene.who(lead.thread)} {what}{scene.values(lead)}.{scene.how_many(count)} {remedy}"

    return explain


def _trap(scene: Scene, group: Sequence[Incident], count: int) -> str:
    what = f"fails assert({group[0].assertion})" if group[0].assertion else "runs into a trap"
    cause = (
        ""
        if group[0].assertion or scene.launch.cooperative
        else " A grid sync traps unless the launch is cooperative."
    )
    return _plainly(what, f"On a GPU that ends the whole launch.{cause}")(scene, group, count)


_EXPLANATIONS = {
    Trouble.OUT_OF_BOUNDS: (Kind.OUT_OF_BOUNDS, _out_of_bounds),
    Trouble.MISALIGNED: (Kind.MISALIGNED_ACCESS, _misaligned),
    Trouble.RACE: (Kind.RACE, _race),
    Trouble.PLAIN_READ_OF_ATOMIC: (Kind.PLAIN_READ_OF_ATOMIC, _plain_read),
    Trouble.UNINITIALIZED: (Kind.UNINITIALIZED_READ, _uninitialized),
    Trouble.BARRIER_DIVERGENCE: (Kind.BARRIER_DIVERGENCE, _barrier_divergence),
    Trouble.CALLER_NOT_IN_MASK: (Kind.INVALID_WARP_MASK, _caller_not_in_mask),
    Trouble.LANE_NEVER_COMES: (Kind.INVALID_WARP_MASK, _lane_never_comes),
    Trouble.MASKS_DIFFER: (Kind.INVALID_WARP_MASK, _lane_never_comes),
    Trouble.MEETING_BYPASSED: (Kind.INVALID_WARP_MASK, _lane_never_comes),
    Trouble.BARRIER_BYPASSED: (Kind.BARRIER_DIVERGENCE, _barrier_divergence),
    Trouble.TRAP: (Kind.ASSERTION_FAILED, _trap),
    Trouble.ENDLESS_WAIT: (
        Kind.NO_PROGRESS,
        _plainly(
            "goes round this loop for ever: each time is like the last, and no other thread can change that",
            "Check the loop's condition. A block can wait only for blocks that are on the GPU at the same time.",
        ),
    ),
    Trouble.DEADLOCK: (
        Kind.NO_PROGRESS,
        _plainly(
            "waits at this barrier for threads that never come", "Check the count that the barrier expects."
        ),
    ),
    Trouble.STACK_OVERFLOW: (
        Kind.OUT_OF_BOUNDS,
        _plainly("calls so deep that its stack overflows", "Give the recursion an end, or make it a loop."),
    ),
    Trouble.BAD_JUMP: (
        Kind.OUT_OF_BOUNDS,
        _plainly(
            "jumps to an address that is no function's",
            "Check function pointers, and writes to local arrays.",
        ),
    ),
}


def explain(scene: Scene, group: Sequence[Incident]) -> Finding:
    lead = group[0]
    kind, describe = _EXPLANATIONS[lead.trouble]
    count = max(incident.count for incident in group)
    message = describe(scene, group, count)
    elements = [
        each.details // each.buffer.dtype.itemsize
        for each in group
        if each.buffer and each.buffer == lead.buffer
    ]
    return Finding(
        kind,
        message[0].upper() + message[1:],
        lines=tuple(sorted({line for incident in group for line in incident.lines})),
        count=count,
        launch=scene.position,
        examples=(lead.thread, lead.other_thread) if lead.other_thread else (lead.thread,),
        element=lead.element,
        blocks=np.concatenate([incident.blocks for incident in group]),
        threads=np.concatenate([incident.threads for incident in group]),
        elements=np.unique(np.concatenate(elements)) if elements else np.empty(0, np.int64),
    )
