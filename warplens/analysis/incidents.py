"""Reads the simulator's incidents, and groups those that a user would call one fault."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..model.finding import Element, ThreadId
from ..model.plan import Buffer
from ..simulator.machine import Machine
from ..simulator.operands import SiteKey
from ..simulator.state import LOCAL_MEMORY, MOST_ALLOCATIONS, Space, Trouble, Use


@dataclass(frozen=True, eq=False)
class Incident:
    trouble: Trouble
    site: SiteKey
    other_site: SiteKey
    buffer: Buffer | None
    shared: bool
    constant: bool
    local: bool
    thread: ThreadId
    other_thread: ThreadId | None
    detail: int  # a byte offset in the buffer, an address, or a lane mask
    size: int
    count: int  # threads
    blocks: np.ndarray
    threads: np.ndarray
    details: np.ndarray
    assertion: str

    @property
    def lines(self) -> set[int]:
        return {self.site.line, self.other_site.line} - {0}

    @property
    def element(self) -> Element | None:
        return Element(self.buffer.name, self.detail // self.buffer.dtype.itemsize) if self.buffer else None


def read_incidents(machine: Machine) -> list[Incident]:
    return [_incident(machine, record) for record in machine.incidents]


def _thread(machine: Machine, number: int) -> ThreadId:
    block, thread = machine.threads_of(np.array(number))
    return ThreadId(int(block), int(thread))


def _incident(machine: Machine, record: np.void) -> Incident:
    number, sampled = int(record["allocation"]), record["sampled"]
    others = record["sample_others"][:sampled]
    blocks, threads = machine.threads_of(
        np.concatenate([record["sample_threads"][:sampled], others[others >= 0]])
    )
    site = machine.program.sites[record["site"]]
    return Incident(
        trouble=Trouble(record["trouble"]),
        site=site,
        other_site=machine.program.sites[record["other_site"]],
        buffer=machine.buffer_of(number),
        shared=number > MOST_ALLOCATIONS,
        constant=number in machine.memory.regions and machine.memory.regions[number].space == Space.CONSTANT,
        local=number == LOCAL_MEMORY,
        thread=_thread(machine, record["thread"]),
        other_thread=_thread(machine, record["other_thread"]) if record["other_thread"] >= 0 else None,
        detail=int(record["detail"]),
        size=int(record["size"]),
        count=int(record["threads"]),
        blocks=blocks,
        threads=threads,
        details=record["sample_details"][:sampled].copy(),
        assertion=machine.services.failed_assertions.get(site.line, ""),
    )


def _belong_together(first: Incident, second: Incident) -> bool:
    if first.trouble != second.trouble:
        return False
    if first.trouble == Trouble.RACE:
        # Steps of one loop, or one missing barrier, race in many pairs of lines on the same array.
        return first.buffer == second.buffer and bool(
            first.lines & second.lines or first.lines == second.lines
        )
    if first.trouble == Trouble.OUT_OF_BOUNDS and first.thread == second.thread:
        return True
    return first.lines == second.lines or (
        first.trouble == Trouble.UNINITIALIZED and first.buffer == second.buffer
    )


def group_incidents(incidents: Iterable[Incident]) -> list[Sequence[Incident]]:
    """In each group, the one that best shows the fault comes first."""
    groups: list[list[Incident]] = []
    for incident in incidents:
        joined = [group for group in groups if any(_belong_together(member, incident) for member in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(member for group in joined for member in group), incident])
    for group in groups:
        if group[0].trouble == Trouble.OUT_OF_BOUNDS:
            group.sort(key=lambda incident: (incident.site.use == Use.READ, incident.buffer is None))
    return list(groups)
